//! A claim in the SMT theory of integers, which has no bitwise operators.

use kerf_ir::Op;

use super::expand::Claim;
use crate::rewrite::rule::{Kind, Term};

/// SMT-LIB's own division rounds so that the remainder is never negative.
const DEFINITIONS: &str = "\
(define-fun quotient ((a Int) (b Int)) Int
  (ite (= b 0) 0 (ite (>= a 0) (div a b) (- (div (- a) b)))))
(define-fun remainder ((a Int) (b Int)) Int
  (ite (= b 0) a (ite (>= a 0) (mod a b) (- (mod (- a) b)))))
";

/// Assertions that can be satisfied just if the rule is false, if the theory can state them.
pub(super) fn encode(claim: &Claim) -> Option<String> {
    if claim.is_bounded {
        return None;
    }
    let mut script = DEFINITIONS.to_string();
    for wildcard in &claim.wildcards {
        script += &format!("(declare-const {} Int)\n", wildcard.name);
        if wildcard.kind == Kind::Bool {
            script += &format!("(assert (<= 0 {} 1))\n", wildcard.name);
        }
    }
    for term in &claim.refutation {
        script += &format!("(assert (distinct {} 0))\n", encode_term(claim, term)?);
    }
    Some(script)
}

fn encode_term(claim: &Claim, term: &Term) -> Option<String> {
    let (op, operands) = match term {
        Term::Wildcard(slot) => return Some(claim.wildcards[*slot].name.clone()),
        Term::Literal(value) if value.is_negative() => return Some(format!("(- {})", -value)),
        Term::Literal(value) => return Some(value.to_string()),
        Term::Apply(operator, operands) => (operator.op, operands),
        Term::Fold(_) | Term::Log2(_) => return None,
    };
    let texts = operands.iter().map(|operand| encode_term(claim, operand));
    let texts: Vec<String> = texts.collect::<Option<_>>()?;
    let [a, b, c] = [0, 1, 2].map(|index| texts.get(index).unwrap_or(&texts[0]));

    Some(match op {
        Op::Neg => format!("(- {a})"),
        Op::Not => format!("(- (- {a}) 1)"),
        Op::Abs => format!("(abs {a})"),
        Op::Add => format!("(+ {a} {b})"),
        Op::Sub => format!("(- {a} {b})"),
        Op::Mul => format!("(* {a} {b})"),
        Op::Div => format!("(quotient {a} {b})"),
        Op::Rem => format!("(remainder {a} {b})"),
        Op::Min => format!("(ite (< {a} {b}) {a} {b})"),
        Op::Max => format!("(ite (< {a} {b}) {b} {a})"),
        Op::Eq => format!("(ite (= {a} {b}) 1 0)"),
        Op::Ne => format!("(ite (= {a} {b}) 0 1)"),
        Op::Lt => format!("(ite (< {a} {b}) 1 0)"),
        Op::Le => format!("(ite (<= {a} {b}) 1 0)"),
        Op::Select => format!("(ite (= {a} 0) {c} {b})"),
        Op::And if is_bool(claim, term) => format!("(ite (= {a} 0) 0 {b})"),
        Op::Or if is_bool(claim, term) => format!("(ite (= {a} 0) {b} 1)"),
        Op::Xor if is_bool(claim, term) => format!("(ite (= {a} {b}) 0 1)"),
        _ => return None,
    })
}

fn is_bool(claim: &Claim, term: &Term) -> bool {
    match term {
        Term::Wildcard(slot) => claim.wildcards[*slot].kind == Kind::Bool,
        Term::Literal(value) => matches!(value.to_u32(), Some(0 | 1)),
        Term::Apply(operator, operands) if matches!(operator.op, Op::And | Op::Or | Op::Xor) => {
            operands.iter().all(|operand| is_bool(claim, operand))
        }
        Term::Apply(operator, _) => operator.op.is_comparison(),
        Term::Fold(_) | Term::Log2(_) => false,
    }
}
