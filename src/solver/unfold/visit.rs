//! Runs the instructions of one node, and passes its state on.

use smallvec::{SmallVec, smallvec};

use super::Stop;
use super::graph::{End, Frame, NodeId, Point, Scope, State, Visit};
use super::roles::{Cell, Lookup, Phase, Variable};
use super::round::Round;
use crate::analysis::{Builtin, bulk};
use crate::cost::limits;
use crate::fold::FloatMode;
use crate::ir::{BlockId, Body, CastOp, Const, GlobalId, Inst, InstId, Op, Operator, Type, Value};
use crate::solver::summaries::Summaries;
use crate::solver::walk::{Activation, Stepped, Stepper, Steps};
use crate::solver::{Exits, Fact, Worth};

/// A node that is running.
pub(super) struct Visitor<'a, 'g, 'r, 'v> {
    pub(super) round: &'v mut Round<'a, 'g, 'r>,
    pub(super) steps: Steps<'a, 'v>,
    id: NodeId,
    pub(super) point: Point,
    pub(super) function: GlobalId,
    /// That of the nodes that follow.
    pub(super) scope: Scope,
    /// Its values are only those of the callers.
    pub(super) state: State,
    visit: Visit,
}

impl<'a> Round<'a, '_, '_> {
    /// The oldest, so that a loop settles before what follows it is copied. The first round takes the
    /// newest, so that it sees one path with all that is known on that.
    fn next(&mut self) -> Option<NodeId> {
        if self.roles.is_some() { self.pending.pop_first() } else { self.pending.pop_last() }
    }

    /// Runs to a fixed point.
    pub(super) fn run(&mut self, summaries: &mut Summaries<'a>, stepper: &mut Stepper) -> Result<(), Stop> {
        while let Some(id) = self.next() {
            let (point, mut state) = (self.nodes[id].point, self.nodes[id].state.clone());
            let Frame { function, saved, .. } = self.search.frames[point.frame];
            let mut steps = stepper.enter(summaries, Activation { number: point.frame as u32, function });
            self.nodes[id]
                .live
                .iter()
                .zip(state.values.drain(saved..))
                .for_each(|(&it, fact)| steps.set(it, fact));
            let (scope, visit) = (self.scope_after(id), Visit::default());
            let visit = Visitor { round: self, steps, id, point, function, scope, state, visit }.run()?;
            self.nodes[id].visit = visit;
        }
        Ok(())
    }
}

type Next = (End, SmallVec<[NodeId; 2]>);

impl Visitor<'_, '_, '_, '_> {
    fn run(mut self) -> Result<Visit, Stop> {
        let body = self.round.search.body(self.point.frame);
        for &id in &body[self.point.block].insts[self.point.position as usize..] {
            self.point.position += 1;
            self.visit.results.push(Fact::Varying);
            if let Some((end, next)) = self.instruction(id, &body[id])? {
                return Ok(Visit { end, next, ..self.visit });
            }
        }
        unreachable!("a terminator ends a node")
    }

    pub(super) fn variable(&self, value: Value) -> Variable {
        Variable::Value(self.function, value)
    }

    /// `None` if the node goes on.
    fn instruction(&mut self, id: InstId, inst: &Inst) -> Result<Option<Next>, Stop> {
        if inst.is_debug() || inst.is_phi() {
            return Ok(None);
        }
        self.round.search.spend(bulk(inst) as usize)?;
        self.note_decider(inst);
        let caller = self.round.search.frames[self.point.frame].caller;
        match (&inst.op, caller) {
            (Op::Br | Op::CondBr | Op::Switch, _) => return self.branch(inst).map(Some),
            (Op::Ret, Some(caller)) => return self.leave(inst, caller).map(Some),
            (Op::Call(_), _) => {
                if let Some(callee) = self.callee_to_inline(id, inst) {
                    return self.enter(id, inst, callee).map(Some);
                }
            }
            _ => {}
        }
        // A slot dies with its call, so its number may be used again.
        let allocates = matches!(inst.op, Op::Alloca { .. }) || self.round.search.runs_once(self.point);
        let Stepped { result, call, is_evaluated, mut unwinding } =
            self.steps.run(id, allocates, &mut self.state.store);
        *self.visit.results.last_mut().expect("the instruction has its place") = result;
        if inst.as_call().is_some() {
            let search = &*self.round.search;
            let callee = self
                .steps
                .facts()
                .target(search.model.evaluator, inst)
                .filter(|&it| search.program.module.bodies.contains_key(it));
            self.note_call(id, inst, result, callee);
            self.visit.calls.extend(call);
            self.visit.evaluated.extend(is_evaluated.then_some(id));
        }
        match inst.op {
            Op::Load(_) if inst.is_plain_access() => return self.load(id, inst, result),
            Op::Store(_) if inst.is_plain_access() => self.note_store(inst),
            Op::Pure(operator) => return self.pure(id, inst, operator, result),
            _ if inst.is_terminator() => {
                let mut next = SmallVec::new();
                for (edge, block) in inst.successors().enumerate() {
                    if let Some(store) = unwinding.take_if(|_| edge > 0) {
                        self.state.store = store;
                    }
                    next.push(self.follow(edge, block)?);
                }
                return Ok(Some((End::Kept, next)));
            }
            _ => {}
        }
        Ok(None)
    }

    /// The state at a point of this frame, where `value_of` says what each live value is a copy of.
    fn state_at(&mut self, point: Point, value_of: impl Fn(Value) -> Value) -> Result<State, Stop> {
        let (live, mut state) = (self.round.search.live(point)?, self.state.clone());
        state.values.extend(live.iter().map(|&value| self.steps.of(value_of(value))));
        Ok(state)
    }

    fn branch(&mut self, inst: &Inst) -> Result<Next, Stop> {
        let exits = match inst.op {
            Op::Br => Exits::All,
            _ => self.round.search.model.evaluator.exits(inst, self.steps.of(inst.operands[0])),
        };
        if let Exits::Only(block) = exits {
            return Ok((End::Folded, smallvec![self.follow(0, block)?]));
        }
        let next = inst.successors().enumerate().map(|(edge, block)| self.follow(edge, block));
        Ok((End::Kept, next.collect::<Result<_, _>>()?))
    }

    fn follow(&mut self, edge: usize, block: BlockId) -> Result<NodeId, Stop> {
        let (body, from) = (self.round.search.body(self.point.frame), self.point.block);
        let structure = self.round.search.program.structure(self.function);
        let point = Point { block, position: 0, ..self.point };
        let state = self.state_at(point, |value| super::along_edge(body, structure, (from, block), value))?;
        match structure.cfg.predecessors(block) {
            [_] => self.round.pass_on((self.id, edge), point, self.scope, state),
            _ => self.round.meet(point, self.round.scope_at(self.scope, block), state),
        }
    }

    fn enter(&mut self, id: InstId, call: &Inst, callee: GlobalId) -> Result<Next, Stop> {
        self.steps.set(Value::Inst(id), Fact::Varying);
        let mut state = self.state_at(self.point, |value| value)?;
        let point = self.round.search.entry_of(callee, id, self.point)?;
        for &param in self.round.search.live(point)?.iter() {
            let Value::Param(position) = param else { unreachable!("only parameters are live on entry") };
            let arg = call.args()[position as usize];
            state.values.push(self.steps.of(arg));
            let arg = self.variable(arg);
            self.round.search.trace.flows(arg, Variable::Value(callee, param));
        }
        Ok((End::Enters, smallvec![self.round.pass_on((self.id, 0), point, self.scope, state)?]))
    }

    fn leave(&mut self, ret: &Inst, (call, resume): (InstId, Point)) -> Result<Next, Stop> {
        let (mut state, Frame { function, saved, .. }) =
            (self.state.clone(), &self.round.search.frames[resume.frame]);
        let (caller, saved) = (*function, *saved);
        if let Some(at) = self.round.search.live(resume)?.iter().position(|&it| it == Value::Inst(call)) {
            state.values[saved + at] = self.steps.of(ret.operands[0]);
            let result = self.variable(ret.operands[0]);
            self.round.search.trace.flows(result, Variable::Value(caller, Value::Inst(call)));
        }
        Ok((End::Returns, smallvec![self.round.meet(resume, self.round.scope_on_return(self.scope), state)?]))
    }

    /// Goes on in a new node, in which the result of the last instruction is `fact`.
    fn go_on(&mut self, id: InstId, fact: Fact, edge: usize, scope: Scope) -> Result<NodeId, Stop> {
        self.steps.set(Value::Inst(id), fact);
        let state = self.state_at(self.point, |value| value)?;
        self.round.pass_on((self.id, edge), self.point, scope, state)
    }

    /// Forks where an unknown condition picks one of two known states.
    fn pure(
        &mut self,
        id: InstId,
        inst: &Inst,
        operator: Operator,
        result: Fact,
    ) -> Result<Option<Next>, Stop> {
        let search = &*self.round.search;
        let (evaluator, body) = (search.model.evaluator, search.body(self.point.frame));
        match operator {
            Operator::GetElementPtr { .. } => self.note_indices(inst),
            Operator::Select | Operator::Cast(CastOp::ZExt | CastOp::SExt)
                if result == Fact::Varying
                    && self.scope != Scope::General
                    && body.type_of(evaluator.context, inst.operands[0]) == Type::I1
                    && self.round.steers(self.variable(Value::Inst(id))) =>
            {
                let mode = FloatMode::of(evaluator.context, self.function);
                let mut operands: SmallVec<[Fact; 3]> =
                    inst.operands.iter().map(|&it| self.steps.of(it)).collect();
                let sides = [Const::TRUE, Const::FALSE].map(|condition| {
                    operands[0] = Fact::Exact(condition);
                    evaluator.operate(mode, inst, &operands).exact()
                });
                if let [Some(a), Some(b)] = sides {
                    let next = [
                        self.go_on(id, Fact::Exact(a), 0, self.scope)?,
                        self.go_on(id, Fact::Exact(b), 1, self.scope)?,
                    ];
                    return Ok(Some((End::Forks([a, b]), next.into())));
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// Tests for a guess where part of the state is in memory that others may write.
    fn load(&mut self, id: InstId, inst: &Inst, result: Fact) -> Result<Option<Next>, Stop> {
        let (model, pointer) = (self.round.search.model, self.steps.of(inst.operands[0]));
        let (loaded, address) = (self.variable(Value::Inst(id)), self.variable(inst.operands[0]));
        let trace = &mut self.round.search.trace;
        let Some(place) = Cell::at(model, pointer, inst.ty) else {
            if model.evaluator.is_data(pointer) && result != Fact::Varying {
                trace.fetches.insert(loaded);
                trace.flows(address, loaded);
                self.round.fetched(pointer);
            } else if model.evaluator.is_data(pointer) && trace.fetches.contains(&loaded) {
                // The counter has run off the end of the data, and would go on for ever.
                self.scope = Scope::General;
            }
            return Ok(None);
        };
        trace.loaded.insert(place, inst.ty);
        trace.flows(Variable::Cell(place), loaded);
        place
            .object()
            .into_iter()
            .for_each(|object| trace.flows(Variable::Cell(Cell::Copied(object)), loaded));
        if result != Fact::Varying {
            let is_computed = is_computed(self.round.search.body(self.point.frame), inst.operands[0]);
            let lookup = place
                .object()
                .filter(|_| is_computed)
                .map(|object| (loaded, Lookup { address, object, phase: self.phase() }));
            self.round.search.trace.lookups.extend(lookup);
            if self.round.roles.is_some_and(|roles| roles.dispatching.contains(&loaded)) {
                self.round.fetched(pointer);
            }
            self.remember(place, result);
            return Ok(None);
        }
        let context = model.evaluator.context;
        let guess =
            self.state.guess(place).filter(|&it| context.types.same(context.constants.ty(it), inst.ty));
        let Some(guess) = guess.filter(|_| self.scope != Scope::General) else {
            self.round.unknown.insert(place);
            return Ok(None);
        };
        self.round.has_guessed = true;
        if self.round.roles.is_none() {
            self.steps.set(Value::Inst(id), Fact::Exact(guess));
            return Ok(None);
        }
        let miss = self.go_on(id, Fact::Varying, 1, Scope::General)?;
        self.steps.assume(pointer, inst.ty, Fact::Exact(guess), &mut self.state.store);
        Ok(Some((End::Tests(guess), smallvec![self.go_on(id, Fact::Exact(guess), 0, self.scope)?, miss])))
    }

    fn remember(&mut self, place: Cell, fact: Fact) {
        let (evaluator, guesses) = (self.round.search.model.evaluator, &mut self.state.guesses);
        if self.round.roles.is_none_or(|roles| roles.state.contains(&Variable::Cell(place))) {
            let is_number = |it| evaluator.context.constants.as_int(it).is_some();
            let guess = fact.exact().filter(|&it| is_number(it) || evaluator.is_data(fact));
            guesses.retain(|it| it.0 != place);
            guesses.extend(
                guess.filter(|_| guesses.len() < limits::GUESSES.count()).map(|guess| (place, guess)),
            );
        }
    }

    fn note_store(&mut self, inst: &Inst) {
        let (value, search) = (inst.operands[0], &*self.round.search);
        let ty = search.body(self.point.frame).type_of(search.model.evaluator.context, value);
        if let Some(place) = Cell::at(search.model, self.steps.of(inst.operands[1]), ty) {
            let stored = self.variable(value);
            self.round.search.trace.flows(stored, Variable::Cell(place));
            self.round.search.trace.written.extend(value.as_inst().map(|_| place));
            self.remember(place, self.steps.of(value));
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
            std::iter::successors(Some(self.point), |point| Some(search.frames[point.frame].caller?.1));
        let (block, structure) =
            (callers.last().unwrap_or(self.point).block, search.program.structure(search.frames[0].function));
        structure.positions[structure.loops.outermost(block).unwrap_or(block)]
    }

    fn note_indices(&mut self, step: &Inst) {
        let base = self.steps.of(step.operands[0]);
        if base.pointer().is_some()
            || (base.exact().is_some() && !self.round.search.model.evaluator.is_data(base))
        {
            let indices = step.operands[1..].iter().filter(|it| it.as_const().is_none());
            self.round.search.trace.indices.extend(indices.map(|&it| Variable::Value(self.function, it)));
        }
    }

    fn note_decider(&mut self, inst: &Inst) {
        let decider = match inst.op {
            Op::CondBr | Op::Switch | Op::Call(_) | Op::Pure(Operator::Select) => inst.operands[0],
            Op::Pure(Operator::Int(op)) if op.is_division() => inst.operands[1],
            _ => return,
        };
        if decider.as_const().is_none() && self.steps.of(decider).scalar().is_some() {
            let decider = self.variable(decider);
            self.round.search.trace.deciders.insert(decider);
        }
    }

    /// For a call that stays. `callee` is its target, if that is defined.
    fn note_call(&mut self, id: InstId, inst: &Inst, result: Fact, callee: Option<GlobalId>) {
        let mut args = inst.args().iter().map(|&arg| self.steps.of(arg));
        if let Some(data) = args.rfind(|&it| self.round.search.model.evaluator.is_data(it)) {
            self.round.fetched(data);
        }
        let (search, function) = (&mut *self.round.search, self.function);
        let (evaluator, call) = (search.model.evaluator, Variable::Value(function, Value::Inst(id)));
        let args = inst.args().iter().map(|&arg| (Variable::Value(function, arg), self.steps.of(arg)));
        let reads_data = args.clone().any(|(_, fact)| evaluator.is_data(fact));
        let is_copy = search.program.builtins.of(evaluator.context, inst) == Some(Builtin::Copy);
        let copied_to =
            args.clone().next().and_then(|(_, fact)| fact.pointer()).filter(|_| is_copy && reads_data);
        if result.scalar().is_some() || copied_to.is_some() {
            args.clone().for_each(|(arg, _)| search.trace.flows(arg, call));
            search.trace.fetches.extend(reads_data.then_some(call));
            copied_to
                .into_iter()
                .for_each(|it| search.trace.flows(call, Variable::Cell(Cell::Copied(it.object))));
        }
        let Some(callee) = callee else { return };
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
    }
}

/// Whether an address comes from an index or a cursor, and not only from a base and constants.
fn is_computed(body: &Body, address: Value) -> bool {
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
