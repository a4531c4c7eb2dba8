//! A claim in the SMT theory of bit vectors. Each term is signed, and wide enough to be exact.

use kerf_ir::{Int, Interval, Op, Type};
use rustc_hash::FxHashMap;

use super::expand::Claim;
use crate::rewrite::rule::{Kind, Term};

/// Assertions that can be satisfied just if the rule is false for values of up to `width` bits.
pub(super) fn encode(claim: &Claim, width: u32) -> String {
    let script = "(set-logic QF_BV)\n".to_string();
    let mut encoder = Encoder { script, wildcards: Vec::new(), names: FxHashMap::default() };
    for (slot, wildcard) in claim.wildcards.iter().enumerate() {
        let range = match wildcard.kind {
            Kind::Bool => Type::BOOL.range(),
            Kind::Width => Interval::new(1, width),
            Kind::Type => Interval::new(-Int::from(width), width),
            Kind::Any | Kind::Constant if is_shift_amount(claim, slot) => Interval::new(-1, width),
            Kind::Any | Kind::Constant => Type::signed(width + 1).range(),
        };
        encoder.declare(Value { text: wildcard.name.clone(), range }, wildcard.kind);
    }

    for term in &claim.refutation {
        let value = encoder.encode(term);
        encoder.assert_nonzero(&value);
    }
    encoder.script
}

/// Whether a wildcard is added to the amount of a left shift.
fn is_shift_amount(claim: &Claim, slot: usize) -> bool {
    fn is_summand(term: &Term, slot: usize) -> bool {
        match term {
            Term::Apply(operator, operands)
                if matches!(operator.op, Op::Add | Op::Sub | Op::Abs) =>
            {
                operands.iter().any(|operand| is_summand(operand, slot))
            }
            _ => *term == Term::Wildcard(slot),
        }
    }
    let shifts_by_it = |term: &Term| match term {
        Term::Apply(operator, operands) => operator.op == Op::Shl && is_summand(&operands[1], slot),
        _ => false,
    };
    claim.refutation.iter().any(|term| term.contains(&shifts_by_it))
}

#[derive(Clone)]
struct Value {
    text: String,
    range: Interval,
}

impl Value {
    fn literal(value: &Int) -> Value {
        let range = Interval::point(value);
        Value { text: constant(value, signed_width(&range)), range }
    }

    fn width(&self) -> u32 {
        signed_width(&self.range)
    }

    fn extended(&self, width: u32) -> String {
        format!("((_ sign_extend {}) {})", width - self.width(), self.text)
    }
}

struct Encoder {
    script: String,
    wildcards: Vec<Value>,
    /// The name of each formula that has been defined.
    names: FxHashMap<String, String>,
}

impl Encoder {
    fn declare(&mut self, value: Value, kind: Kind) {
        let (name, width) = (&value.text, value.width());
        let [lo, hi] = [&value.range.lo, &value.range.hi].map(|bound| constant(bound, width));
        self.script += &format!("(declare-const {name} (_ BitVec {width}))\n");
        self.script += &format!("(assert (and (bvsle {lo} {name}) (bvsle {name} {hi})))\n");
        if kind == Kind::Type {
            self.assert_nonzero(&value);
        }
        self.wildcards.push(value);
    }

    fn assert_nonzero(&mut self, value: &Value) {
        let zero = constant(&Int::ZERO, value.width());
        self.script += &format!("(assert (distinct {} {zero}))\n", value.text);
    }

    fn encode(&mut self, term: &Term) -> Value {
        match term {
            Term::Wildcard(slot) => self.wildcards[*slot].clone(),
            Term::Literal(value) => Value::literal(value),
            Term::Apply(operator, operands) => {
                let operands: Vec<Value> = operands.iter().map(|term| self.encode(term)).collect();
                self.apply(operator.op, &operands)
            }
            Term::Fold(_) | Term::Log2(_) => unreachable!("a claim is plain arithmetic"),
        }
    }

    fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        let range = op.range(&operands.iter().map(|value| &value.range).collect::<Vec<_>>());
        let result_width = signed_width(&range);
        let width = operands.iter().map(Value::width).fold(result_width, u32::max);
        let operands: Vec<String> = operands.iter().map(|value| value.extended(width)).collect();
        let body =
            format!("((_ extract {} 0) {})", result_width - 1, formula(op, &operands, width));

        let fresh = format!("e{}", self.names.len());
        let name = self.names.entry(body).or_insert_with_key(|body| {
            self.script += &format!("(define-fun {fresh} () (_ BitVec {result_width}) {body})\n");
            fresh
        });
        Value { text: name.clone(), range }
    }
}

/// An operator on operands that are as wide as its result.
fn formula(op: Op, operands: &[String], width: u32) -> String {
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).unwrap_or(&operands[0]));
    let [zero, one] = [Int::ZERO, Int::ONE].map(|value| constant(&value, width));
    match op {
        Op::Neg => format!("(bvneg {a})"),
        Op::Not => format!("(bvnot {a})"),
        Op::Abs => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
        Op::Add => format!("(bvadd {a} {b})"),
        Op::Sub => format!("(bvsub {a} {b})"),
        Op::Mul => format!("(bvmul {a} {b})"),
        Op::Div => format!("(ite (= {b} {zero}) {zero} (bvsdiv {a} {b}))"),
        Op::Rem => format!("(ite (= {b} {zero}) {a} (bvsrem {a} {b}))"),
        Op::Shl => format!("(ite (bvslt {b} {zero}) {a} (bvshl {a} {b}))"),
        Op::Shr => format!("(ite (bvslt {b} {zero}) {a} (bvashr {a} {b}))"),
        Op::And => format!("(bvand {a} {b})"),
        Op::Or => format!("(bvor {a} {b})"),
        Op::Xor => format!("(bvxor {a} {b})"),
        Op::Min => format!("(ite (bvslt {a} {b}) {a} {b})"),
        Op::Max => format!("(ite (bvslt {a} {b}) {b} {a})"),
        Op::Eq => format!("(ite (= {a} {b}) {one} {zero})"),
        Op::Ne => format!("(ite (= {a} {b}) {zero} {one})"),
        Op::Lt => format!("(ite (bvslt {a} {b}) {one} {zero})"),
        Op::Le => format!("(ite (bvsle {a} {b}) {one} {zero})"),
        Op::Select => format!("(ite (= {a} {zero}) {c} {b})"),
        _ => unreachable!("a claim is plain arithmetic"),
    }
}

fn constant(value: &Int, width: u32) -> String {
    format!("(_ bv{} {width})", value.low_bits(width))
}

fn signed_width(range: &Interval) -> u32 {
    range.lo.bit_length().max(range.hi.bit_length()) + 1
}
