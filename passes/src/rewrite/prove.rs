//! Proves the rules with an SMT solver: over the integers where it can, else over bit vectors.

mod expand;
mod integers;
mod vectors;

use std::fmt;

use kerf_ir::Op;

use super::RULES;
use super::rule::{Operator, Rule, Term};
use expand::Claim;

/// Runs an SMT-LIB script, and gives what the solver printed.
pub type Solver<'a, E> = &'a mut dyn FnMut(&str) -> Result<String, E>;

/// The work, in z3's own units, after which a claim is given up for a weaker one. Unlike a time, it
/// gives the same verdicts on every machine.
const EFFORT: u32 = 1_000_000;

/// As [`EFFORT`], over the integers, where a proof that does not come at once seldom comes at all.
const INTEGER_EFFORT: u32 = 20_000;

/// A limit for the searches that z3 does not count as work.
const TIMEOUT_MS: u32 = 10_000;

#[derive(Clone, Debug)]
pub struct Proof {
    pub name: &'static str,
    /// The rule as it stands in the table.
    pub rule: &'static str,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    AllIntegers,
    /// It holds for signed and unsigned values, widths and shifts of up to this many bits.
    UpToWidth(u32),
    /// With the solver's counterexample.
    False(String),
    Undecided,
}

impl Verdict {
    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::AllIntegers | Verdict::UpToWidth(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::AllIntegers => write!(f, "holds for all integers"),
            Verdict::UpToWidth(width) => write!(f, "holds up to {width} bits"),
            Verdict::False(example) => write!(f, "is false for {example}"),
            Verdict::Undecided => write!(f, "was not decided"),
        }
    }
}

/// Proves each of the simplifier's rules in turn.
pub fn prove_rules<E>(solver: Solver<E>) -> impl Iterator<Item = Result<Proof, E>> {
    RULES.rules.iter().map(move |rule| {
        Ok(Proof { name: &rule.name, rule: &rule.text, verdict: prove(rule, solver)? })
    })
}

pub(super) fn prove<E>(rule: &Rule, solver: Solver<E>) -> Result<Verdict, E> {
    let over_integers = integers::encode(&Claim::new(rule, 1));
    let over_integers = over_integers.map(|script| (script, INTEGER_EFFORT, Verdict::AllIntegers));
    let over_vectors = widths(rule).iter().map(|&width| {
        (vectors::encode(&Claim::new(rule, width), width), EFFORT, Verdict::UpToWidth(width))
    });

    for (script, effort, verdict) in over_integers.into_iter().chain(over_vectors) {
        let limits = format!("(set-option :rlimit {effort})\n(set-option :timeout {TIMEOUT_MS})");
        let script = format!("{limits}\n{script}(check-sat)\n");
        match solver(&script)?.trim() {
            "unsat" => return Ok(verdict),
            "sat" => return counterexample(rule, &script, solver).map(Verdict::False),
            _ => {}
        }
    }
    Ok(Verdict::Undecided)
}

/// The widths at which to try a rule. Multipliers and dividers soon outgrow a solver.
fn widths(rule: &Rule) -> &'static [u32] {
    let uses = |test: fn(&Operator) -> bool| {
        let mut terms = [&rule.left, &rule.right].into_iter().chain(rule.premises());
        terms.any(|term| term.contains(&|term| matches!(term, Term::Apply(op, _) if test(op))))
    };
    if uses(|operator| matches!(operator.op, Op::Mul | Op::Div | Op::Rem)) {
        &[4, 3]
    } else if uses(|operator| {
        operator.parameter.is_some() || matches!(operator.op, Op::Shl | Op::Shr)
    }) {
        &[8, 4]
    } else {
        &[64, 16]
    }
}

fn counterexample<E>(rule: &Rule, script: &str, solver: Solver<E>) -> Result<String, E> {
    let names: Vec<&str> = rule.wildcards.iter().map(|wildcard| wildcard.name.as_str()).collect();
    let answer = solver(&format!("{script}(get-value ({}))\n", names.join(" ")))?;
    Ok(answer.split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
}
