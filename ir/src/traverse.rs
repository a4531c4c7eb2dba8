//! The ways to go over the IR, so that passes need no recursion of their own.

mod cloner;
mod effects;
mod jumps;
mod mutator;
mod pattern;
mod rebuild;
mod replacer;
#[cfg(test)]
mod tests;
mod walk;

pub use cloner::*;
pub use effects::*;
pub use jumps::*;
pub use mutator::*;
pub use pattern::*;
pub use rebuild::*;
pub use replacer::*;
pub use walk::*;
