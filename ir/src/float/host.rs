//! The host's own `f32` and `f64`, which give the same bits as exact arithmetic, sooner.

use num_traits::Float;

use super::{Format, Operation};
use crate::Int;

/// The result, if the host has the operation.
pub fn evaluate(operation: Operation, operands: &[Int]) -> Option<Int> {
    let format = operation.format();
    let bits = |index: usize| operands.get(index).and_then(Int::to_u64).unwrap_or(0);
    let result = match format {
        Format::F32 => {
            let operands = [0, 1, 2].map(|index| f32::from_bits(bits(index) as u32));
            let result = apply(operation, operands)?;
            (!result.is_nan()).then(|| Int::from(result.to_bits()))
        }
        Format::F64 => {
            let result = apply(operation, [0, 1, 2].map(|index| f64::from_bits(bits(index))))?;
            (!result.is_nan()).then(|| Int::from(result.to_bits()))
        }
        _ => return None,
    };
    Some(result.unwrap_or_else(|| format.nan()))
}

fn apply<F: Float>(operation: Operation, [a, b, c]: [F; 3]) -> Option<F> {
    Some(match operation {
        Operation::Add(_) => a + b,
        Operation::Mul(_) => a * b,
        Operation::Div(_) => a / b,
        Operation::Sqrt(_) => a.sqrt(),
        Operation::Fma(_) => a.mul_add(b, c),
        Operation::Floor(_) => a.floor(),
        Operation::Ceil(_) => a.ceil(),
        _ => return None,
    })
}
