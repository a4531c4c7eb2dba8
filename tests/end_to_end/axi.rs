//! Arrays behind AXI4, control over AXI4-Lite, `live` parameters, counters and host drivers.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Scratch, repository, run};

fn source(name: &str) -> String {
    fs::read_to_string(repository().join("tests/axi").join(name)).unwrap()
}

#[track_caller]
fn simulate(scratch: &Scratch, flags: &str) -> Json {
    scratch.kerf(&format!("sim k.kerf --json --with builtin {flags}")).json()
}

/// Each kernel that has a bus agrees with the interpreter, on bases of every alignment.
#[track_caller]
fn check_kernels(file: &str) {
    let text = source(file);
    let scratch = Scratch::new(&text);
    let tops = text.split("\n\n").filter(|item| item.contains("axi)]") || item.contains("#[axi"));
    for item in tops {
        let name = item.split_once("kernel ").unwrap().1.split_once('(').unwrap().0;
        for flags in
            ["--mem-latency 9", "--mem-latency 1 --stall 0.5 --seed 1", "--stall 0.1 --seed 2"]
        {
            simulate(&scratch, &format!("--top {name} --random {flags}"));
        }
    }
}

#[test]
fn bursts_carry_the_right_bytes() {
    check_kernels("bursts.kerf");
}

#[test]
fn accesses_keep_their_order() {
    check_kernels("order.kerf");
}

#[test]
fn callees_and_hosts_reach_the_buses() {
    check_kernels("calls.kerf");
}

#[test]
fn reading_ahead_stays_inside_the_array() {
    check_kernels("edges.kerf");
}

#[test]
fn stalls_slow_reads_and_writes() {
    for kernel in [
        "kernel k(#[axi] a: i32[64], out s: i32) { for i in 0..64 { s ^= a[i]; } }",
        "kernel k(#[axi] out a: i32[64]) { for i in 0..64 { a[i] = i; } }",
    ] {
        // A beat waits ten cycles on average.
        let cycles = simulate(&Scratch::new(kernel), "--random --stall 0.9")["cycles"].clone();
        assert!(cycles.as_u64().unwrap() > 64 * 5, "{cycles}");
    }
}

#[test]
fn bursts_hide_the_latency() {
    let scratch = Scratch::new(&source("bursts.kerf"));
    let cycles = |top| {
        simulate(&scratch, &format!("--top {top} --random --mem-latency 50"))["cycles"]
            .as_u64()
            .unwrap()
    };
    assert!((4096 + 100..4500).contains(&cycles("add")));
    assert!(cycles("wide") < 1024 / 4 + 200);
    assert!(cycles("gather") < 2 * 256 + 400);
    assert!(cycles("guarded") < 200 + 200);
}

#[kerf_testkit::needs(iverilog, verilator)]
#[test]
fn every_simulator_takes_the_same_cycles() {
    let scratch = Scratch::new(&source("calls.kerf"));
    let cycles = ["builtin", "icarus", "verilator"].map(|simulator| {
        let line = format!(
            "sim k.kerf --top streamed --counters --random --stall 0.3 --json --with {simulator}"
        );
        scratch.kerf(&line).json()["cycles"].clone()
    });
    assert!(cycles.iter().all(|count| *count == cycles[0]), "{cycles:?}");
}

#[test]
fn control_over_the_bus_takes_no_more_cycles() {
    let kernel = "kernel k(n: u8) -> u16 { var s: u16 = 0; for i in 0..n { s += i; } return s; }";
    let [plain, hosted] = ["", "#[control(axilite)]"]
        .map(|control| simulate(&Scratch::new(&format!("{control} {kernel}")), "--input n=10"));
    assert_eq!(hosted["outputs"]["return"], 45);
    assert_eq!(hosted["cycles"], plain["cycles"]);
}

#[test]
fn a_live_input_reaches_a_kernel_that_waits() {
    for control in ["", "#[control(axilite)]"] {
        let scratch = Scratch::new(&format!(
            "kernel scale(#[live] gain: i4, x: stream<i8>, out y: stream<i12>) {{
                loop {{ y.write(x.read() * gain); }}
            }}
            {control} kernel k(#[live] gain: i4, x: stream<i8>, out y: stream<i12>) {{
                dataflow {{ scale(gain, x, y); }}
            }}"
        ));
        scratch.write(
            "in.json",
            json!([{"gain": 2, "x": [1, 2]}, {"gain": -3, "x": [3]}]).to_string(),
        );
        scratch.write("out.json", json!([{"y": [2, 4]}, {"y": [-9]}]).to_string());
        scratch.kerf("run k.kerf --input in.json --expect out.json").succeeds();
        simulate(&scratch, "--input in.json --expect out.json --stall 0.3");
    }
}

#[test]
fn counters_tell_work_from_stalls() {
    let scratch = Scratch::new(&source("calls.kerf"));
    scratch.write("in.json", json!({"a": vec![1; 40], "gain": 2}).to_string());
    let [quick, slow] = [10, 60].map(|latency| {
        let flags = format!("--top streamed --counters --input in.json --mem-latency {latency}");
        let counters = simulate(&scratch, &flags)["counters"].clone();
        ["load_i_cycles", "load_i_stalls", "x_peak"].map(|name| counters[name].as_u64().unwrap())
    });
    assert_eq!([slow[0] - quick[0], slow[1] - quick[1]], [50, 50]);
    assert!((40..44).contains(&(quick[0] - quick[1])) && quick[2] == 1, "{quick:?}");

    scratch.kerf("build k.kerf --top each_row --counters").exits(1, &["control(axilite)"]);
}

#[test]
fn what_cannot_be_met_is_refused() {
    for (params, words) in [
        ("#[axi(width = 48)] a: u8[4]", "power of two"),
        ("#[axi(burst = 257)] a: u8[4]", "at most 256"),
        ("#[axi(bundle = \"a b\")] a: u8[4]", "needs a name"),
        ("#[axi] #[ports(2)] a: u8[4]", "no memory ports"),
        ("#[axi(width = 32)] a: u8[4], #[axi(bundle = a, width = 64)] b: u8[4]", "two widths"),
        ("#[axi] a: u8", "does not apply to a scalar"),
        ("#[live] a: u8[4]", "scalar parameter"),
        ("#[live] inout a: u8", "cannot be `live`"),
    ] {
        Scratch::new(&format!("kernel k({params}) {{}}")).kerf("build k.kerf").exits(1, &[words]);
    }
}

#[test]
fn drivers_name_the_types_of_the_source() {
    let scratch =
        Scratch::new("#[control(axilite)] kernel k(gain: i4.12, x: f32) -> f32 { return x; }");
    scratch.kerf("build k.kerf").succeeds();
    for file in ["k.h", "k_driver.rs", "k_driver.py"] {
        let text = fs::read_to_string(scratch.path(file)).unwrap();
        for words in ["`gain` (i4.12)", "`result` (f32)", "raw bits"] {
            assert!(text.contains(words), "{file} lacks {words}");
        }
    }
}

fn built_drivers() -> Scratch {
    let scratch = Scratch::new(&source("hosted.kerf"));
    scratch.kerf("build k.kerf --counters").succeeds();
    scratch
}

#[kerf_testkit::needs(verilator)]
#[test]
fn the_c_header_drives_the_hardware() {
    let scratch = built_drivers();
    scratch.write("plain.c", "#include \"hosted.h\"\n");
    let strict = "-std=c99 -Wall -Wextra -Wconversion -pedantic -Werror -fsyntax-only plain.c";
    run(scratch.command("cc").args(strict.split(' '))).succeeds();

    scratch.write("host.cpp", source("host.cpp"));
    let build =
        "--cc --exe --build -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0 hosted.v host.cpp";
    run(scratch.command("verilator").args(build.split(' '))).succeeds();
    run(&mut scratch.command(scratch.path("obj_dir/Vhosted").to_str().unwrap())).succeeds();
}

#[test]
fn the_rust_module_puts_values_in_their_words() {
    let scratch = built_drivers();
    scratch.write(
        "main.rs",
        "pub mod hosted_driver;
        use hosted_driver::*;
        fn main() {
            let mut words = [0u32; 32];
            words[4] = 0b11101;
            let mut driver = Driver(unsafe { Mapped::new(words.as_mut_ptr()) });
            assert_eq!(driver.get_small(), -3);
            driver.set_long(-2);
            driver.set_huge([1, 2, 3]);
            driver.start(true);
            assert_eq!((words[0], &words[5..10]), (0x81, &[!1, !0, 1, 2, 3][..]));
        }",
    );
    run(scratch.command("rustc").args(["--edition=2021", "-Dwarnings", "main.rs"])).succeeds();
    run(&mut scratch.command(scratch.path("main").to_str().unwrap())).succeeds();
}

#[kerf_testkit::needs(python3)]
#[test]
fn the_python_class_puts_values_in_their_words() {
    let script = "
import hosted_driver
class Words(dict):
    read = dict.__getitem__
    write = dict.__setitem__
words = Words({0x00: 0, 0x10: 0b11101})
driver = hosted_driver.Driver(words)
assert driver.get_small() == -3
driver.set_huge(3 << 64 | 2 << 32 | 1)
driver.start()
assert [words[at] for at in (0x00, 0x1C, 0x20, 0x24)] == [1, 1, 2, 3]
driver.set_small(16)
";
    let scratch = built_drivers();
    run(scratch.command("python3").args(["-c", script])).exits(1, &["16 does not fit in i5"]);
}
