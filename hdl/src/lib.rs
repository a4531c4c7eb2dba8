//! Turns Kerf's scheduled designs into netlists and Verilog.

pub mod netlist;
pub mod operators;
pub mod parts;
pub mod verilog;

pub use verilog::write_verilog;
