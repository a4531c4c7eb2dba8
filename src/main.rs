//! The `kerf` command.

mod command;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic;
use std::process::ExitCode;

use clap::Parser;
use kerf_hls::driver::{Status, on_large_stack};

use crate::command::{Arguments, console};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    panic::set_hook(Box::new(report_panic));
    match on_large_stack(|| command::run(arguments)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(status)) => ExitCode::from(status as u8),
        Err(_) => ExitCode::from(Status::Bug as u8),
    }
}

fn report_panic(panic: &panic::PanicHookInfo) {
    console::tell(format_args!("error: this is a bug in Kerf, which {panic}"));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        console::tell(backtrace);
    }
}
