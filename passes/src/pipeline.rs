//! The passes, in the order in which they run.

use kerf_ir::{Diagnostic, Kernel, Program, Target};

/// What a pass may know and say, besides the program.
#[derive(Debug, Default)]
pub struct Context {
    pub target: Target,
    pub warnings: Vec<Diagnostic>,
    /// Where the simplifier writes each rule as it fires, if anyone asked.
    pub rule_trace: Option<Vec<String>>,
}

/// A step from one program to another that computes the same.
pub struct Pass {
    /// As `kerf ir --after` takes it. A pass may run more than once.
    pub name: &'static str,
    pub run: fn(&mut Program, &mut Context) -> Result<(), Diagnostic>,
}

pub const PASSES: &[Pass] = &[
    // Leave only what becomes hardware.

    // Transform loops as the directives ask.

    // Keep in registers what need not be in memory.

    // Plan the memories that are left.

    // Make each pipeline a straight line.

    // Fit the operators to the target.
];

/// Runs a pass that cannot fail on each kernel.
pub(crate) fn each_kernel(
    program: &mut Program,
    pass: impl FnMut(&mut Kernel),
) -> Result<(), Diagnostic> {
    program.kernels.values_mut().for_each(pass);
    Ok(())
}
