//! The directives that face a host: `axi` arrays and `live` parameters.

use kerf_ir::traverse::Effects;
use kerf_ir::*;

use super::builder::Builder;
use super::directive_arguments::Shape::Named;
use super::directive_arguments::{shapes, word};
use super::errors::{Result, error};
use super::value::Value;
use crate::syntax::{self, Directive, ExprKind};

const MAX_OUTSTANDING: u64 = 256;

pub fn misplaced_live(span: Span) -> Diagnostic {
    error(span, "`live` stands only before a scalar parameter of a kernel", "")
        .note("it changes what the kernel means, so a schedule cannot give it")
}

impl Builder<'_, '_> {
    pub fn axi_options(&mut self, directive: &Directive, array: ArrayId) -> Result<axi::Options> {
        let is_parameter = self.kernel.arrays[array].kind == ArrayKind::Param;
        if !is_parameter || self.kernel.kind != KernelKind::Module {
            let label = "only a kernel's parameter can be in the host's memory";
            return self.fail(error(directive.span, "`axi` does not apply to this array", label));
        }

        let mut options = axi::Options::default();
        for shape in shapes(directive) {
            let is_repeated = match shape {
                Named("bundle", name) => options.bundle.replace(self.bundle_name(name)?).is_some(),
                Named("width", bits) => options.width.replace(self.bus_width(bits)?).is_some(),
                Named("burst", beats) => {
                    let beats = self.number_within(beats, 1, axi::MAX_BURST.into())?;
                    options.burst.replace(beats as u32).is_some()
                }
                Named("outstanding", bursts) => {
                    let bursts = self.number_within(bursts, 1, MAX_OUTSTANDING)?;
                    options.outstanding.replace(bursts as u32).is_some()
                }
                _ => return self.misused(directive),
            };
            if is_repeated {
                return self.misused(directive);
            }
        }
        Ok(options)
    }

    /// Makes the parameter that was just added `live`.
    pub fn make_live(&mut self, directive: &Directive) -> Result<()> {
        let span = directive.span;
        let param = self.kernel.params.len() - 1;
        let Param { name, direction, kind, data, .. } = self.kernel.params[param].clone();
        if self.kernel.kind != KernelKind::Module || !matches!(kind, ParamKind::Scalar(_)) {
            return self.fail(misplaced_live(span));
        }
        if direction == Direction::InOut {
            let both =
                error(span, "an `inout` parameter cannot be `live`", "it would have two writers");
            return self.fail(both.hint("take a `live` input and a `live` output"));
        }
        if !directive.args.is_empty() {
            return self.fail(error(span, "`live` takes no arguments", ""));
        }

        let stream = Stream { name, element: data.ty(), shape: Vec::new(), depth: Some(1), span };
        let (param, stream) = (param as u32, self.kernel.streams.push(stream));
        self.kernel
            .directives
            .push(Spanned { value: KernelDirective::Live { param, stream }, span });
        Ok(())
    }

    /// The value of a name, which is polled afresh if it is a `live` input.
    pub fn sampled(&mut self, value: Value) -> Value {
        let Value::Scalar(scalar) = &value else { return value };
        let Some(kind) = self.kernel.exprs.as_var(scalar.expr).map(ParamKind::Scalar) else {
            return value;
        };
        let params =
            self.kernel.live_params().map(|(at, stream)| (&self.kernel.params[at], stream));
        let mut inputs = params.filter(|(param, _)| param.direction == Direction::In);
        let found = inputs.find(|(param, _)| param.kind == kind);
        let Some((data, stream)) = found.map(|(param, stream)| (param.data.clone(), stream)) else {
            return value;
        };
        drop(inputs);
        let lane = Lane { stream, index: self.int(0) };
        self.poll(lane, Question::Value, data)
    }

    /// A `live` input that is itself the argument for a `live` parameter is not polled here, so
    /// that the callee can go on following it.
    pub fn pass_live_inputs_on(&mut self, callee: KernelId, arguments: &mut [Argument]) {
        let (callee, call) = (&self.world.program.kernels[callee], self.here());
        for (position, _) in callee.live_params() {
            let Some(Argument::Value(value)) = arguments.get_mut(position) else { continue };
            let polled = self.kernel.exprs.as_var(*value);
            let recent = self.block.iter().enumerate().rev();
            let mut own = recent.take_while(|(_, stmt)| stmt.span.start >= call.start);
            let found = own.find_map(|(at, stmt)| match &stmt.kind {
                StmtKind::Poll(poll) if Some(poll.var) == polled => {
                    Some((at, self.kernel.live_var(poll.lane.stream)?))
                }
                _ => None,
            });
            if let Some((at, var)) = found
                && self.kernel.vars[var].ty == callee.params[position].data.ty()
            {
                self.block.remove(at);
                *value = self.kernel.read(var);
            }
        }
    }

    /// Shows each `live` output at the start, and whenever it has been assigned.
    pub fn publish_live_outputs(&mut self) {
        let kernel = &mut self.kernel;
        for (param, stream) in kernel.live_params().collect::<Vec<_>>() {
            let Param { kind: ParamKind::Scalar(var), direction: Direction::Out, span, .. } =
                kernel.params[param]
            else {
                continue;
            };
            let lane = Lane { stream, index: kernel.exprs.constant(0) };
            let write = Write { lane, value: kernel.read(var), predicate: None };
            follow_assignments(&mut kernel.body, var, &write);
            kernel.body.insert(0, Stmt::new(write, span));
        }
    }

    fn bundle_name(&mut self, expr: &syntax::Expr) -> Result<String> {
        let name = match &expr.kind {
            ExprKind::Text(bytes) => str::from_utf8(bytes).ok(),
            _ => word(expr),
        };
        let is_plain = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        match name.filter(is_plain) {
            Some(name) => Ok(name.to_owned()),
            None => {
                self.fail(error(expr.span, "a bundle needs a name", "use letters, digits and `_`"))
            }
        }
    }

    fn bus_width(&mut self, expr: &syntax::Expr) -> Result<u32> {
        let bits = self.number_within(expr, 8, (8 * axi::MAX_BUS_BYTES).into())? as u32;
        if !bits.is_power_of_two() {
            let message = "the width of a bus is a power of two";
            return self.fail(error(expr.span, message, format!("it is {bits}")));
        }
        Ok(bits)
    }
}

fn follow_assignments(block: &mut Block, var: VarId, write: &Write) {
    for mut stmt in std::mem::take(block) {
        let assigns = match &stmt.kind {
            StmtKind::Dataflow(node) => Effects::of(&node.body).assigned.contains(&var),
            _ => {
                stmt.blocks_mut().into_iter().for_each(|it| follow_assignments(it, var, write));
                stmt.assigned_vars().contains(&var)
            }
        };
        let publication = assigns.then(|| Stmt::new(write.clone(), stmt.span));
        block.extend([stmt].into_iter().chain(publication));
    }
}
