//! `kerf check`.

use std::path::Path;

use kerf_hls::driver::{Driver, Failure};
use kerf_ir::{Diagnostic, Severity, Sources};
use serde_json::{Value as Json, json};

use super::console;

pub fn check(driver: &mut Driver, file: &Path, json: bool) -> Result<(), Failure> {
    let outcome = driver.lower_file(file).map(drop);
    if json {
        let errors = outcome.as_ref().err().into_iter().flat_map(|failure| &failure.diagnostics);
        let all = driver.warnings.iter().chain(errors);
        let all: Json = all.map(|diagnostic| to_json(diagnostic, &driver.sources)).collect();
        console::print(json!({ "diagnostics": all }))?;
    }
    outcome
}

fn to_json(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let span =
        diagnostic.labels.iter().map(|label| label.span).find(|&span| sources.contains(span));
    let (line, column) = span.map(|span| sources.locate(span)).unzip();
    json!({
        "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        "message": diagnostic.message,
        "file": span.map(|span| sources.path(span.file).to_string_lossy()),
        "line": line,
        "column": column,
        "rendered": sources.render(diagnostic, false),
    })
}
