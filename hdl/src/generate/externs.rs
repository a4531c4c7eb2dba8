//! The modules that stand for someone else's Verilog.
//!
//! An `extern kernel`'s model is compiled like any kernel. An `extern fn`'s body may hold loops and
//! tables, so its model is a cell that the interpreter evaluates, followed by registers.

use std::sync::Arc;

use kerf_ir::interface::Interface;
use kerf_ir::{Kernel, KernelId, Program};

use super::ports::Ports;
use super::units::operand_nets;
use crate::netlist::{Builder, External, Model, Module};

/// How the Verilog is instantiated, if the kernel is an extern.
pub fn describe(kernel: &Kernel) -> Option<External> {
    let external = kernel.external.as_ref()?;
    Some(External {
        file: external.file.clone(),
        parameters: external.parameters.clone(),
        has_clock: !external.is_function || external.latency.is_some(),
        has_reset: !external.is_function,
    })
}

pub fn function(program: &Arc<Program>, id: KernelId, interface: &Interface) -> Module {
    let (b, kernel) = (Builder::new(&interface.module), &program.kernels[id]);
    let ports = Ports::declare(&b, interface, interface);
    let result = ports[interface.result.expect("it has a result")];

    let mut value = b.model(operand_nets(&ports, interface), b.width(result));
    for _ in 0..kernel.fixed_latency().expect("it is an extern fn") {
        value = b.delay("stage", ports[interface.clock_enable.expect("it has a latency")], value);
    }
    b.drive(result, value);
    let model = Model { program: Arc::clone(program), kernel: id };
    Module { model: Some(model), ..b.finish() }
}
