use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A map that evicts its least recently used (LRU) entries to fit a byte budget.
#[derive(Clone, Debug)]
pub struct Cache<K, V> {
    entries: FxHashMap<K, Entry<V>>,
    bytes: usize,
    frame: u64,
}

#[derive(Clone, Debug)]
struct Entry<V> {
    value: V,
    bytes: usize,
    last_used_frame: u64,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), bytes: 0, frame: 0 }
    }
}

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    /// Starts a new frame. Entries are evictable until they are touched or inserted again.
    pub fn next_frame(&mut self) {
        self.frame += 1;
    }

    /// Returns the value for `key`, and marks it as in use until the next frame.
    pub fn touch(&mut self, key: &K) -> Option<&mut V> {
        let entry = self.entries.get_mut(key)?;
        entry.last_used_frame = self.frame;
        Some(&mut entry.value)
    }

    /// Returns the value for `key` without marking it as in use.
    pub fn peek(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// Returns the value for `key` mutably, without marking it as in use.
    pub fn peek_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.get_mut(key).map(|entry| &mut entry.value)
    }

    /// Inserts or replaces the entry for `key`, of size `bytes`, and marks it as in use until the
    /// next frame.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) -> &mut V {
        self.remove(&key);
        self.bytes += bytes;
        &mut self
            .entries
            .entry(key)
            .or_insert(Entry { value, bytes, last_used_frame: self.frame })
            .value
    }

    /// Removes the entry for `key` and returns its value.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.remove(key)?;
        self.bytes -= entry.bytes;
        Some(entry.value)
    }

    /// Evicts least recently used entries until the total size is at most `budget` bytes, or all
    /// remaining entries are in use.
    pub fn trim(&mut self, budget: usize) {
        if self.bytes <= budget {
            return;
        }
        let evictable = self.entries.iter().filter(|(_, entry)| entry.last_used_frame < self.frame);
        let mut evictable: Vec<_> =
            evictable.map(|(key, entry)| (entry.last_used_frame, key.clone())).collect();
        evictable.sort_unstable_by_key(|&(last_used_frame, _)| std::cmp::Reverse(last_used_frame));
        while self.bytes > budget
            && let Some((_, key)) = evictable.pop()
        {
            self.remove(&key);
        }
    }

    /// Removes the entries for which `predicate` returns `false`, even if they are in use.
    pub fn retain(&mut self, mut predicate: impl FnMut(&V) -> bool) {
        let removed = self.entries.extract_if(|_, entry| !predicate(&entry.value));
        self.bytes -= removed.map(|(_, entry)| entry.bytes).sum::<usize>();
    }

    /// Removes all entries.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.bytes = 0;
    }

    /// Returns the total size of the entries, in bytes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Iterates over all values without marking them as in use.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.values_mut().map(|entry| &mut entry.value)
    }
}
