//! Runs the instructions of one node, and passes its state on.

use smallvec::{SmallVec, smallvec};

use super::Stop;
use super::graph::{End, Frame, NodeId, Point, Scope, State, Visit};
use super::round::{Round, Solved};
use super::steering::Variable;
use crate::analysis::bulk;
use crate::fold::{self, FloatMode};
use crate::ir::{BlockId, CastOp, Const, GlobalId, Inst, InstId, Op, Operator, Type, Value};
use crate::memory::Offset;
use crate::solver::summaries::Summaries;
use crate::solver::walk::{Activation, Stepped, Stepper, Steps};
use crate::solver::{Exits, Fact};
use crate::text;

/// A node that is running.
pub(super) struct Visitor<'a, 'g, 'r, 'v> {
    pub(super) round: &'v mut Round<'a, 'g, 'r>,
    pub(super) steps: Steps<'a, 'v>,
    pub(super) id: NodeId,
    pub(super) point: Point,
    pub(super) function: GlobalId,
    /// That of the nodes that follow.
    pub(super) scope: Scope,
    /// Its values are only those of the callers.
    pub(super) state: State,
    pub(super) visit: Visit,
    /// The addresses in followed objects that it has computed, and that are only known to lie within bounds.
    pub(super) bounded: SmallVec<[(Value, [Offset; 2]); 2]>,
}

impl<'a> Round<'a, '_, '_> {
    /// The oldest, so that a loop settles before what follows it is copied. A round that explores takes the
    /// newest, so that it sees one path with all that is known on that.
    fn next(&mut self) -> Option<NodeId> {
        if self.steering.is_some() { self.pending.pop_first() } else { self.pending.pop_last() }
    }

    /// Runs to a fixed point.
    pub(super) fn run(
        mut self,
        summaries: &mut Summaries<'a>,
        stepper: &mut Stepper,
    ) -> Result<Solved, Stop> {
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
            let visit = Visitor {
                round: &mut self,
                steps,
                id,
                point,
                function,
                scope,
                state,
                visit,
                bounded: SmallVec::new(),
            }
            .run()?;
            self.nodes[id].visit = visit;
        }
        Ok(Solved { nodes: self.nodes, is_speculative: self.is_speculative, unknown: self.unknown })
    }
}

pub(super) type Next = (End, SmallVec<[NodeId; 2]>);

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
        let Frame { caller, catcher, .. } = self.round.search.frames[self.point.frame];
        let checked = self.result_of_check(inst);
        match inst.op {
            Op::Br | Op::CondBr | Op::Switch => return self.branch(inst).map(Some),
            Op::IndirectBr => return self.go_to_label(inst).map(Some),
            Op::Ret if let Some(caller) = caller => return self.leave(inst, caller).map(Some),
            Op::Resume if let Some(catcher) = catcher => return self.resume(catcher).map(Some),
            Op::Call(_)
                if checked.is_none()
                    && let Some(next) = self.inline(id, inst)? =>
            {
                return Ok(Some(next));
            }
            // A store to an array in the machine leaves its counter alone.
            Op::Store(_)
                if inst.is_plain_access()
                    && let Some(bounds) = self.bounds_of(inst.operands[1])
                    && self.steps.store_within(inst, bounds, &mut self.state.store) =>
            {
                self.note_store(inst);
                return Ok(None);
            }
            _ => {}
        }
        let catcher = self.catcher_of(inst).map(|catcher| (catcher, self.state.store.clone()));
        // A slot dies with its call, so its number may be used again.
        let allocates = matches!(inst.op, Op::Alloca { .. }) || self.round.search.runs_once(self.point);
        let Stepped { result, call, is_evaluated, mut unwinding } =
            self.steps.run(id, allocates, &mut self.state.store);
        let result = checked.unwrap_or(result);
        self.steps.set(Value::Inst(id), result);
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
            Op::Pure(Operator::GetElementPtr { .. }) => self.note_indices(id, inst, result),
            Op::Pure(Operator::Select | Operator::Cast(CastOp::ZExt | CastOp::SExt))
                if result.scalar().is_none() =>
            {
                return self.fork(id, inst);
            }
            Op::Call(_) if !is_evaluated && let Some((catcher, before)) = catcher => {
                return Ok(Some((End::Unwinds, self.unwind(catcher, before)?)));
            }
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
    pub(super) fn state_at(
        &mut self,
        point: Point,
        value_of: impl Fn(Value) -> Value,
    ) -> Result<State, Stop> {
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

    /// A computed `goto`. Labels are the original's, so one that is not known leads out of the copy, and has no next node.
    fn go_to_label(&mut self, inst: &Inst) -> Result<Next, Stop> {
        let (context, body) =
            (self.round.search.model.evaluator.context, self.round.search.body(self.point.frame));
        let label = self.steps.of(inst.operands[0]).scalar().and_then(|it| fold::as_label(context, it));
        let name = label.filter(|&(function, _)| function == self.function).map(|(_, name)| name);
        match name
            .and_then(|name| inst.successors().find(|&block| text::has_name(context, body, block, name)))
        {
            Some(block) => Ok((End::Folded, smallvec![self.follow(0, block)?])),
            None => Ok((End::Escapes, SmallVec::new())),
        }
    }

    fn follow(&mut self, edge: usize, block: BlockId) -> Result<NodeId, Stop> {
        let (body, from) = (self.round.search.body(self.point.frame), self.point.block);
        let structure = self.round.search.program.structure(self.function);
        let point = Point { block, position: 0, ..self.point };
        let mut state =
            self.state_at(point, |value| super::along_edge(body, structure, (from, block), value))?;
        if let Some(header) =
            structure.loops.outermost_left(from, block).filter(|_| !state.guesses.is_empty())
        {
            self.forget_finished(Point { block: header, ..point }, point, &mut state.guesses);
        }
        match structure.cfg.predecessors(block) {
            // All states share the way to an error.
            _ if self.round.search.fails(point.frame, block)?
                && !self.round.search.fails(point.frame, from)?
                && self.is_in_a_state() =>
            {
                self.round.meet(point, Scope::General, state)
            }
            [_] => self.round.pass_on((self.id, edge), point, self.scope, state),
            _ => self.round.meet(point, self.round.scope_at(self.scope, block), state),
        }
    }

    /// Whether a loop or a jump lies behind the node, so that it may have many copies.
    fn is_in_a_state(&self) -> bool {
        let Round { nodes, search, steering, .. } = &*self.round;
        let start = |scope| if let Scope::Within(id) = scope { Some(&nodes[id]) } else { None };
        let mut starts = std::iter::successors(start(self.scope), |node| start(node.scope));
        steering.is_some() && starts.any(|node| search.starts_trip(node.point))
    }

    /// Goes on in a new node, in which the result of the last instruction is `fact`.
    pub(super) fn go_on(
        &mut self,
        id: InstId,
        fact: Fact,
        edge: usize,
        scope: Scope,
    ) -> Result<NodeId, Stop> {
        self.steps.set(Value::Inst(id), fact);
        let state = self.state_at(self.point, |value| value)?;
        self.round.pass_on((self.id, edge), self.point, scope, state)
    }

    /// Forks where an unknown condition picks one of two known states.
    fn fork(&mut self, id: InstId, inst: &Inst) -> Result<Option<Next>, Stop> {
        let (search, condition) = (&*self.round.search, inst.operands[0]);
        let (evaluator, body) = (search.model.evaluator, search.body(self.point.frame));
        let is_explored = self.round.steering.is_none() && inst.operands.len() == 3;
        if self.scope == Scope::General
            || body.type_of(evaluator.context, condition) != Type::I1
            || condition.as_const().is_some()
            || self.steps.of(condition).scalar().is_some()
            || !(is_explored || self.round.steers(self.variable(Value::Inst(id))))
        {
            return Ok(None);
        }
        let sides = match inst.operands[..] {
            [_, a, b] => [a, b].map(|side| self.steps.of(side)),
            _ => [Const::TRUE, Const::FALSE].map(|condition| {
                evaluator.operate(
                    FloatMode::of(evaluator.context, self.function),
                    inst,
                    &[Fact::Exact(condition)],
                )
            }),
        };
        if !sides.iter().all(|side| {
            matches!(side, Fact::Exact(_) | Fact::Record(_))
                || side.pointer().is_some_and(|it| it.has_offset())
        }) {
            return Ok(None);
        } else if is_explored {
            if sides.iter().all(|&side| evaluator.is_data(side)) {
                self.round.is_speculative = true;
                self.steps.set(condition, Fact::Exact(Const::TRUE));
                self.steps.set(Value::Inst(id), sides[0]);
            }
            return Ok(None);
        }
        self.visit.cases.extend(sides.iter().filter_map(|side| side.exact()));
        let mut next = SmallVec::new();
        for (edge, side) in sides.into_iter().enumerate() {
            self.steps.set(condition, Fact::Exact((edge == 0).into()));
            next.push(self.go_on(id, side, edge, self.scope)?);
        }
        Ok(Some((End::Forks, next)))
    }
}
