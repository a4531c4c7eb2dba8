//! What can be known about a kernel without running it.

pub mod affine;
pub mod linear;
