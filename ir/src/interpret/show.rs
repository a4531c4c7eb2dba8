//! Values as `print` and `assert` show them.

use itertools::Itertools;

use crate::{DataType, Int, Message, MessagePart};

/// The text of a message, given the value of each of its parts that has one.
pub fn show_message(message: &Message, mut values: impl Iterator<Item = Int>) -> String {
    let part = |part: &MessagePart| match part {
        MessagePart::Text(text) => text.clone(),
        MessagePart::Value(_, data) => show(&values.next().unwrap_or_default(), data),
    };
    message.iter().map(part).collect()
}

/// A value as it would be written in the source.
pub fn show(value: &Int, data: &DataType) -> String {
    let part = |low: u32, data: &DataType| show(&data.ty().wrap(&(value >> low)), data);
    match data {
        DataType::Int(_) => value.to_string(),
        DataType::Fixed(fixed) => fixed.show(value),
        DataType::Float(format) => format.show(value),
        DataType::Accum(format) => format.show(&format.accum_round(value)),
        DataType::Struct(layout) if data.complex_part().is_some() => {
            let mut parts = layout.fields.iter().map(|field| part(field.offset, &field.ty));
            format!("complex({})", parts.join(", "))
        }
        DataType::Array(element, length) => {
            let mut elements = (0..*length).map(|index| part(index * element.ty().width, element));
            format!("[{}]", elements.join(", "))
        }
        DataType::Struct(layout) => {
            let fields = layout.fields.iter();
            let mut fields = fields.map(|it| format!("{}: {}", it.name, part(it.offset, &it.ty)));
            format!("{} {{ {} }}", layout.name, fields.join(", "))
        }
        DataType::Enum(layout) => match layout.members.iter().find(|(_, code)| code == value) {
            Some((member, _)) => format!("{}::{member}", layout.name),
            None => value.to_string(),
        },
    }
}
