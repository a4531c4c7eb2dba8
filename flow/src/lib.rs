//! What takes a compiled kernel into an FPGA design.

pub mod depfile;
pub mod host;
pub mod package;
pub mod synth;
mod template;
