//! What the simulators do with junk, loops, externs and waveforms.

use std::fs;
use std::path::Path;

use kerf_hdl::netlist::{Builder, External, Module, Netlist};
use kerf_hdl::parts::{Ram, RamSpec};
use kerf_ir::Int;
use kerf_sim::device::{self, DeviceError, Options, Simulator};

use crate::support::{Running, netlist, options};

fn never_loaded() -> Netlist {
    let b = Builder::new("top");
    b.output("y", b.delay("late", b.input("enable", 1), b.input("x", 64)));
    netlist(b)
}

#[test]
fn junk_follows_the_seed() {
    let junk = |seed| {
        Running::with(&never_loaded(), &Options { seed, ..options(Simulator::Builtin) }).get("y")
    };
    assert_eq!(junk(1), junk(1));
    assert_ne!(junk(1), junk(2));
}

#[kerf_testkit::needs(iverilog)]
#[test]
fn icarus_reports_x() {
    let Running(mut device) = Running::new(&never_loaded(), Simulator::Icarus);
    let result = device.get(device.signals().port("y").unwrap());
    assert!(matches!(result, Err(DeviceError::Unknown { signal }) if signal == "y"));
}

#[test]
fn a_read_that_collides_with_a_write_gives_neither_word() {
    let b = Builder::new("top");
    let contents = Some([Int::from(3)].into());
    let ram =
        Ram::new(&b, RamSpec { width: 8, depth: 1, latency: 1, contents, ..RamSpec::default() });
    ram.write(&b, b.high(), b.low(), b.constant(4, 8));
    b.output("y", ram.read(&b, b.high(), b.low()));
    let mut device = Running::new(&netlist(b), Simulator::Builtin);
    device.tick();
    let word = device.get("y");
    assert!(word != Int::from(3) && word != Int::from(4));
}

#[test]
fn a_loop_through_an_instance_is_named() {
    let inner = Builder::new("inverter");
    inner.output("y", inner.name("inverse", inner.not(inner.input("x", 1))));
    let mut netlist = netlist(inner);
    let b = Builder::new("top");
    let pins = b.instance("gate", &netlist, netlist.top_id());
    b.drive(pins["x"], pins["y"]);
    b.output("y", pins["y"]);
    netlist.add(b.finish());
    netlist.clean();

    let error = device::open(&netlist, &options(Simulator::Builtin)).err().unwrap();
    assert!(matches!(error, DeviceError::CombinationalLoop { .. }));
    assert!(error.to_string().contains("`inverter.inverse`"), "{error}");
}

/// The model adds 1, whatever the file does.
fn with_extern(folder: &Path, verilog: &str) -> Netlist {
    let file = folder.join("their adder.v");
    fs::write(&file, verilog).unwrap();
    let parameters = vec![("STEP".to_string(), Int::from(-3))];
    let external = Some(External { file, parameters, has_clock: true, has_reset: false });
    let model = Builder::new("adder");
    model.output("result", model.delay("sum", model.high(), model.increment(model.input("a", 8))));

    let mut netlist = Netlist::new(false);
    let adder = netlist.add(Module { external, ..model.finish() });
    let b = Builder::new("top");
    let pins = b.instance("adder", &netlist, adder);
    b.drive(pins["a"], b.input("x", 8));
    b.output("y", pins["result"]);
    netlist.add(b.finish());
    netlist
}

const ADDER: &str = "
    module adder #(parameter STEP = 0) (input clk, input [7:0] a, output reg [7:0] result);
      always @(posedge clk) begin
        result <= a + STEP;
        if (a == 99) $finish;
      end
    endmodule";

fn check_extern(simulator: Simulator) {
    let folder = tempfile::tempdir().unwrap();
    let netlist = with_extern(folder.path(), ADDER);
    let sum = |simulator| {
        let mut device = Running::new(&netlist, simulator);
        device.set("x", 10);
        device.tick();
        (device.get("y"), device)
    };
    assert_eq!(sum(Simulator::Builtin).0, Int::from(11));
    let (real, mut device) = sum(simulator);
    assert_eq!(real, Int::from(7));

    device.set("x", 99);
    let y = device.0.signals().port("y").unwrap();
    let error = device.0.tick().and_then(|()| device.0.get(y)).unwrap_err();
    assert!(error.to_string().contains("$finish"), "{error}");

    let broken = with_extern(folder.path(), "module adder(; endmodule");
    let error = device::open(&broken, &options(simulator)).err().unwrap();
    assert!(matches!(error, DeviceError::ToolFailed { .. }));
    assert!(error.to_string().contains("syntax error"), "{error}");
}

#[kerf_testkit::needs(iverilog)]
#[test]
fn icarus_runs_the_file_of_an_extern() {
    check_extern(Simulator::Icarus);
}

#[kerf_testkit::needs(verilator)]
#[test]
fn verilator_runs_the_file_of_an_extern() {
    check_extern(Simulator::Verilator);
}

/// The waveform of a counter within an instance, from after the reset.
fn waveform(simulator: Simulator) -> (String, String) {
    let inner = Builder::new("counter");
    let count = inner.register("count", 4, Some(Int::from(6)));
    inner.connect(count, inner.increment(count));
    inner.output("odd", inner.bit(count, 0));
    let mut netlist = netlist(inner);
    let b = Builder::new("top");
    b.output("y", b.instance("unit", &netlist, netlist.top_id())["odd"]);
    netlist.add(b.finish());

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wave.vcd");
    let mut device =
        Running::with(&netlist, &Options { wave: Some(path.clone()), ..options(simulator) });
    device.tick();
    device.tick();
    device.0.finish().unwrap();
    let text = fs::read_to_string(path).unwrap();
    (text[..text.find("#0").unwrap()].to_string(), text[text.find("#20").unwrap()..].to_string())
}

#[test]
fn a_waveform_shows_the_nets_of_instances() {
    let (header, changes) = waveform(Simulator::Builtin);
    let unit = "$scope module unit $end\n$var wire 1 $ odd $end\n$var wire 4 % count $end\n";
    assert!(header.contains(unit), "{header}");
    assert_eq!(
        changes.split_whitespace().collect::<Vec<_>>().join(" "),
        "#20 1! 0\" 1# 1$ b111 % #25 0! #30 1! 0\" 0# 0$ b1000 % #35 0!"
    );
}

#[kerf_testkit::needs(iverilog, verilator)]
#[test]
fn every_simulator_gives_the_same_waveform() {
    assert_eq!(waveform(Simulator::Icarus), waveform(Simulator::Builtin));
    assert_eq!(waveform(Simulator::Verilator), waveform(Simulator::Builtin));
}
