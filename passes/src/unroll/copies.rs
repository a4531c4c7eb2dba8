//! Making the copies of a loop's body.

use kerf_ir::traverse::{Cloner, Exit, Output, for_each_stmt, has_exit, vars_read};
use kerf_ir::*;

use crate::analysis::size::{MAX_OPERATIONS, OperationCounter, too_many_operations};
use crate::guard::Guard;

/// Keeps a running count of a kernel's operations.
pub struct Budget {
    operations: Int,
}

impl Budget {
    pub fn new(kernel: &Kernel) -> Budget {
        Budget { operations: size(&kernel.exprs, &kernel.body).into() }
    }

    /// Accounts for a loop's body standing `copies` times in place of once.
    pub fn spend(&mut self, kernel: &Kernel, stmt: &Stmt, copies: &Int) -> Result<(), Diagnostic> {
        let each = size(&kernel.exprs, stmt.blocks()[0]).max(1);
        self.operations = &self.operations + (copies - 1) * each;
        self.check(kernel, stmt, &Int::ZERO)
    }

    /// Fails if `more` operations, to come from unrolling a loop, would pass the limit.
    pub fn check(&self, kernel: &Kernel, stmt: &Stmt, more: &Int) -> Result<(), Diagnostic> {
        let total = &self.operations + more;
        if total <= Int::from(MAX_OPERATIONS) {
            return Ok(());
        }
        let span = stmt.loop_info().map_or(stmt.span, |info| info.span);
        Err(too_many_operations(kernel)
            .label(span, format!("unrolling this loop would make {total}"))
            .hint("unroll by a smaller factor, as in `unroll(8)`, or pipeline a loop further in"))
    }
}

fn size(exprs: &Exprs, block: &[Stmt]) -> u64 {
    let (mut counter, mut size) = (OperationCounter::default(), 0);
    for_each_stmt(block, |stmt| size += counter.count(exprs, stmt));
    size
}

/// The body of a loop, changed so that its copies can stand one after another in `out`.
pub fn without_break_or_continue(
    kernel: &mut Kernel,
    body: Block,
    label: Label,
    out: &mut Output,
) -> Block {
    let body = without_continue(kernel, body, label, out.span);
    if !has_exit(&body, Exit::Break(label)) {
        return body;
    }
    let guard = Guard::new(kernel, Exit::Break(label), out);
    let body = guard.apply(kernel, body);
    vec![guard.around(kernel, body, out.span)]
}

pub fn without_continue(kernel: &mut Kernel, body: Block, label: Label, span: Span) -> Block {
    if !has_exit(&body, Exit::Continue(label)) {
        return body;
    }
    let mut out = Output::at(span);
    let guard = Guard::new(kernel, Exit::Continue(label), &mut out);
    out.block.extend(guard.apply(kernel, body));
    out.block
}

/// A copy of a body in which `index` has another value.
pub fn copy_at(kernel: &mut Kernel, body: &[Stmt], index: VarId, value: ExprId) -> Block {
    let mut cloner = Cloner::default();
    cloner.replacer.substitute(index, value);
    cloner.block(kernel, body)
}

/// Makes each iteration do the work of `factor`. Where the trips may not divide, the later copies
/// are guarded: unlike a second loop for the rest, that keeps one pipeline.
pub fn unroll_counted_by(kernel: &mut Kernel, node: &mut For, factor: u32, out: &mut Output) {
    let groups = Groups::of(kernel, node, factor, out);
    let body = std::mem::take(&mut node.body);
    let body = without_continue(kernel, body, node.info.label, out.span);
    for member in groups.members(kernel) {
        let copy = copy_at(kernel, &body, groups.index, member.value);
        node.body.extend(only_if(kernel, member.exists, copy, out.span));
        if node.body.last().is_some_and(Stmt::is_jump) {
            break;
        }
    }
}

pub fn unroll_uncounted_by(kernel: &mut Kernel, node: &mut Loop, factor: u32) {
    let body = std::mem::take(&mut node.body);
    let body = without_continue(kernel, body, node.info.label, node.info.span);
    for _ in 0..factor {
        node.body.extend(Cloner::default().block(kernel, &body));
        if node.body.last().is_some_and(Stmt::is_jump) {
            break;
        }
    }
    divide_trips(&mut node.info, factor);
}

/// Statements that run `then` if a condition holds.
pub fn only_if(kernel: &Kernel, condition: ExprId, then: Block, span: Span) -> Block {
    match kernel.exprs.as_const(condition) {
        Some(value) if value.is_zero() => Block::new(),
        None if !then.is_empty() => {
            vec![Stmt::new(If { condition, then, otherwise: Block::new() }, span)]
        }
        _ => then,
    }
}

/// The iterations of a counted loop, taken several at a time.
pub struct Groups {
    /// The loop's former index, which its body still reads.
    pub index: VarId,
    /// That index's value in the first member of a group.
    pub first: ExprId,
    pub step: Int,
    pub size: u32,
    end: ExprId,
    /// How many members even the last group is sure to have.
    certain: u32,
}

/// One iteration of a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub value: ExprId,
    /// Whether the loop goes that far.
    pub exists: ExprId,
}

impl Groups {
    /// Changes a loop's head to run once for each group. What must come before it goes to `out`.
    pub fn of(kernel: &mut Kernel, node: &mut For, size: u32, out: &mut Output) -> Groups {
        if vars_read(&kernel.exprs, [node.end]).into_iter().any(|var| kernel.is_mutable(var)) {
            node.end = out.bind(kernel, "", node.end);
        }
        let trips = node.trip_count(&kernel.exprs).filter(|trips| !trips.is_zero());
        let certain = trips.as_ref().map_or(1, |trips| ((trips - 1) % size).clamp_to(size) + 1);

        let (index, step) = (node.index, node.step.clone());
        node.step = &step * size;
        let mut variable = kernel.vars[index].clone();
        if let (Some(start), Some(trips)) = (kernel.exprs.as_const(node.start), trips) {
            let last = start + (trips - 1) / size * &node.step;
            variable.range = Interval::around([start.clone(), last]);
        }
        node.index = kernel.vars.push(variable);
        divide_trips(&mut node.info, size);
        Groups { index, first: kernel.read(node.index), step, size, end: node.end, certain }
    }

    /// Whether the last group is as large as the others.
    pub fn divide(&self) -> bool {
        self.certain == self.size
    }

    pub fn members(&self, kernel: &mut Kernel) -> Vec<Member> {
        let exprs = &mut kernel.exprs;
        let mut member = |number: u32| {
            let value = match number {
                0 => self.first,
                _ => exprs.with_const(Op::Add, self.first, &self.step * number),
            };
            let exists =
                if number < self.certain { exprs.constant(1) } else { self.reaches(exprs, value) };
            Member { value, exists }
        };
        (0..self.size).map(&mut member).collect()
    }

    /// Whether a value of the index is short of the loop's end.
    pub fn reaches(&self, exprs: &mut Exprs, value: ExprId) -> ExprId {
        match self.step.is_negative() {
            true => exprs.binary(Op::Lt, self.end, value),
            false => exprs.binary(Op::Lt, value, self.end),
        }
    }
}

fn divide_trips(info: &mut LoopInfo, factor: u32) {
    for directive in &mut info.directives {
        if let LoopDirective::Trips { min, max } = &mut directive.value {
            (*min, *max) = (min.div_ceil(factor.into()), max.div_ceil(factor.into()));
        }
    }
}
