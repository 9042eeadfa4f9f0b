//! Values under 32-bit keys, none of which is used twice.
//!
//! A `slotmap` key takes 64 bits, which makes an operand half as large again.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::Slot;

pub(crate) trait ArenaKey: Slot {
    fn at(slot: usize) -> Self;
}

/// Declares a key. Its default is in no arena.
macro_rules! arena_key {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(std::num::NonZeroU32);

        impl Default for $name {
            fn default() -> Self {
                Self(std::num::NonZeroU32::MAX)
            }
        }

        impl $crate::support::Slot for $name {
            #[inline]
            fn slot(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl $crate::support::ArenaKey for $name {
            #[inline]
            fn at(slot: usize) -> Self {
                let number = u32::try_from(slot + 1).ok().and_then(std::num::NonZeroU32::new);
                Self(number.expect("the limit on the input keeps arenas small"))
            }
        }
    };
}
pub(crate) use arena_key;

#[derive(Debug, Clone)]
pub(crate) struct Arena<K, V> {
    slots: Vec<Option<V>>,
    len: usize,
    key: PhantomData<fn(K)>,
}

impl<K, V> Default for Arena<K, V> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<K, V> Arena<K, V> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { slots: Vec::with_capacity(capacity), len: 0, key: PhantomData }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// How many values have been inserted, removed ones included.
    #[inline]
    pub(crate) fn slots(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.slots.iter_mut().flatten()
    }
}

impl<K: ArenaKey, V> Arena<K, V> {
    #[inline]
    pub(crate) fn insert(&mut self, value: V) -> K {
        let key = K::at(self.slots.len());
        if self.slots.len() == self.slots.capacity() {
            // Most edits add little to a body that fits its arena, and doubling would leave half of that unused.
            self.slots.reserve_exact(self.slots.len() / 4 + 8);
        }
        self.slots.push(Some(value));
        self.len += 1;
        key
    }

    #[inline]
    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.slots.get(key.slot())?.as_ref()
    }

    #[inline]
    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let value = self.slots.get_mut(key.slot())?.take()?;
        self.len -= 1;
        Some(value)
    }
}

impl<K: ArenaKey, V> Index<K> for Arena<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.get(key).expect("the key is in the arena")
    }
}

impl<K: ArenaKey, V> IndexMut<K> for Arena<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        self.slots.get_mut(key.slot()).and_then(Option::as_mut).expect("the key is in the arena")
    }
}
