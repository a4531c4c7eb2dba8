//! Arithmetic on the bounds of counted loops.

use kerf_ir::traverse::{Output, Replacer, vars_read};
use kerf_ir::*;

/// Evaluates a loop's bounds in `out`, so that they can be read again anywhere inside it.
pub fn fix_bounds(kernel: &mut Kernel, node: &mut For, out: &mut Output) {
    for bound in [&mut node.start, &mut node.end] {
        if vars_read(&kernel.exprs, [*bound]).into_iter().any(|var| kernel.is_mutable(var)) {
            *bound = out.bind(kernel, "", *bound);
        }
    }
}

/// The number of iterations, or something less than 1 if there are none.
pub fn trips(exprs: &mut Exprs, node: &For) -> ExprId {
    let (low, high) =
        if node.step.is_negative() { (node.end, node.start) } else { (node.start, node.end) };
    let distance = difference(exprs, high, low);
    let step = node.step.abs();
    if step == Int::ONE {
        return distance;
    }
    let rounded = exprs.with_const(Op::Add, distance, &step - 1);
    exprs.with_const(Op::Div, rounded, step)
}

fn difference(exprs: &mut Exprs, a: ExprId, b: ExprId) -> ExprId {
    if exprs.as_const(b).is_some_and(Int::is_zero) { a } else { exprs.binary(Op::Sub, a, b) }
}

/// A new index for a loop from 0 up to `count`.
pub fn new_counter(kernel: &mut Kernel, name: String, count: ExprId) -> VarId {
    let last = (&kernel.exprs.range(count).hi - 1).max(Int::ZERO);
    kernel.new_var_in(name, Interval::new(0, last), VarKind::Immutable)
}

/// The value of a loop's index in the iteration with this number.
pub fn index_at(exprs: &mut Exprs, node: &For, number: ExprId) -> ExprId {
    let mut value = number;
    if node.step != Int::ONE {
        value = exprs.with_const(Op::Mul, value, &node.step);
    }
    if !exprs.as_const(node.start).is_some_and(Int::is_zero) {
        value = exprs.binary(Op::Add, node.start, value);
    }
    value
}

/// Makes a loop's body bind the index itself, for use under another head.
pub fn bind_index(kernel: &mut Kernel, node: &mut For, value: ExprId) {
    // In a type too narrow for the value's range, the index would not be seen as affine.
    let old = kernel.vars[node.index].clone();
    let ty = old.range.union(kernel.exprs.range(value)).ty();
    let var = kernel.vars.push(Variable { ty, ..old });

    let mut replacer = Replacer::default();
    replacer.substitute(node.index, kernel.read(var));
    replacer.block(kernel, &mut node.body);
    node.body.insert(0, Stmt::new(Let { var, value }, node.info.span));
}

/// Makes a loop's body run as the iteration with this number.
pub fn bind_iteration(kernel: &mut Kernel, node: &mut For, number: ExprId) {
    let value = index_at(&mut kernel.exprs, node, number);
    bind_index(kernel, node, value);
}

/// Makes a loop with fixed bounds count from 0 by 1.
pub fn count_from_zero(kernel: &mut Kernel, node: &mut For) {
    let zero = kernel.exprs.constant(0);
    if node.start == zero && node.step == Int::ONE {
        return;
    }
    let end = trips(&mut kernel.exprs, node);
    let index = new_counter(kernel, kernel.vars[node.index].name.clone(), end);
    let number = kernel.read(index);
    bind_iteration(kernel, node, number);
    (node.index, node.start, node.end, node.step) = (index, zero, end, Int::ONE);
}
