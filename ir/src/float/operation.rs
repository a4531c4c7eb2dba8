//! The basic operations as data, each of which stands for one function of the hardware library.

use std::cmp::Ordering;

use super::{Format, host};
use crate::{Fixed, Int, Type};

/// Operands and results are unsigned bits, fixed-point ones too. To subtract, add the negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Neg(Format),
    Abs(Format),
    Add(Format),
    Mul(Format),
    Div(Format),
    Sqrt(Format),
    Fma(Format),
    Floor(Format),
    Ceil(Format),
    Eq(Format),
    Lt(Format),
    Le(Format),
    Min(Format),
    Max(Format),
    Convert {
        from: Format,
        to: Format,
    },
    FromFixed {
        from: Fixed,
        to: Format,
    },
    ToFixed {
        from: Format,
        to: Fixed,
        nearest: bool,
    },
    /// Takes an `accum` and a float.
    AccumAdd(Format),
    AccumRound(Format),
}

impl Operation {
    /// Every operation that takes a format and nothing else.
    pub fn all_within(format: Format) -> [Operation; 16] {
        use Operation::*;
        [
            Neg, Abs, Add, Mul, Div, Sqrt, Fma, Floor, Ceil, Eq, Lt, Le, Min, Max, AccumAdd,
            AccumRound,
        ]
        .map(|operation| operation(format))
    }

    /// The operation with this [`Operation::name`] and these [`Operation::parameters`].
    pub fn named(name: &str, parameters: &[u32]) -> Option<Operation> {
        let [exponent, mantissa, rest @ ..] = parameters else { return None };
        let format = Format::new(*exponent, *mantissa)?;
        let fixed =
            |width, fraction, signed| Fixed { ty: Type { signed: signed != 0, width }, fraction };
        let operation = match *rest {
            [] => Operation::all_within(format).into_iter().find(|it| it.name() == name)?,
            [exponent, mantissa] => {
                Operation::Convert { from: format, to: Format::new(exponent, mantissa)? }
            }
            [width @ (1..), fraction, signed] => {
                Operation::FromFixed { from: fixed(width, fraction, signed), to: format }
            }
            [width @ (1..), fraction, signed, nearest] => {
                let to = fixed(width, fraction, signed);
                Operation::ToFixed { from: format, to, nearest: nearest != 0 }
            }
            _ => return None,
        };
        (operation.name() == name).then_some(operation)
    }

    /// The name of its function in the library.
    pub fn name(self) -> &'static str {
        match self {
            Operation::Neg(_) => "float_neg",
            Operation::Abs(_) => "float_abs",
            Operation::Add(_) => "float_add",
            Operation::Mul(_) => "float_mul",
            Operation::Div(_) => "float_div",
            Operation::Sqrt(_) => "float_sqrt",
            Operation::Fma(_) => "float_fma",
            Operation::Floor(_) => "float_floor",
            Operation::Ceil(_) => "float_ceil",
            Operation::Eq(_) => "float_eq",
            Operation::Lt(_) => "float_lt",
            Operation::Le(_) => "float_le",
            Operation::Min(_) => "float_min",
            Operation::Max(_) => "float_max",
            Operation::Convert { .. } => "float_convert",
            Operation::FromFixed { .. } => "float_from_fixed",
            Operation::ToFixed { .. } => "float_to_fixed",
            Operation::AccumAdd(_) => "accum_add",
            Operation::AccumRound(_) => "accum_round",
        }
    }

    /// The compile-time arguments of its function in the library.
    pub fn parameters(self) -> Vec<u32> {
        let of_fixed = |fixed: Fixed| vec![fixed.ty.width, fixed.fraction, fixed.ty.signed.into()];
        let more = match self {
            Operation::Convert { to, .. } => vec![to.exponent, to.mantissa],
            Operation::FromFixed { from, .. } => of_fixed(from),
            Operation::ToFixed { to, nearest, .. } => [of_fixed(to), vec![nearest.into()]].concat(),
            _ => Vec::new(),
        };
        [vec![self.format().exponent, self.format().mantissa], more].concat()
    }

    /// The format of its float operands, or else of its result.
    pub fn format(self) -> Format {
        use Operation::*;
        match self {
            Neg(format) | Abs(format) | Add(format) | Mul(format) | Div(format) => format,
            Sqrt(format) | Fma(format) | Floor(format) | Ceil(format) => format,
            Eq(format) | Lt(format) | Le(format) | Min(format) | Max(format) => format,
            AccumAdd(format) | AccumRound(format) => format,
            Convert { from, .. } | ToFixed { from, .. } => from,
            FromFixed { to, .. } => to,
        }
    }

    /// Whether its hardware is large enough to be a module of its own. The others are inlined.
    pub fn is_unit(self) -> bool {
        use Operation::*;
        !matches!(self, Neg(_) | Abs(_) | Eq(_) | Lt(_) | Le(_) | Min(_) | Max(_) | AccumAdd(_))
    }

    pub fn operand_types(self) -> Vec<Type> {
        use Operation::*;
        let float = self.format().ty();
        match self {
            Neg(_) | Abs(_) | Sqrt(_) | Floor(_) | Ceil(_) => vec![float],
            Convert { .. } | ToFixed { .. } => vec![float],
            Add(_) | Mul(_) | Div(_) | Eq(_) | Lt(_) | Le(_) | Min(_) | Max(_) => vec![float; 2],
            Fma(_) => vec![float; 3],
            FromFixed { from, .. } => vec![Type::unsigned(from.ty.width)],
            AccumAdd(format) => vec![format.accum_ty(), float],
            AccumRound(format) => vec![format.accum_ty()],
        }
    }

    pub fn result_type(self) -> Type {
        match self {
            Operation::Eq(_) | Operation::Lt(_) | Operation::Le(_) => Type::BOOL,
            Operation::Convert { to, .. } => to.ty(),
            Operation::ToFixed { to, .. } => Type::unsigned(to.ty.width),
            Operation::AccumAdd(format) => format.accum_ty(),
            _ => self.format().ty(),
        }
    }

    /// The result for operands of the [right types](Operation::operand_types).
    pub fn evaluate(self, operands: &[Int]) -> Int {
        host::evaluate(self, operands).unwrap_or_else(|| self.evaluate_exactly(operands))
    }

    /// The same, without the help of the host's floats.
    pub fn evaluate_exactly(self, operands: &[Int]) -> Int {
        use Operation::*;
        match (self, operands) {
            (Neg(format), [a]) => format.neg(a),
            (Abs(format), [a]) => format.abs(a),
            (Add(format), [a, b]) => format.add(a, b),
            (Mul(format), [a, b]) => format.mul(a, b),
            (Div(format), [a, b]) => format.div(a, b),
            (Sqrt(format), [a]) => format.sqrt(a),
            (Fma(format), [a, b, c]) => format.fma(a, b, c),
            (Floor(format), [a]) => format.floor(a),
            (Ceil(format), [a]) => format.ceil(a),
            (Eq(format), [a, b]) => format.compare(a, b).is_some_and(Ordering::is_eq).into(),
            (Lt(format), [a, b]) => format.compare(a, b).is_some_and(Ordering::is_lt).into(),
            (Le(format), [a, b]) => format.compare(a, b).is_some_and(Ordering::is_le).into(),
            (Min(format), [a, b]) => format.min(a, b),
            (Max(format), [a, b]) => format.max(a, b),
            (Convert { from, to }, [a]) => from.convert(a, to),
            (FromFixed { from, to }, [a]) => to.from_fixed(&from.ty.wrap(a), from.fraction),
            (ToFixed { from, to, nearest }, [a]) => {
                from.to_fixed(a, to, nearest).low_bits(to.ty.width)
            }
            (AccumAdd(format), [accum, term]) => format.accum_add(accum, term),
            (AccumRound(format), [accum]) => format.accum_round(accum),
            _ => unreachable!("`{}` does not take {} operands", self.name(), operands.len()),
        }
    }
}
