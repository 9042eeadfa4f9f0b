//! Solves one body, given facts about its parameters and about the results of its calls.
//!
//! An instruction is visited again only when a fact about an operand rises, which each does a
//! bounded number of times. A phi takes in one entry at a time, so a wide one costs no more.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::evaluate::follows_first_operand;
use super::numbers::Written;
use super::{EntryState, Evaluator, Fact, is_copied_or_pinned};
use crate::analysis::{Use, Uses};
use crate::fold::FloatMode;
use crate::ir::{BlockId, Body, GlobalId, Inst, InstId, Op, Operator, Type, Value};
use crate::support::{SlotSet, Table};

/// The edges out of a block that can be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exits {
    None,
    /// A conditional branch or switch always goes here.
    Only(BlockId),
    All,
}

/// What is known about one body.
#[derive(Debug, Clone)]
pub(crate) struct BodyFacts {
    pub(super) params: Vec<Fact>,
    pub(super) values: Table<InstId, Fact>,
    pub(super) reached: SlotSet<BlockId>,
    exits: Table<BlockId, Exits>,
    /// The calls that do nothing but return their known result.
    pub(super) evaluated: BTreeSet<InstId>,
    result: Fact,
}

impl BodyFacts {
    /// Nothing has run yet.
    pub(super) fn new(body: &Body, params: Fact) -> Self {
        Self {
            params: vec![params; body.params().len()],
            values: body.inst_table(Fact::Unreached),
            reached: body.block_set(),
            exits: body.block_table(Exits::None),
            evaluated: BTreeSet::new(),
            result: Fact::Unreached,
        }
    }

    /// Anything may happen.
    pub(super) fn unknown(body: &Body) -> Self {
        let (values, exits) = (body.inst_table(Fact::Varying), body.block_table(Exits::All));
        let mut facts = Self { values, exits, result: Fact::Varying, ..Self::new(body, Fact::Varying) };
        body.blocks().iter().for_each(|&block| _ = facts.reached.insert(block));
        facts
    }

    /// For a body that another driver has solved, in which any block may run.
    pub(crate) fn stated(
        body: &Body,
        entry: &EntryState,
        values: Vec<(InstId, Fact)>,
        evaluated: Vec<InstId>,
    ) -> Self {
        let mut facts = Self { evaluated: evaluated.into_iter().collect(), ..Self::unknown(body) };
        for (inst, fact) in values {
            facts.values[inst] = fact;
        }
        for &(position, fact) in &entry.params {
            facts.params[position as usize] = fact;
        }
        facts
    }

    /// Takes in edges that a block can be left by. Returns whether one is new.
    pub(super) fn widen(&mut self, block: BlockId, exits: Exits) -> bool {
        self.exits[block] = match self.exits[block] {
            old if old == exits || old == Exits::All => return false,
            Exits::None => exits,
            _ => Exits::All,
        };
        true
    }

    #[inline(always)]
    pub(crate) fn of(&self, evaluator: Evaluator<'_>, value: Value) -> Fact {
        match value {
            Value::Inst(inst) => self.values[inst],
            Value::Param(position) => self.params[position as usize],
            Value::Const(constant) => evaluator.constant(constant),
            Value::Block(_) => Fact::Varying,
        }
    }

    pub(super) fn set(&mut self, value: Value, fact: Fact) {
        match value {
            Value::Inst(inst) => self.values[inst] = fact,
            Value::Param(position) => self.params[position as usize] = fact,
            Value::Const(_) | Value::Block(_) => unreachable!("only results and parameters vary"),
        }
    }

    /// What a load can find after a store to a global variable. A store has no result, so its fact is free for this.
    pub(super) fn assigned_by(&self, store: InstId) -> Fact {
        self.values[store]
    }

    #[inline]
    pub(crate) fn is_reached(&self, block: BlockId) -> bool {
        self.reached.contains(block)
    }

    #[inline]
    pub(crate) fn is_evaluated(&self, call: InstId) -> bool {
        self.evaluated.contains(&call)
    }

    #[inline]
    pub(crate) fn exits(&self, block: BlockId) -> Exits {
        self.exits[block]
    }

    /// Whether an edge of the CFG can be taken.
    #[inline]
    pub(crate) fn is_taken(&self, from: BlockId, to: BlockId) -> bool {
        self.exits[from] == Exits::All || self.exits[from] == Exits::Only(to)
    }

    /// False if no value can be replaced.
    pub(crate) fn has_constants(&self) -> bool {
        self.params
            .iter()
            .chain(self.values.values())
            .any(|it| matches!(it, Fact::Exact(_) | Fact::Refinable(_) | Fact::Members(_)))
    }

    /// What the function returns.
    pub(super) fn result(&self) -> Fact {
        self.result
    }

    /// The function that a call is known to run.
    pub(crate) fn target(&self, evaluator: Evaluator<'_>, call: &Inst) -> Option<GlobalId> {
        call.as_call()?;
        evaluator.target(call, || self.of(evaluator, call.operands[0]))
    }

    /// What the callee's parameter at `position` receives from a call.
    pub(super) fn argument(&self, evaluator: Evaluator<'_>, call: &Inst, position: usize) -> Fact {
        match call.as_call() {
            Some(details) if !is_copied_or_pinned(evaluator.context, details.arg_attrs[position]) => {
                self.of(evaluator, call.args()[position])
            }
            _ => Fact::Varying,
        }
    }
}

/// The state of solving a body. It can take in higher facts and run again.
#[derive(Debug)]
pub(crate) struct BodySolver<'a> {
    evaluator: Evaluator<'a>,
    body: &'a Body,
    uses: &'a Uses,
    float_mode: FloatMode,
    facts: BodyFacts,
    visited: SlotSet<InstId>,
    new_blocks: Vec<BlockId>,
    /// Values whose fact rose, and blocks that gained an exit.
    risen: Vec<Value>,
    revisits: Vec<InstId>,
    /// Instructions that wait to see whether an undefined operand becomes a constant.
    stalled: Vec<InstId>,
}

impl<'a> BodySolver<'a> {
    /// Starts at the entry block, with nothing yet passed for any parameter.
    pub(crate) fn new(evaluator: Evaluator<'a>, function: GlobalId, body: &'a Body, uses: &'a Uses) -> Self {
        let mut solver = Self {
            evaluator,
            body,
            uses,
            float_mode: FloatMode::of(evaluator.context, function),
            facts: BodyFacts::new(body, Fact::Unreached),
            visited: body.inst_set(),
            new_blocks: Vec::new(),
            risen: Vec::new(),
            revisits: Vec::new(),
            stalled: Vec::new(),
        };
        solver.reach(body.entry());
        solver
    }

    pub(crate) fn facts(&self) -> &BodyFacts {
        &self.facts
    }

    pub(crate) fn into_facts(self) -> BodyFacts {
        self.facts
    }

    /// Takes in a value that a parameter may have. Returns whether that is news.
    pub(crate) fn pass(&mut self, position: usize, fact: Fact) -> bool {
        let old = self.facts.params[position];
        let new = self.evaluator.join(old, fact);
        if new != old {
            self.facts.params[position] = new;
            self.risen.push(Value::Param(position as u32));
        }
        new != old
    }

    /// Has the next run ask about a call again.
    pub(crate) fn revisit(&mut self, call: InstId) {
        self.revisits.push(call);
    }

    /// Runs to a fixed point.
    ///
    /// `on_call` hears of each call to a known function whenever its arguments have risen, and
    /// answers with what is known of its result.
    pub(crate) fn run(&mut self, mut on_call: impl FnMut(&BodyFacts, InstId, GlobalId) -> Fact) {
        let (body, uses) = (self.body, self.uses);
        loop {
            if let Some(value) = self.risen.pop() {
                for &Use { user, position } in uses.of(value) {
                    if body[user].is_phi() {
                        self.take_in_entry(user, position as usize & !1);
                    } else if self.visited.contains(user) {
                        self.visit(user, &mut on_call);
                    }
                }
            } else if let Some(inst) = self.revisits.pop() {
                self.visit(inst, &mut on_call);
            } else if let Some(block) = self.new_blocks.pop() {
                for &inst in &body[block].insts {
                    self.visit(inst, &mut on_call);
                    self.visited.insert(inst);
                    // Its users come after it, or along edges that are not open yet, so none needs telling.
                    self.risen.pop_if(|value| *value == Value::Inst(inst));
                }
            } else if let Some(inst) = self.stalled.pop() {
                self.give_up(inst);
            } else {
                return;
            }
        }
    }

    fn take_in_entry(&mut self, phi: InstId, first: usize) {
        let operands = &self.body[phi].operands;
        let from = operands[first + 1].as_block().expect("a phi pairs each value with a block");
        if self.facts.values[phi] != Fact::Varying && self.facts.is_taken(from, self.uses.block_of(phi)) {
            self.raise(phi, self.of(operands[first]));
        }
    }

    #[inline(always)]
    fn of(&self, value: Value) -> Fact {
        self.facts.of(self.evaluator, value)
    }

    fn of_each(&self, values: &[Value]) -> SmallVec<[Fact; 4]> {
        values.iter().map(|&value| self.of(value)).collect()
    }

    #[inline(always)]
    fn raise(&mut self, inst: InstId, fact: Fact) {
        let known = &mut self.facts.values[inst];
        *known = match (*known, fact) {
            (Fact::Varying, _) | (_, Fact::Unreached) => return,
            (Fact::Unreached, _) => fact,
            (old, _) => match self.evaluator.join(old, fact) {
                new if new == old => return,
                new => new,
            },
        };
        self.risen.push(Value::Inst(inst));
    }

    fn visit(&mut self, id: InstId, on_call: &mut impl FnMut(&BodyFacts, InstId, GlobalId) -> Fact) {
        let inst = &self.body[id];
        let fact = match inst.op {
            Op::Phi | Op::Debug(_) | Op::Store(_) => return,
            Op::CondBr | Op::Switch => return self.branch(id, inst),
            Op::Ret => {
                let returned = inst.operands.first().map_or(Fact::Varying, |&value| self.of(value));
                self.facts.result = self.evaluator.join(self.facts.result, returned);
                return;
            }
            Op::Call(_) => self.call(id, inst, on_call),
            _ if matches!(self.facts.values[id], Fact::Varying) => return,
            Op::Pure(operator) if self.varies_with_first(operator, inst) => Fact::Varying,
            Op::Pure(_) => match inst.operands[..] {
                [a, b] => self.operate(inst, &[self.of(a), self.of(b)]),
                _ => self.operate(inst, &self.of_each(&inst.operands)),
            },
            Op::Load(_) => self.evaluator.load(inst, self.of(inst.operands[0])),
            _ => Fact::Varying,
        };
        if matches!(fact, Fact::Unreached) && self.waits_on_undefined(inst) {
            self.stalled.push(id);
        }
        self.raise(id, fact);
        if inst.is_terminator() {
            self.open(id, Exits::All);
        }
    }

    #[inline]
    fn operate(&self, inst: &Inst, operands: &[Fact]) -> Fact {
        match self.evaluator.operate(self.float_mode, inst, operands) {
            Fact::Varying if operands.iter().any(|fact| matches!(fact, Fact::Number(_))) => {
                self.evaluator.on_numbers(self.written(), inst, operands)
            }
            result => result,
        }
    }

    pub(super) fn written(&self) -> Written<'a> {
        Written { context: self.evaluator.context, body: self.body, uses: self.uses }
    }

    /// A short cut for the commonest case.
    #[inline]
    fn varies_with_first(&self, operator: Operator, inst: &Inst) -> bool {
        follows_first_operand(operator)
            && matches!(self.of(inst.operands[0]), Fact::Varying)
            && inst.operands[1..].iter().all(|&it| !matches!(self.of(it), Fact::Unreached | Fact::Undefined))
    }

    fn call(
        &self,
        id: InstId,
        inst: &Inst,
        on_call: &mut impl FnMut(&BodyFacts, InstId, GlobalId) -> Fact,
    ) -> Fact {
        let Some(callee) = self.facts.target(self.evaluator, inst) else {
            let undecided = matches!(self.of(inst.operands[0]), Fact::Unreached | Fact::Undefined);
            return if undecided { Fact::Unreached } else { Fact::Varying };
        };
        if let Some(intrinsic) = self.evaluator.intrinsic(callee) {
            return self.evaluator.call_intrinsic(
                self.float_mode,
                intrinsic,
                inst,
                &self.of_each(inst.args()),
            );
        }
        let result = on_call(&self.facts, id, callee);
        // These results must keep their uses.
        let pinned = inst.as_call().is_some_and(|call| call.is_guaranteed_tail(self.evaluator.context))
            || inst.has_bundle(self.evaluator.context, b"clang.arc.attachedcall");
        if pinned || inst.ty == Type::VOID { Fact::Varying } else { result }
    }

    fn branch(&mut self, id: InstId, inst: &Inst) {
        let exits = match self.of(inst.operands[0]) {
            Fact::Unreached => return,
            Fact::Undefined => return self.stalled.push(id),
            condition => self.evaluator.exits(inst, condition),
        };
        self.open(id, exits);
    }

    fn open(&mut self, terminator: InstId, exits: Exits) {
        let block = self.uses.block_of(terminator);
        if !self.facts.widen(block, exits) {
            return;
        }
        self.risen.push(Value::Block(block));
        match self.facts.exits[block] {
            Exits::Only(target) => self.reach(target),
            _ => self.body[terminator].successors().rev().for_each(|target| self.reach(target)),
        }
    }

    fn reach(&mut self, block: BlockId) {
        if self.facts.reached.insert(block) {
            self.new_blocks.push(block);
        }
    }

    fn waits_on_undefined(&self, inst: &Inst) -> bool {
        inst.operands.iter().any(|&operand| self.of(operand) == Fact::Undefined)
    }

    /// Assumes the worst of an instruction whose operand has stayed undefined.
    fn give_up(&mut self, id: InstId) {
        let inst = &self.body[id];
        if !self.waits_on_undefined(inst) {
            return;
        }
        match inst.op {
            Op::CondBr | Op::Switch => self.open(id, Exits::All),
            _ if self.facts.values[id] == Fact::Unreached => self.raise(id, Fact::Varying),
            _ => {}
        }
    }
}

/// The facts about one body, for any arguments and whatever its calls return.
pub(crate) fn solve_body(evaluator: Evaluator<'_>, function: GlobalId, body: &Body) -> BodyFacts {
    let uses = Uses::new(body);
    let mut solver = BodySolver::new(evaluator, function, body, &uses);
    (0..body.params().len()).for_each(|position| _ = solver.pass(position, Fact::Varying));
    solver.run(|_, _, _| Fact::Varying);
    solver.into_facts()
}
