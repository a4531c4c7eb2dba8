//! The cryptographic examples give NIST's answers.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use kerf_testkit::needs;
use serde_json::{Value as Json, json};

use crate::support::{Scratch, repository};

type Record = HashMap<String, String>;

/// The records of a response file that have the given field.
fn records(file: &str, field: &str) -> Vec<Record> {
    let data = PathBuf::from(std::env::var_os("KERF_TEST_DATA").unwrap());
    let text = fs::read_to_string(data.join("crypto").join(file)).unwrap().replace('\r', "");
    let record = |paragraph: &str| -> Record {
        let fields = paragraph.lines().filter_map(|line| line.split_once(" = "));
        fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    };
    text.split("\n\n").map(record).filter(|record| record.contains_key(field)).collect()
}

/// Runs a series of calls, each an input and the result that it must give, in hexadecimal.
#[track_caller]
fn simulate(example: &str, simulator: &str, calls: Vec<(Json, String)>) {
    let scratch = Scratch::new(&fs::read_to_string(repository().join(example)).unwrap());
    let (inputs, results): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    let expected = results.iter().map(|result| json!({ "return": format!("0x{result}") }));
    scratch.write("input.json", Json::from(inputs).to_string());
    scratch.write("expected.json", Json::from_iter(expected).to_string());

    let line = format!("sim k.kerf --with {simulator} --input input.json --expect expected.json");
    scratch.kerf(&line).succeeds();
}

fn check_sha256(simulator: &str) {
    let call = |record: Record| {
        let length = record["Len"].parse::<usize>().unwrap() / 8;
        let byte = |index: usize| format!("0x{}", &record["Msg"][2 * index..][..2]);
        (json!({ "message": Json::from_iter((0..length).map(byte)) }), record["MD"].clone())
    };
    let calls: Vec<_> = records("SHA256ShortMsg.rsp", "MD").into_iter().map(call).collect();
    assert_eq!(calls.len(), 65);
    simulate("examples/sha256.kerf", simulator, calls);
}

fn check_aes128(simulator: &str) {
    let call = |record: Record| {
        let [key, block] = ["KEY", "PLAINTEXT"].map(|field| format!("0x{}", record[field]));
        (json!({ "key": key, "block": block }), record["CIPHERTEXT"].clone())
    };
    let files = ["GFSbox", "KeySbox", "VarKey", "VarTxt"].map(|set| format!("ECB{set}128.rsp"));
    let calls: Vec<_> = files.iter().flat_map(|file| records(file, "KEY")).map(call).collect();
    assert_eq!(calls.len(), 568);
    simulate("examples/aes128.kerf", simulator, calls);
}

#[needs(data)]
#[test]
fn in_the_builtin_simulator() {
    check_sha256("builtin");
    check_aes128("builtin");
}

#[needs(data, verilator)]
#[test]
fn in_verilator() {
    check_sha256("verilator");
    check_aes128("verilator");
}
