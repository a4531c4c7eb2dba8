//! The orders that a schedule must keep, besides putting operands before their users.
//!
//! There are about as many edges as nodes: stores to a bank, and stream operations, stay in
//! program order, so an edge to or from one of them stands for many.

use std::collections::BTreeMap;

use kerf_ir::design::{Bank, Fifo, Graph, Hazard, NodeId, NodeKind};
use kerf_ir::{ArrayId, DependenceKind, VarId};
use rustc_hash::FxHashMap;

use super::Problem;
use super::alias::Addresses;
use super::gathers::{self, Gather};

/// How many stores are looked at, to find one that an access may meet.
const STORES_SEARCHED: usize = 64;

/// Says that `to`, `distance` iterations later, runs at least `latency` cycles after `from`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub latency: u32,
    pub distance: u64,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Register(VarId),
    Memory(ArrayId, DependenceKind),
    /// An interlock compares with the addresses of stores that are on their way.
    Interlock(ArrayId),
    Stream(Fifo),
    /// Effects keep their order, since a stream may wait for ever.
    Waiting,
    Exit,
}

pub fn edges(problem: Problem, graph: &Graph, addresses: &Addresses) -> Vec<Edge> {
    let mut edges = Edges { problem, graph, addresses, found: Vec::new() };
    edges.registers();
    edges.memories();
    edges.streams();
    edges.waiting();
    edges.exit();
    edges.found
}

struct Edges<'a> {
    problem: Problem<'a>,
    graph: &'a Graph,
    addresses: &'a Addresses,
    found: Vec<Edge>,
}

/// The accesses to one bank, in program order.
#[derive(Default)]
struct Accesses {
    loads: Vec<Reading>,
    stores: Vec<NodeId>,
}

#[derive(Clone, Copy)]
struct Reading {
    load: NodeId,
    /// The node that sees every store of an earlier cycle.
    sees: NodeId,
    /// How long after that node the word may be overwritten.
    guard: u32,
    hazard: Hazard,
}

impl Edges<'_> {
    fn registers(&mut self) {
        let mut gets = FxHashMap::default();
        for (id, node) in &self.graph.nodes {
            match node.kind {
                NodeKind::Get(var) => drop(gets.insert(var, id)),
                NodeKind::Set { var, .. } => {
                    let Some(&get) = gets.get(&var) else { continue };
                    self.add(get, id, 0, 0, Reason::Register(var));
                    self.add(id, get, 1, 1, Reason::Register(var));
                }
                _ => {}
            }
        }
    }

    fn memories(&mut self) {
        let mut banks: BTreeMap<Bank, Accesses> = BTreeMap::new();
        for (id, node) in &self.graph.nodes {
            match node.kind {
                NodeKind::Store(bank) => banks.entry(bank).or_default().stores.push(id),
                NodeKind::Load { bank, hazard } => {
                    let is_clocked = self.problem.kernel.arrays[bank.array].layout.latency > 0;
                    let reading = match hazard {
                        Hazard::Forwarded => {
                            Reading { load: id, sees: id.next(), guard: 0, hazard }
                        }
                        _ => Reading { load: id, sees: id, guard: is_clocked.into(), hazard },
                    };
                    banks.entry(bank).or_default().loads.push(reading);
                }
                _ => {}
            }
        }
        for (bank, accesses) in banks {
            self.within_an_iteration(bank.array, &accesses);
            self.between_iterations(bank.array, &accesses);
        }
    }

    fn within_an_iteration(&mut self, array: ArrayId, Accesses { loads, stores }: &Accesses) {
        let reason = |kind| Reason::Memory(array, kind);
        for (position, &store) in stores.iter().enumerate().skip(1) {
            self.add(stores[position - 1], store, 0, 0, reason(DependenceKind::WriteAfterWrite));
            if let Some(earlier) = self.first_met(store, stores[..position].iter().rev()) {
                self.add(earlier, store, 1, 0, reason(DependenceKind::WriteAfterWrite));
            }
        }
        for reading in loads {
            let (before, after) = stores.split_at(stores.partition_point(|&id| id < reading.load));
            if let Some(store) = self.first_met(reading.load, before.iter().rev()) {
                self.add(store, reading.sees, 1, 0, reason(DependenceKind::ReadAfterWrite));
            }
            if let Some(store) = self.first_met(reading.load, after.iter()) {
                self.add(
                    reading.sees,
                    store,
                    reading.guard,
                    0,
                    reason(DependenceKind::WriteAfterRead),
                );
            }
        }
    }

    fn between_iterations(&mut self, array: ArrayId, Accesses { loads, stores }: &Accesses) {
        let (Some(info), Some(&first), Some(&last)) =
            (self.problem.info, stores.first(), stores.last())
        else {
            return;
        };
        for dependence in info.dependences_through(array) {
            let (distance, reason) = (dependence.distance, Reason::Memory(array, dependence.kind));
            if dependence.kind == DependenceKind::WriteAfterWrite {
                self.add(last, first, 1, distance, reason);
                continue;
            }
            for reading in loads {
                match (dependence.kind, reading.hazard) {
                    (DependenceKind::WriteAfterRead, _) => {
                        self.add(reading.sees, first, reading.guard, distance, reason);
                    }
                    (_, Hazard::Interlocked) => self.interlock(array, reading.load, stores),
                    _ => self.add(last, reading.sees, 1, distance, reason),
                }
            }
        }
    }

    fn interlock(&mut self, array: ArrayId, load: NodeId, stores: &[NodeId]) {
        for &store in stores {
            let operands = &self.graph.nodes[store].operands;
            for needed in [operands[0], operands[2]] {
                self.add(needed, load, 1, 1, Reason::Interlock(array));
            }
        }
    }

    /// The first of some stores that may touch the word that `access` does.
    fn first_met<'s>(
        &self,
        access: NodeId,
        stores: impl Iterator<Item = &'s NodeId>,
    ) -> Option<NodeId> {
        let nodes = &self.graph.nodes;
        let is_met = |(searched, store): &(usize, NodeId)| {
            *searched >= STORES_SEARCHED || self.addresses.may_meet(&nodes[access], &nodes[*store])
        };
        stores.copied().enumerate().find(is_met).map(|(_, store)| store)
    }

    /// Each end of a FIFO moves one entry in a cycle, in program order.
    fn streams(&mut self) {
        let mut ends: BTreeMap<(Fifo, bool), Vec<NodeId>> = BTreeMap::new();
        for (id, node) in &self.graph.nodes {
            if let Some(end) = node.kind.fifo_end() {
                ends.entry(end).or_default().push(id);
            }
        }
        for ((fifo, _), users) in ends {
            for pair in users.windows(2) {
                let latency = self.graph.nodes[pair[0]].kind.transfers().into();
                self.add(pair[0], pair[1], latency, 0, Reason::Stream(fifo));
            }
            self.add(users[users.len() - 1], users[0], 1, 1, Reason::Stream(fifo));
        }
    }

    /// No stream operation goes ahead of an earlier effect, and no output ahead of an earlier read.
    fn waiting(&mut self) {
        let mut effects = Vec::new();
        let mut last_read = None;
        let mut early_outputs = Vec::new();
        for (id, node) in &self.graph.nodes {
            let is_store = matches!(node.kind, NodeKind::Store(_));
            if node.kind.fifo_end().is_some() {
                for effect in std::mem::take(&mut effects) {
                    self.add(effect, id, 0, 0, Reason::Waiting);
                }
            } else if !is_store {
                continue;
            }
            effects.push(id);

            if matches!(node.kind, NodeKind::Read { .. }) {
                last_read = Some(id);
            } else if is_store || matches!(node.kind, NodeKind::Write(_)) {
                early_outputs.push(id);
                if let Some(read) = last_read {
                    self.add(read, id, 0, 0, Reason::Waiting);
                }
            }
        }

        for Gather { command, answer, lead } in gathers::find(self.problem.kernel, self.graph) {
            self.add(command, answer, lead, 0, Reason::Waiting);
            early_outputs.retain(|&output| output != command);
        }

        let Some(read) = last_read else { return };
        for output in early_outputs.into_iter().filter(|&output| output < read) {
            self.add(read, output, 0, 1, Reason::Waiting);
        }
    }

    /// Effects wait until the iteration before has decided to go on.
    fn exit(&mut self) {
        let Some(exit) = self.graph.exit() else { return };
        for (id, _) in self.graph.nodes.iter().filter(|(_, node)| node.kind.has_effect()) {
            self.add(exit, id, 1, 1, Reason::Exit);
        }
    }

    fn add(&mut self, from: NodeId, to: NodeId, latency: u32, distance: u64, reason: Reason) {
        if from != to && (distance == 0 || self.problem.info.is_some()) {
            self.found.push(Edge { from, to, latency, distance, reason });
        }
    }
}
