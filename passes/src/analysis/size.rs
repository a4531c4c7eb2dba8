//! Counting operations, so that inlining and unrolling can refuse before they run out of memory.

use kerf_ir::traverse::{ExprWalker, Order, Walk};
use kerf_ir::*;

pub const MAX_OPERATIONS: u64 = 1 << 22;

/// Counts the operators in statements, each once however often it is shared.
#[derive(Default)]
pub struct OperationCounter {
    walker: ExprWalker,
}

impl OperationCounter {
    /// The operations of one statement that were not counted before, without those inside it.
    pub fn count(&mut self, exprs: &Exprs, stmt: &Stmt) -> u64 {
        let mut count = 0;
        for root in stmt.exprs() {
            self.walker.walk(exprs, root, Order::Pre, |id| {
                count += u64::from(!exprs.operands(id).is_empty());
                Walk::Advance
            });
        }
        match stmt.kind {
            StmtKind::Let(_) | StmtKind::Assign(_) => count.max(1),
            _ => count + 1,
        }
    }
}

pub fn too_many_operations(kernel: &Kernel) -> Diagnostic {
    Diagnostic::error(format!("`{}` has too many operations", kernel.name)).note(format!(
        "the limit is 2^22 ({MAX_OPERATIONS}) operations after inlining and unrolling"
    ))
}
