//! Every example passes its tests, and gives Verilog that other tools accept.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use kerf_testkit::needs;

use crate::support::{Scratch, check_each, files_under, repository, run};

fn examples() -> Vec<PathBuf> {
    files_under(&repository().join("examples"), "kerf")
}

fn kerf(scratch: &Scratch, line: &str, paths: &[&Path]) -> Result<(), String> {
    let words = line.split_whitespace().map(OsStr::new);
    scratch.kerf_with(words.chain(paths.iter().map(|path| path.as_os_str()))).verdict().map(drop)
}

/// A folder with the example's Verilog in `top.v`.
fn built(example: &Path) -> Result<Scratch, String> {
    let scratch = Scratch::new("");
    kerf(&scratch, "build --name top", &[example])?;
    Ok(scratch)
}

#[test]
fn pass_their_tests_with_and_without_stalls() {
    let scratch = Scratch::new("");
    check_each(&examples(), |example| {
        kerf(&scratch, "test --with builtin --stall 0.3", &[example])
    });
}

#[needs(verilator)]
#[test]
fn are_silent_under_lint() {
    check_each(&examples(), |example| {
        let scratch = built(example)?;
        let flags = ["--lint-only", "-Wall", "-Wno-DECLFILENAME", "top.v"];
        let lint = run(scratch.command("verilator").args(flags)).verdict()?;
        let verilog = scratch.read("top.v");
        let waivers = verilog.lines().filter(|line| line.contains("lint_off"));
        let said: String =
            waivers.filter(|line| !line.contains("UNUSED")).chain([&*lint.stderr]).collect();
        if said.is_empty() { Ok(()) } else { Err(said) }
    });
}

#[needs(yosys)]
#[test]
fn have_no_latch() {
    let script = "read_verilog top.v; hierarchy -check -top top; proc; check -assert; \
                  select -assert-none t:$dlatch t:$adlatch t:$dlatchsr";
    check_each(&examples(), |example| {
        run(built(example)?.command("yosys").args(["-q", "-p", script])).verdict().map(drop)
    });
}

#[needs(data)]
#[test]
fn machsuite_gives_the_suites_answers() {
    let data = PathBuf::from(std::env::var_os("KERF_TEST_DATA").unwrap()).join("machsuite");
    let scratch = Scratch::new("");
    check_each(&files_under(&repository().join("examples/machsuite"), "kerf"), |example| {
        let folder = std::path::absolute(data.join(example.file_stem().unwrap())).unwrap();
        let (input, check) = (folder.join("input.json"), folder.join("check.json"));
        kerf(
            &scratch,
            "sim --with builtin --tolerance 1e-6 --input",
            &[&input, "--expect".as_ref(), &check, example],
        )
    });
}
