//! How long logic takes on each family of FPGAs.
//!
//! A delay includes routing, and leaves out the registers at the two ends of a path. For ECP5
//! (speed grade 6) the figures for registers, 32- and 64-bit adders, multipliers up to 32 bits and
//! RAM come from place and route. All the others, and all those of other families, are estimates.

use crate::{Family, Int, MAX_SHIFT, Op, Picoseconds, Target, Type};

/// What the delay of an operator depends on in one of its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperandShape {
    pub ty: Type,
    pub constant: Option<Int>,
}

/// Delays at some widths, in rising order. Between and beyond them, delay grows linearly.
type Curve = &'static [(u32, Picoseconds)];

struct Table {
    /// From the clock to a register's output, plus the next one's setup.
    register: Picoseconds,
    /// One look-up table.
    gate: Picoseconds,
    /// One choice between two words.
    select: Picoseconds,
    gate_inputs: u32,
    /// How many words one level of a multiplexer chooses among.
    mux_inputs: u32,
    carry_chain: Curve,
    /// The widest operands of one hard multiplier, of either sign.
    multiplier_width: u32,
    /// By the width of the wider operand.
    multiplier: Curve,
    ram_data: Picoseconds,
    /// The words in one memory made of a look-up table.
    lut_words: u64,
}

const ECP5: Table = Table {
    register: 1_000,
    gate: 700,
    select: 900,
    gate_inputs: 4,
    mux_inputs: 4,
    carry_chain: &[(2, 700), (8, 1_800), (16, 2_100), (32, 2_600), (64, 3_800)],
    multiplier_width: 18,
    multiplier: &[(1, 700), (4, 3_000), (8, 6_000), (18, 6_000), (19, 10_100), (36, 11_400)],
    ram_data: 6_000,
    lut_words: 16,
};

/// The HX parts, which build multipliers from logic.
const ICE40: Table = Table {
    register: 1_200,
    gate: 1_000,
    select: 1_200,
    gate_inputs: 4,
    mux_inputs: 2,
    carry_chain: &[(2, 1_000), (8, 2_200), (16, 3_400), (32, 5_700), (64, 10_300)],
    multiplier_width: 8,
    multiplier: &[(1, 1_000), (4, 4_500), (8, 8_000), (16, 13_000), (32, 20_000)],
    ram_data: 2_800,
    lut_words: 16,
};

/// Artix-7, speed grade 1.
const XC7: Table = Table {
    register: 700,
    gate: 600,
    select: 700,
    gate_inputs: 6,
    mux_inputs: 4,
    carry_chain: &[(2, 600), (8, 1_300), (16, 1_550), (32, 2_000), (64, 2_950)],
    multiplier_width: 17,
    multiplier: &[(1, 600), (4, 2_200), (8, 4_500), (17, 4_500), (18, 6_300), (34, 9_300)],
    ram_data: 3_000,
    lut_words: 64,
};

impl Target {
    /// The time that one cycle leaves for logic.
    pub fn logic_budget(&self) -> Picoseconds {
        self.clock_period.saturating_sub(self.table().register)
    }

    /// The least clock period that leaves that much time for logic.
    pub fn period_for(&self, logic: Picoseconds) -> Picoseconds {
        logic.saturating_add(self.table().register)
    }

    /// The delay of an operator whose result is kept in the type `result`.
    pub fn delay(&self, op: Op, operands: &[OperandShape], result: Type) -> Picoseconds {
        let table = self.table();
        let varying = || operands.iter().filter(|operand| operand.constant.is_none());
        let Some(widest) = varying().map(|operand| operand.ty.width).max() else {
            return 0;
        };
        let has_constant = varying().count() < operands.len();

        match op {
            Op::Wrap(_) | Op::Concat(_) | Op::Reverse(_) | Op::Broadcast(_) => 0,
            // An inverter merges into the logic next to it.
            Op::Not => 0,
            Op::And | Op::Or | Op::Xor if has_constant => 0,
            Op::And | Op::Or | Op::Xor => table.gate,
            Op::Neg | Op::Add | Op::Sub | Op::Ramp(_) => table.add(result.width),
            Op::Abs if !operands[0].ty.signed => 0,
            Op::Abs => table.add(widest) + table.select,
            Op::Min | Op::Max => table.add(widest) + table.select,
            Op::Lt | Op::Le if is_sign_test(op, operands) => 0,
            Op::Lt | Op::Le => table.add(widest),
            Op::Eq | Op::Ne if has_constant => table.reduce(widest),
            Op::Eq | Op::Ne => table.reduce(2 * widest),
            Op::Select if operands[0].constant.is_some() => 0,
            Op::Select => table.reduce(operands[0].ty.width) + table.select,
            Op::Mul => table.multiply(operands, result),
            Op::Div | Op::Rem => {
                let step = table.add(operands[1].ty.width + 1) + table.select;
                step.saturating_mul(operands[0].ty.width)
            }
            Op::Shl => self.shift(&operands[1], result.width.min(MAX_SHIFT)),
            Op::Shr | Op::Slice(_) => self.shift(&operands[1], operands[0].ty.width),
            Op::SetSlice(_) if operands[1].constant.is_some() => 0,
            Op::SetSlice(_) => self.shift(&operands[1], result.width) + table.gate,
            Op::Popcount(width) => table.gate * levels(width.min(widest).into(), 2) * 3 / 2,
            Op::LeadingZeros(width) | Op::TrailingZeros(width) => {
                table.select * levels(width.into(), 2)
            }
        }
    }

    /// The delay of a choice among that many words.
    pub fn mux_delay(&self, inputs: u32) -> Picoseconds {
        self.table().mux(inputs.into())
    }

    /// When in its cycle the data of a RAM, or of a top-level array, arrives.
    pub fn ram_data_delay(&self) -> Picoseconds {
        self.table().ram_data
    }

    /// From address to data, in a memory that is read without a clock.
    pub fn lut_memory_delay(&self, words: u64) -> Picoseconds {
        let table = self.table();
        table.select + table.mux(words.div_ceil(table.lut_words))
    }

    /// The widest operands, of either sign, that one multiplier block takes.
    pub fn multiplier_width(&self) -> u32 {
        self.table().multiplier_width
    }

    /// The delay of a shifter that moves bits by at most `reach` places.
    fn shift(&self, amount: &OperandShape, reach: u32) -> Picoseconds {
        if amount.constant.is_some() {
            return 0;
        }
        let positions = 1_u32.checked_shl(amount.ty.width).unwrap_or(u32::MAX);
        self.mux_delay(positions.min(reach + 1))
    }

    fn table(&self) -> &'static Table {
        match self.family {
            Family::Ecp5 => &ECP5,
            Family::Ice40 => &ICE40,
            Family::Xc7 => &XC7,
        }
    }
}

impl Table {
    fn add(&self, width: u32) -> Picoseconds {
        interpolate(self.carry_chain, width)
    }

    /// The delay of one bit that depends on that many.
    fn reduce(&self, bits: u32) -> Picoseconds {
        self.gate * levels(bits.into(), self.gate_inputs)
    }

    fn mux(&self, inputs: u64) -> Picoseconds {
        self.select * levels(inputs, self.mux_inputs)
    }

    fn multiply(&self, operands: &[OperandShape], result: Type) -> Picoseconds {
        let mut constants = operands.iter().filter_map(|operand| operand.constant.as_ref());
        if constants.any(|value| value.is_zero() || value.exact_log2().is_some()) {
            return 0;
        }
        if operands.iter().any(|operand| operand.ty == Type::BOOL) {
            return self.gate;
        }
        let widest = operands[0].ty.width.max(operands[1].ty.width);
        interpolate(self.multiplier, widest.min(result.width))
    }
}

/// Whether a comparison is `a < 0` or `0 <= b`, which the sign bit answers.
fn is_sign_test(op: Op, operands: &[OperandShape]) -> bool {
    operands[usize::from(op == Op::Lt)].constant == Some(Int::ZERO)
}

/// The height of a tree with that many leaves.
fn levels(leaves: u64, fan_in: u32) -> u32 {
    if leaves <= 1 { 0 } else { (leaves - 1).ilog(fan_in.into()) + 1 }
}

fn interpolate(curve: Curve, width: u32) -> Picoseconds {
    let upper = curve.partition_point(|&(known, _)| known < width).clamp(1, curve.len() - 1);
    let ((low_width, low), (high_width, high)) = (curve[upper - 1], curve[upper]);
    let rise = u64::from(width.saturating_sub(low_width)) * u64::from(high - low);
    low + (rise / u64::from(high_width - low_width)) as Picoseconds
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delay(op: Op, widths: &[u32], result: u32) -> Picoseconds {
        let shape = |&width| OperandShape { ty: Type::unsigned(width), constant: None };
        let operands: Vec<_> = widths.iter().map(shape).collect();
        Target::default().delay(op, &operands, Type::unsigned(result))
    }

    #[test]
    fn a_step_of_euclid_fits_one_cycle() {
        let compare = delay(Op::Lt, &[32, 32], 1);
        let subtract = delay(Op::Sub, &[32, 32], 33);
        let select = delay(Op::Select, &[1, 32, 32], 32);
        assert!(compare + subtract + select <= Target::default().logic_budget());
    }

    #[test]
    fn ram_data_leaves_room_for_an_add_but_no_multiply() {
        let room = Target::default().logic_budget() - Target::default().ram_data_delay();
        assert!(delay(Op::Add, &[32, 32], 33) <= room);
        assert!(delay(Op::Mul, &[16, 16], 32) > room);
    }

    #[test]
    fn only_a_variable_shift_takes_time() {
        let value = OperandShape { ty: Type::unsigned(32), constant: None };
        let amount = OperandShape { ty: Type::unsigned(5), constant: Some(Int::from(17)) };
        assert_eq!(Target::default().delay(Op::Shr, &[value, amount], Type::unsigned(15)), 0);
        assert!(delay(Op::Shr, &[32, 5], 32) > 0);
    }

    #[test]
    fn adders_slow_down_beyond_the_table() {
        assert_eq!(delay(Op::Add, &[64, 64], 64), 3_800);
        assert_eq!(delay(Op::Add, &[128, 128], 128), 6_200);
    }
}
