//! Why a store does not know an object or a field.
//!
//! A log travels with each store, through joins and summaries. It is no part of the lattice: stores that
//! differ only in their logs are equal, so recording changes no fact and no count of steps.

use std::sync::Arc;

use super::{Field, MemoryModel, Object, Objects, Store};
use crate::cost::limits::{self, Limit};
use crate::ir::{GlobalId, InstId};
use crate::memory::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LossKind {
    StoredInGlobal,
    /// The address is stored in an escaped object, or through an unknown pointer.
    StoredInUnknownMemory,
    StoredAtUnknownOffset,
    PassedToDeclaration,
    /// The callee may be replaced, or may not be looked into.
    PassedToInexact,
    PassedAsVariadic,
    PassedToUnknownTarget,
    UsedAsInteger,
    UnfollowedOperation,
    /// The address meets another pointer in a `phi`, a `select`, a field or a result.
    Merged,
    Overwritten,
    CopiedFromUnknown,
    WrittenAtUnknownOffset,
    ReadAtUnknownOffset,
    /// The field is read with another size or type than it was written with.
    Reinterpreted,
    /// Logged for each write of a known value, since only a join can lose that without a later entry.
    PathsDisagree,
    Uninitialized,
    VolatileOrAtomic,
    /// The callee changes objects, and may unwind halfway.
    Unwinding,
    /// In a callee, at no one instruction.
    InCallee,
    ReturnsTwice,
    /// The function is a coroutine, or null may be an object in it.
    UnfollowedFunction,
    Limit(Limit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) kind: LossKind,
    pub(crate) function: GlobalId,
    /// `None` if the cause is the function as a whole.
    pub(crate) inst: Option<InstId>,
    /// It happened to an object that points to this one.
    pub(crate) is_inherited: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Write {
    object: Object,
    /// `None` for anywhere in the object.
    span: Option<Span>,
    loss: Loss,
}

#[derive(Debug, Clone, Default)]
struct Log {
    /// The first cause for each object. Later ones are often its consequences.
    escapes: Vec<(Object, Loss)>,
    /// The objects in `escapes`.
    explained: Objects,
    /// Oldest first.
    writes: Vec<Write>,
    /// The objects of which a write was dropped for lack of room.
    truncated: Objects,
}

/// Empty unless [`MemoryModel::records_losses`].
#[derive(Debug, Clone, Default)]
pub(crate) struct Losses(Option<Arc<Log>>);

impl PartialEq for Losses {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Losses {}

impl Loss {
    pub(crate) fn at(kind: LossKind, function: GlobalId, inst: InstId) -> Self {
        Self { kind, function, inst: Some(inst), is_inherited: false }
    }
}

impl Log {
    fn push(&mut self, write: Write) {
        if self.writes.len() == limits::LOGGED_WRITES.count() {
            self.truncated.insert(self.writes.remove(0).object);
        }
        self.writes.push(write);
    }
}

impl Losses {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn edit(&mut self) -> &mut Log {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    pub(crate) fn of_escape(&self, object: Object) -> Option<Loss> {
        let mut escapes = self.0.as_ref()?.escapes.iter();
        escapes.find_map(|&(escaped, loss)| (escaped == object).then_some(loss))
    }

    /// The writes that may touch `span`, or anywhere in the object, latest first.
    pub(crate) fn of_writes(
        &self,
        model: MemoryModel<'_>,
        object: Object,
        span: Option<Span>,
    ) -> impl Iterator<Item = Loss> {
        let may_touch = move |write: &&Write| {
            write.object == object
                && span.zip(write.span).is_none_or(|(a, b)| model.offsets.may_overlap(a, b))
        };
        self.0.iter().flat_map(|log| log.writes.iter().rev()).filter(may_touch).map(|write| write.loss)
    }

    pub(crate) fn has_all_writes(&self, object: Object) -> bool {
        self.0.as_ref().is_none_or(|log| !log.truncated.contains(object))
    }

    fn has_escape(&self, object: Object) -> bool {
        self.0.as_ref().is_some_and(|log| log.explained.contains(object))
    }

    fn note_escape(&mut self, object: Object, loss: Loss) {
        if !self.has_escape(object) {
            let log = self.edit();
            log.explained.insert(object);
            log.escapes.push((object, loss));
        }
    }

    pub(crate) fn note_write(&mut self, object: Object, span: Option<Span>, loss: Loss) {
        let log = self.edit();
        log.writes.retain(|old| (old.object, old.span) != (object, span));
        log.push(Write { object, span, loss });
    }

    #[inline]
    pub(super) fn forget(&mut self, object: Object) {
        if !self.is_empty() {
            let log = self.edit();
            log.explained.remove(object);
            log.truncated.remove(object);
            log.escapes.retain(|&(escaped, _)| escaped != object);
            log.writes.retain(|write| write.object != object);
        }
    }

    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (Some(own), Some(other)) if Arc::ptr_eq(own, other) => {}
            (_, Some(other)) => self.merge(other),
        }
    }

    fn merge(&mut self, other: &Log) {
        for &(object, loss) in &other.escapes {
            self.note_escape(object, loss);
        }
        let log = self.edit();
        log.truncated = log.truncated.union(other.truncated);
        let shared = log.writes.iter().zip(&other.writes).take_while(|(own, other)| own == other).count();
        for write in &other.writes[shared..] {
            if !log.writes[shared..].contains(write) {
                log.push(*write);
            }
        }
    }

    /// Appends a log whose objects are numbered and measured differently. `own` and `moved` translate them.
    pub(super) fn append(
        &mut self,
        other: &Self,
        own: impl Fn(Object) -> Option<Object>,
        moved: impl Fn(Object, Span) -> Option<Span>,
    ) {
        let Some(other) = &other.0 else { return };
        for &(object, loss) in &other.escapes {
            if let Some(object) = own(object) {
                self.note_escape(object, loss);
            }
        }
        for write in &other.writes {
            if let Some(object) = own(write.object) {
                self.note_write(object, write.span.and_then(|span| moved(write.object, span)), write.loss);
            }
        }
        for object in other.truncated.iter().filter_map(own) {
            self.edit().truncated.insert(object);
        }
    }

    pub(super) fn reclassify_field(&mut self, field: &Field, kind: LossKind) {
        let place = (field.object, Some(field.span));
        for write in self.edit().writes.iter_mut().filter(|write| (write.object, write.span) == place) {
            write.loss.kind = kind;
        }
    }

    /// Gives the writes of one kind another.
    pub(crate) fn reclassify(&mut self, from: LossKind, to: LossKind) {
        for write in self.edit().writes.iter_mut().filter(|write| write.loss.kind == from) {
            write.loss.kind = to;
        }
    }
}

impl Store {
    /// Only what explains a load of `span`. One is kept for each load, so it must be small.
    pub(crate) fn excerpt(&self, model: MemoryModel<'_>, object: Object, span: Option<Span>) -> Self {
        let field = self.touched(model, object, span).first().copied();
        let mut excerpt =
            Self { born: self.born, escaped: self.escaped, fields: Vec::from_iter(field), ..Self::default() };
        let target = field.and_then(|field| field.fact.pointer()).map(|target| target.object);
        for object in target.into_iter().chain([object]) {
            if let Some(loss) = self.losses.of_escape(object) {
                excerpt.losses.note_escape(object, loss);
            }
        }
        if let Some(loss) = self.losses.of_writes(model, object, span).next() {
            excerpt.losses.note_write(object, span, loss);
        } else if !self.losses.has_all_writes(object) {
            excerpt.losses.edit().truncated.insert(object);
        }
        excerpt
    }

    /// Gives a cause to each escaped object that has none yet.
    pub(crate) fn explain_escapes(&mut self, loss: impl Fn(Object) -> Loss) {
        for object in self.escaped.iter() {
            if !self.losses.has_escape(object) {
                self.losses.note_escape(object, loss(object));
            }
        }
    }

    /// A field that points to an escaped object does not cross a call, so it takes on that object's cause.
    pub(crate) fn explain_pointers_to_escaped(&mut self) {
        for field in &self.fields {
            if let Some(loss) = field.fact.pointer().and_then(|target| self.losses.of_escape(target.object)) {
                self.losses.note_write(field.object, Some(field.span), loss);
            }
        }
    }
}
