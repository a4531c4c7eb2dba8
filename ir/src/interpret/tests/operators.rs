//! The instructions on words must agree with [`Op::evaluate`].

use super::*;

const WIDTHS: &[u32] = &[1, 3, 6, 8, 31, 32, 33, 62, 63, 64, 65, 100];

fn random_type(random: &mut Random) -> Type {
    Type { signed: random.below(2) == 0, width: WIDTHS[random.below(WIDTHS.len() as u64) as usize] }
}

fn random_op(random: &mut Random) -> Op {
    use Op::*;
    let ty = random_type(random);
    let bits = ty.width;
    let ops = [
        &[Neg, Not, Abs, Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max][..],
        &[Eq, Ne, Lt, Le, Select, Wrap(ty), Slice(bits), SetSlice(bits), Concat(bits)],
        &[Popcount(bits), LeadingZeros(bits), TrailingZeros(bits), Reverse(bits)],
    ]
    .concat();
    ops[random.below(ops.len() as u64) as usize]
}

/// A function that returns a random expression of its inputs.
fn random_function(random: &mut Random) -> (Kernel, ExprId) {
    let span = Span::default();
    let mut kernel = Kernel::new("f", KernelKind::Function, span);
    let mut pool = vec![kernel.exprs.constant(random.testing(&Type::signed(7).range()))];
    for _ in 0..3 {
        let ty = random_type(random);
        let var = kernel.new_var("x", ty, VarKind::Immutable);
        let (kind, data) = (ParamKind::Scalar(var), DataType::Int(ty));
        kernel.params.push(Param { name: "x".into(), direction: Direction::In, kind, data, span });
        pool.push(kernel.read(var));
    }
    for _ in 0..=random.below(3) {
        let op = random_op(random);
        let mut operands = vec![pool[pool.len() - 1]; op.arity()];
        for operand in &mut operands[1..] {
            *operand = pool[random.below(pool.len() as u64) as usize];
        }
        operands.rotate_left(random.below(op.arity() as u64) as usize);
        pool.push(kernel.exprs.apply(op, &operands));
    }

    let root = pool[pool.len() - 1];
    kernel.result = Some(DataType::Int(random_type(random)));
    kernel.body.push(Stmt::new(Return { value: Some(root) }, span));
    (kernel, root)
}

fn evaluate(exprs: &Exprs, root: ExprId, inputs: &[Value]) -> Int {
    let mut values: Vec<Int> = Vec::new();
    for id in 0..=root.index() {
        values.push(match &exprs[ExprId::new(id)] {
            Expr::Const(value) => value.clone(),
            Expr::Var(var) => match &inputs[var.index()] {
                Value::Scalar(value) => value.clone(),
                other => panic!("{other:?} is no scalar"),
            },
            Expr::Apply(op, operands) => {
                op.evaluate(&operands.iter().map(|id| &values[id.index()]).collect::<Vec<_>>())
            }
        });
    }
    values.pop().unwrap()
}

#[test]
fn random_expressions_give_their_exact_values() {
    let mut random = Random::new(7);
    for _ in 0..20_000 {
        let (kernel, root) = random_function(&mut random);
        let mut program = Program::default();
        program.top = Some(program.kernels.push(kernel));
        let kernel = &program.kernels[program.top.unwrap()];

        let mut instance = instance(&program);
        for _ in 0..4 {
            let inputs = random_inputs(kernel, &mut random);
            let exact = evaluate(&kernel.exprs, root, &inputs);
            let expected = kernel.result.as_ref().unwrap().ty().wrap(&exact);
            let found = instance.call(&inputs, &mut NoHost).unwrap().result;
            assert_eq!(found, Some(expected), "{program}{inputs:?}");
        }
    }
}
