//! The test bench: the world around a kernel's module, the same for every simulator.
//!
//! It gives the hardware no more than the port protocols promise (junk stands wherever a value is
//! not due), and holds the hardware to all that they ask.

mod compare;
mod control;
mod memory;
mod pins;
mod probes;
mod stream;
#[cfg(test)]
mod tests;

use kerf_ir::interface::{Interface, ParamPorts};
use kerf_ir::interpret::{Ending, Outputs, Value};
use kerf_ir::{Diagnostic, Direction, Int, Kernel, KernelId, ParamKind, Program};

pub use compare::compare;

use self::control::{Control, Held};
use self::memory::Memory;
use self::pins::Pins;
use self::stream::{Sink, Source};
use crate::device::{Device, DeviceError};

/// The fewest cycles without movement after which a starved kernel is taken to have no more to
/// put out.
const GRACE_CYCLES: u64 = 256;

/// The cycles after `done` in which the kernel must stay idle and hold its outputs.
const IDLE_CYCLES: u64 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The chance, below 1, that a stream withholds `valid` or `ready` in a cycle.
    pub stall: f64,
    pub seed: u64,
}

#[derive(Debug)]
pub enum Error {
    Device(DeviceError),
    /// The hardware broke a protocol, or differs from the interpreter.
    Wrong(Diagnostic),
    /// The call reached its limit of cycles.
    Limit(Diagnostic),
}

/// A value that the hardware put out, and the cycle in which it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timed {
    pub value: Int,
    pub cycle: u64,
}

/// What the hardware put out for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    Scalar(Timed),
    /// The last write to each element of an array of this shape. Cycle 0 stands for the input.
    Array(Vec<Option<Timed>>, Vec<u64>),
    Streams(Vec<Vec<Timed>>),
}

/// What the hardware did in one call.
#[derive(Clone, Debug)]
pub struct Observed {
    pub params: Vec<Seen>,
    pub result: Option<Timed>,
    pub stop: Stop,
    /// As the port protocol counts them.
    pub cycles: u64,
}

/// Why the bench ended a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    /// Nothing that was due is missing, and nothing moves.
    Quiet,
    /// A stream put out more than was due.
    Surplus,
    /// The limit of cycles was reached, with the hardware in the state that this describes.
    Limit(Diagnostic),
}

pub struct Bench {
    kernel: Kernel,
    pins: Pins,
    control: Control,
    memories: Vec<Memory>,
    sources: Vec<Source>,
    sinks: Vec<Sink>,
    stall: f64,
    /// Whether some kernel has no control, and so may write to a stream after `done`.
    runs_freely: bool,
    /// Whether the last call left the kernel waiting for input.
    is_starved: bool,
}

/// When streams have moved in a call.
#[derive(Default)]
struct Movement {
    last: u64,
    longest_gap: u64,
}

impl Bench {
    /// Resets the device. `program` is the one after every pass, whose arrays have their layouts.
    pub fn new(
        device: Box<dyn Device>,
        program: &Program,
        top: KernelId,
        interface: &Interface,
        options: Options,
    ) -> Result<Bench, Error> {
        let kernel = &program.kernels[top];
        let mut bench = Bench {
            kernel: kernel.clone(),
            pins: Pins::new(device, interface, options.seed)?,
            control: Control::new(kernel, interface),
            memories: Vec::new(),
            sources: Vec::new(),
            sinks: Vec::new(),
            stall: options.stall,
            runs_freely: !program.kernels.values().all(Kernel::has_control),
            is_starved: false,
        };
        for (index, ports) in interface.params.iter().enumerate() {
            bench.attach(index, ports);
        }
        bench.control.scramble_inputs(&mut bench.pins);
        bench.pins.device.reset()?;
        Ok(bench)
    }

    /// Runs one call for at most `limit` cycles, and compares it with the interpreter's outputs.
    /// Gives the cycles that it took.
    pub fn check(&mut self, inputs: &[Value], wanted: &Outputs, limit: u64) -> Result<u64, Error> {
        let observed = self.call(inputs, Some(wanted), limit)?;
        compare(&self.kernel, &observed, wanted)?;
        Ok(observed.cycles)
    }

    /// Runs one call. `due` tells how much output to wait for; without it, a call ends at `done`
    /// or when the streams have gone quiet.
    pub fn call(
        &mut self,
        inputs: &[Value],
        due: Option<&Outputs>,
        limit: u64,
    ) -> Result<Observed, Error> {
        self.begin(inputs, limit)?;

        let mut movement = Movement::default();
        let mut done: Option<(u64, Held)> = None;
        let stop = loop {
            if self.pins.cycle >= limit {
                break Stop::Limit(self.describe_limit(limit)?);
            }
            self.pins.cycle += 1;
            let cycle = self.pins.cycle;

            // Once the hardware has nothing more to do, stalls could only hide surplus output.
            let complete = due.is_none_or(|due| self.sinks.iter().all(|sink| sink.has_all(due)));
            let is_draining = due.is_some() && complete && !self.has_input();
            self.drive(if is_draining { 0.0 } else { self.stall })?;
            if let Some((_, held)) = &done {
                self.control.check_idle(&mut self.pins, held)?;
            } else if let Some(held) = self.control.sample(&mut self.pins)? {
                self.check_drained()?;
                done = Some((cycle, held));
            }
            if self.finish_cycle(done.is_some())? {
                movement.record(cycle);
            }

            if due.is_some_and(|due| self.sinks.iter().any(|sink| sink.has_surplus(due))) {
                break Stop::Surplus;
            }
            let is_quiet = complete && movement.is_quiet(cycle);
            let may_starve = due.is_none_or(|due| due.ending == Ending::Starved);
            match &done {
                Some(_) if self.runs_freely && !is_quiet => {}
                Some((at, _)) if cycle >= at + IDLE_CYCLES => break Stop::Done,
                None if is_quiet
                    && (may_starve || !self.control.exists())
                    && self.has_starved()? =>
                {
                    break Stop::Quiet;
                }
                _ => {}
            }
        };

        self.is_starved = done.is_none();
        Ok(self.observed(stop, done, movement.last))
    }

    /// Completes the waveform, if there is one.
    pub fn finish(&mut self) -> Result<(), Error> {
        Ok(self.pins.device.finish()?)
    }

    fn attach(&mut self, index: usize, ports: &ParamPorts) {
        let param = &self.kernel.params[index];
        match (ports, param.kind) {
            (ParamPorts::Array { banks, latency }, ParamKind::Array(array)) => {
                let array = self.kernel.arrays[array].clone();
                self.memories.push(Memory::new(index, array, banks, *latency));
            }
            (ParamPorts::Stream(channels), _) => {
                for (lane, channel) in channels.iter().cloned().enumerate() {
                    match param.direction {
                        Direction::In => self.sources.push(Source::new(index, lane, channel)),
                        _ => self.sinks.push(Sink::new(index, lane, channel, param.data.ty())),
                    }
                }
            }
            _ => {}
        }
    }

    /// Hands over the inputs, and starts the kernel unless it is running already.
    fn begin(&mut self, inputs: &[Value], limit: u64) -> Result<(), Error> {
        self.pins.cycle = 0;
        let starts = self.control.exists() && !self.is_starved;
        if starts {
            self.control.await_idle(&mut self.pins, limit)?;
        }

        self.sources.iter_mut().for_each(|source| source.supply(inputs));
        if !self.is_starved {
            self.control.hold_inputs(&mut self.pins, inputs);
            self.memories.iter_mut().for_each(|memory| memory.load(&self.kernel, inputs));
        }

        if starts {
            self.drive(self.stall)?;
            self.control.raise_start(&mut self.pins);
            self.finish_cycle(false)?;
        }
        Ok(())
    }

    /// Sets the inputs for the coming edge.
    fn drive(&mut self, stall: f64) -> Result<(), Error> {
        let pins = &mut self.pins;
        self.control.drive(pins, stall)?;
        self.sources.iter_mut().for_each(|source| source.drive(pins, stall));
        self.sinks.iter_mut().for_each(|sink| sink.drive(pins, stall));
        self.memories.iter_mut().for_each(|memory| memory.drive(pins));
        memory::answer_at_once(&self.memories, pins)
    }

    /// Takes in what happens at the coming edge, and makes that edge. Tells if a stream moved.
    fn finish_cycle(&mut self, is_over: bool) -> Result<bool, Error> {
        let pins = &mut self.pins;
        let mut moved = false;
        for source in &mut self.sources {
            moved |= source.sample(pins)?;
        }
        for sink in &mut self.sinks {
            moved |= sink.sample(pins)?;
        }
        for memory in &mut self.memories {
            memory.sample(pins, is_over)?;
        }
        pins.device.tick()?;
        Ok(moved)
    }

    /// `done` comes after the last write, to a stream as well.
    fn check_drained(&mut self) -> Result<(), Error> {
        if !self.runs_freely {
            self.sinks.iter().try_for_each(|sink| sink.check_empty(&mut self.pins))?;
        }
        Ok(())
    }

    fn has_input(&self) -> bool {
        self.sources.iter().any(|source| source.remaining() > 0)
    }

    /// Whether a quiet kernel has stopped for want of input, and is not just slow.
    fn has_starved(&mut self) -> Result<bool, Error> {
        Ok(!self.has_input() || probes::is_waiting_for_input(&mut self.pins)?.unwrap_or(true))
    }

    fn describe_limit(&mut self, limit: u64) -> Result<Diagnostic, Error> {
        let name = &self.kernel.name;
        let mut diagnostic =
            Diagnostic::error(format!("`{name}` has not ended after {limit} cycles"));
        for source in self.sources.iter().filter(|source| source.remaining() > 0) {
            let (port, count) = (self.pins.name(source.channel.ready), source.remaining());
            diagnostic = diagnostic.note(format!("{count} entries are waiting for `{port}`"));
        }
        probes::describe_waits(&mut self.pins, diagnostic)
    }

    fn observed(&mut self, stop: Stop, done: Option<(u64, Held)>, last_move: u64) -> Observed {
        let mut params = vec![Seen::Nothing; self.kernel.params.len()];
        for memory in &self.memories {
            if self.kernel.params[memory.param].direction != Direction::In {
                params[memory.param] = memory.contents();
            }
        }
        for lanes in self.sinks.chunk_by_mut(|a, b| a.param == b.param) {
            let param = lanes[0].param;
            params[param] = Seen::Streams(lanes.iter_mut().map(Sink::take).collect());
        }

        let Some((cycles, held)) = done else {
            return Observed { params, result: None, stop, cycles: last_move };
        };
        let result = self.control.deliver(held, cycles, &mut params);
        Observed { params, result, stop, cycles }
    }
}

impl Movement {
    fn record(&mut self, cycle: u64) {
        self.longest_gap = self.longest_gap.max(cycle - self.last);
        self.last = cycle;
    }

    fn is_quiet(&self, cycle: u64) -> bool {
        cycle - self.last >= GRACE_CYCLES + 2 * self.longest_gap
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Error {
        Error::Device(error)
    }
}
