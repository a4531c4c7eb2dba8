//! A netlist running in a simulator, seen from its ports.

mod builtin;
mod error;
mod harness;
mod icarus;
mod signals;
mod tool;
mod verilator;
mod wave;

use std::fmt;
use std::path::PathBuf;

use kerf_hdl::netlist::Netlist;
use kerf_ir::Int;

use self::tool::Tool;

pub use error::DeviceError;
pub use signals::{Role, Signal, SignalData, Signals};

#[derive(Clone, Debug)]
pub struct Options {
    pub simulator: Simulator,
    /// Chooses the junk in whatever has no reset. Icarus has X there.
    pub seed: u64,
    /// Where to write a VCD waveform of every named net.
    pub wave: Option<PathBuf>,
}

/// Loads a netlist into a simulator.
pub fn open(netlist: &Netlist, options: &Options) -> Result<Box<dyn Device>, DeviceError> {
    let mut signals = Signals::of(netlist);
    if options.wave.is_some() {
        signals.add_inner_nets(netlist);
    }
    // Outside tools would hang on a loop, or blame themselves, so it is looked for in every case.
    let flat = builtin::Flat::of(netlist, &signals)?;
    let device: Box<dyn Device> = match options.simulator {
        Simulator::Builtin => Box::new(builtin::Builtin::new(&flat, signals, options.seed)),
        Simulator::Verilator => {
            Box::new(verilator::Verilator::new(netlist, signals, options.seed)?)
        }
        Simulator::Icarus => Box::new(icarus::Icarus::new(netlist, signals)?),
    };
    match &options.wave {
        Some(path) => Ok(Box::new(wave::Recorder::new(device, netlist, path)?)),
        None => Ok(device),
    }
}

/// Hardware that a test bench drives: set inputs, read outputs and probes, tick, and again.
///
/// Inputs start at zero and keep their values. Logic settles by itself before each read, so inputs
/// may be set again after a read in the same cycle. A device starts full of junk, and must be
/// [reset](Device::reset).
pub trait Device {
    fn signals(&self) -> &Signals;

    /// Gives an input the low bits of a value.
    fn set(&mut self, input: Signal, value: &Int);

    /// Asserts or releases the reset, whatever its polarity.
    fn set_reset(&mut self, asserted: bool);

    /// The bits of any signal as an unsigned value, or `None` if some are X or Z.
    fn try_get(&mut self, signal: Signal) -> Result<Option<Int>, DeviceError>;

    /// One rising edge of the clock.
    fn tick(&mut self) -> Result<(), DeviceError>;

    /// Completes the waveform, if there is one.
    fn finish(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }

    /// The bits of a signal that must be known.
    fn get(&mut self, signal: Signal) -> Result<Int, DeviceError> {
        let value = self.try_get(signal)?;
        value.ok_or_else(|| DeviceError::Unknown { signal: self.signals()[signal].name.clone() })
    }

    fn is_high(&mut self, signal: Signal) -> Result<bool, DeviceError> {
        Ok(!self.get(signal)?.is_zero())
    }

    /// Holds the reset for one edge.
    fn reset(&mut self) -> Result<(), DeviceError> {
        self.set_reset(true);
        self.tick()?;
        self.set_reset(false);
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simulator {
    Builtin,
    Verilator,
    Icarus,
}

impl Simulator {
    /// Whether the programs that it needs are on the path.
    pub fn is_installed(self) -> bool {
        match self {
            Simulator::Builtin => true,
            Simulator::Verilator => [Tool::verilator(), Tool::compiler()].iter().all(Tool::exists),
            Simulator::Icarus => [Tool::iverilog(), Tool::vvp()].iter().all(Tool::exists),
        }
    }
}

impl fmt::Display for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Simulator::Builtin => "builtin",
            Simulator::Verilator => "verilator",
            Simulator::Icarus => "icarus",
        })
    }
}
