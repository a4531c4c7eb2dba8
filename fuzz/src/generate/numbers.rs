//! Fixed point, floats, complex numbers and exact sums, which begin and end as integers.

use std::fmt;

use kerf_ir::float::Format;
use kerf_ir::{DataType, Fixed, Type};

use super::expressions::Term;
use super::{Generator, emit};
use crate::Feature::*;

/// Constants that every float holds. The first four are exact in binary.
const RATIONALS: [&str; 6] = ["0.0", "0.5", "1.75", "(-1.0)", "0.1", "(-1e-3)"];

/// A mutable scalar.
#[derive(Clone)]
pub struct Number {
    name: String,
    data: DataType,
}

impl Generator {
    /// The real types of one program. They are few, so that operations share their units.
    pub(super) fn number_types(&mut self) -> Vec<DataType> {
        let format = |exponent, mantissa| Format { exponent, mantissa };
        let formats =
            [format(2, 1), format(3, 4), format(4, 3), Format::F16, Format::BF16, Format::F32];
        let width = self.dice.number(2..=18);
        let ty = Type { width: width as u32, signed: self.dice.percent(70) };
        let fixed = Fixed { ty, fraction: self.dice.number(1..=width - 1) as u32 };
        vec![fixed.into(), DataType::Float(self.dice.pick(&formats))]
    }

    pub(super) fn declare_number(&mut self) -> Option<()> {
        let real = self.dice.pick(&self.reals);
        let data = match (self.dice.below(5), &real) {
            (0, _) => DataType::complex(real.clone()),
            (1, &DataType::Float(format)) if format.exponent <= 5 => DataType::Accum(format),
            _ => real.clone(),
        };
        let name = self.name("x");
        emit!(self, "var {name}: {data} = {};", self.real(&real));
        self.body.numbers.push(Number { name, data });
        Some(())
    }

    pub(super) fn assign_number(&mut self) -> Option<()> {
        let Number { name, data } = self.dice.recent(self.body.numbers.iter())?;
        let signs = ["+=", "-=", "=", "*="];
        let (signs, value) = match (&data, data.complex_part()) {
            (&DataType::Accum(format), _) => (&signs[..3], self.real(&DataType::Float(format))),
            (_, Some(part)) => {
                (&signs[..], format!("complex({}, {})", self.real(part), self.real(part)))
            }
            _ => (&signs[..], self.real(&data)),
        };
        emit!(self, "{name} {} {value};", self.dice.pick(signs));
        Some(())
    }

    /// A number, as an integer: converted, or seen as its bits.
    pub(super) fn number_for_value(&mut self) -> Option<Term> {
        let data = self.dice.pick(&self.reals);
        let value = self.real(&data);
        if self.dice.percent(50) {
            return Some(bits_of(value, &data));
        }
        let ty = self.ty();
        Some(Term::sized(self.converted(value, ty), ty))
    }

    pub(super) fn number_comparison(&mut self) -> Option<String> {
        let data = self.dice.pick(&self.reals);
        let (a, b) = (self.real(&data), self.second_operand(&data));
        Some(format!("{a} {} {b}", self.dice.pick(&["<", "<=", ">", ">=", "==", "!="])))
    }

    /// The bits of each number in scope.
    pub(super) fn number_digests(&self) -> Vec<Term> {
        let digest = |Number { name, data }: &Number| match data {
            &DataType::Accum(format) => bits_of(name, &DataType::Float(format)),
            _ => bits_of(name, data),
        };
        self.body.numbers.iter().map(digest).collect()
    }

    /// An expression that is no constant. A float has the type; fixed point may have grown.
    fn real(&mut self, data: &DataType) -> String {
        if self.body.expression_depth == 0 || self.dice.percent(30) {
            return self.real_leaf(data);
        }
        self.deeper(|generator| generator.real_operation(data))
    }

    fn real_leaf(&mut self, data: &DataType) -> String {
        let holds = |number: &&Number| match (&number.data, data) {
            (DataType::Accum(sum), DataType::Float(term)) => sum == term,
            (own, _) => own.complex_part().unwrap_or(own) == data,
        };
        match self
            .dice
            .recent(self.body.numbers.iter().filter(holds))
            .filter(|_| self.dice.percent(65))
        {
            Some(Number { name, data: DataType::Accum(_) }) => format!("({name} as {data})"),
            Some(Number { name, data: DataType::Struct(_) }) => {
                format!("{name}.{}", self.dice.pick(&["re", "im"]))
            }
            Some(Number { name, .. }) => name,
            None if self.dice.percent(70) => {
                format!("({} as bits {data})", self.small(data.ty().width))
            }
            None => {
                let integer = self.small(6);
                self.converted(integer, data)
            }
        }
    }

    fn real_operation(&mut self, data: &DataType) -> String {
        if self.dice.percent(10) {
            let source = self.dice.pick(&self.reals);
            let value = self.real(&source);
            return self.converted(value, data);
        }
        let (a, b) = (self.real(data), self.second_operand(data));
        match self.dice.below(12) {
            0 => format!("{}({a}, {b})", self.dice.pick(&["min", "max"])),
            1 => format!("({}({a}))", self.dice.pick(&["-", "abs", "relu", "floor", "ceil"])),
            2 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition()),
            3 => format!("fma({a}, {b}, {})", self.real_leaf(data)),
            // The first cast lets fixed point keep its fraction bits, which a division needs.
            4 if self.has(Division) => format!("({a} as {data} / {b})"),
            5 if self.has(Division) && data.ty().width <= 8 => {
                let names = ["sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh"];
                format!("{}({a} as {data})", self.dice.pick(&names))
            }
            _ => format!("({a} {} {b})", self.dice.pick(&["+", "-", "*"])),
        }
    }

    fn second_operand(&mut self, data: &DataType) -> String {
        let allowed = if data.as_fixed().is_some() { &RATIONALS[..4] } else { &RATIONALS };
        if self.dice.percent(30) { self.dice.pick(allowed).to_owned() } else { self.real(data) }
    }

    fn converted(&mut self, value: String, ty: impl fmt::Display) -> String {
        format!("({value} as {}{ty})", self.dice.pick(&["", "round ", "sat ", "round sat "]))
    }
}

fn bits_of(value: impl fmt::Display, data: &DataType) -> Term {
    let ty = Type::unsigned(data.ty().width);
    Term::sized(format!("({value} as {data} as bits {ty})"), ty)
}
