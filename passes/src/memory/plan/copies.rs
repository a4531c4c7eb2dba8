//! Passes an array through a temporary one, where a callee cannot be wired to its ports.

use kerf_ir::traverse::Output;
use kerf_ir::*;

/// The statements that run around a call.
#[derive(Default)]
pub struct Copies {
    pub before: Output,
    pub after: Output,
}

/// The temporary array for an argument, without a layout yet.
pub fn temporary(kernel: &Kernel, origin: &Access, param: &Array) -> Array {
    // Rows are as far apart as the argument's, since that is the size that the callee is told.
    let source = &kernel.arrays[origin.array];
    let outer = &source.dims[source.dims.len() - param.dims.len()..];
    let dims = param.dims.iter().zip(outer).enumerate().map(|(number, (inner, outer))| {
        match (number, outer.size) {
            (0, _) => Dim::fixed(inner.max),
            (_, Some(_)) => Dim { max: inner.max, ..*outer },
            (_, None) => *outer,
        }
    });
    let name = format!("{}_copy", source.name);
    Array::new(name, param.element, dims.collect(), ArrayKind::Local, source.span)
}

impl Copies {
    pub fn at(span: Span) -> Copies {
        Copies { before: Output::at(span), after: Output::at(span) }
    }

    /// Copies the part of an array at `origin`, with these extents, to `temporary` and, if the
    /// callee writes it, back. Even an output is copied in, so that what it leaves unwritten stays.
    pub fn add(
        &mut self,
        kernel: &mut Kernel,
        origin: &Access,
        extents: &[ExprId],
        temporary: ArrayId,
        direction: Direction,
    ) {
        // The call may assign the variables that these read.
        let mut keep = |&expr: &ExprId| match kernel.exprs.as_const(expr) {
            Some(_) => expr,
            None => self.before.bind(kernel, "", expr),
        };
        let origin = Access::at(origin.array, origin.exprs().iter().map(&mut keep).collect());
        let extents: Vec<ExprId> = extents.iter().map(keep).collect();

        self.before.push(Allocate { array: temporary });
        copy(kernel, &origin, &extents, temporary, true, &mut self.before);
        if direction != Direction::In {
            copy(kernel, &origin, &extents, temporary, false, &mut self.after);
        }
    }
}

fn copy(
    kernel: &mut Kernel,
    origin: &Access,
    extents: &[ExprId],
    temporary: ArrayId,
    is_inward: bool,
    out: &mut Output,
) {
    let Array { name, element, dims, .. } = kernel.arrays[temporary].clone();
    let ranges = dims.iter().map(|dim| Interval::new(0, dim.max.max(1) - 1));
    let vars: Vec<VarId> =
        ranges.map(|it| kernel.new_var_in("i", it, VarKind::Immutable)).collect();
    let inner = Access::at(temporary, vars.iter().map(|&var| kernel.read(var)).collect());

    let mut outer = origin.clone();
    for (index, &offset) in outer.exprs_mut().iter_mut().rev().zip(inner.exprs().iter().rev()) {
        *index = kernel.exprs.binary(Op::Add, *index, offset);
    }

    let (from, to) = if is_inward { (outer, inner) } else { (inner, outer) };
    let var = kernel.new_var("", element, VarKind::Immutable);
    let mut body = Output::at(out.span);
    body.push(Load { var, access: from, predicate: None });
    body.push(Store { access: to, value: kernel.read(var), predicate: None });

    for (&index, &end) in vars.iter().zip(extents).rev() {
        let info = LoopInfo::new(kernel.new_label(), &name, out.span);
        let (start, inside) = (kernel.exprs.constant(0), std::mem::take(&mut body.block));
        body.push(For { index, start, end, step: Int::ONE, body: inside, info });
    }
    out.block.append(&mut body.block);
}
