//! Fixed-point types, and their values as decimal text.

use std::fmt;

use crate::float::{read_decimal, split_sign};
use crate::{Int, Rational, Type};

/// No type tells apart numbers beyond 10 to the power of minus and plus this.
const DECADES: i64 = 1_300;

/// An integer or fixed-point type. A value is its integer divided by `2^fraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fixed {
    pub ty: Type,
    pub fraction: u32,
}

impl Fixed {
    /// All the digits of the value that an integer stands for, such as `-2.375` or `3.0`.
    pub fn show(self, scaled: &Int) -> String {
        let sign = if scaled.is_negative() { "-" } else { "" };
        let (whole, rest) = (scaled.abs() >> self.fraction, scaled.abs().low_bits(self.fraction));
        let digits = (rest * Int::from(5).pow(self.fraction)).to_string();
        let zeros = "0".repeat((self.fraction as usize).saturating_sub(digits.len()));
        match digits.trim_end_matches('0') {
            "" => format!("{sign}{whole}.0"),
            digits => format!("{sign}{whole}.{zeros}{digits}"),
        }
    }

    /// The scaled integer nearest to a decimal number. It may be out of the type's range.
    pub fn parse(self, text: &str) -> Option<Int> {
        let (negative, unsigned) = split_sign(text);
        let (digits, power) = read_decimal(unsigned)?;
        let power = power.clamp(-DECADES - i64::from(digits.bit_length()), DECADES);
        let magnitude = Rational::from_decimal(&digits, power).round_scaled(self.fraction);
        Some(if negative { -magnitude } else { magnitude })
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let whole = Type { width: self.ty.width - self.fraction, ..self.ty };
        match self.fraction {
            0 => write!(f, "{whole}"),
            fraction => write!(f, "{whole}.{fraction}"),
        }
    }
}
