//! Runs `test` blocks, with each kernel that they call on simulated hardware too.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use kerf_ir::interpret::{self, Answers, Host, Instance, ModuleCall, NoHost, Outputs, Random};
use kerf_ir::{Diagnostic, Int, KernelId, Program, Span, Topic, Type};

use super::{Agreed, Driver, Externs, Failure, Hardware, Rig, SimOptions};

/// Runs the tests of one program, compiling each kernel once.
pub struct Tester<'a> {
    driver: &'a mut Driver,
    program: &'a Program,
    options: SimOptions,
    compiled: BTreeMap<KernelId, Hardware>,
}

pub struct TestOutcome {
    pub printed: Vec<String>,
    pub failure: Option<Failure>,
}

/// One test, as it runs.
struct Run<'t, 'a> {
    tester: &'t mut Tester<'a>,
    /// For each kernel, hardware without stalls and, if stalls were asked for, hardware with them.
    rigs: BTreeMap<KernelId, Vec<Rig<'a>>>,
    random: Random,
    last_cycles: Option<u64>,
    outcome: TestOutcome,
}

impl<'a> Tester<'a> {
    pub fn new(driver: &'a mut Driver, program: &'a Program, options: SimOptions) -> Tester<'a> {
        Tester { driver, program, options, compiled: BTreeMap::new() }
    }

    pub fn driver(&mut self) -> &mut Driver {
        self.driver
    }

    /// Runs a test from reset.
    pub fn run(&mut self, test: KernelId) -> TestOutcome {
        let mut instance = Instance::new(self.program, test, interpret::Options::default());
        let mut run = Run {
            random: Random::new(self.options.seed),
            tester: self,
            rigs: BTreeMap::new(),
            last_cycles: None,
            outcome: TestOutcome { printed: Vec::new(), failure: None },
        };
        let ended = instance.call(&[], &mut run).map(drop).map_err(Failure::from);
        let finished = run.rigs.values_mut().flatten().try_for_each(Rig::finish);

        let mut outcome = run.outcome;
        outcome.failure = outcome.failure.or(ended.and(finished).err());
        outcome
    }

    fn open_rigs(&mut self, kernel: KernelId) -> Result<Vec<Rig<'a>>, Failure> {
        let hardware = match self.compiled.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.driver.compile(self.program, kernel)?),
        };
        self.driver
            .warnings
            .extend(Externs::of(&hardware.design.program).notice(self.options.simulator));
        let calm = SimOptions { stall: 0.0, wave: None, ..self.options.clone() };
        let all = [&calm, &self.options].into_iter().skip(usize::from(self.options.stall == 0.0));
        all.map(|options| Rig::new(self.program, hardware, options)).collect()
    }
}

impl<'a> Run<'_, 'a> {
    fn rigs(&mut self, kernel: KernelId) -> Result<&mut [Rig<'a>], Failure> {
        Ok(match self.rigs.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.tester.open_rigs(kernel)?),
        })
    }

    /// Runs a call on the hardware, if this is its turn: hardware that polls goes before the
    /// test's interpreter, and gives it the answers. Any other goes after.
    fn simulate(&mut self, call: &ModuleCall, is_before: bool) -> Result<Option<Answers>, Failure> {
        let (calm, stalled) = self.rigs(call.kernel)?.split_first_mut().expect("there is a rig");
        if calm.polls() != is_before {
            return Ok(None);
        }
        let Agreed { cycles, answers, .. } = calm.call(call.inputs, &mut NoHost)?;
        stalled.iter_mut().try_for_each(|rig| rig.call(call.inputs, &mut NoHost).map(drop))?;
        self.last_cycles = Some(cycles);
        Ok(Some(answers))
    }

    /// Keeps a failure with its status, and gives the interpreter a reason to stop.
    fn fail(&mut self, mut failure: Failure, call: &ModuleCall) -> Diagnostic {
        let first = failure.diagnostics[0].clone().label(call.span, "in this call");
        failure.diagnostics[0] = first.clone();
        self.outcome.failure = Some(failure);
        first
    }
}

impl Host for Run<'_, '_> {
    fn print(&mut self, line: &str) {
        self.outcome.printed.push(line.to_owned());
    }

    fn before_call(&mut self, call: &ModuleCall) -> Result<Option<Answers>, Diagnostic> {
        self.simulate(call, true).map_err(|failure| self.fail(failure, call))
    }

    fn step_limit(&self, call: &ModuleCall) -> Option<u64> {
        self.rigs.get(&call.kernel)?[0].step_limit()
    }

    fn after_call(&mut self, call: &ModuleCall, _: &Outputs) -> Result<(), Diagnostic> {
        self.simulate(call, false).map(drop).map_err(|failure| self.fail(failure, call))
    }

    fn query(&mut self, topic: Topic, ty: Type, span: Span) -> Result<Int, Diagnostic> {
        match topic {
            Topic::Random => Ok(self.random.value(ty)),
            Topic::Cycles => self.last_cycles.map(Int::from).ok_or_else(|| {
                Diagnostic::error("there are no cycles to count yet")
                    .label(span, "no kernel has been called before this")
            }),
        }
    }
}
