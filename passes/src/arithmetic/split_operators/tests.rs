use kerf_ir::interpret::{Random, compare};
use kerf_ir::traverse::for_each_stmt;
use kerf_ir::*;

use super::split_operators;
use crate::narrow::narrow;

/// An operator as it is left for the scheduler.
struct Built {
    op: Op,
    operands: Vec<Type>,
    delay: Picoseconds,
}

/// Splits the operators of a kernel, checks that it computes the same, and lists them.
#[track_caller]
fn split(text: &str, target: Target) -> Vec<Built> {
    let before = text::parse(text).unwrap();
    let mut after = before.clone();
    let kernel = &mut after.kernels[before.top.unwrap()];
    narrow(kernel);
    split_operators(kernel, target);

    let built = operators(kernel, target);
    verify(&after).unwrap();
    assert_eq!(compare(&before, &after, 0, 4), Ok(12), "{text} for {target:?}");
    built
}

fn operators(kernel: &Kernel, target: Target) -> Vec<Built> {
    let mut built = Vec::new();
    for_each_stmt(&kernel.body, |stmt| {
        if let StmtKind::Let(Let { var, value }) = stmt.kind
            && let Expr::Apply(op, ref ids) = kernel.exprs[value]
        {
            let shape = |&id: &ExprId| OperandShape {
                ty: kernel.exprs.ty(id),
                constant: kernel.exprs.as_const(id).cloned(),
            };
            let shapes: Vec<_> = ids.iter().map(shape).collect();
            let delay = target.delay(op, &shapes, kernel.vars[var].ty);
            built.push(Built {
                op,
                operands: shapes.iter().map(|shape| shape.ty).collect(),
                delay,
            });
        }
    });
    built
}

fn function(a: &str, b: &str, result: &str, value: &str) -> String {
    format!("top kernel k(in a: {a}, in b: {b}, in n: i10) -> {result} {{ return {value}; }}")
}

fn count(built: &[Built], op: Op) -> usize {
    built.iter().filter(|built| built.op == op).count()
}

#[test]
fn every_operator_keeps_its_value_and_comes_to_fit() {
    let values = [
        "a + b",
        "a - b",
        "neg(a)",
        "abs(a)",
        "a * b",
        "a * 1208925819614629174706179",
        "a * -77",
        "min(a, b)",
        "max(a, b)",
        "a == b",
        "a != b",
        "a < b",
        "a <= b",
        "a <= (a ^ (1 << n))",
        "a == (a ^ (1 << n))",
        "select(a & (1 << n), b, n)",
        "a << n",
        "a >> n",
        "a >> b",
        "n << b",
        "slice[70](a, n)",
        "set_slice[9](a, n, b)",
        "popcount[300](a)",
        "clz[277](a >> n)",
        "ctz[277](a << n)",
    ];
    let mut random = Random::new(3);
    for (value, round) in itertools::iproduct!(values, 0..12) {
        let [a, b, result] = [(); 3].map(|()| {
            let width = [5, 17, 18, 19, 35, 36, 64, 130, 300][random.below(9) as usize];
            Type { signed: random.below(2) == 0, width }.to_string()
        });
        let family = [Family::Ecp5, Family::Ice40, Family::Xc7][round % 3];
        let target = Target { family, clock_period: [10_000, 4_000][round % 2] };
        let text = function(&a, &b, &result, value);

        for Built { op, delay, .. } in split(&text, target) {
            let is_one_block = op == Op::Mul && target.clock_period < 10_000;
            assert!(delay <= target.logic_budget() || is_one_block, "{op:?} in {text} {target:?}");
        }
    }
}

#[test]
fn a_product_takes_only_the_blocks_that_its_low_bits_need() {
    for (a, b, result, blocks) in [
        ("u32", "u32", "u32", 3),
        ("i32", "i32", "i32", 3),
        ("i32", "i32", "i64", 4),
        ("u36", "u36", "u72", 4),
        ("i35", "i18", "i53", 2),
        ("i32", "u8", "i40", 2),
        ("u32", "u32", "u8", 1),
    ] {
        let built = split(&function(a, b, result, "a * b"), Target::default());
        assert_eq!(count(&built, Op::Mul), blocks, "{a} * {b} as {result}");
        for Built { operands, .. } in built.iter().filter(|built| built.op == Op::Mul) {
            let is_signed = operands.iter().any(|ty| ty.signed);
            let fits = |ty: &Type| ty.width + u32::from(is_signed && !ty.signed) <= 18;
            assert!(result == "u8" || operands.iter().all(fits), "{operands:?}");
        }
    }
}

#[test]
fn the_widest_operands_are_split() {
    let target = Target::default();
    let value = "select(a < b, a * b, a - (b >> n)) + popcount[4096](a)";
    let built = split(&function("u4096", "i4096", "u4096", value), target);
    assert!(built.iter().all(|built| built.delay <= target.logic_budget()));
}

#[test]
fn an_adder_on_a_recurrence_stays_whole() {
    let text = "top kernel k(in a: u512[4], inout sum: u512, out y: u512[4]) {
        for i: u2 in 0..4 { load v: u512 = a[i]; sum = sum + v; store y[i] = sum - v; }
    }";
    let target = Target::default();
    let built = split(text, target);
    let slow = built.iter().filter(|built| built.delay > target.logic_budget());
    assert_eq!(slow.map(|built| built.op).collect::<Vec<_>>(), [Op::Add]);
}

#[test]
fn a_multiplier_that_is_shared_stays_whole() {
    let text = "top kernel k(in a: u32, in b: u32) -> u64 @limit_multipliers(1) { return a * b; }";
    assert_eq!(count(&split(text, Target::default()), Op::Mul), 1);
}
