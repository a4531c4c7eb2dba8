//! Removes statements that no output depends on.
//!
//! Liveness spreads backward from the effects that can be seen from outside, so a variable that
//! only feeds itself around a loop is dead too. A loop that may never end stays.

use kerf_ir::traverse::{ExprWalker, Order, Replacer, Walk};
use kerf_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn remove_dead_code(kernel: &mut Kernel) {
    let mut graph = Graph::default();
    graph.add_params(kernel);
    graph.add_block(&kernel.body, None);
    let live = graph.mark(&kernel.exprs);

    let mut body = std::mem::take(&mut kernel.body);
    sweep(&mut body, &live, &mut 0);
    forget_promises(kernel, &mut body, |array| !live.contains(&Node::Array(array)));
    kernel.body = body;
}

/// Removes the `independent` directives that name arrays which are gone.
pub(crate) fn forget_promises(
    kernel: &mut Kernel,
    block: &mut [Stmt],
    is_gone: impl Fn(ArrayId) -> bool,
) {
    let mut replacer = Replacer::default();
    replacer.on_directive(|directive| {
        matches!(directive, LoopDirective::Independent(array) if is_gone(*array)).then_some(None)
    });
    traverse::edit_each_stmt(block, &mut |stmt| {
        if stmt.is_loop() {
            replacer.stmt(kernel, stmt);
        }
    });
}

/// Something that is live or dead.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// By its position in pre-order.
    Stmt(usize),
    Var(VarId),
    Array(ArrayId),
    Loop(Label),
}

#[derive(Default)]
struct Graph<'a> {
    /// Each statement, and the one around it.
    stmts: Vec<(&'a Stmt, Option<usize>)>,
    /// The statements that a variable, an array or a loop needs if it is live.
    needs: FxHashMap<Node, Vec<usize>>,
    pending: Vec<Node>,
}

impl<'a> Graph<'a> {
    fn add_params(&mut self, kernel: &Kernel) {
        self.pending.extend(kernel.params.iter().filter_map(|param| match param.kind {
            ParamKind::Scalar(var) | ParamKind::Size(var) => Some(Node::Var(var)),
            ParamKind::Array(array) => Some(Node::Array(array)),
            ParamKind::Stream(_) => None,
        }));
    }

    fn add_block(&mut self, block: &'a [Stmt], parent: Option<usize>) {
        for stmt in block {
            let position = self.stmts.len();
            self.stmts.push((stmt, parent));
            match serves(stmt) {
                Serves::Only(node) => self.needs.entry(node).or_default().push(position),
                Serves::Inside => {}
                Serves::Outside => self.pending.push(Node::Stmt(position)),
            }
            for inner in stmt.blocks() {
                self.add_block(inner, Some(position));
            }
        }
    }

    fn mark(mut self, exprs: &Exprs) -> FxHashSet<Node> {
        let mut live = FxHashSet::default();
        let mut walker = ExprWalker::default();
        while let Some(node) = self.pending.pop() {
            if !live.insert(node) {
                continue;
            }
            let Node::Stmt(position) = node else {
                let needed = self.needs.remove(&node).unwrap_or_default();
                self.pending.extend(needed.into_iter().map(Node::Stmt));
                continue;
            };

            let (stmt, parent) = self.stmts[position];
            self.pending.extend(parent.map(Node::Stmt));
            self.pending.extend(stmt.loop_info().map(|info| Node::Loop(info.label)));
            self.pending.extend(stmt.assigned_vars().into_iter().map(Node::Var));
            self.pending.extend(stmt.arrays().into_iter().map(Node::Array));
            for root in stmt.exprs() {
                walker.walk(exprs, root, Order::Pre, |id| {
                    self.pending.extend(exprs.as_var(id).map(Node::Var));
                    Walk::Advance
                });
            }
        }
        live
    }
}

/// What a statement is there for.
enum Serves {
    Only(Node),
    /// The statements that it holds.
    Inside,
    Outside,
}

fn serves(stmt: &Stmt) -> Serves {
    match &stmt.kind {
        StmtKind::Let(Let { var, .. })
        | StmtKind::Assign(Assign { var, .. })
        | StmtKind::Load(Load { var, .. }) => Serves::Only(Node::Var(*var)),
        StmtKind::Call(Call { is_operator: true, result: Some(var), .. }) => {
            Serves::Only(Node::Var(*var))
        }
        StmtKind::Allocate(node) => Serves::Only(Node::Array(node.array)),
        StmtKind::Store(node) => Serves::Only(Node::Array(node.access.array)),
        StmtKind::Break(Break { label }) | StmtKind::Continue(Continue { label }) => {
            Serves::Only(Node::Loop(*label))
        }
        StmtKind::If(_) | StmtKind::For(_) | StmtKind::Dataflow(_) => Serves::Inside,
        // A poll stays as well: checking the hardware replays every answer.
        _ => Serves::Outside,
    }
}

fn sweep(block: &mut Block, live: &FxHashSet<Node>, position: &mut usize) {
    block.retain_mut(|stmt| {
        let is_live = live.contains(&Node::Stmt(*position));
        *position += 1;
        for inner in stmt.blocks_mut() {
            sweep(inner, live, position);
        }
        is_live
    });
}
