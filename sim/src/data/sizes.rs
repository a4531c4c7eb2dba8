//! Run-time sizes, which come from the shape of the data.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerf_ir::interpret::Value;
use kerf_ir::{Array, DataType, Diagnostic, Dim, Kernel, Param, ParamKind, Type, VarId};
use serde_json::Value as Json;

use super::element::{self, Flaw};
use super::record::{Entry, Record};

/// The shape of an array parameter in a call with these inputs, of which it needs only the sizes.
pub fn array_shape(kernel: &Kernel, array: &Array, inputs: &[Value]) -> Vec<u64> {
    let size_of = |var| {
        let index = kernel.params.iter().position(|param| param.kind == ParamKind::Size(var))?;
        let Value::Scalar(size) = &inputs[index] else { return None };
        size.to_u64()
    };
    let size = |dim: &Dim| dim.size.map_or(Some(dim.max), size_of).expect("sizes are inputs");
    array.dims.iter().map(size).collect()
}

/// The run-time sizes that a call's data settles.
pub(super) struct Sizes<'k> {
    kernel: &'k Kernel,
    known: BTreeMap<VarId, u64>,
}

impl<'k> Sizes<'k> {
    /// Takes each size from the first of these that has it: its own name, a nested list, a flat
    /// list. Data that disagrees with it is found later, as having the wrong shape.
    pub fn infer(kernel: &'k Kernel, record: &Record) -> Result<Sizes<'k>, Diagnostic> {
        let mut sizes = Sizes { kernel, known: BTreeMap::new() };
        let given = kernel.params.iter().filter_map(|p| Some((p, record.get(&p.name)?)));
        let mut flat = Vec::new();
        let mut nested = Vec::new();
        for (param, entry) in given {
            match param.kind {
                ParamKind::Size(var) => sizes.learn_named(var, param, entry)?,
                ParamKind::Array(array) => {
                    let dims = kernel.arrays[array].dims.as_slice();
                    let is_flat = element::is_flat(&entry.json, dims.len(), &param.data);
                    if is_flat { &mut flat } else { &mut nested }.push((dims, param, entry));
                }
                ParamKind::Scalar(_) | ParamKind::Stream(_) => {}
            }
        }

        for (dims, param, entry) in nested {
            let lists = std::iter::successors(Some(&*entry.json), |json| json.get(0));
            for (dim, list) in dims.iter().zip(lists.map_while(Json::as_array)) {
                if let Some(var) = dim.size {
                    sizes.learn(var, list.len() as u64, param, entry)?;
                }
            }
        }
        // One flat list may settle a size that another needs.
        for (dims, param, entry) in std::iter::repeat_n(&flat, flat.len()).flatten() {
            sizes.learn_from_flat(dims, param, entry)?;
        }
        // An empty list has no rows, and so says nothing of their size.
        for (dims, ..) in flat.iter().filter(|(.., entry)| entry.json.get(0).is_none()) {
            for var in dims.iter().filter_map(|dim| dim.size) {
                sizes.known.entry(var).or_insert(0);
            }
        }
        Ok(sizes)
    }

    pub fn get(&self, var: VarId) -> Option<u64> {
        self.known.get(&var).copied()
    }

    /// The most that a size can be.
    pub fn bound(&self, var: VarId) -> u64 {
        let dims = self.kernel.arrays.values().flat_map(|array| &array.dims);
        dims.filter(|dim| dim.size == Some(var)).map(|dim| dim.max).min().unwrap_or(0)
    }

    fn learn_named(&mut self, var: VarId, param: &Param, entry: &Entry) -> Result<(), Diagnostic> {
        let any_size = DataType::Int(Type::unsigned(64));
        let size = element::from_json(&entry.json, &any_size)
            .map_err(|flaw| entry.error(&param.name, param.span, flaw))?;
        self.learn(var, size.to_u64().expect("it has 64 bits"), param, entry)
    }

    /// Solves for the one size that is unknown, which may stand in several dimensions.
    fn learn_from_flat(
        &mut self,
        dims: &[Dim],
        param: &Param,
        entry: &Entry,
    ) -> Result<(), Diagnostic> {
        let size = |dim: &Dim| dim.size.map_or(Some(dim.max), |var| self.get(var));
        let unknown = dims.iter().filter(|dim| size(dim).is_none()).collect_vec();
        let Ok(Some(var)) = unknown.iter().map(|dim| dim.size).all_equal_value() else {
            return Ok(());
        };
        let length = entry.json.as_array().map_or(0, Vec::len) as u64;
        let Some(rest) = length.checked_div(dims.iter().filter_map(size).product()) else {
            return Ok(());
        };
        let root = (rest as f64).powf(1.0 / unknown.len() as f64).round();
        self.learn(var, root as u64, param, entry)
    }

    fn learn(
        &mut self,
        var: VarId,
        size: u64,
        param: &Param,
        entry: &Entry,
    ) -> Result<(), Diagnostic> {
        let (name, bound) = (&self.kernel.vars[var].name, self.bound(var));
        if *self.known.entry(var).or_insert(size) > bound {
            let cause = format!("the size `{name}` would be {size}, but it is at most {bound}");
            return Err(entry.error(&param.name, param.span, Flaw::new(cause)));
        }
        Ok(())
    }
}
