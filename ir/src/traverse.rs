//! The ways to go over the IR, so that passes need no recursion of their own.

mod mutator;
mod rebuild;
mod walk;

pub use mutator::*;
pub use rebuild::*;
pub use walk::*;
