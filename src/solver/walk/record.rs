//! Records why a walk loses what it knew of memory. Nothing here runs unless the memory model asks for it.

use std::collections::BTreeSet;

use ahash::AHashMap;

use super::Walk;
use crate::cost::limits::{self, Limit};
use crate::ir::{GlobalId, Inst, InstId, Op, Operator, Value};
use crate::memory::{Span, base_of};
use crate::solver::objects::{EntryState, Loss, LossKind, Object, Passed, Pointer, Store, Summary};
use crate::solver::summaries::Unsummarized;
use crate::solver::{Fact, is_callback};

/// What a walk saw on its last visit to the instructions that an explanation asks about.
#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// The store as each defined callee is entered, and an excerpt for each load through a known pointer
    /// and each return of one.
    pub(crate) stores: AHashMap<InstId, Store>,
    pub(crate) calls: AHashMap<InstId, RecordedCall>,
    /// The returns that can run.
    pub(crate) returns: BTreeSet<InstId>,
    /// The instruction that makes each object of the walk's own.
    pub(crate) makers: Vec<InstId>,
    /// Why the walk follows no object at all.
    pub(crate) unfollowed: Option<Loss>,
    running: Option<InstId>,
}

/// A call of a defined function.
#[derive(Debug)]
pub(crate) struct RecordedCall {
    pub(crate) callee: GlobalId,
    pub(crate) entry: EntryState,
    pub(crate) passed: Passed,
    /// The one that left it without a summary.
    pub(crate) limit: Option<Limit>,
}

impl From<Unsummarized> for LossKind {
    fn from(unsummarized: Unsummarized) -> Self {
        match unsummarized {
            Unsummarized::Limit(limit) => Self::Limit(limit),
            Unsummarized::NotExact => Self::PassedToInexact,
            Unsummarized::NothingAtStake => Self::UnfollowedOperation,
        }
    }
}

impl Walk<'_, '_> {
    #[inline]
    pub(super) fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    fn loss(&self, kind: LossKind) -> Loss {
        let inst = self.recording.as_ref().and_then(|recording| recording.running);
        Loss { kind, function: self.function, inst, is_inherited: false }
    }

    #[cold]
    pub(super) fn record_before(&mut self, id: InstId, store: &Store) {
        let inst = &self.body[id];
        let is_asked_about = matches!(inst.op, Op::Load(_) | Op::Ret);
        let pointer =
            inst.operands.first().filter(|_| is_asked_about).and_then(|&value| self.of(value).pointer());
        let Some(recording) = &mut self.recording else { return };
        recording.running = Some(id);
        if matches!(inst.op, Op::Ret) {
            recording.returns.insert(id);
        }
        if let Some(Pointer { object, offset, .. }) = pointer {
            let offsets = self.model.offsets;
            let span = matches!(inst.op, Op::Load(_)).then(|| offsets.span(offset, offsets.size_of(inst.ty)));
            recording.stores.insert(id, store.excerpt(self.model, object, span.flatten()));
        }
    }

    /// Explains the escapes for which the instruction has given no closer cause.
    #[cold]
    pub(super) fn record_after(&self, inst: &Inst, store: &mut Store) {
        let is_integer = |&operand: &Value| {
            let context = self.model.evaluator.context;
            self.of(operand).pointer().is_some()
                && !context.types.is_pointer(self.body.type_of(context, operand))
        };
        let kind = match inst.op {
            Op::Phi | Op::Pure(Operator::Select) => LossKind::Merged,
            Op::Load(_) if inst.is_plain_access() => match self.of(inst.operands[0]).pointer() {
                Some(pointer) if !pointer.has_offset() => LossKind::ReadAtUnknownOffset,
                _ if self.model.carries_pointers(inst.ty) => LossKind::Merged,
                _ => LossKind::Reinterpreted,
            },
            Op::Store(_) if inst.is_plain_access() => match base_of(self.body, inst.operands[1]) {
                Value::Const(_) => LossKind::StoredInGlobal,
                _ => LossKind::StoredInUnknownMemory,
            },
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw { .. } | Op::CmpXchg { .. } => {
                LossKind::VolatileOrAtomic
            }
            Op::Pure(_) if inst.operands.iter().any(is_integer) => LossKind::UsedAsInteger,
            _ => LossKind::UnfollowedOperation,
        };
        self.record_escapes(store, kind);
    }

    /// Gives this cause to the objects that the running instruction has let escape so far.
    #[inline]
    pub(super) fn record_escapes(&self, store: &mut Store, kind: LossKind) {
        if self.is_recording() {
            self.explain_escapes(store, self.loss(kind));
        }
    }

    #[cold]
    fn explain_escapes(&self, store: &mut Store, loss: Loss) {
        let operands = loss.inst.map_or(&[][..], |inst| &self.body[inst].operands);
        let is_operand = |object| {
            operands.iter().any(|&value| self.of(value).pointer().is_some_and(|to| to.object == object))
        };
        store.explain_escapes(|object| Loss { is_inherited: !is_operand(object), ..loss });
    }

    /// Explains the escapes of a join, in which a field or the result held different pointers.
    #[inline]
    pub(super) fn record_join(function: GlobalId, terminator: InstId, store: &mut Store) {
        store.explain_escapes(|_| Loss::at(LossKind::Merged, function, terminator));
    }

    /// Needs the write done. `kind` is why the bytes that it leaves unknown are so.
    #[inline]
    pub(super) fn record_write(&self, store: &mut Store, object: Object, span: Option<Span>, kind: LossKind) {
        if self.is_recording() {
            self.explain_write(store, object, span, kind);
        }
    }

    #[cold]
    fn explain_write(&self, store: &mut Store, object: Object, span: Option<Span>, kind: LossKind) {
        let kind = match span {
            None => LossKind::WrittenAtUnknownOffset,
            Some(_) if store.fields.len() >= store.capacity().count() => LossKind::Limit(store.capacity()),
            Some(_) => kind,
        };
        store.losses.note_write(object, span, self.loss(kind));
        for field in store.touched(self.model, object, span) {
            store.losses.note_write(object, Some(field.span), self.loss(LossKind::PathsDisagree));
        }
        self.record_escapes(store, kind);
    }

    /// For a call that may write anywhere in an object, and keeps no pointer to it.
    #[inline]
    pub(super) fn record_lent(&self, store: &mut Store, pointer: Pointer, kind: LossKind) {
        if self.is_recording() {
            store.losses.note_write(pointer.object, None, self.loss(kind));
        }
    }

    #[cold]
    pub(super) fn record_call(&mut self, id: InstId, call: RecordedCall, store: &mut Store) {
        let Some(recording) = &mut self.recording else { return };
        store.explain_pointers_to_escaped();
        recording.stores.insert(id, store.clone());
        recording.calls.insert(id, call);
    }

    /// For a summary that was solved without the numbers that the call passes: the same, with that as the cause.
    #[cold]
    pub(super) fn record_withheld_numbers(
        &self,
        summary: &Summary,
        passed: &Passed,
        store: &mut Store,
    ) -> Summary {
        let kind = LossKind::Limit(limits::STEPS_WITH_NUMBERS);
        for object in summary.touched.iter().map(|object| passed[usize::from(object.0)].0) {
            for field in store.touched(self.model, object, None) {
                if matches!(field.fact, Fact::Exact(_)) && !is_callback(self.model, field.fact) {
                    store.losses.note_write(object, Some(field.span), self.loss(kind));
                }
            }
        }
        let mut summary = summary.clone();
        if let Some(exit) = summary.exit.as_mut().filter(|exit| !exit.store.losses.is_empty()) {
            exit.store.losses.reclassify(LossKind::Overwritten, kind);
        }
        summary
    }

    /// Explains the escapes for which a summary that has been applied names no instruction.
    #[cold]
    pub(super) fn record_summary(&self, summary: &Summary, store: &mut Store) {
        // Only a summary that was set to the worst has escapes and no log.
        let was_given_up = summary.exit.as_ref().is_some_and(|exit| exit.store.losses.is_empty());
        let kind = if was_given_up { LossKind::Limit(limits::SUMMARY_RISES) } else { LossKind::InCallee };
        self.record_escapes(store, kind);
    }
}
