//! Sums of unknowns with constant coefficients.

use std::ops::{Add, Neg, Sub};

use itertools::{EitherOrBoth, Itertools};
use kerf_ir::Int;

/// A constant plus multiples of unknowns, which are of type `K`. Equal sums compare equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear<K> {
    /// Sorted by unknown, and without zero coefficients.
    terms: Vec<(K, Int)>,
    pub constant: Int,
}

impl<K: Copy + Ord> Linear<K> {
    pub fn constant(value: impl Into<Int>) -> Linear<K> {
        Linear { terms: Vec::new(), constant: value.into() }
    }

    pub fn unknown(unknown: K) -> Linear<K> {
        Linear { terms: vec![(unknown, Int::ONE)], constant: Int::ZERO }
    }

    pub fn terms(&self) -> &[(K, Int)] {
        &self.terms
    }

    pub fn unknowns(&self) -> impl Iterator<Item = K> {
        self.terms.iter().map(|(unknown, _)| *unknown)
    }

    pub fn as_constant(&self) -> Option<&Int> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn coefficient(&self, unknown: K) -> Int {
        let term = self.terms.iter().find(|(other, _)| *other == unknown);
        term.map_or(Int::ZERO, |(_, coefficient)| coefficient.clone())
    }

    /// The greatest common divisor of the coefficients, which is 0 for a constant.
    pub fn stride(&self) -> Int {
        self.terms.iter().fold(Int::ZERO, |gcd, (_, coefficient)| gcd.gcd(coefficient))
    }

    pub fn plus(mut self, constant: impl Into<Int>) -> Linear<K> {
        self.constant = &self.constant + constant;
        self
    }

    pub fn times(&self, factor: &Int) -> Linear<K> {
        self.map_numbers(|number| number * factor)
    }

    /// Divides the coefficients and the constant, rounding each down.
    pub fn div_floor(&self, divisor: &Int) -> Linear<K> {
        self.map_numbers(|number| number.div_floor(divisor))
    }

    pub fn without_constant(&self) -> Linear<K> {
        Linear { terms: self.terms.clone(), constant: Int::ZERO }
    }

    pub fn without(&self, unknown: K) -> Linear<K> {
        let terms = self.terms.iter().filter(|(other, _)| *other != unknown).cloned().collect();
        Linear { terms, constant: self.constant.clone() }
    }

    /// Gives `(q, r)` such that the sum is `divisor * q + r`. Each term goes whole to one of
    /// them, and the constant of `r` lies in `0..divisor`.
    pub fn split(&self, divisor: &Int) -> (Linear<K>, Linear<K>) {
        let divides = |(_, coefficient): &(K, Int)| (coefficient % divisor).is_zero();
        let (multiples, rest) = self.terms.iter().cloned().partition(divides);
        let multiples = Linear { terms: multiples, constant: self.constant.clone() };
        let rest = Linear { terms: rest, constant: self.constant.mod_floor(divisor) };
        (multiples.div_floor(divisor), rest)
    }

    /// Puts `value` in the place of one unknown.
    pub fn substitute(&self, unknown: K, value: &Linear<K>) -> Linear<K> {
        &self.without(unknown) + &value.times(&self.coefficient(unknown))
    }

    /// Puts a sum in the place of every unknown.
    pub fn expand<L: Copy + Ord>(&self, mut value: impl FnMut(K) -> Linear<L>) -> Linear<L> {
        let start = Linear::constant(&self.constant);
        self.terms
            .iter()
            .fold(start, |sum, (unknown, factor)| &sum + &value(*unknown).times(factor))
    }

    fn map_numbers(&self, map: impl Fn(&Int) -> Int) -> Linear<K> {
        let terms = self.terms.iter().map(|(unknown, coefficient)| (*unknown, map(coefficient)));
        let terms = terms.filter(|(_, coefficient)| !coefficient.is_zero()).collect();
        Linear { terms, constant: map(&self.constant) }
    }

    fn combine(&self, other: &Linear<K>, op: impl Fn(&Int, &Int) -> Int) -> Linear<K> {
        let pairs = self.terms.iter().merge_join_by(&other.terms, |a, b| a.0.cmp(&b.0));
        let terms = pairs.map(|pair| match pair {
            EitherOrBoth::Left(a) => a.clone(),
            EitherOrBoth::Right(b) => (b.0, op(&Int::ZERO, &b.1)),
            EitherOrBoth::Both(a, b) => (a.0, op(&a.1, &b.1)),
        });
        let terms = terms.filter(|(_, coefficient)| !coefficient.is_zero()).collect();
        Linear { terms, constant: op(&self.constant, &other.constant) }
    }
}

impl<K: Copy + Ord> Add for &Linear<K> {
    type Output = Linear<K>;

    fn add(self, other: &Linear<K>) -> Linear<K> {
        self.combine(other, |a, b| a + b)
    }
}

impl<K: Copy + Ord> Sub for &Linear<K> {
    type Output = Linear<K>;

    fn sub(self, other: &Linear<K>) -> Linear<K> {
        self.combine(other, |a, b| a - b)
    }
}

impl<K: Copy + Ord> Neg for &Linear<K> {
    type Output = Linear<K>;

    fn neg(self) -> Linear<K> {
        self.map_numbers(|number| -number)
    }
}
