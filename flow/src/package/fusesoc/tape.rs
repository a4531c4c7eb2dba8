//! Records what a test bench does to a device's ports.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use kerf_ir::Int;
use kerf_ir::interface::{Interface, Port, PortDirection, PortId};
use kerf_sim::device::{Device, DeviceError, Signal, Signals};

/// The lines that `replay.v.in` reads.
#[derive(Clone, Default)]
pub struct Tape(Rc<RefCell<String>>);

#[derive(Clone, Copy)]
enum Action {
    Set,
    Check,
    Edge,
    End,
}

struct Recorder {
    device: Box<dyn Device>,
    tape: Tape,
    ports: HashMap<Signal, (PortId, Port)>,
    reset: PortId,
    reset_low: bool,
    inputs: HashMap<PortId, Int>,
}

impl Tape {
    /// The same device, with all that is done to it going on this tape.
    pub fn record(&self, device: Box<dyn Device>, interface: &Interface) -> Box<dyn Device> {
        let signal = |port: &Port| device.signals().port(&port.name);
        let ports = interface.ports.iter();
        let ports = ports.filter_map(|(id, port)| Some((signal(port)?, (id, port.clone()))));
        Box::new(Recorder {
            ports: ports.collect(),
            device,
            tape: self.clone(),
            reset: interface.reset,
            reset_low: interface.reset_low,
            inputs: HashMap::new(),
        })
    }

    pub(super) fn text(&self) -> String {
        format!("{}{} 0 0\n", self.0.borrow(), Action::End as u8)
    }

    fn add(&self, action: Action, port: u32, value: &Int) {
        *self.0.borrow_mut() += &format!("{} {port} {value:x}\n", action as u8);
    }
}

impl Recorder {
    fn note_input(&mut self, port: PortId, bits: Int) {
        if self.inputs.get(&port) != Some(&bits) {
            self.tape.add(Action::Set, port.as_u32(), &bits);
            self.inputs.insert(port, bits);
        }
    }
}

impl Device for Recorder {
    fn signals(&self) -> &Signals {
        self.device.signals()
    }

    fn set(&mut self, input: Signal, value: &Int) {
        let (id, port) = &self.ports[&input];
        self.note_input(*id, value.low_bits(port.width));
        self.device.set(input, value);
    }

    fn set_reset(&mut self, asserted: bool) {
        self.note_input(self.reset, u32::from(asserted != self.reset_low).into());
        self.device.set_reset(asserted);
    }

    /// A value that is allowed to be unknown is not one to check.
    fn try_get(&mut self, signal: Signal) -> Result<Option<Int>, DeviceError> {
        self.device.try_get(signal)
    }

    fn get(&mut self, signal: Signal) -> Result<Int, DeviceError> {
        let value = self.device.get(signal)?;
        if let Some((id, Port { direction: PortDirection::Output, .. })) = self.ports.get(&signal) {
            self.tape.add(Action::Check, id.as_u32(), &value);
        }
        Ok(value)
    }

    fn tick(&mut self) -> Result<(), DeviceError> {
        self.tape.add(Action::Edge, 0, &Int::ZERO);
        self.device.tick()
    }
}
