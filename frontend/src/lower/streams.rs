//! Streams: their operations, and the checks on who reads and who writes them.

use std::ops::Range;

use itertools::Itertools;
use kerf_ir::traverse::any_stmt;
use kerf_ir::{
    DataType, Direction, Lane, ParamKind, Poll, Question, Read, Span, StmtKind, Stream, StreamId,
    Type, VarKind, Write,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::errors::{Result, all, counted, error};
use super::value::{BOOL, Operand, Scalar, Streams, Ty, Value, capacity};
use crate::syntax::{Arg, Expr, Name};

const METHODS: [&str; 6] = ["read", "peek", "write", "can_read", "can_write", "len"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum End {
    Reader,
    Writer,
}

#[derive(Clone)]
pub struct StreamUse {
    stream: StreamId,
    /// The FIFOs that it may touch.
    lanes: Range<u32>,
    /// Whether it can run, and touches all of those.
    is_certain: bool,
    end: End,
    span: Span,
}

impl End {
    fn noun(self) -> &'static str {
        if self == End::Reader { "reader" } else { "writer" }
    }

    fn other(self) -> End {
        if self == End::Reader { End::Writer } else { End::Reader }
    }
}

impl Builder<'_, '_> {
    pub fn new_stream(&mut self, name: &str, ty: &Ty, depth: Option<u32>) -> Streams {
        let shape = ty.dims.iter().map(|dim| dim.max as u32).collect();
        let (name, element, span) = (name.to_owned(), ty.data.ty(), self.here());
        let stream = self.kernel.streams.push(Stream { name, element, shape, depth, span });
        Streams { stream, first: self.int(0), dims: ty.dims.clone(), data: ty.data.clone() }
    }

    pub fn method(&mut self, receiver: &Expr, method: &Name, args: &[Arg]) -> Result<Value> {
        let args = self.positional(args)?;
        let operands = self.in_order([receiver].into_iter().chain(args))?;
        let (streams, name) = (self.single_stream(&operands[0], method)?, method.value.as_str());
        if !METHODS.contains(&name) {
            return self.no_such("stream", "method", method, METHODS.into_iter());
        }
        let count = usize::from(name == "write");
        if operands.len() != count + 1 {
            let message = format!("`{name}` takes {}", counted(count, "argument"));
            return self.fail(error(
                self.here(),
                message,
                format!("this gives {}", operands.len() - 1),
            ));
        }

        match name {
            "write" => {
                let lane = self.use_streams(streams, End::Writer)?;
                let value = self.convert(&operands[1], &streams.data)?;
                self.emit(Write { lane, value, predicate: None });
                Ok(Value::Nothing)
            }
            "can_read" | "can_write" => {
                let (end, question) = match name {
                    "can_read" => (End::Reader, Question::CanRead),
                    _ => (End::Writer, Question::CanWrite),
                };
                let lane = self.use_streams(streams, end)?;
                Ok(self.poll(lane, question, BOOL))
            }
            "len" => {
                self.only_in_tests("`len()`")?;
                let lane = Lane { stream: streams.stream, index: streams.first };
                Ok(self.poll(lane, Question::Length, DataType::Int(Type::unsigned(32))))
            }
            _ => {
                let lane = self.use_streams(streams, End::Reader)?;
                let var = self.kernel.new_var("", streams.data.ty(), VarKind::Immutable);
                self.emit(Read { var, lane, peek: name == "peek", predicate: None });
                Ok(Scalar::sized(self.kernel.read(var), streams.data.clone()).into())
            }
        }
    }

    /// Notes that one end of some FIFOs is used here, and gives the first of them.
    pub fn use_streams(&mut self, streams: &Streams, end: End) -> Result<Lane> {
        let Streams { stream, first, .. } = *streams;
        let param = self.kernel.params.iter().find(|param| param.kind == ParamKind::Stream(stream));
        if let Some(param) =
            param.filter(|p| (p.direction == Direction::In) != (end == End::Reader))
        {
            let (message, hint) = match end {
                End::Reader => {
                    ("cannot read from the output stream", "remove its `out` to read it")
                }
                End::Writer => ("cannot write to the input stream", "mark it `out` to write it"),
            };
            let wrong = error(self.here(), format!("{message} `{}`", param.name), "");
            return self.fail(wrong.label(param.span, "declared here").hint(hint));
        }

        let (count, range) = (self.kernel.streams[stream].count(), self.kernel.exprs.range(first));
        let lanes = range.lo.clamp_to(count)..(&range.hi + capacity(&streams.dims)).clamp_to(count);
        let is_certain = self.reachable && range.as_point().is_some();
        self.stream_uses.push(StreamUse { stream, lanes, is_certain, end, span: self.here() });
        Ok(Lane { stream, index: first })
    }

    /// Checks that the uses from the `first` on, which are at work together, share no end.
    pub fn check_ends(&mut self, first: usize) -> Result<()> {
        let uses = self.stream_uses[first..].iter().filter(|used| used.is_certain);
        let uses = uses.cloned().collect_vec();
        let mut taken = FxHashMap::default();
        let check = |used: StreamUse| {
            let mut lanes = used.lanes.clone();
            let clash = lanes.find_map(|lane| {
                Some((lane, taken.insert((used.stream, lane, used.end), used.span)?))
            });
            let Some((lane, earlier)) = clash else { return Ok(()) };
            let (name, noun) = (self.lane_name(used.stream, lane), used.end.noun());
            self.fail(
                error(
                    used.span,
                    format!("the stream `{name}` has two {noun}s"),
                    format!("a second {noun}"),
                )
                .label(earlier, format!("the first {noun}"))
                .note("a stream has one reader and one writer")
                .hint("give each a stream of its own, with a kernel that splits or merges them"),
            )
        };
        all(uses.into_iter().map(check)).map(drop)
    }

    /// Checks that each local stream has both its ends, and that dataflow leaves out no parameter.
    pub fn check_connections(&mut self) {
        let uses = std::mem::take(&mut self.stream_uses);
        let distinct = uses.iter().unique_by(|used| (used.stream, used.lanes.clone(), used.end));
        let ends: FxHashSet<_> = distinct
            .flat_map(|used| used.lanes.clone().map(|lane| (used.stream, lane, used.end)))
            .collect();

        let is_local = |used: &&StreamUse| self.kernel.streams[used.stream].depth.is_some();
        let mut errors = Vec::new();
        for used in uses.iter().filter(|used| used.is_certain).filter(is_local) {
            let missing = used.end.other();
            if let Some(lane) =
                used.lanes.clone().find(|&lane| !ends.contains(&(used.stream, lane, missing)))
            {
                let name = self.lane_name(used.stream, lane);
                let message =
                    format!("the stream `{name}` is unconnected: it has no {}", missing.noun());
                errors.push(
                    error(self.kernel.streams[used.stream].span, message, "declared here")
                        .label(used.span, format!("its {}", used.end.noun())),
                );
            }
        }

        let has_dataflow = any_stmt(&self.kernel.body, |s| matches!(s.kind, StmtKind::Dataflow(_)));
        let mentioned: FxHashSet<_> = uses.iter().map(|used| used.stream).collect();
        for (id, stream) in &self.kernel.streams {
            if has_dataflow && !mentioned.contains(&id) {
                let message = format!("the stream `{}` is unconnected", stream.name);
                errors.push(error(stream.span, message, "nothing reads or writes it"));
            }
        }
        for unconnected in errors {
            self.report(unconnected);
        }
    }

    fn single_stream<'o>(&mut self, receiver: &'o Operand, method: &Name) -> Result<&'o Streams> {
        let hint = match &receiver.value {
            Value::Stream(streams) if streams.dims.is_empty() => return Ok(streams),
            Value::Stream(_) => "pick one stream of the array with an index",
            _ => "only streams have methods",
        };
        let message = format!("{} has no method `{}`", receiver.value.describe(), method.value);
        self.fail(error(method.span, message, "").hint(hint))
    }

    fn poll(&mut self, lane: Lane, question: Question, data: DataType) -> Value {
        let var = self.kernel.new_var("", data.ty(), VarKind::Immutable);
        self.emit(Poll { var, lane, question, predicate: None });
        Scalar::sized(self.kernel.read(var), data).into()
    }

    fn lane_name(&self, stream: StreamId, mut lane: u32) -> String {
        let stream = &self.kernel.streams[stream];
        let mut indices = String::new();
        for size in stream.shape.iter().rev() {
            indices = format!("[{}]{indices}", lane % size);
            lane /= size;
        }
        format!("{}{indices}", stream.name)
    }
}
