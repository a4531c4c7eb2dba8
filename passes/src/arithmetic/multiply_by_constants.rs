//! Turns multiplication by a constant into shifts and adds, where that is smaller, and by a
//! boolean into a select.
//!
//! Needs: no `simplify` after it, which would gather the terms again.

use kerf_ir::traverse::{Rebuilt, edit_each_stmt, rebuild};
use kerf_ir::{Expr, ExprId, Exprs, Interval, Kernel, MAX_SHIFT, Op};
use rustc_hash::FxHashMap;

/// The widest operands that one DSP block takes in every family that has them.
const DSP_WIDTH: u32 = 16;

/// The adders that are worth spending to save one DSP block, and to save several.
const ADDERS_FOR_ONE: usize = 4;
const ADDERS_FOR_SEVERAL: usize = 5;

pub fn multiply_by_constants(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    let (mut done, mut recipes) = (Rebuilt::default(), Recipes::default());
    edit_each_stmt(&mut body, &mut |stmt| {
        for expr in stmt.exprs_mut() {
            *expr = rebuild(kernel, *expr, &mut done, |kernel, id| {
                let exprs = &mut kernel.exprs;
                expand(exprs, id, &mut recipes).or_else(|| absorb_negation(exprs, id)).unwrap_or(id)
            });
        }
    });
    kernel.body = body;
}

/// One adder: the product so far, shifted left, plus or minus either itself or the multiplicand.
#[derive(Clone, Copy, Debug)]
struct Step {
    shift: u32,
    op: Op,
    with_itself: bool,
}

/// The shortest recipe for each odd factor, if there is one within reach.
type Recipes = FxHashMap<u64, Option<Vec<Step>>>;

fn expand(exprs: &mut Exprs, id: ExprId, recipes: &mut Recipes) -> Option<ExprId> {
    let Expr::Apply(Op::Mul, operands) = &exprs[id] else { return None };
    let (value, factor) = (operands[0], operands[1]);
    for (flag, other) in [(value, factor), (factor, value)] {
        if exprs.range(flag).is_bool() {
            let zero = exprs.constant(0);
            return Some(exprs.select(flag, other, zero));
        }
    }

    let factor = exprs.as_const(factor)?.clone();
    let zeros = factor.trailing_zeros().filter(|&zeros| zeros <= MAX_SHIFT)?;
    let odd = (factor.abs() >> zeros).to_u64()?;

    let shortest = || (0..=ADDERS_FOR_SEVERAL).find_map(|adders| recipe(odd, adders));
    let steps = recipes.entry(odd).or_insert_with(shortest).as_ref()?;
    let takes_one_dsp = exprs.ty(value).width.max(odd.ilog2() + 1) <= DSP_WIDTH;
    if takes_one_dsp && steps.len() > ADDERS_FOR_ONE {
        return None;
    }

    let mut product = value;
    for step in steps {
        let shifted = exprs.with_const(Op::Shl, product, step.shift);
        product = exprs.binary(step.op, shifted, if step.with_itself { product } else { value });
    }
    if zeros > 0 {
        product = exprs.with_const(Op::Shl, product, zeros);
    }

    // The range of a difference does not show that its operands rise and fall together.
    let range = Op::Mul.range(&[exprs.range(value), &Interval::point(factor.abs())]);
    let product = exprs.wrap(product, range.ty());
    Some(if factor.is_negative() { exprs.apply(Op::Neg, &[product]) } else { product })
}

/// Subtracts a product in place of negating and adding it.
fn absorb_negation(exprs: &mut Exprs, id: ExprId) -> Option<ExprId> {
    let Expr::Apply(Op::Add, operands) = &exprs[id] else { return None };
    let orders = [(operands[0], operands[1]), (operands[1], operands[0])];
    let (a, b) = orders.into_iter().find_map(|(a, b)| match &exprs[b] {
        Expr::Apply(Op::Neg, negated) => Some((a, negated[0])),
        _ => None,
    })?;
    Some(exprs.binary(Op::Sub, a, b))
}

/// Builds an odd factor with at most this many adders, by Bernstein's search: the last step either
/// adds or subtracts 1, or multiplies by a number next to a power of two.
fn recipe(odd: u64, adders: usize) -> Option<Vec<Step>> {
    if odd == 1 {
        return Some(Vec::new());
    }
    let adders = adders.checked_sub(1)?;

    let neighbours = [(Some(odd - 1), Op::Add), (odd.checked_add(1), Op::Sub)];
    let by_neighbour = neighbours.into_iter().filter_map(|(even, op)| {
        let shift = even?.trailing_zeros();
        Some((even? >> shift, Step { shift, op, with_itself: false }))
    });
    let divisors = (1..odd.ilog2()).flat_map(|shift| {
        [((1 << shift) + 1, shift, Op::Add), ((2 << shift) - 1, shift + 1, Op::Sub)]
    });
    let by_divisor = divisors
        .filter(|&(divisor, ..)| adders > 0 && odd.is_multiple_of(divisor))
        .map(|(divisor, shift, op)| (odd / divisor, Step { shift, op, with_itself: true }));

    by_neighbour.chain(by_divisor).find_map(|(rest, step)| {
        let mut steps = recipe(rest, adders)?;
        steps.push(step);
        Some(steps)
    })
}

#[cfg(test)]
mod tests {
    use kerf_ir::{KernelKind, Span, Type, VarKind};

    use super::*;

    #[test]
    fn shifts_and_adds_give_the_product() {
        let mut kernel = Kernel::new("k", KernelKind::Module, Span::default());
        let x = kernel.new_var("x", Type::signed(9), VarKind::Immutable);
        let x = kernel.read(x);

        for factor in (-600..=600).chain([52429, 0xCCCC_CCCD, i64::MAX >> 9]).filter(|&f| f != 0) {
            let product = kernel.exprs.with_const(Op::Mul, x, factor);
            let expanded = expand(&mut kernel.exprs, product, &mut Recipes::default()).unwrap();
            for value in [-256, -1, 0, 77, 255] {
                let mut done = Rebuilt::from_iter([(x, kernel.exprs.constant(value))]);
                let result = rebuild(&mut kernel, expanded, &mut done, |_, id| id);
                assert_eq!(kernel.exprs.as_const(result), Some(&(value * factor).into()));
            }
        }
    }

    #[test]
    fn factors_take_fewer_adders_than_digits_do() {
        // 13107 is 3 * 17 * 257, and has eight ones.
        assert_eq!(recipe(13107, 3).map(|steps| steps.len()), Some(3));
        assert!(recipe(13107, 2).is_none());
    }
}
