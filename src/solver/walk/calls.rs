//! What a call does with known objects: as its callee's summary says, or else as its attributes allow.

use smallvec::SmallVec;

use super::pointers::settled;
use super::record::RecordedCall;
use super::{Call, Driver, Walk};
use crate::analysis::{Builtin, Effects, Initially, Lending, Touch};
use crate::cost::limits;
use crate::fold;
use crate::ir::{AttrKind, CallKind, CastOp, Const, GlobalId, Inst, InstId, Op, Operator, Type, Value};
use crate::memory::Offset;
use crate::solver::objects::{
    EntryState, LossKind, Nullness, Object, Passed, Pointer, Read, Store, Summary, Writes,
};
use crate::solver::summaries::Unsummarized;
use crate::solver::{Fact, is_copied_or_pinned};

/// Where the objects of a call are numbered from: its result, its `byval` copies, what its callee made.
const FIRST_COPY: u8 = 1;
const FIRST_FRESH: u8 = 128;

impl Walk<'_, '_> {
    /// The result; `None` if the call never returns. `unwinding` gets the store for an `invoke`'s other edge.
    pub(super) fn call(
        &mut self,
        place: (u32, usize),
        id: InstId,
        store: &mut Store,
        unwinding: &mut Option<Store>,
    ) -> Option<Fact> {
        let (evaluator, inst) = (self.model.evaluator, &self.body[id]);
        let (context, builtins) = (evaluator.context, self.summaries.program.builtins);
        let details = inst.as_call().expect("only calls come here");
        let can_unwind = !matches!(details.kind, CallKind::Plain(_));
        if !self.facts.evaluated.is_empty() {
            self.facts.evaluated.remove(&id);
        }
        let is_reached = |value: &Value| value.as_const().is_some() || self.of(*value) != Fact::Unreached;
        inst.operands[..=inst.args().len()].iter().all(is_reached).then_some(())?;

        let target = self.facts.target(evaluator, inst);
        let builtin = match inst.operands[0] {
            Value::Const(_) => builtins.of_call_in(context, self.function, inst),
            _ => target.and_then(|target| builtins.of_target(context, self.function, inst, target)),
        };
        if builtin != Some(Builtin::Inspect) {
            self.lose_operands(&inst.operands[..1], store);
            self.lose_operands(&inst.operands[1 + inst.args().len()..], store);
            self.record_escapes(store, LossKind::UnfollowedOperation);
        }
        let evaluated = self.evaluate(inst, builtin, target);
        if evaluated.is_some() && !can_unwind {
            self.facts.evaluated.insert(id);
        }
        let settled = evaluated.or_else(|| self.builtin(builtin?, inst, store));
        let mut call = None;
        let mut result = match (settled, target) {
            (Some(result), _) => Some(result),
            (None, Some(callee)) if self.summaries.program.module.bodies.contains_key(callee) => {
                let (entry, passed) = self.describe(id, callee, store);
                let mut summary = match self.follows_calls {
                    true => self.summaries.of_call(
                        callee,
                        &entry,
                        inst,
                        place.0,
                        self.outlives(&passed) || store.has_carved_fields(),
                    ),
                    false => Err(Unsummarized::Limit(limits::STEPS_OF_ONE_WALK)),
                };
                if let (Driver::Paths, Ok(summary)) = (self.driver, &mut summary)
                    && let outcomes @ [_, _, ..] = self.summaries.outcomes(callee, &entry)
                {
                    (*summary, self.outcomes) = (outcomes[self.outcome].clone(), outcomes.len());
                }
                if self.is_recording() {
                    let limit =
                        if let Err(Unsummarized::Limit(limit)) = summary { Some(limit) } else { None };
                    self.record_call(
                        id,
                        RecordedCall { callee, entry: entry.clone(), passed: passed.clone(), limit },
                        store,
                    );
                    if let (Ok(summary), None) = (&mut summary, self.summaries.find(callee, &entry)) {
                        *summary = self.record_withheld_numbers(summary, &passed, store).into();
                    }
                }
                if summary.is_err() && entry.has_final_fields() {
                    self.summary.note(Read::AnyFinal);
                }
                call =
                    (!entry.is_empty() || inst.ty != Type::VOID).then_some(Call { inst: id, callee, entry });
                match summary {
                    Ok(summary) => {
                        *unwinding = can_unwind.then(|| store.clone());
                        unwinding.iter_mut().for_each(|store| store.suffer(self.model, Writes::Anywhere));
                        self.follow(id, &summary, &passed, store, unwinding.as_mut())
                    }
                    Err(unsummarized) => {
                        self.opaque(inst, target, unsummarized.into(), store);
                        Some(self.summaries.program.written_result(evaluator, callee))
                    }
                }
            }
            (None, Some(_)) => Some(self.opaque(inst, target, LossKind::PassedToDeclaration, store)),
            (None, None) => Some(self.opaque(inst, target, LossKind::PassedToUnknownTarget, store)),
        };
        self.calls.set(place, call);
        if can_unwind && unwinding.is_none() {
            *unwinding = Some(store.clone());
        }
        // An allocator's promise says more than that its result is carved.
        let is_unknown = |result: Fact| {
            result == Fact::Varying || result.object().is_some_and(|it| store.escaped.contains(it))
        };
        if result.is_some_and(is_unknown) && inst.ty != Type::VOID {
            let promised =
                if let Some(Builtin::Allocate(initially)) = builtin { Some(initially) } else { None };
            if let Some(initially) = promised.or_else(|| builtins.allocation_in(context, self.function, inst))
            {
                result = Some(self.fresh_object(place.1, id, target, initially, store));
            }
        }
        // These results must keep their uses.
        if details.is_guaranteed_tail(context) || inst.has_bundle(context, b"clang.arc.attachedcall") {
            store.lose(result?);
            return Some(Fact::Varying);
        }
        let pinned = if self.pinned.is_empty() { None } else { self.pinned.get(&id).copied() };
        result.map(|result| pinned.filter(|&it| evaluator.improves_on(it, result)).unwrap_or(result))
    }

    /// Whether a call is passed an object that the function's own caller may see.
    fn outlives(&self, passed: &Passed) -> bool {
        passed.iter().any(|&(object, _)| object.0 < self.given || self.kinds.heap.contains(object))
    }

    /// The result of a call that has only constants for arguments, and does nothing but return.
    fn evaluate(&mut self, inst: &Inst, builtin: Option<Builtin>, target: Option<GlobalId>) -> Option<Fact> {
        let (evaluator, target) = (self.model.evaluator, target.filter(|_| inst.ty != Type::VOID)?);
        let args = inst.args().iter().map(|&arg| self.of(arg));
        let args: SmallVec<[Fact; 4]> =
            args.clone().all(|it| it.exact().is_some()).then(|| args.collect())?;
        match builtin {
            Some(builtin) => evaluator.call_library(self.float_mode, builtin, target, inst, &args),
            None => {
                let solver = self.summaries.solver();
                self.summaries.calculator.call(solver, inst, target, &args)
            }
        }
    }

    /// `None` if the call is to be treated as any other.
    fn builtin(&mut self, builtin: Builtin, inst: &Inst, store: &mut Store) -> Option<Fact> {
        let (model, args) = (self.model, inst.args());
        let is_pointer =
            |arg| model.evaluator.context.types.is_pointer(self.body.type_of(model.evaluator.context, arg));
        let is_plain = || args[3..].iter().all(|&volatile| volatile == Value::Const(Const::FALSE));
        match builtin {
            Builtin::LifetimeMarker => {
                // A marker on a part of an object, or on a caller's object, has no agreed meaning.
                let pointer = self
                    .of(*args.last()?)
                    .pointer()
                    .filter(|it| !self.kinds.anonymous.contains(it.object))?;
                (pointer.offset == Offset::ZERO
                    && pointer.object.0 >= self.given
                    && !self.kinds.heap.contains(pointer.object))
                .then_some(())?;
                store.discard(pointer);
                store.seals.retain(|&(object, _)| object != pointer.object);
            }
            Builtin::Root => {
                let slot = store.tracked(self.of(args[0])).filter(|slot| slot.object.0 >= self.given)?;
                self.kinds.roots.insert(slot.object);
                self.clobber(store, slot, Offset::UNKNOWN);
            }
            Builtin::Copy | Builtin::Fill if is_plain() && is_pointer(args[0]) => {
                let (target, source, length) = (self.of(args[0]), self.of(args[1]), self.length(args[2]));
                store.lose(self.of(args[2]));
                if builtin == Builtin::Copy {
                    self.copy(store, target, source, length);
                } else {
                    store.lose(source);
                    let byte =
                        source.exact().and_then(|it| model.evaluator.context.constants.as_int(it)?.to_u64());
                    self.fill(store, target, byte.map(|it| it as u8), length);
                }
                // The C functions return their destination.
                if inst.ty != Type::VOID && !model.evaluator.context.types.is_pointer(inst.ty) {
                    store.lose(target);
                } else if target.object().is_some() {
                    return Some(target);
                }
            }
            Builtin::Free => {
                let pointer = store.tracked(self.of(args[0]))?;
                self.lose_operands(&args[1..], store);
                self.summary.touched.insert(pointer.object);
                if pointer.nullness == Nullness::Maybe {
                    store.discard(pointer)
                } else {
                    store.remove(pointer.object)
                }
            }
            Builtin::Inspect
                if args.iter().all(|&arg| is_pointer(arg) || self.of(arg).object().is_none()) => {}
            _ => return None,
        }
        Some(Fact::Varying)
    }

    /// `place` is that of the call in its block.
    fn fresh_object(
        &mut self,
        place: usize,
        id: InstId,
        callee: Option<GlobalId>,
        initially: Initially,
        store: &mut Store,
    ) -> Fact {
        let (inst, context) = (&self.body[id], self.model.evaluator.context);
        let Some(object) = self.allocate(id, 0, inst.ty, store) else { return Fact::Varying };
        self.kinds.heap.insert(object);
        store.doubtful.insert(object);
        // An allocator that takes an alignment too has only a part of its object zeroed here.
        let is_calloc = callee.is_some_and(|callee| context.name_of(callee) == b"calloc");
        let factors = inst.args().iter().take(if is_calloc { 2 } else { 1 });
        let mut factors = factors.map(|&arg| self.model.offsets.bytes(self.length(arg)));
        let size = factors.try_fold(1, |total: i64, factor| Some(total * factor?));
        let is_from_malloc = callee
            .is_some_and(|callee| matches!(context.name_of(callee), b"malloc" | b"calloc"))
            && self.summaries.program.builtins.of_library(context, self.function, inst).is_some();
        let is_aligned = fold::integer_width(context, inst.ty) == Some(64)
            && ((is_from_malloc && size > Some(limits::TAG_MASK.get() as i64))
                || self.is_stored_aligned(place, id));
        let pointer = Fact::Pointer(Pointer {
            tag: is_aligned.then_some(0),
            ..Pointer::start_of(object, Nullness::IfAbsent)
        });
        if let (Initially::Zero, Some(size)) = (initially, size) {
            self.fill(store, pointer, Some(0), self.model.offsets.of_bytes(size));
        }
        pointer
    }

    /// Whether a store that is sure to follow a call would be undefined unless the result left room for a tag.
    fn is_stored_aligned(&self, place: usize, call: InstId) -> bool {
        let (context, mut aliases) =
            (self.model.evaluator.context, SmallVec::<[Value; 4]>::from_slice(&[Value::Inst(call)]));
        let next = self
            .body
            .insts_in(self.structure.uses.block_of(call))
            .skip(place + 1)
            .filter(|(_, inst)| !inst.is_debug());
        for (id, inst) in
            next.take(limits::ADDRESS_CHAIN.count()).take_while(|_| self.driver != Driver::Stepper)
        {
            match (&inst.op, &inst.operands[..]) {
                (Op::Store(access), &[value, pointer]) if aliases.contains(&pointer) => {
                    let is_pointer = || context.types.is_pointer(self.body.type_of(context, value));
                    return access
                        .align
                        .map_or_else(is_pointer, |align| align.bytes() > limits::TAG_MASK.get());
                }
                (Op::Pure(operator), [base, indices @ ..]) => {
                    let is_zero = |index: &Value| {
                        index.as_const().is_some_and(|it| it == context.zero(context.constants.ty(it)))
                    };
                    let stays =
                        matches!(operator, Operator::GetElementPtr { .. } | Operator::Cast(CastOp::BitCast));
                    aliases.extend(
                        (stays && aliases.contains(base) && indices.iter().all(is_zero))
                            .then_some(Value::Inst(id)),
                    );
                }
                (Op::Store(_), _) if inst.is_plain_access() => {}
                _ => break,
            }
        }
        false
    }

    /// The entry that a call gives a defined function. What it cannot describe escapes.
    fn describe(&mut self, id: InstId, callee: GlobalId, store: &mut Store) -> (EntryState, Passed) {
        let (model, inst, program) = (self.model, &self.body[id], self.summaries.program);
        let context = model.evaluator.context;
        let declared = &context[callee].as_function().expect("a callee is a function").param_attrs;
        let passed = &inst.as_call().expect("only calls come here").arg_attrs;
        self.lose_operands(&inst.args()[declared.len()..], store);
        self.record_escapes(store, LossKind::PassedAsVariadic);
        let mut args: SmallVec<[(u32, Fact); 4]> = SmallVec::new();
        for (position, (&arg, attrs)) in (0..).zip(inst.args().iter().zip(declared.iter().zip(passed))) {
            if arg.as_const().is_none()
                && self.of(arg) == Fact::Varying
                && !context.attributes.has(*attrs.0, AttrKind::ByVal)
            {
                args.extend(
                    program
                        .written_argument(model.evaluator, self.written(), id, callee, position)
                        .map(|it| (position, it)),
                );
                continue;
            }
            let [formal, actual] =
                [*attrs.0, *attrs.1].map(|it| context.attributes.type_argument(it, AttrKind::ByVal));
            let fact = match (
                self.of(arg),
                formal.filter(|&ty| actual.is_some_and(|it| context.types.same(it, ty))),
            ) {
                (source, Some(copied)) if position < u32::from(FIRST_FRESH - FIRST_COPY) => {
                    let ty = self.body.type_of(context, arg);
                    let copy = self.allocate(id, FIRST_COPY + position as u8, ty, store);
                    let copy = copy.map_or(Fact::Varying, |object| {
                        Fact::Pointer(Pointer::start_of(object, Nullness::Never))
                    });
                    self.copy(store, copy, source, model.offsets.size_of(copied));
                    copy
                }
                (fact, _)
                    if is_copied_or_pinned(context, *attrs.0) || is_copied_or_pinned(context, *attrs.1) =>
                {
                    store.lose(fact);
                    continue;
                }
                (fact @ Fact::Pointer(pointer), _) if store.is_followed(pointer.object) => fact,
                (fact @ (Fact::Pointer(_) | Fact::MayPoint(..)), _) => {
                    store.lose(fact);
                    program.interesting(model.evaluator, callee, position, store.view(model, fact))
                }
                // A decoder only hands back what it reads, but a path goes on to branch on that.
                (fact @ Fact::Exact(_), _) if self.driver == Driver::Paths => fact,
                (fact, _) => program.interesting(model.evaluator, callee, position, fact),
            };
            if fact != Fact::Varying {
                args.push((position, fact));
            }
        }
        self.record_escapes(store, LossKind::UnfollowedOperation);
        let mut described = EntryState::describe(model, store, &args);
        // A callee does not know that a slot is a root.
        if described.1.iter().any(|&(object, _)| self.kinds.roots.contains(object)) {
            self.kinds.roots.iter().for_each(|root| store.abandon(root));
            described = EntryState::describe(model, store, &args);
        }
        self.record_escapes(store, LossKind::Limit(limits::DESCRIBED_OBJECTS));
        described
    }

    fn follow(
        &mut self,
        id: InstId,
        summary: &Summary,
        passed: &Passed,
        store: &mut Store,
        unwinding: Option<&mut Store>,
    ) -> Option<Fact> {
        let model = self.model;
        let own = |object: Object| passed[usize::from(object.0)];
        for &read in &summary.reads {
            match read {
                Read::Nullness(Some(object)) => self.note(own(object).0, Read::Nullness(Some(own(object).0))),
                Read::Tag(Some(object)) => self.note(own(object).0, Read::Tag(Some(own(object).0))),
                Read::Final(..) | Read::AnyFinal | Read::Nullness(None) | Read::Tag(None) => {
                    self.summary.note(read)
                }
                Read::Field { object, span, ty } => {
                    let (object, zero) = own(object);
                    model
                        .offsets
                        .moved(span, zero)
                        .into_iter()
                        .for_each(|span| self.note(object, Read::Field { object, span, ty }));
                }
            }
        }
        summary.touched.iter().for_each(|object| _ = self.summary.touched.insert(own(object).0));
        // A callee that is cut short may have put any of its pointers in any object that it touches.
        if let Some(unwinding) = unwinding.filter(|_| !summary.touched.is_empty()) {
            passed.iter().for_each(|&(object, _)| unwinding.escape(object));
            self.record_escapes(unwinding, LossKind::Unwinding);
        }
        self.report(summary.writes);
        let mut index = FIRST_FRESH;
        let result = summary.apply(model, store, passed, |store| {
            index += 1;
            self.allocate(id, index, Type::PTR, store).inspect(|&object| _ = self.kinds.heap.insert(object))
        });
        if self.is_recording() {
            self.record_summary(summary, store);
        }
        result
    }

    /// A call whose callee's body says nothing, for the reason `why`.
    fn opaque(&mut self, inst: &Inst, callee: Option<GlobalId>, why: LossKind, store: &mut Store) -> Fact {
        let (model, evaluator) = (self.model, self.model.evaluator);
        let context = evaluator.context;
        for (position, &arg) in inst.args().iter().enumerate().filter(|(_, arg)| arg.as_const().is_none()) {
            let Some(pointer) = store.tracked(self.of(arg)) else {
                store.lose(self.of(arg));
                continue;
            };
            match Lending::of(context, inst, callee, position) {
                Lending::Given => store.escape(pointer.object),
                Lending::ForReading => store.leak(model, pointer.object, None),
                Lending::ForWriting => {
                    self.clobber(store, pointer, Offset::UNKNOWN);
                    self.record_lent(store, pointer, why);
                }
            }
        }
        let may_matter =
            !store.escaped.is_empty() || (self.may_return && self.summary.writes != Writes::Anywhere);
        if may_matter && self.may_write(inst) {
            self.write_anywhere(store);
        }
        self.record_escapes(store, why);
        let Some(intrinsic) = callee.and_then(|callee| evaluator.intrinsic(callee)) else {
            return Fact::Varying;
        };
        let args = inst.args().iter().map(|&arg| self.of(arg));
        let args: SmallVec<[Fact; 4]> =
            args.map(|fact| if fact.object().is_some() { Fact::Varying } else { fact }).collect();
        settled(evaluator.call_intrinsic(self.float_mode, intrinsic, inst, &args), &args)
    }

    /// Whether a call may write an object that exists already, or wait for a thread that does.
    fn may_write(&self, call: &Inst) -> bool {
        let (context, builtins) = (self.model.evaluator.context, self.summaries.program.builtins);
        let builtin = builtins.of_library(context, self.function, call);
        !matches!(builtin, Some(Builtin::Allocate(_) | Builtin::Search | Builtin::ExactMath))
            && Effects::of(context, call).memory == Touch::Write
    }
}
