//! Finds the commands to AXI that may run ahead of their answers.
//!
//! An output must not pass an earlier iteration's read, since that may wait for ever. Asking for
//! an element changes nothing, so it may, unless the read is one that waits for writes to land.

use kerf_ir::Kernel;
use kerf_ir::design::{Graph, NodeId, NodeKind};

pub struct Gather {
    pub command: NodeId,
    pub answer: NodeId,
    /// The cycles to leave between them.
    pub lead: u32,
}

pub fn find(kernel: &Kernel, graph: &Graph) -> Vec<Gather> {
    let first_on = |stream| {
        let is_on =
            |kind: &NodeKind| kind.fifo_end().is_some_and(|(fifo, _)| fifo.stream == stream);
        graph.nodes.iter().find(|(_, node)| is_on(&node.kind)).map(|(id, _)| id)
    };
    let mut fences = kernel.channels.iter().flat_map(|channel| channel.fences);
    let gathers = kernel.channels.iter().filter(|channel| channel.lead > 0).filter_map(|it| {
        Some(Gather { command: first_on(it.commands)?, answer: first_on(it.data)?, lead: it.lead })
    });
    let gathers: Vec<Gather> = gathers.collect();
    if gathers.is_empty() || fences.any(|it| first_on(it).is_some()) { Vec::new() } else { gathers }
}
