//! Groups a module's ports into the buses that block designs connect.

use std::collections::HashSet;

use kerf_ir::interface::{self, Channel, ParamPorts, Port, PortDirection, PortId};

use super::{Namespace, Subject};

pub struct Bus<'a> {
    /// It differs from those of other buses and of ports.
    pub name: String,
    pub kind: Kind,
    /// Each port, with the standard's name for its signal, such as `tdata` or `araddr`.
    pub signals: Vec<(&'a str, &'a Port)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    StreamIn,
    StreamOut,
    Lite,
    Manager,
}

impl Bus<'_> {
    /// The width of a signal, or 0 if the bus lacks it.
    pub fn width(&self, signal: &str) -> u32 {
        self.signals.iter().find(|(name, _)| *name == signal).map_or(0, |(_, port)| port.width)
    }
}

impl<'a> Subject<'a> {
    /// The streams in their order, then AXI4-Lite, then the managers.
    pub(super) fn buses(&self) -> Vec<Bus<'a>> {
        let interface = self.interface;
        let channels = interface.params.iter().flat_map(|ports| match ports {
            ParamPorts::Stream(channels) => &channels[..],
            _ => &[],
        });
        let streams = channels.map(|channel| self.stream(channel));
        let lite = interface.lite.iter().map(|lite| self.mapped(&lite.bus, Kind::Lite));
        let managers = interface.managers.iter().map(|it| self.mapped(&it.bus, Kind::Manager));

        let mut names = Namespace::without(interface.ports.values().map(|port| &*port.name));
        let buses = streams.chain(lite).chain(managers);
        buses.map(|bus| Bus { name: names.add(&bus.name), ..bus }).collect()
    }

    /// The ports that belong to no bus, other than the clock and the reset.
    pub(super) fn loose_ports(&self) -> Vec<(PortId, &'a Port)> {
        let signals = self.buses().into_iter().flat_map(|bus| bus.signals);
        let mut taken: HashSet<&str> = signals.map(|(_, port)| &*port.name).collect();
        taken.extend([self.interface.clock, self.interface.reset].map(|id| self.port_name(id)));
        self.interface.ports.iter().filter(|(_, port)| !taken.contains(&*port.name)).collect()
    }

    fn stream(&self, channel: &Channel) -> Bus<'a> {
        let ports = &self.interface.ports;
        let payloads = channel.payloads.iter().map(|payload| payload.port);
        let ids = payloads.chain([channel.valid, channel.ready]);
        let signals = ids.map(|id| (split_stream_port(&ports[id]).1, &ports[id])).collect();
        let kind = match ports[channel.valid].direction {
            PortDirection::Input => Kind::StreamIn,
            PortDirection::Output => Kind::StreamOut,
        };
        Bus { name: split_stream_port(&ports[channel.valid]).0.to_owned(), kind, signals }
    }

    fn mapped(&self, bus: &'a interface::Bus, kind: Kind) -> Bus<'a> {
        let ports = &self.interface.ports;
        let signals = bus.signals.iter().map(|(signal, id)| (signal.as_str(), &ports[*id]));
        Bus { name: bus.name.clone(), kind, signals: signals.collect() }
    }
}

/// The stream and the signal in a name such as `x_tdata`, or `x_tdata_p` after a clash.
pub fn split_stream_port(port: &Port) -> (&str, &str) {
    port.name.trim_end_matches("_p").rsplit_once('_').expect("it ends in a signal's name")
}
