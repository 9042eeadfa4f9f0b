//! Finds the stack slots whose address does nothing but name them.

use std::ops::Index;

use crate::analysis::{Builtin, Builtins};
use crate::ir::{
    BlockId, Body, CastOp, Const, Context, DebugForm, Flags, Inst, InstId, LocalName, Op, Operator, Type,
    Value,
};
use crate::support::{Lists, SlotSet, Table};

/// An index into [`Slots`], in program order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SlotId(pub(super) u32);

pub(super) struct StackSlot {
    pub(super) alloca: InstId,
    pub(super) ty: Type,
    pub(super) name: LocalName,
    promotable: bool,
}

/// An instruction that goes when its slot is promoted.
#[derive(Debug, Clone, Copy)]
pub(super) struct Use {
    pub(super) inst: InstId,
    pub(super) block: BlockId,
    pub(super) kind: UseKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum UseKind {
    /// The `alloca` itself.
    Birth,
    Load,
    Store,
    /// The same address under another type.
    Cast,
    LifetimeMarker,
}

pub(super) struct Slots {
    slots: Vec<StackSlot>,
    /// The slot that an `alloca`, or a cast of one, points to.
    pointees: Table<InstId, Option<SlotId>>,
    uses: Lists<Use>,
    /// The debug records that name a slot, promoted or not.
    pub(super) debug_records: Vec<InstId>,
    /// The results that are used by more than debug records and stores to promoted slots.
    pub(super) needed: SlotSet<InstId>,
    /// Whether a promoted slot holds the address of another slot, which may be promotable next.
    pub(super) hold_addresses: bool,
}

impl Index<SlotId> for Slots {
    type Output = StackSlot;

    fn index(&self, slot: SlotId) -> &StackSlot {
        &self.slots[slot.0 as usize]
    }
}

impl Slots {
    /// `None` if no slot can be promoted.
    pub(super) fn find(context: &Context, builtins: &Builtins, body: &Body) -> Option<Self> {
        let (mut slots, mut casts) = (Vec::new(), Vec::new());
        body.insts().for_each(|(id, inst)| match inst.op {
            Op::Alloca { allocated, .. } if is_plain_single_element(context, inst) => {
                slots.push(StackSlot { alloca: id, ty: allocated, name: inst.name, promotable: true });
            }
            Op::Pure(_) => casts.extend(cast_alloca(context, body, inst).map(|alloca| (id, alloca))),
            _ => {}
        });
        if slots.is_empty() {
            return None;
        }
        let mut pointees = body.inst_table(None);
        for (index, slot) in (0..).zip(&slots) {
            pointees[slot.alloca] = Some(SlotId(index));
        }
        for (cast, alloca) in casts {
            pointees[cast] = pointees[alloca];
        }
        let mut scan = Scan {
            context,
            builtins,
            body,
            slots,
            pointees,
            uses: Vec::with_capacity(body.inst_count()),
            debug_records: Vec::new(),
            needed: body.inst_set(),
            second_returns: Vec::new(),
        };
        for &block in body.blocks() {
            for (id, inst) in body.insts_in(block) {
                scan.visit(block, id, inst);
            }
        }
        scan.finish()
    }

    pub(super) fn count(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn promoted(&self) -> impl Iterator<Item = (SlotId, &StackSlot)> {
        (0..).map(SlotId).zip(&self.slots).filter(|(_, slot)| slot.promotable)
    }

    /// In program order.
    pub(super) fn uses(&self, slot: SlotId) -> &[Use] {
        self.uses.get(slot.0 as usize)
    }

    /// The promoted slot that `value` is the address of.
    pub(super) fn at(&self, value: Value) -> Option<SlotId> {
        self.pointees[value.as_inst()?].filter(|&slot| self[slot].promotable)
    }

    pub(super) fn has_debug_intrinsics(&self, body: &Body) -> bool {
        self.debug_records.iter().map(|&record| &body[record]).any(|record| {
            matches!(&record.op, Op::Debug(info) if info.form != DebugForm::Record)
                && record.operands.iter().any(|&operand| self.at(operand).is_some())
        })
    }
}

fn is_constant(context: &Context, value: Value, expected: u64) -> bool {
    let number = |constant: Const| context.constants.as_int(constant)?.to_u64();
    value.as_const().and_then(number) == Some(expected)
}

pub(super) fn is_plain_single_element(context: &Context, alloca: &Inst) -> bool {
    !alloca.flags.intersects(Flags::INALLOCA | Flags::SWIFTERROR)
        && alloca.operands.iter().all(|&count| is_constant(context, count, 1))
}

/// The `alloca` whose address `inst` gives under another type.
fn cast_alloca(context: &Context, body: &Body, inst: &Inst) -> Option<InstId> {
    let keeps_address = matches!(
        inst.op,
        Op::Pure(Operator::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Operator::GetElementPtr { .. })
    );
    let base = inst.operands[0].as_inst().filter(|_| keeps_address)?;
    let is_alloca = matches!(body[base].op, Op::Alloca { .. });
    (is_alloca && inst.operands[1..].iter().all(|&index| is_constant(context, index, 0))).then_some(base)
}

struct Scan<'a> {
    context: &'a Context,
    builtins: &'a Builtins,
    body: &'a Body,
    slots: Vec<StackSlot>,
    pointees: Table<InstId, Option<SlotId>>,
    uses: Vec<(u32, Use)>,
    debug_records: Vec<InstId>,
    needed: SlotSet<InstId>,
    /// The first call in each block that may return twice.
    second_returns: Vec<(BlockId, InstId)>,
}

impl Scan<'_> {
    #[inline]
    fn pointee(&self, value: Value) -> Option<SlotId> {
        self.pointees[value.as_inst()?]
    }

    /// The slot that a load or store of `ty` covers exactly.
    #[inline]
    fn accessed(&self, inst: &Inst, pointer: Value, ty: impl FnOnce() -> Type) -> Option<SlotId> {
        self.pointee(pointer).filter(|id| {
            let slot = &self.slots[id.0 as usize];
            pointer == Value::Inst(slot.alloca)
                && inst.is_plain_access()
                && self.context.types.same(ty(), slot.ty)
        })
    }

    #[inline]
    fn visit(&mut self, block: BlockId, id: InstId, inst: &Inst) {
        let operands = &inst.operands[..];
        let found = match inst.op {
            Op::Load(_) => self.accessed(inst, operands[0], || inst.ty).map(|slot| (slot, UseKind::Load)),
            Op::Store(_) => {
                let ty = || self.body.type_of(self.context, operands[0]);
                self.accessed(inst, operands[1], ty).map(|slot| (slot, UseKind::Store))
            }
            Op::Alloca { .. } => self.pointees[id].map(|slot| (slot, UseKind::Birth)),
            Op::Pure(_) => self.pointees[id].map(|slot| (slot, UseKind::Cast)),
            Op::Debug(_) => {
                if operands.iter().any(|&operand| self.pointee(operand).is_some()) {
                    self.debug_records.push(id);
                }
                return;
            }
            Op::Call(_) => match self.builtins.of(self.context, inst) {
                Some(Builtin::LifetimeMarker) if inst.ty == Type::VOID && !inst.is_terminator() => {
                    let is_bare = operands.iter().filter(|operand| operand.as_const().is_none()).count() == 1;
                    let slot = inst.args().last().and_then(|&pointer| self.pointee(pointer));
                    slot.filter(|_| is_bare).map(|slot| (slot, UseKind::LifetimeMarker))
                }
                Some(Builtin::ReturnsTwice)
                    if self.second_returns.last().is_none_or(|last| last.0 != block) =>
                {
                    self.second_returns.push((block, id));
                    None
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((slot, kind)) = found {
            self.uses.push((slot.0, Use { inst: id, block, kind }));
            if kind == UseKind::Store {
                self.refuse(operands[0]);
            }
            return;
        }
        for &operand in operands {
            if let Value::Inst(used) = operand {
                self.needed.insert(used);
                self.refuse(operand);
            }
        }
    }

    #[inline]
    fn refuse(&mut self, address: Value) {
        if let Some(slot) = self.pointee(address) {
            self.slots[slot.0 as usize].promotable = false;
        }
    }

    /// A store after `setjmp` can reach its second return, along an edge that the CFG does not show.
    fn refuse_stores_between_returns(&mut self) {
        let body = self.body;
        let mut entered = body.block_set();
        let starts = self.second_returns.iter().map(|&(block, call)| {
            (block, body[block].insts.iter().position(|&inst| inst == call).expect("a call is in its block"))
        });
        let mut pending: Vec<_> = starts.collect();
        while let Some((block, start)) = pending.pop() {
            for (_, inst) in body.insts_in(block).skip(start) {
                if matches!(inst.op, Op::Store(_)) {
                    self.refuse(inst.operands[1]);
                }
            }
            pending.extend(body.successors(block).filter(|&next| entered.insert(next)).map(|next| (next, 0)));
        }
    }

    fn finish(mut self) -> Option<Slots> {
        if !self.second_returns.is_empty() {
            self.refuse_stores_between_returns();
        }
        if !self.slots.iter().any(|slot| slot.promotable) {
            return None;
        }
        let mut hold_addresses = false;
        for &(slot, store) in self.uses.iter().filter(|(_, found)| found.kind == UseKind::Store) {
            let Value::Inst(stored) = self.body[store.inst].operands[0] else { continue };
            if self.slots[slot as usize].promotable {
                hold_addresses |= self.pointees[stored].is_some();
            } else {
                self.needed.insert(stored);
            }
        }
        let Self { slots, pointees, uses, debug_records, needed, .. } = self;
        let uses = Lists::new(slots.len(), &uses);
        Some(Slots { slots, pointees, uses, debug_records, needed, hold_addresses })
    }
}
