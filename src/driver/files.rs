//! Writes files whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::Failure;

/// Writes a file, making its folder if need be. One that has this text already is left untouched,
/// so that build systems do not redo what depends on it.
pub fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    if path.is_file() && fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    let written = match fs::symlink_metadata(path) {
        // A link, a pipe or a device is written through, and not replaced.
        Ok(metadata) if !metadata.is_file() => fs::write(path, text),
        _ => replace(path, text),
    };
    written.map_err(|error| Failure::input(format!("cannot write {}: {error}", path.display())))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // Opening the file here gives it the usual permissions, and not a temporary file's.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
