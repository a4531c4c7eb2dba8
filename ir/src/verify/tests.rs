use crate::text::parse;
use crate::*;

fn program(body: &str) -> Program {
    let callee = "fn f(out r: u8, in a: u8[2]) {}";
    let params = "in x: u8, in a: u8[4], in b: i8[4], in s: stream<u8>";
    parse(&format!("{callee} kernel k({params}) {{ {body} }}")).unwrap()
}

#[track_caller]
fn assert_malformed(program: &Program, expected: &str) {
    let message = verify(program).unwrap_err().message;
    assert!(message.contains(expected), "{message}");
}

#[test]
fn each_broken_invariant_is_named() {
    for (body, expected) in [
        ("if x { let t = x + 1; let u = t * 2; } let v = t * 2;", "used out of scope"),
        ("let t: u8 = t;", "used out of scope"),
        ("if x { allocate m: u8[]; } store m[] = 1;", "used out of scope"),
        ("x = 1;", "immutable, but assigned"),
        ("store a[0] = 1;", "read-only"),
        ("write s = 1;", "against its direction"),
        ("load v: u8 = a[0][0];", "gets 2 indices"),
        ("load v: u8 = a{1}[0];", "no bank 1"),
        ("load v: u9 = a[0];", "is no u8"),
        ("l: loop {} break l;", "outside loop"),
        ("for i: u2 in 0..4 step 0 {}", "step of zero"),
        ("let v = ramp[4](x, 1);", "vector"),
        ("let v: u2(0..=9) = 1;", "has the range"),
        ("const c: u2[2] = [1];", "starts with 1 elements"),
        ("return 1;", "does not suit the kernel's result"),
        ("dataflow { let v = 1; }", "other than a call"),
        ("call f(x);", "gets 1 arguments"),
        ("call f(x, array a[0]);", "argument for `r`"),
        ("var r: u8 = 0; call f(var r, array b[0]);", "argument for `a`"),
    ] {
        assert_malformed(&program(body), expected);
    }
}

#[test]
fn a_copy_needs_its_own_variables_and_labels() {
    for (body, expected) in [("let t = x;", "bound twice"), ("loop {}", "two loops")] {
        let mut program = program(body);
        let body = &mut program.kernels[KernelId::new(1)].body;
        body.extend(body.clone());
        assert_malformed(&program, expected);
    }
}

#[test]
fn until_sees_the_body() {
    assert_eq!(verify(&program("loop { read v: u8 = s; } until v == 0;")), Ok(()));
}
