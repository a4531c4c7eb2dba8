//! `kerf build`.

use kerf_hls::driver::{Artifacts, Driver, Failure, summary};

use super::{arguments, console, not_supported};

pub fn build(driver: &mut Driver, arguments: &arguments::Build, json: bool) -> Result<(), Failure> {
    if arguments.html {
        return Err(not_supported("`--html`"));
    }
    let lowered = driver.lower_file(&arguments.file)?;
    let hardware = driver.compile(&lowered.program, driver.top(&lowered)?)?;
    console::warn(driver);

    let artifacts = Artifacts::of(&hardware, driver);
    let [verilog, report] = artifacts.write_to(&arguments.folder)?;
    if json {
        console::print(artifacts.report.trim_end())?;
    } else {
        console::print(summary(&hardware, &driver.sources).join("\n"))?;
    }
    console::tell(format_args!("wrote {} and {}", verilog.display(), report.display()));
    Ok(())
}
