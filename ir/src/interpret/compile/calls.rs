//! Compiles calls, dataflow blocks and kernels that run freely.

use rustc_hash::FxHashMap;

use super::{Compiler, steps};
use crate::interpret::code::*;
use crate::traverse::{for_each_stmt, vars_read};
use crate::*;

/// Something that one call of a dataflow block may write and later ones read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    Variable(VarId),
    Array(ArrayId),
}

impl<'p> Compiler<'_, 'p> {
    pub(super) fn sequential_call(&mut self, node: &'p Call) {
        if let Some((operation, var)) = self.callee(node).native.zip(node.result)
            && self.kernel.vars[var].ty == operation.result_type()
        {
            self.native_call(operation, &node.arguments, var);
        } else if !self.runs_freely(node) {
            self.call(node);
        } else if !self.starts_at_once(node) {
            let task = self.task(node, &[]);
            self.act(Action::Spawn(task));
        }
    }

    pub(super) fn dataflow(&mut self, node: &'p Dataflow) {
        // A test's streams are unbounded, and each module that it calls has an instance apart.
        if self.kernel.kind == KernelKind::Test {
            return self.block(&node.body);
        }

        let mut writers: FxHashMap<Shared, usize> = FxHashMap::default();
        let mut awaited = Vec::new();
        for stmt in &node.body {
            let StmtKind::Call(call) = &stmt.kind else {
                unreachable!("dataflow holds only calls")
            };
            if self.starts_at_once(call) {
                continue;
            }

            self.span = stmt.span;
            let (reads, writes) = self.shared_by(stmt, call);
            let earlier: Vec<_> = reads.iter().filter_map(|it| writers.get(it).copied()).collect();
            let task = self.task(call, &earlier);
            self.act(Action::Spawn(task));
            if !self.runs_freely(call) {
                writers.extend(writes.into_iter().map(|shared| (shared, task)));
                awaited.push((task, stmt.span));
            }
        }

        for (task, span) in awaited {
            self.span = span;
            self.act(Action::Await(task));
        }
        self.values.forget_mutable();
    }

    /// Starts the callees that run from reset, wherever in the body their calls stand.
    pub(super) fn start_free_running_calls(&mut self) {
        for_each_stmt(&self.kernel.body, |stmt| {
            if let StmtKind::Call(call) = &stmt.kind
                && self.starts_at_once(call)
            {
                self.span = stmt.span;
                let task = self.task(call, &[]);
                self.act(Action::Spawn(task));
            }
        });
    }

    /// Compiles the body of a kernel without control, which starts again whenever it ends.
    pub(super) fn free_running_body(&mut self) {
        let body = self.here();
        self.block(&self.kernel.body);
        for jump in std::mem::take(&mut self.restarts) {
            self.land(jump);
        }

        let has_effect = |(action, _): &(Action, Span)| match action {
            Action::Read { .. } | Action::Write { .. } | Action::Poll { .. } => true,
            Action::Call(call) => call.callee.kernel.has_control(),
            _ => false,
        };
        self.span = self.kernel.span;
        if self.code.actions.iter().any(has_effect) {
            let (until, steps) = (self.constant(0), steps(&self.kernel.body));
            self.emit(Instr::Repeat { until, body, steps });
        } else {
            self.act(Action::Rest);
        }
    }

    pub(super) fn native_body(&mut self, operation: float::Operation) {
        let operands = self.kernel.params.iter().map(|param| match param.kind {
            ParamKind::Scalar(var) => self.code.slot(var),
            _ => unreachable!("a float operation takes scalars"),
        });
        let operands = operands.collect();
        let result = self.new_slot(operation.result_type());
        self.act(Action::Float { operation, result, operands });
        self.act(Action::Return(Some(result)));
    }

    /// Evaluates a float operation in the caller's frame, which is quicker than a call.
    fn native_call(&mut self, operation: float::Operation, arguments: &[Argument], var: VarId) {
        let typed_arguments = arguments.iter().zip(operation.operand_types());
        let operands = typed_arguments.map(|(argument, ty)| match argument {
            Argument::Value(value) => self.stored(*value, ty),
            _ => unreachable!("a float operation takes values"),
        });
        let operands = operands.collect();
        let result = self.bind(var);
        self.act(Action::Float { operation, result, operands });
    }

    fn callee(&self, call: &Call) -> &'p Kernel {
        &self.library.program.kernels[call.callee]
    }

    fn runs_freely(&self, call: &Call) -> bool {
        !self.callee(call).has_control() && self.kernel.kind != KernelKind::Test
    }

    /// Whether a callee runs freely, on arguments that are there from the start.
    fn starts_at_once(&self, call: &Call) -> bool {
        let is_fixed = |argument: &Argument| match argument {
            Argument::Value(value) | Argument::Stream(Lane { index: value, .. }) => {
                self.kernel.exprs.as_const(*value).is_some()
            }
            Argument::Variable(_) | Argument::Array(_) => false,
        };
        self.runs_freely(call) && call.arguments.iter().all(is_fixed)
    }

    /// What a call reads, and what it writes.
    fn shared_by(&self, stmt: &Stmt, call: &Call) -> (Vec<Shared>, Vec<Shared>) {
        let vars = vars_read(&self.kernel.exprs, stmt.exprs());
        let mut reads: Vec<_> = vars.into_iter().map(Shared::Variable).collect();
        let mut writes: Vec<_> = call.result.into_iter().map(Shared::Variable).collect();
        for (argument, param) in call.arguments.iter().zip(&self.callee(call).params) {
            let shared = match argument {
                Argument::Variable(var) => Shared::Variable(*var),
                Argument::Array(origin) => Shared::Array(origin.array),
                Argument::Value(_) | Argument::Stream(_) => continue,
            };
            if param.direction != Direction::Out {
                reads.push(shared);
            }
            if param.direction != Direction::In {
                writes.push(shared);
            }
        }
        (reads, writes)
    }

    /// Compiles a task that waits for the end of some others and then makes a call.
    fn task(&mut self, call: &'p Call, earlier: &[usize]) -> usize {
        let skip = self.emit(Instr::Jump(0));
        let (entry, ends) = (self.here(), self.fifo_ends(call));
        let scope = self.values.open_scope();
        for &task in earlier {
            self.act(Action::Await(task));
        }
        self.values.forget_mutable();
        self.call(call);
        self.act(Action::Exit);
        self.values.close_scope(scope);
        self.land(skip);

        self.code.tasks.push(Task { entry, callee: call.callee, span: self.span, ends });
        self.code.tasks.len() - 1
    }

    fn fifo_ends(&self, call: &Call) -> Vec<(StreamId, std::ops::Range<usize>, Direction)> {
        let callee = self.callee(call);
        let mut ends = Vec::new();
        for (argument, param) in call.arguments.iter().zip(&callee.params) {
            if let (Argument::Stream(lane), ParamKind::Stream(own)) = (argument, param.kind) {
                let all = self.kernel.streams[lane.stream].count();
                let first = self.kernel.exprs.range(lane.index);
                let end = all.min(first.hi.clamp_to(all) + callee.streams[own].count());
                let lanes = first.lo.clamp_to(all) as usize..end as usize;
                ends.push((lane.stream, lanes, param.direction));
            }
        }
        ends
    }

    fn call(&mut self, node: &Call) {
        let callee = self.library.code(node.callee);
        self.code.has_state |= callee.has_state;
        let arguments = node.arguments.iter().map(|argument| self.argument(argument)).collect();
        if let Some(var) = node.result {
            self.bind(var);
        }
        self.act(Action::Call(CallCode {
            callee,
            site: node.site,
            arguments,
            result: node.result,
        }));
        self.values.forget_mutable();
    }

    fn argument(&mut self, argument: &Argument) -> ArgumentCode {
        match argument {
            Argument::Value(value) => ArgumentCode::Value(self.exact(*value)),
            Argument::Variable(var) => ArgumentCode::Variable(*var),
            Argument::Array(origin) => ArgumentCode::Array(self.element(origin)),
            Argument::Stream(lane) => ArgumentCode::Stream(self.lane(*lane)),
        }
    }
}
