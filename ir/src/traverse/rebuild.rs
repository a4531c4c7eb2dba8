//! Rebuilding expressions from the leaves up.

use rustc_hash::FxHashMap;

use crate::{Expr, ExprId, Kernel, Operands};

/// Maps expressions to what they have become.
pub type Rebuilt = FxHashMap<ExprId, ExprId>;

/// Rebuilds `root`, operands first. `replace` sees each node once, with its operands already
/// rebuilt, and gives what should stand in its place; new nodes take the old one's span.
///
/// Nodes in `done` are not looked at again, so an entry put there beforehand is a substitution.
pub fn rebuild(
    kernel: &mut Kernel,
    root: ExprId,
    done: &mut Rebuilt,
    mut replace: impl FnMut(&mut Kernel, ExprId) -> ExprId,
) -> ExprId {
    let cursor = kernel.exprs.cursor;
    let mut stack = vec![root];
    while let Some(&id) = stack.last() {
        if done.contains_key(&id) {
            stack.pop();
            continue;
        }

        let operands = kernel.exprs.operands(id);
        let height = stack.len();
        stack.extend(operands.iter().rev().filter(|operand| !done.contains_key(operand)));
        if stack.len() > height {
            continue;
        }

        let operands: Operands = operands.iter().map(|operand| done[operand]).collect();
        kernel.exprs.cursor = kernel.exprs.span(id);
        let node = match &kernel.exprs[id] {
            Expr::Apply(op, old) if *old != operands => kernel.exprs.apply(*op, &operands),
            _ => id,
        };
        let replacement = replace(kernel, node);
        done.insert(id, replacement);
    }
    kernel.exprs.cursor = cursor;
    done[&root]
}
