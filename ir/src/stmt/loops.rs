//! Loops, and what is known about them.

use crate::{ArrayId, Block, Expr, ExprId, Exprs, Int, LoopDirective, Op, Span, Spanned, VarId};

/// Runs its body with `index` at `start`, `start + step`, … for as long as that is short of `end`.
/// The bounds are evaluated once. The index is immutable, and its range holds all those values.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub index: VarId,
    pub start: ExprId,
    pub end: ExprId,
    /// Never zero.
    pub step: Int,
    pub body: Block,
    pub info: Box<LoopInfo>,
}

/// Runs its body again and again. Each time that the body runs off its end, `until` is evaluated
/// in the body's scope, and ends the loop if it holds. It is 0 until jumps are removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub body: Block,
    pub until: ExprId,
    pub info: Box<LoopInfo>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Break {
    pub label: Label,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Continue {
    pub label: Label,
}

/// Tells one loop from every other in its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct LoopInfo {
    pub label: Label,
    /// For reports: the label in the source, else the index, else the keyword.
    pub name: String,
    /// The index's name, where `name` is a label.
    pub alias: Option<String>,
    /// The loop's head.
    pub span: Span,
    pub directives: Vec<Spanned<LoopDirective>>,
    /// Every dependence through memory between two iterations, once they have been recorded. For
    /// a loop around others, iterations are those of the innermost, as if the nest were flattened.
    pub dependences: Option<Vec<Dependence>>,
    /// How often the body runs each time the loop does, once a counted loop has been lowered.
    pub trips: Option<Trips>,
    /// The loops around it that were flattened into it, outermost first.
    pub flattened: Vec<Spanned<String>>,
}

/// Says that two iterations may touch one element of an array, at least one of them writing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub array: ArrayId,
    pub kind: DependenceKind,
    /// The two are at least this many iterations apart, and never less than 1.
    pub distance: u64,
    /// Whether it takes the data to tell if they meet, so that they may rarely do so.
    pub depends_on_data: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DependenceKind {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
}

/// Bounds on a count of iterations, for estimates alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trips {
    pub min: u64,
    pub max: u64,
}

impl For {
    /// The number of iterations that the bounds give, if they are constants.
    pub fn trip_count(&self, exprs: &Exprs) -> Option<Int> {
        let distance = exprs.as_const(self.end)? - exprs.as_const(self.start)?;
        Some(distance.div_ceil(&self.step).max(Int::ZERO))
    }

    /// An upper bound on the number of iterations.
    pub fn most_trips(&self, exprs: &Exprs) -> Int {
        // Bounds that move together, as in `4 * i..4 * i + 4`, have wide ranges but few trips.
        let distance = match &exprs[self.end] {
            Expr::Apply(Op::Add, operands) if operands[0] == self.start => {
                exprs.range(operands[1]).clone()
            }
            _ => Op::Sub.range(&[exprs.range(self.end), exprs.range(self.start)]),
        };
        distance.lo.div_ceil(&self.step).max(distance.hi.div_ceil(&self.step)).max(Int::ZERO)
    }
}

impl LoopInfo {
    pub fn new(label: Label, name: impl Into<String>, span: Span) -> Box<LoopInfo> {
        Box::new(LoopInfo {
            label,
            name: name.into(),
            alias: None,
            span,
            directives: Vec::new(),
            dependences: None,
            trips: None,
            flattened: Vec::new(),
        })
    }

    /// Whether a directive that says `name` means this loop.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    /// The dependences through one array. With none recorded, there may be any.
    pub fn dependences_through(&self, array: ArrayId) -> Vec<Dependence> {
        use DependenceKind::*;
        match &self.dependences {
            Some(recorded) => recorded.iter().filter(|d| d.array == array).copied().collect(),
            None => [ReadAfterWrite, WriteAfterRead, WriteAfterWrite]
                .map(|kind| Dependence { array, kind, distance: 1, depends_on_data: false })
                .into(),
        }
    }

    /// The `pipeline` directive, if there is one, with the interval that it asks for.
    pub fn pipeline_request(&self) -> Option<Spanned<Option<u32>>> {
        self.directives.iter().rev().find_map(|directive| match directive.value {
            LoopDirective::Pipeline { ii } => Some(Spanned { value: ii, span: directive.span }),
            _ => None,
        })
    }

    pub fn has(&self, wanted: &LoopDirective) -> bool {
        self.directives.iter().any(|directive| directive.value == *wanted)
    }
}
