//! A kernel's data as users write it: inputs, outputs and expectations in JSON.

mod element;
mod expect;
mod inputs;
mod invent;
mod number;
mod outputs;
mod record;
mod sizes;

pub use element::to_json as element_to_json;
pub use expect::check_expected;
pub use inputs::read_inputs;
pub use invent::{Inventor, Style};
pub use outputs::{RESULT_NAME, output_names, outputs_to_json};
pub use record::{Record, Series, check_format};
pub use sizes::array_shape;

use itertools::Itertools;

/// Shows a row-major position as one index for each dimension, such as `[2][0]`.
pub(crate) fn subscripts(mut position: u64, shape: &[u64]) -> String {
    let mut indices = Vec::new();
    for &size in shape.iter().rev() {
        indices.push(position % size.max(1));
        position /= size.max(1);
    }
    indices.iter().rev().map(|index| format!("[{index}]")).collect()
}

/// The shape of an array of streams.
pub(crate) fn lane_shape(stream: &kerf_ir::Stream) -> Vec<u64> {
    stream.shape.iter().map(|&size| size.into()).collect()
}

/// Names for a message, in quotes.
fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let list = names.into_iter().map(|name| format!("`{name}`")).join(", ");
    if list.is_empty() { "none".to_owned() } else { list }
}
