//! Finds the slots whose address is used only to read, write, copy and fill at constant offsets.

use std::ops::Range;

use super::shape::{self, Part};
use crate::analysis::{Builtin, Builtins};
use crate::fold::{self, Folded};
use crate::ir::{BlockId, Body, CastOp, Const, Context, Inst, InstId, Op, Operator, Type, Value};
use crate::passes::promote::slots::is_plain_single_element;
use crate::support::Table;

/// Where a pointer points.
#[derive(Debug, Clone, Copy)]
pub(super) struct SlotAddress {
    pub(super) slot: u32,
    pub(super) offset: u32,
}

impl SlotAddress {
    pub(super) fn range(self, len: u64) -> Range<u64> {
        u64::from(self.offset)..u64::from(self.offset) + len
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

pub(super) enum Fate {
    Undecided,
    Stays,
    /// In order. What lies between the pieces is never read.
    Split(Vec<Part>),
}

pub(super) struct Candidate {
    pub(super) alloca: InstId,
    pub(super) ty: Type,
    pub(super) size: u64,
    pub(super) fate: Fate,
    /// Each scalar that is loaded or stored.
    pub(super) scalars: Vec<(Part, Direction)>,
    /// Each range that is set to one byte.
    pub(super) fills: Vec<(Range<u64>, u8)>,
    /// The ends of each access.
    pub(super) bounds: Vec<u64>,
    /// Indices into [`Candidates::copies`].
    pub(super) copies: Vec<(usize, Direction)>,
    pub(super) holds_address: bool,
    pub(super) holds_constant: bool,
}

impl Candidate {
    pub(super) fn pieces(&self) -> Option<&[Part]> {
        if let Fate::Split(pieces) = &self.fate { Some(pieces) } else { None }
    }
}

/// A `memcpy` or `memmove` with a slot at one end or both.
pub(super) struct Transfer {
    pub(super) from: Option<SlotAddress>,
    pub(super) to: Option<SlotAddress>,
    pub(super) len: u64,
    pub(super) reads_constant: bool,
    /// The scalars that are moved in its place, from its start. The end that is split first chooses them.
    pub(super) parts: Option<Vec<Part>>,
}

/// What an instruction does with the address of a slot.
#[derive(Debug, Clone, Copy)]
pub(super) enum Role {
    Birth(SlotAddress),
    /// A pointer into the slot, or a lifetime marker.
    Disposable(SlotAddress),
    Load(SlotAddress),
    Store(SlotAddress),
    Fill {
        place: SlotAddress,
        len: u64,
        byte: u8,
    },
    Copy(usize),
    Debug,
}

pub(super) struct Candidates {
    pub(super) slots: Vec<Candidate>,
    pub(super) copies: Vec<Transfer>,
    /// In program order.
    pub(super) users: Vec<(BlockId, InstId, Role)>,
    places: Table<InstId, Option<SlotAddress>>,
}

impl Candidates {
    /// `None` if every slot must stay.
    pub(super) fn find(context: &Context, builtins: &Builtins, body: &Body) -> Option<Self> {
        body.insts().find(|(_, inst)| matches!(inst.op, Op::Alloca { .. }))?;
        let mut found =
            Self { slots: Vec::new(), copies: Vec::new(), users: Vec::new(), places: body.inst_table(None) };
        // Most slots that are still there escape, so nothing is recorded until that is known.
        let mut undecided = found.find_places(context, body);
        for &block in body.blocks() {
            for (id, inst) in body.insts_in(block) {
                let builtin = builtins.of(context, inst);
                // Pieces that are stored to between the two returns could not be promoted.
                if builtin == Some(Builtin::ReturnsTwice) || undecided == 0 {
                    return None;
                }
                if found.places[id].is_none() && inst.operands.iter().all(|&it| found.place(it).is_none()) {
                    continue;
                }
                let role = found.role(context, body, id, builtin);
                found.users.extend(role.map(|role| (block, id, role)));
                let escaping = match role {
                    None => &inst.operands[..],
                    Some(Role::Store(_)) => &inst.operands[..1],
                    Some(_) => &[],
                };
                for &address in escaping {
                    let Some(place) = found.place(address) else { continue };
                    let fate = std::mem::replace(&mut found.slots[place.slot as usize].fate, Fate::Stays);
                    undecided -= usize::from(matches!(fate, Fate::Undecided));
                }
            }
        }
        for index in 0..found.users.len() {
            let (_, id, role) = found.users[index];
            found.record(context, body, &body[id], role);
        }
        Some(found)
    }

    pub(super) fn place(&self, value: Value) -> Option<SlotAddress> {
        self.places[value.as_inst()?]
    }

    pub(super) fn slot(&self, place: SlotAddress) -> &Candidate {
        &self.slots[place.slot as usize]
    }

    /// Returns the number of slots. A pointer that is written above its base is not followed, so the base escapes.
    fn find_places(&mut self, context: &Context, body: &Body) -> usize {
        for (id, inst) in body.insts() {
            self.places[id] = match inst.op {
                Op::Alloca { allocated, .. } if is_plain_single_element(context, inst) => {
                    shape::extent(context, allocated).map(|size| self.add_slot(id, allocated, size))
                }
                Op::Pure(Operator::Cast(CastOp::BitCast)) if context.types.is_pointer(inst.ty) => {
                    self.place(inst.operands[0])
                }
                Op::Pure(Operator::GetElementPtr { source }) => {
                    self.place(inst.operands[0]).and_then(|base| {
                        let (slot, indices) = (self.slot(base), &inst.operands[1..]);
                        let offset = shape::step(context, slot.ty, base.offset.into(), source, indices)?;
                        let is_inside = offset <= slot.size && context.types.is_pointer(inst.ty);
                        Some(SlotAddress {
                            offset: u32::try_from(offset).ok().filter(|_| is_inside)?,
                            ..base
                        })
                    })
                }
                _ => continue,
            };
        }
        self.slots.len()
    }

    fn add_slot(&mut self, alloca: InstId, ty: Type, size: u64) -> SlotAddress {
        self.slots.push(Candidate {
            alloca,
            ty,
            size,
            fate: Fate::Undecided,
            scalars: Vec::new(),
            fills: Vec::new(),
            bounds: Vec::new(),
            copies: Vec::new(),
            holds_address: false,
            holds_constant: false,
        });
        SlotAddress { slot: self.slots.len() as u32 - 1, offset: 0 }
    }

    /// `None` if every address among the operands escapes.
    fn role(&mut self, context: &Context, body: &Body, id: InstId, builtin: Option<Builtin>) -> Option<Role> {
        let inst = &body[id];
        match &inst.op {
            Op::Alloca { .. } => self.places[id].map(Role::Birth),
            Op::Pure(_) => self.places[id].map(Role::Disposable),
            Op::Load(_) if inst.is_plain_access() => self.place(inst.operands[0]).map(Role::Load),
            Op::Store(_) if inst.is_plain_access() => self.place(inst.operands[1]).map(Role::Store),
            Op::Debug(_) => Some(Role::Debug),
            Op::Call(call) if inst.ty == Type::VOID && !inst.is_terminator() && call.bundles.is_empty() => {
                self.role_of_call(context, body, builtin?, inst.args())
            }
            _ => None,
        }
    }

    fn role_of_call(
        &mut self,
        context: &Context,
        body: &Body,
        builtin: Builtin,
        args: &[Value],
    ) -> Option<Role> {
        let number = |value: Value| context.constants.as_int(value.as_const()?)?.to_u64();
        let (to, second, len) = match (builtin, args) {
            (Builtin::LifetimeMarker, &[address] | &[Value::Const(_), address]) => {
                return self.place(address).map(Role::Disposable);
            }
            (Builtin::Copy | Builtin::Fill, &[to, second, len, Value::Const(Const::FALSE)]) => {
                (to, second, len)
            }
            _ => return None,
        };
        let len =
            number(len).filter(|&len| context.layout.is_known() && (1..=u32::MAX.into()).contains(&len))?;
        if builtin == Builtin::Fill {
            return Some(Role::Fill { place: self.place(to)?, len, byte: number(second)?.try_into().ok()? });
        }
        if [to, second].iter().any(|&end| !context.types.is_pointer(body.type_of(context, end))) {
            return None;
        }
        let (from, reads_constant) = (self.place(second), points_into_constant(context, second));
        self.copies.push(Transfer { from, to: self.place(to), len, reads_constant, parts: None });
        Some(Role::Copy(self.copies.len() - 1))
    }

    fn record(&mut self, context: &Context, body: &Body, inst: &Inst, role: Role) {
        match role {
            Role::Birth(_) | Role::Disposable(_) | Role::Debug => {}
            Role::Load(place) => self.record_access(context, place, inst.ty, Direction::Read),
            Role::Store(place) => {
                let stored = inst.operands[0];
                self.record_access(context, place, body.type_of(context, stored), Direction::Write);
                let is_address = self.place(stored).is_some();
                let slot = &mut self.slots[place.slot as usize];
                slot.holds_address |= is_address;
                slot.holds_constant |= stored.as_const().is_some();
            }
            Role::Fill { place, len, byte } => {
                if let Some(slot) = self.bound(place, len) {
                    slot.fills.push((place.range(len), byte));
                }
            }
            Role::Copy(index) => {
                let Transfer { from, to, len, .. } = self.copies[index];
                for (end, direction) in [(from, Direction::Read), (to, Direction::Write)] {
                    if let Some(slot) = end.and_then(|place| self.bound(place, len)) {
                        slot.copies.push((index, direction));
                    }
                }
            }
        }
    }

    fn record_access(&mut self, context: &Context, place: SlotAddress, ty: Type, direction: Direction) {
        let (slot, offset) = (&mut self.slots[place.slot as usize], place.offset.into());
        if !matches!(slot.fate, Fate::Undecided) {
            return;
        }
        let scalars =
            shape::scalars(context, ty, offset).filter(|_| shape::can_access(context, slot.ty, offset, ty));
        match scalars.zip(shape::extent(context, ty)) {
            Some((scalars, len)) => {
                slot.scalars.extend(scalars.into_iter().map(|(part, _)| (part, direction)));
                self.bound(place, len);
            }
            None => slot.fate = Fate::Stays,
        }
    }

    /// Notes the ends of an access. `None` if the slot stays, as it does for an access that leaves it.
    fn bound(&mut self, place: SlotAddress, len: u64) -> Option<&mut Candidate> {
        let (slot, range) = (&mut self.slots[place.slot as usize], place.range(len));
        if range.end > slot.size {
            slot.fate = Fate::Stays;
        }
        matches!(slot.fate, Fate::Undecided).then(|| {
            slot.bounds.extend([range.start, range.end]);
            slot
        })
    }
}

fn points_into_constant(context: &Context, pointer: Value) -> bool {
    let Some(Folded::Value(pointer)) = pointer.as_const().map(|it| fold::canonical(context, it)) else {
        return false;
    };
    fold::address_of(context, pointer)
        .and_then(|address| context[address.base].as_variable())
        .is_some_and(|variable| variable.constant && variable.initializer.is_some())
}
