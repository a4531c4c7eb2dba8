//! States a rule with plain arithmetic alone, in which a width is a value like any other.

use kerf_ir::Op::{self, *};

use crate::rewrite::rule::{Kind, Rule, Term, Wildcard};

/// A rule without parameters, folds, logarithms or vectors.
pub(super) struct Claim {
    /// The rule's own, and then the lane.
    pub wildcards: Vec<Wildcard>,
    /// Terms that are all not zero just where the rule is false.
    pub refutation: Vec<Term>,
    /// Whether it looks at single bits, and so stands for the rule only up to its width.
    pub is_bounded: bool,
}

impl Claim {
    /// The claim for values and widths of up to `width` bits.
    pub fn new(rule: &Rule, width: u32) -> Claim {
        let lane = Term::Wildcard(rule.wildcards.len());
        let mut expander = Expander { width, lane, is_bounded: false };
        let differ = binary(Ne, &expander.expand(&rule.left), &expander.expand(&rule.right));
        let refutation =
            rule.premises().map(|term| expander.expand(term)).chain([differ]).collect();

        let mut wildcards = rule.wildcards.clone();
        wildcards.push(Wildcard { name: "lane".into(), kind: Kind::Any });
        Claim { wildcards, refutation, is_bounded: expander.is_bounded }
    }
}

struct Expander {
    width: u32,
    lane: Term,
    is_bounded: bool,
}

impl Expander {
    fn expand(&mut self, term: &Term) -> Term {
        match term {
            Term::Wildcard(_) | Term::Literal(_) => term.clone(),
            Term::Fold(inner) => self.expand(inner),
            Term::Log2(inner) => {
                let value = self.expand(inner);
                let doublings =
                    |bit: &Term| binary(Lt, &Term::literal(1), &binary(Shr, &value, bit));
                self.sum_over_bits(&Term::literal(self.width + 2), self.width + 2, doublings)
            }
            Term::Apply(operator, operands) => {
                let operands: Vec<Term> = operands.iter().map(|term| self.expand(term)).collect();
                match operator.parameter.as_deref().map(|term| self.expand(term)) {
                    Some(parameter) => self.define(operator.op, &parameter, &operands),
                    None => Term::apply(operator.op, operands),
                }
            }
        }
    }

    /// The meaning of an operator that has a parameter.
    fn define(&mut self, op: Op, parameter: &Term, operands: &[Term]) -> Term {
        let (zero, one) = (Term::literal(0), Term::literal(1));
        let (a, b) = (&operands[0], operands.get(1).unwrap_or(&zero));
        let width = &Term::apply(Abs, [parameter.clone()]);
        let mask = Term::mask(width.clone());
        let low = |value: &Term| binary(And, value, &mask);
        let bit = |index: &Term| binary(And, &binary(Shr, a, index), &one);
        let top = binary(Sub, width, &one);

        match op {
            Wrap(_) => {
                let is_negative = binary(And, &binary(Lt, parameter, &zero), &bit(&top));
                binary(Sub, &low(a), &binary(Shl, &is_negative, width))
            }
            Slice(_) => low(&binary(Shr, a, b)),
            SetSlice(_) => {
                let kept = binary(And, a, &Term::apply(Not, [binary(Shl, &mask, b)]));
                binary(Or, &kept, &binary(Shl, &low(&operands[2]), b))
            }
            Concat(_) => binary(Or, &binary(Shl, a, width), &low(b)),
            Popcount(_) => self.sum_over_bits(width, self.width, bit),
            LeadingZeros(_) => self.sum_over_bits(width, self.width, |index| {
                binary(Eq, &binary(Shr, &low(a), index), &zero)
            }),
            TrailingZeros(_) => self.sum_over_bits(width, self.width, |index| {
                binary(Eq, &binary(And, a, &Term::mask(binary(Add, index, &one))), &zero)
            }),
            Reverse(_) => self.sum_over_bits(width, self.width, |index| {
                binary(Shl, &bit(&binary(Sub, &top, index)), index)
            }),
            Ramp(_) => binary(Add, a, &binary(Mul, b, &self.lane)),
            Broadcast(_) => a.clone(),
            _ => unreachable!("{op:?} has no parameter"),
        }
    }

    /// Adds up a term for each index below `count`, which is at most `limit`.
    fn sum_over_bits(&mut self, count: &Term, limit: u32, term: impl Fn(&Term) -> Term) -> Term {
        self.is_bounded = true;
        (0..limit).map(Term::literal).fold(Term::literal(0), |sum, index| {
            let counted = [binary(Lt, &index, count), term(&index), Term::literal(0)];
            Term::apply(Add, [sum, Term::apply(Select, counted)])
        })
    }
}

fn binary(op: Op, a: &Term, b: &Term) -> Term {
    Term::apply(op, [a.clone(), b.clone()])
}
