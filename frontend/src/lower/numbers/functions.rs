//! The built-in functions of numbers.

use itertools::Itertools;
use kerf_ir::float::{Format, Operation};
use kerf_ir::{DataType, Op, Type};

use super::Kind;
use super::fixed::fixed_holding;
use crate::lower::builder::Builder;
use crate::lower::errors::{Result, error};
use crate::lower::library::{MATHS, Routine};
use crate::lower::value::{Operand, Scalar, Value};
use crate::syntax::BinaryOp;

impl Builder<'_, '_> {
    pub fn number_function(&mut self, name: &str, args: &[Operand]) -> Result<Value> {
        let (args, here) = (args.iter().collect_vec(), self.here());
        match name {
            "complex" => self.complex(args[0], args[1]),
            "conj" => self.conjugate(args[0]),
            "min" => self.extreme(Op::Min, &args),
            "max" => self.extreme(Op::Max, &args),
            "relu" => {
                let zero = Value::from(self.literal(0)).at(here);
                self.extreme(Op::Max, &[args[0], &zero])
            }
            "clamp" => self.clamp(&args),
            "fma" => self.fma(&args),
            _ => self.function_of_one(name, args[0]),
        }
    }

    fn extreme(&mut self, op: Op, args: &[&Operand]) -> Result<Value> {
        match self.real_kind(args)? {
            Kind::Float(format) => {
                let operation = if op == Op::Min { Operation::Min } else { Operation::Max };
                let bits = self.floats(format, args)?;
                let mut rest = bits[1..].iter();
                let expr =
                    rest.try_fold(bits[0], |a, &b| self.basic(operation(format), &[a, b]))?;
                let constant = super::are_constant(args);
                Ok(Scalar { constant, ..Scalar::sized(expr, DataType::Float(format)) }.into())
            }
            Kind::Rational if self.shared_type(args)?.is_none() => {
                let values = args.iter().map(|arg| self.rational_of(arg));
                let chosen = if op == Op::Min { values.min() } else { values.max() };
                Ok(chosen.expect("there is an argument").into())
            }
            _ => self.fixed_extreme(op, args).map(Value::from),
        }
    }

    fn clamp(&mut self, args: &[&Operand]) -> Result<Value> {
        if self.real_kind(args)? == Kind::Exact {
            let (values, fraction) = self.aligned(args)?;
            let raised = self.op(Op::Max, values[0], values[1]);
            let clamped = self.op(Op::Min, raised, values[2]);
            return self.unsized_result(clamped, fraction, args).map(Value::from);
        }
        let raised = self.extreme(Op::Max, &args[..2])?.at(args[0].span);
        self.extreme(Op::Min, &[&raised, args[2]])
    }

    /// Only a float needs an operation of its own to round once.
    fn fma(&mut self, args: &[&Operand]) -> Result<Value> {
        if let Kind::Float(format) = self.real_kind(args)? {
            return self.float_operation(Operation::Fma(format), args).map(Value::from);
        }
        let product = self.binary(BinaryOp::Mul, args[0], args[1])?.at(self.here());
        self.binary(BinaryOp::Add, &product, args[2])
    }

    /// `abs`, `floor`, `ceil` or a maths function.
    fn function_of_one(&mut self, name: &str, arg: &Operand) -> Result<Value> {
        let is_maths = MATHS.contains(&name);
        if self.kind_of(&[arg])? == Kind::Complex && (is_maths || name == "abs") {
            return self.complex_function(name, arg);
        }
        let is_uncast = arg.value.is_constant() && self.type_of(arg)?.is_none();
        match self.real_kind(&[arg])? {
            Kind::Float(format) => self.float_function(name, format, arg).map(Value::from),
            Kind::Exact if !is_maths => self.fixed_function(name, arg).map(Value::from),
            _ if is_uncast => self.rational_function(name, arg),
            _ => self.fixed_maths(name, arg).map(Value::from),
        }
    }

    fn float_function(&mut self, name: &str, format: Format, arg: &Operand) -> Result<Scalar> {
        let routine = match name {
            "abs" => Routine::Basic(Operation::Abs(format)),
            "sqrt" => Routine::Basic(Operation::Sqrt(format)),
            "floor" => Routine::Basic(Operation::Floor(format)),
            "ceil" => Routine::Basic(Operation::Ceil(format)),
            _ => Routine::FloatMaths(name, format),
        };
        let bits = self.floats(format, &[arg])?;
        let result = Scalar::sized(self.call_library(routine, &bits)?, DataType::Float(format));
        Ok(Scalar { constant: arg.value.is_constant(), ..result })
    }

    /// The result has the argument's type, so the argument must have one.
    fn fixed_maths(&mut self, name: &str, arg: &Operand) -> Result<Scalar> {
        let (value, fraction) = self.scaled(arg)?;
        let Some(fixed) = self.type_of(arg)?.and_then(|ty| ty.data.as_fixed()) else {
            let example =
                self.with_cast(arg, fixed_holding(self.kernel.exprs.range(value), fraction));
            return self.fail(
                error(arg.span, format!("`{name}` needs a sized argument"), "this has no type")
                    .note("the result has the type of the argument")
                    .hint(format!("cast it to fixed point or a float, as in `{example}`")),
            );
        };
        let bits = self.kernel.exprs.wrap(value, Type::unsigned(fixed.ty.width));
        let bits = self.call_library(Routine::FixedMaths(name, fixed), &[bits])?;
        let result = Scalar::sized(self.kernel.exprs.wrap(bits, fixed.ty), fixed.into());
        Ok(Scalar { constant: arg.value.is_constant(), ..result })
    }

    /// The kind of operands that must be neither complex nor an `accum`.
    fn real_kind(&mut self, args: &[&Operand]) -> Result<Kind> {
        for arg in args {
            match arg.value.kind() {
                Some(Kind::Complex) => return self.mismatch("a real number", arg),
                Some(Kind::Accum(format)) => return self.unrounded(arg, format),
                _ => {}
            }
        }
        self.kind_of(args)
    }
}
