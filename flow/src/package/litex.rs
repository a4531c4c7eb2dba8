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
        for (signal, port) in &bus.signals {
            let mut wire = format!("{name}.{}", field(signal));
            if signal.ends_with("addr") {
                attributes.extend(resize(port, &wire));
                wire = port.name.clone();
            }
            pins.push(pin(port, &wire));
        }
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
    let class = match bus.kind {
        Kind::StreamIn | Kind::StreamOut => "AXIStreamInterface(",
        Kind::Lite => "AXILiteInterface(address_width=address_width, ",
        Kind::Manager => "AXIInterface(address_width=address_width, ",
    };
    let sized = ["wdata", "tdata", "tkeep", "tid", "tdest", "tuser"];
    let sized = sized.into_iter().filter(|signal| bus.width(signal) > 0);
    let widths: String =
        sized.map(|signal| format!("{}_width={}, ", &signal[1..], bus.width(signal))).collect();
    format!("axi.{class}{widths}clock_domain=clock_domain)")
}

/// Joins an address port to a bus, through a signal of the port's name. LiteX's bridges insist on
/// addresses as wide as the system's.
fn resize(port: &Port, address: &str) -> [String; 2] {
    let name = port.name.as_str();
    let (to, from) = match port.direction {
        PortDirection::Input => (name, address),
        PortDirection::Output => (address, name),
    };
    [format!("{name} = Signal({})", port.width), format!("self.comb += {to}.eq({from})")]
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
