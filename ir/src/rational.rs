//! Exact fractions.

use std::cmp::Ordering;
use std::{fmt, ops};

use crate::Int;
use crate::float::Format;

/// A fraction in lowest terms, whose denominator is positive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rational {
    numerator: Int,
    denominator: Int,
}

impl Rational {
    /// The denominator is not zero.
    pub fn new(numerator: Int, denominator: Int) -> Rational {
        let common = numerator.gcd(&denominator);
        let common = if denominator.is_negative() { -common } else { common };
        Rational { numerator: numerator / &common, denominator: denominator / common }
    }

    /// `value / 2^fraction`.
    pub fn from_scaled(value: Int, fraction: u32) -> Rational {
        let common = value.trailing_zeros().map_or(fraction, |zeros| zeros.min(fraction));
        Rational { numerator: value >> common, denominator: Int::pow2(fraction - common) }
    }

    /// `digits * 10^exponent`.
    pub fn from_decimal(digits: &Int, exponent: i64) -> Rational {
        let power = |exponent: i64| Int::from(10).pow(exponent.max(0) as u32);
        Rational::new(digits * power(exponent), power(-exponent))
    }

    /// The value of a float, if it is finite.
    pub fn from_float(bits: &Int, format: Format) -> Option<Rational> {
        let (numerator, denominator) = format.to_rational(bits)?;
        Some(Rational { numerator, denominator })
    }

    pub fn is_zero(&self) -> bool {
        self.numerator.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.numerator.is_negative()
    }

    pub fn abs(&self) -> Rational {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// How many bits the larger of its two integers takes.
    pub fn bit_length(&self) -> u32 {
        self.numerator.bit_length().max(self.denominator.bit_length())
    }

    /// The exponent of a power of two that is within a factor of two of the magnitude.
    pub fn octave(&self) -> i64 {
        i64::from(self.numerator.abs().bit_length()) - i64::from(self.denominator.bit_length())
    }

    /// The scaled integer and the fewest fraction bits that hold it, if it is exact in binary.
    pub fn to_scaled(&self) -> Option<(Int, u32)> {
        Some((self.numerator.clone(), self.denominator.exact_log2()?))
    }

    /// The value times `2^fraction`, rounded down.
    pub fn floor_scaled(&self, fraction: u32) -> Int {
        (&self.numerator << fraction).div_floor(&self.denominator)
    }

    /// The value times `2^fraction`, rounded to nearest with ties to even.
    pub fn round_scaled(&self, fraction: u32) -> Int {
        let below = self.floor_scaled(fraction);
        let rest = (&self.numerator << fraction) - &below * &self.denominator;
        match (rest << 1).cmp(&self.denominator) {
            Ordering::Less => below,
            Ordering::Equal => &below + below.bit(0),
            Ordering::Greater => below + 1,
        }
    }

    /// The nearest float, which may be infinite.
    pub fn to_float(&self, format: Format) -> Int {
        format.from_rational(&self.numerator, &self.denominator)
    }
}

impl<T: Into<Int>> From<T> for Rational {
    fn from(value: T) -> Rational {
        Rational { numerator: value.into(), denominator: Int::ONE }
    }
}

impl ops::Neg for &Rational {
    type Output = Rational;

    fn neg(self) -> Rational {
        Rational { numerator: -&self.numerator, denominator: self.denominator.clone() }
    }
}

impl ops::Add for &Rational {
    type Output = Rational;

    fn add(self, other: &Rational) -> Rational {
        let sum = &self.numerator * &other.denominator + &other.numerator * &self.denominator;
        Rational::new(sum, &self.denominator * &other.denominator)
    }
}

impl ops::Sub for &Rational {
    type Output = Rational;

    fn sub(self, other: &Rational) -> Rational {
        self + &-other
    }
}

impl ops::Mul for &Rational {
    type Output = Rational;

    fn mul(self, other: &Rational) -> Rational {
        Rational::new(&self.numerator * &other.numerator, &self.denominator * &other.denominator)
    }
}

impl ops::Div for &Rational {
    type Output = Rational;

    /// Panics on a zero divisor.
    fn div(self, other: &Rational) -> Rational {
        assert!(!other.is_zero(), "a division by zero");
        Rational::new(&self.numerator * &other.denominator, &self.denominator * &other.numerator)
    }
}

impl Ord for Rational {
    fn cmp(&self, other: &Rational) -> Ordering {
        (&self.numerator * &other.denominator).cmp(&(&other.numerator * &self.denominator))
    }
}

impl PartialOrd for Rational {
    fn partial_cmp(&self, other: &Rational) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Shows it to the precision of an `f64`, or as a fraction if no float is near.
impl fmt::Display for Rational {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let format = Format { exponent: 15, ..Format::F64 };
        match self.octave().abs() {
            ..16_000 => f.write_str(&format.show(&self.to_float(format))),
            _ => write!(f, "{} / {}", self.numerator, self.denominator),
        }
    }
}
