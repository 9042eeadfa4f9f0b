//! Works out what each load of a promoted slot reads, and which phis that takes.
//!
//! Each slot is solved alone, and never by a walk over the blocks: its stores and their iterated
//! dominance frontier cut the dominator tree's preorder into stretches that end with one value each.
//! A phi is made only when a load or another phi asks for it. An `alloca` counts as a store of
//! `undef`, so every load has a store that dominates it, and a slot in a loop starts afresh.

use std::ops::Range;

use super::slots::{SlotId, Slots, UseKind};
use crate::analysis::{Cfg, Dominators, Frontiers};
use crate::ir::{BlockId, Body, Context, InstId, Value};
use crate::support::Table;

/// What a slot holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Held {
    Value(Value),
    /// A phi that is not yet in the body.
    Phi(u32),
}

pub(super) struct Phi {
    pub(super) slot: SlotId,
    pub(super) block: BlockId,
    /// A part of [`Values::incoming`]. An edge that cannot be reached brings the phi itself.
    edges: Range<usize>,
    /// Set if the phi is trivial.
    same_as: Option<Held>,
}

pub(super) struct Values {
    /// For each load, what it reads, which may be another load. A slot's address becomes `undef`.
    replacements: Table<InstId, Option<Held>>,
    /// Ordered by slot.
    phis: Vec<Phi>,
    incoming: Vec<Held>,
    /// The loads that may read a phi, and whose result is needed.
    needed_loads: Vec<InstId>,
}

impl Values {
    pub(super) fn solve(
        context: &Context,
        body: &Body,
        cfg: &Cfg,
        dominators: &Dominators,
        slots: &Slots,
    ) -> Self {
        let replacements = body.inst_table(None);
        let mut solver = Solver {
            body,
            cfg,
            dominators,
            values: Self {
                replacements,
                phis: Vec::new(),
                incoming: Vec::new(),
                needed_loads: Vec::with_capacity(body.inst_count() / 3),
            },
            frontiers: None,
            joins: body.block_table(None),
            definitions: Vec::new(),
            exposed: Vec::new(),
            stretches: Vec::new(),
            open: Vec::new(),
            blocks: Vec::new(),
        };
        for (slot, _) in slots.promoted() {
            solver.solve_within_blocks(context, slots, slot);
            if !solver.exposed.is_empty() {
                solver.solve_across_blocks(slot);
            }
        }
        // Only debug records can still name an address.
        for operand in slots.debug_records.iter().flat_map(|&record| &body[record].operands) {
            if let (Value::Inst(address), Some(_)) = (*operand, slots.at(*operand)) {
                let unknown = Value::Const(context.undef(body[address].ty));
                solver.values.replacements[address] = Some(Held::Value(unknown));
            }
        }
        solver.values.remove_trivial_phis();
        solver.values
    }

    pub(super) fn phi_count(&self) -> usize {
        self.phis.len()
    }

    pub(super) fn phi(&self, phi: usize) -> &Phi {
        &self.phis[phi]
    }

    /// One for each of [`Cfg::predecessors`].
    pub(super) fn incoming(&self, phi: usize) -> &[Held] {
        &self.incoming[self.phis[phi].edges.clone()]
    }

    #[inline]
    fn link(&mut self, held: Held) -> Option<&mut Held> {
        match held {
            Held::Value(value) => self.replacements[value.as_inst()?].as_mut(),
            Held::Phi(phi) => self.phis[phi as usize].same_as.as_mut(),
        }
    }

    /// Looks through promoted loads and trivial phis.
    #[inline]
    pub(super) fn resolve(&mut self, mut held: Held) -> Held {
        let Some(&mut first) = self.link(held) else { return held };
        let Some(&mut mut end) = self.link(first) else { return first };
        while let Some(&mut next) = self.link(end) {
            end = next;
        }
        while let Some(link) = self.link(held) {
            held = std::mem::replace(link, end);
        }
        end
    }

    /// A phi is trivial if it merges one value with itself. `undef` counts as a value of its own,
    /// since the other may be poison.
    fn remove_trivial_phis(&mut self) {
        let count = self.phis.len();
        // The edges before a phi's cursor are known to bring its witness or itself.
        let mut progress: Vec<(usize, Option<Held>)> =
            self.phis.iter().map(|phi| (phi.edges.start, None)).collect();
        // A phi that merges two values waits for either to be replaced, in linked lists.
        let mut first_waiting: Vec<Option<usize>> = vec![None; count];
        let mut waiting: Vec<(usize, Option<usize>)> = Vec::new();
        let mut is_pending = vec![true; count];
        let mut pending: Vec<usize> = (0..count).collect();
        while let Some(phi) = pending.pop() {
            is_pending[phi] = false;
            let itself = Held::Phi(phi as u32);
            let (cursor, witness) = &mut progress[phi];
            *witness = witness.map(|held| self.resolve(held)).filter(|&held| held != itself);
            let mut rival = None;
            while *cursor < self.phis[phi].edges.end {
                let held = self.resolve(self.incoming[*cursor]);
                if held != itself && *witness.get_or_insert(held) != held {
                    rival = Some(held);
                    break;
                }
                *cursor += 1;
            }
            if rival.is_some() {
                for held in [*witness, rival] {
                    if let Some(Held::Phi(awaited)) = held {
                        waiting.push((phi, first_waiting[awaited as usize].replace(waiting.len())));
                    }
                }
                continue;
            }
            self.phis[phi].same_as = Some(witness.expect("a value enters each reachable cycle of phis"));
            let mut next = first_waiting[phi].take();
            while let Some(entry) = next {
                let waiter;
                (waiter, next) = waiting[entry];
                if self.phis[waiter].same_as.is_none() && !std::mem::replace(&mut is_pending[waiter], true) {
                    pending.push(waiter);
                }
            }
        }
    }

    /// The phis that some instruction needs, ordered by slot.
    pub(super) fn live_phis(&mut self) -> Vec<usize> {
        if self.phis.is_empty() {
            return Vec::new();
        }
        let mut is_live = vec![false; self.phis.len()];
        let mut pending: Vec<_> =
            self.needed_loads.iter().map(|&load| Held::Value(Value::Inst(load))).collect();
        while let Some(held) = pending.pop() {
            if let Held::Phi(phi) = self.resolve(held)
                && !std::mem::replace(&mut is_live[phi as usize], true)
            {
                pending.extend(self.incoming(phi as usize));
            }
        }
        (0..self.phis.len()).filter(|&phi| is_live[phi]).collect()
    }
}

/// A block that gives the slot a new value.
#[derive(Debug, Clone, Copy)]
struct Definition {
    block: BlockId,
    /// The block's last store; `None` stands for the phi at its start.
    stored: Option<Value>,
}

/// A block where the values of a slot may meet.
#[derive(Debug, Clone, Copy)]
struct Join {
    slot: SlotId,
    phi: Option<u32>,
}

struct Solver<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    values: Values,
    frontiers: Option<Frontiers>,
    joins: Table<BlockId, Option<Join>>,
    /// Those of the current slot.
    definitions: Vec<Definition>,
    /// The current slot's loads that no store precedes in their block.
    exposed: Vec<(InstId, BlockId)>,
    /// From each of these places in the preorder on, the nearest definition that dominates.
    stretches: Vec<(u32, Option<Definition>)>,
    /// Scratch space: the definitions that dominate a place, each with the end of its subtree.
    open: Vec<(u32, Definition)>,
    /// Scratch space.
    blocks: Vec<BlockId>,
}

impl Solver<'_> {
    fn solve_within_blocks(&mut self, context: &Context, slots: &Slots, slot: SlotId) {
        self.definitions.clear();
        self.exposed.clear();
        let undef = || Value::Const(context.undef(slots[slot].ty));
        for found in slots.uses(slot) {
            let (inst, block) = (found.inst, found.block);
            let in_block = self.definitions.last_mut().filter(|last| last.block == block);
            // Code that cannot be reached may use a value before its definition, so it is not followed.
            let is_reachable = self.cfg.is_reachable(block);
            let stored = match found.kind {
                UseKind::Load if !is_reachable => {
                    self.values.replacements[inst] = Some(Held::Value(undef()));
                    continue;
                }
                UseKind::Load => {
                    match in_block {
                        Some(last) => self.values.replacements[inst] = last.stored.map(Held::Value),
                        None => self.exposed.push((inst, block)),
                    }
                    self.values.needed_loads.extend(slots.needed.contains(inst).then_some(inst));
                    continue;
                }
                UseKind::Birth if is_reachable => Some(undef()),
                UseKind::Store if is_reachable => Some(self.body[inst].operands[0]),
                _ => continue,
            };
            match in_block {
                Some(last) => last.stored = stored,
                None => self.definitions.push(Definition { block, stored }),
            }
        }
    }

    fn solve_across_blocks(&mut self, slot: SlotId) {
        if let [Definition { stored, .. }] = self.definitions[..] {
            for &(load, _) in &self.exposed {
                self.values.replacements[load] = stored.map(Held::Value);
            }
            return;
        }
        self.cut_stretches();
        self.mark_joins(slot);

        let mut unfilled = self.values.phis.len();
        for index in 0..self.exposed.len() {
            let (load, block) = self.exposed[index];
            let is_join = self.joins[block].is_some_and(|join| join.slot == slot);
            let source = if is_join { Definition { block, stored: None } } else { self.above(block) };
            self.values.replacements[load] = Some(self.held_after(source));
        }
        while let Some(phi) = self.values.phis.get(unfilled) {
            let start = self.values.incoming.len();
            for &from in self.cfg.predecessors(phi.block) {
                let held = match self.cfg.is_reachable(from) {
                    true => self.held_after(self.at_end(from)),
                    false => Held::Phi(unfilled as u32),
                };
                self.values.incoming.push(held);
            }
            self.values.phis[unfilled].edges = start..self.values.incoming.len();
            unfilled += 1;
        }
    }

    /// Adds a definition for each block that may need a phi.
    fn mark_joins(&mut self, slot: SlotId) {
        // A load cannot see past the store that dominates it, so only phis below that store matter.
        let places =
            self.exposed.iter().map(|&(_, block)| self.dominators.subtree(self.above(block).block).start);
        let floor = places.min().expect("some load is exposed");
        let stores = self.definitions.len();
        self.blocks.extend(self.definitions.iter().map(|definition| definition.block));
        let frontiers =
            self.frontiers.get_or_insert_with(|| Frontiers::new(self.body, self.cfg, self.dominators));
        frontiers.iterate(self.dominators, &mut self.blocks, floor, |block| {
            let is_new =
                self.joins[block].replace(Join { slot, phi: None }).is_none_or(|old| old.slot != slot);
            self.definitions.extend(is_new.then_some(Definition { block, stored: None }));
            is_new
        });
        if self.definitions.len() > stores {
            self.cut_stretches();
        }
    }

    fn cut_stretches(&mut self) {
        let subtree = |definition: &Definition| self.dominators.subtree(definition.block);
        // A store hides the phi of its own block.
        self.definitions
            .sort_unstable_by_key(|definition| (subtree(definition).start, definition.stored.is_some()));
        self.stretches.clear();
        for next in self.definitions.iter().map(Some).chain([None]) {
            let place = next.map_or(u32::MAX, |definition| subtree(definition).start);
            while let Some((end, _)) = self.open.pop_if(|(end, _)| *end <= place) {
                self.stretches.push((end, self.open.last().map(|&(_, outer)| outer)));
            }
            if let Some(definition) = next {
                self.stretches.push((place, Some(*definition)));
                self.open.push((subtree(definition).end, *definition));
            }
        }
    }

    /// The definition in force at the end of `block`.
    fn at_end(&self, block: BlockId) -> Definition {
        let place = self.dominators.subtree(block).start;
        let started = &self.stretches[..self.stretches.partition_point(|&(start, _)| start <= place)];
        started.last().and_then(|&(_, definition)| definition).expect("an alloca dominates its uses")
    }

    /// The nearest definition in a block that strictly dominates `block`.
    fn above(&self, block: BlockId) -> Definition {
        self.at_end(self.dominators.immediate(block).expect("an alloca precedes the loads in its block"))
    }

    fn held_after(&mut self, Definition { block, stored }: Definition) -> Held {
        if let Some(value) = stored {
            return Held::Value(value);
        }
        let Join { slot, phi } = self.joins[block].as_mut().expect("a definition is a store or a join");
        Held::Phi(*phi.get_or_insert_with(|| {
            self.values.phis.push(Phi { slot: *slot, block, edges: 0..0, same_as: None });
            self.values.phis.len() as u32 - 1
        }))
    }
}
