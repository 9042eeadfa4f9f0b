//! Where in an object a pointer leads.

use super::{ContentsId, MemoryModel};
use crate::cost::limits;
use crate::memory::Offset;
use crate::solver::Fact;

/// Means something only within one solve, or one [`EntryState`](super::EntryState).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Object(pub(crate) u8);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Objects(u128);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Pointer<To = Object> {
    pub(crate) object: To,
    pub(crate) offset: Offset,
    pub(crate) nullness: Nullness,
    /// The low three bits of the address, if they are known.
    pub(crate) tag: Option<u8>,
}

/// Whether a pointer may also be null, or derived from null. No access through it is then defined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Nullness {
    Never,
    /// Only if there is no such object, as after an allocation that has failed.
    IfAbsent,
    Maybe,
}

/// What arithmetic on a pointer leaves as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Object(Object),
    Record(ContentsId),
}

impl<To: Copy> Pointer<To> {
    pub(crate) fn start_of(object: To, nullness: Nullness) -> Self {
        Self { object, offset: Offset::ZERO, nullness, tag: None }
    }

    pub(crate) fn has_offset(self) -> bool {
        self.offset != Offset::UNKNOWN
    }

    pub(crate) fn is_nullable(self) -> bool {
        self.nullness != Nullness::Never
    }

    /// The same place in another object.
    pub(crate) fn to<Other>(self, object: Other) -> Pointer<Other> {
        Pointer { object, offset: self.offset, nullness: self.nullness, tag: self.tag }
    }

    /// Keeps the object of `self`.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            object: self.object,
            offset: if self.offset == other.offset { self.offset } else { Offset::UNKNOWN },
            nullness: self.nullness.max(other.nullness),
            tag: self.tag.filter(|_| self.tag == other.tag),
        }
    }

    pub(crate) fn or_null(self) -> Self {
        Self { nullness: Nullness::Maybe, tag: self.tag.filter(|&tag| tag == 0), ..self }
    }

    pub(crate) fn moved(self, model: MemoryModel<'_>, by: Offset) -> Self {
        let step =
            |tag| Some(((i64::from(tag) + model.offsets.bytes(by)?) & limits::TAG_MASK.get() as i64) as u8);
        Self { offset: model.offsets.add(self.offset, by), tag: self.tag.and_then(step), ..self }
    }
}

impl MemoryModel<'_> {
    /// The pointer that a fact is, to an object or to a record.
    pub(crate) fn address(self, fact: Fact) -> Option<Pointer<Target>> {
        match fact {
            Fact::Pointer(pointer) => Some(pointer.to(Target::Object(pointer.object))),
            _ => self.record(fact).map(|pointer| pointer.to(Target::Record(pointer.object))),
        }
    }

    pub(crate) fn of_address(self, pointer: Pointer<Target>) -> Fact {
        match pointer.object {
            Target::Object(object) => Fact::Pointer(pointer.to(object)),
            Target::Record(contents) => self.of_record(pointer.to(contents)),
        }
    }
}

impl Objects {
    /// The objects whose numbers are below `count`.
    pub(crate) fn first(count: u8) -> Self {
        Self(u128::MAX.checked_shr(u128::BITS - u32::from(count)).unwrap_or(0))
    }

    pub(crate) fn contains(self, object: Object) -> bool {
        self.0 >> object.0 & 1 == 1
    }

    /// Returns whether the object is new to the set.
    pub(crate) fn insert(&mut self, object: Object) -> bool {
        let is_new = !self.contains(object);
        self.0 |= 1 << object.0;
        is_new
    }

    pub(crate) fn remove(&mut self, object: Object) {
        self.0 &= !(1 << object.0);
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Object> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| Object(rest.trailing_zeros() as u8))
    }
}
