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
    /// The values that [`Self::settle`] has moved to where they are quick to read, and found without a lock.
    settled: Vec<T>,
    settled_index: Index,
    /// The values with higher numbers.
    recent: boxcar::Vec<T>,
    shards: Box<[Mutex<Index>; SHARDS]>,
    hasher: ahash::RandomState,
}

/// The hash and the number of each value.
type Index = HashTable<(u64, u32)>;

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            settled: Vec::new(),
            settled_index: Index::new(),
            recent: boxcar::Vec::new(),
            shards: Default::default(),
            hasher: Default::default(),
        }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub(crate) fn get(&self, number: u32) -> &T {
        self.settled.get(number as usize).unwrap_or_else(|| self.get_recent(number))
    }

    #[cold]
    fn get_recent(&self, number: u32) -> &T {
        &self.recent[number as usize - self.settled.len()]
    }

    /// In no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.settled.iter().chain(self.recent.iter().map(|(_, value)| value))
    }

    /// Makes the values so far quicker to read and to find. Takes time only for those that are new.
    pub(crate) fn settle(&mut self) {
        if self.recent.is_empty() {
            return;
        }
        self.settled_index.reserve(self.recent.count(), |&(hash, _)| hash);
        self.settled.extend(std::mem::take(&mut self.recent));
        for shard in self.shards.iter_mut() {
            for entry in std::mem::take(shard.get_mut().expect("no thread panics while interning")) {
                self.settled_index.insert_unique(entry.0, entry, |&(hash, _)| hash);
            }
        }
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
        let is_key = |&(_, number): &(u64, u32)| is_same(self.get(number), &key);
        if let Some(&(_, number)) = self.settled_index.find(hash, is_key) {
            return number;
        }
        // The table itself uses the lowest and the highest bits.
        let shard = &self.shards[(hash >> 40) as usize % SHARDS];
        let mut table = shard.lock().expect("no thread panics while interning");
        if let Some(&(_, number)) = table.find(hash, is_key) {
            return number;
        }
        let number = self.settled.len() + self.recent.push(make(key));
        let number = u32::try_from(number).expect("fewer than 2^32 interned values");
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
