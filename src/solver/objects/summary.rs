//! What a call does to the objects that it is passed, and what it returns.

use smallvec::SmallVec;

use super::{Field, LossKind, MemoryModel, Object, Objects, Passed, Pointer, Store};
use crate::cost::limits;
use crate::fold;
use crate::ir::Type;
use crate::memory::{Offset, Span};
use crate::solver::Fact;

/// Objects have the numbers of the entry. It starts as the summary of a call that never ends, and rises.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// `None` if the call never returns.
    pub(in crate::solver) exit: Option<Exit>,
    /// The objects that may be written or escape, on any path, one that unwinds included.
    pub(in crate::solver) touched: Objects,
    /// What was known and used. It decides what is worth binding, and nothing is concluded from it.
    pub(in crate::solver) reads: Vec<Read>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Exit {
    pub(crate) result: Fact,
    /// The objects of the entry, and after them those that the call has allocated.
    pub(crate) store: Store,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Read {
    Field {
        object: Object,
        span: Span,
        ty: Type,
    },
    /// A pointer to the object was compared with null.
    Nullness(Object),
}

impl Exit {
    pub(crate) fn join(exit: &mut Option<Self>, model: MemoryModel<'_>, other: &Self) {
        let Some(exit) = exit else { return *exit = Some(other.clone()) };
        exit.store.join(model, &other.store);
        let results = [exit.result, other.result];
        exit.result = model.evaluator.join_or_null(exit.result, other.result);
        if exit.result.pointer().is_none() {
            results.into_iter().for_each(|result| exit.store.lose(result));
        }
    }

    /// Keeps what a caller can reach: the `given` objects, and the `heap` objects that those or the
    /// result lead to, which it numbers next.
    pub(crate) fn for_caller(mut self, given: u8, heap: Objects) -> Self {
        let mut order: SmallVec<[Object; 16]> = (0..given).map(Object).collect();
        loop {
            let reached = self.store.fields.iter().filter(|field| order.contains(&field.object));
            let targets = [self.result].into_iter().chain(reached.map(|field| field.fact));
            let next = targets.filter_map(|it| self.store.tracked(it)).find(|it| !order.contains(&it.object));
            match next.map(|pointer| pointer.object) {
                Some(object)
                    if heap.contains(object)
                        && order.len() < usize::from(given) + limits::RETURNED_OBJECTS.count() =>
                {
                    order.push(object)
                }
                Some(object) => self.store.escape(object),
                None => break,
            }
        }
        let number = |object| order.iter().position(|&it| it == object).map(|at| Object(at as u8));
        let rename = |fact: Fact| match fact {
            Fact::Pointer(it) => {
                number(it.object).map_or(Fact::Varying, |object| Fact::Pointer(Pointer { object, ..it }))
            }
            other => other,
        };
        let mut store = Store { born: Objects::first(order.len() as u8), ..Store::default() };
        self.store.escaped.iter().filter_map(number).for_each(|object| store.escape(object));
        for field in &self.store.fields {
            number(field.object)
                .into_iter()
                .for_each(|object| store.add(Field { object, fact: rename(field.fact), ..*field }));
        }
        if !self.store.losses.is_empty() {
            self.explain_dropped_pointers(&order);
            store.losses.append(&self.store.losses, number, |_, span| Some(span));
        }
        Self { result: rename(self.result), store }
    }

    /// Says why each field that points to none of the `kept` objects is unknown to the caller.
    fn explain_dropped_pointers(&mut self, kept: &[Object]) {
        let Store { fields, losses, .. } = &mut self.store;
        for field in
            fields.iter().filter(|field| field.fact.pointer().is_some_and(|to| !kept.contains(&to.object)))
        {
            losses.reclassify_field(field, LossKind::Limit(limits::RETURNED_OBJECTS));
        }
        self.store.explain_pointers_to_escaped();
    }
}

impl Summary {
    /// Of a call that may do anything with its objects.
    pub(in crate::solver) fn opaque(objects: u8) -> Self {
        let all = Objects::first(objects);
        let store = Store { born: all, escaped: all, ..Store::default() };
        Self { exit: Some(Exit { result: Fact::Varying, store }), touched: all, reads: Vec::new() }
    }

    /// What the call returns, if that is no pointer to an object.
    pub(crate) fn result(&self) -> Fact {
        match &self.exit {
            None => Fact::Unreached,
            Some(exit) if exit.result.pointer().is_some() => Fact::Varying,
            Some(exit) => exit.result,
        }
    }

    /// Whether a field is state that the call changes, such as a count, which only tells one call apart.
    pub(super) fn advances(&self, model: MemoryModel<'_>, field: &Field) -> bool {
        let (context, &Field { object, span, fact }) = (model.evaluator.context, field);
        let after = self.exit.as_ref().map(|exit| &exit.store).filter(|it| !it.escaped.contains(object));
        let number =
            fact.exact().filter(|&it| self.touched.contains(object) && !fold::holds_address(context, it));
        number
            .zip(after)
            .is_some_and(|(it, after)| after.read(model, object, span, context.constants.ty(it)) != fact)
    }

    pub(in crate::solver) fn note(&mut self, read: Read) {
        if self.reads.len() < limits::NOTED_READS.count() && !self.reads.contains(&read) {
            self.reads.push(read);
        }
    }

    /// Returns whether anything changed.
    pub(in crate::solver) fn join(&mut self, model: MemoryModel<'_>, other: &Self) -> bool {
        if self.exit.is_none() && self.touched.is_empty() && self.reads.is_empty() {
            return std::mem::replace(self, other.clone()) != *other;
        }
        let before = self.clone();
        other.exit.iter().for_each(|exit| Exit::join(&mut self.exit, model, exit));
        self.touched = self.touched.union(other.touched);
        other.reads.iter().for_each(|&read| self.note(read));
        *self != before
    }

    /// Changes the caller's store as a return from the call does, and gives the result.
    ///
    /// `create` gives the caller's object for the next that the call allocated, if there is room.
    pub(in crate::solver) fn apply(
        &self,
        model: MemoryModel<'_>,
        store: &mut Store,
        passed: &Passed,
        mut create: impl FnMut(&mut Store) -> Option<Object>,
    ) -> Option<Fact> {
        let exit = self.exit.as_ref()?;
        let given = passed.iter().copied().map(Some);
        let fresh = exit.store.born.iter().skip(passed.len()).map(|_| Some((create(store)?, Offset::ZERO)));
        let objects: SmallVec<[_; 8]> = given.chain(fresh).collect();
        let own = |object: Object| objects[usize::from(object.0)];
        let rename = |fact: Fact| match fact {
            Fact::Pointer(it) => own(it.object).map_or(Fact::Varying, |(object, zero)| {
                Fact::Pointer(Pointer { object, offset: model.offsets.add(it.offset, zero), ..it })
            }),
            other => other,
        };
        let is_changed =
            |object: Object| usize::from(object.0) >= passed.len() || self.touched.contains(object);
        self.touched.iter().filter_map(own).for_each(|(object, _)| store.erase(object));
        let mut lost = Vec::new();
        for field in exit.store.fields.iter().filter(|field| is_changed(field.object)) {
            let place = own(field.object)
                .and_then(|(object, zero)| Some((object, model.offsets.moved(field.span, zero)?)));
            match place {
                Some((object, span)) => store.add(Field { object, span, fact: rename(field.fact) }),
                None => lost.push(rename(field.fact)),
            }
        }
        exit.store.escaped.iter().filter_map(own).for_each(|(object, _)| store.escape(object));
        lost.into_iter().for_each(|fact| store.lose(fact));
        if model.records_losses {
            let moved = |object, span| model.offsets.moved(span, own(object)?.1);
            store.losses.append(&exit.store.losses, |object| Some(own(object)?.0), moved);
        }
        Some(rename(exit.result))
    }
}
