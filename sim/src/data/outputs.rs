//! Shows what a call put out.

use kerf_ir::interpret::{Outputs, Value};
use kerf_ir::{Direction, Int, Kernel, Param, ParamKind};
use serde_json::Value as Json;

use super::element::{nest, to_json};
use super::{array_shape, lane_shape};

/// The name that a kernel's result has among its outputs.
pub const RESULT_NAME: &str = "return";

pub fn output_names(kernel: &Kernel) -> Vec<&str> {
    let params = kernel.params.iter().filter(|param| param.direction != Direction::In);
    let result = kernel.result.is_some().then_some(RESULT_NAME);
    params.map(|param| param.name.as_str()).chain(result).collect()
}

/// An object with every `out` and `inout` parameter, and the result.
pub fn outputs_to_json(kernel: &Kernel, inputs: &[Value], outputs: &Outputs) -> Json {
    let params = kernel.params.iter().zip(&outputs.params);
    let params = params.filter(|(param, _)| param.direction != Direction::In);
    let params =
        params.map(|(param, value)| (&*param.name, value_to_json(kernel, param, value, inputs)));
    let result = outputs.result.as_ref().zip(kernel.result.as_ref());
    params.chain(result.map(|(value, data)| (RESULT_NAME, to_json(value, data)))).collect()
}

/// Arrays are nested, and their unwritten elements show as zero.
pub(super) fn value_to_json(
    kernel: &Kernel,
    param: &Param,
    value: &Value,
    inputs: &[Value],
) -> Json {
    let show = |element: &Int| to_json(element, &param.data);
    match (value, param.kind) {
        (Value::Scalar(scalar), _) => show(scalar),
        (Value::Array(elements), ParamKind::Array(array)) => {
            let mut items = elements.iter().map(|item| show(item.as_ref().unwrap_or(&Int::ZERO)));
            nest(&mut items, &array_shape(kernel, &kernel.arrays[array], inputs))
        }
        (Value::Streams(lanes), ParamKind::Stream(stream)) => {
            let mut lists = lanes.iter().map(|lane| lane.iter().map(show).collect());
            nest(&mut lists, &lane_shape(&kernel.streams[stream]))
        }
        _ => unreachable!("the output `{}` has a value of another kind", param.name),
    }
}
