//! Packaged test benches, under cocotb and cocotbext-axi.

use kerf_testkit::needs;

use super::{FOLDER, edit, package};
use crate::support::{Ran, Scratch, run};

/// A further test for the bench, in which every write to the host's memory fails.
const BAD_RESPONSE: &str = "
@cocotb.test()
async def reports_a_bad_response(dut):
    async def refuse(address, data):
        raise OSError

    bench, call = Bench(dut), KERNEL['calls'][0]
    await bench.power_up(0.4)
    bench.rams[1].write_if._write = refuse
    await bench.start(call)
    bench.streams[0].send(call['streams'][0])
    for _ in range(1000):
        if (control := await bench.lite.read_dword(CONTROL)) & DONE:
            break
    assert control & DONE and control & 1 << 8 and dut.error.value == 1

def main()";

/// Packages three calls.
fn packaged(kernel: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new("");
    scratch.write("calls.json", "[{}, {}, {}]");
    package(&scratch, kernel, FOLDER, format!("--for cocotb --input calls.json {flags}").trim());
    scratch
}

fn bench(scratch: &Scratch) -> Ran {
    run(scratch.command("make").args(["-C", FOLDER]).env("COCOTB_RANDOM_SEED", "1"))
}

#[track_caller]
fn assert_passes(scratch: &Scratch, tests: u32) {
    let said = bench(scratch).succeeds().stdout;
    assert!(said.contains(&format!("PASS={tests} FAIL=0")), "{said}");
}

#[needs(cocotb, iverilog, make)]
#[test]
fn drives_all_three_kinds_of_axi() {
    let scratch = packaged("three_buses", "--input n=40");
    edit(&scratch, &format!("{FOLDER}/test_kernel.py"), "def main()", BAD_RESPONSE);
    assert_passes(&scratch, 3);
}

#[needs(cocotb, iverilog, make)]
#[test]
fn drives_memory_ports_and_notices_a_wrong_value() {
    let scratch = packaged("memories", "--input mod=41");
    assert_passes(&scratch, 2);

    edit(&scratch, &format!("{FOLDER}/vectors.json"), r#""value":42"#, r#""value":43"#);
    let ran = bench(&scratch);
    assert!(ran.status != 0 && ran.stdout.contains("is 42, and not 43"), "{ran:?}");
}

#[needs(cocotb, iverilog, make)]
#[test]
fn resumes_a_starved_kernel() {
    assert_passes(&packaged("endless", "--reset low"), 2);
}

#[test]
fn a_bench_with_nothing_to_check_gets_a_warning() {
    let scratch = Scratch::new(
        "kernel k(x: stream<u32>, out y: stream<u8>) { loop { if x.read() == 7 { y.write(1); } } }",
    );
    scratch.kerf("package k.kerf --for cocotb --input x=[1,2]").exits(0, &["put out nothing"]);
    assert_eq!(scratch.kerf("package k.kerf --for cocotb --input x=[7]").succeeds().stderr, "");
}
