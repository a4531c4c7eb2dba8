//! Kernels that run as one process.

use super::*;

#[track_caller]
fn result(text: &str, inputs: &[Value]) -> i64 {
    outputs(text, inputs).result.unwrap().to_i64().unwrap()
}

fn strictly(text: &str, inputs: &[Value]) -> Result<Outputs, Diagnostic> {
    run_with(Options::STRICT, text, inputs)
}

#[test]
fn loops_count_in_both_directions_and_jump() {
    let text = "top fn f() -> u32 {
        var digits: u32 = 0;
        rows: for i: u4 in 9..0 step -3 {
            for j: u2 in 0..3 {
                if j == 1 { continue rows; }
                if i == 3 { break rows; }
                digits = digits * 10 + i;
            }
        }
        return digits;
    }";
    assert_eq!(result(text, &[]), 96);
}

#[test]
fn a_loop_runs_up_to_the_end_of_a_word() {
    let text = "top fn f(in n: u64) -> u8 {
        var count: u8 = 0;
        for i: i66 in n - 5..n + 1 step 2 { count = count + 1; }
        return count;
    }";
    assert_eq!(result(text, &[Value::scalar(u64::MAX)]), 3);
}

#[test]
fn a_continue_passes_until_by() {
    let text = "top fn f() -> u8 {
        var n: u8 = 0;
        l: loop { n = n + 1; if n < 4 { continue l; } } until 1;
        return n;
    }";
    assert_eq!(result(text, &[]), 4);
}

#[test]
fn a_shared_expression_follows_its_variables() {
    let text = "top fn f(in x: u8) -> u32 {
        var n: u8 = x;
        $0 = n * 2;
        let old = n;
        let first = $0;
        if x { n = n + 1; }
        return old * 10000 + first * 100 + $0;
    }";
    assert_eq!(result(text, &[Value::scalar(3)]), 3_06_08);
}

#[test]
fn statics_belong_to_their_call_site() {
    let program = program(
        "fn next() -> u8 { static n: u8 = 0; n = n + 1; return n; }
        fn through() -> u8 { call n: u8 = next(); return n; }
        top kernel k() -> u16 {
            call a: u8 = through() @site(0);
            call b: u8 = through() @site(0);
            call c: u8 = through() @site(1);
            return a * 100 + b * 10 + c;
        }",
    );
    let mut instance = instance(&program);
    for expected in [121, 342] {
        assert_eq!(instance.call(&[], &mut NoHost).unwrap().result, Some(Int::from(expected)));
    }
}

#[test]
fn a_callee_writes_part_of_an_array() {
    let text = "fn fill(out a: u8[2], out count: u8) {
        store a[0] = 300; store a[1] = 2; count = count + 2;
    }
    top kernel k(in at: u2, out m: u8[2][3], inout n: u8) { call fill(array m[1][at], var n); }";
    let inputs = |at| [Value::scalar(at), Value::Absent, Value::scalar(9)];
    let mut written = vec![None; 4];
    written.extend([Some(Int::from(44)), Some(Int::from(2))]);
    assert_eq!(outputs(text, &inputs(1)).params[1..], [Value::Array(written), Value::scalar(2)]);
    assert_fault(strictly(text, &inputs(2)), &["part 2..4", "`m[1]` has 3 elements"]);
}

#[test]
fn each_index_has_its_own_range() {
    let text = "top kernel k(size n: u3, in a: u8[2][n <= 4][2], in i: i4, in j: i4) -> u8 {
        load v: u8 = a[i][j][1];
        return v;
    }";
    let inputs = |i, j| [Value::scalar(3), Value::array(0..12), Value::scalar(i), Value::scalar(j)];
    assert_eq!(result(text, &inputs(1, 2)), 11);
    assert_fault(strictly(text, &inputs(0, 3)), &["index 3", "`a[0]` has 3 elements"]);
    assert_fault(strictly(text, &inputs(-1, 2)), &["index -1", "`a` has 2 elements"]);
}

#[test]
fn a_word_is_found_in_its_bank() {
    let text =
        "top kernel k(in a: u8[2][4] @layout(splits(cyclic(1), cyclic(2)), read(1), 1)) -> u8 {
        load v: u8 = a{1}[2];
        return v;
    }";
    assert_eq!(result(text, &[Value::array(0..8)]), 5);
}

#[test]
fn an_array_is_unwritten_each_time_that_it_is_allocated() {
    let text = "top kernel k(out y: stream<u32>) {
        for i: u2 in 0..3 {
            allocate buf: u32[2];
            store buf[1] = 7 if i == 0;
            load v: u32 = buf[1];
            write y = v;
        }
    }";
    assert_fault(strictly(text, &[Value::Absent]), &["`buf[1]` is read but was never written"]);

    let lenient = run_with(Options::LENIENT, text, &[Value::Absent]).unwrap();
    let Value::Streams(lanes) = &lenient.params[0] else { panic!("`y` is a stream") };
    assert!(
        lanes[0][0] == Int::from(7) && lanes[0][1] != lanes[0][0] && lanes[0][2] != lanes[0][1]
    );
}

#[test]
fn a_broken_range_is_caught() {
    let text = "top fn f(in x: u4) -> u4 { let digit: u4(0..=9) = x; return digit; }";
    let outcome = run_with(Options::LENIENT, text, &[Value::scalar(12)]);
    assert_fault(outcome, &["`digit`", "is 12", "0..=9"]);
}

#[test]
fn independence_is_checked_afresh_in_each_run_of_the_loop() {
    let text = "top kernel k(in at: u2[3], inout acc: u8[4]) {
        rounds: for round: u1 in 0..2 {
            for i: u2 in 0..4 @independent(acc) {
                if i == 3 { continue rounds; }
                load j: u2 = at[i];
                load v: u8 = acc[j];
                store acc[j] = v + 1;
            }
        }
    }";
    let inputs = |at: [i32; 3]| [Value::array(at), Value::array([0; 4])];
    assert_eq!(outputs(text, &inputs([2, 0, 1])).params[1], Value::array([2, 2, 2, 0]));
    let expected = ["independent(acc)", "iteration 0 writes `acc[1]`", "iteration 2 reads"];
    assert_fault(strictly(text, &inputs([1, 0, 1])), &expected);
}

#[test]
fn a_failed_assertion_shows_its_values() {
    let text = r#"top fn f(in x: u8) { assert x < 4 else ("x = ", x as array(i4, 2)); }"#;
    assert_fault(strictly(text, &[Value::scalar(0xF2)]), &["x = [2, -1]"]);
}

#[test]
fn the_step_limit_blames_the_endless_loop() {
    let text = "fn work() { for j: u8 in 0..100 {} }
    top kernel k() { for i: u1 in 0..2 { spin: loop { call work(); } } }";
    let options = Options { step_limit: 10_000, ..Options::STRICT };
    assert_fault(run_with(options, text, &[]), &["loop `spin`", "10000 steps"]);
}

#[test]
fn comparing_programs_finds_a_use_of_junk() {
    let loads = |predicate: &str| {
        program(&format!(
            "top kernel k(in a: u8[4], in i: u2) -> u8 {{ load v: u8 = a[i] {predicate}; return v; }}"
        ))
    };
    assert_agree(&loads(""), &loads("if i < 4"));
    assert!(compare(&loads(""), &loads("if i < 3"), 0, 20).is_err());
}
