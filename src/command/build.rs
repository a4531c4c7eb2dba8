//! `kerf build`.

use std::path::PathBuf;

use itertools::Itertools;
use kerf_flow::depfile;
use kerf_hls::driver::{Artifacts, Driver, Failure, summary, write_file};

use super::{arguments, console, not_supported};

pub fn build(driver: &mut Driver, arguments: &arguments::Build, json: bool) -> Result<(), Failure> {
    if arguments.html {
        return Err(not_supported("`--html`"));
    }
    let lowered = driver.lower_file(&arguments.file)?;
    let hardware = driver.compile(&lowered.program, driver.top(&lowered)?)?;
    console::warn(driver);

    let artifacts = Artifacts::of(&hardware, driver);
    let paths = write(&artifacts, &arguments.destination)?;
    if json {
        console::print(artifacts.report.trim_end())?;
    } else {
        console::print(summary(&hardware, &driver.sources).join("\n"))?;
    }
    console::tell(format_args!("wrote {}", paths.iter().map(|path| path.display()).join(", ")));
    Ok(())
}

/// Writes a build's files and any depfile, and gives the paths of the former.
pub fn write(artifacts: &Artifacts, to: &arguments::Destination) -> Result<Vec<PathBuf>, Failure> {
    let paths = artifacts.write_to(&to.folder)?;
    if let Some(path) = &to.depfile {
        write_file(path, &depfile::write(&paths[0], &artifacts.sources)?)?;
    }
    Ok(paths)
}
