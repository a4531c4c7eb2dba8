//! Fills the gaps in a text, which are written `{{name}}`.

use std::fmt::Display;

/// What goes into a gap is never looked at again, so it may be any text.
pub fn fill(template: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").expect("a gap is closed");
        let (_, value) = values.iter().find(|value| value.0 == name).expect("a gap has a value");
        text += &format!("{value}{rest}");
    }
    text
}
