//! `start`, `busy` and `done`, and the scalars that go with them.

use kerf_ir::interface::{self, Interface, ParamPorts, PortId};
use kerf_ir::interpret::Value;
use kerf_ir::{Diagnostic, Int, Kernel, Type};

use super::pins::Pins;
use super::{Error, Seen, Timed};

pub(super) struct Control {
    ports: Option<interface::Control>,
    /// Each scalar input, with its parameter.
    inputs: Vec<(usize, PortId)>,
    outputs: Vec<Output>,
}

struct Output {
    /// `None` for the result.
    param: Option<usize>,
    port: PortId,
    ty: Type,
}

/// The bits of each scalar output at `done`.
pub(super) struct Held(Vec<Int>);

impl Control {
    pub fn new(kernel: &Kernel, interface: &Interface) -> Control {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (index, (param, ports)) in kernel.params.iter().zip(&interface.params).enumerate() {
            if let ParamPorts::Scalar { input, output } = ports {
                inputs.extend(input.map(|port| (index, port)));
                outputs.extend(output.map(|port| Output {
                    param: Some(index),
                    port,
                    ty: param.data.ty(),
                }));
            }
        }
        let result = interface.result.zip(kernel.result.as_ref());
        outputs.extend(result.map(|(port, data)| Output { param: None, port, ty: data.ty() }));
        Control { ports: interface.control, inputs, outputs }
    }

    /// Whether the kernel has `start`, `busy` and `done`.
    pub fn exists(&self) -> bool {
        self.ports.is_some()
    }

    pub fn hold_inputs(&self, pins: &mut Pins, inputs: &[Value]) {
        for &(param, port) in &self.inputs {
            let Value::Scalar(value) = &inputs[param] else { panic!("a scalar has no value") };
            pins.set(port, value);
        }
    }

    /// Outside a call, inputs may be anything.
    pub fn scramble_inputs(&self, pins: &mut Pins) {
        self.inputs.iter().for_each(|&(_, port)| pins.set_junk(port));
    }

    /// Waits out the time after reset in which a kernel refills its memories.
    pub fn await_idle(&self, pins: &mut Pins, limit: u64) -> Result<(), Error> {
        let Some(ports) = self.ports else { return Ok(()) };
        for _ in 0..=limit {
            if pins.is_high(ports.done)? {
                return Err(pins.violation(ports.done, "is high before `start`"));
            }
            if !pins.is_high(ports.busy)? {
                return Ok(());
            }
            pins.device.tick()?;
        }
        Err(Error::Limit(Diagnostic::error(format!(
            "`busy` is still high {limit} cycles after reset"
        ))))
    }

    pub fn raise_start(&self, pins: &mut Pins) {
        if let Some(ports) = self.ports {
            pins.set_flag(ports.start, true);
        }
    }

    /// Lowers `start`, except that a run with stalls sometimes raises it to see that a busy kernel
    /// takes no notice.
    pub fn drive(&self, pins: &mut Pins, stall: f64) -> Result<(), Error> {
        if let Some(ports) = self.ports {
            let is_raised = pins.random.chance(stall / 8.0) && pins.is_high(ports.busy)?;
            pins.set_flag(ports.start, is_raised);
        }
        Ok(())
    }

    /// Looks at a cycle of a call, and gives the scalar outputs if it is the last.
    pub fn sample(&self, pins: &mut Pins) -> Result<Option<Held>, Error> {
        let Some(ports) = self.ports else { return Ok(None) };
        match (pins.is_high(ports.busy)?, pins.is_high(ports.done)?) {
            (true, false) => Ok(None),
            (true, true) => Err(pins.violation(ports.busy, "is high together with `done`")),
            (false, false) => Err(pins.violation(ports.busy, "is low before `done`")),
            (false, true) => {
                let values = self.outputs.iter().map(|output| pins.get(output.port));
                Ok(Some(Held(values.collect::<Result<_, _>>()?)))
            }
        }
    }

    /// Looks at a cycle after `done`.
    pub fn check_idle(&self, pins: &mut Pins, held: &Held) -> Result<(), Error> {
        self.scramble_inputs(pins);
        for port in self.ports.iter().flat_map(|ports| [ports.done, ports.busy]) {
            if pins.is_high(port)? {
                return Err(pins.violation(port, "is high after the call has ended"));
            }
        }
        for (output, value) in self.outputs.iter().zip(&held.0) {
            if pins.get(output.port)? != *value {
                return Err(pins.violation(output.port, "changes after `done`"));
            }
        }
        Ok(())
    }

    /// Puts the scalar outputs among the parameters, and gives the result.
    pub fn deliver(&self, held: &Held, cycle: u64, params: &mut [Seen]) -> Option<Timed> {
        let mut result = None;
        for (output, bits) in self.outputs.iter().zip(&held.0) {
            let timed = Timed { value: output.ty.wrap(bits), cycle };
            match output.param {
                Some(param) => params[param] = Seen::Scalar(timed),
                None => result = Some(timed),
            }
        }
        result
    }
}
