//! Seeded operands, most of them near a boundary: a tie, a cancellation, underflow or overflow.

use kerf_ir::Int;
use kerf_ir::float::{Format, Operation};
use kerf_ir::interpret::Random;

pub struct Operands {
    operation: Operation,
    random: Random,
}

impl Iterator for Operands {
    type Item = Vec<Int>;

    fn next(&mut self) -> Option<Vec<Int>> {
        let types = self.operation.operand_types();
        if self.random.chance(0.2) {
            return Some(types.into_iter().map(|ty| self.random.value(ty)).collect());
        }
        Some(self.awkward())
    }
}

impl Operands {
    pub fn new(operation: Operation) -> Operands {
        Operands { operation, random: Random::new(1) }
    }

    fn awkward(&mut self) -> Vec<Int> {
        use Operation::*;
        let format = self.operation.format();
        let (a, b) = (self.float(format), self.float(format));
        if self.random.chance(0.4) && self.operation.operand_types()[0] == format.ty() {
            let operands = [a, b, self.float(format)];
            return operands[..self.operation.operand_types().len()].to_vec();
        }

        // From here on, `b` is about what a product, a quotient or a root comes to.
        match self.operation {
            Neg(_) | Abs(_) | Floor(_) | Ceil(_) => vec![a],
            Add(_) | Eq(_) | Lt(_) | Le(_) | Min(_) | Max(_) => vec![self.near(format, &a), a],
            Mul(_) => vec![self.near(format, &format.div(&b, &a)), a],
            Div(_) => vec![self.near(format, &format.mul(&b, &a)), a],
            Sqrt(_) => vec![format.abs(&self.near(format, &format.mul(&b, &b)))],
            Fma(_) => vec![a.clone(), b.clone(), self.near(format, &format.mul(&a, &b))],
            Convert { to, .. } => {
                let finer = Format { mantissa: to.mantissa + 1, ..to };
                let maybe_tie = finer.convert(&self.float(finer), format);
                vec![self.near(format, &maybe_tie)]
            }
            FromFixed { from, .. } => vec![self.runs(from.ty.width)],
            ToFixed { to, .. } => {
                let maybe_tie = format.from_fixed(&self.runs(to.ty.width + 1), to.fraction + 1);
                vec![self.near(format, &maybe_tie)]
            }
            AccumAdd(_) => vec![self.accum(format), a],
            AccumRound(_) => vec![self.accum(format)],
        }
    }

    fn float(&mut self, format: Format) -> Int {
        let Format { exponent, mantissa } = format;
        let top = Int::mask(exponent);
        let offset = self.random.testing(&kerf_ir::Interval::new(0, mantissa + 2));
        let field = match self.random.below(5) {
            0 => offset,
            1 => top - offset,
            2 => (top >> 1) + offset - 2,
            3 => Int::ZERO,
            _ => self.random.bits(exponent),
        };
        (self.random.bits(1) << exponent | field.low_bits(exponent)) << mantissa
            | self.runs(mantissa)
    }

    /// A float of either sign, a few last places or some octaves away.
    fn near(&mut self, format: Format, a: &Int) -> Int {
        let mut offset = |most: u32| Int::from(self.random.below(2 * u64::from(most) + 1)) - most;
        let (places, octaves) = (offset(2), offset(2 * format.mantissa + 6) << format.mantissa);
        let moved = match self.random.below(3) {
            0 => (a + octaves) ^ self.runs(format.mantissa),
            _ => a + places,
        };
        self.random.bits(1) << (format.width() - 1) | format.abs(&moved)
    }

    /// A sum of a few terms, or bits that make long carries.
    fn accum(&mut self, format: Format) -> Int {
        if self.random.chance(0.3) {
            return self.runs(format.accum_ty().width).low_bits(format.accum_ty().width - 2);
        }
        let first = self.float(format);
        let mut sum = format.accum_add(&Int::ZERO, &first);
        for _ in 0..self.random.below(4) {
            let term = if self.random.chance(0.7) {
                self.near(format, &first)
            } else {
                self.float(format)
            };
            sum = format.accum_add(&sum, &term);
        }
        sum
    }

    /// Bits in a few long runs, of which the highest may be random.
    fn runs(&mut self, width: u32) -> Int {
        let mut position = || self.random.below(u64::from(width) + 1) as u32;
        let ends = [position(), position(), position(), width];
        let mut bits = Int::ZERO;
        for end in ends {
            if self.random.chance(0.5) {
                bits = bits ^ Int::mask(end);
            }
        }
        if self.random.chance(0.4) {
            bits ^ (self.random.bits(width) >> ends[0] << ends[0])
        } else {
            bits
        }
    }
}
