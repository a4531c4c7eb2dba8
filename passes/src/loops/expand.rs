//! Gives each iteration of a loop its own element of what the body declares, so that the values
//! last beyond that iteration.

use std::collections::{BTreeMap, BTreeSet};

use kerf_ir::traverse::{Mutator, Output, Pattern, Rebuilt, edit_each_stmt, rebuild, vars_read};
use kerf_ir::*;

use super::obstacle;
use crate::analysis::dependence::Conflict;

/// The most elements that an array may be expanded to.
const MAX_ELEMENTS: u64 = 1 << 20;

pub struct Names {
    pub vars: BTreeSet<VarId>,
    pub arrays: BTreeSet<ArrayId>,
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.vars.is_empty() && self.arrays.is_empty()
    }
}

/// Expands names in a loop that counts from 0 by 1. Their arrays are allocated in `out`.
pub fn expand(
    kernel: &mut Kernel,
    node: &mut For,
    names: Names,
    out: &mut Output,
) -> Result<(), Conflict> {
    check_calls(kernel, &node.body, &names.vars)?;
    let mut expander = Expander { cells: BTreeMap::new(), arrays: names.arrays };
    for var in names.vars {
        let Variable { name, ty, span, .. } = kernel.vars[var].clone();
        let cell = kernel.arrays.push(Array::new(name, ty, Vec::new(), ArrayKind::Local, span));
        expander.cells.insert(var, cell);
        expander.arrays.insert(cell);
    }
    node.body = expander.mutate_block(kernel, std::mem::take(&mut node.body));

    let trips = (&kernel.vars[node.index].range.hi + 1).to_u64().unwrap_or(u64::MAX);
    for &array in &expander.arrays {
        add_dimension(&mut kernel.arrays[array], trips, &node.info)?;
        out.push(Allocate { array });
    }

    let index = kernel.read(node.index);
    edit_each_stmt(&mut node.body, &mut |stmt| {
        for access in accesses_mut(stmt) {
            if let (true, Place::Indices(indices)) =
                (expander.arrays.contains(&access.array), &mut access.place)
            {
                indices.insert(0, index);
            }
        }
    });
    Ok(())
}

/// A call assigns only variables, and a dataflow block has no room for loads and stores.
fn check_calls(kernel: &Kernel, body: &[Stmt], vars: &BTreeSet<VarId>) -> Result<(), Conflict> {
    let needs_a_variable = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Call(_) => stmt.assigned_vars().iter().any(|var| vars.contains(var)),
        StmtKind::Dataflow(node) => {
            let read = vars_read(&kernel.exprs, node.body.iter().flat_map(Stmt::exprs));
            read.iter().any(|var| vars.contains(var))
        }
        _ => false,
    };
    match Pattern::any().filter(needs_a_variable).find(body).first() {
        Some(found) => {
            let reason = "a variable that a kernel is given would need a copy for each iteration";
            Err(obstacle(reason, found.stmt.span, "it is passed here"))
        }
        None => Ok(()),
    }
}

fn add_dimension(array: &mut Array, trips: u64, info: &LoopInfo) -> Result<(), Conflict> {
    if trips.saturating_mul(array.capacity()) > MAX_ELEMENTS {
        let reason = format!(
            "`{}` would need a copy for each of up to {trips} iterations of `{}`: tile that loop, \
             or give its bounds a narrower type",
            array.name, info.name
        );
        return Err(obstacle(reason, array.span, "declared here"));
    }
    array.dims.insert(0, Dim::fixed(trips));
    for directive in &mut array.directives {
        if let ArrayDirective::Partition { dim, .. } = &mut directive.value {
            *dim += 1;
        }
    }
    Ok(())
}

fn accesses_mut(stmt: &mut Stmt) -> Vec<&mut Access> {
    match &mut stmt.kind {
        StmtKind::Load(Load { access, .. }) | StmtKind::Store(Store { access, .. }) => vec![access],
        StmtKind::Call(call) => {
            let origins = call.arguments.iter_mut().filter_map(|argument| match argument {
                Argument::Array(origin) => Some(origin),
                _ => None,
            });
            origins.collect()
        }
        _ => Vec::new(),
    }
}

/// Moves variables into arrays without dimensions, and takes out the allocations that move.
struct Expander {
    cells: BTreeMap<VarId, ArrayId>,
    arrays: BTreeSet<ArrayId>,
}

impl Mutator for Expander {
    const VISITS_EXPRS: bool = false;

    fn mutate_stmt(&mut self, kernel: &mut Kernel, mut stmt: Stmt, out: &mut Output) {
        out.span = stmt.span;
        let mut loaded = Rebuilt::default();
        for var in vars_read(&kernel.exprs, stmt.exprs()) {
            if let Some(copy) = self.load(kernel, var, out) {
                loaded.insert(kernel.read(var), kernel.read(copy));
            }
        }
        stmt.exprs_mut().for_each(|expr| *expr = rebuild(kernel, *expr, &mut loaded, |_, id| id));

        let bound = stmt.bound_var().filter(|_| !matches!(stmt.kind, StmtKind::Let(_)));
        self.dispatch(kernel, stmt, out);
        if let Some(var) = bound {
            self.store(var, kernel.read(var), out);
        }
    }

    fn mutate_let(&mut self, _: &mut Kernel, node: Let, out: &mut Output) {
        if !self.store(node.var, node.value, out) {
            out.push(node);
        }
    }

    fn mutate_assign(&mut self, _: &mut Kernel, node: Assign, out: &mut Output) {
        if !self.store(node.var, node.value, out) {
            out.push(node);
        }
    }

    fn mutate_allocate(&mut self, _: &mut Kernel, node: Allocate, out: &mut Output) {
        if !self.arrays.contains(&node.array) {
            out.push(node);
        }
    }
}

impl Expander {
    /// Loads a variable that is being expanded into a new one.
    fn load(&self, kernel: &mut Kernel, var: VarId, out: &mut Output) -> Option<VarId> {
        let access = Access::at(*self.cells.get(&var)?, Vec::new());
        let Variable { name, ty, .. } = kernel.vars[var].clone();
        let var = kernel.new_var(name, ty, VarKind::Immutable);
        out.push(Load { var, access, predicate: None });
        Some(var)
    }

    /// Stores a variable's value, if it is being expanded.
    fn store(&self, var: VarId, value: ExprId, out: &mut Output) -> bool {
        let Some(&cell) = self.cells.get(&var) else { return false };
        out.push(Store { access: Access::at(cell, Vec::new()), value, predicate: None });
        true
    }
}
