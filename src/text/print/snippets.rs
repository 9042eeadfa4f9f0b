//! Remembers the short texts of interned things, since a module prints the same few over and over.

use super::Printer;
use crate::ir::{Attachments, Attrs, Const, Type};

const ENTRIES: usize = 2048;

/// With its key and its length, an entry fills one line of the processor's cache.
const LONGEST: usize = 48;

#[derive(Debug, Clone, Copy)]
pub(super) enum Subject {
    Type(Type),
    /// Without its type.
    Constant(Const),
    Attrs(Attrs),
    /// Those of an instruction.
    Attachments(Attachments),
}

impl Subject {
    #[inline]
    fn key(self) -> u64 {
        let (id, kind) = match self {
            Self::Type(ty) => (ty.id(), 0),
            Self::Constant(constant) => (constant.id(), 1),
            Self::Attrs(attrs) => (attrs.id(), 2),
            Self::Attachments(attachments) => (attachments.id(), 3),
        };
        u64::from(id) << 2 | kind
    }
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    key: u64,
    len: usize,
    text: [u8; LONGEST],
}

/// Each subject has one place, and takes it from any other. By default there are none, and nothing is remembered.
#[derive(Debug, Default)]
pub(super) struct Snippets(Vec<Entry>);

impl Snippets {
    /// For printing this many instructions.
    pub(super) fn new(insts: usize) -> Self {
        let empty = Entry { key: u64::MAX, len: 0, text: [0; LONGEST] };
        Self(if insts < ENTRIES { Vec::new() } else { vec![empty; ENTRIES] })
    }
}

impl Printer<'_> {
    /// Writes what `print` would, which must depend on nothing but `subject`.
    #[inline]
    pub(super) fn snippet(&mut self, subject: Subject, print: impl FnOnce(&mut Self)) {
        let key = subject.key();
        match self.snippets.0.get(key as usize % ENTRIES) {
            Some(entry) if entry.key == key => put_start(&mut self.out, &entry.text, entry.len),
            _ => self.new_snippet(key, print),
        }
    }

    #[inline(never)]
    fn new_snippet(&mut self, key: u64, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        print(self);
        let text = &self.out[start..];
        if let Some(entry) = self.snippets.0.get_mut(key as usize % ENTRIES).filter(|_| text.len() <= LONGEST)
        {
            (entry.key, entry.len) = (key, text.len());
            entry.text[..text.len()].copy_from_slice(text);
        }
    }
}

/// Appends the first `len` bytes. A copy of fixed length needs no call.
#[inline]
pub(super) fn put_start<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}
