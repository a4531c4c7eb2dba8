//! Joins the two sides of a branch into one list.
//!
//! Only one side runs, so an access of each to the same port or stream can be one access, with a
//! choice of operands. Then `if c { y.write(a); } else { y.write(b); }` takes a single cycle.

use std::collections::VecDeque;

use kerf_ir::traverse::Output;
use kerf_ir::*;
use rustc_hash::FxHashMap;

/// Statements that assign nothing, and whose effects are guarded by `path`.
pub struct Side {
    pub block: Block,
    pub path: ExprId,
}

/// What an access uses, of which there is little.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Port {
    Load(ArrayId, u32),
    Store(ArrayId, u32),
    Read(Lane, bool),
    Write(Lane),
}

/// `condition` tells which side runs, and `path` whether either does.
pub fn interleave(
    kernel: &mut Kernel,
    condition: ExprId,
    path: ExprId,
    sides: [Side; 2],
    out: &mut Output,
) {
    let [then, otherwise] = sides;
    let mut waiting: FxHashMap<Port, VecDeque<usize>> = FxHashMap::default();
    for (position, stmt) in otherwise.block.iter().enumerate() {
        if let Some(port) = port(kernel, stmt) {
            waiting.entry(port).or_default().push_back(position);
        }
    }

    let mut others = otherwise.block.into_iter();
    let mut passed = 0;
    for mut stmt in then.block {
        let candidates = port(kernel, &stmt).and_then(|port| waiting.get_mut(&port));
        let partner = candidates
            .and_then(|queue| std::iter::from_fn(|| queue.pop_front()).find(|&at| at >= passed));
        let Some(position) = partner else {
            out.block.push(stmt);
            continue;
        };
        out.block.extend(others.by_ref().take(position - passed));
        let mut other = others.next().expect("it has not been passed");
        passed = position + 1;

        kernel.exprs.cursor = stmt.span;
        let guards = [&mut stmt, &mut other].map(|stmt| {
            stmt.predicate_mut().and_then(Option::take).expect("each side has guarded its accesses")
        });
        for (own, theirs) in stmt.exprs_mut().zip(other.exprs()) {
            *own = kernel.exprs.select(condition, *own, theirs);
        }
        let is_sure = guards == [then.path, otherwise.path];
        let guard = if is_sure { path } else { kernel.exprs.or(guards[0], guards[1]) };
        *stmt.predicate_mut().expect("it had one") = Some(guard);

        let copy = stmt.bound_var().zip(other.bound_var());
        out.block.push(stmt);
        if let Some((own, var)) = copy {
            out.block.push(Stmt::new(Let { var, value: kernel.read(own) }, other.span));
        }
    }
    out.block.extend(others);
}

fn port(kernel: &Kernel, stmt: &Stmt) -> Option<Port> {
    let bank = |access: &Access| match access.place {
        Place::Word { bank, .. } => Some(bank),
        Place::Indices(_) => None,
    };
    match &stmt.kind {
        // Without latency, each load has a port of its own.
        StmtKind::Load(Load { access, .. }) if kernel.arrays[access.array].layout.latency > 0 => {
            Some(Port::Load(access.array, bank(access)?))
        }
        StmtKind::Store(Store { access, .. }) => Some(Port::Store(access.array, bank(access)?)),
        StmtKind::Read(node) => Some(Port::Read(node.lane, node.peek)),
        StmtKind::Write(node) => Some(Port::Write(node.lane)),
        _ => None,
    }
}
