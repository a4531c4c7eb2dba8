//! A map whose changes can be taken back, for what holds only inside a block.

use std::hash::Hash;

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(crate) struct Scoped<K, V> {
    entries: FxHashMap<K, V>,
    /// What each change inside an open scope replaced.
    trail: Vec<(K, Option<V>)>,
    /// The length of the trail at the start of each open scope.
    scopes: Vec<usize>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: FxHashMap::default(), trail: Vec::new(), scopes: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V> Scoped<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries.get(&key)
    }

    pub fn contains(&self, key: K) -> bool {
        self.entries.contains_key(&key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let old = self.entries.insert(key, value);
        self.record(key, old);
    }

    pub fn remove(&mut self, key: K) {
        let old = self.entries.remove(&key);
        self.record(key, old);
    }

    pub fn enter(&mut self) {
        self.scopes.push(self.trail.len());
    }

    /// Takes back every change since the matching [`Scoped::enter`].
    pub fn leave(&mut self) {
        let start = self.scopes.pop().expect("a scope is open");
        for (key, old) in self.trail.drain(start..).rev() {
            match old {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
    }

    fn record(&mut self, key: K, old: Option<V>) {
        if !self.scopes.is_empty() {
            self.trail.push((key, old));
        }
    }
}
