//! The rule that tells Make or Ninja which files a build has read.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use kerf_ir::Diagnostic;

/// Each source but the first also gets an empty rule, so that Make goes on when one is deleted.
pub fn write(target: &Path, sources: &[PathBuf]) -> Result<String, Diagnostic> {
    let sources: Vec<String> = sources.iter().map(|path| escape(path)).try_collect()?;
    let rule = format!("{}: {}\n", escape(target)?, sources.join(" \\\n  "));
    Ok(sources.iter().skip(1).fold(rule, |text, source| format!("{text}\n{source}:\n")))
}

fn escape(path: &Path) -> Result<String, Diagnostic> {
    let has_no_escape = |c: char| c.is_control() || ";=|\\".contains(c);
    let Some(text) = path.to_str().filter(|text| !text.contains(has_no_escape)) else {
        return Err(Diagnostic::error(format!("a depfile cannot name {path:?}"))
            .note("Make and Ninja share no way to write `;`, `=`, `|`, `\\` or a line break")
            .hint("rename it, or give a relative path that leaves that part out"));
    };
    Ok(text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}
