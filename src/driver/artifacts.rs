//! The files that a build writes.

use std::path::{Path, PathBuf};

use super::{Driver, Failure, Hardware, report, write_file};

#[derive(Clone, Debug)]
pub struct Artifacts {
    /// The files' name, without an extension.
    pub stem: String,
    pub verilog: String,
    pub report: String,
    /// The host drivers, each with what its file's name has after the stem.
    pub drivers: Vec<(&'static str, String)>,
}

impl Artifacts {
    pub fn of(hardware: &Hardware, driver: &Driver) -> Artifacts {
        let kernel = &hardware.design.program.kernels[hardware.top()];
        Artifacts {
            stem: driver.settings.module_name.as_ref().unwrap_or(&kernel.name).clone(),
            verilog: kerf_hdl::write_verilog(&hardware.netlist) + &hardware.extern_verilog,
            report: format!("{:#}\n", report(hardware, &driver.sources)),
            drivers: kerf_flow::host::drivers(&hardware.interface),
        }
    }

    /// Gives the paths of the Verilog and the report.
    pub fn write_to(&self, folder: &Path) -> Result<[PathBuf; 2], Failure> {
        let paths =
            ["v", "json"].map(|extension| folder.join(&self.stem).with_extension(extension));
        write_file(&paths[0], &self.verilog)?;
        write_file(&paths[1], &self.report)?;
        for (ending, text) in &self.drivers {
            write_file(&folder.join(format!("{}{ending}", self.stem)), text)?;
        }
        Ok(paths)
    }
}
