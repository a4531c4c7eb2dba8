//! What goes into a call, and what comes out.

use crate::Int;

/// The data of one parameter. An integer is the value of the parameter's [`Type`](crate::Type),
/// so it is negative only where that is signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// For an `out` parameter among the inputs, and an input parameter among the outputs.
    Absent,
    /// For a scalar or a run-time size.
    Scalar(Int),
    /// Row-major, at the run-time sizes, with `None` for an element that is unwritten.
    Array(Vec<Option<Int>>),
    /// The entries that this call adds to each FIFO of a stream, in row-major order of the FIFOs.
    Streams(Vec<Vec<Int>>),
}

impl Value {
    pub fn scalar(value: impl Into<Int>) -> Value {
        Value::Scalar(value.into())
    }

    /// An array with every element written.
    pub fn array<T: Into<Int>>(elements: impl IntoIterator<Item = T>) -> Value {
        Value::Array(elements.into_iter().map(|element| Some(element.into())).collect())
    }

    /// A single stream.
    pub fn stream<T: Into<Int>>(entries: impl IntoIterator<Item = T>) -> Value {
        Value::Streams(vec![entries.into_iter().map(Into::into).collect()])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outputs {
    /// One for each parameter.
    pub params: Vec<Value>,
    pub result: Option<Int>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    /// It waits for more input, and the next call resumes it.
    Starved,
}

/// What a starved kernel would do if it went on polling, with no more input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    Silent,
    /// It would put out some more, or end, as after a time-out.
    Late,
    /// It would never stop putting out.
    Endless,
}
