//! Starts a kernel's body, and reports its end.

use kerf_ir::interface::Control;

use super::{Scope, Shared, regions};
use crate::netlist::{Net, ProbeKind};

const SECTION: &str = "Control.";

pub fn run_body(scope: Scope, shared: &mut Shared<'_>) {
    let b = scope.b;
    b.section(SECTION);
    let running = match scope.ports.interface.control {
        Some(control) if scope.kernel.has_control() => on_request(scope, shared, control),
        control => for_ever(scope, shared, control),
    };
    b.probe(ProbeKind::Running, &scope.kernel.name, scope.kernel.span, running);
}

fn on_request(scope: Scope, shared: &mut Shared<'_>, control: Control) -> Net {
    let Scope { b, ports, .. } = scope;
    let (busy, done) = (b.flag("is_busy"), b.flag("is_done"));
    let begins = b.name("begins", b.and_not(ports[control.start], busy));
    let mut ends = body(scope, shared, begins);

    // What was written must have left the output buffers before the call is done.
    if let Some(drained) = shared.streams.drained() {
        let draining = b.flag("draining");
        b.connect(draining, b.or(ends, b.and_not(draining, drained)));
        ends = b.and(draining, drained);
    }
    b.connect(busy, b.and_not(b.or(busy, begins), b.name("ends", ends)));
    b.connect(done, ends);
    b.drive(ports[control.busy], busy);
    b.drive(ports[control.done], done);
    busy
}

/// A kernel without control that is not the top still has a `start`, which it heeds once.
fn for_ever(scope: Scope, shared: &mut Shared<'_>, control: Option<Control>) -> Net {
    let Scope { b, ports, .. } = scope;
    let (busy, repeats) = (b.flag("is_busy"), b.flag("repeats"));
    let start = control.map_or(b.high(), |control| ports[control.start]);
    let begins = b.name("begins", b.or(b.and_not(start, busy), repeats));
    b.connect(repeats, body(scope, shared, begins));
    b.connect(busy, b.or(busy, start));
    if let Some(control) = control {
        b.drive(ports[control.busy], busy);
        b.drive(ports[control.done], b.low());
    }
    busy
}

/// The body waits for any RAM that reset is still filling.
fn body(scope: Scope, shared: &mut Shared<'_>, begins: Net) -> Net {
    let b = scope.b;
    let mut go = begins;
    if let Some(restoring) = shared.memories.restoring() {
        let waiting = b.flag("waiting");
        let wanted = b.or(begins, waiting);
        b.connect(waiting, b.and(wanted, restoring));
        go = b.and_not(wanted, restoring);
    }
    let finish = regions::sequence(scope, shared, &scope.schedule.body, go);
    b.section(SECTION);
    finish
}
