//! Kerf's analyses, transforms and scheduler: from the IR as lowered to a scheduled design.
//!
//! Passes touch no files, and know no source syntax.

pub mod analysis;
mod dead_code;
mod guard;
mod inline;
mod memory;
mod pipeline;
mod promote_arrays;
mod size;
mod strip_checks;
mod unroll;

pub use pipeline::{Context, PASSES, Pass};
