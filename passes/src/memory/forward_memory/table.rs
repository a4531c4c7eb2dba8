//! Facts about single elements of arrays, each found in constant time.

use kerf_ir::traverse::vars_read;
use kerf_ir::*;
use rustc_hash::FxHashMap;

use crate::analysis::affine::{Affine, AffineForms, Overlap};

/// How many facts an access is compared with one by one. Past that, they are all given up.
const MAX_COMPARED: usize = 64;

pub struct Table<Fact> {
    pub forms: AffineForms,
    arrays: FxHashMap<ArrayId, FxHashMap<Family, Members<Fact>>>,
    /// Counts the assignments that have been passed, for each variable.
    versions: SecondaryMap<VarId, u32>,
    /// The facts of the open scopes, oldest first.
    log: Vec<Key>,
}

/// Names an element. Equal keys mean the same element.
#[derive(Clone)]
pub struct Key {
    array: ArrayId,
    family: Family,
    offsets: Vec<Int>,
}

/// Indices that differ only by constants, so that different members never meet.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Family {
    forms: Vec<Affine>,
    versions: Vec<u32>,
}

type Members<Fact> = FxHashMap<Vec<Int>, (Access, Fact)>;

impl<Fact> Table<Fact> {
    pub fn new(forms: AffineForms) -> Table<Fact> {
        let (arrays, versions, log) = Default::default();
        Table { forms, arrays, versions, log }
    }

    pub fn key(&mut self, kernel: &Kernel, access: &Access) -> Key {
        let indices = self.forms.indices(kernel, access);
        let atoms = indices.iter().flat_map(|form| form.unknowns());
        let changing = atoms.filter(|&atom| !self.forms.is_stable(kernel, atom));
        let vars = vars_read(&kernel.exprs, changing);
        let family = Family {
            forms: indices.iter().map(Affine::without_constant).collect(),
            versions: vars.into_iter().map(|var| self.versions[var]).collect(),
        };
        let offsets = indices.into_iter().map(|form| form.constant).collect();
        Key { array: access.array, family, offsets }
    }

    pub fn get(&self, key: &Key) -> Option<&Fact> {
        Some(&self.arrays.get(&key.array)?.get(&key.family)?.get(&key.offsets)?.1)
    }

    pub fn insert(&mut self, key: Key, access: &Access, fact: Fact) {
        self.log.push(key.clone());
        let members = self.arrays.entry(key.array).or_default().entry(key.family).or_default();
        members.insert(key.offsets, (access.clone(), fact));
    }

    /// Gives up the facts about every element that an access may touch.
    pub fn forget_overlapping(&mut self, kernel: &Kernel, key: &Key, access: &Access) {
        let Some(families) = self.arrays.get_mut(&key.array) else { return };
        let mut own = families.remove(&key.family).unwrap_or_default();
        own.remove(&key.offsets);

        if families.values().map(Members::len).sum::<usize>() > MAX_COMPARED {
            *families = FxHashMap::default();
        }
        families.retain(|_, members| {
            members.retain(|_, (it, _)| self.forms.overlap(kernel, it, access) == Overlap::Never);
            !members.is_empty()
        });
        families.insert(key.family.clone(), own);
    }

    /// Gives up the facts about whole arrays, and about elements indexed by some variables.
    pub fn forget(
        &mut self,
        arrays: impl IntoIterator<Item = ArrayId>,
        assigned: impl IntoIterator<Item = VarId>,
    ) {
        arrays.into_iter().for_each(|array| _ = self.arrays.remove(&array));
        assigned.into_iter().for_each(|var| self.versions[var] += 1);
    }

    pub fn clear(&mut self) {
        self.arrays = FxHashMap::default();
    }

    pub fn open_scope(&self) -> usize {
        self.log.len()
    }

    /// Gives up the facts that were learned in a scope. Those that were given up in it stay so.
    pub fn close_scope(&mut self, scope: usize) {
        for key in self.log.drain(scope..) {
            let families = self.arrays.get_mut(&key.array);
            if let Some(members) = families.and_then(|it| it.get_mut(&key.family)) {
                members.remove(&key.offsets);
            }
        }
    }
}
