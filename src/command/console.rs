//! Standard output, for results, and standard error, for everything else.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use itertools::Itertools;
use kerf_hls::driver::{Driver, Failure};
use kerf_ir::{Diagnostic, Sources};

/// Prints a line of the result. A reader that has left is no failure.
pub fn print(line: impl Display) -> Result<(), Failure> {
    match io::stdout().write_all(format!("{line}\n").as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a message. If that fails, there is nowhere left to say so.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn report(sources: &Sources, diagnostics: &[Diagnostic]) {
    let refuses_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let colour = io::stderr().is_terminal() && !refuses_colour;
    for text in diagnostics.iter().map(|diagnostic| sources.render(diagnostic, colour)).unique() {
        tell(format_args!("{text}\n"));
    }
}

/// Reports the warnings that have gathered.
pub fn warn(driver: &mut Driver) {
    report(&driver.sources, &std::mem::take(&mut driver.warnings));
}
