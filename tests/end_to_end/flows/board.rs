//! The board example.

use kerf_testkit::needs;

use super::copy;
use crate::support::{Ran, Scratch, run};

fn make(goal: &str) -> (Scratch, Ran) {
    let scratch = Scratch::new("");
    for file in ["Makefile", "bench.v", "checksum.kerf", "icebreaker.pcf", "top.v", "../uart.kerf"]
    {
        copy(&scratch, &format!("examples/board/{file}"), &format!("board/{file}"));
    }
    let mut make = scratch.command("make");
    let ran = run(make.args(["-C", "board", goal]).env("KERF", env!("CARGO_BIN_EXE_kerf")));
    (scratch, ran.succeeds())
}

#[needs(make, iverilog)]
#[test]
fn answers_through_its_uart() {
    assert!(make("sim").1.stdout.contains("PASS"));
}

#[needs(make, yosys, nextpnr_ice40, icestorm)]
#[test]
fn builds_to_a_bitstream_that_meets_its_clock() {
    let (scratch, _) = make("build/top.bin");
    assert!(scratch.read("board/build/place.log").contains("PASS at 12.00 MHz"));
    assert!(scratch.path("board/build/top.bin").metadata().unwrap().len() > 100_000);
}
