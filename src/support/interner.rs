//! A set that numbers its members and can be filled from many threads.

use std::hash::Hash;
use std::sync::Mutex;

use hashbrown::HashTable;

const SHARDS: usize = 16;

/// Gives equal values one number. Reading takes no lock.
///
/// The numbers depend on thread timing, so nothing may be ordered or named by them.
#[derive(Debug)]
pub(crate) struct Interner<T> {
    values: boxcar::Vec<T>,
    shards: [Mutex<HashTable<(u64, u32)>>; SHARDS],
    hasher: ahash::RandomState,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: boxcar::Vec::new(), shards: Default::default(), hasher: Default::default() }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub(crate) fn get(&self, number: u32) -> &T {
        &self.values[number as usize]
    }

    /// In no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter().map(|(_, value)| value)
    }

    /// Finds the value that `key` stands for, and builds it only if it is new.
    ///
    /// `make` runs under a lock, so it must not intern into this interner.
    pub(crate) fn intern_by<K: Hash>(
        &self,
        key: K,
        is_same: impl Fn(&T, &K) -> bool,
        make: impl FnOnce(K) -> T,
    ) -> u32 {
        let hash = self.hasher.hash_one(&key);
        // The table itself uses the lowest and the highest bits.
        let shard = &self.shards[(hash >> 40) as usize % SHARDS];
        let mut table = shard.lock().expect("no thread panics while interning");
        if let Some(&(_, number)) = table.find(hash, |&(_, number)| is_same(self.get(number), &key)) {
            return number;
        }
        let number = u32::try_from(self.values.push(make(key))).expect("fewer than 2^32 interned values");
        table.insert_unique(hash, (hash, number), |&(hash, _)| hash);
        number
    }

    pub(crate) fn intern(&self, value: T) -> u32
    where
        T: Hash + Eq,
    {
        self.intern_by(value, T::eq, |value| value)
    }
}

impl<T: Hash + Eq + Clone> Interner<Box<[T]>> {
    /// Allocates only if the slice is new.
    pub(crate) fn intern_slice(&self, slice: &[T]) -> u32 {
        self.intern_by(slice, |known, slice| **known == **slice, Box::from)
    }
}
