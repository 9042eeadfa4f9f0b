//! What a call does with known objects: as its callee's summary says, or else as its attributes allow.

use smallvec::SmallVec;

use super::access::settled;
use super::record::RecordedCall;
use super::{Call, Walk};
use crate::analysis::{Builtin, Initially};
use crate::cost::limits;
use crate::ir::{AttrKind, Attrs, CallKind, Const, GlobalId, Inst, InstId, Type, Value};
use crate::memory::Offset;
use crate::solver::objects::{EntryState, LossKind, Passed, Pointer, Read, Store, Summary};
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

        let builtin = builtins.of_call_in(context, self.function, inst);
        if builtin != Some(Builtin::Inspect) {
            self.lose_operands(&inst.operands[..1], store);
            self.lose_operands(&inst.operands[1 + inst.args().len()..], store);
            self.record_escapes(store, LossKind::UnfollowedOperation);
        }
        let target = self.facts.target(evaluator, inst);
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
                    true => self.summaries.of_call(callee, &entry, inst, place.0, self.outlives(&passed)),
                    false => Err(Unsummarized::Limit(limits::STEPS_OF_ONE_WALK)),
                };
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
                call =
                    (!entry.is_empty() || inst.ty != Type::VOID).then_some(Call { inst: id, callee, entry });
                match summary {
                    Ok(summary) => {
                        *unwinding = can_unwind.then(|| store.clone());
                        self.follow(id, &summary, &passed, store, unwinding.as_mut())
                    }
                    Err(unsummarized) => Some(self.opaque(inst, target, unsummarized.into(), store)),
                }
            }
            (None, Some(_)) => Some(self.opaque(inst, target, LossKind::PassedToDeclaration, store)),
            (None, None) => Some(self.opaque(inst, target, LossKind::PassedToUnknownTarget, store)),
        };
        self.calls.set(place, call);
        if can_unwind && unwinding.is_none() {
            *unwinding = Some(store.clone());
        }
        if result == Some(Fact::Varying)
            && inst.ty != Type::VOID
            && let Some(initially) = builtins.allocation_in(context, self.function, inst)
        {
            result = Some(self.fresh_object(id, initially, store));
        }
        // These results must keep their uses.
        if details.is_guaranteed_tail(context) || inst.has_bundle(context, b"clang.arc.attachedcall") {
            store.lose(result?);
            return Some(Fact::Varying);
        }
        let pinned = if self.pinned.is_empty() { None } else { self.pinned.get(&id).copied() };
        result.map(|result| pinned.filter(|&it| evaluator.lattice.improves_on(it, result)).unwrap_or(result))
    }

    /// Whether a call is passed an object that the function's own caller may see.
    fn outlives(&self, passed: &Passed) -> bool {
        passed.iter().any(|&(object, _)| object.0 < self.given || self.heap.contains(object))
    }

    /// The result of a call that has only constants for arguments, and does nothing but return.
    fn evaluate(&mut self, inst: &Inst, builtin: Option<Builtin>, target: Option<GlobalId>) -> Option<Fact> {
        let (evaluator, target) = (self.model.evaluator, target.filter(|_| inst.ty != Type::VOID)?);
        let args = inst.args().iter().map(|&arg| self.of(arg));
        let args: SmallVec<[Fact; 4]> =
            args.clone().all(|it| it.exact().is_some()).then(|| args.collect())?;
        match builtin {
            Some(builtin) => evaluator.call_library(builtin, target, inst, &args),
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
                let pointer = store.tracked(self.of(*args.last()?))?;
                (pointer.offset == Offset::ZERO
                    && pointer.object.0 >= self.given
                    && !self.heap.contains(pointer.object))
                .then_some(())?;
                store.discard(pointer);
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
                    store
                        .tracked(target)
                        .into_iter()
                        .for_each(|it| self.fill(store, it, byte.map(|it| it as u8), length));
                }
                // The C functions return their destination.
                if inst.ty != Type::VOID && !model.evaluator.context.types.is_pointer(inst.ty) {
                    store.lose(target);
                } else if target.pointer().is_some() {
                    return Some(target);
                }
            }
            Builtin::Free if args.len() == 1 => {
                let pointer = store.tracked(self.of(args[0]))?;
                self.summary.touched.insert(pointer.object);
                store.discard(pointer);
            }
            Builtin::Inspect
                if args.iter().all(|&arg| is_pointer(arg) || self.of(arg).pointer().is_none()) => {}
            _ => return None,
        }
        Some(Fact::Varying)
    }

    fn fresh_object(&mut self, id: InstId, initially: Initially, store: &mut Store) -> Fact {
        let (inst, context) = (&self.body[id], self.model.evaluator.context);
        let Some(object) = self.allocate(id, 0, inst.ty, store) else { return Fact::Varying };
        self.heap.insert(object);
        let pointer = Pointer { object, offset: Offset::ZERO, nullable: true };
        if initially == Initially::Zero {
            // An allocator that takes an alignment too has only a part of its object zeroed here.
            let is_calloc =
                inst.named_callee(context).is_some_and(|callee| context.name_of(callee) == b"calloc");
            let factors = inst.args().iter().take(if is_calloc { 2 } else { 1 });
            let mut bytes = factors.map(|&arg| self.model.offsets.bytes(self.length(arg)));
            let total = bytes.try_fold(1, |total: i64, factor| Some(total * factor?));
            total
                .into_iter()
                .for_each(|total| self.fill(store, pointer, Some(0), self.model.offsets.of_bytes(total)));
        }
        Fact::Pointer(pointer)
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
                        Fact::Pointer(Pointer { object, offset: Offset::ZERO, nullable: false })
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
                (fact @ Fact::Pointer(_), _) => fact,
                (fact, _) => program.interesting(model.evaluator, callee, position, fact),
            };
            if fact != Fact::Varying {
                args.push((position, fact));
            }
        }
        self.record_escapes(store, LossKind::UnfollowedOperation);
        let described = EntryState::describe(model, store, &args);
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
        let own = |object: crate::solver::Object| passed[usize::from(object.0)];
        for &read in &summary.reads {
            match read {
                Read::Nullness(object) => self.note(own(object).0, Read::Nullness(own(object).0)),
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
        let mut index = FIRST_FRESH;
        let result = summary.apply(model, store, passed, |store| {
            index += 1;
            self.allocate(id, index, Type::PTR, store).inspect(|&object| _ = self.heap.insert(object))
        });
        if self.is_recording() {
            self.record_summary(summary, store);
        }
        result
    }

    /// A call whose callee's body says nothing, for the reason `why`.
    fn opaque(&mut self, inst: &Inst, callee: Option<GlobalId>, why: LossKind, store: &mut Store) -> Fact {
        let (model, evaluator) = (self.model, self.model.evaluator);
        let (context, attributes) = (evaluator.context, &evaluator.context.attributes);
        let declared =
            callee.and_then(|callee| context[callee].as_function()).map_or(&[][..], |it| &it.param_attrs);
        let passed = &inst.as_call().expect("only calls come here").arg_attrs;
        for (position, &arg) in inst.args().iter().enumerate().filter(|(_, arg)| arg.as_const().is_none()) {
            let Some(pointer) = store.tracked(self.of(arg)) else { continue };
            let promises = [passed[position], declared.get(position).copied().unwrap_or(Attrs::NONE)];
            let has = |kinds: &[AttrKind]| promises.iter().any(|&attrs| attributes.has_any(attrs, kinds));
            let keeps_nothing = |attrs| {
                let captures =
                    attributes.text(attrs, AttrKind::Captures).map(|text| context.symbols.get(text));
                captures.is_some_and(|text| memchr::memmem::find(text, b"provenance").is_none())
            };
            let is_lent =
                has(&[AttrKind::NoCapture, AttrKind::ByVal]) || promises.into_iter().any(keeps_nothing);
            if !is_lent || has(&[AttrKind::Returned]) {
                store.escape(pointer.object);
            } else if has(&[AttrKind::ReadOnly, AttrKind::ReadNone, AttrKind::ByVal]) {
                // The promises say nothing of the pointers that it loads from there.
                store.leak(model, pointer.object, None);
            } else {
                self.clobber(store, pointer, Offset::UNKNOWN);
                self.record_lent(store, pointer, why);
            }
        }
        self.record_escapes(store, why);
        let Some(intrinsic) = callee.and_then(|callee| evaluator.intrinsic(callee)) else {
            return Fact::Varying;
        };
        let args = inst.args().iter().map(|&arg| self.of(arg));
        let args: SmallVec<[Fact; 4]> =
            args.map(|fact| if fact.pointer().is_some() { Fact::Varying } else { fact }).collect();
        settled(evaluator.call_intrinsic(self.float_mode, intrinsic, inst, &args), &args)
    }
}
