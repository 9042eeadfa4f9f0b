//! The loads and stores of a node: what they show of the interpreter, and the tests for what memory may hold.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Stop;
use super::graph::{End, Guess, Point, Scope};
use super::steering::{Cell, Variable};
use super::trace::{Copied, Lookup, Phase};
use super::visit::{Next, Visitor};
use crate::analysis::Builtin;
use crate::cost::limits;
use crate::ir::{Body, Const, GlobalId, Inst, InstId, Op, Operator, Value};
use crate::memory::Offset;
use crate::solver::{Fact, Worth};

impl Visitor<'_, '_, '_, '_> {
    pub(super) fn load(&mut self, id: InstId, inst: &Inst, result: Fact) -> Result<Option<Next>, Stop> {
        let (model, pointer) = (self.round.search.model, self.steps.of(inst.operands[0]));
        let (loaded, address) = (self.variable(Value::Inst(id)), self.variable(inst.operands[0]));
        let is_computed = is_computed(self.round.search.body(self.point.frame), inst.operands[0]);
        let cell = Cell::at(model, pointer, inst.ty);
        let loaded_in =
            cell.and_then(|cell| Some((cell, self.round.search.loops_around(self.point).next()?)));
        let trace = &mut self.round.search.trace;
        trace.loaded_in.extend(loaded_in);
        match cell {
            Some(cell) => {
                trace.loaded.insert(cell, inst.ty);
                trace.flows(Variable::Cell(cell), loaded);
                if let Cell::Field(object, span) = cell {
                    let overlaps =
                        |copy: &&Copied| copy.object == object && model.offsets.may_overlap(copy.span, span);
                    for call in trace.copies.iter().filter(overlaps).map(|copy| copy.call).collect_vec() {
                        trace.flows(call, loaded);
                    }
                }
            }
            None if model.evaluator.is_data(pointer) => {
                if result != Fact::Varying {
                    trace.fetches.insert(loaded);
                    trace.flows(address, loaded);
                    self.round.fetched(loaded, pointer);
                } else if trace.fetches.contains(&loaded) {
                    // The counter has run off the end of the data, and would go on for ever.
                    self.scope = Scope::General;
                }
                return Ok(None);
            }
            None if trace.in_data.contains(&address) => {
                trace.lost_fetches.insert(loaded);
                trace.flows(address, loaded);
                return Ok(None);
            }
            None => self.note_selected_address(inst.operands[0]),
        }
        if let Some(cell) = cell.filter(|_| result != Fact::Varying) {
            if let Some(object) = cell.object().filter(|_| is_computed) {
                let phase = self.phase();
                self.round.search.trace.lookups.insert(loaded, Lookup { address, object, phase });
            }
            if self.round.steering.is_some() {
                self.round.fetched(loaded, pointer);
            }
            self.remember(cell, result);
            return Ok(None);
        }
        let mut cases = match cell.and_then(|cell| Some((cell, self.state.guess(cell)?))) {
            _ if self.scope == Scope::General => Vec::new(),
            Some((_, Guess::Value(guess))) => vec![guess],
            Some((Cell::Global(address), Guess::AnyProgram)) => {
                self.round.search.clues.counters[&address].to_vec()
            }
            _ if self.round.steering.is_some_and(|it| it.tests_returns) && self.round.steers(loaded) => {
                self.round.returns.insert(self.id);
                self.round.return_points.clone()
            }
            _ => Vec::new(),
        };
        let context = model.evaluator.context;
        cases.retain(|&case| context.types.same(context.constants.ty(case), inst.ty));
        if cases.is_empty() {
            self.round.unknown.extend(cell);
            return Ok(None);
        }
        self.test(id, inst, cell, cases)
    }

    /// Goes on once for each value that a load is likely to give, and in the general loop for any other.
    fn test(
        &mut self,
        id: InstId,
        load: &Inst,
        cell: Option<Cell>,
        cases: Vec<Const>,
    ) -> Result<Option<Next>, Stop> {
        if self.round.steering.is_none() {
            self.round.is_speculative = true;
            self.steps.set(Value::Inst(id), Fact::Exact(cases[0]));
            return Ok(None);
        }
        let (pointer, mut next) = (self.steps.of(load.operands[0]), SmallVec::new());
        let miss = self.go_on(id, Fact::Varying, 0, Scope::General)?;
        for (edge, &case) in (1..).zip(&cases) {
            self.steps.assume(pointer, load.ty, Fact::Exact(case), &mut self.state.store);
            for (_, guess) in self.state.guesses.iter_mut().filter(|(guessed, _)| Some(*guessed) == cell) {
                *guess = Guess::Value(case);
            }
            next.push(self.go_on(id, Fact::Exact(case), edge, self.scope)?);
        }
        next.push(miss);
        self.visit.cases = cases;
        Ok(Some((End::Tests, next)))
    }

    /// LLVM merges accesses to different fields into one at a selected address. Kept apart, each has its field again.
    fn note_selected_address(&mut self, address: Value) {
        let search = &*self.round.search;
        let (body, structure) = (search.body(self.point.frame), search.program.structure(self.function));
        let is_choice = |value: &Value| {
            value.as_inst().is_some_and(|id| {
                let block = structure.uses.block_of(id);
                body[id].op == Op::Pure(Operator::Select)
                    || (body[id].is_phi() && structure.loops.innermost(block) != Some(block))
            })
        };
        let is_of_constants = |choice: &Value| {
            let inst = &body[choice.as_inst().expect("a choice is an instruction")];
            inst.operands[usize::from(!inst.is_phi())..]
                .iter()
                .all(|it| matches!(it, Value::Const(_) | Value::Block(_)))
        };
        let selected = match address.as_inst().map(|id| &body[id]) {
            Some(Inst { op: Op::Pure(Operator::GetElementPtr { .. }), operands, .. }) => {
                operands[1..].iter().copied().find(|index| is_choice(index) && is_of_constants(index))
            }
            _ => Some(address).filter(is_choice),
        };
        if let Some((selected, object)) = selected.zip(self.steps.of(address).object()) {
            let selected = self.variable(selected);
            self.round.search.trace.selected.insert((selected, object));
        }
    }

    /// Whether a value steers, or is a few steps on from one that does.
    fn follows_from_state(&self, value: Value) -> bool {
        let body = self.round.search.body(self.point.frame);
        let source = |value: &Value| {
            let inst = Some(&body[value.as_inst()?]).filter(|inst| matches!(inst.op, Op::Pure(_)))?;
            inst.operands.iter().copied().find(|operand| operand.as_const().is_none())
        };
        let mut sources = std::iter::successors(Some(value), source).take(limits::STEPS_TO_A_COUNTER.count());
        sources.any(|source| self.round.steers(self.variable(source)))
    }

    fn note_return_point(&mut self, point: Const) {
        let round = &mut *self.round;
        round.search.trace.has_stacked_state = true;
        if round.return_points.len() < limits::RETURN_POINTS.count() && !round.return_points.contains(&point)
        {
            round.return_points.push(point);
            round.pending.extend(&round.returns);
        }
    }

    /// Once a machine has stopped, where it stopped must not tell the copies of later code apart.
    pub(super) fn forget_finished(&self, left: Point, to: Point, guesses: &mut Vec<(Cell, Guess)>) {
        let search = &*self.round.search;
        let loads = |cell, header| search.trace.loaded_in.contains(&(cell, header));
        if !search.frames[to.frame].is_jumped_to {
            guesses.retain(|&(cell, _)| {
                !loads(cell, left) || search.loops_around(to).any(|header| loads(cell, header))
            });
        }
    }

    fn remember(&mut self, place: Cell, fact: Fact) {
        let (evaluator, guesses) = (self.round.search.model.evaluator, &mut self.state.guesses);
        if self.round.steering.is_none_or(|steering| steering.guessed.contains(&Variable::Cell(place))) {
            let is_number = |it| evaluator.context.constants.as_int(it).is_some();
            let guess = fact.exact().filter(|&it| is_number(it) || evaluator.is_data(fact));
            guesses.retain(|it| it.0 != place);
            guesses.extend(
                guess
                    .filter(|_| guesses.len() < limits::GUESSES.count())
                    .map(|guess| (place, Guess::Value(guess))),
            );
        }
    }

    pub(super) fn note_store(&mut self, inst: &Inst) {
        let (value, search) = (inst.operands[0], &*self.round.search);
        let ty = search.body(self.point.frame).type_of(search.model.evaluator.context, value);
        if let Some(place) = Cell::at(search.model, self.steps.of(inst.operands[1]), ty) {
            let stored = self.variable(value);
            self.round.search.trace.flows(stored, Variable::Cell(place));
            let (trace, fact) = (&mut self.round.search.trace, self.steps.of(value));
            trace.written.extend(value.as_inst().map(|_| place));
            if value.as_inst().is_some() || *trace.first_stored.entry(place).or_insert(fact) != fact {
                trace.varying.insert(place);
            }
            self.remember(place, self.steps.of(value));
        } else {
            self.note_selected_address(inst.operands[1]);
        }
        let (model, body) = (self.round.search.model, self.round.search.body(self.point.frame));
        let is_number = |it| model.evaluator.context.constants.as_int(it).is_some();
        if let Some(stored) = self.steps.of(value).exact()
            && (is_number(stored) || model.evaluator.is_data(Fact::Exact(stored)))
            && self.follows_from_state(value)
            && (is_computed(body, inst.operands[1])
                || Cell::at(model, self.steps.of(inst.operands[1]), ty).is_none())
        {
            self.note_return_point(stored);
        }
        if let Some(pointer) = self.steps.of(inst.operands[1]).pointer() {
            let phase = self.phase();
            let latest = self.round.search.trace.changed.entry(pointer.object).or_default();
            *latest = phase.max(*latest);
        }
    }

    fn phase(&self) -> Phase {
        let search = &*self.round.search;
        let callers =
            std::iter::successors(Some(self.point), |point| Some(search.frames[point.frame].caller?.resume));
        let Point { frame, block, .. } = callers.last().unwrap_or(self.point);
        let structure = search.program.structure(search.frames[0].function);
        if frame == 0 {
            structure.positions[structure.loops.outermost(block).unwrap_or(block)]
        } else {
            Phase::MAX
        }
    }

    pub(super) fn bounds_of(&self, address: Value) -> Option<[Offset; 2]> {
        self.bounded.iter().find(|(bounded, _)| *bounded == address).map(|&(_, bounds)| bounds)
    }

    pub(super) fn note_indices(&mut self, id: InstId, step: &Inst, result: Fact) {
        if result.pointer().is_some_and(|pointer| !pointer.has_offset()) {
            let exact = self.steps.of(step.operands[0]).pointer().filter(|base| base.has_offset());
            let base = exact.map(|base| [base.offset; 2]).or_else(|| self.bounds_of(step.operands[0]));
            self.bounded.extend(base.and_then(|base| Some((Value::Inst(id), self.steps.reach(id, base)?))));
        }
        let (base, evaluator) = (self.steps.of(step.operands[0]), self.round.search.model.evaluator);
        let (from, to) = (self.variable(step.operands[0]), self.variable(Value::Inst(id)));
        let in_data = &mut self.round.search.trace.in_data;
        if result == Fact::Varying && (evaluator.is_data(base) || in_data.contains(&from)) {
            in_data.insert(to);
        } else if base.pointer().is_some() || (base.exact().is_some() && !evaluator.is_data(base)) {
            let indices = step.operands[1..].iter().filter(|it| it.as_const().is_none());
            self.round.search.trace.indices.extend(indices.map(|&it| Variable::Value(self.function, it)));
        }
    }

    pub(super) fn note_decider(&mut self, inst: &Inst) {
        let decider = match inst.op {
            Op::CondBr | Op::Switch | Op::IndirectBr | Op::Call(_) | Op::Pure(Operator::Select) => {
                inst.operands[0]
            }
            Op::Pure(Operator::Int(op)) if op.is_division() => inst.operands[1],
            _ => return,
        };
        let (variable, trace) = (self.variable(decider), &mut self.round.search.trace);
        if decider.as_const().is_none() && self.steps.of(decider).scalar().is_some() {
            trace.deciders.insert(variable);
        } else if trace.lost_fetches.contains(&variable) && matches!(inst.op, Op::Call(_)) {
            trace.lost_handlers.insert(variable);
        }
    }

    /// For a call that stays. `callee` is its target, if that is defined.
    pub(super) fn note_call(&mut self, id: InstId, inst: &Inst, result: Fact, callee: Option<GlobalId>) {
        let mut args = inst.args().iter().map(|&arg| self.steps.of(arg));
        if let Some(data) = args.rfind(|&it| self.round.search.model.evaluator.is_data(it)) {
            self.round.fetched(self.variable(Value::Inst(id)), data);
        }
        let (search, function) = (&mut *self.round.search, self.function);
        let (evaluator, call) = (search.model.evaluator, Variable::Value(function, Value::Inst(id)));
        let args = inst.args().iter().map(|&arg| (Variable::Value(function, arg), self.steps.of(arg)));
        let reads_data = args.clone().any(|(_, fact)| evaluator.is_data(fact));
        let is_copy = search.program.builtins.of(evaluator.context, inst) == Some(Builtin::Copy);
        let copied = || {
            let (target, offsets) = (self.steps.of(inst.args()[0]).pointer()?, search.model.offsets);
            let span = offsets.span(target.offset, offsets.length(self.steps.of(inst.args()[2]).exact()?))?;
            Some(Copied { call, object: target.object, span })
        };
        let copied = (is_copy && reads_data).then(copied).flatten();
        if result.scalar().is_some() || copied.is_some() {
            args.clone().for_each(|(arg, _)| search.trace.flows(arg, call));
            search.trace.fetches.extend(reads_data.then_some(call));
            search.trace.copies.extend(copied);
        }
        let Some(callee) = callee else { return };
        // The callee may be unfolded in turn, and then needs them.
        search
            .trace
            .deciders
            .extend(args.clone().filter(|it| reads_data && it.1.exact().is_some()).map(|it| it.0));
        let passed: SmallVec<[_; 4]> = args.filter_map(|(_, fact)| Some(fact.pointer()?.object)).collect();
        self.state.guesses.retain(|&(place, _)| match place {
            Cell::Global(address) => !search.accesses.includes(search.program, callee, address),
            _ => place.object().is_none_or(|object| !passed.contains(&object)),
        });
        self.note_choices(inst, callee);
    }

    /// Notes the arguments that pick among fetched values, if the callee reads through them.
    pub(super) fn note_choices(&mut self, inst: &Inst, callee: GlobalId) {
        let (search, function) = (&mut *self.round.search, self.function);
        let body = search.body(self.point.frame);
        for (position, &arg) in (0..).zip(inst.args()) {
            let Some(choice) = arg.as_inst().map(|it| &body[it]) else { continue };
            let sides = match choice.op {
                Op::Phi => &choice.operands[..],
                Op::Pure(Operator::Select) => &choice.operands[1..],
                _ => continue,
            };
            let mut sides = sides.iter().filter(|it| it.as_block().is_none());
            if search.program.interests.worth(callee, position).contains(Worth::CONTENTS)
                && sides.all(|&side| search.trace.fetches.contains(&Variable::Value(function, side)))
            {
                search.trace.choices.insert(Variable::Value(function, arg));
            }
        }
    }
}

/// Whether an address comes from an index or a cursor, and not only from a base and constants.
pub(super) fn is_computed(body: &Body, address: Value) -> bool {
    let base = |inst: &&Inst| {
        matches!(inst.op, Op::Pure(_)).then(|| Some(&body[inst.operands[0].as_inst()?])).flatten()
    };
    std::iter::successors(address.as_inst().map(|it| &body[it]), base)
        .take(limits::STEPS_TO_A_COUNTER.count())
        .any(|inst| {
            inst.is_phi()
                || (matches!(inst.op, Op::Pure(_))
                    && inst.operands[1..].iter().any(|it| it.as_const().is_none()))
        })
}
