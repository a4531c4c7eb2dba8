//! Making a nest perfect, by giving the statements around an inner loop loops of their own.
//!
//! A body falls into three parts: before the inner loop, that loop, and after it. What is cheap to
//! work out again (immutable values, loads of arrays that the nest does not write, the conditions
//! around the inner loop) is the *frame*, and each part gets a copy of it. Any other variable that
//! two parts share becomes an array with an element for each iteration.

use std::collections::BTreeSet;

use kerf_ir::traverse::{Cloner, Effects, Output, Replacement, Replacer, for_each_stmt, vars_read};
use kerf_ir::*;
use rustc_hash::FxHashMap;

use super::bounds::{count_from_zero, fix_bounds};
use super::expand::{Names, expand};
use super::lift::{Checks, check_bounds};
use super::nest::{body_without_jumps, counted, holds, into_counted, is_labelled};
use super::reorder::names_in;
use super::{Editor, obstacle};
use crate::analysis::dependence::Conflict;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Before,
    Inner,
    After,
}

const PARTS: [Part; 3] = [Part::Before, Part::Inner, Part::After];

/// Leaves a loop with nothing in its body but the perfect nest whose labels are `inner`.
pub fn isolate(
    editor: &mut Editor,
    stmt: Stmt,
    inner: &[Label],
    checks: Checks,
) -> Result<Block, Conflict> {
    if matches!(&stmt.blocks()[0][..], [only] if is_labelled(only, inner[0])) {
        return Ok(vec![stmt]);
    }
    let mut out = Output::at(stmt.span);
    let mut node = into_counted(stmt)?;
    fix_bounds(editor.kernel, &mut node, &mut out);
    node.body = body_without_jumps(editor.kernel, &mut node)?;

    if !Frame::of(editor.kernel, &node, inner[0])?.shared(editor.kernel, &node.body).is_empty() {
        count_from_zero(editor.kernel, &mut node);
        let shared = Frame::of(editor.kernel, &node, inner[0])?.shared(editor.kernel, &node.body);
        expand(editor.kernel, &mut node, shared, &mut out)?;
    }

    let frame = Frame::of(editor.kernel, &node, inner[0])?;
    // What is still shared is loaded for the inner loop's head, and so differs between iterations.
    if !frame.shared(editor.kernel, &node.body).is_empty() {
        let reason = "the bounds of the inner loop depend on a value that changes in the nest";
        return Err(obstacle(reason, node.info.span, "in this nest"));
    }
    let [before, middle, after] = PARTS.map(|part| frame.with_part(&node.body, part));
    let [before, after] = [(before, "before"), (after, "after")].map(|(body, suffix)| {
        let is_empty = frame.is_all_of(&body);
        (!is_empty).then(|| side_loop(editor.kernel, &node, &body, suffix))
    });
    node.body = middle;
    if checks == Checks::Dependences {
        check_order(editor, &node, [&before, &after])?;
    }

    out.block.extend(before.map(|it| Stmt::new(it, out.span)));
    sink_frame(editor.kernel, &mut node, inner)?;
    out.push(node);
    out.block.extend(after.map(|it| Stmt::new(it, out.span)));
    Ok(out.block)
}

/// A copy of a loop with another body.
fn side_loop(kernel: &mut Kernel, node: &For, body: &[Stmt], suffix: &str) -> For {
    let mut info = node.info.clone();
    (info.name, info.alias) = (format!("{}_{suffix}", info.name), None);
    info.directives.retain(|it| {
        names_in(&it.value).is_empty() && !matches!(it.value, LoopDirective::Interleave(_))
    });
    let original = For { body: body.to_vec(), info, step: node.step.clone(), ..*node };
    let copy = Cloner::default().block(kernel, &[Stmt::new(original, node.info.span)]).remove(0);
    into_counted(copy).expect("the copy is counted too")
}

/// Checks that the parts, which ran in turn within each iteration, may run as whole loops in turn.
fn check_order(editor: &mut Editor, node: &For, sides: [&Option<For>; 2]) -> Result<(), Conflict> {
    let index = editor.kernel.read(node.index);
    let [before, after] = sides.map(|side| {
        let mut cloner = Cloner::default();
        side.as_ref().map_or(Block::new(), |side| {
            cloner.replacer.substitute(side.index, index);
            cloner.block(editor.kernel, &side.body)
        })
    });

    let cuts = [before.len(), before.len() + node.body.len()];
    let body = [before, node.body.clone(), after].concat();
    let length = body.len();
    let whole = Stmt::new(For { body, ..node.clone() }, node.info.span);
    let mut cuts = cuts.into_iter().filter(|cut| (1..length).contains(cut));
    cuts.try_for_each(|cut| editor.legality().check_distribution(&whole, cut))
}

/// Moves the frame from around a perfect nest into its innermost body.
fn sink_frame(kernel: &mut Kernel, node: &mut For, labels: &[Label]) -> Result<(), Conflict> {
    let mut frame = std::mem::take(&mut node.body);
    let mut definitions = FxHashMap::default();
    let mut place = &mut frame;
    let position = loop {
        let position = place.iter().position(|stmt| holds(stmt, labels[0])).expect("it is there");
        for stmt in &place[..position] {
            if let StmtKind::Let(Let { var, value }) = stmt.kind {
                definitions.insert(var, kernel.stored(var, value));
            }
        }
        if place[position].is_loop() {
            break position;
        }
        let mut branches = place[position].blocks_mut().into_iter();
        place =
            branches.find(|it| it.iter().any(|stmt| holds(stmt, labels[0]))).expect("it is there");
    };

    let mut nest = place.remove(position);
    let body = std::mem::take(innermost(&mut nest, labels.len()));
    place.splice(position..position, body);

    let mut spell_out = Replacer::default();
    spell_out.on_expr(|_, expr| match expr {
        Expr::Var(var) => definitions.get(var).copied().map(Replacement::Again),
        _ => None,
    });
    spell_out.block(kernel, std::slice::from_mut(&mut nest));
    let bound = Effects::of(&frame).bound;
    let mut heads = Vec::new();
    for_each_stmt(std::slice::from_ref(&nest), |head| heads.push(head));
    heads
        .into_iter()
        .try_for_each(|it| check_bounds(kernel, counted(it)?, |var| bound.contains(&var)))?;

    *innermost(&mut nest, labels.len()) = frame;
    node.body = vec![nest];
    Ok(())
}

fn innermost(nest: &mut Stmt, depth: usize) -> &mut Block {
    let body = nest.blocks_mut().swap_remove(0);
    if depth == 1 { body } else { innermost(&mut body[0], depth - 1) }
}

struct Frame {
    inner: Label,
    /// The variables that it binds.
    vars: BTreeSet<VarId>,
}

impl Frame {
    fn of(kernel: &Kernel, node: &For, inner: Label) -> Result<Frame, Conflict> {
        let effects = Effects::of(&node.body);
        let mut frame = Frame { inner, vars: BTreeSet::new() };
        let mut block = &node.body;
        loop {
            let is_fixed = |frame: &Frame, stmt: &Stmt| {
                let vars = vars_read(&kernel.exprs, stmt.exprs());
                vars.iter().all(|var| frame.vars.contains(var) || !effects.varies(*var))
            };
            let position = block.iter().position(|stmt| holds(stmt, inner)).expect("it is there");
            for stmt in &block[..position] {
                let can_repeat = match &stmt.kind {
                    StmtKind::Let(node) => !kernel.is_mutable(node.var),
                    StmtKind::Load(Load { access: Access { array, .. }, .. }) => {
                        !effects.stored.contains(array) && !effects.allocated.contains(array)
                    }
                    _ => false,
                };
                frame
                    .vars
                    .extend(stmt.bound_var().filter(|_| can_repeat && is_fixed(&frame, stmt)));
            }

            let holder = &block[position];
            if holder.is_loop() {
                return Ok(frame);
            }
            if !is_fixed(&frame, holder) {
                let reason = "the inner loop runs under a condition that the nest may change";
                return Err(obstacle(reason, holder.span, "this condition"));
            }
            let mut branches = holder.blocks().into_iter();
            block =
                branches.find(|it| it.iter().any(|stmt| holds(stmt, inner))).expect("it is there");
        }
    }

    fn has(&self, stmt: &Stmt) -> bool {
        stmt.bound_var().is_some_and(|var| self.vars.contains(&var))
    }

    /// Whether a block holds nothing but the frame.
    fn is_all_of(&self, block: &[Stmt]) -> bool {
        block.iter().all(|stmt| match &stmt.kind {
            StmtKind::If(node) => self.is_all_of(&node.then) && self.is_all_of(&node.otherwise),
            _ => self.has(stmt),
        })
    }

    /// The frame with one part in it. A branch without the inner loop counts as after it.
    fn with_part(&self, block: &[Stmt], part: Part) -> Block {
        let Some(position) = block.iter().position(|stmt| holds(stmt, self.inner)) else {
            return if part == Part::After { block.to_vec() } else { Block::new() };
        };
        let (before, holder) = (&block[..position], &block[position]);
        let mut kept: Block =
            before.iter().filter(|it| part == Part::Before || self.has(it)).cloned().collect();
        if !holder.is_loop() {
            let mut branch = holder.without_blocks();
            for (new, old) in branch.blocks_mut().into_iter().zip(holder.blocks()) {
                *new = self.with_part(old, part);
            }
            kept.push(branch);
        } else if part == Part::Inner {
            kept.push(holder.clone());
        }
        if part == Part::After {
            kept.extend_from_slice(&block[position + 1..]);
        }
        kept
    }

    /// What the first part declares and a later one uses.
    fn shared(&self, kernel: &Kernel, body: &[Stmt]) -> Names {
        let [before, inner, after] = PARTS.map(|part| self.with_part(body, part));
        let declared = Effects::of(&before);
        let later = [inner, after].concat();
        let (used, mut roots) = (Effects::of(&later), Vec::new());
        for_each_stmt(&later, |stmt| roots.extend(stmt.exprs()));

        let vars = vars_read(&kernel.exprs, roots).into_iter().chain(used.assigned);
        let arrays = used.loaded.into_iter().chain(used.stored);
        Names {
            vars: vars
                .filter(|it| declared.bound.contains(it) && !self.vars.contains(it))
                .collect(),
            arrays: arrays.filter(|array| declared.allocated.contains(array)).collect(),
        }
    }
}
