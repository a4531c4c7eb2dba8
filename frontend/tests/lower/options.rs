//! `--top`, `-D` and `--schedule`, and what directives leave on the IR.

use kerf_frontend::Options;
use kerf_ir::traverse::for_each_stmt;
use kerf_ir::{ArrayDirective, Kernel, KernelDirective, LoopDirective, Split};

use crate::Case;

fn top(case: &Case) -> &Kernel {
    let program = &case.lowered().program;
    &program.kernels[program.top.unwrap()]
}

fn defining(name: &str, value: &str) -> Options {
    Options { defines: vec![(name.into(), value.into())], ..Options::default() }
}

#[test]
fn the_top_is_the_last_kernel_unless_one_is_named() {
    let text = "kernel first() {} kernel second() { first(); } fn helper() {}";
    let named =
        |name: &str| Case::with(text, &Options { top: Some(name.into()), ..Options::default() });
    assert_eq!(top(&Case::of(text)).name, "second");
    assert_eq!(top(&named("first")).name, "first");
    named("frist").fails_with("did you mean `first`?");
    named("helper").fails_with("not a kernel");
    assert!(Case::of("fn helper() {}").lowered().program.top.is_none());
}

#[test]
fn a_define_overrides_a_scalar_and_keeps_its_type() {
    let text = r#"const N = 1; const TWICE = 2 * N; test "" { assert TWICE == -32; }"#;
    Case::with(text, &defining("N", "-0x10")).passes();
    let text = r#"const ON = false; const B: u8 = 1; const T = [1]; test "" { assert ~ON == 0; }"#;
    Case::with(text, &defining("ON", "1")).passes();
    Case::with(text, &defining("B", "256")).fails_with("256 does not fit");
    Case::with(text, &defining("T", "2")).fails_with("cannot override the array");
    Case::with(text, &defining("On", "1")).fails_with("did you mean `ON`?");
    Case::with(text, &defining("ON", "1; const X = 2")).fails_with("not a name and a value");
}

#[test]
fn the_chosen_schedule_wins_over_inline_directives() {
    let text = "
        kernel k(a: u8[4][8]) { #[unroll(2)] #[trips(8, 8)] for i in 0..8 { } }
        schedule fast for k { i: unroll(4); a: partition(dim = 1, block = 2); k: limit(mul = 1); }
        schedule other for k { i: pipeline(off); }";
    let choosing = |name: &str| Options { schedule: Some(name.into()), ..Options::default() };
    let of_loops = |case: &Case| {
        let mut found = Vec::new();
        for_each_stmt(&top(case).body, |stmt| {
            found.extend(stmt.loop_info().unwrap().directives.iter().map(|d| d.value.clone()));
        });
        found
    };

    let trips = LoopDirective::Trips { min: 8, max: 8 };
    assert_eq!(of_loops(&Case::of(text)), [LoopDirective::Unroll(Some(2)), trips.clone()]);

    let fast = Case::with(text, &choosing("fast"));
    assert_eq!(of_loops(&fast), [trips, LoopDirective::Unroll(Some(4))]);
    let partition = ArrayDirective::Partition { dim: 1, split: Split::Block(2) };
    assert_eq!(top(&fast).arrays.values().next().unwrap().directives[0].value, partition);
    assert_eq!(top(&fast).directives[0].value, KernelDirective::LimitMultipliers(1));

    Case::with(text, &choosing("fats")).fails_with("did you mean `fast`?");
}

#[test]
fn reorder_can_name_the_outer_half_of_a_split_loop() {
    let text = "kernel k() {
        #[split(2)] #[reorder(j, i_outer)] for i in 0..4 { for j in 0..4 {} }
    }";
    assert_eq!(top(&Case::of(text)).body[0].loop_info().unwrap().directives.len(), 2);
}

#[test]
fn an_extern_records_its_verilog() {
    let case = Case::of(
        r#"#[verilog("tests/lower/support/twice.v", latency = 1)]
        extern fn twice<W>(x: uint<W>) -> uint<W> { return 2 * x; }
        kernel k(x: u5) -> u5 { return twice(x); }"#,
    );
    let mut kernels = case.lowered().program.kernels.values();
    let external = kernels.find_map(|kernel| kernel.external.as_ref()).unwrap();
    assert_eq!((external.module.as_str(), external.latency), ("twice", Some(1)));
    assert_eq!(external.parameters, [("W".to_owned(), 5.into())]);
}

#[test]
fn each_set_of_compile_time_arguments_is_lowered_once() {
    let case = Case::of(
        "kernel cell<N>() {} kernel k() { dataflow { for i in 0..9 { cell::<(i % 2)>(); } } }",
    );
    assert_eq!(case.lowered().program.kernels.len(), 3);
}

#[test]
fn a_rational_stays_one_when_it_is_overridden() {
    let text = r#"const GAIN = 0.5; const N = 4; test "t" { assert GAIN / 2 * 4 == GAIN + 3; }"#;
    Case::with(text, &defining("GAIN", "3")).passes();
    Case::with(text, &defining("GAIN", "0.3 / 0.1")).passes();
    Case::with(text, &defining("N", "2.5")).fails_with("expected an integer");
}
