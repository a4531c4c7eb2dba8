//! Value analyses: what can be said of an expression without running it.
//!
//! All of them err toward knowing too little. In code that cannot run, anything may be claimed.

mod assume;
mod bits;
mod congruence;
mod facts;
mod invariants;
mod known;

pub(crate) use facts::Facts;
pub(crate) use invariants::{Guard, Join, Source, solve_joins};
pub(crate) use known::Known;

use kerf_ir::traverse::{ExprWalker, Order, Walk};
use kerf_ir::{ExprId, Exprs};
use smallvec::{SmallVec, smallvec};

/// The nodes under `root` that can be reached without passing one that is done, operands first.
pub(crate) fn pending(
    exprs: &Exprs,
    root: ExprId,
    mut is_done: impl FnMut(ExprId) -> bool,
) -> SmallVec<[ExprId; 8]> {
    let mut found = SmallVec::new();
    if is_done(root) {
        return found;
    }
    if exprs.operands(root).iter().all(|&operand| is_done(operand)) {
        return smallvec![root];
    }

    ExprWalker::default().walk(exprs, root, Order::Pre, |id| {
        if is_done(id) {
            return Walk::Skip;
        }
        found.push(id);
        Walk::Advance
    });
    found.sort_unstable();
    found
}

/// About `limit` of the nodes nearest to `root`, without constants, operands first.
pub(crate) fn neighbourhood(exprs: &Exprs, root: ExprId, limit: usize) -> SmallVec<[ExprId; 16]> {
    let mut found: SmallVec<[ExprId; 16]> = smallvec![root];
    let mut next = 0;
    while next < found.len() && found.len() < limit {
        for &operand in exprs.operands(found[next]) {
            if exprs.as_const(operand).is_none() && !found.contains(&operand) {
                found.push(operand);
            }
        }
        next += 1;
    }
    found.sort_unstable();
    found
}
