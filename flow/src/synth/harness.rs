//! A module around the kernel that makes every path from or to a port a timed one.

use itertools::Itertools;
use kerf_ir::interface::{Interface, PortDirection};

use crate::template::fill;

/// What the names of the kernel's nets begin with, once the harness is flattened.
pub const PREFIX: &str = "core.";

pub fn name(interface: &Interface) -> String {
    format!("{}_harness", interface.module)
}

pub fn write(interface: &Interface) -> String {
    let (mut inputs, mut outputs) = (0, 0);
    let mut pins = interface.ports.iter().map(|(id, port)| {
        let (vector, used) = match port.direction {
            _ if id == interface.clock => return format!(".{}(clk)", port.name),
            PortDirection::Input => ("inputs", &mut inputs),
            PortDirection::Output => ("outputs", &mut outputs),
        };
        *used += port.width;
        format!(".{}({vector}[{}:{}])", port.name, *used - 1, *used - port.width)
    });
    let pins = pins.join(",\n    ");
    fill(
        include_str!("../../templates/harness.v.in"),
        &[
            ("module", &interface.module),
            ("harness", &name(interface)),
            ("inputs", &inputs),
            ("outputs", &outputs.max(1)),
            ("pins", &pins),
        ],
    )
}
