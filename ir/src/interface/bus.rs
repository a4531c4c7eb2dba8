//! The signals of AXI4 and AXI4-Lite.

use std::ops::Index;

use super::PortDirection::{self, Input, Output};
use super::{Content, Control, Interface, ParamPorts, Port, PortId, RegisterMap};
use crate::axi::Bundle;

/// The ports of one bus.
#[derive(Clone, Debug)]
pub struct Bus {
    /// What its ports' names begin with, such as `m_axi_a`.
    pub name: String,
    /// Each port, with the standard's name for its signal in lower case, such as `araddr`.
    pub signals: Vec<(String, PortId)>,
}

/// An AXI4 manager. It has all five channels, even if it only reads or only writes.
#[derive(Clone, Debug)]
pub struct Manager {
    pub bus: Bus,
    pub bundle: Bundle,
}

/// The AXI4-Lite subordinate.
#[derive(Clone, Debug)]
pub struct Lite {
    pub bus: Bus,
    pub irq: PortId,
    pub map: RegisterMap,
}

impl Index<&str> for Bus {
    type Output = PortId;

    fn index(&self, signal: &str) -> &PortId {
        let found = self.signals.iter().find(|(name, _)| name == signal);
        &found.unwrap_or_else(|| panic!("`{}` has no signal `{signal}`", self.name)).1
    }
}

/// A signal's name, direction and width.
pub(super) type Signal = (String, PortDirection, u32);

pub(super) fn manager_signals(bus_bytes: u32) -> Vec<Signal> {
    let address = [
        ("id", 1),
        ("addr", 64),
        ("len", 8),
        ("size", 3),
        ("burst", 2),
        ("lock", 1),
        ("cache", 4),
        ("prot", 3),
        ("qos", 4),
    ];
    let data = ("data", 8 * bus_bytes);
    [
        channel("aw", Output, &address),
        channel("w", Output, &[data, ("strb", bus_bytes), ("last", 1)]),
        channel("b", Input, &[("id", 1), ("resp", 2)]),
        channel("ar", Output, &address),
        channel("r", Input, &[("id", 1), data, ("resp", 2), ("last", 1)]),
    ]
    .concat()
}

pub(super) fn lite_signals(address_bits: u32) -> Vec<Signal> {
    [
        channel("aw", Input, &[("addr", address_bits), ("prot", 3)]),
        channel("w", Input, &[("data", 32), ("strb", 4)]),
        channel("b", Output, &[("resp", 2)]),
        channel("ar", Input, &[("addr", address_bits), ("prot", 3)]),
        channel("r", Output, &[("data", 32), ("resp", 2)]),
    ]
    .concat()
}

/// Some signals that travel together, and their handshake.
fn channel(prefix: &str, forward: PortDirection, payload: &[(&str, u32)]) -> Vec<Signal> {
    let backward = if forward == Input { Output } else { Input };
    let payload = payload.iter().map(|&(name, width)| (name, forward, width));
    let signals = payload.chain([("valid", forward, 1), ("ready", backward, 1)]);
    signals.map(|(name, direction, width)| (format!("{prefix}{name}"), direction, width)).collect()
}

pub(super) fn inside(outside: &Interface) -> Interface {
    let mut inside = outside.clone();
    let Some(lite) = &outside.lite else { return inside };
    let mut port = |name: &str, direction, width| {
        inside.ports.push(Port { name: name.to_owned(), direction, width })
    };

    let (start, busy) = (port("start", Input, 1), port("busy", Output, 1));
    inside.control = Some(Control { start, busy, done: port("done", Output, 1) });
    for register in &lite.map.registers {
        let direction = if register.is_writable() { Input } else { Output };
        let mut port = || Some(port(&register.name, direction, register.ty.width));
        match register.content {
            Content::Input(param) | Content::Output(param) | Content::Base(param) => {
                match &mut inside.params[param] {
                    ParamPorts::Scalar { input, .. } if direction == Input => *input = port(),
                    ParamPorts::Scalar { output, .. } => *output = port(),
                    other => *other = ParamPorts::Axi { base: port() },
                }
            }
            Content::Result => inside.result = port(),
            Content::Counter => {}
        }
    }
    inside
}
