//! What takes a compiled kernel into an FPGA design.

pub mod host;
