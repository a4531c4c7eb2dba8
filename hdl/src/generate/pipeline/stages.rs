//! Which stages hold an iteration, and which of them move.
//!
//! A stage that must wait freezes itself and every earlier one, while later ones drain. Bubbles are
//! never squeezed out, so the gap between two iterations only grows, and the schedule still holds.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use kerf_ir::design::{Graph, GraphId, NodeId};
use kerf_ir::{EntityRef, Kernel};

use super::Repeat;
use crate::generate::Scope;
use crate::netlist::{Builder, Net, Section};

pub struct Stages {
    prefix: String,
    sections: Vec<Section>,
    valid: Vec<Net>,
    /// High unless this stage or a later one waits. There is one more for what follows the last.
    advances: Vec<Net>,
    fires: Vec<Net>,
    /// The stages that can wait, and the last node in each that can make it.
    waiting: BTreeMap<u32, Option<NodeId>>,
    /// For each stage, the later ones that use a port that it does, and could be there at once.
    rivals: BTreeMap<u32, BTreeSet<u32>>,
}

impl Stages {
    pub fn new(scope: Scope, id: GraphId, repeat: Repeat) -> Stages {
        let (b, graph) = (scope.b, &scope.schedule.graphs[id]);
        let (prefix, title) = describe(scope, id, repeat);
        let open = |stage| {
            b.section(format!("{title}, stage {stage}."));
            b.present_section()
        };
        let sections: Vec<Section> = (0..graph.depth).map(open).collect();

        let mut waiting = BTreeMap::new();
        for (id, node) in graph.nodes.iter().filter(|(_, node)| node.kind.may_wait()) {
            let last = waiting.entry(node.stage).or_insert(Some(id));
            // Hazards are looked at after every stream operation.
            *last = last.and(node.kind.fifo_end()).map(|_| id);
        }
        let rivals = if waiting.is_empty() { BTreeMap::new() } else { rivals(scope.kernel, graph) };
        waiting.extend(rivals.keys().map(|&stage| (stage, None)));

        let (mut valid, mut fires, mut advances) = (Vec::new(), Vec::new(), vec![b.high()]);
        for stage in (0..graph.depth).rev() {
            b.resume(sections[stage as usize]);
            let advance = match waiting.contains_key(&stage) {
                true => b.wire(format!("{prefix}_advance{stage}"), 1),
                false => advances[advances.len() - 1],
            };
            let is_valid = b.flag(format!("{prefix}_valid{stage}"));
            fires.push(b.name(format!("{prefix}_fire{stage}"), b.and(is_valid, advance)));
            valid.push(is_valid);
            advances.push(advance);
        }
        for list in [&mut valid, &mut fires, &mut advances] {
            list.reverse();
        }
        Stages { prefix, sections, valid, advances, fires, waiting, rivals }
    }

    /// Puts what is built next under a stage's comment.
    pub fn enter(&self, b: &Builder, stage: u32) {
        b.resume(self.sections[stage as usize]);
    }

    pub fn section(&self, stage: u32) -> Section {
        self.sections[stage as usize]
    }

    pub fn name(&self, part: &str) -> String {
        format!("{}_{part}", self.prefix)
    }

    pub fn valid(&self, stage: u32) -> Net {
        self.valid[stage as usize]
    }

    pub fn any_valid(&self, b: &Builder) -> Net {
        b.any(self.valid.iter().copied())
    }

    pub fn advances(&self, stage: u32) -> Net {
        self.advances[stage as usize]
    }

    /// High when an iteration leaves the stage at the coming edge.
    pub fn fires(&self, stage: u32) -> Net {
        self.fires[stage as usize]
    }

    pub fn waiting(&self) -> impl Iterator<Item = u32> {
        self.waiting.keys().copied()
    }

    pub fn can_freeze(&self, stage: u32) -> bool {
        self.waiting.range(stage..).next().is_some()
    }

    /// Whether a stage may still wait once one of its stream operations has completed.
    pub fn may_wait_after(&self, stage: u32, node: NodeId) -> bool {
        self.waiting.get(&stage).is_some_and(|last| last.is_none_or(|last| last > node))
    }

    pub fn rivals(&self, stage: u32) -> impl Iterator<Item = u32> {
        self.rivals.get(&stage).into_iter().flatten().copied()
    }

    /// Says when a stage that can wait does.
    pub fn block(&self, b: &Builder, stage: u32, waits: Net) {
        let is_stuck = b.and(self.valid(stage), waits);
        b.drive(self.advances(stage), b.and_not(self.advances(stage + 1), is_stuck));
    }

    /// High when a loop's next iteration is due.
    pub fn restart(&self, b: &Builder, ii: u32, exit: Option<(u32, Net)>) -> Net {
        b.and_not(self.fires(ii - 1), exit.map_or(b.low(), |(_, leaves)| leaves))
    }

    /// Moves the valid bits along. An exit drops the iterations behind the stage that it is in.
    pub fn connect(&self, b: &Builder, enters: Net, exit: Option<(u32, Net)>) {
        for stage in 0..self.valid.len() as u32 {
            self.enter(b, stage);
            let stays = b.and_not(self.valid(stage), self.advances(stage));
            let next = match (stage, exit) {
                (0, Some((_, leaves))) => b.or(enters, b.and_not(stays, leaves)),
                (0, None) => b.or(enters, stays),
                (_, Some((exit, leaves))) if stage <= exit => {
                    b.and_not(b.or(self.fires(stage - 1), stays), leaves)
                }
                _ => b.or(self.fires(stage - 1), stays),
            };
            b.connect(self.valid(stage), next);
        }
    }
}

/// A prefix for names, and a title for comments.
fn describe(scope: Scope, id: GraphId, repeat: Repeat) -> (String, String) {
    let graph = &scope.schedule.graphs[id];
    let Repeat::Loop(info) = repeat else {
        let first =
            graph.nodes.values().map(|node| node.span).find(|&span| span != scope.kernel.span);
        let place = scope.place(first.unwrap_or(scope.kernel.span));
        return (format!("block{}", id.index()), format!("Block {} at {place}", id.index()));
    };
    let nest = info.flattened.iter().map(|outer| &outer.value).chain([&info.name]);
    let nest = nest.map(|name| format!("`{name}`")).join(", ");
    (
        info.name.clone(),
        format!("The loop {nest} at {} (interval {})", scope.place(info.span), graph.ii),
    )
}

/// The schedule keeps users of a port apart while iterations are whole intervals apart. A stall
/// can leave any gap above one interval, so users further apart than that may meet.
fn rivals(kernel: &Kernel, graph: &Graph) -> BTreeMap<u32, BTreeSet<u32>> {
    let users = graph
        .nodes
        .values()
        .filter_map(|node| Some(((node.kind.resource(kernel)?, node.port), node.stage)));
    let mut rivals: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for stages in users.into_grouping_map().collect::<BTreeSet<u32>>().values() {
        for &stage in stages {
            for &later in stages.range(stage + graph.ii + 1..) {
                rivals.entry(stage).or_default().insert(later);
            }
        }
    }
    rivals
}
