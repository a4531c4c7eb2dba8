//! Kerf's analyses, transforms and scheduler: from the IR as lowered to a scheduled design.
//!
//! Passes touch no files, and know no source syntax.

pub mod analysis;
mod pipeline;

pub use pipeline::{Context, PASSES, Pass};
