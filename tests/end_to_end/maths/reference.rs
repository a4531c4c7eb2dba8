//! The maths functions on big integers, to any precision.
//!
//! The methods are slow and plain, and unlike the library's: arguments are halved and results
//! squared, so there is no π and no ln 2, and the logarithm inverts the exponential.

use std::fmt;

use kerf_ir::Int;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Sqrt,
}

use Function::*;

/// The number `scaled * 2^power`.
#[derive(Clone)]
pub struct Real {
    pub scaled: Int,
    pub power: i32,
}

/// The exponential of 2 to this power is beyond every format.
const HUGE: i32 = 14;

/// A series is summed for arguments below 2 to minus this power.
const SMALL: i32 = 3;

/// The bits that cover the rounding errors of a series.
const SLACK: u32 = 8;

impl Function {
    pub const OF_FLOATS: &[Function] = &[Exp, Expm1, Log, Log1p, Sin, Cos, Tanh];
    pub const OF_FIXED_POINT: &[Function] = &[Exp, Expm1, Log, Log1p, Sin, Cos, Tanh, Sqrt];

    pub fn on_host(self, x: f64) -> f64 {
        match self {
            Exp => x.exp(),
            Expm1 => x.exp_m1(),
            Log => x.ln(),
            Log1p => x.ln_1p(),
            Sin => x.sin(),
            Cos => x.cos(),
            Tanh => x.tanh(),
            Sqrt => x.sqrt(),
        }
    }

    /// The value to so many significant bits, for an argument in the domain that has fewer.
    pub fn to_precision(self, x: &Real, precision: u32) -> Real {
        if x.top() < -(precision as i32) {
            match self {
                Exp | Cos => return Real::new(1, 0),
                Expm1 | Log1p | Sin | Tanh => return x.clone(),
                Log | Sqrt => {}
            }
        }

        let mut places = precision + 4;
        loop {
            let value = self.to_places(x, places);
            let missing = precision as i32 - places as i32 - value.top();
            if self == Exp || missing <= 0 || places > 3 * precision {
                return value;
            }
            places += missing as u32 + 4;
        }
    }

    /// The value to so many places after the point. An exponential has that many significant bits.
    pub fn to_places(self, x: &Real, places: u32) -> Real {
        let bits = places + SLACK;
        let power = -(bits as i32);
        let one = Int::pow2(bits);
        let scaled = match self {
            Exp => return exp(x, bits),
            Expm1 => exp(x, bits).in_units(power) - one,
            Log => log(x, bits),
            Log1p => log(&Real::new(x.in_units(power) + one, power), bits),
            Sin => cos_and_sin(x, bits).1,
            Cos => cos_and_sin(x, bits).0,
            Tanh => {
                let decay = exp(&Real::new(-x.scaled.abs(), x.power + 1), bits).in_units(power);
                let size = ((&one - &decay) << bits) / (one + decay);
                if x.scaled.is_negative() { -size } else { size }
            }
            Sqrt => x.in_units(2 * power).sqrt(),
        };
        Real { scaled, power }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Real {
    pub fn new(scaled: impl Into<Int>, power: i32) -> Real {
        Real { scaled: scaled.into(), power }
    }

    /// The least power of two that is above the magnitude.
    pub fn top(&self) -> i32 {
        self.power + self.scaled.abs().bit_length() as i32
    }

    /// How many times the number holds `2^power`, rounded down.
    pub fn in_units(&self, power: i32) -> Int {
        let distance = self.power.abs_diff(power);
        if self.power >= power { &self.scaled << distance } else { &self.scaled >> distance }
    }
}

/// With this many fraction bits. Each step triples the bits that are right.
pub fn pi(bits: u32) -> Int {
    let mut pi = Real::new(Int::from(3) << bits, -(bits as i32));
    for _ in 0..=bits.ilog(3) {
        pi.scaled = &pi.scaled + cos_and_sin(&pi, bits).1;
    }
    pi.scaled
}

fn exp(x: &Real, bits: u32) -> Real {
    let x = Real::new(&x.scaled, x.power - (x.top() - HUGE - 1).max(0));
    let halvings = (x.top() + SMALL).max(0) as u32;
    let bits = bits + halvings;

    let sum = terms(&x, halvings, bits).fold(Int::ZERO, |sum, term| sum + term);
    let mut value = Real::new(sum, -(bits as i32));
    for _ in 0..halvings {
        let square = Real::new(&value.scaled * &value.scaled, 2 * value.power);
        let power = square.top() - bits as i32;
        value = Real::new(square.in_units(power), power);
    }
    value
}

/// The parts of `exp(i x)`.
fn cos_and_sin(x: &Real, bits: u32) -> (Int, Int) {
    let halvings = (x.top() + SMALL).max(0) as u32;
    let finer = bits + halvings;

    let (mut cos, mut sin) = (Int::ZERO, Int::ZERO);
    for (n, term) in terms(x, halvings, finer).enumerate() {
        let part = if n % 2 == 0 { &mut cos } else { &mut sin };
        *part = if n % 4 < 2 { &*part + term } else { &*part - term };
    }
    for _ in 0..halvings {
        (cos, sin) = (((&cos + &sin) * (&cos - &sin)) >> finer, (cos * sin) >> (finer - 1));
    }
    (cos >> halvings, sin >> halvings)
}

/// Each `y^n / n!` until they vanish, where `y` is `x` halved so many times.
fn terms(x: &Real, halvings: u32, bits: u32) -> impl Iterator<Item = Int> {
    let y = x.in_units(halvings as i32 - bits as i32);
    let mut n = 0;
    std::iter::successors(Some(Int::pow2(bits)), move |term| {
        n += 1;
        Some(((term * &y) >> bits) / n).filter(|next| !next.is_zero())
    })
}

/// Halley's method, from the host's guess. Each step triples the bits that are right.
fn log(x: &Real, bits: u32) -> Int {
    const GUESSED: u32 = 36;
    let leading = x.in_units(x.top() - 53).to_i64().unwrap() as f64;
    let guess = leading.ln() + f64::from(x.top() - 53) * std::f64::consts::LN_2;

    let power = -(bits as i32);
    let mut y = Real::new((guess * 2f64.powi(48)).round() as i64, -48).in_units(power);
    let mut right = GUESSED;
    while right < bits {
        let reached = exp(&Real::new(&y, power), bits);
        let wanted = x.in_units(reached.power);
        y = y + ((&wanted - &reached.scaled) << (bits + 1)) / (wanted + reached.scaled);
        right *= 3;
    }
    y
}

#[test]
fn the_reference_agrees_with_the_host() {
    for &function in Function::OF_FIXED_POINT {
        for (scaled, power) in [(3, -70), (5, -20), (7, -3), (9, -3), (355, 0), (1001, -5)] {
            let exact = function.to_precision(&Real::new(scaled, power), 120);
            let unit = exact.top() - 60;
            let value = exact.in_units(unit).to_i64().unwrap() as f64 * 2f64.powi(unit);
            let host = function.on_host(f64::from(scaled) * 2f64.powi(power));
            assert!((value / host - 1.0).abs() < 1e-15, "{function}({scaled} * 2^{power})");
        }
    }
}
