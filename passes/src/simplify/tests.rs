use itertools::Itertools;
use kerf_ir::*;

use super::*;

const HEAD: &str = "top kernel k(in a: u8, in b: u8, in s: i8, in c: u1, out m: i32[16]) -> i32";

/// The simplified body, on one line.
fn simplified(body: &str) -> String {
    let mut program = text::parse(&format!("{HEAD} {{ {body} }}")).unwrap();
    program.kernels.values_mut().for_each(|kernel| simplify(kernel, &mut Context::default()));
    assert_eq!(verify(&program), Ok(()));

    let text = program.to_string();
    let lines = text.lines().map(str::trim).collect_vec();
    lines[1..lines.len() - 1].join(" ")
}

#[track_caller]
fn check(before: &str, after: &str) {
    assert_eq!(simplified(before), after);
}

#[test]
fn rules_see_through_variables() {
    check("let t: u9 = a + b; return t - b;", "return a;");
    check("var t: u9 = a; t = t + b; return t - a;", "var t: u9 = a; t = a + b; return b;");
}

#[test]
fn a_value_is_not_moved_past_an_assignment_of_what_it_reads() {
    let after = simplified(
        "var v: u8 = a; i: for i: u2 in 0..4 { let old: u8 = v; v = v ^ i; if c { v = 0; } store m[i] = old; } return 0;",
    );
    assert!(after.contains("let v#1: u8 = v; v = i ^ v;"), "{after}");
    assert!(after.contains("store m[i] = v#1;"), "{after}");
}

#[test]
fn bank_arithmetic_folds() {
    check("return ((4 * a) + 2) % 4;", "return 2;");
    check("return ((4 * a) + 5) / 4;", "return a + 1;");
    check("return ((12 * a) + (3 * b) + 2) / 3;", "return b + (a * 4);");
    check("return ((a * 8) + b) % 4;", "return b % 4;");
}

#[test]
fn division_of_what_may_be_negative_does_not_fold() {
    check("return ((4 * s) + 3) / 4;", "return ((s * 4) + 3) / 4;");
}

#[test]
fn a_condition_removes_clamps_inside_it_and_not_after_it() {
    check(
        "if a < 10 { store m[0] = min(a, 20); } store m[1] = min(a, 20); return 0;",
        "if a < 10 { store m[0] = a; } store m[1] = min(a, 20); return 0;",
    );
    check(
        "store m[1] = u4(a); if a < 10 { store m[0] = u4(a); } return 0;",
        "store m[1] = u4(a); if a < 10 { store m[0] = a; } return 0;",
    );
}

#[test]
fn a_fact_about_a_variable_ends_with_its_assignment() {
    let after =
        simplified("var v: u8 = a; if v < 10 { v = b; store m[0] = min(v, 20); } return 0;");
    assert!(after.contains("min(b, 20)"), "{after}");
}

#[test]
fn loop_bounds_and_early_exits_decide_branches() {
    check(
        "i: for i: u8 in 0..a step 2 { if (i < a) & ((i % 2) == 0) { store m[0] = i; } } return 0;",
        "i: for i: u8 in 0..a step 2 { store m[0] = i; } return 0;",
    );
    check("if a < b { return 1; } return max(a, b);", "if a < b { return 1; } return a;");
}

#[test]
fn predicates_that_cannot_act_go() {
    check(
        "store m[0] = 1 if a < 300; store m[1] = 2 if (a | 1) == 4; return 0;",
        "store m[0] = 1; return 0;",
    );
}

#[test]
fn indices_are_whole_and_other_values_keep_their_names() {
    check(
        "let k: u9 = a + b; store m[k + 1] = k; return 0;",
        "$0 = a + b; let k: u9 = $0; store m[$0 + 1] = k; return 0;",
    );
}

#[test]
fn a_promise_is_kept() {
    let body = "let k: u4(0..=9) = a; return k;";
    check(body, body);
}

#[test]
fn a_conditional_sum_leaves_the_select_off_its_path_unless_it_decides_it() {
    check("return select(c, a + b, a);", "return a + select(c, b, 0);");
    check("return select(a < 9, a + b, a);", "return select(a < 9, a + b, a);");
}

#[test]
fn logic_from_branches_is_tidied() {
    check("return select(c == 0, select(c, a, b), s);", "return select(c, s, b);");
    check("return select(c, 1, select(c == 0, 1, 0));", "return 1;");
}

#[test]
fn an_affine_vector_becomes_one_ramp() {
    let mut kernel = Kernel::new("k", KernelKind::Module, Span::default());
    let x = kernel.new_var("x", Type::unsigned(8), VarKind::Immutable);
    let (x, exprs) = (kernel.read(x), &mut kernel.exprs);

    let lanes = exprs.with_const(Op::Ramp(4), x, 1);
    let offset = exprs.apply(Op::Broadcast(4), &[x]);
    let doubled = exprs.with_const(Op::Mul, lanes, 2);
    let index = exprs.binary(Op::Sub, doubled, offset);
    let simplified = Rewriter::with_rules(&RULES, None).rewrite(exprs, index);
    assert_eq!(simplified, exprs.with_const(Op::Ramp(4), x, 2));
}
