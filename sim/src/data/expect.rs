//! Compares a call's outputs with what the user expects.

use kerf_ir::interpret::{Outputs, Value};
use kerf_ir::{DataType, Diagnostic, Kernel};
use serde_json::Value as Json;

use super::element::{self, Flaw};
use super::inputs::read_value;
use super::number::is_close;
use super::outputs::value_to_json;
use super::record::Record;
use super::{RESULT_NAME, output_names};

/// Compares those outputs that the record names. Floats may differ by `tolerance` times the
/// larger of 1 and the expected magnitude.
pub fn check_expected(
    kernel: &Kernel,
    inputs: &[Value],
    outputs: &Outputs,
    expected: &Record,
    tolerance: f64,
) -> Result<(), Diagnostic> {
    expected.check_names(&output_names(kernel), "output", &kernel.name)?;

    for (param, value) in kernel.params.iter().zip(&outputs.params) {
        if let Some(entry) = expected.get(&param.name) {
            let show = |value: &Value| value_to_json(kernel, param, value, inputs);
            let wanted = read_value(kernel, param, &entry.json, inputs).map(|value| show(&value));
            compare(&show(value), wanted, &param.data, tolerance)
                .map_err(|flaw| entry.error(&param.name, param.span, flaw))?;
        }
    }
    if let (Some(entry), Some(data), Some(result)) =
        (expected.get(RESULT_NAME), &kernel.result, &outputs.result)
    {
        let show = |value: &_| element::to_json(value, data);
        let wanted = element::from_json(&entry.json, data).map(|value| show(&value));
        compare(&show(result), wanted, data, tolerance)
            .map_err(|flaw| entry.error(RESULT_NAME, kernel.span, flaw))?;
    }
    Ok(())
}

/// Both values are in the form in which outputs are shown, so that equal ones look the same.
fn compare(
    got: &Json,
    wanted: Result<Json, Flaw>,
    data: &DataType,
    tolerance: f64,
) -> Result<(), Flaw> {
    first_difference(got, &wanted?, data, tolerance).map_or(Ok(()), Err)
}

fn first_difference(got: &Json, wanted: &Json, data: &DataType, tolerance: f64) -> Option<Flaw> {
    match (got, wanted, element::innermost(data).1) {
        _ if got == wanted => None,
        (Json::Array(got), Json::Array(wanted), _) => {
            let mut pairs = got.iter().zip(wanted).enumerate();
            let inner = pairs.find_map(|(index, (got, wanted))| {
                Some(first_difference(got, wanted, data, tolerance)?.inside(&format!("[{index}]")))
            });
            let (got, wanted) = (got.len(), wanted.len());
            let length = || Flaw::new(format!("expected {wanted} entries, but got {got}"));
            inner.or_else(|| (got != wanted).then(length))
        }
        (.., DataType::Struct(layout)) => layout.fields.iter().find_map(|field| {
            let name = &field.name;
            let flaw = first_difference(&got[name], &wanted[name], &field.ty, tolerance)?;
            Some(flaw.inside(&format!(".{name}")))
        }),
        (.., DataType::Float(format) | DataType::Accum(format))
            if is_close(got, wanted, *format, tolerance) =>
        {
            None
        }
        _ => Some(Flaw::new(format!("expected {wanted}, but got {got}"))),
    }
}
