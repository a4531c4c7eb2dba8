//! The variables that live from one region, or one iteration, to the next.

use kerf_ir::interface::ParamPorts;
use kerf_ir::{ParamKind, SecondaryMap, VarId, VarKind};

use super::Scope;
use crate::netlist::Net;
use crate::operators::Value;

const SECTION: &str = "Variables.";

pub struct Registers<'a> {
    scope: Scope<'a>,
    inputs: SecondaryMap<VarId, Option<Net>>,
    nets: SecondaryMap<VarId, Option<Net>>,
    /// Writes that take no cycle of their own: the register, the enable and the value.
    instant: Vec<[Net; 3]>,
}

impl<'a> Registers<'a> {
    pub fn new(scope: Scope<'a>) -> Registers<'a> {
        let mut inputs = SecondaryMap::new();
        for (param, ports) in scope.kernel.params.iter().zip(&scope.ports.interface.params) {
            if let (
                ParamKind::Scalar(var) | ParamKind::Size(var),
                ParamPorts::Scalar { input, .. },
            ) = (param.kind, ports)
            {
                inputs[var] = input.map(|port| scope.ports[port]);
            }
        }
        Registers { scope, inputs, nets: SecondaryMap::new(), instant: Vec::new() }
    }

    /// What the caller passes for a parameter.
    pub fn input(&self, var: VarId) -> Value {
        Value::new(self.inputs[var].expect("it has an input port"), self.scope.kernel.vars[var].ty)
    }

    pub fn get(&mut self, var: VarId) -> Value {
        let (b, variable) = (self.scope.b, &self.scope.kernel.vars[var]);
        let net = *self.nets[var].get_or_insert_with(|| {
            let reset = match &variable.kind {
                VarKind::Static(value) => Some(value.clone()),
                VarKind::Mutable | VarKind::Immutable => None,
            };
            let name = if variable.name.is_empty() { "saved" } else { &variable.name };
            let section = b.section(SECTION);
            let register = b.register(name, variable.ty.width, reset);
            b.resume(section);
            b.locate(variable.span, register)
        });
        Value::new(net, variable.ty)
    }

    /// The value of an input or a register, between graphs.
    pub fn variable(&mut self, var: VarId) -> Value {
        if self.scope.kernel.is_input(var) { self.input(var) } else { self.get(var) }
    }

    /// Of the writes at one edge, the last that was made wins.
    pub fn set(&mut self, var: VarId, enable: Net, value: Value) {
        let (b, register) = (self.scope.b, self.get(var));
        b.connect_when(register.net, enable, value.bits(b, register.ty.width));
    }

    /// A write at the edge where the region before it finishes, which it therefore overrides.
    pub fn set_instantly(&mut self, var: VarId, enable: Net, value: Value) {
        let register = self.get(var);
        self.instant.push([register.net, enable, value.bits(self.scope.b, register.ty.width)]);
    }

    pub fn finish(mut self) {
        let Scope { b, kernel, ports, schedule, .. } = self.scope;
        b.section(SECTION);
        for [register, enable, value] in std::mem::take(&mut self.instant) {
            b.connect_when(register, enable, value);
        }

        let mut outputs =
            Vec::from_iter(ports.interface.result.map(|port| (port, schedule.result)));
        for (param, param_ports) in kernel.params.iter().zip(&ports.interface.params) {
            if let (ParamKind::Scalar(var), &ParamPorts::Scalar { output: Some(port), .. }) =
                (param.kind, param_ports)
                && kernel.live_params().all(|(_, stream)| kernel.live_var(stream) != Some(var))
            {
                outputs.push((port, Some(var)));
            }
        }
        for (port, var) in outputs {
            // A kernel that never returns has no result.
            let width = b.width(ports[port]);
            b.drive(
                ports[port],
                var.map_or(b.constant(0, width), |var| self.get(var).bits(b, width)),
            );
        }
    }
}
