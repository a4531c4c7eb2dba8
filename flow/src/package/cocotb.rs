//! A cocotb test bench. The Python is the same for every kernel; what is particular to one is in
//! its vectors, as the bits on its ports.

use itertools::Itertools;
use kerf_ir::interface::{Channel, Content, MemoryPort, ParamPorts, PortDirection, PortId};
use kerf_ir::interpret::{Ending, Outputs, Value};
use kerf_ir::{Array, ArrayId, Direction, Int, ParamKind};
use kerf_sim::data::array_shape;
use serde_json::{Value as Json, json};

use super::buses::{Kind, split_stream_port};
use super::{File, Subject};

/// A call, with what the interpreter made of it.
pub struct Call {
    pub inputs: Vec<Value>,
    pub outputs: Outputs,
    /// What it takes without stalls.
    pub cycles: u64,
}

pub fn files(subject: &Subject, calls: &[Call]) -> Vec<File> {
    let mut vectors = describe(subject);
    vectors["calls"] = calls.iter().map(|call| Vectors { subject, call }.all()).collect();
    let file = |name: &str, text: &str| File { name: name.to_owned(), text: text.to_owned() };
    vec![
        file("vectors.json", &format!("{vectors}\n")),
        file("test_kernel.py", include_str!("../../templates/test_kernel.py")),
        file("Makefile", include_str!("../../templates/cocotb.mk")),
    ]
}

fn describe(subject: &Subject) -> Json {
    let interface = subject.interface;
    let buses = subject.buses().into_iter().map(|bus| {
        let kind = match bus.kind {
            Kind::StreamIn => "source",
            Kind::StreamOut => "sink",
            Kind::Lite => "lite",
            Kind::Manager => "manager",
        };
        let signals: Json =
            bus.signals.iter().map(|(signal, port)| (*signal, &*port.name)).collect();
        json!({ "name": bus.name, "kind": kind, "signals": signals })
    });
    let loose = subject.loose_ports().into_iter().map(|(_, port)| port);
    let inputs = loose.filter(|port| port.direction == PortDirection::Input);
    json!({
        "module": interface.module,
        "verilog": format!("{}.v", subject.stem),
        "clock_ps": subject.target.clock_period,
        "reset": subject.port_name(interface.reset),
        "reset_low": interface.reset_low,
        "has_control": interface.control.is_some(),
        "error": interface.error.map(|port| subject.port_name(port)),
        "inputs": inputs.map(|port| &port.name).collect_vec(),
        "buses": buses.collect_vec(),
        "banks": banks(subject),
    })
}

/// The banks of every array that has memory ports, in the order of the parameters.
fn banks(subject: &Subject) -> Vec<Json> {
    let name = |port: Option<PortId>| port.map(|port| subject.port_name(port));
    let port = |port: &MemoryPort| {
        json!({
            "address": name(Some(port.address)),
            "enable": name(Some(port.enable)),
            "write_select": name(port.write_select),
            "write_data": name(port.write_data),
            "read_data": name(port.read_data),
        })
    };
    let mut described = Vec::new();
    for (param, ports) in subject.kernel.params.iter().zip(&subject.interface.params) {
        let ParamPorts::Array { banks, latency } = ports else { continue };
        for (number, bank) in banks.iter().enumerate() {
            let name = match banks.len() {
                1 => param.name.clone(),
                _ => format!("bank {number} of {}", param.name),
            };
            let ports = bank.ports.iter().map(port).collect_vec();
            described.push(json!({ "name": name, "latency": latency, "ports": ports }));
        }
    }
    described
}

struct Vectors<'a> {
    subject: &'a Subject<'a>,
    call: &'a Call,
}

impl Vectors<'_> {
    fn all(&self) -> Json {
        let Vectors { subject, call } = *self;
        let [mut given, mut due, mut streams, mut banks, mut arrays] = [const { Vec::new() }; 5];
        let params = subject.kernel.params.iter().zip(&subject.interface.params);
        for (position, (param, ports)) in params.enumerate() {
            let (input, output) = (&call.inputs[position], &call.outputs.params[position]);
            match (param.kind, ports) {
                (ParamKind::Array(array), ParamPorts::Array { .. }) => {
                    banks.extend(self.banks(position, &subject.kernel.arrays[array]));
                }
                (ParamKind::Array(array), _) => {
                    let base = base_address(position, &subject.kernel.arrays[array]);
                    given.extend(self.scalar(Content::Base(position), &base.into()));
                    arrays.push(self.axi_array(position, array, base));
                }
                (_, ParamPorts::Stream(channels)) => {
                    let value = if param.direction == Direction::In { input } else { output };
                    let Value::Streams(lanes) = value else { unreachable!("it is a stream") };
                    streams.extend(channels.iter().zip(lanes).map(|it| self.beats(it.0, it.1)));
                }
                _ => {
                    if let Value::Scalar(value) = input {
                        given.extend(self.scalar(Content::Input(position), value));
                    }
                    if let Value::Scalar(value) = output {
                        due.extend(self.scalar(Content::Output(position), value));
                    }
                }
            }
        }
        due.extend(call.outputs.result.iter().filter_map(|it| self.scalar(Content::Result, it)));
        json!({
            "given": given,
            "due": due,
            "streams": streams,
            "banks": banks,
            "arrays": arrays,
            "starves": call.outputs.ending == Ending::Starved,
            "cycles": call.cycles,
        })
    }

    /// A value with its port, or its register under AXI4-Lite.
    fn scalar(&self, content: Content, value: &Int) -> Option<Json> {
        let interface = self.subject.interface;
        let Some(lite) = &interface.lite else {
            let port = &interface.ports[interface.port_for(content)?];
            return Some(json!({ "name": port.name, "value": bits(value, port.width) }));
        };
        let register = lite.map.registers.iter().find(|register| register.content == content)?;
        Some(json!({
            "name": register.name,
            "value": bits(value, register.ty.width),
            "offset": register.offset,
            "bytes": 4 * register.words(),
        }))
    }

    fn beats(&self, channel: &Channel, entries: &[Int]) -> Json {
        let beat = |entry: &Int| -> Json {
            let signals = channel.payloads.iter().map(|payload| {
                let port = &self.subject.interface.ports[payload.port];
                (split_stream_port(port).1, bits(&payload.port_bits(entry), port.width))
            });
            signals.collect()
        };
        entries.iter().map(beat).collect()
    }

    fn banks(&self, position: usize, array: &Array) -> Vec<Json> {
        let shape = array_shape(self.subject.kernel, array, &self.call.inputs);
        let bank = |bank| {
            let addresses = 0..array.bank_shape(bank, &shape).iter().product();
            let elements = addresses.filter_map(|address| array.element_at(bank, address, &shape));
            self.contents(position, array, &elements.collect_vec())
        };
        (0..array.bank_count()).map(bank).collect()
    }

    fn axi_array(&self, position: usize, id: ArrayId, base: u64) -> Json {
        let Subject { kernel, interface, .. } = self.subject;
        let array = &kernel.arrays[id];
        let elements = 0..array_shape(kernel, array, &self.call.inputs).iter().product();
        let manager = interface.managers.iter().position(|it| it.bundle.arrays.contains(&id));
        json!({
            "name": kernel.params[position].name,
            "manager": manager,
            "base": base,
            "element_bytes": array.element_bytes(),
            "element_bits": array.element.width,
            "contents": self.contents(position, array, &elements.collect_vec()),
        })
    }

    /// Some elements before the call and after it. Null is one that is not given, or not written.
    fn contents(&self, position: usize, array: &Array, elements: &[u64]) -> Json {
        let pick = |value: &Value| -> Json {
            let element = |&at: &u64| match value {
                Value::Array(all) => Some(bits(all[at as usize].as_ref()?, array.element.width)),
                _ => None,
            };
            elements.iter().map(element).collect()
        };
        let (input, output) = (&self.call.inputs[position], &self.call.outputs.params[position]);
        json!({ "before": pick(input), "after": pick(output) })
    }
}

/// Above 4 GiB, far from the other arrays, and one element short of a page's end.
fn base_address(position: usize, array: &Array) -> u64 {
    ((position as u64 + 1) << 44) - u64::from(array.element_bytes())
}

fn bits(value: &Int, width: u32) -> Json {
    value.low_bits(width).to_string().parse().expect("an integer is JSON")
}
