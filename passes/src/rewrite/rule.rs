//! Rules as data, and what their terms mean.

use kerf_ir::{Int, MAX_SHIFT, Op, Type};
use smallvec::SmallVec;

/// The most wildcards in one rule.
pub(super) const MAX_WILDCARDS: usize = 8;

/// Says that `left` equals `right` wherever the conditions hold.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: String,
    /// As it stands in the table, without its name.
    pub text: String,
    pub wildcards: Vec<Wildcard>,
    pub left: Term,
    pub right: Term,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub(crate) struct Wildcard {
    pub name: String,
    pub kind: Kind,
}

/// What a wildcard matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Any,
    /// An expression that is known to be 0 or 1.
    Bool,
    Constant,
    /// An operator's width, or its number of lanes.
    Width,
    /// A wrap's type, as a number: see [`type_number`].
    Type,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    /// By its position among the rule's wildcards.
    Wildcard(usize),
    Literal(Int),
    Apply(Operator, Vec<Term>),
    /// Arithmetic on constants, done when the rule fires.
    Fold(Box<Term>),
    /// The logarithm of a constant, rounded down; 0 for one that is not positive.
    Log2(Box<Term>),
}

/// An operator whose width, type or number of lanes is a term.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operator {
    /// Its own parameter is a placeholder.
    pub op: Op,
    pub parameter: Option<Box<Term>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    /// The term is certain not to be zero.
    Holds(Term),
    IsConst(usize),
    /// The first wildcard does not seem to be computed from the second.
    Unrelated(usize, usize),
}

impl Rule {
    /// The conditions on which its truth rests. The others only say where it pays.
    pub fn premises(&self) -> impl Iterator<Item = &Term> {
        self.conditions.iter().filter_map(|condition| match condition {
            Condition::Holds(term) => Some(term),
            Condition::IsConst(_) | Condition::Unrelated(..) => None,
        })
    }
}

impl Term {
    pub fn apply(op: Op, operands: impl Into<Vec<Term>>) -> Term {
        Term::Apply(Operator { op, parameter: None }, operands.into())
    }

    pub fn literal(value: impl Into<Int>) -> Term {
        Term::Literal(value.into())
    }

    pub fn pow2(exponent: Term) -> Term {
        Term::apply(Op::Shl, [Term::literal(1), exponent])
    }

    pub fn mask(width: Term) -> Term {
        Term::apply(Op::Sub, [Term::pow2(width), Term::literal(1)])
    }

    /// Whether it, or any term in it, passes a test.
    pub fn contains(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self)
            || match self {
                Term::Wildcard(_) | Term::Literal(_) => false,
                Term::Fold(inner) | Term::Log2(inner) => inner.contains(test),
                Term::Apply(operator, operands) => {
                    operands.iter().chain(operator.parameter.as_deref()).any(|x| x.contains(test))
                }
            }
    }

    /// Its value in one lane. There is none, and so its rule does not apply, if a width is not
    /// positive or a left shift would be clamped.
    pub fn value(&self, wildcard: &impl Fn(usize) -> Option<Int>, lane: u32) -> Option<Int> {
        match self {
            Term::Wildcard(slot) => wildcard(*slot),
            Term::Literal(value) => Some(value.clone()),
            Term::Fold(inner) => inner.value(wildcard, lane),
            Term::Log2(inner) => {
                Some(Int::from(inner.value(wildcard, lane)?.max(Int::ONE).bit_length() - 1))
            }
            Term::Apply(operator, operands) => {
                let op = operator.resolve(|parameter| parameter.value(wildcard, lane))?;
                let values = operands.iter().map(|operand| operand.value(wildcard, lane));
                let values = values.collect::<Option<SmallVec<[Int; 3]>>>()?;
                if op == Op::Shl && values[1] > Int::from(MAX_SHIFT) {
                    return None;
                }
                Some(op.evaluate_lane(&values.iter().collect::<SmallVec<[&Int; 3]>>(), lane))
            }
        }
    }
}

impl Operator {
    /// The operator, given a way to evaluate its parameter.
    pub fn resolve(&self, evaluate: impl FnOnce(&Term) -> Option<Int>) -> Option<Op> {
        let Some(parameter) = &self.parameter else { return Some(self.op) };
        let number = evaluate(parameter)?;
        let (signed, width) = (number.is_negative(), number.abs().to_u32()?);

        let mut op = self.op;
        match &mut op {
            _ if width == 0 => return None,
            Op::Wrap(ty) => *ty = Type { signed, width },
            _ if signed => return None,
            op => *width_of(op)? = width,
        }
        Some(op)
    }
}

/// A type as a number, so that terms can compute with it: its width, negated if it is signed.
pub(super) fn type_number(ty: Type) -> i64 {
    if ty.signed { -i64::from(ty.width) } else { ty.width.into() }
}

/// An operator's width, type or number of lanes, if it has one.
pub(super) fn parameter_of(mut op: Op) -> Option<i64> {
    match op {
        Op::Wrap(ty) => Some(type_number(ty)),
        _ => width_of(&mut op).map(|width| i64::from(*width)),
    }
}

fn width_of(op: &mut Op) -> Option<&mut u32> {
    use Op::*;
    match op {
        Slice(width) | SetSlice(width) | Concat(width) | Popcount(width) | Reverse(width) => {
            Some(width)
        }
        LeadingZeros(width) | TrailingZeros(width) | Ramp(width) | Broadcast(width) => Some(width),
        _ => None,
    }
}
