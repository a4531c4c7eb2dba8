//! Builds an operator from pieces that each fit the clock.

use kerf_ir::*;

/// No adder or comparison on so few bits is split, however fast the clock.
const MIN_WIDTH: u32 = 8;

pub(super) struct Splitter<'a> {
    pub exprs: &'a mut Exprs,
    pub target: Target,
}

impl<'a> Splitter<'a> {
    pub fn new(exprs: &'a mut Exprs, target: Target) -> Splitter<'a> {
        Splitter { exprs, target }
    }

    /// Whether an operator takes more than a cycle to give that many low bits.
    pub fn is_too_slow(&self, op: Op, operands: &[ExprId], bits: u32) -> bool {
        let shape = |&id: &ExprId| OperandShape {
            ty: self.exprs.ty(id),
            constant: self.exprs.as_const(id).cloned(),
        };
        let shapes: Vec<OperandShape> = operands.iter().map(shape).collect();
        self.target.delay(op, &shapes, Type::unsigned(bits)) > self.target.logic_budget()
    }

    pub fn exact(&mut self, op: Op, operands: &[ExprId]) -> ExprId {
        self.low_bits(op, operands, u32::MAX)
    }

    /// An expression with that many low bits of an operator's result. It is exact if the result
    /// has no more.
    pub fn low_bits(&mut self, op: Op, operands: &[ExprId], bits: u32) -> ExprId {
        let mut value = self.exprs.apply(op, operands);
        let whole = self.exprs.ty(value);
        let ty = Type { width: whole.width.min(bits), ..whole };
        if self.exprs.as_const(value).is_none() && self.is_too_slow(op, operands, ty.width) {
            value = self.split(op, operands, ty.width).unwrap_or(value);
        }
        self.exprs.wrap(value, ty)
    }

    /// Pieces that give the low bits of the result, unless the operator is as small as they come.
    fn split(&mut self, op: Op, operands: &[ExprId], bits: u32) -> Option<ExprId> {
        let (a, b, c) = (operands[0], operands[1 % operands.len()], operands[operands.len() - 1]);
        let zero = self.exprs.constant(0);
        Some(match op {
            Op::Mul => self.multiply(a, b, bits)?,
            Op::Add | Op::Sub => self.add_in_chunks(a, b, op == Op::Sub, bits)?,
            Op::Neg => self.add_in_chunks(zero, a, true, bits)?,
            Op::Eq | Op::Ne | Op::Lt | Op::Le => self.compare_halves(op, a, b)?,
            Op::Min | Op::Max => {
                let is_less = self.exact(Op::Lt, &[a, b]);
                let (then, otherwise) = if op == Op::Min { (a, b) } else { (b, a) };
                self.exprs.select(is_less, then, otherwise)
            }
            Op::Abs => {
                let is_negative = self.exact(Op::Lt, &[a, zero]);
                let negated = self.low_bits(Op::Neg, &[a], bits);
                self.exprs.select(is_negative, negated, a)
            }
            Op::Select => {
                let holds = (self.width(a) > 1).then(|| self.exact(Op::Ne, &[a, zero]))?;
                self.exprs.select(holds, b, c)
            }
            Op::Shl => self.shift_left(a, b, bits),
            Op::Shr | Op::Slice(_) => self.shift_right(a, b),
            Op::SetSlice(width) => self.set_slice([a, b, c], width, bits),
            Op::Popcount(width) | Op::LeadingZeros(width) | Op::TrailingZeros(width) => {
                (width > 1).then(|| self.count_halves(op, a, width))?
            }
            _ => return None,
        })
    }

    /// A chain of adders, each of which passes its carry to the next.
    fn add_in_chunks(
        &mut self,
        a: ExprId,
        b: ExprId,
        subtracts: bool,
        bits: u32,
    ) -> Option<ExprId> {
        let chunk = Some(self.adder_chunk()).filter(|chunk| chunk + 2 < bits)?;
        let b = if subtracts { self.exprs.apply(Op::Not, &[b]) } else { b };
        let one = self.exprs.constant(1);
        let mut carry = self.exprs.constant(subtracts);

        let mut sums = Vec::new();
        for low in (0..bits).step_by(chunk as usize) {
            // With a 1 below one operand and the carry below the other, one adder takes all three.
            let width = chunk.min(bits - low);
            let [a, b] = [(a, one), (b, carry)].map(|(operand, below)| {
                let part = self.exprs.slice(operand, low, width);
                self.exprs.apply(Op::Concat(1), &[part, below])
            });
            let sum = self.exprs.binary(Op::Add, a, b);
            sums.push(self.exprs.slice(sum, 1, width));
            carry = self.exprs.slice(sum, width + 1, 1);
        }
        let join = |high, low| self.exprs.apply(Op::Concat(chunk), &[high, low]);
        sums.into_iter().rev().reduce(join)
    }

    /// The most bits that an adder takes in a cycle, besides a carry in and a carry out.
    fn adder_chunk(&self) -> u32 {
        let fits = |width: u32| {
            let shape = OperandShape { ty: Type::unsigned(width + 1), constant: None };
            let delay =
                self.target.delay(Op::Add, &[shape.clone(), shape], Type::unsigned(width + 2));
            delay <= self.target.logic_budget()
        };
        let mut chunk = MIN_WIDTH;
        for stride in (0..16).rev().map(|power| 1 << power) {
            if fits(chunk + stride) {
                chunk += stride;
            }
        }
        chunk
    }

    fn compare_halves(&mut self, op: Op, a: ExprId, b: ExprId) -> Option<ExprId> {
        let half = Some(self.width(a).max(self.width(b))).filter(|&width| width > MIN_WIDTH)? / 2;
        let high = [a, b].map(|operand| self.exprs.with_const(Op::Shr, operand, half));
        let low = [a, b].map(|operand| self.exprs.slice(operand, 0, half));

        let tied = self.exact(Op::Eq, &high);
        let by_low = self.exact(op, &low);
        let by_high = match op {
            Op::Eq | Op::Ne => self.exprs.constant(op == Op::Ne),
            _ => self.exact(op, &high),
        };
        Some(self.exprs.select(tied, by_low, by_high))
    }

    fn shift_left(&mut self, value: ExprId, amount: ExprId, bits: u32) -> ExprId {
        let amount = self.clamp(amount, bits.min(MAX_SHIFT));
        (0..self.width(amount)).fold(value, |value, bit| {
            let shifted = self.shift_step(Op::Shl, value, amount, bit);
            let ty = self.exprs.ty(shifted);
            self.exprs.wrap(shifted, Type { width: ty.width.min(bits), ..ty })
        })
    }

    /// The large steps come first, so that the later ones need only the bits that are wanted.
    fn shift_right(&mut self, value: ExprId, amount: ExprId) -> ExprId {
        let amount = self.clamp(amount, self.width(value));
        let steps = (0..self.width(amount)).rev();
        steps.fold(value, |value, bit| self.shift_step(Op::Shr, value, amount, bit))
    }

    fn shift_step(&mut self, op: Op, value: ExprId, amount: ExprId, bit: u32) -> ExprId {
        let is_set = self.exprs.slice(amount, bit, 1);
        let shifted = self.exprs.with_const(op, value, 1_u32 << bit);
        self.exprs.select(is_set, shifted, value)
    }

    fn clamp(&mut self, mut amount: ExprId, most: u32) -> ExprId {
        let (zero, limit) = (self.exprs.constant(0), self.exprs.constant(most));
        if self.exprs.range(amount).may_be_negative() {
            amount = self.exact(Op::Max, &[amount, zero]);
        }
        if self.exprs.range(amount).hi > Int::from(most) {
            amount = self.exact(Op::Min, &[amount, limit]);
        }
        self.exprs.wrap(amount, Interval::new(0, most).ty())
    }

    /// Inverts those bits of the field in which the old and the new value differ.
    fn set_slice(&mut self, [old, low, new]: [ExprId; 3], width: u32, bits: u32) -> ExprId {
        let ones = self.exprs.constant(Int::mask(width));
        let new = self.exprs.wrap(new, Type::unsigned(width));
        let [field, new] = [ones, new].map(|value| self.low_bits(Op::Shl, &[value, low], bits));
        let difference = self.exprs.binary(Op::Xor, old, new);
        let flips = self.exprs.binary(Op::And, difference, field);
        self.exprs.binary(Op::Xor, old, flips)
    }

    fn count_halves(&mut self, op: Op, value: ExprId, width: u32) -> ExprId {
        let (low, high) = ((0, width / 2), (width / 2, width - width / 2));
        let (count, halves): (fn(u32) -> Op, _) = match op {
            Op::LeadingZeros(_) => (Op::LeadingZeros, [high, low]),
            Op::TrailingZeros(_) => (Op::TrailingZeros, [low, high]),
            _ => (Op::Popcount, [low, high]),
        };
        let [first, second] = halves.map(|(low, width)| {
            let half = self.exprs.slice(value, low, width);
            self.exact(count(width), &[half])
        });
        if let Op::Popcount(_) = op {
            return self.exact(Op::Add, &[first, second]);
        }

        // A run of zeros goes on into the second half only if it fills the first.
        let all = self.exprs.constant(halves[0].1);
        let fills = self.exact(Op::Eq, &[first, all]);
        let longer = self.exact(Op::Add, &[second, all]);
        self.exprs.select(fills, longer, first)
    }

    pub fn width(&self, id: ExprId) -> u32 {
        self.exprs.ty(id).width
    }
}
