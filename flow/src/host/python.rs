//! The Python class.

use itertools::Itertools;
use kerf_ir::interface::Register;

use super::{constants, describe, each, fill};

pub fn module(module: &str, registers: &[Register]) -> String {
    let constants =
        constants(registers).map(|(name, value)| format!("{name} = {value}")).join("\n");
    let fields =
        [("constants", &*constants), ("accessors", &each(registers, accessors)), ("top", module)];
    fill(include_str!("driver.py.in"), &fields)
}

fn accessors(register: &Register) -> String {
    let (name, upper) = (&register.name, register.name.to_uppercase());
    let signed = if register.ty.signed { "True" } else { "False" };
    let place = format!("{upper}_OFFSET, {upper}_BITS, signed={signed}");

    let method = |head: String, body: String| {
        format!("\n    def {head}:\n        \"\"\"{}\"\"\"\n        {body}\n", describe(register))
    };
    let getter = method(format!("get_{name}(self) -> int"), format!("return self._read({place})"));
    let setter = method(
        format!("set_{name}(self, value: int) -> None"),
        format!("self._write(value, {place})"),
    );
    if register.is_writable() { getter + &setter } else { getter }
}
