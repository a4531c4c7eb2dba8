//! The library's stable surface: one file in, Verilog and a report out.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::driver::{self, Artifacts, Driver, Failure, Settings, settings};

/// A compilation. Each setting takes what the command's flag of that name takes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    path: PathBuf,
    /// The settings, or what is wrong with the first bad one.
    settings: Result<Settings, String>,
}

/// A compiled kernel.
#[derive(Clone, Debug)]
pub struct Output {
    artifacts: Artifacts,
    warnings: Vec<String>,
    sources: Vec<PathBuf>,
}

/// Why a build failed. It displays as the command would print it.
#[derive(Clone)]
pub struct Error(String);

impl Build {
    /// Compiles the last kernel of a `.kerf` file, for ECP5 at 100 MHz.
    pub fn new(path: impl Into<PathBuf>) -> Build {
        Build { path: path.into(), settings: Ok(Settings::default()) }
    }

    /// Chooses the top kernel.
    pub fn top(self, name: &str) -> Build {
        self.set(Ok(name), |settings, name| settings.top = Some(name.to_owned()))
    }

    /// Overrides a scalar `const`.
    pub fn define(self, name: &str, value: impl fmt::Display) -> Build {
        let define = (name.to_owned(), value.to_string());
        self.set(Ok(define), |settings, define| settings.defines.push(define))
    }

    /// Applies a `schedule` block.
    pub fn schedule(self, name: &str) -> Build {
        self.set(Ok(name), |settings, name| settings.schedule = Some(name.to_owned()))
    }

    /// Chooses the family of FPGAs: `ecp5`, `ice40` or `xc7`.
    pub fn target(self, family: &str) -> Build {
        self.set(settings::parse_family(family), |settings, family| settings.target.family = family)
    }

    /// Sets the clock, as in `100MHz` or `10ns`.
    pub fn clock(self, clock: &str) -> Build {
        self.set(settings::parse_clock(clock), |settings, period| {
            settings.target.clock_period = period
        })
    }

    /// Names the module, in place of the kernel's name.
    pub fn name(self, module: &str) -> Build {
        self.set(settings::parse_module_name(module), |settings, name| {
            settings.module_name = Some(name)
        })
    }

    /// Makes the reset `rst_n`, which is active low.
    pub fn reset_low(self) -> Build {
        self.set(Ok(true), |settings, low| settings.reset_low = low)
    }

    /// Reads the source and compiles it, writing no file.
    pub fn compile(&self) -> Result<Output, Error> {
        let mut driver = Driver::new(self.settings.clone().map_err(Error)?);
        let compiled = driver::on_large_stack(|| {
            let lowered = driver.lower_file(&self.path)?;
            let hardware = driver.compile(&lowered.program, driver.top(&lowered)?)?;
            Ok(Artifacts::of(&hardware, &driver))
        });
        let compiled = compiled.unwrap_or_else(|panic| std::panic::resume_unwind(panic));

        let artifacts = compiled.map_err(|failure: Failure| Error(driver.render(&failure)))?;
        let warnings = driver.warnings.iter().map(|warning| driver.sources.render(warning, false));
        let sources = driver.sources.paths().map(Path::to_owned).collect();
        Ok(Output { artifacts, warnings: warnings.collect(), sources })
    }

    fn set<T>(mut self, value: Result<T, String>, apply: impl FnOnce(&mut Settings, T)) -> Build {
        self.settings = self.settings.and_then(|mut settings| {
            apply(&mut settings, value?);
            Ok(settings)
        });
        self
    }
}

impl Output {
    /// Self-contained Verilog-2005.
    pub fn verilog(&self) -> &str {
        &self.artifacts.verilog
    }

    /// The report, in JSON.
    pub fn report(&self) -> &str {
        &self.artifacts.report
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Every source file that was read.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(PathBuf::as_path)
    }

    /// Writes `TOP.v` and `TOP.json`, making the folder if need be. Gives the path of `TOP.v`.
    pub fn write_to(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let written = self.artifacts.write_to(folder.as_ref());
        let [verilog, _] = written.map_err(|failure| Error(Driver::default().render(&failure)))?;
        Ok(verilog)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, so that `unwrap` in a build script shows a message that can be read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
