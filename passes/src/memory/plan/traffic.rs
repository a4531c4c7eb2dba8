//! How hard loops press on an array's ports, and the banks that relieve them.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerf_ir::traverse::{any_stmt, for_each_stmt};
use kerf_ir::{Array, ArrayId, Int, Kernel, Split, Stmt, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::request::tidy;
use crate::analysis::affine::AffineForms;
use crate::memory::banks::{Index, Neighbourhood};

/// The most banks that an array gets unasked.
const MAX_BANKS: u32 = 64;

/// Only this many loops, and this many accesses of each, are weighed.
const MAX_LOOPS: usize = 32;
const MAX_ACCESSES: usize = 256;

/// The accesses to one array, by innermost loop.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    iterations: Vec<Iteration>,
}

#[derive(Clone, Debug, Default)]
struct Iteration {
    loads: Vec<Vec<Index>>,
    stores: Vec<Vec<Index>>,
}

impl Traffic {
    pub fn of(kernel: &Kernel) -> BTreeMap<ArrayId, Traffic> {
        let mut forms = AffineForms::new(kernel);
        let mut traffic: BTreeMap<ArrayId, Traffic> = BTreeMap::new();
        for_each_stmt(&kernel.body, |stmt| {
            if !stmt.is_loop() || any_stmt(stmt.blocks()[0], |inner| inner.is_loop()) {
                return;
            }

            for (array, iteration) in accesses(kernel, &mut forms, stmt.blocks()[0]) {
                traffic.entry(array).or_default().add(&iteration);
            }
        });
        traffic
    }

    pub fn extend(&mut self, other: &Traffic) {
        other.iterations.iter().for_each(|iteration| self.add(iteration));
    }

    /// The cyclic splits that let the loops run fastest, in as few banks as do that.
    pub fn best_splits(&self, array: &Array, loads_share_ports: bool) -> Vec<Split> {
        let rating = |splits: &Vec<Split>| {
            let cycles = self.iterations.iter().map(|iteration| {
                let loads = if loads_share_ports { iteration.loads.as_slice() } else { &[] };
                pressure(array, splits, loads).max(pressure(array, splits, &iteration.stores))
            });
            (cycles.sum::<u32>(), bank_count(splits))
        };

        let mut best = vec![Split::NONE; array.dims.len()];
        while rating(&best).0 as usize > self.iterations.len() {
            match self.changes(array, &best).min_by_key(rating) {
                Some(better) if rating(&better) < rating(&best) => best = better,
                _ => break,
            }
        }
        tidy(best)
    }

    /// The most loads that one iteration makes from one bank.
    pub fn loads_per_bank(&self, array: &Array, splits: &[Split]) -> u32 {
        let pressures = self.iterations.iter().map(|it| pressure(array, splits, &it.loads));
        pressures.max().unwrap_or(1)
    }

    /// Keeps an iteration, unless one bank serves it at full speed.
    fn add(&mut self, iteration: &Iteration) {
        let competes = iteration.loads.len() > 1 || iteration.stores.len() > 1;
        if competes && self.iterations.len() < MAX_LOOPS {
            self.iterations.push(iteration.clone());
        }
    }

    /// The splits worth trying that differ from these in one dimension.
    fn changes(&self, array: &Array, splits: &[Split]) -> impl Iterator<Item = Vec<Split>> {
        let accesses = || self.iterations.iter().flat_map(|it| it.loads.iter().chain(&it.stores));
        let changes = array.dims.iter().enumerate().flat_map(move |(dim, size)| {
            let powers = (1..=MAX_BANKS.ilog2()).map(|bits| (1 << bits).min(size.max));
            let strides = accesses().filter_map(move |it| it[dim].congruence.modulus.to_u64());
            let counts = powers.chain(strides).unique();
            let limit = size.max.min(MAX_BANKS.into());
            counts.filter(move |count| (2..=limit).contains(count)).map(move |count| {
                let mut changed = splits.to_vec();
                changed[dim] = Split::Cyclic(count as u32);
                changed
            })
        });
        changes.filter(|splits| bank_count(splits) <= MAX_BANKS)
    }
}

/// The accesses of a block. Opposite branches share ports, so only the busier of them counts.
fn accesses(
    kernel: &Kernel,
    forms: &mut AffineForms,
    block: &[Stmt],
) -> BTreeMap<ArrayId, Iteration> {
    let mut found: BTreeMap<ArrayId, Iteration> = BTreeMap::new();
    for stmt in block {
        if let Some(access) = stmt.access() {
            let indices = access.exprs().iter().map(|&it| Index::new(kernel, forms, it)).collect();
            let Iteration { loads, stores } = found.entry(access.array).or_default();
            if matches!(stmt.kind, StmtKind::Load(_)) { loads } else { stores }.push(indices);
        }

        let branches = stmt.blocks().into_iter().flat_map(|inner| accesses(kernel, forms, inner));
        for (array, branches) in branches.into_group_map() {
            let (loads, stores): (Vec<_>, Vec<_>) =
                branches.into_iter().map(|it| (it.loads, it.stores)).unzip();
            let total = found.entry(array).or_default();
            total.loads.extend(loads.into_iter().max_by_key(Vec::len).unwrap_or_default());
            total.stores.extend(stores.into_iter().max_by_key(Vec::len).unwrap_or_default());
        }
    }
    for iteration in found.values_mut() {
        iteration.loads.truncate(MAX_ACCESSES);
        iteration.stores.truncate(MAX_ACCESSES);
    }
    found
}

fn bank_count(splits: &[Split]) -> u32 {
    splits.iter().map(|split| split.banks()).product()
}

/// The most words that some accesses take from one bank, and at least 1.
fn pressure(array: &Array, splits: &[Split], accesses: &[Vec<Index>]) -> u32 {
    // The accesses are cut into windows, each of which takes one word of a bank.
    let mut origins: FxHashMap<(usize, Neighbourhood), Int> = FxHashMap::default();
    let mut windows: FxHashMap<Vec<u32>, FxHashSet<usize>> = FxHashMap::default();
    let mut numbers = FxHashMap::default();

    for access in accesses.iter().sorted_by_key(|it| it.iter().map(|it| &it.form).collect_vec()) {
        let (mut window, mut choices) = (Vec::new(), Vec::new());
        for (dim, index) in access.iter().enumerate() {
            let (split, max) =
                (splits.get(dim).copied().unwrap_or(Split::NONE), array.dims[dim].max);
            let banks = index.banks(split, max);
            let neighbourhood = index.neighbourhood(split, max, banks.len());

            let mut turn = Int::ZERO;
            if let Neighbourhood::Around(_) = neighbourhood {
                let origin = origins.entry((dim, neighbourhood.clone()));
                let origin = origin.or_insert_with(|| index.form.constant.clone());
                turn = (&index.form.constant - &*origin).div_floor(&split.banks().into());
            }
            window.push((neighbourhood, turn));
            choices.push(banks);
        }

        let count = numbers.len();
        let number = *numbers.entry(window).or_insert(count);
        for bank in choices.into_iter().multi_cartesian_product() {
            windows.entry(bank).or_default().insert(number);
        }
    }
    windows.values().map(|windows| windows.len() as u32).max().unwrap_or(1)
}
