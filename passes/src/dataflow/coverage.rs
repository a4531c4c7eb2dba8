//! Whether a call writes every element of an array before anything reads it. When unsure, the
//! answer is no.
//!
//! The callee's counted loops are stepped through, and the stores that are sure to run are marked.

use kerf_ir::traverse::{Effects, any_stmt};
use kerf_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::affine::AffineForms;

/// The most statements that are stepped through for one array.
const MAX_STEPS: u64 = 1 << 22;

pub fn overwrites(program: &Program, caller: &Kernel, call: &Call, array: ArrayId) -> bool {
    let callee = &program.kernels[call.callee];
    let mut params = call.arguments.iter().zip(&callee.params).filter_map(|pair| match pair {
        (Argument::Array(origin), &Param { kind: ParamKind::Array(inner), .. }) => {
            (origin.array == array).then_some(inner)
        }
        _ => None,
    });
    let (Some(inner), None) = (params.next(), params.next()) else { return false };
    let dims = &callee.arrays[inner].dims;
    if *dims != caller.arrays[array].dims || dims.iter().any(|dim| dim.size.is_some()) {
        return false;
    }

    let mut walk = Walk {
        program,
        kernel: callee,
        array: inner,
        forms: AffineForms::new(callee),
        indices: FxHashMap::default(),
        steps: 0,
    };
    let mut written = Elements::default();
    walk.block(&callee.body, &mut written);
    written.len() as u64 == callee.arrays[inner].capacity()
}

/// Row-major positions.
type Elements = FxHashSet<u64>;

struct Walk<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    array: ArrayId,
    forms: AffineForms,
    /// The present value of each loop's index.
    indices: FxHashMap<VarId, Int>,
    steps: u64,
}

impl Walk<'_> {
    /// Stops, with `None`, at anything that may jump or may read an unwritten element.
    fn block(&mut self, block: &[Stmt], written: &mut Elements) -> Option<()> {
        block.iter().try_for_each(|stmt| self.stmt(stmt, written))
    }

    fn stmt(&mut self, stmt: &Stmt, written: &mut Elements) -> Option<()> {
        self.steps += 1;
        match &stmt.kind {
            _ if self.steps > MAX_STEPS => return None,
            StmtKind::Store(Store { access, predicate: None, .. })
                if access.array == self.array =>
            {
                written.extend(self.position(access));
            }
            StmtKind::Load(load) if load.access.array == self.array => {
                self.position(&load.access).filter(|position| written.contains(position))?;
            }
            StmtKind::Call(call) if stmt.arrays().contains(&self.array) => {
                let capacity = self.kernel.arrays[self.array].capacity();
                overwrites(self.program, self.kernel, call, self.array).then_some(())?;
                written.extend(0..capacity);
            }
            StmtKind::If(node) => {
                let (mut then, mut otherwise) = Default::default();
                self.block(&node.then, &mut then)?;
                self.block(&node.otherwise, &mut otherwise)?;
                written.extend(then.intersection(&otherwise));
            }
            StmtKind::For(node) if self.is_touched(&node.body) => self.count(node, written)?,
            StmtKind::Dataflow(node) => self.block(&node.body, written)?,
            _ if stmt.is_jump() => return None,
            _ if stmt.is_loop() => {
                let effects = Effects::of(std::slice::from_ref(stmt));
                (effects.exits.is_empty() && !effects.loaded.contains(&self.array)).then_some(())?;
            }
            _ => {}
        }
        Some(())
    }

    fn count(&mut self, node: &For, written: &mut Elements) -> Option<()> {
        let mut index = self.value(node.start)?;
        let trips = (self.value(node.end)? - &index).div_ceil(&node.step).max(Int::ZERO);
        for _ in 0..trips.to_u64()? {
            self.indices.insert(node.index, index.clone());
            self.block(&node.body, written)?;
            index = index + &node.step;
        }
        Some(())
    }

    fn is_touched(&self, block: &[Stmt]) -> bool {
        any_stmt(block, |stmt| stmt.arrays().contains(&self.array))
    }

    fn position(&mut self, access: &Access) -> Option<u64> {
        let mut pairs = access.exprs().iter().zip(&self.kernel.arrays[self.array].dims);
        pairs.try_fold(0, |position, (&index, dim)| {
            let index = self.value(index)?.to_u64().filter(|&index| index < dim.max)?;
            Some(position * dim.max + index)
        })
    }

    /// The value of an expression that is affine in the loops' indices.
    fn value(&mut self, expr: ExprId) -> Option<Int> {
        let form = self.forms.form(self.kernel, expr);
        form.terms().iter().try_fold(form.constant.clone(), |sum, (atom, factor)| {
            Some(sum + self.indices.get(&self.kernel.exprs.as_var(*atom)?)? * factor)
        })
    }
}
