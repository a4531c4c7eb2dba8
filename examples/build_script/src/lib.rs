//! A crate that carries a kernel's Verilog, which its build script compiles.

pub const VERILOG: &str = include_str!(concat!(env!("OUT_DIR"), "/average.v"));

#[test]
fn the_kernel_has_addresses_for_four_samples() {
    assert!(VERILOG.contains("module average (") && VERILOG.contains("[1:0] samples_raddr"));
}

#[test]
fn the_interpreter_and_the_hardware_give_the_average() {
    let interpreted = include_str!(concat!(env!("OUT_DIR"), "/interpreted.json"));
    let simulated = include_str!(concat!(env!("OUT_DIR"), "/simulated.json"));
    assert_eq!(interpreted, r#"{"outputs":{"return":26}}"#);
    assert!(simulated.starts_with(r#"{"outputs":{"return":26},"cycles":"#));
}
