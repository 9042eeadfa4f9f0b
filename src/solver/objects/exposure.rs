//! What keeps a field known although its object has escaped, and the field is not final.
//!
//! Such a field is *exposed*: it holds what was last stored in it, until something may write through an unknown pointer
//! or wait for another thread.
//!
//! A bump allocator writes all the time, but only above its cursor. An object is *carved* at the cursor, which then
//! moves past it. For as long as the cursor only moves up, no later object overlaps it. Once that is in doubt, the
//! object is still *in an arena*: it may overlap any other that has escaped.

use super::{MemoryModel, Object, Pointer, Store};
use crate::ir::GlobalId;
use crate::memory::{Offset, Span};

/// What some code may write, beside the objects that it knows by name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Writes {
    #[default]
    Nothing,
    /// What it carves at this cursor, which it only moves up.
    Above(GlobalId),
    Anywhere,
}

/// Who else can reach an object that a function is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Exposure {
    Escaped,
    /// It has escaped, and may overlap others that have.
    InArena,
    /// It has escaped, and its known fields lie below this cursor.
    Carved(GlobalId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Carving {
    pub(crate) object: Object,
    pub(crate) cursor: GlobalId,
    /// The bytes from its start that the cursor has moved past. Zero for a given object.
    pub(crate) length: Offset,
    /// The cursor is right at its end, so all above its start is still its own.
    pub(crate) is_latest: bool,
}

impl Writes {
    pub(crate) fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, writes) | (writes, Self::Nothing) => writes,
            _ if self == other => self,
            _ => Self::Anywhere,
        }
    }
}

impl Carving {
    fn extent(self) -> Span {
        Span { start: Offset::ZERO, end: self.length }
    }
}

impl Store {
    pub(super) fn carving(&self, object: Object) -> Option<Carving> {
        self.carvings.iter().copied().find(|carving| carving.object == object)
    }

    /// `None` if it has not escaped.
    pub(crate) fn exposure(&self, model: MemoryModel<'_>, object: Object) -> Option<Exposure> {
        self.escaped.contains(object).then_some(())?;
        let is_below_cursor = |carving: &Carving| {
            let mut fields = self.fields.iter().filter(|field| field.object == object);
            !carving.is_latest || fields.all(|field| model.offsets.covers(carving.extent(), field.span))
        };
        Some(match self.carving(object).filter(is_below_cursor) {
            Some(carving) => Exposure::Carved(carving.cursor),
            None if self.in_arena.contains(object) => Exposure::InArena,
            None => Exposure::Escaped,
        })
    }

    /// Starts an object that a caller describes as escaped.
    pub(super) fn expose(&mut self, object: Object, exposure: Exposure) {
        self.escaped.insert(object);
        if exposure != Exposure::Escaped {
            self.in_arena.insert(object);
        }
        if let Exposure::Carved(cursor) = exposure {
            self.carvings.push(Carving { object, cursor, length: Offset::ZERO, is_latest: false });
        }
    }

    /// Whether more is known of an object than its final fields.
    pub(crate) fn is_followed(&self, object: Object) -> bool {
        !self.escaped.contains(object)
            || self.fields.iter().any(|field| field.object == object && !field.is_final)
    }

    /// Whether it matters that a call writes only above a cursor.
    pub(crate) fn has_carved_fields(&self) -> bool {
        self.carvings.iter().any(|carving| self.is_followed(carving.object))
    }

    /// Takes in what a call, or a store through an unknown pointer, may write.
    #[inline]
    pub(crate) fn suffer(&mut self, model: MemoryModel<'_>, writes: Writes) {
        match writes {
            _ if self.escaped.is_empty() => {}
            Writes::Nothing => {}
            Writes::Above(cursor) => {
                self.retire(model, |carving| carving.cursor == cursor);
                self.forget_exposed(Some(cursor));
            }
            Writes::Anywhere => {
                self.carvings.clear();
                self.forget_exposed(None);
            }
        }
    }

    /// Spares what has been carved at `cursor`. The targets of exposed pointers have escaped already.
    fn forget_exposed(&mut self, cursor: Option<GlobalId>) {
        let Self { fields, escaped, carvings, .. } = self;
        let is_spared = |object| {
            carvings.iter().any(|carving| carving.object == object && Some(carving.cursor) == cursor)
        };
        fields.retain(|field| field.is_final || !escaped.contains(field.object) || is_spared(field.object));
    }

    /// Takes in that the cursor may move on from these objects, so that only the bytes behind it stay theirs.
    fn retire(&mut self, model: MemoryModel<'_>, is_meant: impl Fn(&Carving) -> bool) {
        for carving in self.carvings.iter_mut().filter(|carving| carving.is_latest && is_meant(carving)) {
            carving.is_latest = false;
            self.fields.retain(|field| {
                field.object != carving.object || model.offsets.covers(carving.extent(), field.span)
            });
        }
    }

    /// Names the memory at a cursor. Needs the object just created.
    pub(crate) fn carve(&mut self, model: MemoryModel<'_>, object: Object, cursor: GlobalId) {
        self.escape(object);
        self.in_arena.insert(object);
        self.retire(model, |carving| carving.cursor == cursor);
        self.carvings.push(Carving { object, cursor, length: Offset::ZERO, is_latest: true });
    }

    /// Takes in a store to a cursor. Returns whether it only moves that up.
    pub(crate) fn move_cursor(
        &mut self,
        model: MemoryModel<'_>,
        cursor: GlobalId,
        to: Option<Pointer>,
    ) -> bool {
        let bumped = to.filter(|to| to.has_offset()).filter(|to| {
            self.carving(to.object).is_some_and(|carving| {
                let moved = Span { start: Offset::ZERO, end: to.offset };
                carving.cursor == cursor && carving.is_latest && model.offsets.covers(moved, carving.extent())
            })
        });
        let Some(to) = bumped else {
            self.carvings.retain(|carving| carving.cursor != cursor);
            return false;
        };
        self.retire(model, |carving| carving.cursor == cursor && carving.object != to.object);
        for carving in self.carvings.iter_mut().filter(|carving| carving.object == to.object) {
            carving.length = to.offset;
        }
        true
    }

    /// Takes in what a write to an escaped object may do to the others, and says what that is.
    /// After [`Writes::Anywhere`] nothing may be noted of the write itself.
    pub(crate) fn write_exposed(
        &mut self,
        model: MemoryModel<'_>,
        object: Object,
        span: Option<Span>,
    ) -> Writes {
        if !self.in_arena.contains(object) {
            // An arena may lie in this object.
            let in_arena = self.in_arena;
            self.fields.retain(|field| field.is_final || !in_arena.contains(field.object));
            return Writes::Nothing;
        }
        let is_own = |&(carving, span): &(Carving, Span)| {
            let room = if carving.is_latest {
                Span { start: Offset::ZERO, end: span.end }
            } else {
                carving.extent()
            };
            model.offsets.covers(room, span)
        };
        if let Some((carving, _)) = self.carving(object).zip(span).filter(is_own) {
            self.forget_exposed(Some(carving.cursor));
            Writes::Above(carving.cursor)
        } else {
            self.suffer(model, Writes::Anywhere);
            Writes::Anywhere
        }
    }

    /// Needs the fields joined already. `own` and `other` are the stores that it was joined from.
    pub(super) fn join_carvings(&mut self, model: MemoryModel<'_>, own: &Self, other: &Self) {
        let mut retired = Vec::new();
        for &carving in &own.carvings {
            match other.carving(carving.object) {
                None if !other.born.contains(carving.object) => self.carvings.push(carving),
                Some(theirs) if (theirs.cursor, theirs.length) == (carving.cursor, carving.length) => {
                    self.carvings
                        .push(Carving { is_latest: carving.is_latest || theirs.is_latest, ..carving });
                    retired.extend((carving.is_latest != theirs.is_latest).then_some(carving.object));
                }
                _ => {}
            }
        }
        self.carvings.extend(other.carvings.iter().filter(|carving| !own.born.contains(carving.object)));
        self.retire(model, |carving| retired.contains(&carving.object));
    }
}
