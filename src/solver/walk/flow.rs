//! What a walk learns from where it is: that a constructor is done with a field, or that an allocation has failed.
//!
//! Only drivers that have the facts about all values of the body use this.

use std::borrow::Cow;

use super::Walk;
use crate::fold;
use crate::ir::{BlockId, InstId, Value};
use crate::memory::{Moment, Offset, Site};
use crate::solver::Fact;
use crate::solver::objects::{Exit, Nullness, Store};

impl Walk<'_, '_> {
    /// Needs the instruction's own fact set.
    #[inline]
    pub(super) fn after(&self, inst: InstId, block: BlockId, store: &mut Store) {
        if self.constructs {
            let constructions = &self.summaries.program.constructions;
            for &origin in constructions.advanced_by(Site { function: self.function, inst }) {
                self.finalize(origin, Moment::After(inst, block), store);
            }
        }
    }

    /// The store as it is on one edge.
    pub(super) fn along<'s>(&self, from: BlockId, to: BlockId, store: &'s Store) -> Cow<'s, Store> {
        let mut store = Cow::Borrowed(store);
        let test = (!store.doubtful.is_empty()).then(|| self.null_test(from)).flatten();
        if let Some((tested, if_null)) = test
            && let Some(pointer) = self.of(tested).pointer().filter(|it| store.doubtful.contains(it.object))
        {
            if to != if_null {
                store.to_mut().confirm(pointer);
            } else if pointer.nullness == Nullness::IfAbsent {
                store.to_mut().remove(pointer.object);
            }
        }
        if self.constructs {
            for &origin in self.summaries.program.constructions.advanced_at(self.function, to) {
                self.finalize(origin, Moment::Entering(to), store.to_mut());
            }
        }
        store
    }

    /// Takes in a `ret`.
    pub(super) fn exit(&mut self, ret: InstId, mut store: Store) {
        let mut result = self.body[ret].operands.first().map_or(Fact::Varying, |&value| self.of(value));
        if self.constructs {
            for &origin in self.summaries.program.constructions.made_in(self.function) {
                self.finalize(origin, Moment::Return, &mut store);
            }
        }
        if let Some(earlier) = self.summary.exit.as_ref().filter(|_| self.has_tags)
            && let shared @ Fact::Number(_) = self.model.evaluator.join_tags(earlier.result, result)
        {
            result = shared;
        }
        let exit = Exit::new(result, store, self.given);
        Exit::join(&mut self.summary.exit, self.model, &exit, self.given);
        if let (true, Some(exit)) = (self.is_recording(), &mut self.summary.exit) {
            Self::record_join(self.function, ret, &mut exit.store);
        }
    }

    /// Marks the fields of the latest object of an allocation that nothing can write from now on.
    fn finalize(&self, origin: InstId, moment: Moment, store: &mut Store) {
        let (constructions, context) = (&self.summaries.program.constructions, self.model.evaluator.context);
        let Some(start) = self.of(Value::Inst(origin)).pointer() else { return };
        let Some(construction) = constructions.of(Site { function: self.function, inst: origin }) else {
            return;
        };
        if start.offset != Offset::ZERO || start.object.0 < self.given {
            return;
        }
        let is_safe = |fact: Fact| {
            !constructions.has_collector || fact.exact().is_some_and(|it| fold::holds_address(context, it))
        };
        for field in store.fields.iter_mut().filter(|field| field.object == start.object && !field.is_final) {
            field.is_final =
                is_safe(field.fact) && construction.is_final(self.model.offsets, field.span, moment);
        }
        if construction.is_finished(moment) {
            store.seal(self.model, start.object);
        }
    }
}
