//! What loads, stores and copies do with known objects.

use smallvec::SmallVec;

use super::pointers::settled;
use super::{Driver, Walk};
use crate::cost::limits::{self, Limit};
use crate::fold::{self, Folded};
use crate::ir::{Const, Inst, InstId, Int, Op, Operator, Type, TypeKind, Value};
use crate::memory::{Offset, Span};
use crate::solver::Fact;
use crate::solver::lattice::tracked_members;
use crate::solver::objects::{
    ContentsId, Field, LossKind, Nullness, Object, Pointer, Read, Store, Target, Writes,
};

impl Walk<'_, '_> {
    pub(super) fn note(&mut self, object: Object, read: Read) {
        if object.0 < self.given {
            self.summary.note(read);
        }
    }

    #[inline]
    pub(super) fn load(&mut self, id: InstId, inst: &Inst, store: &mut Store) -> Fact {
        let (model, program) = (self.model, self.summaries.program);
        match self.of(inst.operands[0]) {
            Fact::Varying => Fact::Varying,
            Fact::MayPoint(object, offset) => {
                store.leak(model, object, model.offsets.span(offset, model.offsets.size_of(inst.ty)));
                Fact::Varying
            }
            pointer if let Some(source) = self.source(pointer, store) => {
                pointer.pointer().into_iter().for_each(|pointer| store.confirm(pointer));
                self.read(store, source.object, source.offset, inst.ty)
            }
            _ if let Some((global, variable)) =
                program.variables.at(model.evaluator.context, inst.operands[0]) =>
            {
                let Some(object) = variable.is_cursor.then(|| self.allocate(id, 0, inst.ty, store)).flatten()
                else {
                    return program.held[global];
                };
                self.kinds.heap.insert(object);
                store.carve(model, object, global);
                self.report(Writes::Above(global));
                Fact::Pointer(Pointer::start_of(object, Nullness::Maybe))
            }
            pointer => settled(model.evaluator.load(inst, pointer), &[pointer]),
        }
    }

    /// Where the fields behind a pointer are kept.
    fn source(&self, pointer: Fact, store: &Store) -> Option<Pointer<Target>> {
        let source =
            self.model.address(pointer).filter(|_| self.summaries.program.follows_memory(self.function))?;
        let sealed = pointer.object().and_then(|object| store.sealed(object));
        Some(sealed.map_or(source, |contents| source.to(Target::Record(contents))))
    }

    /// Recursion is bounded, as it goes only into aggregates that are small enough to track.
    fn read(&mut self, store: &mut Store, source: Target, offset: Offset, ty: Type) -> Fact {
        let (model, context) = (self.model, self.model.evaluator.context);
        let lanes = self.lanes(ty);
        if let Some(count) = tracked_members(context, ty).or(lanes) {
            let members = (0..count).map(|index| {
                let member = context.types.member(ty, index).expect("the index is in range");
                let fact = self.read(
                    store,
                    source,
                    model.offsets.add(offset, model.offsets.member(ty, index)),
                    member,
                );
                store.lose(fact);
                store.view(model, fact)
            });
            let members: SmallVec<[Fact; 4]> = members.collect();
            if lanes.is_none() {
                return model.evaluator.lattice.aggregate(&members);
            }
            let constants: Option<SmallVec<[Const; 4]>> = members.iter().map(|lane| lane.exact()).collect();
            return constants
                .map_or(Fact::Varying, |lanes| Fact::Exact(fold::aggregate(context, ty, &lanes)));
        }
        let span = model.offsets.span(offset, model.offsets.size_of(ty));
        match (source, span) {
            (Target::Record(_), None) => Fact::Varying,
            (Target::Record(contents), Some(span)) => {
                self.read_finals(contents, Some(span));
                model.read_record(contents, span, ty)
            }
            (Target::Object(object), None) => {
                let pointers = store.touched(model, object, None).into_iter().map(|field| field.fact);
                let pointers: SmallVec<[Fact; 4]> =
                    pointers.filter(|fact| fact.object().is_some()).chain([Fact::Varying]).collect();
                store.merge(
                    model,
                    Fact::Varying,
                    pointers.iter().copied(),
                    if model.carries_pointers(ty) { self.given } else { 0 },
                )
            }
            (Target::Object(object), Some(span)) => {
                let fact = store.read(model, object, span, ty);
                match fact {
                    Fact::Exact(_) | Fact::Record(_) => self.note(object, Read::Field { object, span, ty }),
                    Fact::Pointer(_) => {}
                    _ => store.leak(model, object, Some(span)),
                }
                fact
            }
        }
    }

    fn read_finals(&mut self, contents: ContentsId, span: Option<Span>) -> SmallVec<[Field; 4]> {
        let fields = self.model.touched_in(contents, span);
        fields.iter().for_each(|field| self.summary.note(Read::of_final(field.span, field.fact)));
        fields
    }

    /// How many lanes a vector has, if LLVM may have made it of neighbouring fields.
    fn lanes(&self, ty: Type) -> Option<u64> {
        let types = &self.model.evaluator.context.types;
        let count = matches!(types.kind(ty), TypeKind::Vector { .. }).then(|| types.member_count(ty))??;
        let lane = types.member(ty, 0)?;
        (count <= limits::FIELDS_IN_A_VECTOR.get()
            && (types.is_pointer(lane) || matches!(types.int_width(lane), Some(32 | 64))))
        .then_some(count)
    }

    pub(super) fn store(&mut self, id: InstId, inst: &Inst, store: &mut Store) {
        let [value, pointer] = inst.operands[..] else { unreachable!("a store has two operands") };
        let (model, context) = (self.model, self.model.evaluator.context);
        let (mut fact, target) = (self.of(value), self.of(pointer));
        if let Some((global, variable)) = self.summaries.program.variables.at(context, pointer) {
            store.lose(fact);
            if variable.is_cursor && !store.move_cursor(model, global, fact.pointer()) {
                self.report(Writes::Anywhere);
            }
            return;
        }
        let ty = self.body.type_of(context, value);
        let was_private = store.tracked(target).is_some();
        let Some((pointer, span)) = self.overwrite(store, target, || model.offsets.size_of(ty)) else {
            return store.lose(fact);
        };
        store.confirm(pointer);
        if self.kinds.roots.contains(pointer.object) {
            // The collector may move the object, and then only its final fields are sure to be as they were.
            let record = store.view(model, fact);
            store.lose(std::mem::replace(
                &mut fact,
                if matches!(record, Fact::Record(_)) { record } else { Fact::Varying },
            ));
        }
        if was_private {
            self.record_escapes(
                store,
                span.map_or(LossKind::WrittenAtUnknownOffset, |_| LossKind::Reinterpreted),
            );
        }
        match self.inserted_lanes(id, value).filter(|_| fact == Fact::Varying) {
            Some(lanes) => self.write_members(store, pointer.object, pointer.offset, ty, lanes.into_iter()),
            None => self.write(store, pointer.object, pointer.offset, ty, fact),
        }
        if context.attachment(inst.attachments, crate::ir::FINAL_STORE).is_some() {
            let written =
                store.fields.iter_mut().filter(|it| it.object == pointer.object && Some(it.span) == span);
            written.for_each(|field| field.is_final = true);
        }
        if was_private {
            if span.is_none() {
                self.record_escapes(store, LossKind::StoredAtUnknownOffset);
            }
            self.record_write(store, pointer.object, span, LossKind::Overwritten);
        }
    }

    /// The lanes of a vector that is built in the block of the store, which therefore runs again when one of them rises.
    fn inserted_lanes(&self, store: InstId, mut vector: Value) -> Option<SmallVec<[Fact; 4]>> {
        let (context, uses) = (self.model.evaluator.context, &self.structure.uses);
        let count = self.lanes(self.body[vector.as_inst()?].ty).filter(|_| self.driver != Driver::Stepper)?;
        let mut lanes: SmallVec<[Option<Fact>; 4]> = smallvec::smallvec![None; count as usize];
        while let Value::Inst(id) = vector
            && self.body[id].op == Op::Pure(Operator::InsertElement)
            && uses.block_of(id) == uses.block_of(store)
        {
            let [rest, lane, index] = self.body[id].operands[..] else { return None };
            let slot = lanes.get_mut(context.constants.as_int(index.as_const()?)?.to_u64()? as usize)?;
            slot.is_none().then_some(())?;
            (*slot, vector) = (Some(self.of(lane)), rest);
        }
        let rest = vector.as_const().and_then(|rest| self.model.evaluator.constant(rest).exact());
        let of_rest = |index| {
            rest.map_or(Fact::Varying, |rest| {
                self.model.evaluator.lattice.of_folded(context, fold::member(context, rest, index))
            })
        };
        Some((0..).zip(lanes).map(|(index, lane)| lane.unwrap_or_else(|| of_rest(index))).collect())
    }

    /// Takes in a write of something unknown. Returns the pointer and the span if what is written may then be noted.
    pub(super) fn overwrite(
        &mut self,
        store: &mut Store,
        target: Fact,
        length: impl Fn() -> Offset,
    ) -> Option<(Pointer, Option<Span>)> {
        match target {
            Fact::Pointer(pointer) if !store.escaped.contains(pointer.object) => {
                return Some((pointer, self.clobber(store, pointer, length())));
            }
            Fact::Pointer(pointer)
                if !self.kinds.anonymous.contains(pointer.object)
                    && store.sealed(pointer.object).is_none()
                    && self.summaries.program.follows_memory(self.function) =>
            {
                let span = self.clobber(store, pointer, length());
                let writes = store.write_exposed(self.model, pointer.object, span);
                // A caller's arena may lie in an object that it has given.
                self.report(if pointer.object.0 < self.given { Writes::Anywhere } else { writes });
                return (writes != Writes::Anywhere).then_some((pointer, span));
            }
            Fact::MayPoint(object, offset) => {
                self.clobber(
                    store,
                    Pointer { offset, ..Pointer::start_of(object, Nullness::Maybe) },
                    length(),
                );
            }
            _ => {}
        }
        self.write_anywhere(store);
        None
    }

    /// Returns the span that was written, if it is known.
    pub(super) fn clobber(&mut self, store: &mut Store, pointer: Pointer, length: Offset) -> Option<Span> {
        let span = self.model.offsets.span(pointer.offset, length);
        self.summary.touched.insert(pointer.object);
        store.clobber(self.model, pointer.object, span);
        span
    }

    pub(super) fn write(&self, store: &mut Store, object: Object, offset: Offset, ty: Type, fact: Fact) {
        let (model, context, lattice) =
            (self.model, self.model.evaluator.context, self.model.evaluator.lattice);
        match (fact, model.offsets.span(offset, model.offsets.size_of(ty))) {
            (_, None) => store.lose(fact),
            (Fact::Members(_), _) => {
                self.write_members(store, object, offset, ty, lattice.members(fact).iter().copied())
            }
            (Fact::Exact(vector), _) if let Some(count) = self.lanes(ty) => {
                let lanes =
                    (0..count).map(|index| lattice.of_folded(context, fold::member(context, vector, index)));
                self.write_members(store, object, offset, ty, lanes);
            }
            (Fact::Pointer(to), Some(span)) if store.sealed(to.object).is_some() => {
                store.add(Field::new(object, span, store.view(model, fact)));
            }
            (_, Some(span)) => store.add(Field::new(object, span, fact)),
        }
    }

    fn write_members(
        &self,
        store: &mut Store,
        object: Object,
        offset: Offset,
        ty: Type,
        members: impl Iterator<Item = Fact>,
    ) {
        let (offsets, types) = (self.model.offsets, &self.model.evaluator.context.types);
        for (index, fact) in (0..).zip(members) {
            let member = types.member(ty, index).expect("a fact has the members of its type");
            self.write(store, object, offsets.add(offset, offsets.member(ty, index)), member, fact);
        }
    }

    pub(super) fn length(&self, value: Value) -> Offset {
        let constant = self.of(value).exact().or(value.as_const());
        constant.map_or(Offset::UNKNOWN, |constant| self.model.offsets.length(constant))
    }

    pub(super) fn fill(&mut self, store: &mut Store, target: Fact, byte: Option<u8>, length: Offset) {
        let context = self.model.evaluator.context;
        let Some((target, written)) = self.overwrite(store, target, || length) else { return };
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
        let to = target.pointer().filter(|to| !self.kinds.roots.contains(to.object));
        let to = to.and_then(|target| Some((target.object, offsets.span(target.offset, length)?)));
        let mut copied = Vec::new();
        if let Some(source) = self.source(source, store) {
            let from = offsets.span(source.offset, length);
            let fields = match source.object {
                Target::Object(object) => store.touched(model, object, from),
                Target::Record(contents) if to.is_some() => self.read_finals(contents, from),
                Target::Record(_) => SmallVec::new(),
            };
            for field in fields {
                let moved = from.zip(to).and_then(|(from, (object, to))| {
                    let inside = self.within(field, from)?;
                    let span = offsets.moved(inside.span, offsets.subtract(to.start, from.start))?;
                    if let (Target::Object(object), None) = (source.object, inside.fact.pointer()) {
                        let ty = inside
                            .fact
                            .exact()
                            .map_or(Type::PTR, |it| model.evaluator.context.constants.ty(it));
                        self.note(object, Read::Field { object, span: inside.span, ty });
                    }
                    Some(Field::new(object, span, inside.fact))
                });
                match moved {
                    Some(moved) => copied.push(moved),
                    None => store.lose(field.fact),
                }
            }
        } else if let (Some((object, span)), Some(source)) = (to, source.exact()) {
            copied = self.copy_global(object, span, source);
        } else {
            store.lose(source);
        }
        let was_private = store.tracked(target).is_some();
        let Some((target, span)) = self.overwrite(store, target, || length) else {
            copied.into_iter().for_each(|field| store.lose(field.fact));
            return self.record_escapes(store, LossKind::StoredInUnknownMemory);
        };
        copied.into_iter().for_each(|field| store.add(field));
        if !was_private {
            self.record_escapes(store, LossKind::StoredInUnknownMemory);
        }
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
                Some((bytes, Field::new(object, span, Fact::Exact(value(at, bytes)?))))
            });
            at += chunk.map_or(1, |(bytes, _)| bytes);
            fields.extend(chunk.map(|(_, field)| field));
        }
        fields
    }
}
