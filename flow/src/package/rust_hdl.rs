//! A RustHDL block. It carries the kernel's source, from which `kerf-rust-hdl` makes both the model
//! that simulates it and its Verilog, so that the two cannot differ.

use std::fs;
use std::path::{self, Component, Path, PathBuf};

use itertools::Itertools;
use kerf_ir::Diagnostic;
use kerf_ir::interface::PortDirection;

use super::{File, Namespace, Subject};

/// Rust's keywords, and the names that RustHDL refuses.
const TAKEN: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// What the subject does not tell about how it was compiled.
pub struct Recipe<'a> {
    /// The file that was compiled, and then all others that were read.
    pub files: &'a [PathBuf],
    pub defines: &'a [(String, String)],
    pub top: Option<&'a str>,
    pub schedule: Option<&'a str>,
    pub counters: bool,
}

pub fn files(subject: &Subject, recipe: &Recipe) -> Result<Vec<File>, Diagnostic> {
    let mut names = Namespace::without(TAKEN.split(' '));
    let [mut fields, mut sets, mut gets, mut connects, mut pins] = [const { Vec::new() }; 5];
    for (id, port) in &subject.interface.ports {
        let (name, field) = (&port.name, names.add(&port.name));
        let ty = if port.width == 1 { "Bit".to_owned() } else { format!("Bits<{}>", port.width) };
        pins.push(format!("\".{name}({field})\","));
        if id == subject.interface.clock {
            fields.push(format!("pub {field}: Signal<In, Clock>,"));
        } else if port.direction == PortDirection::Input {
            fields.push(format!("pub {field}: Signal<In, {ty}>,"));
            sets.push(format!("self._model.set({name:?}, self.{field}.val());"));
        } else {
            fields.push(format!("pub {field}: Signal<Out, {ty}>,"));
            gets.push(format!("self.{field}.next = self._model.get({name:?});"));
            connects.push(format!("self.{field}.connect();"));
        }
    }

    let lines =
        |lines: Vec<String>, depth: usize| lines.join(&format!("\n{}", "    ".repeat(depth)));
    let file = subject.file(
        "{{stem}}_block.rs",
        include_str!("../../templates/block.rs.in"),
        &[
            ("name", &subject.type_name()),
            ("fields", &lines(fields, 1)),
            ("recipe", &lines(recipe_fields(subject, recipe)?, 2)),
            ("sets", &lines(sets, 2)),
            ("gets", &lines(gets, 2)),
            ("connects", &lines(connects, 2)),
            ("pins", &lines(pins, 3)),
        ],
    );
    Ok(vec![file])
}

fn recipe_fields(subject: &Subject, recipe: &Recipe) -> Result<Vec<String>, Diagnostic> {
    let Recipe { files, defines, top, schedule, counters } = recipe;
    let mut lines = vec!["files: &[".to_owned()];
    lines.extend(read_files(files)?.iter().map(|file| format!("    {file:?},")));
    lines.extend([
        "],".to_owned(),
        format!("top: {top:?},"),
        format!("defines: &{defines:?},"),
        format!("schedule: {schedule:?},"),
        format!("target: \"{}\",", subject.target.family),
        format!("clock_ps: {},", subject.target.clock_period),
        format!("name: {:?},", subject.stem),
        format!("reset_low: {},", subject.interface.reset_low),
        format!("counters: {counters},"),
    ]);
    Ok(lines)
}

/// Each file's path below the folder that holds them all, and its text.
fn read_files(files: &[PathBuf]) -> Result<Vec<(String, String)>, Diagnostic> {
    let paths = files.iter().map(|file| normalise(file)).collect_vec();
    let mut folders = paths[0].ancestors().skip(1);
    let root = folders.find(|folder| paths.iter().all(|path| path.starts_with(folder)));

    let read = |(file, path): (&PathBuf, &PathBuf)| {
        let bytes = fs::read(file).map_err(|error| {
            Diagnostic::error(format!("cannot read {}: {error}", file.display()))
        })?;
        let below = path.iter().skip(root.map_or(0, |root| root.iter().count()));
        let name = below.map(|part| part.to_string_lossy()).join("/");
        Ok((name, String::from_utf8_lossy(&bytes).into_owned()))
    };
    files.iter().zip(&paths).map(read).collect()
}

/// An absolute path without `..`. Links stay as they are, since the source names them so.
fn normalise(file: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path::absolute(file).as_deref().unwrap_or(file).components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
