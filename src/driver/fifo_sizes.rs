//! Finds the least depths of FIFOs that keep a design at full speed, by trying them.

use std::collections::BTreeSet;

use itertools::Itertools;
use kerf_ir::interpret::{NoHost, Value};
use kerf_ir::traverse::for_each_stmt;
use kerf_ir::{KernelId, Program, StmtKind, StreamId};

use super::{Driver, Failure, Rig, SimOptions, Status};

/// The depth at which every FIFO is first tried. Speed at this depth counts as full.
const AMPLE_DEPTH: u32 = 1 << 16;

/// The depth for a stream's declaration, in all instances of its kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FifoSize {
    pub kernel: String,
    pub stream: String,
    pub depth: u32,
}

/// Gives the depths, and the cycles that the calls then take in all. No one depth can be less
/// without costing cycles.
pub fn size_fifos(
    driver: &mut Driver,
    program: &Program,
    top: KernelId,
    calls: &[Vec<Value>],
    options: &SimOptions,
) -> Result<(Vec<FifoSize>, u64), Failure> {
    let declarations = declarations(program, top);
    let mut search = Search { driver, program: program.clone(), top, calls, options };
    declarations.iter().for_each(|copies| search.set_depth(copies, AMPLE_DEPTH));
    let full_speed = search.cycles()?;

    let mut sizes = Vec::new();
    for copies in &declarations {
        let depth = least(AMPLE_DEPTH, |depth| {
            search.set_depth(copies, depth);
            match search.cycles() {
                // With the same source and data, only a deadlock can fail here.
                Err(failure) if failure.status == Status::Input => Ok(false),
                outcome => Ok(outcome? <= full_speed),
            }
        })?;
        search.set_depth(copies, depth);

        let (kernel, stream) = (&program.kernels[copies[0].0], copies[0].1);
        let (kernel, stream) = (kernel.name.clone(), kernel.streams[stream].name.clone());
        sizes.push(FifoSize { kernel, stream, depth });
    }
    Ok((sizes, search.cycles()?))
}

struct Search<'a> {
    driver: &'a mut Driver,
    program: Program,
    top: KernelId,
    calls: &'a [Vec<Value>],
    options: &'a SimOptions,
}

impl Search<'_> {
    fn set_depth(&mut self, copies: &[(KernelId, StreamId)], depth: u32) {
        for &(kernel, stream) in copies {
            self.program.kernels[kernel].streams[stream].depth = Some(depth);
        }
    }

    fn cycles(&mut self) -> Result<u64, Failure> {
        let hardware = self.driver.compile(&self.program, self.top)?;
        let mut rig = Rig::new(&self.program, &hardware, self.options)?;
        self.calls.iter().map(|inputs| Ok(rig.call(inputs, &mut NoHost)?.cycles)).sum()
    }
}

/// The local streams of the top and of all that it calls, grouped by their place in the source.
fn declarations(program: &Program, top: KernelId) -> Vec<Vec<(KernelId, StreamId)>> {
    let mut used = BTreeSet::from([top]);
    // A callee has a lower id than its callers.
    for (id, kernel) in program.kernels.iter().rev() {
        if used.contains(&id) {
            for_each_stmt(&kernel.body, |stmt| {
                if let StmtKind::Call(call) = &stmt.kind {
                    used.insert(call.callee);
                }
            });
        }
    }

    let locals = used.into_iter().flat_map(|kernel| {
        let streams = program.kernels[kernel].streams.iter();
        streams
            .filter(|(_, stream)| stream.depth.is_some())
            .map(move |(id, stream)| (stream.span, (kernel, id)))
    });
    let by_place = locals.into_group_map().into_iter().sorted();
    by_place.map(|(_, copies)| copies).collect()
}

/// The least number from 1 that passes a test, given one that does. Small ones are tried first.
fn least(
    mut passing: u32,
    mut passes: impl FnMut(u32) -> Result<bool, Failure>,
) -> Result<u32, Failure> {
    let mut failing = 0;
    while passing - failing > 1 {
        let next = (2 * failing).clamp(1, u32::midpoint(failing, passing));
        if passes(next)? {
            passing = next;
        } else {
            failing = next;
        }
    }
    Ok(passing)
}
