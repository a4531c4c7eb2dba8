//! Finds updates such as `sum += e` and `h[k] ^= e`, which give one result in any order.

use kerf_ir::traverse::{for_each_stmt, vars_read};
use kerf_ir::{Assign, Block, Expr, ExprId, Int, Kernel, Op, Stmt, StmtKind, Store, Type, VarId};
use rustc_hash::FxHashMap;

use super::Resource;
use crate::analysis::affine::{AffineForms, Overlap};

/// The statements that are part of an update, by address, since equal statements need not be one.
#[derive(Default)]
pub struct Updates {
    parts: FxHashMap<*const Stmt, (Resource, Op)>,
}

impl Updates {
    pub fn find(kernel: &Kernel, forms: &mut AffineForms, region: &[&Stmt]) -> Updates {
        let mut readers: FxHashMap<VarId, usize> = FxHashMap::default();
        let mut blocks = Vec::new();
        for stmt in region {
            for_each_stmt(std::slice::from_ref(stmt), |stmt| {
                blocks.extend(stmt.blocks());
                for var in vars_read(&kernel.exprs, stmt.exprs()) {
                    *readers.entry(var).or_default() += 1;
                }
            });
        }

        let mut finder = Finder { kernel, forms, readers, updates: Updates::default() };
        blocks.into_iter().for_each(|block| finder.search(block));
        finder.updates
    }

    /// The operator, if the statement's use of the resource is part of an update.
    pub fn operator(&self, stmt: &Stmt, resource: Resource) -> Option<Op> {
        let &(updated, op) = self.parts.get(&std::ptr::from_ref(stmt))?;
        (updated == resource).then_some(op)
    }
}

struct Finder<'k> {
    kernel: &'k Kernel,
    forms: &'k mut AffineForms,
    /// How many statements read each variable.
    readers: FxHashMap<VarId, usize>,
    updates: Updates,
}

impl Finder<'_> {
    fn search(&mut self, block: &Block) {
        for (position, stmt) in block.iter().enumerate() {
            match &stmt.kind {
                StmtKind::Assign(node) => {
                    if let Some(op) = self.scalar_update(node) {
                        self.updates.parts.insert(stmt, (Resource::Scalar(node.var), op));
                    }
                }
                StmtKind::Store(node) => {
                    if let Some((load, op)) = self.element_update(&block[..position], node) {
                        let part = (Resource::Array(node.access.array), op);
                        self.updates
                            .parts
                            .extend([load, stmt].map(|it| (std::ptr::from_ref(it), part)));
                    }
                }
                _ => {}
            }
        }
    }

    fn scalar_update(&self, node: &Assign) -> Option<Op> {
        let var = &self.kernel.vars[node.var];
        // A narrower promise may rest on the order of the partial results.
        let promises_nothing = var.range == var.ty.range();
        self.operator(node.var, node.value, var.ty).filter(|_| promises_nothing)
    }

    /// The load of the element's old value, which only this store may use, and the operator.
    fn element_update<'b>(&mut self, before: &'b [Stmt], store: &Store) -> Option<(&'b Stmt, Op)> {
        let is_passive = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Let(_) | StmtKind::Load(_));
        let others = store.access.exprs().iter().copied().chain(store.predicate);
        let read_by_others = vars_read(&self.kernel.exprs, others);

        before.iter().rev().take_while(is_passive).find_map(|stmt| {
            let StmtKind::Load(load) = &stmt.kind else { return None };
            let overlap = self.forms.overlap_at_once(self.kernel, &load.access, &store.access);
            let is_old_value = overlap == Overlap::Always
                && load.predicate.is_none()
                && self.readers.get(&load.var) == Some(&1)
                && !read_by_others.contains(&load.var);
            let element = self.kernel.arrays[store.access.array].element;
            let op = is_old_value.then(|| self.operator(load.var, store.value, element))??;
            Some((stmt, op))
        })
    }

    /// The operator, if `value`, once stored as `ty`, is `old` joined to something without `old`.
    fn operator(&self, old: VarId, mut value: ExprId, ty: Type) -> Option<Op> {
        let exprs = &self.kernel.exprs;
        while matches!(exprs[value], Expr::Apply(Op::Wrap(to), _) if to.width >= ty.width) {
            value = exprs.operands(value)[0];
        }
        let is_old = |expr: ExprId| exprs.as_var(expr) == Some(old);
        let is_apart = |expr: ExprId| !vars_read(exprs, [expr]).contains(&old);

        match &exprs[value] {
            Expr::Apply(Op::Add | Op::Sub, _) => {
                // These forms see through no `Let`, whose other readers would go unnoticed.
                let form = AffineForms::default().form(self.kernel, value);
                let own = form.unknowns().find(|&atom| is_old(atom))?;
                let adds = form.coefficient(own) == Int::ONE;
                (adds && form.without(own).unknowns().all(is_apart)).then_some(Op::Add)
            }
            Expr::Apply(op @ (Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max), pair) => {
                let other = pair[1 - pair.iter().position(|&operand| is_old(operand))?];
                let survives_wrap =
                    !matches!(op, Op::Min | Op::Max) || ty.holds_all(exprs.range(other));
                (survives_wrap && is_apart(other)).then_some(*op)
            }
            _ => None,
        }
    }
}
