//! A map whose changes can be taken back, for what holds only inside a block.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The values lie in the order in which they came, so those that are used together lie together.
#[derive(Debug)]
pub(crate) struct Scoped<K, V> {
    /// Where each key's latest entry is.
    latest: FxHashMap<K, u32>,
    entries: Vec<Entry<K, V>>,
    /// The number of entries at the start of each open scope.
    scopes: Vec<usize>,
}

#[derive(Debug)]
struct Entry<K, V> {
    key: K,
    value: Option<V>,
    /// The entry of an outer scope that it hides.
    hidden: Option<u32>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { latest: FxHashMap::default(), entries: Vec::new(), scopes: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V> Scoped<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries[*self.latest.get(&key)? as usize].value.as_ref()
    }

    pub fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.set(key, Some(value));
    }

    pub fn remove(&mut self, key: K) {
        self.set(key, None);
    }

    pub fn enter(&mut self) {
        self.scopes.push(self.entries.len());
    }

    /// Takes back every change since the matching [`Scoped::enter`].
    pub fn leave(&mut self) {
        let start = self.scopes.pop().expect("a scope is open");
        for Entry { key, hidden, .. } in self.entries.drain(start..) {
            match hidden {
                Some(position) => self.latest.insert(key, position),
                None => self.latest.remove(&key),
            };
        }
    }

    fn set(&mut self, key: K, value: Option<V>) {
        let (start, end) = (self.scopes.last().copied().unwrap_or(0), self.entries.len() as u32);
        let latest = self.latest.entry(key).or_insert(end);
        match self.entries.get_mut(*latest as usize) {
            Some(entry) if *latest as usize >= start => entry.value = value,
            outer => {
                let hidden = outer.map(|_| std::mem::replace(latest, end));
                self.entries.push(Entry { key, value, hidden });
            }
        }
    }
}
