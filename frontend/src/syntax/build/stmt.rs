//! Statements.

use kerf_ir::Spanned;

use super::expr::binary_op;
use super::{Builder, Children, join};
use crate::syntax::*;

impl Builder<'_> {
    pub(super) fn block(&mut self, pair: Pair) -> Block {
        let span = self.span(&pair);
        self.allows_depth(self.block_depth, span);

        self.block_depth += 1;
        let stmts = Children::of(pair).map(|stmt| self.stmt(stmt)).collect();
        self.block_depth -= 1;
        Block { stmts, span }
    }

    fn stmt(&mut self, pair: Pair) -> Stmt {
        let mut parts = Children::of(pair);
        let directives = self.attributes(&mut parts);
        let pair = parts.required();
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::block => StmtKind::Block(self.block(pair)),
            rule => self.stmt_kind(rule, Children::of(pair)),
        };
        Stmt { directives, kind, span }
    }

    fn stmt_kind(&mut self, rule: Rule, mut parts: Children) -> StmtKind {
        match rule {
            Rule::let_stmt => {
                let Const { name, ty, value } = self.constant(parts);
                StmtKind::Let { name, ty, value }
            }
            Rule::var_stmt => StmtKind::Var {
                is_static: parts.has(Rule::static_word),
                name: self.name(parts.required()),
                ty: parts.optional(Rule::ty).map(|ty| self.ty(ty)),
                value: parts.next().map(|value| self.expr(value)),
            },
            Rule::const_item => StmtKind::Const(self.constant(parts)),
            Rule::simple_stmt | Rule::tensor_stmt => self.simple_stmt(rule, parts),
            Rule::if_stmt => {
                let branches = self.branches(&mut parts, Self::block);
                StmtKind::If { branches, otherwise: parts.next().map(|block| self.block(block)) }
            }
            Rule::match_stmt => StmtKind::Match {
                subject: self.expr(parts.required()),
                arms: self.arms(parts, Self::block),
            },
            Rule::loop_stmt => StmtKind::Loop(self.loop_stmt(parts)),
            Rule::jump_stmt => {
                let word = parts.required().as_str();
                let label = parts.next().map(|label| self.name(label));
                if word == "break" { StmtKind::Break(label) } else { StmtKind::Continue(label) }
            }
            Rule::return_stmt => StmtKind::Return(parts.next().map(|value| self.expr(value))),
            Rule::assert_stmt => StmtKind::Assert {
                condition: self.expr(parts.required()),
                message: parts.next().map(|text| self.string(text)),
            },
            Rule::dataflow_stmt => StmtKind::Dataflow(self.block(parts.required())),
            _ => unreachable!("{rule:?} is not a statement"),
        }
    }

    fn simple_stmt(&mut self, rule: Rule, mut parts: Children) -> StmtKind {
        let target = self.expr(parts.required());
        let Some(sign) = parts.next() else { return StmtKind::Expr(target) };

        let op = binary_op(sign.as_str().trim_end_matches('='));
        let op = op.map(|value| Spanned { value, span: self.span(&sign) });
        let assign = Assign { target, op, value: self.expr(parts.required()) };
        if rule == Rule::tensor_stmt { StmtKind::Tensor(assign) } else { StmtKind::Assign(assign) }
    }

    fn loop_stmt(&mut self, mut parts: Children) -> Loop {
        let label = parts.optional(Rule::name).map(|label| self.name(label));
        let head = parts.required();
        let (rule, span) = (head.as_rule(), self.span(&head));
        let mut head = Children::of(head);

        let kind = match rule {
            Rule::for_head => LoopKind::For {
                index: self.name(head.required()),
                range: self.range(head.required()),
            },
            Rule::while_head => LoopKind::While(self.expr(head.required())),
            _ => LoopKind::Forever,
        };
        let head = label.as_ref().map_or(span, |label| join(label.span, span));
        Loop { label, kind, head, body: self.block(parts.required()) }
    }

    /// Takes pairs of a condition and a body, which leaves the `else` if there is one.
    pub(super) fn branches<Body>(
        &mut self,
        parts: &mut Children,
        body: fn(&mut Self, Pair) -> Body,
    ) -> Vec<Branch<Body>> {
        let mut branches = Vec::new();
        while parts.0.len() >= 2 {
            let condition = self.expr(parts.required());
            branches.push(Branch { condition, body: body(self, parts.required()) });
        }
        branches
    }

    pub(super) fn arms<Body>(
        &mut self,
        mut parts: Children,
        body: fn(&mut Self, Pair) -> Body,
    ) -> Vec<Arm<Body>> {
        let mut arms = Vec::new();
        while let Some(patterns) = parts.next() {
            let patterns = Children::of(patterns).map(|pattern| self.pattern(pattern)).collect();
            arms.push(Arm { patterns, body: body(self, parts.required()) });
        }
        arms
    }

    fn pattern(&mut self, pair: Pair) -> Spanned<Pattern> {
        let span = self.span(&pair);
        if pair.clone().into_inner().len() > 1 {
            return Spanned { value: Pattern::Range(self.range(pair)), span };
        }

        let value = self.expr(Children::of(pair).required());
        let is_any = matches!(&value.kind, ExprKind::Name(name) if name == "_");
        Spanned { value: if is_any { Pattern::Any } else { Pattern::Value(value) }, span }
    }

    pub(super) fn range(&mut self, pair: Pair) -> Range {
        let span = self.span(&pair);
        let mut parts = Children::of(pair);
        Range {
            start: self.boxed(parts.required()),
            inclusive: parts.required().as_str() == "..=",
            end: self.boxed(parts.required()),
            step: parts.next().map(|step| self.boxed(step)),
            span,
        }
    }
}
