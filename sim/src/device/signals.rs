//! The nets that can be seen from outside a device.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use kerf_hdl::netlist::{Direction, InstanceId, ModuleId, Net, Netlist, Probe};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signal(u32);
entity_impl!(Signal, "signal");

/// The top's ports in their order, then the probes of every instance.
#[derive(Clone, Debug, Default)]
pub struct Signals(PrimaryMap<Signal, SignalData>);

#[derive(Clone, Debug)]
pub struct SignalData {
    /// A port's name, or a probe's text.
    pub name: String,
    pub width: u32,
    pub role: Role,
    /// The instances that lead from the top to its module.
    pub path: Vec<InstanceId>,
    pub net: Net,
}

#[derive(Clone, Debug)]
pub enum Role {
    Input,
    Output,
    Probe(Probe),
}

impl Signals {
    pub fn of(netlist: &Netlist) -> Signals {
        let mut signals = Signals::default();
        let top = netlist.top();
        for port in &top.ports {
            let role = match port.direction {
                Direction::Input => Role::Input,
                Direction::Output => Role::Output,
            };
            let (name, net) = (port.name.clone(), port.net);
            signals.0.push(SignalData { name, width: top[net].width, role, path: Vec::new(), net });
        }
        for (path, module) in scopes(netlist) {
            let module = &netlist.modules[module];
            for probe in &module.probes {
                signals.0.push(SignalData {
                    name: probe.text.clone(),
                    width: module[probe.net].width,
                    role: Role::Probe(probe.clone()),
                    path: path.clone(),
                    net: probe.net,
                });
            }
        }
        signals
    }

    pub fn iter(&self) -> impl Iterator<Item = (Signal, &SignalData)> {
        self.0.iter()
    }

    pub fn port(&self, name: &str) -> Option<Signal> {
        let is_port = |data: &SignalData| matches!(data.role, Role::Input | Role::Output);
        self.iter().find(|(_, data)| is_port(data) && data.name == name).map(|(signal, _)| signal)
    }

    pub fn probes(&self) -> impl Iterator<Item = (Signal, &Probe)> {
        self.iter().filter_map(|(signal, data)| match &data.role {
            Role::Probe(probe) => Some((signal, probe)),
            _ => None,
        })
    }
}

impl Index<Signal> for Signals {
    type Output = SignalData;

    fn index(&self, signal: Signal) -> &SignalData {
        &self.0[signal]
    }
}

/// The top and every instance under it, each before its own instances. Models of externs are left
/// out, as only one simulator runs them.
fn scopes(netlist: &Netlist) -> Vec<(Vec<InstanceId>, ModuleId)> {
    let mut found = Vec::new();
    let mut pending = vec![(Vec::new(), netlist.top_id())];
    while let Some((path, module)) = pending.pop() {
        for (id, instance) in netlist.modules[module].instances.iter().rev() {
            if netlist.modules[instance.module].external.is_none() {
                pending.push(([&path[..], &[id]].concat(), instance.module));
            }
        }
        found.push((path, module));
    }
    found
}
