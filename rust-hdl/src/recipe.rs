//! A kernel's source and settings, carried inside a program.

use kerf_hls::driver::{self, Artifacts, Driver, Failure, Hardware, Settings, settings};
use kerf_ir::Target;

/// All that it takes to compile a kernel again. `kerf package` fills it in.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The relative path and the text of each file. The first is the one to compile.
    pub files: &'static [(&'static str, &'static str)],
    pub top: Option<&'static str>,
    pub defines: &'static [(&'static str, &'static str)],
    pub schedule: Option<&'static str>,
    pub target: &'static str,
    pub clock_ps: u32,
    pub name: &'static str,
    pub reset_low: bool,
    pub counters: bool,
}

impl Recipe {
    /// The kernel's modules. Add them once to a design's Verilog, however many instances it has.
    ///
    /// # Panics
    /// If the source does not compile, which it did when it was packaged.
    pub fn verilog(&self) -> String {
        let verilog = driver::on_large_stack(|| {
            let (hardware, driver) = self.compile();
            Artifacts::of(&hardware, &driver).verilog
        });
        verilog.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Needs a large stack.
    pub(crate) fn compile(&self) -> (Hardware, Driver) {
        let mut driver = Driver::new(self.settings());
        match self.compile_with(&mut driver) {
            Ok(hardware) => (hardware, driver),
            Err(failure) => panic!("cannot compile `{}`:\n{}", self.name, driver.render(&failure)),
        }
    }

    fn compile_with(&self, driver: &mut Driver) -> Result<Hardware, Failure> {
        let folder = tempfile::tempdir().map_err(|error| Failure::input(error.to_string()))?;
        for (name, text) in self.files {
            driver::write_file(&folder.path().join(name), text)?;
        }
        let lowered = driver.lower_file(&folder.path().join(self.files[0].0))?;
        driver.compile(&lowered.program, driver.top(&lowered)?)
    }

    fn settings(&self) -> Settings {
        let family = settings::parse_family(self.target).expect("Kerf wrote the target");
        Settings {
            top: self.top.map(str::to_owned),
            defines: self
                .defines
                .iter()
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            schedule: self.schedule.map(str::to_owned),
            target: Target { family, clock_period: self.clock_ps },
            module_name: Some(self.name.to_owned()),
            reset_low: self.reset_low,
            counters: self.counters,
        }
    }
}
