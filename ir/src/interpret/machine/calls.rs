//! Entering and leaving callees, and starting and ending tasks.

use super::{At, Flow, FrameId, Machine, Process, ProcessId, State};
use crate::interpret::Host;
use crate::interpret::code::*;
use crate::*;

impl<'p> Machine<'p> {
    pub(super) fn enter(
        &mut self,
        at: At,
        call: &CallCode<'p>,
        host: &mut dyn Host,
    ) -> Result<Flow, Diagnostic> {
        let callee = call.callee.kernel;
        if self.top.kernel.kind == KernelKind::Test && callee.kind == KernelKind::Module {
            self.call_from_test(at, call, host)?;
            return Ok(Flow::Advance);
        }

        let frame = self.frame_for(at.frame, call)?;
        self.pass_arguments(at, call, frame)?;
        self.frames[frame].caller = Some((at.frame, call.site));
        self.frames[frame].process = Some(at.process);
        self.processes[at.process].stack.push((frame, 0));
        self.fuel -= callee.body.len() as i64 + 1;
        Ok(Flow::Transfer)
    }

    pub(super) fn leave(&mut self, at: At, value: Option<Slot>) -> Flow {
        let result = value.map(|slot| self.frames[at.frame].get(slot));
        self.frames[at.frame].process = None;
        self.processes[at.process].stack.pop();
        let Some(&(caller, pc)) = self.processes[at.process].stack.last() else {
            self.result = result;
            return Flow::Wait(State::Ended);
        };

        let code = self.frames[caller].code.clone();
        let action = code.instrs[pc as usize].action().map(|action| &code.actions[action].0);
        let Some(Action::Call(call)) = action else { unreachable!("a caller stands at its call") };
        for (argument, param) in call.arguments.iter().zip(&call.callee.kernel.params) {
            if let (ArgumentCode::Variable(var), ParamKind::Scalar(own)) = (argument, param.kind) {
                let value = self.frames[at.frame].var(own);
                self.frames[caller].set_var(*var, &value);
            }
        }
        if let Some(var) = call.result {
            self.frames[caller].set_var(var, &result.unwrap_or_default());
        }

        self.release(at.frame);
        self.processes[at.process].move_to(pc + 1);
        Flow::Transfer
    }

    /// The frame that a call site keeps, or any free one where there is no state to keep.
    fn frame_for(&mut self, caller: FrameId, call: &CallCode<'p>) -> Result<FrameId, Diagnostic> {
        if !call.callee.has_state {
            return self.spare_frame(call);
        }
        let key = (call.site, call.callee.id);
        if let Some(&frame) = self.frames[caller].callees.get(&key) {
            return Ok(frame);
        }
        let frame = self.new_frame(&call.callee)?;
        self.frames[caller].callees.insert(key, frame);
        Ok(frame)
    }

    pub(super) fn spare_frame(&mut self, call: &CallCode<'p>) -> Result<FrameId, Diagnostic> {
        match self.spare_frames.get_mut(&call.callee.id).and_then(Vec::pop) {
            Some(frame) => Ok(frame),
            None => self.new_frame(&call.callee),
        }
    }

    fn release(&mut self, frame: FrameId) {
        let code = &self.frames[frame].code;
        if !code.has_state {
            self.spare_frames.entry(code.id).or_default().push(frame);
        }
    }

    /// Binds the parameters in a callee's frame. A size comes before the arrays that have it.
    pub(super) fn pass_arguments(
        &mut self,
        at: At,
        call: &CallCode<'p>,
        callee: FrameId,
    ) -> Result<(), Diagnostic> {
        let kernel = call.callee.kernel;
        for (argument, param) in call.arguments.iter().zip(&kernel.params) {
            match (argument, param.kind) {
                (ArgumentCode::Value(slot), ParamKind::Scalar(own) | ParamKind::Size(own)) => {
                    let value = self.frames[at.frame].get(*slot);
                    if let ParamKind::Size(_) = param.kind {
                        check_size(&kernel.vars[own], &value, at.span)?;
                    }
                    self.frames[callee].set_var(own, &value);
                }
                (ArgumentCode::Variable(var), ParamKind::Scalar(own)) => {
                    let value = match param.direction {
                        Direction::Out => Int::ZERO,
                        _ => self.frames[at.frame].var(*var),
                    };
                    self.frames[callee].set_var(own, &value);
                }
                (ArgumentCode::Array(origin), ParamKind::Array(own)) => {
                    let part = self.part(at, origin, self.frames[callee].sizes(own)?)?;
                    self.frames[callee].views[own.index()] = part;
                }
                (ArgumentCode::Stream(lane), ParamKind::Stream(own)) => {
                    let first = self.fifo(at, *lane, kernel.streams[own].count())?;
                    self.frames[callee].streams[own] = first;
                }
                _ => unreachable!("an argument suits its parameter"),
            }
        }
        Ok(())
    }

    pub(super) fn spawn(&mut self, at: At, task: usize) {
        let frame = &mut self.frames[at.frame];
        let Task { entry, callee, .. } = frame.code.tasks[task];
        let id = *frame.tasks[task].get_or_insert_with(|| {
            let runs_freely = self.processes[at.process].runs_freely
                || !self.library.program.kernels[callee].has_control();
            self.processes.push(Process::new(Some((at.frame, task)), at.process, runs_freely));
            self.processes.len() - 1
        });
        if self.processes[id].state == State::Ended {
            self.processes[id].stack = vec![(at.frame, entry)];
            self.wake(id);
        }
    }

    pub(super) fn await_task(&mut self, at: At, task: usize) -> Flow {
        let id = self.frames[at.frame].tasks[task].expect("a task starts before it is awaited");
        if self.processes[id].state == State::Ended {
            return Flow::Advance;
        }
        self.processes[id].awaited_by.push(at.process);
        Flow::Wait(State::Awaiting(id))
    }

    pub(super) fn exit(&mut self, process: ProcessId) -> Flow {
        for waiting in std::mem::take(&mut self.processes[process].awaited_by) {
            self.wake(waiting);
        }
        Flow::Wait(State::Ended)
    }
}

pub fn check_size(size: &Variable, value: &Int, span: Span) -> Result<(), Diagnostic> {
    if size.range.contains(value) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("the size `{}` is {value}, beyond its bound", size.name))
        .label(span, format!("it may be at most {}", size.range.hi)))
}
