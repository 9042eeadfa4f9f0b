//! Visits the blocks that have news, in reverse postorder, with a store for the start of each.
//!
//! Memory has no def-use edges, so this is dense. Facts and stores only rise, so it ends.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::Walk;
use crate::analysis::{Structure, bulk};
use crate::ir::{BlockId, Inst, InstId, Op, Type, Value};
use crate::solver::objects::Store;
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
        let (mut steps, mut assignments) = (0, SmallVec::<[InstId; 2]>::new());
        self.walk.may_return = !self.walk.is_doomed(block);
        let is_new = !self.visited.put(self.structure.positions[block] as usize);
        for (place, (id, inst)) in body.insts_in(block).enumerate().filter(|(_, (_, it))| !it.is_debug()) {
            steps += bulk(inst);
            if let (true, Some(store)) = (self.walk.is_recording(), &store) {
                self.walk.record_before(id, store);
            }
            if let (false, Some(store)) = (assignments.is_empty(), &store) {
                self.publish(&mut assignments, inst, store);
            }
            let fact = match (&inst.op, &mut store) {
                (Op::Phi, _) => self.phi(block, id, inst, store.as_mut()),
                (Op::Br | Op::CondBr | Op::Unreachable, _) => continue,
                (Op::Pure(_), _) => self.walk.pure(inst, store.as_mut()),
                (_, None) => Fact::Unreached,
                (Op::Ret, Some(store)) => {
                    self.walk.exit(id, store.clone());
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
            let Some(store) = &mut store else { continue };
            self.walk.after(id, block, store);
            if let (Op::Store(_), &[Value::Inst(_), variable @ Value::Const(_)]) =
                (&inst.op, &inst.operands[..])
            {
                let variables = &self.walk.summaries.program.variables;
                assignments.extend(variables.at(self.walk.model.evaluator.context, variable).map(|_| id));
            }
            if self.walk.is_recording() {
                self.walk.record_after(inst, store);
            }
        }
        let summary = &mut self.walk.summary;
        store.iter().for_each(|store| summary.touched = summary.touched.union(store.escaped));
        self.leave(block, store.as_ref(), unwinding.as_ref());
        steps
    }

    /// Notes what the assigned variables hold, if `next` may lead to a load of them. Until then a constructor can go on.
    fn publish(&mut self, assignments: &mut SmallVec<[InstId; 2]>, next: &Inst, store: &Store) {
        let (body, model) = (self.walk.body, self.walk.model);
        assignments.retain(|&mut id| {
            let [value, variable] = body[id].operands[..] else { unreachable!("a store has two operands") };
            let is_unseen = match next.op {
                Op::Load(_) => next.is_plain_access() && next.operands[0] != variable,
                _ => {
                    matches!(next.op, Op::Pure(_))
                        || next.is_plain_access() && matches!(next.op, Op::Store(_))
                }
            };
            if !is_unseen {
                let held = store.view(model, self.walk.of(value));
                let is_kept = matches!(held, Fact::Record(_)) || model.evaluator.is_null(held);
                self.walk.facts.values[id] = if is_kept { held } else { Fact::Varying };
            }
            is_unseen
        });
    }

    fn phi(&mut self, block: BlockId, id: InstId, inst: &Inst, store: Option<&mut Store>) -> Fact {
        let (model, old) = (self.walk.model, self.walk.facts.values[id]);
        let taken = inst.pairs().filter(|&(_, from)| self.walk.facts.is_taken(from, block));
        let facts = taken.map(|(value, _)| self.walk.of(value));
        let joined = facts.clone().fold(old, |all, fact| match (all, fact) {
            (Fact::Exact(_), Fact::Exact(_)) if self.walk.has_tags => model.evaluator.join_tags(all, fact),
            // In a cycle, "this object or null" could mean the object of an earlier round.
            _ if self.structure.runs_once(block) => model.join_or_null(all, fact),
            _ => model.join(all, fact),
        });
        match store {
            Some(store) => store.merge(model, joined, facts.chain(kept(old)), self.walk.given),
            None => joined,
        }
    }

    fn raise(&mut self, block: BlockId, id: InstId, fact: Fact, store: Option<&mut Store>) {
        let (model, old) = (self.walk.model, self.walk.facts.values[id]);
        let new = match store {
            _ if self.walk.body[id].is_phi() || old == fact => fact,
            Some(store) => store.merge(
                model,
                model.join(old, fact),
                kept(old).into_iter().chain([fact]),
                self.walk.given,
            ),
            None => model.join(old, fact),
        };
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
            let incoming = incoming.map(|store| self.walk.along(block, next, store));
            let has_news = match (&mut self.stores[next], incoming) {
                (_, None) => false,
                (Some(known), Some(incoming)) => known.join(self.walk.model, &incoming),
                (empty, Some(incoming)) => empty.replace(incoming.into_owned()).is_none(),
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

/// What a value's new fact must still cover. A pointer that has lost its object is replaced, which happens once.
fn kept(old: Fact) -> Option<Fact> {
    old.pointer().is_none().then_some(old)
}
