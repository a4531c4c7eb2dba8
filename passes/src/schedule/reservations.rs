//! Which ports and units are taken in which cycle, modulo the interval.

use itertools::Itertools;
use kerf_ir::design::{Graph, Resource};
use rustc_hash::FxHashMap;

use super::Problem;

/// Outside loops, this many calls take turns on one instance of a unit.
const TURNS_OUTSIDE_LOOPS: u32 = 16;

pub struct Reservations {
    ii: u32,
    tables: FxHashMap<Resource, Table>,
}

#[derive(Default)]
struct Table {
    capacity: u32,
    taken: FxHashMap<u32, u32>,
    /// For each full slot, a later one with nothing free in between.
    skip: FxHashMap<u32, u32>,
}

impl Reservations {
    pub fn new(problem: Problem, graph: &Graph, ii: u32) -> Reservations {
        let turns = if problem.info.is_some() { ii } else { TURNS_OUTSIDE_LOOPS };
        let table = |(resource, users): (Resource, usize)| {
            let capacity = match resource {
                Resource::Instances(_) => (users as u32).div_ceil(turns),
                _ => resource.capacity(problem.kernel),
            };
            (resource, Table { capacity, ..Table::default() })
        };
        let users = graph.nodes.values().filter_map(|node| node.kind.resource(problem.kernel));
        Reservations { ii, tables: users.counts().into_iter().map(table).collect() }
    }

    /// Takes the first free port from a stage on, and returns the stage and the port. The interval
    /// must leave one.
    pub fn take(&mut self, resource: Resource, stage: u32) -> (u32, u32) {
        let table = self.tables.get_mut(&resource).expect("the graph uses it");
        let wanted = stage % self.ii;
        let slot = table.first_free(wanted);

        let taken = table.taken.entry(slot).or_default();
        let port = *taken;
        *taken += 1;
        if *taken == table.capacity {
            table.skip.insert(slot, (slot + 1) % self.ii);
        }
        let wait = if slot >= wanted { slot - wanted } else { self.ii - wanted + slot };
        (stage + wait, port)
    }
}

impl Table {
    fn first_free(&mut self, from: u32) -> u32 {
        let mut free = from;
        while let Some(&later) = self.skip.get(&free) {
            free = later;
        }
        // Shortening the way for next time keeps long blocks near-linear.
        let mut slot = from;
        while slot != free {
            slot = self.skip.insert(slot, free).expect("it was on the way");
        }
        free
    }
}
