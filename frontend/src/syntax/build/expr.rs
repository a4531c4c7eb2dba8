//! Expressions, grouped by precedence.

use std::iter::Peekable;
use std::vec;

use kerf_ir::{Diagnostic, Span, Spanned};

use super::{Builder, Children, join};
use crate::syntax::*;

/// So many signs, subscripts and casts on one operand do not count as nesting: `-a[i][j] as u8`.
const FREE_AFFIXES: usize = 4;

type Tail = Peekable<vec::IntoIter<(Spanned<BinaryOp>, Expr)>>;

pub fn binary_op(symbol: &str) -> Option<BinaryOp> {
    BinaryOp::ALL.into_iter().find(|op| op.symbol() == symbol)
}

/// Higher binds tighter.
fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Mul | Div | Rem => 8,
        Add | Sub => 7,
        Shl | Shr => 6,
        BitAnd => 5,
        BitXor => 4,
        BitOr => 3,
        Eq | Ne | Lt | Le | Gt | Ge => 2,
        And => 1,
        Or => 0,
    }
}

fn stand_in(span: Span) -> Expr {
    Expr { kind: ExprKind::Bool(false), span }
}

impl Builder<'_> {
    pub(super) fn expr(&mut self, pair: Pair) -> Expr {
        let mut parts = Children::of(pair);
        let first = self.operand(parts.required());

        let mut tail = Vec::new();
        while let Some(sign) = parts.next() {
            let op = binary_op(sign.as_str()).expect("the grammar has the same operators");
            let op = Spanned { value: op, span: self.span(&sign) };
            tail.push((op, self.operand(parts.required())));
        }
        self.group(first, &mut tail.into_iter().peekable(), 0)
    }

    pub(super) fn boxed(&mut self, pair: Pair) -> Box<Expr> {
        Box::new(self.expr(pair))
    }

    /// Extends `first` by the operators of at least the `lowest` precedence that follow it.
    fn group(&mut self, mut first: Expr, tail: &mut Tail, lowest: u8) -> Expr {
        while let Some(level) = tail.peek().map(|(op, _)| precedence(op.value)) {
            if level < lowest {
                break;
            }

            let mut span = first.span;
            let mut rest = Vec::new();
            while let Some((op, right)) = tail.next_if(|(op, _)| precedence(op.value) == level) {
                let right = self.group(right, tail, level + 1);
                span = join(span, right.span);
                rest.push((op, right));
            }

            if let [(left, _), (right, _), ..] = &rest[..]
                && left.value.is_comparison()
            {
                self.errors.push(chained_comparison(left, right));
            }
            first = Expr { kind: ExprKind::Binary { first: Box::new(first), rest }, span };
        }
        first
    }

    fn operand(&mut self, pair: Pair) -> Expr {
        let span = self.span(&pair);
        let mut parts = Children::of(pair);
        let extra_depth = parts.0.len().saturating_sub(1 + FREE_AFFIXES);
        if !self.allows_depth(self.expr_depth + extra_depth, span) {
            return stand_in(span);
        }
        self.expr_depth += 1 + extra_depth;

        let signs: Vec<Pair> = parts.all(Rule::unary_op).collect();
        let mut value = self.primary(&mut parts);
        while let Some(suffix) = parts.0.next_if(|part| part.as_rule() != Rule::cast) {
            value = self.suffix(value, suffix);
        }
        for sign in signs.into_iter().rev() {
            value = self.unary(sign, value);
        }
        for cast in parts {
            value = self.cast(value, cast);
        }

        self.expr_depth -= 1 + extra_depth;
        value
    }

    fn primary(&mut self, operand: &mut Children) -> Expr {
        let pair = operand.required();
        let (rule, span, text) = (pair.as_rule(), self.span(&pair), pair.as_str());
        let kind = match rule {
            Rule::name => return self.named(self.name(pair), operand),
            Rule::number => literals::number(text, span),
            Rule::character => literals::character(text, span).map(ExprKind::Int),
            Rule::text => literals::text(text, span).map(ExprKind::Text),
            Rule::boolean => Ok(ExprKind::Bool(text == "true")),
            _ => Ok(self.compound(rule, Children::of(pair))),
        };
        self.report(kind).map_or(stand_in(span), |kind| Expr { kind, span })
    }

    fn compound(&mut self, rule: Rule, mut parts: Children) -> ExprKind {
        match rule {
            Rule::parens => self.expr(parts.required()).kind,
            Rule::array => ExprKind::Array(parts.map(|element| self.expr(element)).collect()),
            Rule::comprehension => ExprKind::Comprehension {
                index: self.name(parts.required()),
                range: self.range(parts.required()),
                element: self.boxed(parts.required()),
            },
            Rule::if_expr => ExprKind::If {
                branches: self.branches(&mut parts, Self::expr),
                otherwise: self.boxed(parts.required()),
            },
            Rule::match_expr => ExprKind::Match {
                subject: self.boxed(parts.required()),
                arms: self.arms(parts, Self::expr),
            },
            _ => unreachable!("{rule:?} is not an expression"),
        }
    }

    /// A name, with the parts of `operand` that make it a call, a member or a struct.
    fn named(&mut self, name: Name, operand: &mut Children) -> Expr {
        let generics = operand.optional(Rule::generic_args).map(|list| self.generic_args(list));
        let indices = operand.optional(Rule::indices).map(|list| self.indices(list));
        let belongs = |part: &Pair| {
            matches!(part.as_rule(), Rule::args | Rule::member_name | Rule::field_values)
        };
        let Some(last) = operand.0.next_if(belongs) else {
            return Expr { kind: ExprKind::Name(name.value), span: name.span };
        };

        let span = join(name.span, self.span(&last));
        let kind = match (last.as_rule(), indices) {
            (Rule::member_name, _) => ExprKind::Member { ty: name, member: self.name(last) },
            (Rule::field_values, _) => ExprKind::Struct { name, fields: self.field_values(last) },
            (_, Some(indices)) => ExprKind::Reduction { name, indices, args: self.args(last) },
            (_, None) => ExprKind::Call {
                name,
                generics: generics.unwrap_or_default(),
                args: self.args(last),
            },
        };
        Expr { kind, span }
    }

    pub(super) fn args(&mut self, list: Pair) -> Vec<Arg> {
        let args = Children::of(list).map(Children::of).map(|mut parts| Arg {
            name: parts.optional(Rule::name).map(|name| self.name(name)),
            value: self.expr(parts.required()),
        });
        args.collect()
    }

    fn generic_args(&mut self, list: Pair) -> Vec<GenericArg> {
        let args = Children::of(list).map(|arg| match arg.as_rule() {
            Rule::ty => GenericArg::Type(self.ty(arg)),
            _ => GenericArg::Value(self.expr(arg)),
        });
        args.collect()
    }

    fn indices(&mut self, list: Pair) -> Vec<ReductionIndex> {
        let indices = Children::of(list).map(Children::of).map(|mut parts| ReductionIndex {
            name: self.name(parts.required()),
            range: parts.next().map(|range| self.range(range)),
        });
        indices.collect()
    }

    fn field_values(&mut self, list: Pair) -> Vec<(Name, Expr)> {
        let fields = Children::of(list).map(Children::of);
        fields.map(|mut parts| (self.name(parts.required()), self.expr(parts.required()))).collect()
    }

    fn suffix(&mut self, base: Expr, pair: Pair) -> Expr {
        let (rule, span) = (pair.as_rule(), join(base.span, self.span(&pair)));
        let base = Box::new(base);
        let mut parts = Children::of(pair);
        if rule == Rule::subscript {
            return Expr { kind: self.subscript(base, parts), span };
        }

        let name = self.name(parts.required());
        let kind = match parts.next() {
            Some(args) => ExprKind::Method { receiver: base, method: name, args: self.args(args) },
            None => ExprKind::Field { base, field: name },
        };
        Expr { kind, span }
    }

    fn subscript(&mut self, base: Box<Expr>, mut parts: Children) -> ExprKind {
        let first = self.boxed(parts.required());
        let Some(sign) = parts.next() else { return ExprKind::Index { base, index: first } };

        let second = self.boxed(parts.required());
        match sign.as_str() {
            ":" => ExprKind::Bits { base, high: first, low: second },
            "+:" => ExprKind::BitsFrom { base, low: first, width: second },
            dots => {
                let (span, inclusive) = (join(first.span, second.span), dots == "..=");
                let range = Range { start: first, end: second, inclusive, step: None, span };
                ExprKind::Part { base, range }
            }
        }
    }

    fn unary(&mut self, sign: Pair, operand: Expr) -> Expr {
        let op = match sign.as_str() {
            "-" => UnaryOp::Neg,
            "!" => UnaryOp::Not,
            _ => UnaryOp::Invert,
        };
        let span = join(self.span(&sign), operand.span);
        Expr { kind: ExprKind::Unary { op, operand: Box::new(operand) }, span }
    }

    fn cast(&mut self, value: Expr, pair: Pair) -> Expr {
        let span = join(value.span, self.span(&pair));
        let mut parts = Children::of(pair);
        let mode = if parts.has(Rule::bits_word) {
            CastMode::Bits
        } else {
            let round = parts.has(Rule::round_word);
            CastMode::Convert { round, saturate: parts.has(Rule::sat_word) }
        };
        let ty = Box::new(self.ty(parts.required()));
        Expr { kind: ExprKind::Cast { value: Box::new(value), mode, ty }, span }
    }
}

fn chained_comparison(left: &Spanned<BinaryOp>, right: &Spanned<BinaryOp>) -> Diagnostic {
    let error = Diagnostic::error("comparisons cannot be chained")
        .label(right.span, "this would compare the result of the first")
        .hint("join them with `&&`, as in `a < b && b < c`, or add parentheses");
    match (left.value, right.value) {
        (BinaryOp::Lt, BinaryOp::Gt) => {
            error.hint("compile-time arguments are written `f::<8>(x)`")
        }
        _ => error,
    }
}
