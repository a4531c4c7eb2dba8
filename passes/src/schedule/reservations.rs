//! Which ports and units are taken in which cycle, modulo the interval.

use kerf_ir::design::Resource;
use rustc_hash::FxHashMap;

pub struct Reservations {
    ii: u32,
    tables: FxHashMap<Resource, Table>,
}

#[derive(Default)]
struct Table {
    taken: FxHashMap<u32, u32>,
    /// For each full slot, a later one with nothing free in between.
    skip: FxHashMap<u32, u32>,
}

impl Reservations {
    pub fn new(ii: u32) -> Reservations {
        Reservations { ii, tables: FxHashMap::default() }
    }

    /// Takes the first free port from a stage on, and returns the stage and the port. The interval
    /// must leave one.
    pub fn take(&mut self, resource: Resource, capacity: u32, stage: u32) -> (u32, u32) {
        let table = self.tables.entry(resource).or_default();
        let wanted = stage % self.ii;
        let slot = table.first_free(wanted);

        let taken = table.taken.entry(slot).or_default();
        let port = *taken;
        *taken += 1;
        if *taken == capacity {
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
