//! VCD waveforms, written alike for every simulator by watching its signals.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use kerf_hdl::netlist::Netlist;
use kerf_hdl::verilog::Names;
use kerf_ir::Int;

use super::{Device, DeviceError, Role, Signal, SignalData, Signals};

/// In nanoseconds, whatever clock the design is meant for.
const PERIOD: u64 = 10;

const CLOCK: &str = "!";
const RESET: &str = "\"";

/// A device that writes down each cycle before it ticks. A cycle is drawn from one rising edge
/// to the next, with the values that the second one samples.
pub struct Recorder {
    device: Box<dyn Device>,
    traces: Vec<Trace>,
    file: BufWriter<File>,
    path: PathBuf,
    time: u64,
    reset: bool,
    reset_low: bool,
}

struct Trace {
    signal: Signal,
    code: String,
    /// What was last written, if anything was.
    last: Option<Option<Int>>,
}

impl Recorder {
    pub fn new(
        device: Box<dyn Device>,
        netlist: &Netlist,
        path: &Path,
    ) -> Result<Recorder, DeviceError> {
        // A probe's net is among the inner ones.
        let shown =
            device.signals().iter().filter(|(_, data)| !matches!(data.role, Role::Probe(_)));
        let trace = |(index, (signal, _))| Trace { signal, code: code(index + 2), last: None };
        let traces = shown.enumerate().map(trace).collect_vec();

        let mut file = BufWriter::new(File::create(path).map_err(DeviceError::at(path))?);
        let header = header(netlist, device.signals(), &traces);
        file.write_all(header.as_bytes()).map_err(DeviceError::at(path))?;
        let (path, reset_low) = (path.to_path_buf(), netlist.reset_low);
        Ok(Recorder { device, traces, file, path, time: 0, reset: false, reset_low })
    }

    fn record_cycle(&mut self) -> Result<(), DeviceError> {
        let reset = u8::from(self.reset != self.reset_low);
        let mut text = format!("#{}\n1{CLOCK}\n{reset}{RESET}\n", self.time);
        for trace in &mut self.traces {
            let value = self.device.try_get(trace.signal)?;
            if trace.last.as_ref() != Some(&value) {
                let width = self.device.signals()[trace.signal].width;
                text += &change(value.as_ref(), width, &trace.code);
                trace.last = Some(value);
            }
        }
        text += &format!("#{}\n0{CLOCK}\n", self.time + PERIOD / 2);
        self.time += PERIOD;
        self.file.write_all(text.as_bytes()).map_err(DeviceError::at(&self.path))
    }
}

impl Device for Recorder {
    fn signals(&self) -> &Signals {
        self.device.signals()
    }

    fn set(&mut self, input: Signal, value: &Int) {
        self.device.set(input, value);
    }

    fn set_reset(&mut self, asserted: bool) {
        self.reset = asserted;
        self.device.set_reset(asserted);
    }

    fn try_get(&mut self, signal: Signal) -> Result<Option<Int>, DeviceError> {
        self.device.try_get(signal)
    }

    fn tick(&mut self) -> Result<(), DeviceError> {
        self.record_cycle()?;
        self.device.tick()
    }

    fn finish(&mut self) -> Result<(), DeviceError> {
        self.record_cycle()?;
        self.file.flush().map_err(DeviceError::at(&self.path))
    }
}

/// Declares the traces, which come in the order of a walk down the hierarchy.
fn header(netlist: &Netlist, signals: &Signals, traces: &[Trace]) -> String {
    const LEAVE: &str = "$upscope $end\n";
    let enter = |name: &str| format!("$scope module {name} $end\n");
    let names = Names::of(netlist);

    let mut text = format!("$timescale 1ns $end\n{}", enter(&netlist.top().name));
    text += &format!("$var wire 1 {CLOCK} clk $end\n");
    text += &format!("$var wire 1 {RESET} {} $end\n", netlist.reset_name());
    let mut open: Vec<&str> = Vec::new();
    for trace in traces {
        let data @ SignalData { name, width, .. } = &signals[trace.signal];
        let (scope, _) = data.scope(netlist, &names);
        let shared = open.iter().zip(&scope).take_while(|(a, b)| a == b).count();
        text += &LEAVE.repeat(open.len() - shared);
        text.extend(scope[shared..].iter().map(|name| enter(name)));
        text += &format!("$var wire {width} {} {name} $end\n", trace.code);
        open = scope;
    }
    text + &LEAVE.repeat(open.len() + 1) + "$enddefinitions $end\n"
}

/// A number in base 94, written with the printable characters.
fn code(index: usize) -> String {
    let quotients = std::iter::successors(Some(index), |rest| Some(rest / 94).filter(|&n| n > 0));
    quotients.map(|rest| char::from(b'!' + (rest % 94) as u8)).collect()
}

fn change(value: Option<&Int>, width: u32, code: &str) -> String {
    let digits: String = match value {
        Some(value) => {
            let bits = (0..value.bit_length().max(1)).rev();
            bits.map(|index| if value.bit(index) { '1' } else { '0' }).collect()
        }
        None => "x".into(),
    };
    if width == 1 { format!("{digits}{code}\n") } else { format!("b{digits} {code}\n") }
}
