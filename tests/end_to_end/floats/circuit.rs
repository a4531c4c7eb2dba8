//! Runs one operation over many operands, at each level at which it exists.

use itertools::Itertools;
use kerf_hls::driver::{Driver, Failure, Rig, SimOptions, on_large_stack};
use kerf_ir::float::Operation;
use kerf_ir::interpret::{Instance, NoHost, Options, Outputs, Value};
use kerf_ir::{Int, Program};
use kerf_sim::device::Simulator;

use crate::support::repository;

/// The most cases in one call of the kernel.
const BATCH: usize = 4096;

pub struct Case {
    pub operands: Vec<Int>,
    pub expected: Int,
}

/// Checks the reference, the library's code in the interpreter, and, given a simulator, hardware.
pub fn check(operation: Operation, cases: &[Case], simulator: Option<Simulator>) {
    assert!(!cases.is_empty());
    let exact = cases.iter().map(|case| operation.evaluate_exactly(&case.operands));
    compare(operation, "the reference", cases, exact);

    let compile_and_run = || {
        let mut driver = Driver::default();
        if let Err(failure) = check_kernel(&mut driver, operation, cases, simulator) {
            panic!("{operation:?} fails:\n{}", driver.render(&failure));
        }
    };
    on_large_stack(compile_and_run).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

fn check_kernel(
    driver: &mut Driver,
    operation: Operation,
    cases: &[Case],
    simulator: Option<Simulator>,
) -> Result<(), Failure> {
    let lowered = driver.lower_text("k.kerf", source(operation))?;
    let (program, top) = (&lowered.program, driver.top(&lowered)?);

    let library = without_natives(program);
    let mut instance = Instance::new(&library, top, Options::STRICT);
    for batch in cases.chunks(BATCH) {
        let outputs = instance.call(&inputs(batch), &mut NoHost)?;
        compare(operation, "the library", batch, results(outputs));
    }

    let Some(simulator) = simulator else { return Ok(()) };
    let hardware = driver.compile(program, top)?;
    let mut rig = Rig::new(program, &hardware, &SimOptions { simulator, ..SimOptions::default() })?;
    for batch in cases.chunks(BATCH) {
        let agreed = rig.call(&inputs(batch), &mut NoHost)?;
        compare(operation, "the hardware", batch, results(agreed.outputs));
    }
    Ok(())
}

/// A kernel that applies the operation to arrays of bits.
pub fn source(operation: Operation) -> String {
    let operands = operation.operand_types().into_iter().zip(["a", "b", "c"]);
    let params = operands.map(|(ty, name)| format!("{name}: {ty}[n]")).join(", ");
    let (result, value) = (operation.result_type(), expression(operation));
    let kernel = format!(
        "kernel k(out y: {result}[n <= {BATCH}], {params}) {{
            for i in 0..n {{ y[i] = ({value}) as bits {result}; }}
        }}"
    );

    // The language hides the bits of an `accum`, so these two are called from their file.
    match operation {
        Operation::AccumAdd(_) | Operation::AccumRound(_) => {
            format!("use {:?}; {kernel}", repository().join("frontend/library/accum.kerf"))
        }
        _ => kernel,
    }
}

fn expression(operation: Operation) -> String {
    use Operation::*;
    let [a, b, c] = ["a", "b", "c"].map(|it| format!("({it}[i] as bits {})", operation.format()));
    let function = operation.name().trim_start_matches("float_");
    let generics = operation.parameters().iter().join(", ");
    match operation {
        Neg(_) => format!("-{a}"),
        Add(_) => format!("{a} + {b}"),
        Mul(_) => format!("{a} * {b}"),
        Div(_) => format!("{a} / {b}"),
        Eq(_) => format!("{a} == {b}"),
        Lt(_) => format!("{a} < {b}"),
        Le(_) => format!("{a} <= {b}"),
        Abs(_) | Sqrt(_) | Floor(_) | Ceil(_) => format!("{function}({a})"),
        Min(_) | Max(_) => format!("{function}({a}, {b})"),
        Fma(_) => format!("fma({a}, {b}, {c})"),
        Convert { to, .. } => format!("{a} as {to}"),
        FromFixed { from, to } => format!("(a[i] as bits {from}) as {to}"),
        ToFixed { to, nearest: false, .. } => format!("{a} as {to}"),
        ToFixed { to, nearest: true, .. } => format!("{a} as round {to}"),
        AccumAdd(_) => format!("{function}::<{generics}>(a[i], b[i])"),
        AccumRound(_) => format!("{function}::<{generics}>(a[i])"),
    }
}

fn without_natives(program: &Program) -> Program {
    let mut program = program.clone();
    program.kernels.values_mut().for_each(|kernel| kernel.native = None);
    program
}

fn inputs(batch: &[Case]) -> Vec<Value> {
    let column = |index: usize| Value::array(batch.iter().map(|case| &case.operands[index]));
    let columns = (0..batch[0].operands.len()).map(column);
    [Value::scalar(batch.len()), Value::Absent].into_iter().chain(columns).collect()
}

fn results(mut outputs: Outputs) -> impl Iterator<Item = Int> {
    let Value::Array(results) = outputs.params.swap_remove(1) else { panic!("`y` is an array") };
    results.into_iter().flatten()
}

fn compare(operation: Operation, who: &str, cases: &[Case], results: impl Iterator<Item = Int>) {
    for (Case { operands, expected }, result) in cases.iter().zip_eq(results) {
        assert!(
            result == *expected,
            "{operation:?} of {:#x} is {expected:#x}, but {who} gives {result:#x}",
            operands.iter().format(", "),
        );
    }
}
