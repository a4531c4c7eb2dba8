//! Decides small systems of linear constraints over the integers.
//!
//! Equalities are solved exactly, and inequalities by Fourier-Motzkin elimination with rounding.
//! It errs one way only: it may miss that a system has no solution, and a bound may be too low.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use kerf_ir::Int;

use super::linear::Linear;

/// A sum over numbered unknowns.
pub type Sum = Linear<u32>;

/// The unknown that stands for the value being minimised.
const GOAL: u32 = u32::MAX;

/// Elimination can square the number of inequalities at each step, so it gives up here.
const MAX_INEQUALITIES: usize = 400;

#[derive(Clone, Debug, Default)]
pub struct System {
    pub zeros: Vec<Sum>,
    pub non_negatives: Vec<Sum>,
}

impl System {
    pub fn may_have_solution(self) -> bool {
        self.least_positive(Sum::constant(1)).is_some()
    }

    /// A lower bound on the positive values of `goal`, or `None` if no solution gives it one.
    pub fn least_positive(mut self, mut goal: Sum) -> Option<Int> {
        self.non_negatives.push(goal.clone().plus(-1));
        self.solve_equalities(&mut goal)?;

        // The goal moves in strides, so it is the count of strides that gets rounded.
        let stride = goal.stride().max(Int::ONE);
        let strides = goal.without_constant().div_floor(&stride);
        self.non_negatives.push(&Sum::unknown(GOAL) - &strides);

        let bounds = eliminate(self.non_negatives)?;
        let lower = bounds.iter().find(|bound| bound.terms() == [(GOAL, Int::ONE)]);
        let least = lower.map(|bound| goal.constant - &bound.constant * stride);
        Some(least.unwrap_or(Int::ONE).max(Int::ONE))
    }

    /// Substitutes the equalities away, or gives `None` if they have no integer solution.
    fn solve_equalities(&mut self, goal: &mut Sum) -> Option<()> {
        while let Some(zero) = self.zeros.pop() {
            if !may_be_zero(&zero) {
                return None;
            }
            let zero = zero.div_floor(&zero.stride().max(Int::ONE));
            let Some((unknown, coefficient)) = zero.terms().iter().min_by_key(|term| term.1.abs())
            else {
                continue;
            };

            let (unknown, shift) = (*unknown, zero.without(*unknown).div_floor(coefficient));
            let value = if coefficient.abs() == Int::ONE {
                -&shift
            } else {
                // A step of Euclid's algorithm: a change of unknowns that shrinks the coefficients.
                self.zeros.push(zero);
                &Sum::unknown(unknown) - &shift
            };
            for sum in self.zeros.iter_mut().chain(&mut self.non_negatives).chain([&mut *goal]) {
                if sum.unknowns().contains(&unknown) {
                    *sum = sum.substitute(unknown, &value);
                }
            }
        }
        Some(())
    }
}

/// The greatest-common-divisor test.
pub fn may_be_zero(sum: &Sum) -> bool {
    match sum.as_constant() {
        Some(value) => value.is_zero(),
        None => (&sum.constant % sum.stride()).is_zero(),
    }
}

/// What the inequalities say about the goal alone, or `None` if they contradict each other.
fn eliminate(mut inequalities: Vec<Sum>) -> Option<Vec<Sum>> {
    loop {
        inequalities = tighten(inequalities)?;
        let Some(unknown) = cheapest_unknown(&inequalities) else {
            return Some(inequalities);
        };

        let (mut lower, mut upper, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for sum in inequalities {
            match sum.coefficient(unknown) {
                factor if factor.is_zero() => rest.push(sum),
                factor if factor.is_negative() => upper.push((sum, -factor)),
                factor => lower.push((sum, factor)),
            }
        }
        // To leave out consequences only lets more solutions in.
        if rest.len() + lower.len() * upper.len() <= MAX_INEQUALITIES {
            let pairs = iproduct!(&lower, &upper);
            rest.extend(pairs.map(|((low, a), (high, b))| &low.times(b) + &high.times(a)));
        }
        inequalities = rest;
    }
}

/// Rounds each inequality to the integers, and keeps the strongest of those that are parallel.
fn tighten(inequalities: Vec<Sum>) -> Option<Vec<Sum>> {
    let mut strongest: BTreeMap<Sum, Int> = BTreeMap::new();
    for sum in inequalities {
        match sum.as_constant() {
            Some(value) if value.is_negative() => return None,
            Some(_) => {}
            None => {
                let mut sum = sum.div_floor(&sum.stride());
                let constant = std::mem::take(&mut sum.constant);
                let least = strongest.entry(sum).or_insert_with(|| constant.clone());
                *least = constant.min(least.clone());
            }
        }
    }
    Some(strongest.into_iter().map(|(sum, constant)| sum.plus(constant)).collect())
}

/// The unknown to eliminate next: one with unit coefficients, since that loses nothing, and among
/// those the one that makes the fewest inequalities.
fn cheapest_unknown(inequalities: &[Sum]) -> Option<u32> {
    #[derive(Default)]
    struct Side {
        count: usize,
        is_scaled: bool,
    }

    let mut sides: BTreeMap<u32, [Side; 2]> = BTreeMap::new();
    for (unknown, coefficient) in inequalities.iter().flat_map(|sum| sum.terms()) {
        let side = &mut sides.entry(*unknown).or_default()[usize::from(coefficient.is_negative())];
        side.count += 1;
        side.is_scaled |= coefficient.abs() != Int::ONE;
    }
    sides.remove(&GOAL);

    let cost = |[low, high]: &[Side; 2]| (low.is_scaled && high.is_scaled, low.count * high.count);
    sides.iter().min_by_key(|(_, sides)| cost(sides)).map(|(unknown, _)| *unknown)
}
