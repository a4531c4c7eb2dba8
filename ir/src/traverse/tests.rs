use std::cell::Cell;

use super::*;
use crate::*;

fn kernel(text: &str) -> Kernel {
    let program = text::parse(text).unwrap();
    program.kernels[program.top.unwrap()].clone()
}

/// A kernel with variables `x` and `y`, and the expressions that read them.
fn with_variables() -> (Kernel, ExprId, ExprId) {
    let mut kernel = Kernel::new("k", KernelKind::Module, Span::default());
    let [x, y] = ["x", "y"].map(|name| {
        let var = kernel.new_var(name, Type::unsigned(8), VarKind::Immutable);
        kernel.read(var)
    });
    (kernel, x, y)
}

fn when_var(
    kernel: &Kernel,
    var: ExprId,
    answer: Replacement,
) -> impl FnMut(&mut Kernel, &Expr) -> Option<Replacement> + use<> {
    let var = kernel.exprs[var].clone();
    move |_, expr| (*expr == var).then_some(answer)
}

#[test]
fn the_newest_function_that_answers_wins() {
    let (mut kernel, x, y) = with_variables();
    let [one, two, three] = [1, 2, 3].map(|value| kernel.exprs.constant(value));
    let sum = kernel.exprs.binary(Op::Add, x, y);

    let mut replacer = Replacer::default();
    replacer.on_expr(|_, expr| matches!(expr, Expr::Var(_)).then_some(Replacement::Final(one)));
    assert_eq!(replacer.expr(&mut kernel, sum), two);
    replacer.on_expr(when_var(&kernel, y, Replacement::Final(two)));
    assert_eq!(replacer.expr(&mut kernel, sum), three);
}

#[test]
fn a_deep_shared_expression_is_offered_once_for_each_node() {
    let (mut kernel, x, _) = with_variables();
    let root = (0..100_000).fold(x, |below, _| kernel.exprs.binary(Op::Max, below, below));

    let offers = Cell::new(0);
    let mut replacer = Replacer::default();
    replacer.on_expr(|_, _| {
        offers.set(offers.get() + 1);
        None
    });
    assert_eq!([root, root].map(|root| replacer.expr(&mut kernel, root)), [root, root]);
    assert_eq!(offers.get(), 100_001);
}

#[test]
fn a_cycle_is_broken_where_it_was_entered() {
    let (mut kernel, x, y) = with_variables();
    let x_value = kernel.exprs.with_const(Op::Add, y, 1);
    let y_value = kernel.exprs.with_const(Op::Mul, x, 2);

    let mut replacer = Replacer::default();
    replacer.on_expr(when_var(&kernel, x, Replacement::Again(x_value)));
    replacer.on_expr(when_var(&kernel, y, Replacement::Again(y_value)));
    assert_eq!(replacer.expr(&mut kernel, x), kernel.exprs.with_const(Op::Add, y_value, 1));

    replacer.on_cycle(|kernel, _| kernel.exprs.constant(10));
    assert_eq!(replacer.expr(&mut kernel, x), kernel.exprs.constant(21));
    assert_eq!(replacer.expr(&mut kernel, y), kernel.exprs.constant(22));
}

#[test]
fn types_directives_and_spans_are_replaced_in_a_block() {
    let source = |ty: &str, directive: &str| {
        format!(
            "top kernel k(in x: u8, out y: u8) {{ i: for i: u2 in 0..4 {directive} {{ y = {ty}(x + i); }} }}"
        )
    };
    let mut before = kernel(&source("u4", "@pipeline(2)"));
    let place = Span { start: 1, end: 2, ..Span::default() };

    let mut replacer = Replacer::default();
    replacer.on_type(|ty| Some(Type::signed(ty.width)));
    replacer.on_directive(|_| Some(None));
    replacer.on_span(|_| Some(place));
    let mut body = std::mem::take(&mut before.body);
    replacer.block(&mut before, &mut body);

    assert!(!any_stmt(&body, |stmt| stmt.span != place));
    assert!(body[0].loop_info().unwrap().directives.is_empty());
    let value = body[0].blocks()[0][0].exprs().next().unwrap();
    assert_eq!(before.exprs.ty(value), Type::signed(4));
}

const NEST: &str = "
    top kernel k(in a: u8[4], out b: u8[4], out y: stream<u8>, out n: u8) {
        i: for i: u2 in 0..4 {
            load x: u8 = a[i];
            j: for j: u2 in 0..4 {
                if x < j { store b[j] = x; continue j; }
                if x == 9 { break i; }
                n = n + 1;
                write y = x;
            }
        }
    }
";

#[test]
fn effects_leave_out_jumps_that_stay_inside() {
    let kernel = kernel(NEST);
    let outer = kernel.body[0].loop_info().unwrap().label;
    let effects = Effects::of(kernel.body[0].blocks()[0]);

    assert_eq!(Vec::from_iter(effects.exits), [Exit::Break(outer)]);
    let names = |arrays: std::collections::BTreeSet<ArrayId>| -> Vec<&str> {
        arrays.into_iter().map(|array| kernel.arrays[array].name.as_str()).collect()
    };
    assert_eq!((names(effects.loaded), names(effects.stored)), (vec!["a"], vec!["b"]));
    assert_eq!((effects.bound.len(), effects.assigned.len(), effects.streams.len()), (2, 1, 1));
    assert!(Effects::of(&kernel.body).exits.is_empty());
}

#[test]
fn a_copy_declares_fresh_names_and_shares_the_rest() {
    let mut kernel = kernel(NEST);
    let body = kernel.body[0].blocks()[0].clone();
    let copy = Cloner::default().block(&mut kernel, &body);

    let (old, new) = (Effects::of(&body), Effects::of(&copy));
    assert!(old.bound.is_disjoint(&new.bound));
    assert_ne!(body[1].loop_info().unwrap().label, copy[1].loop_info().unwrap().label);
    assert_eq!(Effects { bound: old.bound.clone(), ..new }, old);
}

#[test]
fn patterns_tell_children_from_descendants() {
    let kernel = kernel(NEST);
    let loops = |pattern: Pattern| -> Vec<String> {
        let found = pattern.find(&kernel.body).into_iter();
        found.map(|it| it.stmt.loop_info().unwrap().name.clone()).collect()
    };
    let guarded_access = || Pattern::branch().child(Pattern::access());

    assert_eq!(loops(Pattern::for_loop().child(Pattern::access())), ["i"]);
    assert_eq!(loops(Pattern::for_loop().child(guarded_access())), ["j"]);
    assert_eq!(loops(Pattern::for_loop().descendant(guarded_access())), ["i", "j"]);
    assert!(loops(Pattern::for_loop().filter(|_| false)).is_empty());

    let accesses = Pattern::for_loop().descendant(Pattern::access());
    assert_eq!(accesses.matches(&kernel.body[0]).unwrap().children.len(), 2);
}
