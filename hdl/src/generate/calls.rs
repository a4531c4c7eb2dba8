//! Instances of other kernels: one for each call site, lent to whichever of its calls is active.

use std::collections::BTreeMap;

use kerf_ir::design::{Bank, CallRegion, Fifo, Region};
use kerf_ir::interface::{self, Channel, ParamPorts};
use kerf_ir::*;

use super::memories::Request;
use super::ports::Ports;
use super::streams::Offer;
use super::{Scope, Shared};
use crate::netlist::{Builder, Net};
use crate::operators::Value;

pub struct Instances<'a> {
    scope: Scope<'a>,
    call_counts: BTreeMap<(Site, KernelId), usize>,
    sites: BTreeMap<(Site, KernelId), Instance<'a>>,
}

struct Instance<'a> {
    ports: Ports<'a>,
    /// What each input pin gets while each call is active.
    inputs: BTreeMap<Net, Vec<(Net, Net)>>,
    starts: Vec<Net>,
}

impl<'a> Instances<'a> {
    pub fn new(scope: Scope<'a>) -> Instances<'a> {
        let mut call_counts = BTreeMap::new();
        Region::for_each(&scope.schedule.body, &mut |region| {
            for CallRegion { call, .. } in region.calls() {
                *call_counts.entry((call.site, call.callee)).or_default() += 1;
            }
        });
        Instances { scope, call_counts, sites: BTreeMap::new() }
    }

    pub fn finish(self) {
        let b = self.scope.b;
        for instance in self.sites.into_values() {
            if let Some(control) = instance.ports.interface.control {
                b.drive(instance.ports[control.start], b.any(instance.starts));
            }
            for (pin, choices) in instance.inputs {
                b.drive(pin, b.choose(choices));
            }
        }
    }

    fn of(&mut self, call: &Call) -> &mut Instance<'a> {
        let Scope { b, design, library, .. } = self.scope;
        self.sites.entry((call.site, call.callee)).or_insert_with(|| {
            let (name, built) =
                (&design.program.kernels[call.callee].name, &library.kernels[call.callee]);
            let pins = b.instance_at(Some(call.site), name, &library.netlist, built.module);
            Instance {
                ports: Ports::of_instance(&pins, &built.interface),
                inputs: BTreeMap::new(),
                starts: Vec::new(),
            }
        })
    }
}

/// Runs one call, and returns its finish. A callee without control never holds anything up.
pub fn call(scope: Scope, shared: &mut Shared<'_>, region: &CallRegion, go: Net) -> Net {
    let (b, call) = (scope.b, &region.call);
    let callee = &scope.design.program.kernels[call.callee];
    b.section(format!("The call of `{}` at {}.", callee.name, scope.place(region.span)));

    let is_lent =
        shared.instances.call_counts[&(call.site, call.callee)] > 1 || callee.external.is_some();
    let instance = shared.instances.of(call);
    let (active, finish) = match instance.ports.interface.control {
        None => (b.high(), go),
        Some(control) => {
            let (start, active) = (
                b.flag(format!("{}_start", callee.name)),
                b.flag(format!("{}_active", callee.name)),
            );
            let finish = b.and(active, instance.ports[control.done]);
            b.connect(start, go);
            b.connect(active, b.or(go, b.and_not(active, finish)));
            instance.starts.push(start);
            (active, finish)
        }
    };

    // An idle kernel of our own asks for nothing, so its requests need no gate.
    let gate = if is_lent { active } else { b.high() };
    let Shared { registers, memories, streams, instances, .. } = shared;
    let mut link = Link { b, instance: instances.of(call), active, gate };
    let interface = link.instance.ports.interface;
    for ((argument, param), ports) in
        call.arguments.iter().zip(&callee.params).zip(&interface.params)
    {
        match (argument, ports) {
            (Argument::Value(value), &ParamPorts::Scalar { input: Some(port), .. }) => {
                link.feed_value(port, registers.operand(*value));
            }
            (&Argument::Variable(var), &ParamPorts::Scalar { input, output: Some(output) }) => {
                input.into_iter().for_each(|port| link.feed_value(port, registers.get(var)));
                registers.set(
                    var,
                    finish,
                    Value::new(link.instance.ports[output], param.data.ty()),
                );
            }
            (Argument::Array(origin), ParamPorts::Array { banks, .. }) => {
                let Place::Word { bank, address } = origin.place else {
                    unreachable!("addresses are lowered")
                };
                let offset = registers.operand(address);
                for (index, ports) in (bank..).zip(banks) {
                    link.lend_bank(memories, Bank { array: origin.array, index }, ports, offset);
                }
            }
            (Argument::Stream(lane), ParamPorts::Stream(channels)) => {
                let first = scope.kernel.exprs.as_const(lane.index).and_then(Int::to_u32);
                for (index, channel) in
                    (first.expect("each FIFO has been selected")..).zip(channels)
                {
                    link.lend_fifo(streams, Fifo { stream: lane.stream, index }, channel, param);
                }
            }
            _ => unreachable!("each argument suits its parameter"),
        }
    }

    if let (Some(var), Some(port), Some(result)) = (call.result, interface.result, &callee.result) {
        registers.set(var, finish, Value::new(link.instance.ports[port], result.ty()));
    }
    finish
}

/// Runs calls side by side, and finishes with the last. One that shares an array or a variable
/// with an earlier one waits for that.
pub fn dataflow(scope: Scope, shared: &mut Shared<'_>, calls: &[CallRegion], go: Net) -> Net {
    let b = scope.b;
    let mut finishes: Vec<Net> = Vec::new();
    let mut last_users = BTreeMap::new();
    for (position, region) in calls.iter().enumerate() {
        let stmt = Stmt::new(region.call.clone(), region.span);
        let effects = traverse::Effects::of(std::slice::from_ref(&stmt));
        let arrays = effects.loaded.iter().map(|&array| Ok(array));
        let written = effects.assigned.iter().chain(&effects.bound).map(|&var| Err(var));
        let read = traverse::vars_read(&scope.kernel.exprs, stmt.exprs());

        let mut earlier: Vec<usize> =
            read.iter().filter_map(|&var| last_users.get(&Err(var)).copied()).collect();
        earlier
            .extend(arrays.chain(written).filter_map(|thing| last_users.insert(thing, position)));
        earlier.retain(|&other| other != position);
        let start = if earlier.is_empty() {
            go
        } else {
            join(b, earlier.iter().map(|&other| finishes[other]))
        };
        finishes.push(call(scope, shared, region, start));
    }
    if finishes.is_empty() { go } else { join(b, finishes) }
}

/// High once each of some signals has been, in this cycle or since the last time.
fn join(b: &Builder, finishes: impl IntoIterator<Item = Net>) -> Net {
    let seen: Vec<(Net, Net)> = finishes
        .into_iter()
        .map(|finish| {
            let flag = b.flag("has_finished");
            (flag, b.or(flag, finish))
        })
        .collect();
    let all = b.all(seen.iter().map(|&(_, seen)| seen));
    for (flag, seen) in seen {
        b.connect(flag, b.and_not(seen, all));
    }
    all
}

/// Joins an instance's ports to the arguments of one call.
struct Link<'a, 'b> {
    b: &'a Builder,
    instance: &'a mut Instance<'b>,
    active: Net,
    gate: Net,
}

impl Link<'_, '_> {
    fn feed(&mut self, pin: Net, value: Net) {
        self.instance.inputs.entry(pin).or_default().push((self.active, value));
    }

    fn feed_value(&mut self, port: interface::PortId, value: Value) {
        let pin = self.instance.ports[port];
        self.feed(pin, value.bits(self.b, self.b.width(pin)));
    }

    fn lend_bank(
        &mut self,
        memories: &mut super::Memories<'_>,
        bank: Bank,
        wires: &interface::Bank,
        offset: Value,
    ) {
        let (b, width) = (self.b, memories.address_width(bank));
        for (number, port) in (0..).zip(&wires.ports) {
            let pins = &self.instance.ports;
            let is_write = port.write_select.map_or(b.high(), |select| pins[select]);
            let request = Request {
                select: self.active,
                enable: b.and(self.gate, pins[port.enable]),
                address: b.add(b.resize(pins[port.address], width), offset.bits(b, width)),
                write: port.write_data.map(|word| (is_write, pins[word])),
            };
            match port.read_data {
                Some(data) => self.feed(pins[data], memories.read(bank, number, request)),
                None => memories.write(bank, number, request),
            }
        }
    }

    fn lend_fifo(
        &mut self,
        streams: &mut super::Streams<'_>,
        fifo: Fifo,
        channel: &Channel,
        param: &Param,
    ) {
        let (b, pins) = (self.b, &self.instance.ports);
        let (valid, ready) = (pins[channel.valid], pins[channel.ready]);
        if param.direction == Direction::In {
            let source = streams.source(fifo);
            source.take(b.and(self.gate, ready));
            for (pin, value) in pins.payloads(b, channel, source.data) {
                self.feed(pin, value);
            }
            self.feed(valid, b.and(self.gate, source.valid));
        } else {
            let (sink, data) =
                (streams.sink(fifo), pins.element(b, channel, param.data.ty().width));
            sink.offer(Offer { select: self.active, valid: b.and(self.gate, valid), data });
            self.feed(ready, b.and(self.gate, sink.ready));
        }
    }
}
