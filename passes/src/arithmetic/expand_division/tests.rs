use itertools::iproduct;
use kerf_ir::interpret::{Instance, NoHost, Options, Value, assert_agree};
use kerf_ir::*;

use super::expand_division;

#[track_caller]
fn expanded(text: &str) -> Program {
    let before = text::parse(text).unwrap();
    let mut after = before.clone();
    after.kernels.values_mut().for_each(expand_division);
    assert_agree(&before, &after);
    assert!(!after.to_string().contains(['/', '%']), "{after}");
    after
}

/// A kernel that divides outside a loop, and one that does so inside.
fn dividers(a: &str, b: &str) -> [Program; 2] {
    let head = format!("top kernel k(in a: {a}, in b: {b}, out q: i300, out r: i300)");
    let body = "q = a / b; r = a % b;";
    [body.into(), format!("for i: u1 in 0..2 {{ {body} }}")]
        .map(|body| expanded(&format!("{head} {{ {body} }}")))
}

fn count(program: &Program, text: &str) -> usize {
    program.to_string().matches(text).count()
}

#[test]
fn small_divisions_are_right_for_every_input() {
    let types = iproduct!([false, true], [1, 2, 4]).map(|(signed, width)| Type { signed, width });
    for (a_type, b_type) in iproduct!(types.clone(), types) {
        for program in dividers(&a_type.to_string(), &b_type.to_string()) {
            let mut instance = Instance::new(&program, program.top.unwrap(), Options::LENIENT);
            for (a, b) in iproduct!(0..16, 0..16) {
                let (a, b) = (a_type.wrap(&a.into()), b_type.wrap(&b.into()));
                let inputs = [Value::scalar(&a), Value::scalar(&b), Value::Absent, Value::Absent];
                let expected = [Op::Div, Op::Rem].map(|op| Value::Scalar(op.evaluate(&[&a, &b])));
                assert_eq!(instance.call(&inputs, &mut NoHost).unwrap().params[2..], expected);
            }
        }
    }
}

#[test]
fn only_a_narrow_division_in_a_loop_is_unrolled() {
    for (a, b, loops) in [
        ("i32", "i32", [1, 0]),
        ("u64", "i7", [1, 0]),
        ("i9(-200..=3)", "u70(5..=1000)", [1, 0]),
        ("u8(64..=70)", "u8(9..=9)", [1, 0]),
        ("u128", "i128", [1, 0]),
        ("i200", "u90", [1, 1]),
    ] {
        assert_eq!(dividers(a, b).map(|program| count(&program, "for bit")), loops);
    }
}

#[test]
fn a_divider_is_shared_until_an_operand_changes() {
    let program = expanded(
        "top kernel k(inout n: u16, in base: u4, out sum: u16) {
            sum = n % base;
            for i: u2 in 0..3 {
                sum = sum + n % base;
                n = n / base;
                if i { n = n + n % base; }
                sum = sum + n % base;
            }
        }",
    );
    assert_eq!(count(&program, "let remainder"), 4);
}

#[test]
fn divisions_in_an_exit_test_and_among_dataflow_calls_are_expanded() {
    expanded(
        "kernel f(in x: i9, out y: i9) { y = x; }
        top kernel k(in a: i8, in b: i4, out p: i9, out q: i9) {
            var n: u8 = a;
            loop { n = n >> 1; } until n / b == 0;
            dataflow { call f(n, var p); call f(p / b + p % 7, var q); }
        }",
    );
}
