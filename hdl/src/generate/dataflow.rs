//! Runs the calls of a `dataflow` block side by side.

mod overlap;

use std::collections::BTreeMap;

use kerf_ir::design::{CallRegion, handovers};
use kerf_ir::interface::ParamPorts;
use kerf_ir::{Argument, ArrayId, Direction};

use super::calls::{self, Wiring};
use super::{Scope, Shared};
use crate::netlist::{Builder, Net};

pub use overlap::Overlapping;

/// Runs the block once, and finishes with its last call. A reader waits for its writer's end.
pub fn once(scope: Scope, shared: &mut Shared<'_>, calls: &[CallRegion], go: Net) -> Net {
    let b = scope.b;
    let handovers = handovers(&scope.design.program, scope.kernel, calls);
    let mut finishes: Vec<Net> = Vec::new();
    for (reader, (region, wiring)) in calls.iter().zip(share_ports(scope, calls)).enumerate() {
        let writers = handovers.range((reader, 0)..(reader + 1, 0));
        let go = join(b, writers.map(|(&(_, writer), _)| finishes[writer]).collect()).unwrap_or(go);
        finishes.push(calls::call(scope, shared, region, wiring, go));
    }
    b.section("The end of a `dataflow` block.");
    finishes.retain(|&finish| finish != go);
    join(b, finishes).unwrap_or(go)
}

/// Gives the calls that read one array different ports of it. Its writer never runs with them.
fn share_ports(scope: Scope, calls: &[CallRegion]) -> Vec<Wiring> {
    let mut taken: BTreeMap<ArrayId, u32> = BTreeMap::new();
    let wire = |CallRegion { call, .. }: &CallRegion| {
        let params = &scope.design.program.kernels[call.callee].params;
        let ports = &scope.library.kernels[call.callee].interface.params;
        let mut wiring = Wiring::default();
        for (argument, param, ports) in itertools::izip!(&call.arguments, params, ports) {
            if let (Argument::Array(origin), Direction::In, ParamPorts::Array { banks, .. }) =
                (argument, param.direction, ports)
            {
                let taken = taken.entry(origin.array).or_default();
                wiring.first_ports.insert(origin.array, *taken);
                *taken += banks[0].ports.len() as u32;
            }
        }
        wiring
    };
    calls.iter().map(wire).collect()
}

/// High once each of some signals has been, in this cycle or since the last time.
fn join(b: &Builder, finishes: Vec<Net>) -> Option<Net> {
    if finishes.len() < 2 {
        return finishes.first().copied();
    }
    let flags: Vec<Net> = finishes.iter().map(|_| b.flag("has_finished")).collect();
    let seen: Vec<Net> = flags.iter().zip(finishes).map(|(&flag, it)| b.or(flag, it)).collect();
    let all = b.all(seen.iter().copied());
    for (flag, seen) in flags.into_iter().zip(seen) {
        b.connect(flag, b.and_not(seen, all));
    }
    Some(all)
}
