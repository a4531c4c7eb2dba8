//! Unary and binary operators, and the rules for which results are sized.

use itertools::Itertools;
use kerf_ir::{Assign, DataType, ExprId, If, Int, Interval, MAX_SHIFT, Op, Span, Spanned, Type};

use super::builder::Builder;
use super::errors::{Result, error};
use super::limits::EXACT_WIDTH;
use super::value::{BOOL, Operand, Scalar, Value};
use crate::syntax::{BinaryOp, Expr, UnaryOp};

/// What decides the type that several values share.
#[derive(Clone)]
pub struct Sample {
    pub data: Option<DataType>,
    pub range: Interval,
    pub constant: bool,
}

impl Builder<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Result<Scalar> {
        let operand = self.operand(operand)?;
        match op {
            UnaryOp::Neg => {
                let value = self.integer(&operand)?;
                let expr = self.kernel.exprs.apply(Op::Neg, &[value.expr]);
                Ok(Scalar { expr, data: None, ..value })
            }
            UnaryOp::Not => {
                let value = self.boolean(&operand)?;
                Ok(Scalar { expr: self.kernel.exprs.not(value.expr), data: Some(BOOL), ..value })
            }
            UnaryOp::Invert => {
                let (value, ty) = self.sized_integer(&operand, "~")?;
                let expr = if ty.signed {
                    self.kernel.exprs.apply(Op::Not, &[value.expr])
                } else {
                    self.kernel.exprs.with_const(Op::Xor, value.expr, ty.greatest())
                };
                Ok(Scalar { expr, ..value })
            }
        }
    }

    /// Applies operators of one precedence from left to right.
    pub fn chain(&mut self, first: &Expr, rest: &[(Spanned<BinaryOp>, Expr)]) -> Result<Value> {
        let mut left = self.operand(first);
        for (op, right) in rest {
            let span = Span { end: right.span.end, ..first.span };
            let result = self.at(span, |this| match op.value {
                BinaryOp::And | BinaryOp::Or => this.lazy(op.value, left, right),
                _ => {
                    let right = this.operand_after(&mut left, right);
                    this.binary(op.value, &left?, &right?)
                }
            });
            left = result.map(|scalar| Value::from(scalar).at(span));
        }
        Ok(left?.value)
    }

    /// Applies any operator but `&&` and `||`.
    pub fn binary(&mut self, op: BinaryOp, left: &Operand, right: &Operand) -> Result<Scalar> {
        let are_integers = left.value.is_integer() && right.value.is_integer();
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) && !are_integers {
            let equal = self.equal(left, right)?;
            let expr = if op == BinaryOp::Eq { equal } else { self.kernel.exprs.not(equal) };
            let constant = left.value.is_constant() && right.value.is_constant();
            return Ok(Scalar { expr, data: Some(BOOL), constant });
        }

        let (a, b) = (self.integer(left), self.integer(right));
        let (a, mut b) = (a?, b?);
        let data = match op {
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => self.shared_data(&[&a, &b]),
            BinaryOp::Shr => a.data.clone(),
            _ => op.is_comparison().then_some(BOOL),
        };
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            b.expr = self.shift_amount(op, &b, right.span)?;
        }
        let expr = match op {
            BinaryOp::Gt | BinaryOp::Ge => self.op(operator(op), b.expr, a.expr),
            _ => self.op(operator(op), a.expr, b.expr),
        };
        self.check_width(Scalar { expr, data, constant: a.constant && b.constant })
    }

    pub fn check_width(&mut self, value: Scalar) -> Result<Scalar> {
        let width = self.kernel.exprs.ty(value.expr).width;
        if u64::from(width) <= EXACT_WIDTH.most {
            return Ok(value);
        }
        self.fail_if_reachable(
            EXACT_WIDTH
                .exceeded(self.here(), format!("the exact value may need {width} bits"))
                .hint("cast an operand to a narrower type"),
        )
    }

    pub fn sample(&self, scalar: &Scalar) -> Sample {
        let range = self.kernel.exprs.range(scalar.expr).clone();
        Sample { data: scalar.data.clone(), range, constant: scalar.constant }
    }

    pub fn shared_data(&self, scalars: &[&Scalar]) -> Option<DataType> {
        shared_data(&scalars.iter().map(|scalar| self.sample(scalar)).collect_vec())
    }

    /// Lowers `&&` or `||`, whose right side runs only if the left does not decide.
    fn lazy(&mut self, op: BinaryOp, left: Result<Operand>, right: &Expr) -> Result<Scalar> {
        let left = left.and_then(|left| self.boolean(&left));
        let deciding = Int::from(op == BinaryOp::Or);
        if let Ok(left) = &left
            && self.known(left.expr) == Some(deciding)
        {
            let right = self.unreachable(|this| this.condition(right));
            let constant = left.constant && right.ok().is_none_or(|right| right.constant);
            return Ok(Scalar { expr: left.expr, data: Some(BOOL), constant });
        }

        let (mut then, right) = self.conditional(|this| this.condition(right));
        let (left, right) = (left?, right?);
        let expr = if then.is_empty() || self.known(left.expr).is_some() {
            self.block.append(&mut then);
            match op {
                BinaryOp::And => self.kernel.exprs.and(left.expr, right.expr),
                _ => self.kernel.exprs.or(left.expr, right.expr),
            }
        } else {
            let var = self.mutable("", Type::BOOL, left.expr);
            let result = self.kernel.read(var);
            then.append(&mut self.nested(|this| this.emit(Assign { var, value: right.expr })).0);
            let condition =
                if op == BinaryOp::And { result } else { self.kernel.exprs.not(result) };
            self.emit(If { condition, then, otherwise: Vec::new() });
            result
        };
        Ok(Scalar { expr, data: Some(BOOL), constant: left.constant && right.constant })
    }

    /// Checks the amount of a shift, and narrows it to what passes the check.
    fn shift_amount(&mut self, op: BinaryOp, amount: &Scalar, span: Span) -> Result<ExprId> {
        let mut most = self.kernel.exprs.range(amount.expr).hi.clone().max(Int::ZERO);
        let zero = self.int(0);
        let in_range = self.op(Op::Le, zero, amount.expr);
        self.at(span, |this| {
            this.require(in_range, "a shift by {} is negative", &[amount.expr])?;
            if op == BinaryOp::Shl {
                most = most.min(MAX_SHIFT.into());
                let in_range = this.kernel.exprs.with_const(Op::Le, amount.expr, MAX_SHIFT);
                this.require(in_range, "a left shift by {} is more than 4096", &[amount.expr])?;
            }
            Ok(this.kernel.exprs.wrap(amount.expr, Interval::new(0, most).ty()))
        })
    }

    pub fn incomparable<T>(&mut self, left: &Operand, right: &Operand) -> Result<T> {
        let (a, b) = (left.value.describe(), right.value.describe());
        self.fail(
            error(self.here(), format!("cannot compare {a} with {b}"), "")
                .note("both sides must be integers, or have one type and shape"),
        )
    }
}

/// The type that all the values have, apart from constants that fit it.
pub fn shared_data(samples: &[Sample]) -> Option<DataType> {
    let takes = |data: &DataType, sample: &Sample| match (data, &sample.data) {
        (_, Some(own)) if own == data => true,
        (DataType::Int(ty), None | Some(DataType::Int(_))) => {
            sample.constant && ty.holds_all(&sample.range)
        }
        _ => false,
    };
    let mut candidates = samples.iter().filter_map(|sample| sample.data.as_ref()).unique();
    candidates.find(|data| samples.iter().all(|sample| takes(data, sample))).cloned()
}

/// The IR's operator; for `>` and `>=`, the one that takes the operands swapped.
fn operator(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Mul => Op::Mul,
        BinaryOp::Div => Op::Div,
        BinaryOp::Rem => Op::Rem,
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::Shr => Op::Shr,
        BinaryOp::BitAnd | BinaryOp::And => Op::And,
        BinaryOp::BitOr | BinaryOp::Or => Op::Or,
        BinaryOp::BitXor => Op::Xor,
        BinaryOp::Eq => Op::Eq,
        BinaryOp::Ne => Op::Ne,
        BinaryOp::Lt | BinaryOp::Gt => Op::Lt,
        BinaryOp::Le | BinaryOp::Ge => Op::Le,
    }
}
