//! A LiteX module that instantiates the kernel, with LiteX's own AXI interfaces.

use kerf_ir::interface::{Port, PortDirection};

use super::buses::{Bus, Kind};
use super::{File, Namespace, Subject};

/// Python's keywords, and what Migen and LiteX look for in a module.
const TAKEN: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return \
    try while with yield clock_domains comb do_finalize finalize finalized get_constants get_csrs \
    get_fragment get_fragment_called get_memories ev specials submodules sync";

pub fn files(subject: &Subject) -> Vec<File> {
    let mut names = Namespace::without(TAKEN.split(' '));
    let (mut attributes, mut pins) = (Vec::new(), Vec::new());
    for bus in subject.buses() {
        let name = format!("self.{}", names.add(&bus.name));
        attributes.push(format!("{name} = {}", constructor(&bus)));
        if bus.kind == Kind::StreamOut && bus.width("tkeep") == 0 {
            attributes.push(format!("self.comb += {name}.keep.eq(2 ** len({name}.keep) - 1)"));
        }
        let fields = bus.signals.iter().map(|(signal, port)| (field(signal), port));
        pins.extend(fields.map(|(field, port)| pin(port, &format!("{name}.{field}"))));
    }
    for (_, port) in subject.loose_ports() {
        let name = format!("self.{}", names.add(&port.name));
        attributes.push(format!("{name} = Signal({})", port.width));
        pins.push(pin(port, &name));
    }

    let file = subject.file(
        "{{stem}}_litex.py",
        include_str!("../../templates/litex.py.in"),
        &[
            ("class", &subject.type_name()),
            ("attributes", &attributes.join("\n        ")),
            ("reset", &subject.port_name(subject.interface.reset)),
            ("invert", &if subject.interface.reset_low { "~" } else { "" }),
            ("pins", &pins.join("\n            ")),
        ],
    );
    vec![file]
}

fn constructor(bus: &Bus) -> String {
    let stream =
        [("data", "tdata"), ("keep", "tkeep"), ("id", "tid"), ("dest", "tdest"), ("user", "tuser")];
    let mapped = [("data", "wdata"), ("address", "awaddr"), ("id", "awid")];
    let (class, widths) = match bus.kind {
        Kind::StreamIn | Kind::StreamOut => ("AXIStreamInterface", &stream[..]),
        Kind::Lite => ("AXILiteInterface", &mapped[..]),
        Kind::Manager => ("AXIInterface", &mapped[..]),
    };
    let widths = widths.iter().filter(|(_, signal)| bus.width(signal) > 0);
    let widths: String =
        widths.map(|(what, signal)| format!("{what}_width={}, ", bus.width(signal))).collect();
    format!("axi.{class}({widths}clock_domain=clock_domain)")
}

/// LiteX's name for a signal: `data` for `tdata`, and `aw.addr` for `awaddr`.
fn field(signal: &str) -> String {
    match signal.split_at(if signal.starts_with('a') { 2 } else { 1 }) {
        ("t", field) => field.to_owned(),
        (channel, field) => format!("{channel}.{field}"),
    }
}

fn pin(port: &Port, signal: &str) -> String {
    let direction = if port.direction == PortDirection::Input { "i" } else { "o" };
    format!("{direction}_{}={signal},", port.name)
}
