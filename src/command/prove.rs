//! `kerf prove --rules`.

use std::io::{self, ErrorKind, Write};
use std::process::{Command, Stdio};

use kerf_hls::driver::{Failure, Status};
use kerf_ir::Diagnostic;
use kerf_passes::{Proof, Verdict, prove_rules};
use serde_json::{Value as Json, json};

use super::console;

pub fn rules(json: bool) -> Result<(), Failure> {
    let mut proofs = Vec::new();
    for proof in prove_rules(&mut z3) {
        let proof = proof?;
        if !json {
            console::print(format_args!("{}: {}", proof.name, proof.verdict))?;
        }
        proofs.push(proof);
    }

    let proved = proofs.iter().filter(|proof| proof.verdict.is_proved()).count();
    if json {
        console::print(json!({ "rules": proofs.iter().map(to_json).collect::<Json>() }))?;
    } else {
        console::print(format_args!("{proved} of {} rules proved", proofs.len()))?;
    }

    let complaint = |proof: &Proof| {
        Diagnostic::error(format!("the rule `{}` {}", proof.name, proof.verdict)).note(proof.rule)
    };
    if let Some(proof) = proofs.iter().find(|proof| matches!(proof.verdict, Verdict::False(_))) {
        return Err(Failure::bug(complaint(proof)));
    }
    match proofs.iter().find(|proof| !proof.verdict.is_proved()) {
        Some(proof) => Err(Failure::new(Status::Tool, complaint(proof))),
        None => Ok(()),
    }
}

fn to_json(proof: &Proof) -> Json {
    let (verdict, width) = match proof.verdict {
        Verdict::AllIntegers => ("all integers", None),
        Verdict::UpToWidth(width) => ("up to width", Some(width)),
        Verdict::False(_) => ("false", None),
        Verdict::Undecided => ("undecided", None),
    };
    json!({ "name": proof.name, "rule": proof.rule, "verdict": verdict, "width": width })
}

fn z3(script: &str) -> Result<String, Failure> {
    run_z3(script).map_err(|error| {
        let diagnostic = match error.kind() {
            ErrorKind::NotFound => Diagnostic::error("`z3` is not installed, or not on the path")
                .hint("install it (on Debian, `apt install z3`)"),
            _ => Diagnostic::error(format!("`z3` failed: {error}")),
        };
        Failure::new(Status::Tool, diagnostic)
    })
}

fn run_z3(script: &str) -> io::Result<String> {
    let mut z3 =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let written = z3.stdin.take().expect("it is piped").write_all(script.as_bytes());
    let output = z3.wait_with_output()?;
    written?;

    let answer = String::from_utf8_lossy(&output.stdout).into_owned();
    if answer.is_empty() {
        return Err(io::Error::other(format!("it gave no answer ({})", output.status)));
    }
    Ok(answer)
}
