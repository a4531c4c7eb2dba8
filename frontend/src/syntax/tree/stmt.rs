//! Statements.

use kerf_ir::{Span, Spanned};

use super::{Arm, BinaryOp, Branch, Const, Directive, Expr, Name, Range, Type};

#[derive(Clone, Debug)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    /// From the opening brace to the closing one.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    /// The parser allows directives before any statement.
    pub directives: Vec<Directive>,
    pub kind: StmtKind,
    /// Leaves out the directives.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `let name: T = value;`
    Let {
        name: Name,
        ty: Option<Type>,
        value: Expr,
    },
    /// `static var name: T = value;`, with a type, a value or both.
    Var {
        is_static: bool,
        name: Name,
        ty: Option<Type>,
        value: Option<Expr>,
    },
    Const(Const),
    Assign(Assign),
    /// `tensor y[i] = …;`
    Tensor(Assign),
    /// An expression and `;`: a call, `y.write(…)` or `print(…)`. The parser allows any.
    Expr(Expr),
    /// `if … else if … else …`, with at least one branch.
    If {
        branches: Vec<Branch<Block>>,
        otherwise: Option<Block>,
    },
    Match {
        subject: Expr,
        arms: Vec<Arm<Block>>,
    },
    Loop(Loop),
    /// `break label;`
    Break(Option<Name>),
    /// `continue label;`
    Continue(Option<Name>),
    Return(Option<Expr>),
    /// `assert condition, "message";`
    Assert {
        condition: Expr,
        message: Option<Spanned<String>>,
    },
    Dataflow(Block),
    Block(Block),
}

/// `target = value`, or `target += value` and the like. The parser allows any target.
#[derive(Clone, Debug)]
pub struct Assign {
    pub target: Expr,
    pub op: Option<Spanned<BinaryOp>>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub label: Option<Name>,
    pub kind: LoopKind,
    /// From the label or keyword to just before the body.
    pub head: Span,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    For { index: Name, range: Range },
    While(Expr),
    Forever,
}
