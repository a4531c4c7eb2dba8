//! Questions about the jumps in a block.

use std::collections::BTreeSet;

use super::{Order, Walk, any_stmt, walk};
use crate::{Label, Stmt, StmtKind};

/// Where a jump goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Break(Label),
    Continue(Label),
    Return,
}

impl Exit {
    pub fn of(stmt: &Stmt) -> Option<Exit> {
        match &stmt.kind {
            StmtKind::Break(node) => Some(Exit::Break(node.label)),
            StmtKind::Continue(node) => Some(Exit::Continue(node.label)),
            StmtKind::Return(_) => Some(Exit::Return),
            _ => None,
        }
    }
}

/// Whether a block holds this jump, at any depth.
pub fn has_exit(block: &[Stmt], exit: Exit) -> bool {
    any_stmt(block, |stmt| Exit::of(stmt) == Some(exit))
}

/// Whether a block is sure not to run off its end.
pub fn always_jumps(block: &[Stmt]) -> bool {
    block.last().is_some_and(|last| match &last.kind {
        StmtKind::If(node) => always_jumps(&node.then) && always_jumps(&node.otherwise),
        _ => last.is_jump(),
    })
}

/// The first jump that leaves a block, other than a `continue` of the loop `own`.
pub fn escaping_jump(block: &[Stmt], own: Option<Label>) -> Option<&Stmt> {
    let mut inner = BTreeSet::new();
    let mut found = None;
    walk(block, Order::Pre, &mut |stmt| {
        inner.extend(stmt.loop_info().map(|info| info.label));
        let escapes = match Exit::of(stmt) {
            Some(Exit::Continue(label)) if Some(label) == own => false,
            Some(Exit::Break(label) | Exit::Continue(label)) => !inner.contains(&label),
            Some(Exit::Return) => true,
            None => false,
        };
        found = escapes.then_some(stmt);
        if escapes { Walk::Interrupt } else { Walk::Advance }
    });
    found
}
