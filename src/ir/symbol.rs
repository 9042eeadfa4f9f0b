//! Interned byte strings, and places in the source text.

use std::ops::Range;
use std::sync::Arc;

use crate::support::{Cache, Interner};

/// An interned byte string. LLVM's names need not be UTF-8.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    interner: Interner<Box<[u8]>>,
    shared: Cache<Symbol, Arc<[u8]>>,
}

impl Symbols {
    pub(crate) fn intern(&self, bytes: &[u8]) -> Symbol {
        Symbol(self.interner.intern_slice(bytes))
    }

    pub(super) fn settle(&mut self) {
        self.interner.settle();
    }

    #[inline]
    pub(crate) fn get(&self, symbol: Symbol) -> &[u8] {
        self.interner.get(symbol.0)
    }

    /// A copy that outlives the table. All that ask for one symbol share it.
    pub(crate) fn shared(&self, symbol: Symbol) -> Arc<[u8]> {
        self.shared.get(symbol, || self.get(symbol).into())
    }
}

/// What identifies a global, a named type, or a block in a `blockaddress`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    /// Without sigil, quotes or escapes.
    Text(Symbol),
    /// The number in the input, which may differ from the one that is printed.
    Number(u32),
}

/// A range of bytes in the source text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
