//! Turns Kerf's scheduled designs into netlists and Verilog.

pub mod netlist;
pub mod operators;
pub mod parts;
