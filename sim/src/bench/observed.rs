//! What the hardware did in a call.

use kerf_ir::{Diagnostic, Int};

/// A value that the hardware put out, and the cycle in which it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timed {
    pub value: Int,
    pub cycle: u64,
}

/// What the hardware put out for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    Scalar(Timed),
    /// The last write to each element of an array of this shape. Cycle 0 stands for the input.
    Array(Vec<Option<Timed>>, Vec<u64>),
    Streams(Vec<Vec<Timed>>),
}

/// What the hardware did in one call.
#[derive(Clone, Debug)]
pub struct Observed {
    pub params: Vec<Seen>,
    pub result: Option<Timed>,
    pub stop: Stop,
    /// As the port protocol counts them.
    pub cycles: u64,
}

/// Why the bench ended a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    /// Nothing that was due is missing, and nothing moves.
    Quiet,
    /// A stream put out more than was due.
    Surplus,
    /// The limit of cycles was reached, with the hardware in the state that this describes.
    Limit(Diagnostic),
}
