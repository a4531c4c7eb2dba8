//! Removes what only simulation needs.
//!
//! Promises: no `Assert` or `Print` remains, and no kernel that the top does not reach. No
//! kernel is native, so from here on the interpreter runs the float library's own code.

use kerf_ir::traverse::{Mutator, Output, edit_each_stmt, for_each_stmt};
use kerf_ir::*;

use crate::pipeline::each_kernel;

pub fn strip_checks(program: &mut Program) -> Result<(), Diagnostic> {
    keep_reachable(program);
    each_kernel(program, |kernel| {
        kernel.native = None;
        Stripper.mutate_kernel(kernel)
    })
}

/// Drops the kernels that the top does not call, directly or not. The rest keep their order.
pub(crate) fn keep_reachable(program: &mut Program) {
    let Some(top) = program.top else { return };
    let mut is_reached = SecondaryMap::<KernelId, bool>::new();
    is_reached[top] = true;
    // Callers come after their callees, so one sweep backward finds all.
    for (id, kernel) in program.kernels.iter().rev() {
        if is_reached[id] {
            for_each_stmt(&kernel.body, |stmt| {
                if let StmtKind::Call(call) = &stmt.kind {
                    is_reached[call.callee] = true;
                }
            });
        }
    }

    let mut new_ids = SecondaryMap::with_default(top);
    for (id, mut kernel) in std::mem::take(&mut program.kernels) {
        if is_reached[id] {
            edit_each_stmt(&mut kernel.body, &mut |stmt| {
                if let StmtKind::Call(call) = &mut stmt.kind {
                    call.callee = new_ids[call.callee];
                }
            });
            new_ids[id] = program.kernels.push(kernel);
        }
    }
    program.top = Some(new_ids[top]);
}

struct Stripper;

impl Mutator for Stripper {
    const VISITS_EXPRS: bool = false;

    fn mutate_assert(&mut self, _: &mut Kernel, _: Assert, _: &mut Output) {}

    fn mutate_print(&mut self, _: &mut Kernel, _: Print, _: &mut Output) {}
}
