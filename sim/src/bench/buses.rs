//! What the bench does on its buses before a call and after it.

use kerf_ir::Int;
use kerf_ir::interface::Content;
use kerf_ir::interpret::Value;

use super::lite::Host;
use super::{Bench, Error};

impl Bench {
    /// The name and the count of each counter, as last read over AXI4-Lite.
    pub fn counters(&self) -> Vec<(String, Int)> {
        let Some(host) = &self.control.host else { return Vec::new() };
        let counters = host.map.registers.iter().filter(|it| it.content == Content::Counter);
        counters.filter_map(|it| Some((it.name.clone(), host.value(it)?))).collect()
    }

    /// Lays out the `axi` arrays, and gives the scalars and the bases. Over AXI4-Lite it also asks
    /// for the start, which the coming edge then takes.
    pub(super) fn hand_over(&mut self, inputs: &[Value], resumes: bool) -> Result<(), Error> {
        for image in self.buses.iter_mut().flat_map(|bus| &mut bus.images).filter(|_| !resumes) {
            image.load(&self.kernel, inputs, self.stall == 0.0, &mut self.pins.random);
        }
        let value = |content| match content {
            Content::Input(param) if let Value::Scalar(value) = &inputs[param] => value.clone(),
            _ => {
                let mut images = self.buses.iter().flat_map(|bus| &bus.images);
                let image = images.find(|image| content == Content::Base(image.param));
                image.expect("an input is a scalar or a base").base.into()
            }
        };
        self.control.hold_inputs(&mut self.pins, value, resumes);
        if resumes {
            return self.finish_accesses();
        }

        self.control.host.iter_mut().for_each(Host::start);
        while let Some(host) = &mut self.control.host {
            if host.has_written_all(&mut self.pins)? {
                host.spoil_an_input(&mut self.pins);
                break;
            }
            self.wait_a_cycle()?;
        }
        Ok(())
    }

    /// Fetches the outputs of a call that has ended, if they are behind AXI4-Lite.
    pub(super) fn read_out(&mut self) -> Result<(), Error> {
        self.control.host.iter_mut().for_each(Host::read_out);
        self.finish_accesses()?;
        self.control.host.iter().try_for_each(|host| host.check_ended(&mut self.pins))
    }

    /// Memory stalls to the end of a call, even when the streams have stopped doing so.
    pub(super) fn drive_buses(&mut self) {
        self.buses.iter_mut().for_each(|bus| bus.drive(&mut self.pins, self.stall));
    }

    fn finish_accesses(&mut self) -> Result<(), Error> {
        while self.control.host.as_ref().is_some_and(Host::is_busy) {
            self.wait_a_cycle()?;
        }
        Ok(())
    }

    fn wait_a_cycle(&mut self) -> Result<(), Error> {
        self.drive(self.stall)?;
        self.finish_cycle(false).map(drop)
    }
}
