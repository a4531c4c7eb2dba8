//! What clean-up removes.

use kerf_hdl::netlist::{Builder, Cell, Memory, ProbeKind};
use kerf_ir::{Int, Span};

use crate::support::{cleaned, netlist};

/// The widths of the registers that are left.
fn registers_left(b: Builder) -> Vec<u32> {
    let netlist = cleaned(netlist(b));
    let nets = netlist.top().nets.values();
    nets.filter(|net| matches!(net.cell, Cell::Register(_))).map(|net| net.width).collect()
}

#[test]
fn equal_chains_of_registers_become_one() {
    let b = Builder::new("top");
    let (x, enable) = (b.input("x", 8), b.input("enable", 1));
    for port in ["y", "z"] {
        b.output(port, (0..20).fold(x, |value, _| b.delay("late", enable, value)));
    }
    assert_eq!(registers_left(b), [8; 20]);
}

#[test]
fn constant_registers_go_unless_reset_gives_another_value() {
    let b = Builder::new("top");
    let enable = b.input("enable", 1);
    for (port, width, reset) in [("x", 3, None), ("y", 4, Some(5)), ("z", 5, Some(0))] {
        let register = b.register("kept", width, reset.map(Int::from));
        b.connect_when(register, enable, b.constant(5, width));
        b.output(port, register);
    }
    assert_eq!(registers_left(b), [5]);
}

#[test]
fn an_accumulator_keeps_only_the_bits_that_are_read() {
    let b = Builder::new("top");
    let total = b.register("total", 32, Some(Int::ZERO));
    b.connect(total, b.add(total, b.input("x", 32)));
    b.output("y", b.slice(total, 2, 4));
    assert_eq!(registers_left(b), [6]);
}

#[test]
fn state_that_only_feeds_itself_goes_but_a_probe_keeps_it() {
    let b = Builder::new("top");
    let [dead, probed] = [4, 7].map(|width| b.register("count", width, Some(Int::ZERO)));
    let memory = b.memory(Memory { width: 4, depth: 16, ..Memory::default() });
    b.write(memory, b.high(), dead, dead);
    b.connect(dead, b.increment(b.read(memory, dead)));
    b.connect(probed, b.increment(probed));
    b.probe(ProbeKind::Fill { depth: 255 }, "count", Span::default(), probed);
    assert_eq!(registers_left(b), [7]);
}

#[test]
fn a_comparison_that_padding_decides_is_constant() {
    let b = Builder::new("top");
    let padded = b.resize(b.input("x", 2), 8);
    let [three, four] = [3, 4].map(|value| b.constant(value, 8));
    assert_eq!([b.lt(three, padded), b.eq(padded, four)], [b.low(); 2]);
    assert_eq!(b.lt(padded, four), b.high());
    assert_eq!(b.as_constant(b.lt(padded, three)), None);
}

#[test]
fn a_constant_cuts_a_loop_of_wires() {
    let b = Builder::new("top");
    let (ready, never) = (b.wire("ready", 1), b.wire("never", 1));
    b.drive(ready, b.or(b.and(ready, never), b.input("x", 1)));
    b.drive(never, b.low());
    b.output("y", ready);
    let verilog = kerf_hdl::write_verilog(&cleaned(netlist(b)));
    assert!(verilog.contains("assign y = x;"), "{verilog}");
}
