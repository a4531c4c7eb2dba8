//! Packages, read by the tools that they are for, or else by the nearest to be had.

use std::path::Path;
use std::{env, fs};

use kerf_testkit::needs;

use super::{FOLDER, copy, edit, package};
use crate::support::{Ran, Scratch, repository, run};

/// Neither Icarus's file lists nor Edalize's Makefiles take odd paths, but FuseSoC copies sources.
const WORK: &str = "--build-root=work";

const GENERATING_CORE: &str = r#"CAPI=2:
name: "::user:0"
filesets: {rtl: {depend: ["::three_buses"]}}
generate:
  made:
    generator: kerf
    parameters: {source: "a '$b/k.kerf", name: doubler, defines: {W: 5}}
targets:
  lint:
    filesets: [rtl]
    generate: [made]
    toplevel: doubler
    flow: lint
    flow_options: {tool: verilator}
"#;

/// The vendor's commands that some scripts of the package give, with `|` between their words.
fn recorded(scratch: &Scratch, scripts: &[&str]) -> String {
    let mut tclsh = scratch.command("tclsh");
    tclsh.arg(repository().join("tests/flows/record.tcl"));
    run(tclsh.args(scripts.iter().map(|name| format!("{FOLDER}/{name}")))).succeeds().stdout
}

#[track_caller]
fn assert_has(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "`{piece}` is not in:\n{text}");
    }
}

fn fusesoc(scratch: &Scratch, target: &str, core: &str) -> Ran {
    let kerf = Path::new(env!("CARGO_BIN_EXE_kerf")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([kerf].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut fusesoc = scratch.command("fusesoc");
    for variable in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        fusesoc.env(variable, scratch.path("home"));
    }
    run(fusesoc.env("PATH", path).args(["--cores-root=.", "run", WORK, "--target", target, core]))
}

#[needs(python3, yosys)]
#[test]
fn ip_xact_is_well_formed_and_has_the_ports_of_the_verilog() {
    let scratch = Scratch::new("");
    package(&scratch, "three_buses", ".", "--for vivado");
    let script = "read_verilog -lib three_buses.v; write_json ports.json";
    run(scratch.command("yosys").args(["-q", "-p", script])).succeeds();

    let check = repository().join("tests/flows/ip_xact.py");
    let buses = run(scratch.command("python3").arg(check).args(["component.xml", "ports.json"]));
    let expected = [
        "x axis slave 5",
        "y axis master 5",
        "s_axi aximm slave 19",
        "m_axi_a aximm master 37",
        "m_axi_c aximm master 37",
        "clk clock slave 1",
        "rst reset slave 1",
        "irq interrupt master 1",
    ];
    assert_eq!(buses.succeeds().stdout.lines().collect::<Vec<_>>(), expected);
}

#[needs(tcl)]
#[test]
fn vivado_is_told_the_folder_the_top_and_the_clock() {
    let scratch = Scratch::new("");
    package(&scratch, "endless", FOLDER, "--for vivado --clock 125MHz");
    let commands = recorded(&scratch, &["endless_ip.tcl", "endless_synth.tcl", "endless.xdc"]);
    let expected = [
        "set_property|ip_repo_paths|/",
        "read_verilog|",
        "synth_design|-mode|out_of_context|-top|endless|",
        "create_clock|-name|clk|-period|8.000|clk",
    ];
    assert_has(&commands, &expected);
}

#[needs(tcl)]
#[test]
fn platform_designer_is_told_each_port_once() {
    let scratch = Scratch::new("");
    package(&scratch, "three_buses", FOLDER, "--for quartus --reset low");
    let commands = recorded(&scratch, &["three_buses_hw.tcl", "three_buses.sdc"]);
    let expected = [
        "add_interface|x|axi4stream|end",
        "add_interface|y|axi4stream|start",
        "add_interface|s_axi|axi4lite|end",
        "add_interface|m_axi_c|axi4|start",
        "add_interface|irq|interrupt|end",
        "add_interface_port|rst_n|rst_n|reset_n|Input|1",
        "add_interface_port|m_axi_c|m_axi_c_wdata|wdata|Output|64",
        "create_clock|-name|clk|-period|10.000|clk",
    ];
    assert_has(&commands, &expected);

    let report = scratch.read(&format!("{FOLDER}/three_buses.json"));
    let report: serde_json::Value = report.parse().unwrap();
    let added = commands.lines().filter_map(|line| line.strip_prefix("add_interface_port|"));
    let added: Vec<_> = added.map(|line| line.split('|').nth(1).unwrap()).collect();
    for port in report["ports"].as_array().unwrap() {
        assert_eq!(added.iter().filter(|&&name| port["name"] == name).count(), 1, "{port}");
    }
}

#[needs(fusesoc, iverilog, make)]
#[test]
fn fusesoc_runs_the_simulation_and_fails_with_it() {
    let scratch = Scratch::new("");
    package(&scratch, "three_buses", FOLDER, "--for fusesoc --input n=20");
    assert_has(&fusesoc(&scratch, "sim", "three_buses").succeeds().stdout, &["PASS"]);

    let verilog = format!("{FOLDER}/three_buses.v");
    edit(&scratch, &verilog, "endmodule", "initial force y_tlast = 0;\nendmodule");
    let ran = fusesoc(&scratch, "sim", "three_buses");
    assert!(ran.status != 0 && ran.stdout.contains("y_tlast is 0, and not 1"), "{ran:?}");
}

#[needs(fusesoc, verilator, make)]
#[test]
fn fusesoc_generates_a_kernel_from_its_source() {
    let scratch = Scratch::new("");
    package(&scratch, "three_buses", FOLDER, "--for fusesoc");
    scratch.write("a '$b/k.kerf", "const W = 0; kernel k(x: uint<W>) -> u9 { return 2 * x; }");
    scratch.write("user.core", GENERATING_CORE);
    fusesoc(&scratch, "lint", "user").succeeds();
}

#[test]
fn a_core_whose_random_data_faults_has_no_simulation() {
    let scratch = Scratch::new("kernel k(x: u32) -> u32 { assert x == 123456; return x; }");
    scratch.kerf("package k.kerf --for cocotb").exits(1, &["--input"]);
    scratch.kerf("package k.kerf --for fusesoc").exits(0, &["no `sim` target"]);
    assert!(!scratch.read("k.core").contains("sim:"));
    scratch.kerf("package k.kerf --for fusesoc --input x=123456").succeeds();
    assert!(scratch.read("k.core").contains("sim:"));
}

#[needs(litex, iverilog)]
#[test]
fn a_litex_system_elaborates() {
    let scratch = Scratch::new("");
    package(&scratch, "three_buses", FOLDER, "--for litex");
    package(&scratch, "memories", FOLDER, "--for litex --reset low");
    copy(&scratch, "tests/flows/litex_design.py.in", "design.py");
    run(scratch.command("python3").args(["design.py", FOLDER])).succeeds();

    let kernels = ["three_buses.v", "memories.v"].map(|name| format!("{FOLDER}/{name}"));
    let flags = ["-g2012", "-Wportbind", "-s", "system", "system.v"];
    let said = run(scratch.command("iverilog").args(flags).args(kernels)).succeeds().stderr;
    assert_eq!(said, "", "a port is loose, or has another width");
}

#[test]
fn the_rust_hdl_example_has_the_block_that_kerf_writes() {
    let (scratch, example) = (Scratch::new(""), "rust-hdl/examples/kernel_in_design");
    copy(&scratch, &format!("{example}/gcd.kerf"), "gcd.kerf");
    scratch.kerf("package gcd.kerf --for rust-hdl").succeeds();
    let kept = fs::read_to_string(repository().join(example).join("gcd_block.rs")).unwrap();
    assert_eq!(scratch.read("gcd_block.rs"), kept);
}
