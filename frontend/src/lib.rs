//! Parses Kerf source and lowers it to the IR.

pub mod syntax;
