//! The ports of a kernel's module, by name and by role.
//!
//! The netlist generator and the test bench both read them from here.

mod builder;
mod bus;
mod channel;
mod registers;
mod reserved;
#[cfg(test)]
mod tests;

use cranelift_entity::{PrimaryMap, entity_impl};

pub use builder::is_read;
pub use bus::{Bus, Lite, Manager};
pub use channel::{Channel, Payload, Segment};
pub use registers::*;
pub use reserved::is_reserved;

use crate::{KernelId, Program};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of the kernel's name.
    pub module_name: Option<String>,
    pub reset_low: bool,
    /// Whether only generated hardware sees the ports. A stream's `tdata` is then exactly its
    /// element, with no padding and no side channels.
    pub inner: bool,
    /// Whether AXI4-Lite has room for counters.
    pub counters: bool,
}

/// A position in [`Interface::ports`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PortId(u32);
entity_impl!(PortId, "port");

#[derive(Clone, Debug)]
pub struct Interface {
    /// The module's name, which is no reserved word.
    pub module: String,
    /// Every port, in the order of the module's header.
    pub ports: PrimaryMap<PortId, Port>,
    pub clock: PortId,
    pub reset: PortId,
    pub reset_low: bool,
    /// The `ce` of an `extern fn` that has a latency.
    pub clock_enable: Option<PortId>,
    /// Absent from an `extern fn`, and under a `control` directive unless the ports are inner ones.
    pub control: Option<Control>,
    /// Under `control(axilite)`, where it stands in for control, the result, scalars and bases.
    pub lite: Option<Lite>,
    /// One for each bundle of `axi` arrays.
    pub managers: Vec<Manager>,
    /// Whether a manager has had a bad response since the call began.
    pub error: Option<PortId>,
    pub result: Option<PortId>,
    /// One for each of the kernel's parameters.
    pub params: Vec<ParamPorts>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub name: String,
    pub direction: PortDirection,
    pub width: u32,
}

/// As the kernel sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortDirection {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug)]
pub struct Control {
    pub start: PortId,
    pub busy: PortId,
    pub done: PortId,
}

#[derive(Clone, Debug)]
pub enum ParamPorts {
    /// A scalar or a run-time size. An `inout` has both ports.
    Scalar { input: Option<PortId>, output: Option<PortId> },
    /// Read data comes `latency` cycles after its address, and in the same cycle if that is 0.
    Array { banks: Vec<Bank>, latency: u32 },
    /// An array behind AXI, with its byte address. In an inner kernel it has no ports at all.
    Axi { base: Option<PortId> },
    /// One channel for each FIFO, row-major.
    Stream(Vec<Channel>),
}

#[derive(Clone, Debug)]
pub struct Bank {
    /// The read ports and then any write port, or else the ports that do both.
    pub ports: Vec<MemoryPort>,
}

/// A port that reads, writes or does both, as its data ports show.
#[derive(Clone, Copy, Debug)]
pub struct MemoryPort {
    pub address: PortId,
    /// `ren`, `wen` or `en`.
    pub enable: PortId,
    /// `we`: on a port that does both, whether an enabled access is a write.
    pub write_select: Option<PortId>,
    pub write_data: Option<PortId>,
    pub read_data: Option<PortId>,
}

impl Interface {
    /// The ports of a kernel, given the present layouts of its arrays. It takes the whole program
    /// because an `out` array has read ports if a callee reads it.
    pub fn of(program: &Program, kernel: KernelId, options: &Options) -> Interface {
        builder::build(program, kernel, options)
    }

    /// The interface as the kernel's body sees it. Whatever AXI4-Lite stands in for is a port,
    /// after all those that the module has.
    pub fn inside(&self) -> Interface {
        bus::inside(self)
    }

    /// The port that carries what a register holds, where there is one.
    pub fn port_for(&self, content: Content) -> Option<PortId> {
        match content {
            Content::Input(param) => match self.params[param] {
                ParamPorts::Scalar { input, .. } => input,
                _ => None,
            },
            Content::Base(param) => match self.params[param] {
                ParamPorts::Axi { base } => base,
                _ => None,
            },
            Content::Output(param) => match self.params[param] {
                ParamPorts::Scalar { output, .. } => output,
                _ => None,
            },
            Content::Result => self.result,
            Content::Counter => None,
        }
    }
}

impl Bank {
    pub fn readers(&self) -> impl Iterator<Item = &MemoryPort> {
        self.ports.iter().filter(|port| port.read_data.is_some())
    }

    pub fn writers(&self) -> impl Iterator<Item = &MemoryPort> {
        self.ports.iter().filter(|port| port.write_data.is_some())
    }
}
