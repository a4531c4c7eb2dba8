//! The inner loop, which runs instructions on 64-bit words.

use super::code::{Instr, Pc};
use super::memory::{Memory, View};
use crate::EntityRef;

/// Runs from `pc` up to an instruction that needs its action, or to the end of the iteration that
/// uses up the fuel. Gives the place of that instruction.
pub fn run_words(
    instrs: &[Instr],
    mut pc: Pc,
    words: &mut [i64],
    views: &[View],
    memories: &mut [Memory],
    fuel: &mut i64,
) -> Pc {
    macro_rules! word {
        ($reg:expr) => {
            words[$reg as usize]
        };
    }
    macro_rules! repeat_if {
        ($condition:expr, $body:expr, $steps:expr) => {
            if $condition {
                *fuel -= i64::from($steps);
                if *fuel < 0 {
                    return pc;
                }
                pc = $body;
                continue;
            }
        };
    }

    loop {
        match instrs[pc as usize] {
            Instr::Move(r, a) => word!(r) = word!(a),
            Instr::Add(r, a, b) => word!(r) = word!(a).wrapping_add(word!(b)),
            Instr::Sub(r, a, b) => word!(r) = word!(a).wrapping_sub(word!(b)),
            Instr::Mul(r, a, b) => word!(r) = word!(a).wrapping_mul(word!(b)),
            Instr::Div(r, _, b) if word!(b) == 0 => word!(r) = 0,
            Instr::Div(r, a, b) => word!(r) = word!(a).wrapping_div(word!(b)),
            Instr::Rem(r, a, b) if word!(b) == 0 => word!(r) = word!(a),
            Instr::Rem(r, a, b) => word!(r) = word!(a).wrapping_rem(word!(b)),
            Instr::Shl(r, a, b) => word!(r) = word!(a).unbounded_shl(amount(word!(b))),
            Instr::ShrSigned(r, a, b) => word!(r) = word!(a).unbounded_shr(amount(word!(b))),
            Instr::ShrUnsigned(r, a, b) => {
                word!(r) = (word!(a) as u64).unbounded_shr(amount(word!(b))) as i64;
            }
            Instr::And(r, a, b) => word!(r) = word!(a) & word!(b),
            Instr::Or(r, a, b) => word!(r) = word!(a) | word!(b),
            Instr::Xor(r, a, b) => word!(r) = word!(a) ^ word!(b),
            Instr::Min(r, a, b) => word!(r) = word!(a).min(word!(b)),
            Instr::Max(r, a, b) => word!(r) = word!(a).max(word!(b)),
            Instr::Eq(r, a, b) => word!(r) = i64::from(word!(a) == word!(b)),
            Instr::Ne(r, a, b) => word!(r) = i64::from(word!(a) != word!(b)),
            Instr::Lt(r, a, b) => word!(r) = i64::from(word!(a) < word!(b)),
            Instr::Le(r, a, b) => word!(r) = i64::from(word!(a) <= word!(b)),
            Instr::Select(r, a, b, c) => word!(r) = word!(if word!(a) != 0 { b } else { c }),
            Instr::SignExtend(r, a, bits) => word!(r) = (word!(a) << bits) >> bits,
            Instr::Fold { result, outer, index, size } => {
                word!(result) = fold(word!(outer), word!(index), word!(size)).unwrap_or(-1);
            }
            Instr::Load { result, array, row, column, .. } => {
                let view = &views[array.index()];
                let position = view.position(word!(row), word!(column));
                match position.and_then(|position| memories[view.memory].load_word(position)) {
                    Some(value) => word!(result) = value,
                    None => return pc,
                }
            }
            Instr::Store { value, array, row, column, .. } => {
                let view = &views[array.index()];
                let memory = &mut memories[view.memory];
                match view.position(word!(row), word!(column)) {
                    Some(position) if !memory.is_watched() => {
                        memory.store_word(position, word!(value));
                    }
                    _ => return pc,
                }
            }
            Instr::Jump(target) => {
                pc = target;
                continue;
            }
            Instr::JumpIfZero(a, target) if word!(a) == 0 => {
                pc = target;
                continue;
            }
            Instr::JumpUnlessZero(a, target) if word!(a) != 0 => {
                pc = target;
                continue;
            }
            Instr::JumpIfZero(..) | Instr::JumpUnlessZero(..) => {}
            Instr::Enter(r) => word!(r) = *fuel,
            Instr::Next { index, step, end, body, steps } => {
                let (step, end) = (word!(step), word!(end));
                let next = word!(index).wrapping_add(step);
                word!(index) = next;
                repeat_if!(if step > 0 { next < end } else { next > end }, body, steps);
            }
            Instr::Repeat { until, body, steps } => repeat_if!(word!(until) == 0, body, steps),
            Instr::Act(_) => return pc,
        }
        pc += 1;
    }
}

#[inline]
fn amount(word: i64) -> u32 {
    word.clamp(0, 64) as u32
}

#[inline]
fn fold(outer: i64, index: i64, size: i64) -> Option<i64> {
    let first = outer.checked_mul(size).filter(|_| outer >= 0 && (0..size).contains(&index))?;
    first.checked_add(index)
}
