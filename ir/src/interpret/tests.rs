mod dataflow;
mod hosts;
mod operators;
mod sequential;

use super::*;
use crate::*;

#[track_caller]
fn program(text: &str) -> Program {
    let program = text::parse(text).unwrap();
    verify(&program).unwrap();
    program
}

fn instance(program: &Program) -> Instance<'_> {
    Instance::new(program, program.top.unwrap(), Options::STRICT)
}

#[track_caller]
fn run_with(options: Options, text: &str, inputs: &[Value]) -> Result<Outputs, Diagnostic> {
    let program = program(text);
    run(&program, program.top.unwrap(), inputs, options)
}

#[track_caller]
fn outputs(text: &str, inputs: &[Value]) -> Outputs {
    run_with(Options::STRICT, text, inputs).unwrap()
}

/// Checks that a run meets a fault that says all these things.
#[track_caller]
fn assert_fault(outcome: Result<Outputs, Diagnostic>, expected: &[&str]) {
    let Diagnostic { message, labels, hints, .. } = outcome.unwrap_err();
    let labels: Vec<_> = labels.into_iter().map(|label| label.value).collect();
    let text = [vec![message], labels, hints].concat().join("\n");
    for part in expected {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
