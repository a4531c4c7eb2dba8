//! The arguments at which errors are measured: every value of a small type, else the hard cases
//! and then seeded random ones.

use std::sync::LazyLock;

use itertools::Itertools;
use kerf_ir::float::Format;
use kerf_ir::interpret::Random;
use kerf_ir::{Int, Type};

use super::errors::bias;
use super::reference::{self, Function, Real};

/// The sine and the cosine take arguments up to 2 to this power.
pub const ANGLE_POWER: i32 = 20;

/// The power of the constants' last place.
const UNIT: i32 = -400;

static HALF_PI: LazyLock<Int> = LazyLock::new(|| reference::pi(UNIT.unsigned_abs()) >> 1);
static LN_2: LazyLock<Int> =
    LazyLock::new(|| Function::Log.to_places(&Real::new(2, 0), UNIT.unsigned_abs()).in_units(UNIT));

pub fn of_float(format: Format, count: usize) -> Vec<Int> {
    let mut random = Random::new(1);
    let others = std::iter::repeat_with(|| random_float(format, &mut random));
    every_value(format.ty(), count)
        .unwrap_or_else(|| hard_floats(format).into_iter().chain(others).take(count).collect())
}

pub fn of_fixed(ty: Type, count: usize) -> Vec<Int> {
    let mut random = Random::new(1);
    let edges = [ty.least(), Int::ZERO, Int::ONE, ty.greatest()];
    let others = std::iter::repeat_with(|| {
        let shift = if random.chance(0.5) { random.below(ty.width.into()) } else { 0 };
        ty.wrap(&random.bits(ty.width)) >> shift as u32
    });
    every_value(ty, count).unwrap_or_else(|| edges.into_iter().chain(others).take(count).collect())
}

/// For each exponent, the multiple of its last place that is nearest to a multiple of π/2, and how
/// near that is. It is the last convergent of a continued fraction that fits the significand.
pub fn nearest_to_right_angles(mantissa: u32) -> impl Iterator<Item = (Real, Real)> {
    (0..ANGLE_POWER).map(move |exponent| {
        let power = exponent - mantissa as i32;
        let mut before = (Int::ZERO, HALF_PI.clone());
        let mut best = (Int::ONE, Real::new(1, power).in_units(UNIT) % &*HALF_PI);
        loop {
            let quotient = &before.1 / &best.1;
            let next = (before.0 + &quotient * &best.0, before.1 - quotient * &best.1);
            if next.0.bit_length() > mantissa + 1 {
                return (Real::new(best.0, power), Real::new(best.1, UNIT));
            }
            (before, best) = (best, next);
        }
    })
}

fn every_value(ty: Type, count: usize) -> Option<Vec<Int>> {
    let all = || (0..1 << ty.width).map(|offset| ty.least() + offset).collect();
    (ty.width <= count.ilog2()).then(all)
}

/// Special values, the places where a method or a result changes its kind, and their neighbours.
fn hard_floats(format: Format) -> Vec<Int> {
    let (bias, mantissa) = (bias(format), format.mantissa as i32);
    let sixteenths = [1, 2, 4, 8, 12, 16, 24, 32, 16 << ANGLE_POWER].map(|it| Real::new(it, -4));
    let logs = [1, bias + 1, bias - 1, bias + mantissa, mantissa + 2];
    let reals = sixteenths
        .into_iter()
        .chain(logs.map(|power| Real::new(&*LN_2 * power, UNIT)))
        .chain(nearest_to_right_angles(format.mantissa).map(|(angle, _)| angle));

    [Int::ZERO, Int::pow2(format.mantissa), format.infinity(false), format.nan()]
        .into_iter()
        .chain(reals.map(|real| nearest(format, &real)))
        .cartesian_product(-2..=2)
        .map(|(bits, step)| format.ty().wrap(&(bits + step)))
        .flat_map(|bits| [format.neg(&bits), bits])
        .collect()
}

fn random_float(format: Format, random: &mut Random) -> Int {
    let (bias, mantissa) = (bias(format), format.mantissa as i32);
    let bits = match random.below(10) {
        0 | 1 => random.bits(format.width()),
        2..=4 => with_exponent(format, -5, 7, random),
        5 => with_exponent(format, -mantissa - 8, ANGLE_POWER, random),
        6 => with_exponent(format, -bias, 2 - bias, random),
        7 => {
            let offset = some_bits(format.mantissa, random);
            (Int::from(bias) << format.mantissa) + if random.chance(0.5) { -offset } else { offset }
        }
        8 => nearest(format, &Real::new(&*HALF_PI * some_bits(ANGLE_POWER as u32, random), UNIT)),
        _ => {
            let halves = some_bits(format.exponent + 1, random);
            nearest(format, &Real::new(&*LN_2 * halves, UNIT - 1))
        }
    };
    if random.chance(0.4) { format.neg(&bits) } else { bits }
}

fn with_exponent(format: Format, least: i32, greatest: i32, random: &mut Random) -> Int {
    let exponent = least + random.below((greatest - least + 1) as u64) as i32;
    let field = (exponent + bias(format)).clamp(0, 2 * bias(format));
    (Int::from(field) << format.mantissa) | random.bits(format.mantissa)
}

/// A positive number, of any length up to `most` bits.
fn some_bits(most: u32, random: &mut Random) -> Int {
    let length = random.below(most.into()) as u32;
    Int::pow2(length) | random.bits(length + 1)
}

fn nearest(format: Format, real: &Real) -> Int {
    format.from_fixed(&real.in_units(UNIT), UNIT.unsigned_abs())
}
