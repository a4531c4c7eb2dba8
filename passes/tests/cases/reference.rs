//! What a source computes before any pass, and the comparison with that after each.

use kerf_ir::interpret::{Instance, NoHost, Options, Outputs, Value};
use kerf_ir::{Diagnostic, Program, Sources, verify};
use kerf_passes::{Context, Pass};
use libtest_mimic::Failed;

use crate::inputs::random_inputs;

const RUNS: usize = 12;
/// Inputs on which the source faults are left out, so more may have to be tried.
const ATTEMPTS: u64 = 300;
const STEP_LIMIT: u64 = 2_000_000;

/// Calls without a reset between them, so that statics show.
type Series = [Vec<Value>; 2];

pub struct Reference {
    sources: Sources,
    program: Program,
    runs: Vec<(Series, Vec<Outputs>)>,
}

impl Reference {
    pub fn new(name: &str, text: &str) -> Result<Reference, Failed> {
        let mut sources = Sources::default();
        let file = sources.add(name, text);
        let lowered = kerf_frontend::lower(&mut sources, file, &Default::default());
        let program = lowered.map_err(|errors| sources.render(&errors[0], false))?.program;
        let top = &program.kernels[program.top.ok_or("there is no kernel")?];

        let options = Options { step_limit: STEP_LIMIT, ..Options::STRICT };
        let attempts = (0..ATTEMPTS).filter_map(|seed| {
            let series = random_inputs(top, seed);
            let outputs = execute(&program, &series, options).ok()?;
            Some((series, outputs))
        });
        let runs = attempts.take(RUNS).collect();
        Ok(Reference { sources, program, runs })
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
            self.compare(&program)
                .map_err(|why| format!("after `{}`: {why}\n{program}", pass.name))?;
        }
        if self.runs.is_empty() {
            return Err("the source faults on every input that was tried".into());
        }
        Ok(Ok(program))
    }

    fn compare(&self, program: &Program) -> Result<(), String> {
        verify(program).map_err(|malformed| malformed.to_string())?;
        let options = Options { step_limit: 100 * STEP_LIMIT, ..Options::LENIENT };
        for (series, expected) in &self.runs {
            let found = execute(program, series, options);
            let found = found.map_err(|fault| self.sources.render(&fault, false))?;
            if found != *expected {
                return Err(format!("given {series:?}\nexpected {expected:?}\nfound {found:?}"));
            }
        }
        Ok(())
    }
}

fn execute(
    program: &Program,
    series: &Series,
    options: Options,
) -> Result<Vec<Outputs>, Diagnostic> {
    let mut instance = Instance::new(program, program.top.expect("there is a top"), options);
    series.iter().map(|inputs| instance.call(inputs, &mut NoHost)).collect()
}
