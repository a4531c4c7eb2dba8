//! Kerf's analyses, transforms and scheduler: from the IR as lowered to a scheduled design.
//!
//! Passes touch no files, and know no source syntax.

pub mod analysis;
mod axi;
mod balance;
mod control;
mod counters;
mod dataflow;
mod dead_code;
mod divide_by_constants;
mod expand_division;
mod guard;
mod hoist;
mod inline;
mod loops;
mod memory;
mod multiply_by_constants;
mod narrow;
mod pipeline;
mod rewrite;
mod schedule;
mod scoped;
mod simplify;
mod split_operators;
mod ssa;
mod strip_checks;
mod unroll;
mod values;

pub use pipeline::{Context, PASSES, Pass};
pub use rewrite::prove::{Proof, Solver, Verdict, prove_rules};
pub use schedule::schedule;
pub use simplify::{can_prove, simplify_expr};
