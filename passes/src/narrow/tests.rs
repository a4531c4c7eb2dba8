use kerf_ir::*;

use super::narrow;

const HEAD: &str = "top kernel k(in a: u32, in b: u32, in s: i8, in n: u8, out m: i64[4]) -> u8";

#[track_caller]
fn check(body: &str, expected: &[&str]) -> String {
    let mut program = text::parse(&format!("{HEAD} {{ {body} }}")).unwrap();
    for _ in 0..2 {
        program.kernels.values_mut().for_each(narrow);
        assert_eq!(verify(&program), Ok(()));
        let text = program.to_string();
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
    }
    program.to_string()
}

#[test]
fn truncation_passes_through_arithmetic() {
    check("let p: u64 = a * b; let q: u65 = p + a; return q;", &["p: u8 = a * b", "q: u8 = "]);
    check("let p: u64 = a * b; return p >> 4;", &["p: u12 = a * b"]);
}

#[test]
fn truncation_stops_at_comparison_and_division() {
    check("let p: u33 = a + b; return p < 77;", &["p: u33"]);
    check("let p: u33 = a + b; return p / n;", &["p: u33"]);
}

#[test]
fn a_multiplier_keeps_its_operands_narrow() {
    check("let x: i32 = s; let p: i64 = x * n; store m[0] = p; return 0;", &["p: i16", "= s * n"]);
}

#[test]
fn fields_that_do_not_overlap_take_no_adder() {
    assert!(!check("store m[0] = (a << 8) + n; return 0;", &[" | "]).contains(" + "));
    check("store m[0] = (a << 7) + n; return 0;", &[" + "]);
}

#[test]
fn equal_operators_are_shared_until_an_operand_changes() {
    let text = check(
        "var v: u32 = a; l: loop { store m[0] = v * b; store m[1] = b * v; v = v + 1; store m[2] = v * b; } until v == 0; return 0;",
        &[],
    );
    assert_eq!(text.matches(" * ").count(), 2, "{text}");
}

#[test]
fn counters_and_flags_get_narrow() {
    let counted = |step: &str, until: &str, declaration| {
        let body = format!(
            "var i: u32 = 0; l: loop {{ store m[0] = i; {step} }} until {until}; return 0;"
        );
        check(&body, &[declaration]);
    };
    counted("i = i + 1;", "i == 100", "var i: u7");
    counted("i = i + 4;", "100 <= i", "var i: u7");
    counted("i = i + 1;", "n <= i", "var i: u8");
    counted("i = select(i == 9, 0, i + 1);", "a", "var i: u4(0..=9)");
    counted("if i < 5 { i = i + 1; }", "a", "var i: u3(0..=5)");
    counted("i = select(b, 1, i);", "a", "var i: u1 ");
    counted("i = i + 1;", "a", "var i: u32");
}

#[test]
fn needed_bits_go_round_loops_and_from_call_to_call() {
    check("var t: u32 = 3; l: loop { t = t * b; } until s; return t;", &["var t: u8"]);
    check("static t: u32 = 258; t = t + a; return t;", &["static t: u8 = 2"]);
    check("var t: u32 = a; l: loop { t = t >> 1; } until s; return t;", &["var t: u32"]);
}
