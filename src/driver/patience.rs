//! How long to wait for hardware, or for the interpreter, before calling it hung.

use kerf_hdl::netlist::{Module, Netlist};
use kerf_ir::design::Design;

/// Covers starting, ending, and the wait that tells that a kernel has starved.
const SPARE_STEPS: u64 = 1000;

/// More cycles than an access over AXI spends outside the memory.
const ROUND_TRIP: f64 = 32.0;

/// Covers work that the interpreter does and the compiler removes.
const LEAST_STEPS: u64 = 10_000_000;

/// More steps than it takes to interpret what a net computes in a cycle.
const STEPS_PER_NET: u64 = 16;

pub(super) struct Patience {
    /// More cycles than a step of the interpreter can take in hardware.
    cycles_per_step: u64,
    /// More cycles than it takes to fill every memory after reset.
    refill_cycles: u64,
}

impl Patience {
    /// The cycles to wait where the interpreter cannot go first.
    pub const WITHOUT_STEPS: u64 = 10_000_000;

    pub fn of(design: &Design, stall: f64, mem_latency: u32) -> Patience {
        let kernels = || design.program.kernels.values();
        let graphs = design.schedules.values().flat_map(|schedule| schedule.graphs.values());
        let deepest = graphs.map(|graph| graph.depth).max().unwrap_or(0);
        let vars = kernels().flat_map(|kernel| kernel.vars.values());
        let widest = vars.map(|var| var.ty.width).max().unwrap_or(0);
        // A step may be the deepest graph, or a divider that takes a cycle or two for each bit.
        let mut slowest_step = f64::from(16 + deepest + 2 * widest);
        if kernels().any(|kernel| !kernel.channels.is_empty()) {
            slowest_step += ROUND_TRIP + f64::from(mem_latency);
        }

        let arrays = kernels().flat_map(|kernel| kernel.arrays.values());
        let filled = arrays.filter(|array| array.contents().is_some());
        Patience {
            cycles_per_step: (slowest_step / (1.0 - stall)) as u64,
            refill_cycles: filled.map(|array| array.capacity()).sum(),
        }
    }

    /// The cycles to wait for a call that took the interpreter this many steps.
    pub fn cycles_for(&self, steps: u64) -> u64 {
        let working = (steps + SPARE_STEPS).saturating_mul(self.cycles_per_step);
        working.saturating_add(self.refill_cycles)
    }
}

/// More steps than the interpreter needs for what the hardware can do in that many cycles.
pub(super) fn steps_for(netlist: &Netlist, cycles: u64) -> u64 {
    let per_cycle = count_nets(netlist, netlist.top()).saturating_mul(STEPS_PER_NET);
    cycles.saturating_mul(per_cycle).saturating_add(LEAST_STEPS)
}

fn count_nets(netlist: &Netlist, module: &Module) -> u64 {
    let inner = module.instances.values().map(|instance| &netlist.modules[instance.module]);
    module.nets.len() as u64 + inner.map(|inner| count_nets(netlist, inner)).sum::<u64>()
}
