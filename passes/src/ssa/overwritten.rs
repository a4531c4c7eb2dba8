//! Drops the assignments that the form has made needless, so that a run of updates to a variable
//! becomes one expression.

use kerf_ir::{Block, Kernel, StmtKind};
use rustc_hash::FxHashSet;

/// Removes each assignment that another follows before anything can read the variable.
pub(super) fn remove_overwritten(kernel: &Kernel, block: &mut Block) {
    let mut overwritten = FxHashSet::default();
    block.reverse();
    block.retain_mut(|stmt| {
        match &stmt.kind {
            StmtKind::Assign(node) => return overwritten.insert(node.var),
            StmtKind::Let(node) => {
                if let Some(copied) = kernel.exprs.as_var(node.value) {
                    overwritten.remove(&copied);
                }
            }
            StmtKind::Load(_) | StmtKind::Store(_) | StmtKind::Read(_) | StmtKind::Write(_) => {}
            _ => overwritten = FxHashSet::default(),
        }
        for inner in stmt.blocks_mut() {
            remove_overwritten(kernel, inner);
        }
        true
    });
    block.reverse();
}
