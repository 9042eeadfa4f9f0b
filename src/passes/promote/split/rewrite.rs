//! Replaces the accesses to split slots with accesses to their pieces.

use std::ops::Range;

use itertools::Itertools;

use super::candidates::{Candidates, Role, SlotAddress, Transfer};
use super::fragments;
use super::pieces::{moved_to, within};
use super::shape::{self, Part, Path};
use crate::ir::{
    Access, Align, Attribute, Attrs, Body, ByteOrder, CastOp, Context, Flags, Inst, InstId, Int, IntOp,
    Metadata, Op, Operands, Operator, Type, Value,
};

pub(super) fn run(context: &Context, body: &mut Body, candidates: &Candidates) {
    let allocas = candidates.slots.iter().map(|slot| {
        let space = context.types.address_space(body[slot.alloca].ty).expect("an alloca gives a pointer");
        let create = |piece: &Part| {
            let op = Op::Alloca { allocated: piece.ty, align: None };
            body.create_inst(Inst::new(op, context.pointer_to(piece.ty, space), Operands::new()))
        };
        slot.pieces().unwrap_or_default().iter().map(create).collect_vec()
    });
    let allocas = allocas.collect_vec();
    let mut writer = Writer {
        context,
        body,
        candidates,
        allocas: &allocas,
        written: Vec::new(),
        doomed: Vec::new(),
        location: None,
    };
    for users in candidates.users.chunk_by(|a, b| a.0 == b.0) {
        let block = users[0].0;
        let mut users = users.iter().peekable();
        for id in std::mem::take(&mut writer.body.block_mut(block).insts) {
            if let Some(&(_, _, role)) = users.next_if(|user| user.1 == id) {
                writer.location = writer.body[id].location;
                writer.replace(id, role);
            }
            writer.written.push(id);
        }
        writer.body.block_mut(block).insts = std::mem::take(&mut writer.written);
    }
    let mut doomed = writer.body.inst_set();
    writer.doomed.iter().for_each(|&inst| _ = doomed.insert(inst));
    body.retain_insts(|inst, _| !doomed.contains(inst));
}

/// The pieces of a split slot, and the `alloca` of each.
#[derive(Clone, Copy)]
struct Pieces<'a> {
    parts: &'a [Part],
    allocas: &'a [InstId],
}

impl<'a> Pieces<'a> {
    fn within(self, range: &Range<u64>) -> impl Iterator<Item = (&'a Part, Value)> + use<'a> {
        within(self.parts, range).map(move |index| (&self.parts[index], Value::Inst(self.allocas[index])))
    }
}

struct Writer<'a> {
    context: &'a Context,
    body: &'a mut Body,
    candidates: &'a Candidates,
    allocas: &'a [Vec<InstId>],
    /// The current block so far.
    written: Vec<InstId>,
    doomed: Vec<InstId>,
    /// That of the instruction being replaced.
    location: Option<Metadata>,
}

impl<'a> Writer<'a> {
    /// `None` if the slot stays.
    fn pieces(&self, place: SlotAddress) -> Option<Pieces<'a>> {
        Some(Pieces {
            parts: self.candidates.slot(place).pieces()?,
            allocas: &self.allocas[place.slot as usize],
        })
    }

    /// Writes what takes the place of an instruction. `None` if it stays.
    fn replace(&mut self, id: InstId, role: Role) -> Option<()> {
        let mut doomed = id;
        match role {
            Role::Birth(place) => self.written.extend(self.pieces(place)?.allocas),
            Role::Disposable(place) => _ = self.pieces(place)?,
            Role::Load(place) => {
                let value = self.load(self.pieces(place)?, place, self.body[id].ty);
                // The load becomes the last instruction that was written for it, and so keeps its users.
                doomed = value.as_inst().expect("a load has some scalar");
                *self.body.inst_mut(id) = Inst { name: self.body[id].name, ..self.body[doomed].clone() };
            }
            Role::Store(place) => self.store(self.pieces(place)?, place, self.body[id].operands[0]),
            Role::Fill { place, len, byte } => self.fill(self.pieces(place)?, &place.range(len), byte),
            Role::Copy(index) => {
                let copy = &self.candidates.copies[index];
                self.copy(id, copy, copy.parts.as_ref()?);
            }
            Role::Debug => self.describe(id)?,
        }
        self.doomed.push(doomed);
        Some(())
    }

    fn load(&mut self, pieces: Pieces, place: SlotAddress, ty: Type) -> Value {
        let mut whole = Value::Const(self.context.undef(ty));
        for (part, path) in self.scalars(ty, place) {
            let scalar = self.read(pieces, &part);
            whole = match path.is_empty() {
                true => scalar,
                false => self.member_op(Operator::InsertValue, ty, &[whole, scalar], &path),
            };
        }
        whole
    }

    fn store(&mut self, pieces: Pieces, place: SlotAddress, whole: Value) {
        let ty = self.body.type_of(self.context, whole);
        let (parts, paths): (Vec<_>, Vec<_>) = self.scalars(ty, place).unzip();
        for (part, path) in parts.iter().zip(paths) {
            let scalar = match path.is_empty() {
                true => whole,
                false => self.member_op(Operator::ExtractValue, part.ty, &[whole], &path),
            };
            self.write(pieces, part, scalar);
        }
        let len = shape::extent(self.context, ty).expect("a split slot's accesses have a size");
        self.undefine_rest(pieces, &place.range(len), &parts);
    }

    fn scalars(&self, ty: Type, place: SlotAddress) -> impl Iterator<Item = (Part, Path)> + use<> {
        let scalars = shape::scalars(self.context, ty, place.offset.into());
        scalars.expect("a split slot's accesses are small").into_iter()
    }

    fn fill(&mut self, pieces: Pieces, range: &Range<u64>, byte: u8) {
        for (piece, alloca) in pieces.within(range) {
            let value = match self.context.types.int_width(piece.ty) {
                Some(width) => self.context.int(Int::from_u64(width, u64::from_ne_bytes([byte; 8]))),
                None => self.context.zero(piece.ty),
            };
            self.emit(Op::Store(Access::default()), Type::VOID, &[Value::Const(value), alloca]);
        }
    }

    fn copy(&mut self, call: InstId, copy: &Transfer, parts: &[Part]) {
        let split = |end: Option<SlotAddress>| end.and_then(|place| Some((self.pieces(place)?, place)));
        let (from, to) = (split(copy.from), split(copy.to));
        for part in parts {
            let value = match from {
                Some((pieces, place)) => self.read(pieces, &moved_to(part, place)),
                None => {
                    let (pointer, access) = self.address_in_argument(call, 1, part);
                    self.emit(Op::Load(access), part.ty, &[pointer])
                }
            };
            match to {
                Some((pieces, place)) => self.write(pieces, &moved_to(part, place), value),
                None => {
                    let (pointer, access) = self.address_in_argument(call, 0, part);
                    self.emit(Op::Store(access), Type::VOID, &[value, pointer]);
                }
            }
        }
        if let Some((pieces, place)) = to {
            let parts = parts.iter().map(|part| moved_to(part, place)).collect_vec();
            self.undefine_rest(pieces, &place.range(copy.len), &parts);
        }
    }

    /// What a write to `range` leaves beside `parts` is padding, or is read only by a debugger.
    fn undefine_rest(&mut self, pieces: Pieces, range: &Range<u64>, parts: &[Part]) {
        for (piece, alloca) in pieces.within(range) {
            if !parts.iter().any(|part| part.range.contains(&piece.range.start)) {
                let undef = Value::Const(self.context.undef(piece.ty));
                self.emit(Op::Store(Access::default()), Type::VOID, &[undef, alloca]);
            }
        }
    }

    /// `None` if the record stays.
    fn describe(&mut self, record: InstId) -> Option<()> {
        let split = |value: Value| self.candidates.place(value).and_then(|it| Some((it, self.pieces(it)?)));
        let addresses = self.body[record].operands.iter().map(|&operand| split(operand)).collect_vec();
        if let Some(&Some((place, pieces))) = addresses.last()
            && fragments::gives_address(&self.body[record])
        {
            let records =
                fragments::of(self.context, self.body, record, self.candidates.slot(place), place.offset);
            for (record, &alloca) in records.into_iter().zip(pieces.allocas) {
                let record = Inst { operands: [Value::Inst(alloca)][..].into(), ..record };
                self.written.push(self.body.create_inst(record));
            }
            return Some(());
        }
        for position in addresses.iter().positions(Option::is_some) {
            let ty = self.body.type_of(self.context, self.body[record].operands[position]);
            self.body.inst_mut(record).operands[position] = Value::Const(self.context.undef(ty));
        }
        None
    }
}

/// Scalars.
impl Writer<'_> {
    fn read(&mut self, pieces: Pieces, part: &Part) -> Value {
        let mut merged = None;
        for (piece, alloca) in pieces.within(&part.range) {
            let value = self.emit(Op::Load(Access::default()), piece.ty, &[alloca]);
            if piece.range == part.range {
                return self.bitcast(value, part.ty);
            }
            let (bits, wide) = (self.bitcast(value, self.integer(piece)), self.integer(part));
            let widened = self.emit(Op::Pure(Operator::Cast(CastOp::ZExt)), wide, &[bits]);
            let placed = self.shift(IntOp::Shl, widened, part, piece);
            merged = Some(match merged {
                Some(others) => self.emit(Op::Pure(Operator::Int(IntOp::Or)), wide, &[others, placed]),
                None => placed,
            });
        }
        self.bitcast(merged.expect("what is accessed has pieces"), part.ty)
    }

    fn write(&mut self, pieces: Pieces, part: &Part, mut value: Value) {
        for (piece, alloca) in pieces.within(&part.range) {
            let mut share = value;
            if piece.range != part.range {
                value = self.bitcast(value, self.integer(part));
                let lowered = self.shift(IntOp::LShr, value, part, piece);
                share = self.emit(Op::Pure(Operator::Cast(CastOp::Trunc)), self.integer(piece), &[lowered]);
            }
            let share = self.bitcast(share, piece.ty);
            self.emit(Op::Store(Access::default()), Type::VOID, &[share, alloca]);
        }
    }

    fn integer(&self, part: &Part) -> Type {
        self.context.types.int(bit_count(&part.range))
    }

    /// Shifts by as many bits as `whole` has below those of `piece`.
    fn shift(&mut self, op: IntOp, value: Value, whole: &Part, piece: &Part) -> Value {
        let below = match self.context.layout.byte_order().expect("only a layout lets an access span pieces")
        {
            ByteOrder::Little => whole.range.start..piece.range.start,
            ByteOrder::Big => piece.range.end..whole.range.end,
        };
        if below.is_empty() {
            return value;
        }
        let amount = self.context.int(Int::from_u64(bit_count(&whole.range), bit_count(&below).into()));
        self.emit(Op::Pure(Operator::Int(op)), self.integer(whole), &[value, Value::Const(amount)])
    }

    /// A pointer to a part of what a copy's argument points to.
    fn address_in_argument(&mut self, call: InstId, position: usize, part: &Part) -> (Value, Access) {
        let (context, offset) = (self.context, part.range.start);
        let attrs = self.body[call].as_call().expect("a copy is a call").arg_attrs[position];
        let mut pointer = self.body[call].args()[position];
        let space =
            context.types.address_space(self.body.type_of(context, pointer)).expect("an end is a pointer");
        if offset > 0 {
            let (ty, op) =
                (context.pointer_to(Type::I8, space), Operator::GetElementPtr { source: Type::I8 });
            let operands = [self.bitcast(pointer, ty), Value::Const(context.int(Int::from_u64(64, offset)))];
            pointer = self.add(Inst { flags: Flags::INBOUNDS, ..Inst::new(Op::Pure(op), ty, &operands[..]) });
        }
        let align = Align::from_bytes(1 << (promised_alignment(context, attrs) | offset).trailing_zeros());
        (self.bitcast(pointer, context.pointer_to(part.ty, space)), Access { align, ..Access::default() })
    }

    fn member_op(&mut self, operator: Operator, ty: Type, values: &[Value], path: &Path) -> Value {
        let indices =
            path.iter().map(|&index| Value::Const(self.context.int(Int::from_u64(32, index.into()))));
        self.add(Inst::new(
            Op::Pure(operator),
            ty,
            values.iter().copied().chain(indices).collect::<Operands>(),
        ))
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        match self.body.type_of(self.context, value) == ty {
            true => value,
            false => self.emit(Op::Pure(Operator::Cast(CastOp::BitCast)), ty, &[value]),
        }
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.add(Inst::new(op, ty, operands))
    }

    fn add(&mut self, inst: Inst) -> Value {
        let id = self.body.create_inst(Inst { location: self.location, ..inst });
        self.written.push(id);
        Value::Inst(id)
    }
}

fn bit_count(bytes: &Range<u64>) -> u32 {
    (bytes.end - bytes.start) as u32 * 8
}

/// The `N` of `align N`, or else 1.
fn promised_alignment(context: &Context, attrs: Attrs) -> u64 {
    let alignment = |attribute: &Attribute| {
        let &Attribute::Single { text, .. } = attribute else { return None };
        let number = str::from_utf8(context.symbols.get(text)).ok()?.strip_prefix("align")?;
        number.trim_matches([' ', '(', ')']).parse().ok().filter(|bytes: &u64| bytes.is_power_of_two())
    };
    context.attributes.get(attrs).iter().filter_map(alignment).min().unwrap_or(1)
}
