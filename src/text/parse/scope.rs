//! The names that a module defines, and what its items say about other items.

use std::borrow::Cow;

use ahash::{AHashMap, AHashSet};
use fixedbitset::FixedBitSet;

use super::{Fault, Parsed, fault};
use crate::ir::{Attrs, Const, GlobalId, Name, Symbols, Type};
use crate::text::lexer::{Token, TokenKind, decimal};

/// A [`Name`] that needs no interning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Text(Cow<'a, [u8]>),
    Number(u32),
}

impl<'a> Key<'a> {
    /// For a label, or a name with a `%` or `@`.
    #[inline(always)]
    pub(super) fn of(source: &'a [u8], token: Token) -> Parsed<Self> {
        short_number(source, token).map_or_else(|| Self::of_any(source, token), |it| Ok(Self::Number(it)))
    }

    fn of_any(source: &'a [u8], token: Token) -> Parsed<Self> {
        let spelling = token.spelling(source);
        let is_number = match token.kind {
            TokenKind::Label => spelling.iter().all(u8::is_ascii_digit),
            kind => matches!(kind, TokenKind::LocalNumber | TokenKind::GlobalNumber),
        };
        if !is_number {
            return Ok(Self::Text(token.content(source)));
        }
        // The highest is left out, so that there is always a next number.
        match decimal(spelling).filter(|&number| number < u32::MAX.into()) {
            Some(number) => Ok(Self::Number(number as u32)),
            None => Err(fault(token.start, "this number is too large for a name")),
        }
    }

    pub(super) fn intern(&self, symbols: &Symbols) -> Name {
        match self {
            Self::Text(text) => Name::Text(symbols.intern(text)),
            &Self::Number(number) => Name::Number(number),
        }
    }
}

/// The number of `%12`, if it has at most nine digits, which cannot overflow.
#[inline(always)]
pub(super) fn short_number(source: &[u8], token: Token) -> Option<u32> {
    (token.kind == TokenKind::LocalNumber && token.end - token.start <= 10).then(|| {
        token.text(source)[1..].iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
    })
}

/// Hands out the numbers of unnamed globals or locals. They may have gaps, but never go down.
#[derive(Debug, Default)]
pub(super) struct Numbering {
    next: u32,
}

impl Numbering {
    /// The key of a definition at `offset`. One with no name, or an empty one, takes the next number.
    #[inline]
    pub(super) fn define<'a>(&mut self, key: Option<Key<'a>>, sigil: char, offset: u32) -> Parsed<Key<'a>> {
        let number = match key {
            Some(Key::Text(text)) if !text.is_empty() => return Ok(Key::Text(text)),
            Some(Key::Number(number)) => number,
            _ => self.next,
        };
        self.claim(number, sigil, offset).map(|()| Key::Number(number))
    }

    #[inline]
    pub(super) fn claim(&mut self, number: u32, sigil: char, offset: u32) -> Parsed<()> {
        if number < self.next {
            return Err(self.out_of_order(number, sigil, offset));
        }
        self.next = number.checked_add(1).ok_or_else(|| fault(offset, "there is no number left for this"))?;
        Ok(())
    }

    #[cold]
    fn out_of_order(&self, number: u32, sigil: char, offset: u32) -> Fault {
        let next = self.next;
        fault(offset, format!("`{sigil}{number}` is out of order: the next free number is `{sigil}{next}`"))
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct NamedType {
    pub(super) ty: Type,
    /// How deeply the type nests that an alias stands for.
    pub(super) height: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct NamedGlobal {
    pub(super) id: GlobalId,
    pub(super) address: Const,
    pub(super) ty: Type,
}

/// Filled in stage by stage, and only read while threads run.
#[derive(Debug, Default)]
pub(super) struct Scope<'a> {
    /// The string of `target datalayout`, which may name address spaces.
    pub(super) layout: Cow<'a, [u8]>,
    pub(super) types: AHashMap<Key<'a>, NamedType>,
    pub(super) groups: AHashMap<u32, Attrs>,
    pub(super) comdats: AHashSet<Cow<'a, [u8]>>,
    pub(super) globals: AHashMap<Key<'a>, NamedGlobal>,
    /// The metadata nodes with low numbers: a shortcut that stays in the processor's cache.
    pub(super) low_nodes: FixedBitSet,
}

/// What reading an item finds out about others. It is applied once the threads are done.
#[derive(Debug, Default)]
pub(super) struct Mentions {
    /// The globals that kept text names.
    pub(super) globals: Vec<GlobalId>,
    /// The function and the label of each `blockaddress`.
    pub(super) blocks: Vec<(GlobalId, Token)>,
    /// The callee and function type of each call to an undeclared intrinsic.
    pub(super) intrinsics: Vec<(Token, Type)>,
}

impl Mentions {
    pub(super) fn count(&self) -> usize {
        self.globals.len() + self.blocks.len() + self.intrinsics.len()
    }
}
