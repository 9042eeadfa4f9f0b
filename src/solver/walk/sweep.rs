//! Visits the blocks that have news, in reverse postorder, with a store for the start of each.
//!
//! Memory has no def-use edges, so this is dense. Facts and stores only rise, so it ends.

use fixedbitset::FixedBitSet;

use super::Walk;
use crate::analysis::{Structure, bulk};
use crate::ir::{BlockId, Inst, InstId, Op, Type, Value};
use crate::solver::objects::{Exit, Store};
use crate::solver::{Exits, Fact};
use crate::support::Table;

pub(super) struct Sweep<'a, 'w> {
    pub(super) walk: Walk<'a, 'w>,
    pub(super) structure: &'a Structure,
    pub(super) stores: &'w mut Table<BlockId, Option<Store>>,
    pub(super) dirty: &'w mut FixedBitSet,
    pub(super) visited: &'w mut FixedBitSet,
}

impl Sweep<'_, '_> {
    /// Returns the number of steps.
    pub(super) fn run(mut self) -> u64 {
        let mut steps = 1 + self.dirty.len() as u64 / 16;
        for (position, &block) in self.structure.cfg.reverse_postorder().iter().enumerate() {
            if self.dirty.contains(position) {
                self.dirty.remove(position);
                steps += self.block(block);
            }
        }
        steps
    }

    /// Returns the number of steps.
    fn block(&mut self, block: BlockId) -> u64 {
        let body = self.walk.body;
        let mut store = self.stores[block].clone();
        let mut unwinding = None;
        let mut steps = 0;
        let is_new = !self.visited.put(self.structure.positions[block] as usize);
        for (place, (id, inst)) in body.insts_in(block).enumerate().filter(|(_, (_, it))| !it.is_debug()) {
            steps += bulk(inst);
            if let (true, Some(store)) = (self.walk.is_recording(), &store) {
                self.walk.record_before(id, store);
            }
            let fact = match (&inst.op, &mut store) {
                (Op::Phi, _) => self.phi(block, id, inst, store.as_mut()),
                (Op::Br | Op::CondBr | Op::Unreachable, _) => continue,
                (Op::Pure(_), _) => self.walk.pure(inst, store.as_mut()),
                (_, None) => Fact::Unreached,
                (Op::Ret, Some(store)) => {
                    let result = inst.operands.first().map_or(Fact::Varying, |&value| self.walk.of(value));
                    let exit = Exit { result, store: store.clone() };
                    Exit::join(&mut self.walk.summary.exit, self.walk.model, &exit);
                    if let (true, Some(exit)) = (self.walk.is_recording(), &mut self.walk.summary.exit) {
                        Walk::record_join(self.walk.function, id, &mut exit.store);
                    }
                    continue;
                }
                (_, Some(state)) => {
                    let place = (self.structure.positions[block], place);
                    let result = self.walk.step(place, (id, inst), state, &mut unwinding);
                    store.take_if(|_| result.is_none());
                    result.unwrap_or(Fact::Unreached)
                }
            };
            // No user has run yet, and a phi takes the value in only once an edge is taken.
            if is_new {
                self.walk.facts.values[id] = if inst.ty == Type::VOID { Fact::Unreached } else { fact };
            } else if inst.ty != Type::VOID {
                self.raise(block, id, fact, store.as_mut());
            }
            if let (true, Some(store)) = (self.walk.is_recording(), &mut store) {
                self.walk.record_after(inst, store);
            }
        }
        let summary = &mut self.walk.summary;
        store.iter().for_each(|store| summary.touched = summary.touched.union(store.escaped));
        self.leave(block, store.as_ref(), unwinding.as_ref());
        steps
    }

    fn phi(&mut self, block: BlockId, id: InstId, inst: &Inst, store: Option<&mut Store>) -> Fact {
        let evaluator = self.walk.model.evaluator;
        let taken = inst.pairs().filter(|&(_, from)| self.walk.facts.is_taken(from, block));
        let facts = taken.map(|(value, _)| self.walk.of(value));
        // In a cycle, "this object or null" could mean the object of an earlier round.
        let joined = facts.clone().fold(self.walk.facts.values[id], |all, fact| {
            match self.structure.runs_once(block) {
                true => evaluator.join_or_null(all, fact),
                false => evaluator.lattice.join(all, fact),
            }
        });
        if let (Some(store), None) = (store, joined.pointer()) {
            facts.for_each(|fact| store.lose(fact));
        }
        joined
    }

    fn raise(&mut self, block: BlockId, id: InstId, fact: Fact, store: Option<&mut Store>) {
        let old = self.walk.facts.values[id];
        let new = if self.walk.body[id].is_phi() {
            fact
        } else {
            self.walk.model.evaluator.lattice.join(old, fact)
        };
        if let (Some(store), None) = (store, new.pointer()) {
            store.lose(fact);
        }
        if new == old {
            return;
        }
        self.walk.facts.values[id] = new;
        for found in self.structure.uses.of(Value::Inst(id)) {
            let home = self.structure.uses.block_of(found.user);
            if self.walk.facts.is_reached(home) && (home != block || self.walk.body[found.user].is_phi()) {
                self.dirty.insert(self.structure.positions[home] as usize);
            }
        }
    }

    fn leave(&mut self, block: BlockId, store: Option<&Store>, unwinding: Option<&Store>) {
        let terminator = &self.walk.body[self.walk.body.terminator(block)];
        let exits = match terminator.op {
            Op::CondBr | Op::Switch => match self.walk.of(terminator.operands[0]) {
                Fact::Unreached => return,
                condition => self.walk.model.evaluator.exits(terminator, condition),
            },
            _ => Exits::All,
        };
        let is_wider = self.walk.facts.widen(block, exits);
        for (index, &next) in self.structure.cfg.successors(block).iter().enumerate() {
            if !self.walk.facts.is_taken(block, next) {
                continue;
            }
            let incoming = if index > 0 && terminator.as_call().is_some() { unwinding } else { store };
            let has_news = match (&mut self.stores[next], incoming) {
                (_, None) => false,
                (Some(known), Some(incoming)) => known.join(self.walk.model, incoming),
                (empty, Some(incoming)) => empty.replace(incoming.clone()).is_none(),
            };
            if let (true, Some(joined)) = (self.walk.is_recording(), &mut self.stores[next]) {
                Walk::record_join(self.walk.function, self.walk.body.terminator(block), joined);
            }
            if self.walk.facts.reached.insert(next) | has_news | is_wider {
                self.dirty.insert(self.structure.positions[next] as usize);
            }
        }
    }
}
