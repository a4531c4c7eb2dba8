//! From text to a syntax tree.

mod tree;

pub use tree::*;
