//! Checks what a kernel declares, apart from how its statements use it.

use super::{Check, require};
use crate::*;

pub fn check(kernel: &Kernel) -> Check {
    kernel.vars.iter().try_for_each(|(id, variable)| check_variable(id, variable))?;
    kernel.arrays.values().try_for_each(check_array)?;
    for Stream { name, depth, .. } in kernel.streams.values() {
        require!(*depth != Some(0), "stream `{name}` has a depth of 0");
    }
    kernel.params.iter().try_for_each(|param| check_param(kernel, param))
}

fn check_variable(id: VarId, variable: &Variable) -> Check {
    let Variable { name, ty, range, kind, .. } = variable;
    let is_sound = ty.width > 0 && ty.holds_all(range);
    require!(is_sound, "`{name}` ({id}) has the range {range} in the type {ty}");
    if let VarKind::Static(first) = kind {
        require!(ty.holds(first), "`{name}` ({id}) starts as {first}, which is no {ty}");
    }
    Ok(())
}

fn check_array(array: &Array) -> Check {
    let Array { name, element, dims, layout, .. } = array;
    if let Some(contents) = array.contents() {
        let count = contents.len() as u64;
        require!(count == array.capacity(), "`{name}` starts with {count} elements");
        let all_fit = contents.iter().all(|value| element.holds(value));
        require!(all_fit, "`{name}` starts with an element that is no {element}");
    }
    let covers_dims = layout.splits.is_empty() || layout.splits.len() == dims.len();
    require!(covers_dims && array.bank_count() > 0, "the splits of `{name}` do not suit it");
    Ok(())
}

fn check_param(kernel: &Kernel, param: &Param) -> Check {
    let name = &param.name;
    let is_input = param.direction == Direction::In;
    let ty = match param.kind {
        ParamKind::Scalar(var) | ParamKind::Size(var) => {
            require!(kernel.vars.is_valid(var), "parameter `{name}` has no variable");
            let kind = if is_input { VarKind::Immutable } else { VarKind::Mutable };
            require!(kernel.vars[var].kind == kind, "parameter `{name}` must be {kind:?}");
            kernel.vars[var].ty
        }
        ParamKind::Array(array) => {
            let array = kernel.arrays.get(array).filter(|array| array.kind == ArrayKind::Param);
            let Some(array) = array else {
                return Err(format!("`{name}` has no array of its own"));
            };
            let is_input = |var| {
                let mut kinds = kernel.params.iter().map(|param| param.kind);
                kinds.any(|kind| kind == ParamKind::Size(var) || kind == ParamKind::Scalar(var))
            };
            let mut sizes = array.dims.iter().filter_map(|dim| dim.size);
            require!(sizes.all(is_input), "a size of `{name}` is no parameter");
            array.element
        }
        ParamKind::Stream(stream) => {
            require!(kernel.streams.is_valid(stream), "parameter `{name}` has no stream");
            require!(kernel.streams[stream].depth.is_none(), "parameter `{name}` has a depth");
            kernel.streams[stream].element
        }
    };
    require!(ty == param.data.ty(), "parameter `{name}` is a {ty}, unlike its data");
    Ok(())
}
