//! What a nest of loops would become if it were unrolled completely.

use std::collections::BTreeSet;

use kerf_ir::traverse::vars_read;
use kerf_ir::*;
use rustc_hash::FxHashSet;

use super::complete::is_about_pipelining;
use crate::analysis::size::OperationCounter;

#[derive(Default)]
pub struct Survey {
    pub operations: u64,
    pub labels: Vec<Label>,
    pub arrays: BTreeSet<ArrayId>,
    /// The arrays with an index that would still not be constant.
    pub indexed: BTreeSet<ArrayId>,
    /// Whether several copies would use one FIFO, and so have to take turns.
    pub shares_a_fifo: bool,
}

impl Survey {
    /// `None` if a loop or a call would be left, or a loop is to be treated in another way.
    pub fn of(kernel: &Kernel, nest: &Stmt, max_trips: u64) -> Option<Survey> {
        let (known, counter, survey) = Default::default();
        let mut surveyor = Surveyor { kernel, max_trips, known, counter, survey };
        surveyor.stmt(nest, 1)?;
        Some(surveyor.survey)
    }
}

struct Surveyor<'a> {
    kernel: &'a Kernel,
    max_trips: u64,
    /// The variables that would be constant.
    known: FxHashSet<VarId>,
    counter: OperationCounter,
    survey: Survey,
}

impl Surveyor<'_> {
    fn stmt(&mut self, stmt: &Stmt, mut copies: u64) -> Option<()> {
        let operations = self.counter.count(&self.kernel.exprs, stmt).saturating_mul(copies);
        self.survey.operations = self.survey.operations.saturating_add(operations);
        match &stmt.kind {
            StmtKind::For(node) => copies = copies.saturating_mul(self.enter(node)?),
            StmtKind::Loop(_) | StmtKind::Call(Call { is_operator: false, .. }) => return None,
            StmtKind::Let(node)
                if !self.kernel.is_mutable(node.var) && self.knows(&[node.value]) =>
            {
                self.known.insert(node.var);
            }
            StmtKind::Read(Read { lane, .. }) | StmtKind::Write(Write { lane, .. }) => {
                let vars = vars_read(&self.kernel.exprs, [lane.index]);
                self.survey.shares_a_fifo |= !vars.iter().any(|var| self.known.contains(var));
            }
            _ => {}
        }
        if let Some(access) = stmt.access() {
            self.access(access, stmt.bound_var());
        }
        stmt.blocks().into_iter().flatten().try_for_each(|inner| self.stmt(inner, copies))
    }

    /// The most trips that a loop has, if it can be unrolled.
    fn enter(&mut self, node: &For) -> Option<u64> {
        let is_kept = |directive: &Spanned<LoopDirective>| {
            is_about_pipelining(&directive.value)
                || matches!(directive.value, LoopDirective::Unroll(Some(_)))
        };
        if node.info.directives.iter().any(is_kept) || !self.knows(&[node.start, node.end]) {
            return None;
        }
        self.known.insert(node.index);
        self.survey.labels.push(node.info.label);

        let trips = node.most_trips(&self.kernel.exprs).to_u64()?;
        (trips <= self.max_trips || node.info.has(&LoopDirective::Unroll(None))).then_some(trips)
    }

    fn access(&mut self, access: &Access, loaded: Option<VarId>) {
        self.survey.arrays.insert(access.array);
        if !self.knows(access.exprs()) {
            self.survey.indexed.insert(access.array);
        } else if matches!(self.kernel.arrays[access.array].kind, ArrayKind::Constant(_)) {
            self.known.extend(loaded);
        }
    }

    fn knows(&self, exprs: &[ExprId]) -> bool {
        let vars = vars_read(&self.kernel.exprs, exprs.iter().copied());
        vars.iter().all(|var| self.known.contains(var))
    }
}
