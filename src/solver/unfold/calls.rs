//! The calls that are solved as a part of their caller, so that each of their paths may end in its own state.
//!
//! A tail call that may go round becomes a jump, so handlers that call each other become a loop.

use smallvec::{SmallVec, smallvec};

use super::graph::{Caller, End, FrameId, Guess, NodeId, Point, Scope, State};
use super::steering::{Cell, Variable};
use super::visit::{Next, Visitor};
use super::{AfterCall, Inlining, Stage, Stop, after_call};
use crate::analysis::{Use, has_own_memory, is_only_returned};
use crate::cost::limits::{self, Limit};
use crate::fold;
use crate::ir::{AttrKind, CallKind, ConstKind, GlobalId, Inst, InstId, Op, Tail, Type, Value};
use crate::solver::objects::{Store, Writes};
use crate::solver::{Fact, Worth, is_copied_or_pinned};

/// Why a callee is worth inlining, the weakest reason first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It gets an object, which then need not escape.
    TakesObject,
    /// It gets something known that decides a part of it.
    IsDecided,
    /// It reads the program, or dispatches on what has been read.
    Reads,
    /// It gets the machine, or returns a part of its state.
    Steps,
}

impl Role {
    fn largest(self) -> Limit {
        match self {
            Self::TakesObject => limits::OBJECT_HELPER,
            Self::IsDecided => limits::DECIDED_HELPER,
            Self::Reads | Self::Steps => limits::STATE_HELPER,
        }
    }
}

impl Visitor<'_, '_, '_, '_> {
    /// What a constructor's check of the program that it stores returns. Inlined, a large one would pass for the interpreter.
    pub(super) fn result_of_check(&mut self, call: &Inst) -> Option<Fact> {
        let search = &*self.round.search;
        let (evaluator, program) = (search.model.evaluator, search.program);
        (call.as_call().is_some() && call.ty != Type::VOID && search.runs_once(self.point)).then_some(())?;
        let callee = self.steps.facts().target(evaluator, call)?;
        let (body, uses) = (search.body(self.point.frame), &program.structure(self.function).uses);
        let is_kept_program = |(position, &arg): (u32, &Value)| {
            let reading = || search.readings.of_helper(program.code(), callee, position, Stage::Address);
            let is_kept = |used: &Use| used.position == 0 && matches!(body[used.user].op, Op::Store(_));
            evaluator.is_data(self.steps.of(arg))
                && uses.of(arg).iter().any(is_kept)
                && reading().is_interpreter()
        };
        let is_check = program.module.bodies.contains_key(callee)
            && search.frames[self.point.frame].depth > 0
            && program.structure(callee).size > limits::DECIDED_HELPER.get()
            && call.args().iter().all(|&arg| self.steps.of(arg).exact().is_some())
            && (0..).zip(call.args()).any(is_kept_program);
        is_check.then(|| self.steps.evaluated_result(call, callee))?
    }

    /// `None` if the call stays.
    pub(super) fn inline(&mut self, id: InstId, call: &Inst) -> Result<Option<Next>, Stop> {
        let inlined = self.callee_to_inline(id, call);
        if let Some((callee, _)) = inlined {
            self.note_choices(call, callee);
        }
        match inlined {
            Some((callee, Inlining::Call | Inlining::Step)) => self.enter(id, call, callee).map(Some),
            Some((callee, Inlining::Jump)) => self.jump(id, call, callee).map(Some),
            None => Ok(None),
        }
    }

    fn callee_to_inline(&self, id: InstId, call: &Inst) -> Option<(GlobalId, Inlining)> {
        let search = &*self.round.search;
        let (evaluator, program) = (search.model.evaluator, search.program);
        let (context, details) = (evaluator.context, call.as_call()?);
        let callee = self.steps.facts().target(evaluator, call)?;
        let is_possible = program.module.bodies.contains_key(callee)
            && self.scope != Scope::General
            && details.bundles.is_empty()
            && !details.arg_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs))
            && details.function_type == context[callee].value_type
            && !context.attributes.has_any(details.attrs, &[AttrKind::NoInline, AttrKind::Cold]);
        if !is_possible {
            return None;
        }
        let frame = &search.frames[self.point.frame];
        let frames = std::iter::successors(Some(frame), |it| Some(&search.frames[it.caller?.resume.frame]));
        let is_in_a_caller = frames.clone().skip(1).any(|frame| frame.function == callee);
        let is_open = is_in_a_caller || callee == self.function;
        let is_guaranteed = details.is_guaranteed_tail(context);
        let may_go_round = is_guaranteed
            || frame.is_jumped_to
            || call.operands[0].as_const().is_none()
            || callee == self.function;
        // The frames of one function share their slots, so none may be open twice.
        let inlining = if may_go_round && !is_in_a_caller && self.is_tail_call(call) {
            Inlining::Jump
        } else if !is_open && !is_guaranteed && frame.depth < limits::INLINED_HELPERS.count() {
            Inlining::Call
        } else {
            return None;
        };
        let role = self.role_of(id, call, callee)?;
        let is_large = |function| program.structure(function).size > limits::INLINED_SIZE.get();
        // The wrappers on the way to an interpreter leave its own helpers as near as they are without them.
        let wrappers = frames
            .filter(|it| it.depth > 0 && is_large(it.function))
            .last()
            .map_or(frame.depth, |it| it.depth - 1);
        let is_far = inlining == Inlining::Call && frame.depth - wrappers >= limits::NESTED_READERS.count();
        if role < Role::Steps && is_far && is_large(callee) {
            return None;
        }
        let inlining =
            if inlining == Inlining::Call && role == Role::Steps { Inlining::Step } else { inlining };
        // An interpreter is often kept out of line, and its helpers with it. That must not hide its state.
        let is_wanted = role >= Role::Reads
            || !(context.has_attr(callee, AttrKind::NoInline) || context.has_attr(callee, AttrKind::Cold));
        (is_wanted
            && program.structure(callee).size <= role.largest().get()
            && (search.may_inline)(callee, inlining))
        .then_some((callee, inlining))
    }

    /// Whether the running call is all that is left of its frame, slots included.
    fn is_tail_call(&self, call: &Inst) -> bool {
        let (search, Point { frame, block, position }) = (&*self.round.search, self.point);
        let context = search.model.evaluator.context;
        let leaves_slots = match call.as_call().map(|call| call.kind) {
            Some(CallKind::Plain(Some(Tail::May | Tail::Must))) => true,
            Some(CallKind::Plain(None)) => !has_own_memory(context, self.function, search.body(frame)),
            _ => false,
        };
        leaves_slots
            && context
                .types
                .function(context[self.function].value_type)
                .is_some_and(|it| it.result == call.ty)
            && is_only_returned(search.body(frame), block, position as usize - 1)
    }

    fn role_of(&self, id: InstId, call: &Inst, callee: GlobalId) -> Option<Role> {
        let (search, state) = (&*self.round.search, &self.state);
        let has_known_index =
            || call.args().iter().any(|&arg| arg.as_const().is_none() && self.steps.of(arg) != Fact::Varying);
        let by_argument = (0..).zip(call.args()).filter_map(|(position, &arg)| {
            let reading = |stage| search.readings.of_helper(search.program.code(), callee, position, stage);
            let worth = search.program.interests.worth(callee, position);
            match self.steps.of(arg) {
                Fact::Pointer(pointer) => {
                    let is_there = |cell: Cell| cell.object() == Some(pointer.object);
                    let holds_state = match self.round.steering {
                        Some(steering) => steering.cells.iter().any(|it| is_there(it.0)),
                        None => {
                            let fields = state.store.fields.iter().filter(|it| it.object == pointer.object);
                            let is_address = |fact: Fact| {
                                let constant = fact
                                    .exact()
                                    .filter(|&it| fold::holds_address(search.model.evaluator.context, it));
                                constant.is_some() || matches!(fact, Fact::Record(_) | Fact::Pointer(_))
                            };
                            let may_lead_to_program = fields.map(|it| it.fact).any(is_address)
                                || state.guesses.iter().any(|&(cell, guess)| {
                                    is_there(cell)
                                        && matches!(guess, Guess::Value(it) if is_address(Fact::Exact(it)))
                                })
                                || search.clues.readers.contains(&callee);
                            may_lead_to_program && reading(Stage::Address).matters()
                        }
                    };
                    let holds_program = || {
                        self.round.steering.is_some_and(|it| it.holders.contains(&pointer.object))
                            && reading(Stage::Address).dispatches()
                    };
                    Some(if holds_state || holds_program() { Role::Steps } else { Role::TakesObject })
                }
                fact if search.model.evaluator.is_data(fact) => match reading(Stage::Address) {
                    // A clone serves it as well, unless it is told where to read.
                    reading
                        if arg.as_const().is_some() && (reading.is_interpreter() || !has_known_index()) =>
                    {
                        None
                    }
                    reading if reading.breadth > 0 || reading.fills() => Some(Role::Reads),
                    reading if reading.returns || worth.contains(Worth::CONTENTS) => Some(Role::IsDecided),
                    _ => None,
                },
                Fact::Exact(_) if arg.as_const().is_some() => None,
                Fact::Exact(_) if search.clues.readers.contains(&callee) => Some(Role::Reads),
                Fact::Exact(_) if worth.intersects(Worth::DECIDES | Worth::CONTENTS) => {
                    Some(if reading(Stage::Fetched).dispatches() { Role::Reads } else { Role::IsDecided })
                }
                _ => None,
            }
        });
        let by_global = state.guesses.iter().any(
            |&(cell, _)| matches!(cell, Cell::Global(address) if search.accesses.includes(search.program, callee, address)),
        );
        let gives_state = self.round.steers(self.variable(Value::Inst(id)));
        if by_global || gives_state { Some(Role::Steps) } else { by_argument.max() }
    }

    fn enter(&mut self, id: InstId, call: &Inst, callee: GlobalId) -> Result<Next, Stop> {
        self.steps.set(Value::Inst(id), Fact::Varying);
        let mut state = self.state_at(self.point, |value| value)?;
        let point = self.round.search.entry_of(callee, Caller { call: id, resume: self.point })?;
        self.pass_arguments(call, point, &mut state)?;
        Ok((End::Enters, smallvec![self.round.pass_on((self.id, 0), point, self.scope, state)?]))
    }

    fn jump(&mut self, id: InstId, call: &Inst, callee: GlobalId) -> Result<Next, Stop> {
        let (point, mut state) =
            (self.round.search.jump_target(callee, self.point.frame, id), self.state.clone());
        self.pass_arguments(call, point, &mut state)?;
        Ok((End::Jumps, smallvec![self.round.meet(point, self.round.scope_on_return(self.scope), state)?]))
    }

    fn pass_arguments(&mut self, call: &Inst, entry: Point, state: &mut State) -> Result<(), Stop> {
        let callee = self.round.search.frames[entry.frame].function;
        for &param in self.round.search.live(entry)?.iter() {
            let Value::Param(position) = param else { unreachable!("only parameters are live on entry") };
            let arg = call.args()[position as usize];
            state.values.push(self.steps.of(arg));
            let arg = self.variable(arg);
            self.round.search.trace.flows(arg, Variable::Value(callee, param));
        }
        Ok(())
    }

    /// A `ret` of an inlined call.
    pub(super) fn leave(&mut self, ret: &Inst, Caller { call, resume }: Caller) -> Result<Next, Stop> {
        let search = &mut *self.round.search;
        let result = ret.operands.first().map(|&result| {
            let (from, to) = (Variable::Value(self.function, result), search.frames[resume.frame].function);
            search.trace.flows(from, Variable::Value(to, Value::Inst(call)));
            (call, self.steps.of(result))
        });
        let (inst, mut scope) = (&search.body(resume.frame)[call], self.round.scope_on_return(self.scope));
        let mut point = resume;
        if let Some(block) = inst.successors().next() {
            (point, scope) = (Point { block, position: 0, ..resume }, self.round.scope_at(scope, block));
        }
        let state = self.state_in_caller(self.point.frame, point, result, self.state.store.clone())?;
        Ok((End::Returns, smallvec![self.round.meet(point, scope, state)?]))
    }

    /// A `resume` below an inlined `invoke`.
    pub(super) fn resume(&mut self, catcher: FrameId) -> Result<Next, Stop> {
        let (pad, point) = self.round.search.pad_of(catcher);
        let state =
            self.state_in_caller(catcher, point, Some((pad, Fact::Varying)), self.state.store.clone())?;
        Ok((End::Resumes, smallvec![self.round.meet(point, Scope::General, state)?]))
    }

    /// The frame of the inlined `invoke` that a plain call may unwind to.
    pub(super) fn catcher_of(&self, call: &Inst) -> Option<FrameId> {
        let context = self.round.search.model.evaluator.context;
        let is_plain_assembly = |callee| match context.constants.kind(callee) {
            ConstKind::InlineAsm(asm) => !context.symbols.get(asm.qualifiers).ends_with(b"unwind"),
            _ => false,
        };
        let may_unwind = || {
            matches!(call.as_call().map(|call| call.kind), Some(CallKind::Plain(_)))
                && !call.call_has_attr(context, AttrKind::NoUnwind)
                && !call.operands[0].as_const().is_some_and(is_plain_assembly)
                && !call.named_callee(context).is_some_and(|it| context.name_of(it).starts_with(b"llvm."))
        };
        self.round.search.frames[self.point.frame].catcher.filter(|_| may_unwind())
    }

    /// Makes an `invoke` of the call that has just run. `store` is as it was before that.
    pub(super) fn unwind(
        &mut self,
        catcher: FrameId,
        mut store: Store,
    ) -> Result<SmallVec<[NodeId; 2]>, Stop> {
        store.born.iter().for_each(|object| store.abandon(object));
        store.suffer(self.round.search.model, Writes::Anywhere);
        let pad = Point { position: 0, ..self.round.search.pad_of(catcher).1 };
        let (normal, unwinding) =
            (self.state_at(self.point, |value| value)?, self.state_in_caller(catcher, pad, None, store)?);
        Ok(smallvec![
            self.round.pass_on((self.id, 0), self.point, self.scope, normal)?,
            self.round.meet(pad, Scope::General, unwinding)?
        ])
    }

    /// The state at a point that comes next after the call of `frame`, with a new fact about one instruction.
    fn state_in_caller(
        &mut self,
        frame: FrameId,
        point: Point,
        news: Option<(InstId, Fact)>,
        store: Store,
    ) -> Result<State, Stop> {
        let live = self.round.search.live(point)?;
        let search = &*self.round.search;
        let (inner, outer) = (&search.frames[frame], &search.frames[point.frame]);
        let resume = inner.caller.expect("the frame is that of an inlined call").resume;
        let (body, structure) = (search.body(point.frame), search.program.structure(outer.function));
        let (saved, waiting) = self.state.values.split_at(outer.saved);
        let fact = |&value: &Value| match (after_call(body, structure, resume, point, value), news) {
            (AfterCall::New(source), Some((inst, fact))) if source == Value::Inst(inst) => fact,
            (AfterCall::New(source) | AfterCall::Old(source), _) => match source {
                Value::Const(constant) => search.model.evaluator.constant(constant),
                _ => {
                    waiting[inner
                        .waiting
                        .iter()
                        .position(|&it| it == source)
                        .expect("it is live across the call")]
                }
            },
        };
        let values = saved.iter().copied().chain(live.iter().map(fact)).collect();
        Ok(State { values, store, guesses: self.state.guesses.clone() })
    }
}
