//! The subcommands.

mod arguments;
mod build;
mod check;
pub mod console;
mod fifos;
mod ir;
mod junit;
mod package;
mod prove;
mod run;
mod synth;
mod test;

use kerf_hls::driver::{Driver, Failure, Status};

pub use arguments::Arguments;
use arguments::Command;

/// Carries out a command line, and says what went wrong.
pub fn run(arguments: Arguments) -> Result<(), Status> {
    let json = arguments.common.json;
    let mut driver = Driver::new(arguments.common.settings());
    let outcome = match arguments.command {
        Command::Check { file } => check::check(&mut driver, &file, json),
        Command::Run(arguments) => run::run(&mut driver, &arguments, None, json),
        Command::Sim { run, simulation, size_fifos: true } => {
            fifos::size(&mut driver, &run, &simulation, json)
        }
        Command::Sim { run, simulation, .. } => {
            run::run(&mut driver, &run, Some(&simulation), json)
        }
        Command::Test(arguments) => test::test(&driver.settings, &arguments, json),
        Command::Build(arguments) => build::build(&mut driver, &arguments, json),
        Command::Ir(arguments) => ir::ir(&mut driver, &arguments, json),
        Command::Prove { rules: true, .. } => prove::rules(json),
        Command::Prove { .. } => Err(not_supported("`kerf prove FILE`")),
        Command::Synth(arguments) => synth::synth(&mut driver, &arguments, json),
        Command::Package(arguments) => package::package(&mut driver, &arguments, json),
        Command::Explore(_) => Err(not_supported("`kerf explore`")),
        Command::Fmt(_) => Err(not_supported("`kerf fmt`")),
        Command::Lsp(_) => Err(not_supported("`kerf lsp`")),
    };

    console::warn(&mut driver);
    outcome.map_err(|failure| {
        console::report(&driver.sources, &failure.diagnostics);
        failure.status
    })
}

fn not_supported(what: &str) -> Failure {
    Failure::usage(format!("{what} is not supported yet"))
}
