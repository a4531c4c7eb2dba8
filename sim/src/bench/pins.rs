//! A device, seen through the ports of a kernel's interface.

use kerf_ir::interface::{Interface, PortId};
use kerf_ir::interpret::Random;
use kerf_ir::{Diagnostic, Int, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Error;
use crate::device::{Device, DeviceError, Role, Signal};

pub(super) struct Pins {
    pub device: Box<dyn Device>,
    /// The clock and the reset have none.
    signals: SecondaryMap<PortId, Option<Signal>>,
    pub random: Random,
    /// The number of the coming edge, counted from the one that takes `start`.
    pub cycle: u64,
}

impl Pins {
    pub fn new(device: Box<dyn Device>, interface: &Interface, seed: u64) -> Result<Pins, Error> {
        let ports = device
            .signals()
            .iter()
            .filter(|(_, data)| matches!(data.role, Role::Input | Role::Output));
        let by_name: FxHashMap<_, _> =
            ports.map(|(signal, data)| ((data.name.as_str(), data.width), signal)).collect();

        let mut signals = SecondaryMap::new();
        for (id, port) in &interface.ports {
            signals[id] = by_name.get(&(port.name.as_str(), port.width)).copied();
            if signals[id].is_none() && id != interface.clock && id != interface.reset {
                let (name, width) = (&port.name, port.width);
                let message = format!("the hardware has no port `{name}` of {width} bits");
                return Err(Error::Wrong(Diagnostic::error(message)));
            }
        }
        Ok(Pins { device, signals, random: Random::new(seed), cycle: 0 })
    }

    pub fn name(&self, port: PortId) -> &str {
        &self.device.signals()[self.signal(port)].name
    }

    pub fn set(&mut self, port: PortId, value: &Int) {
        self.device.set(self.signal(port), value);
    }

    pub fn set_flag(&mut self, port: PortId, high: bool) {
        self.set(port, &high.into());
    }

    /// Random bits, as many as the port has.
    pub fn junk(&mut self, port: PortId) -> Int {
        self.random.bits(self.device.signals()[self.signal(port)].width)
    }

    pub fn set_junk(&mut self, port: PortId) {
        let junk = self.junk(port);
        self.set(port, &junk);
    }

    /// The bits of a port, unless some are X or Z.
    pub fn try_get(&mut self, port: PortId) -> Result<Option<Int>, Error> {
        Ok(self.device.try_get(self.signal(port))?)
    }

    pub fn get(&mut self, port: PortId) -> Result<Int, Error> {
        self.device.get(self.signal(port)).map_err(|error| match error {
            DeviceError::Unknown { .. } => self.violation(port, "has unknown bits (X or Z)"),
            other => other.into(),
        })
    }

    pub fn is_high(&mut self, port: PortId) -> Result<bool, Error> {
        Ok(!self.get(port)?.is_zero())
    }

    /// The error for a port that breaks its protocol in this cycle.
    pub fn violation(&self, port: PortId, what: &str) -> Error {
        let (name, cycle) = (self.name(port), self.cycle);
        let message = format!("the hardware breaks a protocol in cycle {cycle}: `{name}` {what}");
        Error::Wrong(Diagnostic::error(message))
    }

    fn signal(&self, port: PortId) -> Signal {
        self.signals[port].expect("only the device drives the clock and the reset")
    }
}
