//! Lets the executions of a `dataflow` block overlap.
//!
//! The loop around the block only hands out work: it puts each call's arguments in a queue, and
//! goes on. Each handover is a queue too, whose entry holds the scalars and stands for the arrays.
//! A call starts when every queue into it has an entry and every queue out of it has room, and it
//! takes and adds those entries as it ends. So a queue of two entries makes a double buffer, and a
//! queue of one makes the writer wait for the reader.

use std::collections::BTreeSet;

use kerf_ir::VarId;
use kerf_ir::design::{CallRegion, Overlap, handovers};

use super::share_ports;
use crate::generate::calls::{self, Timing, Wiring};
use crate::generate::{Scope, Shared};
use crate::netlist::Net;
use crate::operators::Value;
use crate::parts::Fifo;

/// The most executions that can be under way.
const MAX_IN_FLIGHT: usize = 32;

/// A loop that runs ahead of its block, while it is built.
pub struct Overlapping {
    plan: Overlap,
    /// High when every execution that was handed out has ended.
    is_idle: Net,
}

/// A FIFO whose entries hold the values of some variables.
struct Queue {
    fifo: Fifo,
    vars: Vec<VarId>,
}

impl Overlapping {
    pub fn new(scope: Scope, plan: &Overlap) -> Overlapping {
        Overlapping { plan: plan.clone(), is_idle: scope.b.wire("is_idle", 1) }
    }

    /// Finishes once the loop has, and its calls have caught up.
    pub fn drain(&self, scope: Scope, go: Net) -> Net {
        let (b, draining) = (scope.b, scope.b.flag("catching_up"));
        b.connect(draining, b.or(go, b.and_not(draining, self.is_idle)));
        b.and(draining, self.is_idle)
    }

    /// Builds the block, and finishes once an execution has been handed out.
    pub fn block(
        &self,
        scope: Scope,
        shared: &mut Shared<'_>,
        calls: &[CallRegion],
        go: Net,
    ) -> Net {
        let Scope { b, design, kernel, .. } = scope;
        let section = "Hands out the executions of a `dataflow` block.";
        b.section(section);
        let (waiting, hands_out) = (b.flag("has_work"), b.wire("hands_out", 1));
        b.connect(waiting, b.or(go, b.and_not(waiting, hands_out)));

        // The last call of a chain is as many executions behind as the chain is long.
        let in_flight = (calls.len() + 1).min(MAX_IN_FLIGHT) as u64;
        let mut links = Vec::new();
        for ((reader, writer), handover) in handovers(&design.program, kernel, calls) {
            let depth = match &handover.arrays {
                arrays if arrays.is_empty() => in_flight,
                arrays if arrays.is_subset(&self.plan.doubled) => 2,
                _ => 1,
            };
            links.push((reader, writer, Queue::new(scope, "handover", handover.vars, depth)));
        }

        let mut work = Vec::new();
        for (position, (region, wiring)) in calls.iter().zip(share_ports(scope, calls)).enumerate()
        {
            if !design.program.kernels[region.call.callee].has_control() {
                calls::call(scope, shared, region, wiring, go);
                continue;
            }
            b.section(section);
            let vars = &region.call.vars_in(&design.program, kernel) & &self.plan.varying;
            let own = Queue::new(scope, "work", vars, in_flight);
            own.push(scope, hands_out, |var| shared.registers.get(var));
            work.push(own.fifo);

            let handed = links.iter().filter(|link| link.0 == position).map(|link| &link.2);
            let inputs: Vec<_> = [&own].into_iter().chain(handed).collect();
            let outputs: Vec<_> =
                links.iter().filter(|link| link.1 == position).map(|link| &link.2).collect();
            self.process(scope, shared, region, wiring, &inputs, &outputs);
        }

        b.section(section);
        b.drive(hands_out, b.and(waiting, b.all(work.iter().map(|fifo| fifo.can_push))));
        b.drive(self.is_idle, b.not(b.any(work.iter().map(|fifo| fifo.can_pop))));
        hands_out
    }

    /// Runs a call again and again. Of two inputs that hold one variable, the later counts.
    fn process(
        &self,
        scope: Scope,
        shared: &mut Shared<'_>,
        region: &CallRegion,
        mut wiring: Wiring,
        inputs: &[&Queue],
        outputs: &[&Queue],
    ) {
        let (b, name) = (scope.b, calls::enter_section(scope, region));
        let (active, is_odd) = (b.flag(format!("{name}_active")), b.flag(format!("{name}_is_odd")));
        let has_work = b.all(inputs.iter().map(|queue| queue.fifo.can_pop));
        let has_room = b.all(outputs.iter().map(|queue| queue.fifo.can_push));
        let start = b.and_not(b.and(has_work, has_room), active);

        wiring.values.extend(inputs.iter().flat_map(|queue| queue.front(scope)));
        let arrays = region.call.arrays(&scope.design.program).map(|(array, _)| array);
        let doubled = arrays.filter(|array| self.plan.doubled.contains(array));
        wiring.buffers.extend(doubled.map(|array| (array, is_odd)));

        let ended = calls::connect(scope, shared, region, &wiring, Timing { start, active });
        b.connect(active, b.or(start, b.and_not(active, ended.finish)));
        b.connect_when(is_odd, ended.finish, b.not(is_odd));
        inputs.iter().for_each(|queue| queue.fifo.pop(b, ended.finish));
        outputs.iter().for_each(|queue| queue.push(scope, ended.finish, |var| ended.outputs[&var]));
        for (&var, &value) in &ended.outputs {
            if !self.plan.varying.contains(&var) {
                shared.registers.set(var, ended.finish, value);
            }
        }
    }
}

impl Queue {
    fn new(scope: Scope, name: &str, vars: BTreeSet<VarId>, depth: u64) -> Queue {
        let width: u32 = vars.iter().map(|&var| scope.kernel.vars[var].ty.width).sum();
        let fifo = Fifo::without_probe(scope.b, name, width.max(1), depth);
        Queue { fifo, vars: vars.into_iter().collect() }
    }

    fn push(&self, scope: Scope, valid: Net, mut value_of: impl FnMut(VarId) -> Value) {
        let b = scope.b;
        let bits = |&var: &VarId| value_of(var).bits(b, scope.kernel.vars[var].ty.width);
        let fields: Vec<Net> = self.vars.iter().rev().map(bits).collect();
        self.fifo.push(b, valid, if fields.is_empty() { b.low() } else { b.concat(fields) });
    }

    /// The values in the oldest entry.
    fn front(&self, scope: Scope) -> Vec<(VarId, Value)> {
        let mut low = 0;
        let field = |&var: &VarId| {
            let ty = scope.kernel.vars[var].ty;
            low += ty.width;
            (var, Value::new(scope.b.slice(self.fifo.front, low - ty.width, ty.width), ty))
        };
        self.vars.iter().map(field).collect()
    }
}
