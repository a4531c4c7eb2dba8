//! Compares a call's outputs with what the user expects.

use kerf_ir::interpret::{Outputs, Value};
use kerf_ir::{Diagnostic, Kernel, Span};
use serde_json::Value as Json;

use super::element::{self, Flaw};
use super::inputs::read_value;
use super::outputs::value_to_json;
use super::record::{Entry, Record};
use super::{RESULT_NAME, output_names};

/// Compares those outputs that the record names.
pub fn check_expected(
    kernel: &Kernel,
    inputs: &[Value],
    outputs: &Outputs,
    expected: &Record,
) -> Result<(), Diagnostic> {
    expected.check_names(&output_names(kernel), "output", &kernel.name)?;

    for (param, value) in kernel.params.iter().zip(&outputs.params) {
        if let Some(entry) = expected.get(&param.name) {
            let show = |value: &Value| value_to_json(kernel, param, value, inputs);
            let wanted = read_value(kernel, param, &entry.json, inputs).map(|value| show(&value));
            compare(&param.name, param.span, entry, &show(value), wanted)?;
        }
    }
    if let (Some(entry), Some(data), Some(result)) =
        (expected.get(RESULT_NAME), &kernel.result, &outputs.result)
    {
        let show = |value: &_| element::to_json(value, data);
        let wanted = element::from_json(&entry.json, data).map(|value| show(&value));
        compare(RESULT_NAME, kernel.span, entry, &show(result), wanted)?;
    }
    Ok(())
}

/// Both values are in the form in which outputs are shown, so that equal ones look the same.
fn compare(
    name: &str,
    span: Span,
    entry: &Entry,
    got: &Json,
    wanted: Result<Json, Flaw>,
) -> Result<(), Diagnostic> {
    match wanted.map(|wanted| first_difference(got, &wanted)) {
        Ok(None) => Ok(()),
        Ok(Some(flaw)) | Err(flaw) => Err(entry.error(name, span, flaw)),
    }
}

fn first_difference(got: &Json, wanted: &Json) -> Option<Flaw> {
    match (got, wanted) {
        (Json::Array(got), Json::Array(wanted)) => {
            let mut pairs = got.iter().zip(wanted).enumerate();
            let inner = pairs.find_map(|(index, (got, wanted))| {
                Some(first_difference(got, wanted)?.inside(&format!("[{index}]")))
            });
            let (got, wanted) = (got.len(), wanted.len());
            let length = || Flaw::new(format!("expected {wanted} entries, but got {got}"));
            inner.or_else(|| (got != wanted).then(length))
        }
        (Json::Object(got), Json::Object(wanted)) => got.iter().find_map(|(field, got)| {
            Some(first_difference(got, &wanted[field])?.inside(&format!(".{field}")))
        }),
        _ => (got != wanted).then(|| Flaw::new(format!("expected {wanted}, but got {got}"))),
    }
}
