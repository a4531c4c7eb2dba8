//! What the interpreter asks of the world around it.

use std::collections::{BTreeMap, VecDeque};

use super::{Outputs, Value};
use crate::{Diagnostic, Int, KernelId, Question, Site, Span, StreamId, Topic, Type};

/// Takes what a program prints, and runs a test's kernels on the hardware. An error that it gives
/// ends the run.
pub trait Host {
    /// Takes one line, without its line end.
    fn print(&mut self, _line: &str) {}

    /// Comes before the interpreter runs a test's call to a module. A host that has run the
    /// hardware of a kernel that polls gives the answers to replay.
    fn before_call(&mut self, _call: &ModuleCall) -> Result<Option<Answers>, Diagnostic> {
        Ok(None)
    }

    /// The most steps that the call may take, if that differs from the test's own limit.
    fn step_limit(&self, _call: &ModuleCall) -> Option<u64> {
        None
    }

    /// Comes after that call, with what the interpreter made of it.
    fn after_call(&mut self, _call: &ModuleCall, _outputs: &Outputs) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Answers a [`Query`](crate::Query). The answer is wrapped to `ty`.
    fn query(&mut self, _topic: Topic, _ty: Type, span: Span) -> Result<Int, Diagnostic> {
        Err(Diagnostic::error("only `kerf test` can answer this").label(span, "asked here"))
    }
}

/// A host that drops what is printed and has no hardware.
pub struct NoHost;

impl Host for NoHost {}

/// A call from a test to a module. A test has one instance of each module, whatever the site.
#[derive(Clone, Copy, Debug)]
pub struct ModuleCall<'a> {
    pub kernel: KernelId,
    /// As [`Instance::call`](super::Instance::call) takes them.
    pub inputs: &'a [Value],
    pub span: Span,
}

/// What each poll of the hardware was told, oldest first.
pub type Answers = BTreeMap<PollKey, VecDeque<bool>>;

/// Who asks what about which FIFO.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PollKey {
    /// The sites of the calls to modules that lead from the top to the module that polls.
    pub instance: Vec<Site>,
    /// The stream as that module knows it, even where a function that it calls does the polling.
    pub stream: StreamId,
    pub lane: u32,
    pub question: Question,
}
