//! A source as lowered, and the comparison with that after each pass.

use kerf_ir::interpret::compare;
use kerf_ir::{Program, Sources, verify};
use kerf_passes::{Context, Pass};
use libtest_mimic::Failed;

/// How many series of calls are tried after each pass.
const SERIES: u64 = 8;
/// The same for a source that faults on most inputs.
const MANY_SERIES: u64 = 200;

pub struct Reference {
    sources: Sources,
    program: Program,
    series: u64,
}

impl Reference {
    pub fn new(name: &str, text: &str) -> Result<Reference, Failed> {
        let mut sources = Sources::default();
        let file = sources.add(name, text);
        let lowered = kerf_frontend::lower(&mut sources, file, &Default::default());
        let program = lowered.map_err(|errors| sources.render(&errors[0], false))?.program;

        let mostly_faults = compare(&program, &program, 0, SERIES)? < SERIES as usize;
        Ok(Reference { sources, program, series: if mostly_faults { MANY_SERIES } else { SERIES } })
    }

    /// Runs passes in turn. The inner error is a pass's own refusal, as the user would see it.
    pub fn check_passes<'a>(
        &self,
        passes: impl IntoIterator<Item = &'a Pass>,
    ) -> Result<Result<Program, String>, Failed> {
        let (mut program, mut context) = (self.program.clone(), Context::default());
        for pass in passes {
            if let Err(error) = (pass.run)(&mut program, &mut context) {
                return Ok(Err(self.sources.render(&error, false)));
            }
            self.check(&program)
                .map_err(|why| format!("after `{}`: {why}\n{program}", pass.name))?;
        }
        Ok(Ok(program))
    }

    fn check(&self, program: &Program) -> Result<(), String> {
        verify(program).map_err(|malformed| malformed.to_string())?;
        match compare(&self.program, program, 0, self.series)? {
            0 => Err("the source faults on every input that was tried".into()),
            _ => Ok(()),
        }
    }
}
