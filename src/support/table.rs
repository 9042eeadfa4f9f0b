//! Dense side tables for the keys of an arena or a `slotmap`.
//!
//! Unlike a `SecondaryMap` they store no versions, so each is for one arena at one moment.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

/// A key with a small index into its arena.
pub(crate) trait Slot: Copy {
    fn slot(self) -> usize;
}

impl<K: slotmap::Key> Slot for K {
    #[inline]
    fn slot(self) -> usize {
        self.data().as_ffi() as u32 as usize
    }
}

/// One value for every key of an arena.
#[derive(Debug, Clone)]
pub(crate) struct Table<K, V> {
    values: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K, V: Clone> Table<K, V> {
    /// `slots` is one more than the highest slot in the arena.
    pub(crate) fn new(slots: usize, initial: V) -> Self {
        Self { values: vec![initial; slots], key: PhantomData }
    }
}

impl<K, V> Table<K, V> {
    pub(crate) fn from_fn(slots: usize, initial: impl FnMut() -> V) -> Self {
        Self { values: std::iter::repeat_with(initial).take(slots).collect(), key: PhantomData }
    }

    /// One for each slot, whether or not its key is in use.
    pub(crate) fn values(&self) -> &[V] {
        &self.values
    }
}

impl<K: Slot, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.values[key.slot()]
    }
}

impl<K: Slot, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.values[key.slot()]
    }
}

/// A cell for every number, which threads read without a lock. Takes room up to the highest that is used.
#[derive(Debug)]
pub(crate) struct OnceTable<V> {
    /// Each is twice as long as the one before.
    rows: [OnceLock<Box<[OnceLock<V>]>>; 32],
}

impl<V> Default for OnceTable<V> {
    fn default() -> Self {
        Self { rows: Default::default() }
    }
}

impl<V> OnceTable<V> {
    #[inline]
    pub(crate) fn cell(&self, number: u32) -> &OnceLock<V> {
        let row = (number + 1).ilog2() as usize;
        let cells = self.rows[row].get_or_init(|| (0..1usize << row).map(|_| OnceLock::new()).collect());
        &cells[number as usize + 1 - (1 << row)]
    }
}

/// A set of the keys of an arena.
#[derive(Debug, Clone)]
pub(crate) struct SlotSet<K> {
    bits: FixedBitSet,
    key: PhantomData<fn(K)>,
}

impl<K: Slot> SlotSet<K> {
    pub(crate) fn new(slots: usize) -> Self {
        Self { bits: FixedBitSet::with_capacity(slots), key: PhantomData }
    }

    /// Returns whether the key is new to the set.
    #[inline]
    pub(crate) fn insert(&mut self, key: K) -> bool {
        !self.bits.put(key.slot())
    }

    #[inline]
    pub(crate) fn remove(&mut self, key: K) {
        self.bits.remove(key.slot());
    }

    #[inline]
    pub(crate) fn contains(&self, key: K) -> bool {
        self.bits.contains(key.slot())
    }
}

/// A list for each of the indices `0..count`, in two allocations.
#[derive(Debug, Clone)]
pub(crate) struct Lists<V> {
    starts: Vec<u32>,
    items: Vec<V>,
}

impl<V: Copy> Lists<V> {
    /// Each list keeps the order that its items have in `pairs`.
    pub(crate) fn new(count: usize, pairs: &[(u32, V)]) -> Self {
        let mut starts = vec![0; count + 1];
        for &(index, _) in pairs {
            starts[index as usize] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = pairs.first().map_or_else(Vec::new, |&(_, filler)| vec![filler; pairs.len()]);
        for &(index, item) in pairs.iter().rev() {
            let start = &mut starts[index as usize];
            *start -= 1;
            items[*start as usize] = item;
        }
        Self { starts, items }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &[V] {
        &self.items[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}
