//! Gives one number to the instructions that compute the same value.
//!
//! Memory is treated as one more operand. Each write makes a new *state*, and so does each block
//! where different states meet or a cycle enters. A load has the latest state that may change what it
//! reads. Two stores with the same operands and state make states with the same number.
//!
//! The blocks are walked in reverse postorder, so operands have lower numbers than their users.

use ahash::AHashMap;

use super::expression::{Brief, Expression};
use super::scope::Scope;
use crate::analysis::{Cfg, Effects, Touch};
use crate::cost::limits;
use crate::ir::{BlockId, Inst, InstId, Op, Value};
use crate::memory::MemoryLocation;
use crate::support::{Lists, Table};

/// A position in [`Numbering::states`].
type StateId = u32;

#[derive(Debug, Clone, Copy)]
pub(super) struct State {
    pub(super) source: Source,
    /// The first state that is equal to this one.
    pub(super) number: StateId,
    previous: StateId,
    /// All that differs from the previous state, if that is known.
    written: Option<MemoryLocation>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    Start(BlockId),
    Write(InstId),
}

/// What is known of an instruction where it stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Standing {
    pub(super) block: BlockId,
    /// From the end of this dominator, nothing on the way here may fail to return.
    pub(super) sure_from: BlockId,
    state: Option<StateId>,
    leader: Option<InstId>,
}

/// An instruction that reads memory, and the number of the state that it ran in.
pub(super) type Reader = (StateId, InstId);

pub(super) struct Numbering {
    pub(super) standings: Table<InstId, Standing>,
    pub(super) readers: Vec<Reader>,
    states: Vec<State>,
    /// For each number, the first instruction that has it, and the state that it makes if it is a store.
    firsts: Vec<(InstId, StateId)>,
    /// The other instructions, with their numbers.
    copies: Vec<(u32, InstId)>,
}

/// What holds at a point of the walk.
#[derive(Debug, Clone, Copy)]
struct Point {
    state: StateId,
    sure_from: BlockId,
}

/// The number of each value so far.
struct Numbers {
    brief: AHashMap<Brief, u32>,
    other: AHashMap<Expression, u32>,
}

impl Numbering {
    pub(super) fn new(scope: &Scope<'_>, cfg: &Cfg) -> Self {
        let (body, entry) = (scope.body, scope.body.entry());
        let mut numbering = Self {
            standings: body.inst_table(Standing {
                block: entry,
                sure_from: entry,
                state: None,
                leader: None,
            }),
            readers: Vec::with_capacity(body.inst_count() / 4),
            states: Vec::with_capacity(body.inst_count() / 2 + 1),
            firsts: Vec::with_capacity(body.inst_count()),
            copies: Vec::new(),
        };
        let mut numbers =
            Numbers { brief: AHashMap::with_capacity(body.inst_count()), other: AHashMap::new() };
        let mut ends: Table<BlockId, Option<Point>> = body.block_table(None);
        for &block in cfg.reverse_postorder() {
            // The end of a block that an edge comes back from is not known yet, and so differs.
            let mut before =
                cfg.predecessors(block).iter().filter(|&&it| cfg.is_reachable(it)).map(|&it| ends[it]);
            let first = before.next().flatten();
            let (mut state, mut sure_from) = (first.map(|end| end.state), first.map(|end| end.sure_from));
            for end in before {
                state = state.filter(|&it| end.is_some_and(|end| end.state == it));
                sure_from = sure_from.filter(|&it| end.is_some_and(|end| end.sure_from == it));
            }
            let mut point = Point {
                state: state.unwrap_or_else(|| numbering.add_state(Source::Start(block), None, 0, None)),
                sure_from: sure_from.unwrap_or(block),
            };
            for &inst in &body[block].insts {
                numbering.visit(scope, &mut numbers, block, inst, &mut point);
            }
            ends[block] = Some(point);
        }
        numbering
    }

    #[inline]
    fn visit(
        &mut self,
        scope: &Scope<'_>,
        numbers: &mut Numbers,
        block: BlockId,
        id: InstId,
        point: &mut Point,
    ) {
        let inst = &scope.body[id];
        let effects = Effects::of(scope.context, inst);
        let state = match inst.op {
            _ if effects.memory == Touch::Nothing => None,
            Op::Load(_) => Some(self.last_to_change(scope, point.state, id)),
            _ => Some(point.state),
        };
        let memory = state.map(|state| self.states[state as usize].number);
        let first =
            self.number(scope, numbers, inst, effects, memory).and_then(|number| self.enter(id, number));
        self.standings[id] =
            Standing { block, sure_from: point.sure_from, state, leader: first.map(|(leader, _)| leader) };
        match effects.memory {
            Touch::Nothing => {}
            Touch::Read => self.readers.push((self.states[point.state as usize].number, id)),
            Touch::Write => {
                let equal = first.map(|(_, state)| state);
                point.state = self.add_state(Source::Write(id), equal, point.state, self.place(scope, id));
            }
        }
        if effects.may_stop {
            point.sure_from = block;
        }
    }

    /// The next free number if the value is new; `None` for an instruction that must stay as it is.
    #[inline]
    fn number(
        &self,
        scope: &Scope<'_>,
        numbers: &mut Numbers,
        inst: &Inst,
        effects: Effects,
        memory: Option<u32>,
    ) -> Option<u32> {
        let (fresh, leader) = (self.firsts.len() as u32, |value| self.leader(value));
        if let Some(brief) = Brief::of(scope, inst, memory, leader) {
            return Some(*numbers.brief.entry(brief).or_insert(fresh));
        }
        let expression = Expression::of(scope, inst, effects, memory, leader)?;
        let mirrored =
            expression.mirrored(scope.context, inst).and_then(|it| numbers.other.get(&it).copied());
        Some(mirrored.unwrap_or_else(|| *numbers.other.entry(expression).or_insert(fresh)))
    }

    /// Returns the entry in `firsts` if the value has a number already.
    #[inline]
    fn enter(&mut self, inst: InstId, number: u32) -> Option<(InstId, StateId)> {
        if number as usize == self.firsts.len() {
            self.firsts.push((inst, self.states.len() as StateId));
            return None;
        }
        self.copies.push((number, inst));
        Some(self.firsts[number as usize])
    }

    #[inline]
    fn add_state(
        &mut self,
        source: Source,
        equal: Option<StateId>,
        previous: StateId,
        written: Option<MemoryLocation>,
    ) -> StateId {
        let id = self.states.len() as StateId;
        self.states.push(State { source, number: equal.unwrap_or(id), previous, written });
        id
    }

    fn last_to_change(&self, scope: &Scope<'_>, mut state: StateId, load: InstId) -> StateId {
        // After a call or a join, it does not matter what the load reads.
        let place = self.states[state as usize].written.and_then(|_| self.place(scope, load));
        for _ in 0..limits::WRITES_SKIPPED_BY_LOAD.count() {
            let State { previous, written, .. } = self.states[state as usize];
            if !scope.aliases.are_apart(place, written) {
                break;
            }
            state = previous;
        }
        state
    }

    #[inline]
    fn leader(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.standings[inst].leader).map_or(value, Value::Inst)
    }

    pub(super) fn place(&self, scope: &Scope<'_>, inst: InstId) -> Option<MemoryLocation> {
        scope.aliases.location(&scope.body[inst], |value| self.leader(value))
    }

    /// The state of memory that an instruction depends on.
    pub(super) fn state_of(&self, inst: InstId) -> Option<State> {
        self.standings[inst].state.map(|state| self.states[state as usize])
    }

    pub(super) fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// The classes of two or more instructions, each after those that it depends on, and each in the order of the walk.
    pub(super) fn classes(&self) -> impl Iterator<Item = Vec<InstId>> {
        let copies = Lists::new(self.firsts.len(), &self.copies);
        self.firsts.iter().enumerate().filter_map(move |(number, &(first, _))| {
            Some(copies.get(number))
                .filter(|others| !others.is_empty())
                .map(|others| [&[first], others].concat())
        })
    }
}
