//! Loads the bounds of an inner loop a row ahead.
//!
//! In a flattened nest, the end of a row decides the next row's index. If that index then had to
//! fetch the next bounds, the memory's latency would be on a recurrence. Where one row's end is the
//! next row's start, as in compressed sparse rows, one load serves for both.
//!
//! Needs: counted loops not yet lowered.

use kerf_ir::traverse::{Effects, Exit, Mutator, Output, Replacer, for_each_stmt, vars_read};
use kerf_ir::*;
use rustc_hash::FxHashSet;

use crate::analysis::affine::{AffineForms, Overlap};

pub fn prefetch_bounds(kernel: &mut Kernel) {
    Prefetcher { forms: AffineForms::new(kernel) }.mutate_kernel(kernel);
}

struct Prefetcher {
    forms: AffineForms,
}

/// A load whose value waits in a variable when its row begins.
struct Fetch {
    load: Load,
    ready: VarId,
    span: Span,
}

impl Mutator for Prefetcher {
    fn mutate_for(&mut self, kernel: &mut Kernel, mut node: For, out: &mut Output) {
        let mut fetches = Vec::new();
        for position in loaded_bounds(kernel, &node) {
            let stmt = &mut node.body[position];
            let StmtKind::Load(load) = stmt.kind.clone() else { unreachable!("it is a load") };
            let Variable { name, ty, .. } = kernel.vars[load.var].clone();
            let ready = kernel.new_var(name, ty, VarKind::Mutable);
            stmt.kind = Let { var: load.var, value: kernel.read(ready) }.into();
            fetches.push(Fetch { load, ready, span: stmt.span });
        }

        let index = kernel.read(node.index);
        let following = kernel.exprs.with_const(Op::Add, index, &node.step);
        for fetch in &fetches {
            let access = at_index(kernel, fetch, node.index, node.start);
            let value = load(kernel, fetch, access, &mut out.block);
            out.push(Let { var: fetch.ready, value });

            let access = at_index(kernel, fetch, node.index, following);
            let same = fetches.iter().find(|other| {
                self.forms.overlap_at_once(kernel, &access, &other.load.access) == Overlap::Always
            });
            let value = match same {
                Some(other) => kernel.read(other.load.var),
                None => {
                    let mut ahead = Block::new();
                    let value = load(kernel, fetch, access, &mut ahead);
                    node.body.splice(0..0, ahead);
                    value
                }
            };
            node.body.push(Stmt::new(Assign { var: fetch.ready, value }, fetch.span));
        }
        self.keep(kernel, node, out);
    }

    fn mutate_expr(&mut self, _kernel: &mut Kernel, expr: ExprId) -> ExprId {
        expr
    }
}

/// Where a loop's body has loads that bound its only inner loop, and that depend on its index alone.
fn loaded_bounds(kernel: &Kernel, node: &For) -> Vec<usize> {
    let mut inner = Vec::new();
    for_each_stmt(&node.body, |stmt| inner.extend(stmt.is_loop().then_some(stmt)));
    let &[inner] = inner.as_slice() else { return Vec::new() };
    let effects = Effects::of(&node.body);
    if effects.exits.contains(&Exit::Continue(node.info.label)) {
        return Vec::new();
    }

    let mut needed: FxHashSet<VarId> =
        vars_read(&kernel.exprs, inner.exprs()).into_iter().collect();
    let mut found = Vec::new();
    for (position, stmt) in node.body.iter().enumerate().rev() {
        if !stmt.bound_var().is_some_and(|var| needed.contains(&var)) {
            continue;
        }
        let reads = vars_read(&kernel.exprs, stmt.exprs());
        if let StmtKind::Load(Load { access, predicate: None, .. }) = &stmt.kind
            && !effects.stored.contains(&access.array)
            && !effects.allocated.contains(&access.array)
            && !reads.iter().any(|&var| effects.varies(var))
        {
            found.push(position);
        }
        needed.extend(reads);
    }
    found.reverse();
    found
}

fn at_index(kernel: &mut Kernel, fetch: &Fetch, index: VarId, value: ExprId) -> Access {
    let mut replacer = Replacer::default();
    replacer.substitute(index, value);
    let mut access = fetch.load.access.clone();
    for expr in access.exprs_mut() {
        *expr = replacer.expr(kernel, *expr);
    }
    access
}

fn load(kernel: &mut Kernel, fetch: &Fetch, access: Access, block: &mut Block) -> ExprId {
    let Variable { name, ty, .. } = kernel.vars[fetch.ready].clone();
    let var = kernel.new_var(name, ty, VarKind::Immutable);
    block.push(Stmt::new(Load { var, access, predicate: None }, fetch.span));
    kernel.read(var)
}
