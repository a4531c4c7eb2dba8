//! Gathers the data that a command line names, before any kernel is looked at.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use kerf_ir::{Diagnostic, Span};
use serde_json::Value as Json;

use super::element::Flaw;
use super::number::explain_syntax;
use super::quoted;

const LATER_FORMATS: [&str; 10] =
    ["csv", "txt", "npy", "hex", "bin", "png", "pgm", "wav", "mtx", "tns"];

/// The data of one call, by name.
#[derive(Clone, Debug, Default)]
pub struct Record(BTreeMap<String, Entry>);

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub json: Arc<Json>,
    /// The file or the argument that it came from, for messages.
    origin: String,
}

/// The data of one call or several.
#[derive(Clone, Debug)]
pub struct Series {
    pub calls: Vec<Record>,
    /// Whether it was given as a list, even of one call.
    pub is_list: bool,
}

impl Default for Series {
    /// One call, with nothing given.
    fn default() -> Series {
        Series { calls: vec![Record::default()], is_list: false }
    }
}

impl Series {
    /// Reads arguments of the forms `FILE.json`, `NAME=VALUE` and `NAME=FILE`. What is not a
    /// series goes to every call, and a later value for a name replaces an earlier one.
    pub fn from_arguments(arguments: &[String]) -> Result<Series, Diagnostic> {
        arguments.iter().try_fold(Series::default(), |series, argument| {
            series.merge(Series::from_argument(argument)?, argument)
        })
    }

    /// Reads an object keyed by name, or a list of such objects.
    pub fn from_json(json: Json, origin: &str) -> Result<Series, Diagnostic> {
        let Json::Array(items) = json else {
            return Ok(Series { calls: vec![Record::from_json(json, origin)?], is_list: false });
        };
        if items.is_empty() {
            return Err(Diagnostic::error(format!("{origin}: the list of calls is empty")));
        }
        let calls = items.into_iter().zip(1..);
        let calls = calls.map(|(item, n)| Record::from_json(item, &format!("{origin}, call {n}")));
        Ok(Series { calls: calls.collect::<Result<_, _>>()?, is_list: true })
    }

    fn from_argument(argument: &str) -> Result<Series, Diagnostic> {
        let Some((name, text)) = argument.split_once('=').filter(|(name, _)| is_name(name)) else {
            return Series::from_json(read_file(Path::new(argument))?, argument);
        };
        let (json, origin) = match serde_json::from_str(text) {
            Ok(json) => (json, "the command line"),
            Err(error) if text.is_empty() || text.starts_with(['[', '{', '"']) => {
                let error = explain_syntax(text, &error);
                let message = format!("the value given for `{name}` is not valid JSON: {error}");
                return Err(Diagnostic::error(message));
            }
            Err(_) if text.contains(['.', '/']) && text.parse::<f64>().is_err() => {
                (read_file(Path::new(text))?, text)
            }
            // A bare word, such as `0xFF`, `.5` or the name of an enum's member.
            Err(_) => (text.into(), "the command line"),
        };
        Series::from_json(Json::from_iter([(name, json)]), origin)
    }

    fn merge(mut self, later: Series, argument: &str) -> Result<Series, Diagnostic> {
        let (before, now) = (self.calls.len(), later.calls.len());
        if self.is_list && later.is_list && before != now {
            let message = format!("{argument} has {now} calls, but an earlier file has {before}");
            return Err(Diagnostic::error(message));
        }
        self.calls.resize(before.max(now), self.calls[0].clone());
        for (call, extra) in self.calls.iter_mut().zip(later.calls.iter().cycle()) {
            call.0.extend(extra.0.clone());
        }
        self.is_list |= later.is_list;
        Ok(self)
    }
}

impl Record {
    fn from_json(json: Json, origin: &str) -> Result<Record, Diagnostic> {
        let Json::Object(members) = json else {
            let message = format!("{origin}: expected an object keyed by parameter name");
            return Err(Diagnostic::error(message)
                .hint("to give one parameter alone, put `NAME=` before the file"));
        };
        let entry = |json| Entry { json: Arc::new(json), origin: origin.to_owned() };
        Ok(Record(members.into_iter().map(|(name, json)| (name, entry(json))).collect()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Entry> {
        self.0.get(name)
    }

    /// Refuses a name that is not among a kernel's inputs or outputs, as `role` says.
    pub(super) fn check_names(
        &self,
        known: &[&str],
        role: &str,
        kernel: &str,
    ) -> Result<(), Diagnostic> {
        let Some((name, entry)) = self.0.iter().find(|(name, _)| !known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        Err(Diagnostic::error(format!("{}: `{kernel}` has no {role} `{name}`", entry.origin))
            .hint(format!("its {role}s: {}", quoted(known.iter().copied()))))
    }
}

impl Entry {
    /// An error about the value that was given for `name`, which is declared at `span`.
    pub fn error(&self, name: &str, span: Span, flaw: Flaw) -> Diagnostic {
        Diagnostic::error(format!("{}: `{name}{}`: {}", self.origin, flaw.place, flaw.cause))
            .label(span, "declared here")
    }
}

/// Refuses a data file whose name says that it is not JSON.
pub fn check_format(path: &Path) -> Result<(), Diagnostic> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if LATER_FORMATS.contains(&extension.as_str()) {
        let message = format!("{}: `.{extension}` files are not supported yet", path.display());
        return Err(Diagnostic::error(message).hint("use a `.json` file"));
    }
    Ok(())
}

fn read_file(path: &Path) -> Result<Json, Diagnostic> {
    check_format(path)?;
    let name = path.display();
    let text = fs::read_to_string(path)
        .map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::error(format!("{name} is not valid JSON: {}", explain_syntax(text, &error)))
    })
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
