//! From a kernel into other people's tools.

mod board;
mod build_systems;
mod cocotb;
mod packages;
mod synthesis;

use std::ffi::OsStr;
use std::fs;

use crate::support::{Scratch, repository};

/// Where packages go. Tcl, Make and the shell would each make something else of it.
const FOLDER: &str = "it's a \"$folder\" [1] {";

/// Packages a kernel of `tests/flows` into a folder.
fn package(scratch: &Scratch, kernel: &str, folder: &str, flags: &str) {
    let source = repository().join(format!("tests/flows/{kernel}.kerf"));
    let words = ["package", "-o", folder].into_iter().chain(flags.split(' ')).map(OsStr::new);
    scratch.kerf_with(words.chain([source.as_os_str()])).succeeds();
}

/// Copies a file of the repository.
fn copy(scratch: &Scratch, from: &str, to: &str) {
    scratch.write(to, fs::read(repository().join(from)).unwrap());
}

/// Changes the first place where a file has some text.
#[track_caller]
fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read(file);
    assert!(text.contains(old), "`{old}` is not in {file}");
    scratch.write(file, text.replacen(old, new, 1));
}
