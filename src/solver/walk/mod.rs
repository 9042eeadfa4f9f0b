//! Solves one body for one entry, with the contents of its objects.
//!
//! Memory has no def-use edges, so this sweeps the blocks that have news, in reverse postorder, with
//! a store for the start of each. Facts and stores only rise, so it ends; a body that would take too
//! long is given up. The transfer functions for values are those of the sparse solver.

mod access;
mod calls;
mod progress;

use std::collections::BTreeMap;

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

pub(super) use self::progress::Progress;
use super::memory::{Entry, Exit, Object, Objects, Offset, Pointer, Store, Summary, Tools};
use super::oracle::Oracle;
use super::{BodyFacts, Exits, Fact};
use crate::analysis::{Structure, bulk};
use crate::fold::FloatMode;
use crate::ir::{BlockId, Body, Flags, GlobalId, Inst, InstId, Op, Type, Value};
use crate::support::Table;

/// What holds in a function whenever it is called as an entry says.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) facts: BodyFacts,
    /// The calls to defined functions that can run.
    pub(crate) calls: Vec<Call>,
    /// What the function returns, unless that points to an object.
    pub(crate) result: Fact,
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) inst: InstId,
    pub(crate) callee: GlobalId,
    pub(crate) entry: Entry,
}

/// One sweep over a [`Progress`].
struct Walk<'a, 'w> {
    oracle: &'w mut Oracle<'a>,
    tools: Tools<'a>,
    body: &'a Body,
    structure: &'a Structure,
    float_mode: FloatMode,
    /// Results that hold because of where the calls were redirected.
    pinned: &'w AHashMap<InstId, Fact>,
    follows_memory: bool,
    follows_calls: bool,
    /// How many objects the entry has.
    given: u8,
    facts: &'w mut BodyFacts,
    stores: &'w mut Table<BlockId, Option<Store>>,
    dirty: &'w mut FixedBitSet,
    objects: &'w mut AHashMap<(InstId, u8), Object>,
    heap: &'w mut Objects,
    calls: &'w mut BTreeMap<(u32, usize), Call>,
    summary: &'w mut Summary,
}

impl Walk<'_, '_> {
    /// Returns the number of steps.
    fn sweep(mut self) -> u64 {
        let mut steps = 1 + self.dirty.len() as u64 / 16;
        for (position, &block) in self.structure.cfg.reverse_postorder().iter().enumerate() {
            if self.dirty.contains(position) {
                self.dirty.remove(position);
                steps += self.block(block);
            }
        }
        steps
    }

    #[inline]
    fn of(&self, value: Value) -> Fact {
        self.facts.of(self.tools.evaluator, value)
    }

    /// Returns the number of steps.
    fn block(&mut self, block: BlockId) -> u64 {
        let body = self.body;
        let mut store = self.stores[block].clone();
        let mut unwinding = None;
        let mut steps = 0;
        for (place, (id, inst)) in body.insts_in(block).enumerate().filter(|(_, (_, it))| !it.is_debug()) {
            steps += bulk(inst);
            let fact = match (&inst.op, &mut store) {
                (Op::Phi, _) => self.phi(block, id, inst, store.as_mut()),
                (Op::Br | Op::Unreachable, _) => continue,
                (Op::Pure(_), _) => self.pure(inst, store.as_mut()),
                (_, None) => Fact::Unreached,
                (Op::Ret, Some(store)) => {
                    let result = inst.operands.first().map_or(Fact::Varying, |&value| self.of(value));
                    Exit::join(&mut self.summary.exit, self.tools, &Exit { result, store: store.clone() });
                    continue;
                }
                (Op::Alloca { .. }, Some(store))
                    if !inst.flags.intersects(Flags::INALLOCA | Flags::SWIFTERROR) =>
                {
                    self.lose_operands(&inst.operands, store);
                    self.allocate(id, 0, inst.ty, store).map_or(Fact::Varying, |object| {
                        Fact::Pointer(Pointer { object, offset: Offset::ZERO, nullable: false })
                    })
                }
                (Op::Load(_), Some(store)) if inst.is_plain_access() => self.load(inst, store),
                (Op::Store(_), Some(store)) if inst.is_plain_access() => {
                    self.store(inst, store);
                    continue;
                }
                (Op::Call(_), Some(state)) => {
                    let result =
                        self.call((self.structure.positions[block], place), id, state, &mut unwinding);
                    // What has escaped by now stays so if the call unwinds, or ends in `longjmp`.
                    self.summary.touched = self.summary.touched.union(state.escaped);
                    store = store.filter(|_| result.is_some());
                    result.unwrap_or(Fact::Unreached)
                }
                (_, Some(store)) => {
                    self.lose_operands(&inst.operands, store);
                    Fact::Varying
                }
            };
            if inst.ty != Type::VOID {
                self.raise(block, id, fact, store.as_mut());
            }
        }
        store.iter().for_each(|store| self.summary.touched = self.summary.touched.union(store.escaped));
        self.leave(block, store.as_ref(), unwinding.as_ref());
        steps
    }

    fn lose_operands(&self, operands: &[Value], store: &mut Store) {
        operands
            .iter()
            .filter(|it| it.as_const().is_none())
            .for_each(|&operand| store.lose(self.of(operand)));
    }

    /// Starts the object that an instruction makes. `None` if it is not followed.
    fn allocate(&mut self, inst: InstId, index: u8, pointer: Type, store: &mut Store) -> Option<Object> {
        let next = usize::from(self.given) + self.objects.len();
        let object = match self.objects.get(&(inst, index)) {
            Some(&object) => object,
            None if next >= Objects::CAPACITY.into() || !self.follows_memory => return None,
            None if !self.tools.carries_pointers(pointer) => return None,
            None => *self.objects.entry((inst, index)).or_insert(Object(next as u8)),
        };
        store.create(object);
        Some(object)
    }

    fn phi(&mut self, block: BlockId, id: InstId, inst: &Inst, store: Option<&mut Store>) -> Fact {
        let evaluator = self.tools.evaluator;
        let taken = inst.pairs().filter(|&(_, from)| self.facts.is_taken(from, block));
        let facts: SmallVec<[Fact; 4]> = taken.map(|(value, _)| self.of(value)).collect();
        // In a cycle, "this object or null" could mean the object of an earlier round.
        let joined =
            facts.iter().fold(self.facts.values[id], |all, &fact| match self.structure.runs_once(block) {
                true => evaluator.join_or_null(all, fact),
                false => evaluator.lattice.join(all, fact),
            });
        if let (Some(store), None) = (store, joined.pointer()) {
            facts.into_iter().for_each(|fact| store.lose(fact));
        }
        joined
    }

    fn raise(&mut self, block: BlockId, id: InstId, fact: Fact, store: Option<&mut Store>) {
        let old = self.facts.values[id];
        let new = if self.body[id].is_phi() { fact } else { self.tools.evaluator.lattice.join(old, fact) };
        if let (Some(store), None) = (store, new.pointer()) {
            store.lose(fact);
        }
        if new == old {
            return;
        }
        self.facts.values[id] = new;
        for found in self.structure.uses.of(Value::Inst(id)) {
            let home = self.structure.uses.block_of(found.user);
            if self.facts.is_reached(home) && (home != block || self.body[found.user].is_phi()) {
                self.dirty.insert(self.structure.positions[home] as usize);
            }
        }
    }

    fn leave(&mut self, block: BlockId, store: Option<&Store>, unwinding: Option<&Store>) {
        let terminator = &self.body[self.body.terminator(block)];
        let exits = match terminator.op {
            Op::CondBr | Op::Switch => match self.of(terminator.operands[0]) {
                Fact::Unreached => return,
                condition => self.tools.evaluator.exits(terminator, condition),
            },
            _ => Exits::All,
        };
        let is_wider = self.facts.widen(block, exits);
        for (index, &next) in self.structure.cfg.successors(block).iter().enumerate() {
            if !self.facts.is_taken(block, next) {
                continue;
            }
            let incoming = if index > 0 && terminator.as_call().is_some() { unwinding } else { store };
            let has_news = match (&mut self.stores[next], incoming) {
                (_, None) => false,
                (Some(known), Some(incoming)) => known.join(self.tools, incoming),
                (empty, Some(incoming)) => empty.replace(incoming.clone()).is_none(),
            };
            if self.facts.reached.insert(next) | has_news | is_wider {
                self.dirty.insert(self.structure.positions[next] as usize);
            }
        }
    }
}
