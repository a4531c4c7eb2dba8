//! Counters for profiling on a board: the cycles and stalls of loops, and the peaks of FIFOs.
//!
//! They start from zero with each call of the top. A module hands its own and those of its
//! instances up through one wide port.

use std::collections::BTreeMap;

use kerf_ir::interface::COUNTER;
use kerf_ir::{Int, LoopInfo};

use super::Scope;
use crate::netlist::{Net, Pins};

/// No parameter's port can have these names.
const CLEAR_PORT: &str = "counters.clear";
const VALUES_PORT: &str = "counters.values";

pub struct Counters<'a> {
    scope: Scope<'a>,
    /// Absent if there are to be no counters.
    clear: Option<Net>,
    names: Vec<String>,
    values: Vec<Net>,
    /// For each graph built so far, whether it waits.
    stalls: Vec<Net>,
    instances: BTreeMap<String, u32>,
}

impl<'a> Counters<'a> {
    pub fn new(scope: Scope<'a>) -> Counters<'a> {
        let Scope { b, ports, .. } = scope;
        let clear = scope.has_counters.then(|| match ports.interface.control {
            Some(control) if scope.is_top => b.and_not(ports[control.start], ports[control.busy]),
            _ if scope.is_top => b.low(),
            _ => b.input(CLEAR_PORT, 1),
        });
        let (names, values, stalls, instances) = Default::default();
        Counters { scope, clear, names, values, stalls, instances }
    }

    /// Stands for the graphs that have been built so far.
    pub fn mark(&self) -> usize {
        self.stalls.len()
    }

    pub fn note_stall(&mut self, waits: impl FnOnce() -> Net) {
        self.stalls.extend(self.clear.map(|_| waits()));
    }

    /// Counts for a loop whose graphs are those built since `mark`.
    pub fn count_loop(&mut self, info: &LoopInfo, running: Net, mark: usize) {
        let b = self.scope.b;
        let stalled = b.any(self.stalls[mark..].iter().copied());
        for (what, event) in [("cycles", running), ("stalls", stalled)] {
            self.add(format!("{}_{what}", info.name), |count| (event, b.increment(count)));
        }
    }

    pub fn watch_fifo(&mut self, name: &str, fill: Net) {
        let b = self.scope.b;
        let name = name.replace('[', "_").replace(']', "");
        self.add(format!("{name}_peak"), |peak| {
            let fill = b.resize(fill, COUNTER.width);
            (b.lt(peak, fill), fill)
        });
    }

    /// Takes on the counters of an instance, which have these names.
    pub fn adopt(&mut self, callee: &str, pins: &Pins, names: Option<&[String]>) {
        let (Some(clear), Some(names)) = (self.clear, names) else { return };
        let b = self.scope.b;
        b.drive(pins[CLEAR_PORT], clear);

        let count = self.instances.entry(callee.to_owned()).or_default();
        *count += 1;
        let prefix = if *count == 1 { callee.to_owned() } else { format!("{callee}_{count}") };
        for (number, name) in (0..).zip(names) {
            self.names.push(format!("{prefix}_{name}"));
            self.values.push(b.slice(pins[VALUES_PORT], number * COUNTER.width, COUNTER.width));
        }
    }

    pub fn values(&self) -> &[Net] {
        &self.values
    }

    /// Returns their names, if there were to be any.
    pub fn finish(self) -> Option<Vec<String>> {
        if !self.scope.is_top && !self.values.is_empty() {
            self.scope.b.output(VALUES_PORT, self.scope.b.concat(self.values.into_iter().rev()));
        }
        self.clear.map(|_| self.names)
    }

    /// `update` says when the counter changes, and to what.
    fn add(&mut self, name: String, update: impl FnOnce(Net) -> (Net, Net)) {
        let (b, Some(clear)) = (self.scope.b, self.clear) else { return };
        let section = b.section("Counters.");
        let counter = b.register(&name, COUNTER.width, Some(Int::ZERO));
        let (changes, next) = update(counter);
        b.connect_when(counter, changes, next);
        b.connect_when(counter, clear, b.constant(0, COUNTER.width));
        b.resume(section);
        self.names.push(name);
        self.values.push(counter);
    }
}
