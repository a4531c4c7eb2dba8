//! The C header.

use itertools::Itertools;
use kerf_ir::Kernel;
use kerf_ir::interface::Register;

use super::{constants, describe, each, fill, native_bits};

pub fn header(module: &str, kernel: &Kernel, registers: &[Register]) -> String {
    let upper = module.to_uppercase();
    let constants = constants(registers)
        .map(|(name, value)| format!("#define {upper}_{name} {value}u"))
        .join("\n");
    let accessors = each(registers, |register| accessors(kernel, register));
    let fields =
        [("constants", &*constants), ("accessors", &accessors), ("top", module), ("TOP", &upper)];
    fill(include_str!("driver.h.in"), &fields)
}

fn accessors(kernel: &Kernel, register: &Register) -> String {
    let (name, words, upper) = (&register.name, register.words(), register.name.to_uppercase());
    let (device, place) =
        ("const @top@_device *device", format!("device, @TOP@_{upper}_OFFSET, {words}"));
    let function =
        |head: String, body: String| format!("static inline {head} {{\n    {body};\n}}\n");

    let (getter, setter) = match native_bits(register) {
        Some(bits) => {
            let ty = format!("{}int{bits}_t", if register.ty.signed { "" } else { "u" });
            let mut value = format!("@top@_read_number({place})");
            if register.ty.signed {
                value = format!("@top@_extend({value}, @TOP@_{upper}_BITS)");
            }
            (
                function(
                    format!("{ty} @top@_get_{name}({device})"),
                    format!("return ({ty}){value}"),
                ),
                function(
                    format!("void @top@_set_{name}({device}, {ty} value)"),
                    format!("@top@_write_number({place}, (uint64_t)value)"),
                ),
            )
        }
        None => (
            function(
                format!("void @top@_get_{name}({device}, uint32_t words[{words}])"),
                format!("@top@_read_words({place}, words)"),
            ),
            function(
                format!("void @top@_set_{name}({device}, const uint32_t words[{words}])"),
                format!("@top@_write_words({place}, words)"),
            ),
        ),
    };
    let setter = if register.is_writable() { &setter } else { "" };
    format!("\n/* {} */\n{getter}{setter}", describe(kernel, register))
}
