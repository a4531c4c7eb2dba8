//! Moves nodes to later stages where that carries fewer bits through the pipeline.

use kerf_ir::design::{Hazard, NodeId, NodeKind};
use kerf_ir::{EntityRef, Picoseconds, SecondaryMap};

use super::place::{Attempt, Placement};
use super::timing::Moment;

/// Goes backward, so that a node's users are where they will stay when it is looked at.
pub fn save_registers(attempt: &Attempt, placement: &mut Placement) {
    let mut mover = Mover::new(attempt, placement);
    for id in attempt.graph.nodes.keys().rev() {
        match attempt.graph.nodes[id].kind {
            NodeKind::Apply(_) => mover.move_operator(id),
            NodeKind::Receive { .. } => mover.move_load(id),
            _ => {}
        }
        mover.settle(id);
    }
}

struct Mover<'a> {
    attempt: &'a Attempt<'a>,
    placement: &'a mut Placement,
    /// The latest moment at which each node's value may be ready, once a user has settled.
    deadline: SecondaryMap<NodeId, Option<Moment>>,
    /// The last stage that uses each node's value.
    last_use: SecondaryMap<NodeId, u32>,
    /// The nodes that an edge leaves from.
    pinned: SecondaryMap<NodeId, bool>,
    /// The nodes whose values need no registers to reach later stages.
    steady: SecondaryMap<NodeId, bool>,
}

impl<'a> Mover<'a> {
    fn new(attempt: &'a Attempt<'a>, placement: &'a mut Placement) -> Mover<'a> {
        let mut last_use = SecondaryMap::new();
        for (id, node) in &attempt.graph.nodes {
            for &operand in node.needed_operands() {
                last_use[operand] = placement[id].start.stage.max(last_use[operand]);
            }
        }
        let mut pinned = SecondaryMap::new();
        for edge in attempt.edges {
            pinned[edge.from] = true;
        }
        let steady = attempt.graph.invariants();
        Mover { attempt, placement, deadline: SecondaryMap::new(), last_use, pinned, steady }
    }

    fn move_operator(&mut self, id: NodeId) {
        let Some(deadline) = self.deadline[id] else { return };
        let fits = self.delay(id) <= deadline.time;
        let stage = deadline.stage.saturating_sub((!fits).into());
        if !self.pinned[id] && self.saves_bits(id, id, stage) {
            self.shift(id, stage);
        }
    }

    /// A load moves by whole intervals, and so keeps its turn on the port.
    fn move_load(&mut self, receive: NodeId) {
        let load = self.attempt.graph.nodes[receive].operands[0];
        let NodeKind::Load { hazard: Hazard::Scheduled, .. } = self.attempt.graph.nodes[load].kind
        else {
            return;
        };
        let Some(deadline) = self.deadline[receive] else { return };
        let arrival = self.placement[receive].start;
        let latest = deadline.stage.saturating_sub((arrival.time > deadline.time).into());
        let shift = latest.saturating_sub(arrival.stage) / self.attempt.ii * self.attempt.ii;

        let stage = self.placement[load].start.stage + shift;
        if !self.pinned[load] && !self.pinned[receive] && self.saves_bits(load, receive, stage) {
            self.shift(load, stage);
            self.placement[receive].start.stage += shift;
        }
    }

    /// Whether `result` is wider than the operands that would have to be carried to `stage`.
    fn saves_bits(&self, id: NodeId, result: NodeId, stage: u32) -> bool {
        let nodes = &self.attempt.graph.nodes;
        let is_carried =
            |operand: &&NodeId| !self.steady[**operand] && self.last_use[**operand] < stage;
        let carried = nodes[id].needed_operands().iter().filter(is_carried);
        let bits: u32 = carried.map(|&operand| nodes[operand].ty.width).sum();
        stage > self.placement[id].start.stage && !self.steady[id] && bits < nodes[result].ty.width
    }

    fn shift(&mut self, id: NodeId, stage: u32) {
        self.placement[id].start = Moment::start_of(stage);
        for &operand in self.attempt.graph.nodes[id].needed_operands() {
            self.last_use[operand] = self.last_use[operand].max(stage);
        }
    }

    /// Passes a node's own deadline on to its operands.
    fn settle(&mut self, id: NodeId) {
        let start = self.placement[id].start;
        let is_chained = self.attempt.timings[id.index()].arrival.is_none();
        let end = match self.deadline[id] {
            _ if self.feeds_a_bypass(id) => start.time,
            Some(deadline) if deadline.stage == start.stage && is_chained => deadline.time,
            _ => self.attempt.problem.clock.budget,
        };
        let latest = Moment { time: end.saturating_sub(self.delay(id)), ..start };
        for &operand in self.attempt.graph.nodes[id].needed_operands() {
            self.deadline[operand] =
                Some(self.deadline[operand].map_or(latest, |other| other.min(latest)));
        }
    }

    fn feeds_a_bypass(&self, id: NodeId) -> bool {
        let kind = &self.attempt.graph.nodes[id].kind;
        matches!(kind, NodeKind::Set { var, .. } if self.attempt.bypassed.contains(var))
    }

    fn delay(&self, id: NodeId) -> Picoseconds {
        self.attempt.timings[id.index()].delay
    }
}
