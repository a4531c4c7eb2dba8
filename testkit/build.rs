//! Finds out which outside things are missing, and has Cargo ask again when that may change.

use std::env;
use std::path::Path;

const TOOLS: [&str; 5] = ["python3", "iverilog", "verilator", "yosys", "z3"];

fn main() {
    for variable in ["PATH", "KERF_TEST_DATA", "KERF_TEST_REQUIRE"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }

    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.is_dir()).collect();
    let is_installed = |tool: &str| {
        let file = format!("{tool}{}", env::consts::EXE_SUFFIX);
        folders.iter().any(|folder| folder.join(&file).is_file())
    };
    let mut missing: Vec<_> = TOOLS.into_iter().filter(|tool| !is_installed(tool)).collect();
    if !missing.is_empty() {
        for folder in &folders {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
    }
    if !env::var_os("KERF_TEST_DATA").is_some_and(|folder| Path::new(&folder).is_dir()) {
        missing.push("data");
    }

    println!("cargo::rustc-env=KNOWN={} data", TOOLS.join(" "));
    println!("cargo::rustc-env=MISSING={}", missing.join(" "));
    println!("cargo::rustc-env=REQUIRED={}", env::var("KERF_TEST_REQUIRE").unwrap_or_default());
}
