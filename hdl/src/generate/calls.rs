//! Instances of other kernels: one for each call site, lent to whichever of its calls is active.

use std::collections::BTreeMap;

use itertools::izip;
use kerf_ir::design::{Bank, CallRegion, Fifo, Region};
use kerf_ir::interface::{self, Channel, ParamPorts};
use kerf_ir::*;

use super::memories::{Buffer, Request};
use super::ports::Ports;
use super::registers::Registers;
use super::streams::Offer;
use super::{Scope, Shared};
use crate::netlist::{Builder, Net, Pins};
use crate::operators::Value;

pub struct Instances<'a> {
    scope: Scope<'a>,
    call_counts: BTreeMap<(Site, KernelId), usize>,
    sites: BTreeMap<(Site, KernelId), Instance<'a>>,
}

struct Instance<'a> {
    ports: Ports<'a>,
    pins: Pins,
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

    pub fn finish(self, counters: &mut super::Counters<'_>) {
        let Scope { b, design, library, .. } = self.scope;
        for ((_, callee), instance) in self.sites {
            let names = library.kernels[callee].counters.as_deref();
            counters.adopt(&design.program.kernels[callee].name, &instance.pins, names);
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
                pins,
                inputs: BTreeMap::new(),
                starts: Vec::new(),
            }
        })
    }
}

/// Where a call's arguments come from, if not from the caller's registers and first ports.
#[derive(Default)]
pub struct Wiring {
    pub values: BTreeMap<VarId, Value>,
    pub first_ports: BTreeMap<ArrayId, u32>,
    /// For an array with two buffers, whether the call uses the second.
    pub buffers: BTreeMap<ArrayId, Net>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub start: Net,
    /// High while the callee needs its arguments.
    pub active: Net,
}

pub struct Ended {
    pub finish: Net,
    /// What the call gives to variables, while `finish` is high.
    pub outputs: BTreeMap<VarId, Value>,
}

/// Runs one call, and returns its finish.
pub fn call(
    scope: Scope,
    shared: &mut Shared<'_>,
    region: &CallRegion,
    wiring: Wiring,
    go: Net,
) -> Net {
    let (b, name) = (scope.b, enter_section(scope, region));
    let start = b.flag(format!("{name}_start"));
    b.connect(start, go);
    if !scope.design.program.kernels[region.call.callee].has_control() {
        return set_free(scope, shared, region, wiring, start).unwrap_or(go);
    }

    let active = b.flag(format!("{name}_active"));
    let Ended { finish, outputs } =
        connect(scope, shared, region, &wiring, Timing { start, active });
    b.connect(active, b.or(go, b.and_not(active, finish)));
    outputs.into_iter().for_each(|(var, value)| shared.registers.set(var, finish, value));
    finish
}

/// Returns the callee's name.
pub fn enter_section<'a>(scope: Scope<'a>, region: &CallRegion) -> &'a str {
    let name = &scope.design.program.kernels[region.call.callee].name;
    scope.b.section(format!("The call of `{name}` at {}.", scope.place(region.span)));
    name
}

/// Connects a callee without control. On constants it runs from reset. Otherwise it runs from the
/// first `start`, which is returned, and keeps the arguments that it had then.
fn set_free(
    scope: Scope,
    shared: &mut Shared<'_>,
    region: &CallRegion,
    mut wiring: Wiring,
    start: Net,
) -> Option<Net> {
    let Scope { b, kernel, design, .. } = scope;
    let vars = region.call.vars_in(&design.program, kernel);
    if vars.is_empty() {
        connect(scope, shared, region, &wiring, Timing { start: b.high(), active: b.high() });
        return None;
    }

    let has_started = b.flag("has_started");
    b.connect_when(has_started, start, b.high());
    // The inputs of a caller without control are there for ever, and may be followed.
    for var in vars.into_iter().filter(|&var| kernel.has_control() || !kernel.is_input(var)) {
        let value = shared.registers.variable(var);
        let held = b.delay("argument", b.not(has_started), value.net);
        wiring.values.insert(var, Value::new(b.mux(has_started, held, value.net), value.ty));
    }
    connect(scope, shared, region, &wiring, Timing { start, active: b.or(start, has_started) });
    Some(start)
}

/// Joins a call's instance to its arguments.
pub fn connect(
    scope: Scope,
    shared: &mut Shared<'_>,
    CallRegion { call, .. }: &CallRegion,
    wiring: &Wiring,
    Timing { start, active }: Timing,
) -> Ended {
    let (b, callee) = (scope.b, &scope.design.program.kernels[call.callee]);
    let Shared { registers, memories, streams, instances, .. } = shared;
    // An idle kernel of our own asks for nothing, so its requests need no gate.
    let is_lent = instances.call_counts[&(call.site, call.callee)] > 1 || callee.external.is_some();
    let gate = if is_lent { active } else { b.high() };
    let mut link = Link { b, instance: instances.of(call), wiring, active, gate };
    link.instance.starts.push(start);

    let interface = link.instance.ports.interface;
    let mut outputs = BTreeMap::new();
    for (argument, param, ports) in izip!(&call.arguments, &callee.params, &interface.params) {
        match (argument, ports) {
            (&Argument::Value(value), &ParamPorts::Scalar { input: Some(port), .. }) => {
                link.feed_value(port, wiring.operand(scope, registers, value));
            }
            (&Argument::Variable(var), &ParamPorts::Scalar { input, output: Some(output) }) => {
                if let Some(port) = input {
                    link.feed_value(port, wiring.variable(registers, var));
                }
                outputs.insert(var, Value::new(link.instance.ports[output], param.data.ty()));
            }
            (Argument::Array(origin), ParamPorts::Array { banks, .. }) => {
                let Place::Word { bank, address } = origin.place else {
                    unreachable!("addresses are lowered")
                };
                let offset = wiring.operand(scope, registers, address);
                for (index, ports) in (bank..).zip(banks) {
                    link.lend_bank(memories, Bank { array: origin.array, index }, ports, offset);
                }
            }
            (Argument::Array(_), ParamPorts::Axi { .. }) => {}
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

    let pins = &link.instance.ports;
    if let (Some(var), Some(port), Some(result)) = (call.result, interface.result, &callee.result) {
        outputs.insert(var, Value::new(pins[port], result.ty()));
    }
    let done = interface.control.map_or(b.low(), |control| pins[control.done]);
    Ended { finish: b.and(active, done), outputs }
}

impl Wiring {
    fn operand(&self, scope: Scope, registers: &mut Registers<'_>, expr: ExprId) -> Value {
        match &scope.kernel.exprs[expr] {
            Expr::Const(value) => Value::constant(scope.b, value),
            &Expr::Var(var) => self.variable(registers, var),
            Expr::Apply(..) => unreachable!("each operator has been bound to a variable"),
        }
    }

    fn variable(&self, registers: &mut Registers<'_>, var: VarId) -> Value {
        self.values.get(&var).copied().unwrap_or_else(|| registers.variable(var))
    }
}

/// Joins an instance's ports to the arguments of one call.
struct Link<'a, 'b> {
    b: &'a Builder,
    instance: &'a mut Instance<'b>,
    wiring: &'a Wiring,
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
        let first = self.wiring.first_ports.get(&bank.array).copied().unwrap_or(0);
        let buffers = match self.wiring.buffers.get(&bank.array) {
            Some(&is_second) => {
                vec![(Buffer::First, b.not(is_second)), (Buffer::Second, is_second)]
            }
            None => vec![(Buffer::First, b.high())],
        };
        for (number, port) in (first..).zip(&wires.ports) {
            let pins = &self.instance.ports;
            let is_write = port.write_select.map_or(b.high(), |select| pins[select]);
            let mut answers = Vec::new();
            for &(buffer, is_used) in &buffers {
                let request = Request {
                    buffer,
                    select: b.and(self.active, is_used),
                    enable: b.all([self.gate, is_used, pins[port.enable]]),
                    address: b.add(b.resize(pins[port.address], width), offset.bits(b, width)),
                    write: port.write_data.map(|word| (is_write, pins[word])),
                };
                match port.read_data {
                    Some(_) => answers.push((is_used, memories.read(bank, number, request))),
                    None => memories.write(bank, number, request),
                }
            }
            if let Some(data) = port.read_data {
                self.feed(pins[data], b.choose(answers));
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
