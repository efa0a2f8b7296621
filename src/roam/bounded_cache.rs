//! A hash map whose size does not grow with the length of a roam.

use std::hash::Hash;

use indexmap::IndexMap;

use crate::page::compute_hash;

/// At this size the older half is evicted. At worst, an evicted task runs again.
const MAX_ENTRIES: usize = 14_000;

#[derive(Default)]
pub struct BoundedCache<V = ()>(IndexMap<u64, V>);

impl<V: Default> BoundedCache<V> {
    pub fn get(&self, key: impl Hash) -> Option<&V> {
        self.0.get(&compute_hash(key))
    }

    pub fn contains(&self, key: impl Hash) -> bool {
        self.get(key).is_some()
    }

    pub fn entry(&mut self, key: impl Hash) -> &mut V {
        if self.0.len() >= MAX_ENTRIES {
            self.0.drain(..MAX_ENTRIES / 2);
        }
        self.0.entry(compute_hash(key)).or_default()
    }

    /// Inserts `key` and returns whether it is new.
    pub fn insert(&mut self, key: impl Hash) -> bool {
        let is_new = !self.contains(&key);
        self.entry(key);
        is_new
    }

    pub fn remove(&mut self, key: impl Hash) {
        self.0.swap_remove(&compute_hash(key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_oldest_entries() {
        let mut cache: BoundedCache = BoundedCache::default();
        assert!((0..3 * MAX_ENTRIES).all(|key| cache.insert(key)));
        assert!(cache.0.len() <= MAX_ENTRIES);
        assert!(!cache.insert(3 * MAX_ENTRIES - 1) && cache.insert(0_usize));
    }
}
