//! What a call does to the objects that it is passed, and what it returns.

use smallvec::SmallVec;

use super::{
    Carving, Field, LossKind, MemoryModel, Nullness, Object, Objects, Passed, Pointer, Store, Target, Writes,
};
use crate::cost::limits;
use crate::fold;
use crate::ir::{Const, Type};
use crate::memory::{Offset, Span};
use crate::solver::Fact;

/// Objects have the numbers of the entry. It starts as the summary of a call that never ends, and rises.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// `None` if the call never returns.
    pub(in crate::solver) exit: Option<Exit>,
    /// The objects that may be written or escape, on any path, one that unwinds included.
    pub(in crate::solver) touched: Objects,
    /// What it may do to exposed fields, on the paths that return.
    pub(in crate::solver) writes: Writes,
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
    /// A final field with this place and constant, or a pointer, in some record. Joins make new records of old
    /// fields, so the record itself is left open.
    Final(Span, Option<Const>),
    /// A pointer to the object, or else to a record, was compared with null.
    Nullness(Option<Object>),
    /// The same, for its tag.
    Tag(Option<Object>),
    /// Final fields go to a callee that has no summary, so any of them may be read.
    AnyFinal,
}

impl Read {
    pub(crate) fn of_final(span: Span, fact: Fact) -> Self {
        Self::Final(span, fact.exact())
    }
}

impl Exit {
    /// The objects that the caller cannot reach are as good as gone.
    pub(crate) fn new(result: Fact, mut store: Store, given: u8) -> Self {
        let (mut reached, mut count) = (Objects::first(given), usize::MAX);
        result.object().into_iter().for_each(|object| _ = reached.insert(object));
        while !store.born.difference(reached).is_empty()
            && std::mem::replace(&mut count, reached.iter().count()) != count
        {
            for field in &store.fields {
                if let Some(target) = field.fact.object().filter(|_| reached.contains(field.object)) {
                    reached.insert(target);
                }
            }
        }
        store.born.difference(reached).iter().for_each(|object| store.remove(object));
        Self {
            result: result.pointer().map_or(result, |pointer| Fact::Pointer(store.refined(pointer))),
            store,
        }
    }

    pub(crate) fn join(exit: &mut Option<Self>, model: MemoryModel<'_>, other: &Self, given: u8) {
        let Some(exit) = exit else { return *exit = Some(other.clone()) };
        exit.store.join(model, &other.store);
        let joined = model.join_or_null(exit.result, other.result);
        exit.result = exit.store.merge(model, joined, [exit.result, other.result].into_iter(), given);
    }

    /// Keeps what a caller can reach: the `given` objects, and the `heap` objects that those or the
    /// result lead to, which it numbers next. Of any other it keeps the final fields.
    fn for_caller(mut self, model: MemoryModel<'_>, given: u8, heap: Objects) -> Self {
        let mut order: SmallVec<[Object; 16]> = (0..given).map(Object).collect();
        loop {
            let reached = self.store.fields.iter().filter(|field| order.contains(&field.object));
            let targets =
                [self.result].into_iter().chain(reached.map(|field| field.fact)).filter_map(Fact::object);
            let is_followed =
                |&object: &Object| self.store.is_followed(object) || self.store.carving(object).is_some();
            match targets.filter(|object| !order.contains(object)).find(is_followed) {
                Some(object)
                    if heap.contains(object)
                        && order.len() < usize::from(given) + limits::RETURNED_OBJECTS.count() =>
                {
                    order.push(object)
                }
                Some(object) => self.store.abandon(object),
                None => break,
            }
        }
        let number = |object| order.iter().position(|&it| it == object).map(|at| Object(at as u8));
        let rename = |fact: Fact| match (fact, fact.object().map(number)) {
            (Fact::Pointer(pointer), Some(Some(object))) => Fact::Pointer(pointer.to(object)),
            (Fact::MayPoint(_, offset), Some(Some(object))) => Fact::MayPoint(object, offset),
            _ => self.store.view(model, fact),
        };
        let mut store = Store { born: Objects::first(order.len() as u8), ..Store::default() };
        self.store.escaped.iter().filter_map(number).for_each(|object| store.escape(object));
        self.store.doubtful.iter().filter_map(number).for_each(|object| _ = store.doubtful.insert(object));
        self.store.in_arena.iter().filter_map(number).for_each(|object| _ = store.in_arena.insert(object));
        for field in &self.store.fields {
            number(field.object)
                .into_iter()
                .for_each(|object| store.add(Field { object, fact: rename(field.fact), ..*field }));
        }
        let carvings = self.store.carvings.iter().filter(|carving| carving.object.0 >= given);
        store.carvings.extend(
            carvings.filter_map(|carving| Some(Carving { object: number(carving.object)?, ..*carving })),
        );
        let mut result = rename(self.result);
        // If only the result leads to the new objects, then a null result is as if there were none.
        let leads_to_new =
            |field: &Field| field.object.0 < given && field.fact.object().is_some_and(|to| to.0 >= given);
        if let Fact::Pointer(pointer @ Pointer { nullness: Nullness::Maybe, offset: Offset::ZERO, .. }) =
            &mut result
            && pointer.object.0 >= given
            && !store.escaped.contains(pointer.object)
            && !store.fields.iter().any(leads_to_new)
        {
            pointer.nullness = Nullness::IfAbsent;
            store.doubtful.insert(pointer.object);
        }
        if !self.store.losses.is_empty() {
            self.explain_dropped_pointers(&order);
            store.losses.append(&self.store.losses, number, |_, span| Some(span));
        }
        Self { result, store }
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
        Self {
            exit: Some(Exit { result: Fact::Varying, store }),
            touched: all,
            writes: Writes::Anywhere,
            reads: Vec::new(),
        }
    }

    /// Turns what a walk has found, with its own numbers for objects, into what its caller is told.
    pub(in crate::solver) fn for_caller(mut self, model: MemoryModel<'_>, given: u8, heap: Objects) -> Self {
        self.exit = self.exit.map(|exit| exit.for_caller(model, given, heap));
        let escaped = self.exit.as_ref().map(|exit| exit.store.escaped).unwrap_or_default();
        Self { touched: self.touched.union(escaped).intersection(Objects::first(given)), ..self }
    }

    pub(super) fn may_read_final(&self, span: Span, fact: Fact) -> bool {
        self.may_read_any_final() || self.reads.contains(&Read::of_final(span, fact))
    }

    fn may_read_any_final(&self) -> bool {
        self.reads.len() == limits::NOTED_READS.count() || self.reads.contains(&Read::AnyFinal)
    }

    /// As much of the fact about a pointer as the call is seen to use. At most `left` records are entered.
    pub(super) fn narrow(&self, model: MemoryModel<'_>, fact: Fact, left: &mut u64) -> Fact {
        let (Some(mut pointer), object) = (model.address(fact), fact.object()) else { return fact };
        // What is done with a record may be done with one that the object has become.
        let is_read = |read: fn(Option<Object>) -> Read| {
            self.reads.contains(&read(object)) || self.reads.contains(&read(None))
        };
        pointer.tag =
            pointer.tag.filter(|&tag| is_read(Read::Tag) || (tag != 0 && self.may_read_any_final()));
        pointer.nullness = if is_read(Read::Nullness) { pointer.nullness } else { Nullness::Maybe };
        let Target::Record(contents) = pointer.object else { return model.of_address(pointer) };
        if *left == 0 || self.may_read_any_final() {
            return model.of_address(pointer);
        }
        *left -= 1;
        let read =
            model.contents(contents).fields.iter().filter(|&&(span, fact)| self.may_read_final(span, fact));
        let contents =
            model.intern_contents(read.map(|&(span, fact)| (span, self.narrow(model, fact, left))));
        contents.map_or(Fact::Varying, |contents| model.of_record(pointer.to(contents)))
    }

    /// What the call returns, if that is no pointer to an object.
    pub(crate) fn result(&self) -> Fact {
        match &self.exit {
            None => Fact::Unreached,
            Some(exit) if exit.result.object().is_some() => Fact::Varying,
            Some(exit) => exit.result,
        }
    }

    /// Whether a field is state that the call changes, such as a count, which only tells one call apart.
    pub(super) fn advances(&self, model: MemoryModel<'_>, field: &Field) -> bool {
        let (context, &Field { object, span, fact, .. }) = (model.evaluator.context, field);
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
        if *self == Self::default() {
            return std::mem::replace(self, other.clone()) != *other;
        }
        let before = self.clone();
        other.exit.iter().for_each(|exit| Exit::join(&mut self.exit, model, exit, 0));
        self.writes = self.writes.join(other.writes);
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
        store.suffer(model, self.writes);
        let given = passed.iter().copied().map(Some);
        let fresh = exit.store.born.iter().skip(passed.len()).map(|_| Some((create(store)?, Offset::ZERO)));
        let objects: SmallVec<[_; 8]> = given.chain(fresh).collect();
        let own = |object: Object| objects[usize::from(object.0)];
        let rename = |fact: Fact| match fact {
            Fact::Pointer(it) => own(it.object).map_or(Fact::Varying, |(object, zero)| {
                Fact::Pointer(Pointer { object, offset: model.offsets.add(it.offset, zero), ..it })
            }),
            Fact::MayPoint(object, offset) => own(object).map_or(Fact::Varying, |(object, zero)| {
                Fact::MayPoint(object, model.offsets.add(offset, zero))
            }),
            other => other,
        };
        let is_changed =
            |object: Object| usize::from(object.0) >= passed.len() || self.touched.contains(object);
        for (object, _) in self.touched.iter().filter_map(own) {
            store.fields.retain(|field| field.object != object || field.is_final);
        }
        exit.store.escaped.iter().filter_map(own).for_each(|(object, _)| store.escape(object));
        let is_new = |object: &Object| usize::from(object.0) >= passed.len();
        exit.store
            .doubtful
            .iter()
            .filter(is_new)
            .filter_map(own)
            .for_each(|(object, _)| _ = store.doubtful.insert(object));
        exit.store.in_arena.iter().filter_map(own).for_each(|(object, _)| _ = store.in_arena.insert(object));
        let carvings = exit.store.carvings.iter();
        store.carvings.extend(
            carvings.filter_map(|carving| Some(Carving { object: own(carving.object)?.0, ..*carving })),
        );
        let (mut lost, has_finals) = (Vec::new(), store.fields.iter().any(|field| field.is_final));
        for field in exit.store.fields.iter().filter(|field| is_changed(field.object)) {
            let place = own(field.object)
                .and_then(|(object, zero)| Some((object, model.offsets.moved(field.span, zero)?)));
            match place {
                // The caller's own final field stands.
                Some((object, span))
                    if has_finals && !store.touched(model, object, Some(span)).is_empty() => {}
                Some((object, span)) => store.add(Field { object, span, fact: rename(field.fact), ..*field }),
                None => lost.push(rename(field.fact)),
            }
        }
        lost.into_iter().for_each(|fact| store.lose(fact));
        if model.records_losses {
            let moved = |object, span| model.offsets.moved(span, own(object)?.1);
            store.losses.append(&exit.store.losses, |object| Some(own(object)?.0), moved);
        }
        Some(rename(exit.result))
    }
}
