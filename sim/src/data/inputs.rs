//! Turns the data of one call into the values of a kernel's parameters.

use itertools::Itertools;
use kerf_ir::interpret::Value;
use kerf_ir::{Diagnostic, Direction, Kernel, Param, ParamKind};

use super::element::{self, Flaw};
use super::record::Record;
use super::sizes::Sizes;
use super::{Inventor, array_shape, lane_shape};

/// One value for each parameter. An input that was not given is invented, or else is an error.
pub fn read_inputs(
    kernel: &Kernel,
    record: &Record,
    mut inventor: Option<&mut Inventor>,
) -> Result<Vec<Value>, Diagnostic> {
    let is_input = |param: &&Param| param.direction != Direction::Out;
    let names = kernel.params.iter().filter(is_input).map(|param| param.name.as_str());
    record.check_names(&names.collect_vec(), "input", &kernel.name)?;

    let sizes = Sizes::infer(kernel, record)?;
    let mut inputs = Vec::new();
    for param in &kernel.params {
        let value = match (param.kind, record.get(&param.name), inventor.as_deref_mut()) {
            _ if !is_input(&param) => Value::Absent,
            (ParamKind::Size(var), _, inventor) => {
                let size = sizes.get(var).or_else(|| Some(inventor?.size(sizes.bound(var))));
                Value::scalar(size.ok_or_else(|| missing_size(kernel, param, record))?)
            }
            (_, Some(entry), _) => read_value(kernel, param, &entry.json, &inputs)
                .map_err(|flaw| entry.error(&param.name, param.span, flaw))?,
            (_, None, Some(inventor)) => inventor.value(kernel, param, &inputs)?,
            (_, None, None) => return Err(missing(param)),
        };
        inputs.push(value);
    }
    Ok(inputs)
}

/// Reads the value of one parameter. `inputs` has at least the parameters before it.
pub(super) fn read_value(
    kernel: &Kernel,
    param: &Param,
    json: &serde_json::Value,
    inputs: &[Value],
) -> Result<Value, Flaw> {
    match param.kind {
        ParamKind::Scalar(_) | ParamKind::Size(_) => {
            element::from_json(json, &param.data).map(Value::Scalar)
        }
        ParamKind::Array(array) => {
            let shape = array_shape(kernel, &kernel.arrays[array], inputs);
            element::read_array(json, &shape, &param.data).map(Value::array)
        }
        ParamKind::Stream(stream) => {
            let shape = lane_shape(&kernel.streams[stream]);
            element::read_streams(json, &shape, &param.data).map(Value::Streams)
        }
    }
}

fn missing(param: &Param) -> Diagnostic {
    let name = &param.name;
    Diagnostic::error(format!("the input `{name}` is missing"))
        .label(param.span, "declared here")
        .hint(format!("give it with `--input FILE.json` or `--input {name}=VALUE`"))
        .hint("`--random` fills the inputs that are not given")
}

/// Blames an array that would have shown the size, if one is missing.
fn missing_size(kernel: &Kernel, size: &Param, record: &Record) -> Diagnostic {
    let has_size = |param: &Param| match (param.kind, size.kind) {
        (ParamKind::Array(array), ParamKind::Size(var)) => {
            kernel.arrays[array].dims.iter().any(|dim| dim.size == Some(var))
        }
        _ => false,
    };
    let absent =
        |param: &Param| param.direction != Direction::Out && record.get(&param.name).is_none();
    match kernel.params.iter().find(|param| has_size(param) && absent(param)) {
        Some(array) => missing(array),
        None => missing(size).note("the shape of the data does not settle this size"),
    }
}
