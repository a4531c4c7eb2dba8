//! Checks a scheduled graph against the rules that its hardware relies on.
//!
//! It looks only at the stages and ports that came out, and at none of the scheduler's edges.
//!
//! 1. Every operand is ready in its user's stage, and each chain of logic fits the clock.
//! 2. No port serves two nodes in one cycle.
//! 3. A register is read before its iteration sets it, and after the one before does.
//! 4. Accesses that may touch one word keep their order, within and between iterations.
//! 5. Stream operations keep their order, and no output passes an earlier read.
//! 6. No effect runs before the iteration ahead has decided to go on.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use kerf_ir::design::{Bank, Graph, Hazard, Node, NodeId, NodeKind};
use kerf_ir::{DependenceKind, EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Problem;
use super::alias::Addresses;
use super::timing::Moment;

type Verdict = Result<(), String>;

pub fn check(problem: Problem, graph: &Graph) -> Verdict {
    if graph.depth == 0 {
        return Ok(());
    }
    let checker = Checker { problem, graph };
    checker.timing()?;
    checker.ports()?;
    checker.registers()?;
    checker.memories()?;
    checker.streams()?;
    checker.exit()
}

struct Checker<'a> {
    problem: Problem<'a>,
    graph: &'a Graph,
}

impl Checker<'_> {
    fn timing(&self) -> Verdict {
        let clock = self.problem.clock;
        let timings = clock.timings(self.problem.kernel, self.graph);
        let sets = self.graph.sets();

        // A bypass comes from a later stage, so later stages are timed first.
        let mut order: Vec<NodeId> = self.graph.nodes.keys().collect();
        order.sort_by_key(|&id| std::cmp::Reverse(self.stage(id)));
        let mut starts: SecondaryMap<NodeId, Moment> = SecondaryMap::new();
        for (id, node) in &self.graph.nodes {
            starts[id] = Moment::start_of(node.stage);
        }

        for id in order {
            let node = &self.graph.nodes[id];
            let readies =
                node.needed_operands().iter().map(|&id| timings[id.index()].ready(starts[id]));
            let mut start = readies.fold(starts[id], Moment::max);
            if let NodeKind::Get(var) = node.kind
                && let Some(&set) =
                    sets.get(&var).filter(|&&set| self.stage(set) == node.stage + self.graph.ii)
            {
                require(
                    clock.fits(starts[set].time, clock.mux()),
                    id,
                    "has a bypass that misses the clock",
                )?;
                start.time = starts[set].time + clock.mux();
            }
            require(node.stage < self.graph.depth, id, "is past the last stage")?;
            require(start.stage == node.stage, id, "runs before an operand is ready")?;
            require(clock.fits(start.time, timings[id.index()].delay), id, "misses the clock")?;
            starts[id] = start;
        }
        Ok(())
    }

    fn ports(&self) -> Verdict {
        let mut taken = FxHashSet::default();
        for (id, node) in &self.graph.nodes {
            let Some(resource) = node.kind.resource(self.problem.kernel) else { continue };
            require(node.port < resource.capacity(self.problem.kernel), id, "has no such port")?;
            let is_free = taken.insert((resource, node.port, node.stage % self.graph.ii));
            require(is_free, id, "shares its port within a cycle")?;
        }
        Ok(())
    }

    fn registers(&self) -> Verdict {
        let sets = self.graph.sets();
        for (id, node) in &self.graph.nodes {
            let NodeKind::Get(var) = node.kind else { continue };
            let Some(&set) = sets.get(&var) else { continue };
            let window = node.stage..=node.stage + self.graph.ii;
            require(window.contains(&self.stage(set)), id, "reads another iteration's value")?;
        }
        Ok(())
    }

    fn memories(&self) -> Verdict {
        let mut banks: BTreeMap<Bank, Vec<NodeId>> = BTreeMap::new();
        for (id, node) in &self.graph.nodes {
            if let Some(bank) = node.kind.bank() {
                banks.entry(bank).or_default().push(id);
            }
        }
        let addresses = Addresses::of(self.graph);
        for (bank, accesses) in banks {
            if accesses.iter().any(|&id| self.is_store(id)) {
                self.within_an_iteration(&accesses, &addresses)?;
                self.between_iterations(bank, &accesses)?;
            }
        }
        Ok(())
    }

    /// Only an earlier access that is not in an earlier stage can be out of order.
    fn within_an_iteration(&self, accesses: &[NodeId], addresses: &Addresses) -> Verdict {
        let mut loads_by_stage: BTreeMap<u32, Vec<NodeId>> = BTreeMap::new();
        let mut stores_by_stage: BTreeMap<u32, Vec<NodeId>> = BTreeMap::new();
        for &later in accesses {
            let stage = self.acts_at(later);
            let loads = loads_by_stage.range(stage..).filter(|_| self.is_store(later));
            for &earlier in stores_by_stage.range(stage..).chain(loads).flat_map(|(_, ids)| ids) {
                let meet = addresses.may_meet(&self.graph.nodes[earlier], &self.graph.nodes[later]);
                require(!meet || stage >= self.done_at(earlier), later, "overtakes an access")?;
            }
            let seen =
                if self.is_store(later) { &mut stores_by_stage } else { &mut loads_by_stage };
            seen.entry(stage).or_default().push(later);
        }
        Ok(())
    }

    fn between_iterations(&self, bank: Bank, accesses: &[NodeId]) -> Verdict {
        let Some(info) = self.problem.info else { return Ok(()) };
        let (stores, loads): (Vec<NodeId>, Vec<NodeId>) =
            accesses.iter().partition(|&&id| self.is_store(id));
        for dependence in info.dependences_through(bank.array) {
            let (earlier, later) = match dependence.kind {
                DependenceKind::ReadAfterWrite => (&stores, &loads),
                DependenceKind::WriteAfterRead => (&loads, &stores),
                DependenceKind::WriteAfterWrite => (&stores, &stores),
            };
            let done = earlier.iter().map(|&id| self.done_at(id)).max().unwrap_or(0);
            for &id in later {
                if let NodeKind::Load { hazard: Hazard::Interlocked, .. } =
                    self.graph.nodes[id].kind
                {
                    self.interlock(id, &stores)?;
                } else {
                    let is_after = self.cycle(self.acts_at(id), dependence.distance) >= done.into();
                    require(is_after, id, "overtakes an access of an earlier iteration")?;
                }
            }
        }
        Ok(())
    }

    fn interlock(&self, load: NodeId, stores: &[NodeId]) -> Verdict {
        let operands = stores.iter().map(|&store| &self.graph.nodes[store].operands);
        let known =
            operands.flat_map(|operands| [operands[0], operands[2]]).map(|id| self.stage(id)).max();
        require(known < Some(self.stage(load) + self.graph.ii), load, "cannot see the stores ahead")
    }

    fn streams(&self) -> Verdict {
        let (mut last_effect, mut last_read) = (0, 0);
        let mut ends = FxHashMap::default();
        for (id, node) in &self.graph.nodes {
            if let Some(end) = node.kind.fifo_end() {
                require(node.stage >= last_effect, id, "goes ahead of an earlier effect")?;
                let (first, free) = ends.entry(end).or_insert((node.stage, 0));
                require(node.stage >= *free, id, "shares a cycle on its stream")?;
                require(node.stage < *first + self.graph.ii, id, "is overtaken on its stream")?;
                *free = node.stage + u32::from(node.kind.transfers());
            } else if !self.is_store(id) {
                continue;
            }
            require(node.stage >= last_read, id, "goes ahead of an earlier read")?;
            last_effect = last_effect.max(node.stage);
            if matches!(node.kind, NodeKind::Read { .. }) {
                last_read = node.stage;
            }
        }

        let gathers = super::gathers::find(self.problem.kernel, self.graph);
        let is_output = |node: &Node| matches!(node.kind, NodeKind::Store(_) | NodeKind::Write(_));
        for (id, node) in self.graph.nodes.iter().filter(|(_, node)| is_output(node)) {
            require(
                node.stage + self.graph.ii >= last_read
                    || gathers.iter().any(|it| it.command == id),
                id,
                "passes an earlier iteration's read",
            )?;
        }
        Ok(())
    }

    fn exit(&self) -> Verdict {
        let (Some(exit), Some(_)) = (self.graph.exit(), self.problem.info) else { return Ok(()) };
        require(self.stage(exit) + 1 >= self.graph.ii, exit, "decides before the next start")?;
        for (id, node) in self.graph.nodes.iter().filter(|(_, node)| node.kind.has_effect()) {
            require(
                node.stage + self.graph.ii > self.stage(exit),
                id,
                "may run past the loop's end",
            )?;
        }
        Ok(())
    }

    /// The stage in which an access reads or writes its word, as far as others can tell.
    fn acts_at(&self, access: NodeId) -> u32 {
        match self.graph.nodes[access].kind {
            NodeKind::Load { hazard: Hazard::Forwarded, .. } => self.stage(access.next()),
            _ => self.stage(access),
        }
    }

    /// The first stage in which another access may act on the same word.
    fn done_at(&self, access: NodeId) -> u32 {
        let shares_its_cycle = match self.graph.nodes[access].kind {
            NodeKind::Load { bank, hazard } => {
                hazard == Hazard::Forwarded
                    || self.problem.kernel.arrays[bank.array].layout.latency == 0
            }
            _ => false,
        };
        self.acts_at(access) + u32::from(!shares_its_cycle)
    }

    /// The earliest cycle in which a later iteration is in a stage.
    fn cycle(&self, stage: u32, iterations_later: u64) -> u64 {
        iterations_later.saturating_mul(self.graph.ii.into()).saturating_add(stage.into())
    }

    fn is_store(&self, id: NodeId) -> bool {
        matches!(self.graph.nodes[id].kind, NodeKind::Store(_))
    }

    fn stage(&self, id: NodeId) -> u32 {
        self.graph.nodes[id].stage
    }
}

fn require(holds: bool, node: NodeId, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{node} {fault}")) }
}
