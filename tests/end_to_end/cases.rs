//! Runs the cases in `tests/cases`.
//!
//! Each `NAME.kerf` has a `NAME.json` beside it, with some of these keys:
//!
//! - `input`, `outputs`: as `--input` reads and `--json` prints them; lists for a series of calls
//! - `max_cycles`: the most cycles that a call may take
//! - `args`: further arguments
//! - `fails`: the command that must exit with status 1
//! - `line`, `says`: what its message must name

use std::fs;
use std::path::Path;

use serde_json::{Value as Json, json};

use crate::support::{Ran, Scratch, check_each, files_under, repository};

#[test]
fn core() {
    check_group("core");
}

#[test]
fn simplify() {
    check_group("simplify");
}

#[test]
fn loops() {
    check_group("loops");
}

#[test]
fn dataflow() {
    check_group("dataflow");
}

struct Case {
    spec: Json,
    scratch: Scratch,
}

fn check_group(group: &str) {
    let sources = files_under(&repository().join("tests/cases").join(group), "kerf");
    check_each(&sources, |source| {
        let case = Case::load(source);
        match case.spec["fails"].as_str() {
            Some(command) => case.check_failure(command),
            None => case.check_success(),
        }
    });
}

impl Case {
    fn load(source: &Path) -> Case {
        let spec = fs::read_to_string(source.with_extension("json")).unwrap();
        let spec: Json = serde_json::from_str(&spec).unwrap();
        let scratch = Scratch::new(&fs::read_to_string(source).unwrap());
        scratch.write("input.json", spec.get("input").unwrap_or(&json!({})).to_string());
        Case { spec, scratch }
    }

    fn check_success(&self) -> Result<(), String> {
        let max_cycles = self.spec["max_cycles"].as_u64();
        self.check_outputs("run", None)?;
        self.check_outputs("sim --with builtin", max_cycles)?;
        self.check_outputs("sim --with builtin --stall 0.4 --seed 7", None)
    }

    fn check_outputs(&self, command: &str, max_cycles: Option<u64>) -> Result<(), String> {
        let ran = self.kerf(&format!("{command} --json --input input.json")).verdict()?;
        let printed: Json = serde_json::from_str(&ran.stdout).unwrap();
        let calls = as_list(&printed);
        let outputs = calls.iter().map(|call| &call["outputs"]);
        if !same(&outputs.cloned().collect(), &as_list(&self.spec["outputs"]).into()) {
            return Err(format!("`{command}` gives other outputs: {:.300}", ran.stdout));
        }
        match (calls.iter().filter_map(|call| call["cycles"].as_u64()).max(), max_cycles) {
            (Some(cycles), Some(most)) if cycles > most => {
                Err(format!("{cycles} cycles, over {most}"))
            }
            _ => Ok(()),
        }
    }

    fn check_failure(&self, command: &str) -> Result<(), String> {
        let extra = if command == "run" { "--input input.json" } else { "" };
        let Ran { status, stderr, .. } = self.kerf(&format!("{command} {extra}"));
        let place = self.spec.get("line").map(|line| format!("k.kerf:{line}:"));
        let mut words = self.strings("says").map(str::to_lowercase).chain(place);
        if status != 1 || !words.all(|word| stderr.to_lowercase().contains(&word)) {
            return Err(format!("`{command}` exits with {status}, and says:\n{stderr}"));
        }
        Ok(())
    }

    fn kerf(&self, line: &str) -> Ran {
        self.scratch
            .kerf_with(line.split_whitespace().chain(["k.kerf"]).chain(self.strings("args")))
    }

    fn strings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.spec[key].as_array().into_iter().flatten().map(|item| item.as_str().unwrap())
    }
}

fn as_list(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

/// Equality, except that a case may write a bit as `true` or `false`.
fn same(got: &Json, wanted: &Json) -> bool {
    match (got, wanted) {
        (Json::Array(got), Json::Array(wanted)) => {
            got.len() == wanted.len() && got.iter().zip(wanted).all(|(a, b)| same(a, b))
        }
        (Json::Object(got), Json::Object(wanted)) => {
            let has = |(key, b)| got.get::<String>(key).is_some_and(|a| same(a, b));
            got.len() == wanted.len() && wanted.iter().all(has)
        }
        (_, Json::Bool(truth)) => *got == u8::from(*truth),
        _ => got == wanted,
    }
}
