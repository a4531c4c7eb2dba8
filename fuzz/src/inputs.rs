//! Random inputs for a kernel.

use kerf_ir::interpret::{Instance, NoHost, Options, Value};
use kerf_ir::{Direction, Int, Kernel, KernelId, Param, ParamKind, Program, VarId};
use kerf_sim::data::{array_shape, element_to_json};
use serde_json::Value as Json;

use crate::check::STEP_LIMIT;
use crate::dice::Dice;
use crate::generate::STREAM_LENGTH;

/// More than one call shows what statics, FIFOs and stale registers carry over.
const CALLS: u64 = 3;

/// The inputs of a series of calls.
pub fn invent(program: &Program, top: KernelId, seed: u64) -> Vec<Vec<Value>> {
    let kernel = &program.kernels[top];
    let mut trial =
        Instance::new(program, top, Options { step_limit: STEP_LIMIT, ..Options::STRICT });
    let call = |number: u64| {
        let mut inputs = Vec::new();
        for param in &kernel.params {
            // Each parameter has its own dice, so that shrinking one away leaves the others' data.
            let mix = |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(u64::from(byte));
            let mut dice =
                Dice::new(param.name.bytes().fold(seed.wrapping_mul(CALLS) ^ number, mix));
            inputs.push(value(kernel, param, &inputs, &mut dice));
        }
        for (position, value) in trial.held_inputs() {
            inputs[*position] = value.clone();
        }
        // This only finds whether the next call resumes. The check reports any fault.
        let _ = trial.call(&inputs, &mut NoHost);
        inputs
    };
    (0..CALLS).map(call).collect()
}

fn value(kernel: &Kernel, param: &Param, earlier: &[Value], dice: &mut Dice) -> Value {
    let ty = param.data.ty();
    match param.kind {
        _ if param.direction == Direction::Out => Value::Absent,
        ParamKind::Scalar(_) => Value::Scalar(dice.value(ty)),
        ParamKind::Size(size) => Value::scalar(dice.number(0..=bound(kernel, size))),
        ParamKind::Array(array) => {
            let count: u64 = array_shape(kernel, &kernel.arrays[array], earlier).iter().product();
            Value::array((0..count).map(|_| dice.value(ty)))
        }
        ParamKind::Stream(_) => Value::stream((0..STREAM_LENGTH).map(|_| dice.value(ty))),
    }
}

fn bound(kernel: &Kernel, size: VarId) -> i64 {
    let mut dims = kernel.arrays.values().flat_map(|array| &array.dims);
    dims.find(|dim| dim.size == Some(size)).map_or(0, |dim| dim.max as i64)
}

/// The series as `--input` reads it.
pub fn to_json(kernel: &Kernel, calls: &[Vec<Value>]) -> Json {
    let entry = |(param, value): (&Param, &Value)| {
        let show = |element: &Int| element_to_json(element, &param.data);
        let json = match value {
            Value::Absent => return None,
            Value::Scalar(scalar) => show(scalar),
            Value::Array(elements) => elements.iter().flatten().map(show).collect(),
            Value::Streams(lanes) => lanes.iter().flatten().map(show).collect(),
        };
        Some((param.name.clone(), json))
    };
    let call =
        |inputs: &Vec<Value>| Json::from_iter(kernel.params.iter().zip(inputs).filter_map(entry));
    calls.iter().map(call).collect()
}
