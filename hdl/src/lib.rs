//! Turns Kerf's scheduled designs into netlists and Verilog.
