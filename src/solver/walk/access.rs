//! What loads, stores and pointer arithmetic do with known objects.

use smallvec::SmallVec;

use super::Walk;
use crate::cost::limits::{self, Limit};
use crate::fold::{self, Folded};
use crate::ir::{CastOp, Const, ConstKind, Inst, Int, IntOp, IntPredicate, Op, Operator, Type, Value};
use crate::memory::{Offset, Span};
use crate::solver::Fact;
use crate::solver::evaluate::follows_first_operand;
use crate::solver::lattice::tracked_members;
use crate::solver::objects::{Field, LossKind, Object, Pointer, Read, Store};

impl Walk<'_, '_> {
    #[inline]
    pub(super) fn pure(&mut self, inst: &Inst, store: Option<&mut Store>) -> Fact {
        // Most operations are on values of which nothing is known.
        let is_unknown = |&value: &Value| value.as_const().is_none() && self.of(value) == Fact::Varying;
        if let (Op::Pure(operator), [first, rest @ ..]) = (&inst.op, &inst.operands[..])
            && follows_first_operand(*operator)
            && is_unknown(first)
            && rest.iter().all(|it| it.as_const().is_some() || is_unknown(it))
        {
            return Fact::Varying;
        }
        self.operate(inst, store)
    }

    fn operate(&mut self, inst: &Inst, store: Option<&mut Store>) -> Fact {
        let mut operands: SmallVec<[Fact; 4]> = inst.operands.iter().map(|&value| self.of(value)).collect();
        if operands.iter().any(|fact| fact.pointer().is_some()) {
            if let Some(fact) = self.on_pointers(inst, &operands) {
                return fact;
            }
            if let Some(store) = store {
                operands.iter().for_each(|&fact| store.lose(fact));
            }
            operands.iter_mut().filter(|it| it.pointer().is_some()).for_each(|it| *it = Fact::Varying);
        }
        settled(self.model.evaluator.operate(self.float_mode, inst, &operands), &operands)
    }

    /// `None` if the result may hold or reveal the address in a way that is not followed.
    fn on_pointers(&mut self, inst: &Inst, operands: &[Fact]) -> Option<Fact> {
        let Op::Pure(operator) = inst.op else { unreachable!("only pure operations come here") };
        let (model, context) = (self.model, self.model.evaluator.context);
        let int = |fact: &Fact| fact.exact().and_then(|constant| context.constants.as_int(constant));
        let moved = |pointer: Pointer, by| {
            Fact::Pointer(Pointer { offset: model.offsets.add(pointer.offset, by), ..pointer })
        };
        let is_plain =
            |ty| context.types.address_space(ty).is_none_or(|space| space == 0) && model.carries_pointers(ty);
        let first_type = || self.body.type_of(context, inst.operands[0]);
        Some(match (operator, operands) {
            _ if operands.contains(&Fact::Unreached) => Fact::Unreached,
            (Operator::GetElementPtr { source }, &[Fact::Pointer(base), ref indices @ ..])
                if context.types.is_pointer(inst.ty) && indices.iter().all(|it| it.pointer().is_none()) =>
            {
                let indices: Option<SmallVec<[&Int; 4]>> = indices.iter().map(int).collect();
                moved(
                    base,
                    indices.map_or(Offset::UNKNOWN, |indices| model.offsets.distance(source, &indices)),
                )
            }
            (Operator::Cast(CastOp::BitCast), &[fact]) if context.types.is_pointer(inst.ty) => fact,
            // Until the integer is used in some other way, no other code can learn the address.
            (Operator::Cast(CastOp::PtrToInt | CastOp::IntToPtr), &[fact])
                if is_plain(inst.ty) && is_plain(first_type()) =>
            {
                fact
            }
            // Languages that tag their pointers add a small number.
            (Operator::Int(op @ (IntOp::Add | IntOp::Sub)), &[Fact::Pointer(base), ref tag]) => {
                let tags = limits::POINTER_TAGS.get() as i64;
                let tag = int(tag)?.to_i64().filter(|tag| (-tags..tags).contains(tag))?;
                moved(base, model.offsets.of_bytes(if op == IntOp::Add { tag } else { -tag }))
            }
            (
                Operator::Select,
                &[Fact::Exact(Const::TRUE), chosen, _] | &[Fact::Exact(Const::FALSE), _, chosen],
            ) => chosen,
            (Operator::Select, &[_, Fact::Pointer(a), Fact::Pointer(b)]) if a.object == b.object => {
                model.evaluator.lattice.join(operands[1], operands[2])
            }
            // Equal addresses give no right to each other's object.
            (Operator::ICmp(predicate), &[a, b]) if context.types.is_pointer(first_type()) => {
                let is_null = |fact: Fact| {
                    fact.exact().is_some_and(|it| *context.constants.kind(it) == ConstKind::Null)
                };
                let tested = a.pointer().filter(|_| is_null(b)).or(b.pointer().filter(|_| is_null(a)));
                let tested =
                    tested.filter(|it| !it.nullable && it.offset == Offset::ZERO && is_plain(first_type()));
                match (tested, predicate) {
                    (Some(pointer), IntPredicate::Eq | IntPredicate::Ne) => {
                        self.note(pointer.object, Read::Nullness(pointer.object));
                        Fact::Exact((predicate == IntPredicate::Ne).into())
                    }
                    _ => Fact::Varying,
                }
            }
            _ => return None,
        })
    }

    pub(super) fn note(&mut self, object: Object, read: Read) {
        if object.0 < self.given {
            self.summary.note(read);
        }
    }

    #[inline]
    pub(super) fn load(&mut self, inst: &Inst, store: &mut Store) -> Fact {
        match self.of(inst.operands[0]) {
            Fact::Pointer(pointer) => self.read(store, pointer.object, pointer.offset, inst.ty),
            pointer => settled(self.model.evaluator.load(inst, pointer), &[pointer]),
        }
    }

    /// Recursion is bounded, as it goes only into aggregates that are small enough to track.
    fn read(&mut self, store: &mut Store, object: Object, offset: Offset, ty: Type) -> Fact {
        let (model, context) = (self.model, self.model.evaluator.context);
        if let Some(count) = tracked_members(context, ty) {
            let members = (0..count).map(|index| {
                let member = context.types.member(ty, index).expect("the index is in range");
                let fact = self.read(
                    store,
                    object,
                    model.offsets.add(offset, model.offsets.member(ty, index)),
                    member,
                );
                store.lose(fact);
                if fact.pointer().is_some() { Fact::Varying } else { fact }
            });
            return model.evaluator.lattice.aggregate(&members.collect());
        }
        let span = model.offsets.span(offset, model.offsets.size_of(ty));
        let fact = span.map_or(Fact::Varying, |span| store.read(model, object, span, ty));
        match (fact, span) {
            (Fact::Exact(_), Some(span)) => self.note(object, Read::Field { object, span, ty }),
            (Fact::Pointer(_), _) => {}
            _ => store.leak(model, object, span),
        }
        fact
    }

    pub(super) fn store(&mut self, inst: &Inst, store: &mut Store) {
        let [value, pointer] = inst.operands[..] else { unreachable!("a store has two operands") };
        let Some(pointer) = store.tracked(self.of(pointer)) else {
            return self.lose_operands(&[value], store);
        };
        let ty = self.body.type_of(self.model.evaluator.context, value);
        let span = self.clobber(store, pointer, self.model.offsets.size_of(ty));
        self.record_escapes(
            store,
            span.map_or(LossKind::WrittenAtUnknownOffset, |_| LossKind::Reinterpreted),
        );
        self.write(store, pointer.object, pointer.offset, ty, self.of(value));
        if span.is_none() {
            self.record_escapes(store, LossKind::StoredAtUnknownOffset);
        }
        self.record_write(store, pointer.object, span, LossKind::Overwritten);
    }

    /// Returns the span that was written, if it is known.
    pub(super) fn clobber(&mut self, store: &mut Store, pointer: Pointer, length: Offset) -> Option<Span> {
        let span = self.model.offsets.span(pointer.offset, length);
        self.summary.touched.insert(pointer.object);
        store.clobber(self.model, pointer.object, span);
        span
    }

    pub(super) fn write(&self, store: &mut Store, object: Object, offset: Offset, ty: Type, fact: Fact) {
        let (model, context) = (self.model, self.model.evaluator.context);
        match (fact, model.offsets.span(offset, model.offsets.size_of(ty))) {
            (_, None) => store.lose(fact),
            (Fact::Members(_), _) => {
                for index in 0..tracked_members(context, ty).unwrap_or(0) {
                    let member = context.types.member(ty, index).expect("the index is in range");
                    let offset = model.offsets.add(offset, model.offsets.member(ty, index));
                    self.write(
                        store,
                        object,
                        offset,
                        member,
                        model.evaluator.lattice.member(fact, index as usize),
                    );
                }
            }
            (_, Some(span)) => store.add(Field { object, span, fact }),
        }
    }

    pub(super) fn length(&self, value: Value) -> Offset {
        let constant = self.of(value).exact().or(value.as_const());
        constant.map_or(Offset::UNKNOWN, |constant| self.model.offsets.length(constant))
    }

    pub(super) fn fill(&mut self, store: &mut Store, target: Pointer, byte: Option<u8>, length: Offset) {
        let context = self.model.evaluator.context;
        let written = self.clobber(store, target, length);
        let (Some(span), Some(byte)) = (written, byte) else {
            return self.record_write(store, target.object, written, LossKind::Overwritten);
        };
        let bits = u64::from_ne_bytes([byte; 8]);
        let fields = self.chunks(target.object, span, limits::FILLED_BYTES, |_, bytes| {
            Some(context.int(Int::from_u64(8 * bytes as u32, bits)))
        });
        fields.into_iter().for_each(|field| store.add(field));
        self.record_write(store, target.object, written, LossKind::Limit(limits::FILLED_BYTES));
    }

    pub(super) fn copy(&mut self, store: &mut Store, target: Fact, source: Fact, length: Offset) {
        let (model, offsets) = (self.model, self.model.offsets);
        let target = store.tracked(target);
        let to = target.and_then(|target| Some((target.object, offsets.span(target.offset, length)?)));
        let mut copied = Vec::new();
        if let Some(source) = store.tracked(source) {
            let from = offsets.span(source.offset, length);
            for field in store.touched(model, source.object, from) {
                let moved = from.zip(to).and_then(|(from, (object, to))| {
                    let inside = self.within(field, from)?;
                    let span = offsets.moved(inside.span, offsets.subtract(to.start, from.start))?;
                    if let Fact::Exact(constant) = inside.fact {
                        let ty = model.evaluator.context.constants.ty(constant);
                        self.note(
                            source.object,
                            Read::Field { object: source.object, span: inside.span, ty },
                        );
                    }
                    Some(Field { object, span, fact: inside.fact })
                });
                match moved {
                    Some(moved) => copied.push(moved),
                    None => store.lose(field.fact),
                }
            }
        } else if let (Some((object, span)), Some(source)) = (to, source.exact()) {
            copied = self.copy_global(object, span, source);
        }
        let Some(target) = target else { return self.record_escapes(store, LossKind::StoredInUnknownMemory) };
        let span = self.clobber(store, target, length);
        copied.into_iter().for_each(|field| store.add(field));
        if self.is_recording() {
            let is_long =
                offsets.bytes(length).is_some_and(|bytes| bytes > limits::COPIED_BYTES.get() as i64);
            let is_cut = is_long && model.evaluator.is_data(source);
            let kind =
                if is_cut { LossKind::Limit(limits::COPIED_BYTES) } else { LossKind::CopiedFromUnknown };
            self.record_write(store, target.object, span, kind);
        }
    }

    /// The part of a field that lies in `span`.
    fn within(&self, field: Field, span: Span) -> Option<Field> {
        let offsets = self.model.offsets;
        if offsets.covers(span, field.span) {
            return Some(field);
        }
        let start = offsets.bytes(span.start)?.max(offsets.bytes(field.span.start)?);
        let end = offsets.bytes(span.end)?.min(offsets.bytes(field.span.end)?);
        field.part(self.model, offsets.span(offsets.of_bytes(start), offsets.of_bytes(end - start))?)
    }

    fn copy_global(&self, object: Object, span: Span, source: Const) -> Vec<Field> {
        let evaluator = self.model.evaluator;
        let context = evaluator.context;
        let address = fold::address_of(context, source)
            .filter(|it| evaluator.references.is_read_only(context, it.base));
        let Some((address, &fold::Offset::Bytes(start))) = address.as_ref().map(|it| (it, &it.offset)) else {
            return Vec::new();
        };
        self.chunks(object, span, limits::COPIED_BYTES, |at, bytes| {
            let address =
                fold::Address { base: address.base, offset: fold::Offset::Bytes(start.checked_add(at)?) };
            match fold::load(context, &address, context.types.int(8 * bytes as u32)) {
                Folded::Value(constant) => Some(constant),
                _ => None,
            }
        })
    }

    /// Covers a span with the widest aligned integers for which `value` has a constant.
    fn chunks(
        &self,
        object: Object,
        span: Span,
        most: Limit,
        value: impl Fn(i64, i64) -> Option<Const>,
    ) -> Vec<Field> {
        let offsets = self.model.offsets;
        let length = offsets
            .lanes(offsets.length_of(span))
            .into_iter()
            .min()
            .map_or(0, i64::from)
            .min(most.get() as i64);
        let (mut fields, mut at) = (Vec::new(), 0);
        while at < length {
            let mut sizes = [8, 4, 2, 1].into_iter().filter(|bytes| at % bytes == 0 && at + bytes <= length);
            let chunk = sizes.find_map(|bytes| {
                let span =
                    offsets.span(offsets.add(span.start, offsets.of_bytes(at)), offsets.of_bytes(bytes))?;
                Some((bytes, Field { object, span, fact: Fact::Exact(value(at, bytes)?) }))
            });
            at += chunk.map_or(1, |(bytes, _)| bytes);
            fields.extend(chunk.map(|(_, field)| field));
        }
        fields
    }
}

/// The sparse solver waits to see what becomes of an undefined operand. This one assumes the worst.
#[inline]
pub(super) fn settled(result: Fact, operands: &[Fact]) -> Fact {
    if result == Fact::Unreached && operands.contains(&Fact::Undefined) { Fact::Varying } else { result }
}
