//! A test's calls to modules, each of which is the top of an instance of its own.

use super::{At, FifoId, FrameId, Machine, TOP};
use crate::interpret::code::{ArgumentCode, CallCode};
use crate::interpret::{Host, ModuleCall, Outputs, Value};
use crate::*;

impl<'p> Machine<'p> {
    pub(super) fn call_from_test(
        &mut self,
        at: At,
        call: &CallCode<'p>,
        host: &mut dyn Host,
    ) -> Result<(), Diagnostic> {
        // This frame never runs. It only says what each parameter stands for in the test.
        let binding = self.spare_frame(call)?;
        self.pass_arguments(at, call, binding)?;
        let kernel = call.callee.id;
        let params = &call.callee.kernel.params;
        let inputs: Vec<Value> = params.iter().map(|param| self.input(binding, param)).collect();

        let library = &self.library;
        let module =
            self.modules.entry(kernel).or_insert_with(|| Machine::new(library.clone(), kernel));
        let module_call = ModuleCall { kernel, inputs: &inputs, span: at.span };
        if let Some(answers) = host.before_call(&module_call)? {
            module.replay(answers);
        }
        if let Some(limit) = host.step_limit(&module_call) {
            module.limit_steps(limit);
        }
        let outputs = module.call(&inputs, host);
        let outputs = outputs.map_err(|fault| fault.label(at.span, "in this call"))?;
        host.after_call(&module_call, &outputs)?;

        self.copy_back(at, call, binding, outputs);
        self.spare_frames.entry(kernel).or_default().push(binding);
        Ok(())
    }

    fn input(&self, binding: FrameId, param: &Param) -> Value {
        let frame = &self.frames[binding];
        match param.kind {
            _ if param.direction == Direction::Out => Value::Absent,
            ParamKind::Scalar(var) | ParamKind::Size(var) => Value::Scalar(frame.var(var)),
            ParamKind::Array(array) => {
                let view = &frame.views[array.index()];
                Value::Array(self.memories[view.memory].read(view))
            }
            ParamKind::Stream(stream) => {
                let fresh_entries = |fifo: FifoId| {
                    let fifo = &self.fifos[fifo];
                    let lent = fifo.lent.filter(|&(module, _)| module == frame.code.id);
                    fifo.entries.iter().skip(lent.map_or(0, |(_, count)| count)).cloned().collect()
                };
                Value::Streams(self.fifos_of(binding, stream).map(fresh_entries).collect())
            }
        }
    }

    fn copy_back(&mut self, at: At, call: &CallCode, binding: FrameId, outputs: Outputs) {
        let params = call.callee.kernel.params.iter();
        for ((param, argument), output) in params.zip(&call.arguments).zip(outputs.params) {
            match (param.kind, argument, output) {
                (_, ArgumentCode::Variable(var), Value::Scalar(value)) => {
                    self.frames[at.frame].set_var(*var, &value);
                }
                (ParamKind::Array(array), _, Value::Array(elements)) => {
                    let view = &self.frames[binding].views[array.index()];
                    self.memories[view.memory].write(view, &elements);
                }
                (ParamKind::Stream(stream), _, Value::Streams(lanes)) => {
                    for (fifo, entries) in self.fifos_of(binding, stream).zip(lanes) {
                        self.fifos[fifo].entries.extend(entries);
                    }
                }
                (ParamKind::Stream(stream), _, _) => self.keep_unread(binding, stream),
                _ => {}
            }
        }
        if let Some(var) = call.result {
            self.frames[at.frame].set_var(var, &outputs.result.unwrap_or_default());
        }
    }

    /// Leaves in a test's stream just what the module has not read, so that `len()` counts it.
    fn keep_unread(&mut self, binding: FrameId, stream: StreamId) {
        let kernel = self.frames[binding].code.id;
        let module = &self.modules[&kernel];
        for (own, port) in self.fifos_of(binding, stream).zip(module.fifos_of(TOP, stream)) {
            let fifo = &mut self.fifos[own];
            let unread = module.fifos[port].entries.len().min(fifo.entries.len());
            fifo.entries.drain(..fifo.entries.len() - unread);
            fifo.lent = Some((kernel, unread));
        }
    }
}
