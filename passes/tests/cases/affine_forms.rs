//! Checks the affine forms of random expressions, and the overlap test, at every value.

use itertools::iproduct;
use kerf_ir::interpret::Random;
use kerf_ir::*;
use kerf_passes::analysis::affine::{AffineForms, Overlap};
use libtest_mimic::Failed;

const OPS: [Op; 14] = {
    use Op::*;
    [
        Add,
        Add,
        Sub,
        Mul,
        Mul,
        Neg,
        Not,
        Div,
        Rem,
        Shl,
        Shr,
        Slice(2),
        Concat(3),
        Wrap(Type::signed(5)),
    ]
};

pub fn check() -> Result<(), Failed> {
    let mut decided = 0;
    for seed in 0..300 {
        let mut kernel = Kernel::new("k", KernelKind::Module, Span::default());
        let roots = random_exprs(&mut kernel, &mut Random::new(seed));
        let mut forms = AffineForms::default();
        let rebuilt: Vec<ExprId> =
            roots.iter().map(|&it| forms.form(&kernel, it).build(&mut kernel.exprs)).collect();

        let tables: Vec<Vec<Int>> =
            iproduct!(0..4, -2..3).map(|(x, y)| evaluate(&kernel.exprs, [x, y])).collect();
        let equalities = |a: ExprId, b: ExprId| {
            tables.iter().filter(|it| it[a.index()] == it[b.index()]).count()
        };
        if roots.iter().zip(&rebuilt).any(|(&root, &form)| equalities(root, form) < tables.len()) {
            return Err(format!("seed {seed}: a form differs from its expression").into());
        }

        for (&a, &b) in iproduct!(&roots, &roots).filter(|(a, b)| a < b) {
            let [first, second] = [a, b].map(|index| Access::at(ArrayId::new(0), vec![index]));
            let expected = match forms.overlap(&kernel, &first, &second) {
                Overlap::Never => 0,
                Overlap::Always => tables.len(),
                Overlap::Maybe => continue,
            };
            if equalities(a, b) != expected {
                return Err(format!("seed {seed}: wrong overlap of {a} and {b}").into());
            }
            decided += 1;
        }
    }
    if decided == 0 { Err("no overlap was decided".into()) } else { Ok(()) }
}

fn random_exprs(kernel: &mut Kernel, random: &mut Random) -> Vec<ExprId> {
    let ranges = [Interval::new(0, 3), Interval::new(-2, 2)];
    let vars = ranges.map(|range| kernel.new_var_in("", range, VarKind::Immutable));
    let mut pool = vars.map(|var| kernel.read(var)).to_vec();
    for _ in 0..12 {
        let op = OPS[random.below(OPS.len() as u64) as usize];
        let [a, mut b] = [(); 2].map(|()| pool[random.below(pool.len() as u64) as usize]);
        if op == Op::Shl || random.below(2) == 0 {
            b = kernel.exprs.constant(Int::from(random.below(7)) - 2);
        }
        pool.push(kernel.exprs.apply(op, &[a, b][..op.arity()]));
    }
    pool
}

/// The value of every expression, by its number.
fn evaluate(exprs: &Exprs, vars: [i32; 2]) -> Vec<Int> {
    let mut values: Vec<Int> = Vec::new();
    for id in (0..exprs.count()).map(ExprId::new) {
        values.push(match &exprs[id] {
            Expr::Const(value) => value.clone(),
            Expr::Var(var) => vars[var.index()].into(),
            Expr::Apply(op, operands) => {
                op.evaluate(&operands.iter().map(|it| &values[it.index()]).collect::<Vec<_>>())
            }
        });
    }
    values
}
