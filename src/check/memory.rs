//! Compares values and the memory that they lead to, whatever the addresses.
//!
//! Where two pointers are in the same place, their objects are paired, and are compared in turn.

use std::collections::VecDeque;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use crate::fold::scalar::float;
use crate::interp::{Byte, Identity, Memory, Origin, Partial, Pointer, Val, pointer_in};

/// Whether a scalar that points at no object may become `after`. A NaN's payload is not specified.
pub(super) fn scalar_allows(before: &Val, after: &Val) -> bool {
    let is_nan = |value: &Val| matches!(*value, Val::Float(value) if float::classify(value).is_some_and(|class| class.is_nan()));
    *before == Val::Poison
        || is_nan(before) && is_nan(after)
        || Partial::of(before).zip(Partial::of(after)).is_some_and(|(before, after)| before.allows(&after))
}

pub(super) struct Pairing<'a> {
    before: &'a Memory,
    after: &'a Memory,
    seen: AHashSet<(Origin, Origin)>,
    /// An object that can be written has one partner, in each direction.
    forwards: AHashMap<Origin, Origin>,
    backwards: AHashMap<Origin, Origin>,
    /// Pairs whose contents are yet to be compared, each with the root that led to it and whether it is that root.
    pending: VecDeque<(Origin, Origin, Rc<str>, bool)>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(before: &'a Memory, after: &'a Memory) -> Self {
        let (seen, forwards, backwards, pending) = Default::default();
        Self { before, after, seen, forwards, backwards, pending }
    }

    pub(super) fn allows(&mut self, before: &Val, after: &Val, root: &str) -> bool {
        match (before, after) {
            (Val::Aggregate(before), Val::Aggregate(after)) => {
                before.len() == after.len()
                    && before.iter().zip(after.iter()).all(|(before, after)| self.allows(before, after, root))
            }
            (&Val::Pointer(before), &Val::Pointer(after)) => self.pair(before, after, &root.into(), false),
            _ => scalar_allows(before, after),
        }
    }

    pub(super) fn add_root(&mut self, before: Pointer, after: Pointer, name: String) {
        self.pair(before, after, &name.into(), true);
    }

    /// Whether two pointers can stand for each other.
    fn pair(&mut self, before: Pointer, after: Pointer, root: &Rc<str>, is_root: bool) -> bool {
        let (old, new) = match (self.before.locate(before), self.after.locate(after)) {
            (Some((old, old_offset)), Some((new, new_offset))) if old_offset == new_offset => (old, new),
            // Nothing may be done with a pointer whose object is gone.
            (None, _) if before.origin != Origin::EXPOSED => return true,
            (None, None) => return before.address() == after.address(),
            _ => return false,
        };
        let are_alike = match (self.before.identity(old), self.after.identity(new)) {
            (Identity::Named(_), _) | (_, Identity::Named(_)) => {
                self.before.name(old) == self.after.name(new)
            }
            (Identity::Constant, _) => true,
            (Identity::Anonymous, _) => {
                *self.forwards.entry(old).or_insert(new) == new
                    && *self.backwards.entry(new).or_insert(old) == old
            }
        };
        if are_alike && self.seen.insert((old, new)) {
            self.pending.push_back((old, new, root.clone(), is_root));
        }
        are_alike
    }

    /// The first difference in the objects that have been paired, or that they lead to.
    pub(super) fn difference(mut self) -> Option<String> {
        while let Some((old, new, root, is_root)) = self.pending.pop_front() {
            let what = || if is_root { root.to_string() } else { format!("an object that {root} leads to") };
            let sizes = (self.before.size(old), self.after.size(new));
            if sizes.0 != sizes.1 {
                return Some(format!("{} has {} bytes in BEFORE and {} in AFTER", what(), sizes.0, sizes.1));
            }
            let starts = self.before.page_starts(old).into_iter().chain(self.after.page_starts(new));
            // A pointer that straddles two pages is compared with the first.
            let mut compared = 0u64;
            for start in starts.sorted().dedup() {
                let ((before, len), (after, _)) = (self.before.page(old, start), self.after.page(new, start));
                let mut at = compared.saturating_sub(start) as usize;
                while at < len {
                    let Some(step) = self.step(&before[at..], &after[at..], &root) else {
                        let (before, after) = (
                            content_text(self.before, &before[at..]),
                            content_text(self.after, &after[at..]),
                        );
                        return Some(format!(
                            "byte {} of {} ends as {before} in BEFORE and {after} in AFTER",
                            start + at as u64,
                            what()
                        ));
                    };
                    at += step;
                }
                compared = start + at as u64;
            }
        }
        None
    }

    /// Compares the pointer or the byte that both slices start with, and gives its size.
    fn step(&mut self, before: &[Byte], after: &[Byte], root: &Rc<str>) -> Option<usize> {
        let (old, new) = (before[0], after[0]);
        let whole = |bytes| pointer_in(bytes).filter(|pointer| pointer.origin != Origin::EXPOSED);
        if (old.origin != Origin::EXPOSED || new.origin != Origin::EXPOSED)
            && (whole(before).is_some() || whole(after).is_some())
            && let (Some(old), Some(new)) = (pointer_in(before), pointer_in(after))
        {
            return self.pair(old, new, root, false).then_some(8);
        }
        let known = !old.unknown;
        (old.poison || !new.poison && new.unknown & known == 0 && new.bits & known == old.bits).then_some(1)
    }
}

fn content_text(memory: &Memory, bytes: &[Byte]) -> String {
    if let Some((object, offset)) = pointer_in(bytes).and_then(|pointer| memory.locate(pointer)) {
        let name = memory
            .name(object)
            .map_or_else(|| "an object".to_owned(), |name| format!("@{}", name.escape_debug()));
        return format!("a pointer to byte {} of {name}", offset as i64);
    }
    match bytes[0] {
        Byte { poison: true, .. } => "poison".to_owned(),
        Byte { unknown: 1.., .. } => "undefined".to_owned(),
        Byte { origin: Origin::EXPOSED, bits, .. } => format!("{bits:#04x}"),
        _ => "part of a pointer".to_owned(),
    }
}
