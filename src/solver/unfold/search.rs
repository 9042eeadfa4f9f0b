//! What the rounds for one function share: its frames, their live values, the trace and the budget.

use std::rc::Rc;

use ahash::AHashMap;

use super::accesses::Accesses;
use super::graph::{Caller, Frame, FrameId, Guess, Point, State};
use super::liveness::Liveness;
use super::round::{Round, Solved};
use super::steering::{Cell, Steering, Variable};
use super::trace::Trace;
use super::{Clues, MayInline, Readings, Stop, Summaries};
use crate::cost::limits;
use crate::ir::{AttrKind, BlockId, Body, Call, GlobalId, InstId, Value};
use crate::solver::walk::{Activation, Stepper};
use crate::solver::{EntryState, Fact, MemoryModel, Program};

pub(super) struct Search<'a, 'g> {
    pub(super) program: &'a Program<'a>,
    pub(super) model: MemoryModel<'a>,
    pub(super) entry: &'g EntryState,
    pub(super) clues: &'g Clues,
    /// What the counters in variables are taken to hold on entry.
    pub(super) guesses: Vec<(Cell, Guess)>,
    pub(super) readings: &'g Readings,
    pub(super) accesses: &'g Accesses,
    pub(super) may_inline: MayInline<'g>,
    pub(super) liveness: &'g mut AHashMap<GlobalId, Liveness>,
    pub(super) frames: Vec<Frame>,
    pub(super) frame_ids: AHashMap<FrameKey, FrameId>,
    /// `None` while a round has it.
    pub(super) stepper: Option<Stepper>,
    pub(super) trace: Trace,
    /// That of the function, and of the one that holds its dispatch.
    pub(super) size: u64,
    /// The steps that the round has left, and those that it may yet earn.
    pub(super) work: u64,
    pub(super) reserve: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum FrameKey {
    Called { resume: Point, function: GlobalId },
    JumpedTo { resume: Option<Point>, function: GlobalId, guarantees_tail_calls: bool },
}

impl<'a> Search<'a, '_> {
    /// Solves the function with a copy of each block for each value of what steers.
    ///
    /// With no `steering` it explores: it takes every guess for true, and makes no copies.
    pub(super) fn solve(
        &mut self,
        summaries: &mut Summaries<'a>,
        steering: Option<&Steering>,
    ) -> Result<Solved, Stop> {
        let size = self.program.structure(self.frames[0].function).size;
        self.grant(if steering.is_some() {
            limits::STEPS_FOR_A_ROUND.for_size(self.size)
        } else {
            limits::STEPS_TO_A_FETCH.for_size(size)
        });
        let mut stepper = self.stepper.take().unwrap_or_else(|| Stepper::new(self.entry));
        let solved = self
            .start(summaries, &mut stepper, steering)
            .and_then(|start| Round::new(self, steering, start)?.run(summaries, &mut stepper));
        self.reserve += std::mem::take(&mut self.work);
        self.stepper = Some(stepper);
        solved
    }

    fn start(
        &mut self,
        summaries: &mut Summaries<'a>,
        stepper: &mut Stepper,
        steering: Option<&Steering>,
    ) -> Result<State, Stop> {
        let (function, body, context) = (self.frames[0].function, self.body(0), self.model.evaluator.context);
        let mut store = self.entry.store();
        let mut steps = stepper.enter(summaries, Activation { number: u32::MAX, function });
        let live = self.live(Point { frame: 0, block: body.entry(), position: 0 })?;
        let values = live.iter().map(|&param| {
            let Value::Param(position) = param else { unreachable!("only parameters are live on entry") };
            let ty = body.params()[position as usize].ty;
            match (self.entry.params.iter().find(|it| it.0 == position), u8::try_from(position)) {
                (Some(&(_, fact)), _) => fact,
                (None, Ok(position)) if context.types.is_pointer(ty) => {
                    steps.unknown_object(position, ty, &mut store)
                }
                (None, _) => Fact::Varying,
            }
        });
        let is_guessed = |cell| steering.is_none_or(|it| it.guessed.contains(&Variable::Cell(cell)));
        let guesses = self.guesses.iter().copied().filter(|&(cell, _)| is_guessed(cell)).collect();
        Ok(State { values: values.collect(), store, guesses })
    }

    pub(super) fn body(&self, frame: FrameId) -> &'a Body {
        &self.program.module.bodies[self.frames[frame].function]
    }

    pub(super) fn grant(&mut self, steps: u64) {
        let steps = steps.min(self.reserve);
        (self.work, self.reserve) = (self.work + steps, self.reserve - steps);
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.work = self.work.checked_sub(steps as u64).ok_or(Stop::OutOfWork)?;
        Ok(())
    }

    fn liveness_of(&mut self, frame: FrameId) -> Result<&mut Liveness, Stop> {
        let (function, body) = (self.frames[frame].function, self.body(frame));
        if !self.liveness.contains_key(&function) {
            let liveness = Liveness::new(body, self.program.structure(function), &mut self.work);
            self.liveness.insert(function, liveness.ok_or(Stop::OutOfWork)?);
        }
        Ok(self.liveness.get_mut(&function).expect("it was just added"))
    }

    pub(super) fn live(&mut self, point: Point) -> Result<Rc<[Value]>, Stop> {
        let body = self.body(point.frame);
        if point.position > 0 {
            let rest = body.insts_in(point.block).skip(point.position as usize);
            self.spend(rest.filter(|it| !it.1.is_debug()).count() / 8)?;
        }
        Ok(self.liveness_of(point.frame)?.at(body, point.block, point.position))
    }

    /// Whether every path from a block stops the program or unwinds, and has no loop.
    pub(super) fn fails(&mut self, frame: FrameId, block: BlockId) -> Result<bool, Stop> {
        Ok(self.liveness_of(frame)?.failing.contains(block))
    }

    pub(super) fn runs_once(&self, point: Point) -> bool {
        let frame = &self.frames[point.frame];
        frame.runs_once && self.program.structure(frame.function).runs_once(point.block)
    }

    /// The start of `function`, inlined at a call.
    pub(super) fn entry_of(&mut self, function: GlobalId, caller: Caller) -> Result<Point, Stop> {
        let Caller { call, resume } = caller;
        let (waiting, runs_once) = (self.live(resume)?, self.runs_once(resume));
        let (outer, inst) = (&self.frames[resume.frame], &self.body(resume.frame)[call]);
        let catches =
            inst.is_terminator() && !inst.call_has_attr(self.model.evaluator.context, AttrKind::NoUnwind);
        let frame = Frame {
            function,
            caller: Some(caller),
            origin: outer.origin.or(Some(call)),
            catcher: if catches { Some(self.frames.len()) } else { outer.catcher },
            saved: outer.saved + waiting.len(),
            waiting,
            depth: outer.depth + 1,
            runs_once,
            is_jumped_to: false,
            guarantees_tail_calls: false,
        };
        Ok(self.start_of(FrameKey::Called { resume, function }, frame))
    }

    /// The start of `function`, in a frame that takes the place of the one that makes a tail call.
    pub(super) fn jump_target(&mut self, function: GlobalId, from: FrameId, call: InstId) -> Point {
        let (old, context) = (&self.frames[from], self.model.evaluator.context);
        let convention = context[old.function].as_function().and_then(|header| header.convention);
        // Only these conventions allow a guaranteed call to a function of another type.
        let is_lenient = convention.is_some_and(|it| context.symbols.get(it).ends_with(b"tailcc"));
        let keeps_guarantee = |call: &Call| {
            call.is_guaranteed_tail(context)
                && call.convention == convention
                && (is_lenient || call.function_type == context[old.function].value_type)
        };
        let guarantees_tail_calls =
            old.guarantees_tail_calls && self.body(from)[call].as_call().is_some_and(keeps_guarantee);
        let is_root = function == self.frames[0].function && old.caller.is_none();
        let frame = Frame {
            function,
            origin: if is_root { None } else { old.origin.or(Some(call)) },
            runs_once: false,
            is_jumped_to: true,
            guarantees_tail_calls,
            ..old.clone()
        };
        let resume = old.caller.map(|caller| caller.resume);
        self.start_of(FrameKey::JumpedTo { resume, function, guarantees_tail_calls }, frame)
    }

    fn start_of(&mut self, key: FrameKey, new: Frame) -> Point {
        let frame = *self.frame_ids.entry(key).or_insert_with(|| {
            self.frames.push(new);
            self.frames.len() - 1
        });
        Point { frame, block: self.body(frame).entry(), position: 0 }
    }

    /// Where the `invoke` that made a frame goes on unwinding: the `landingpad`, and the point after that.
    pub(super) fn pad_of(&self, catcher: FrameId) -> (InstId, Point) {
        let caller = self.frames[catcher].caller.expect("a catcher is called");
        caller.pad(self.body(caller.resume.frame))
    }

    pub(super) fn is_header(&self, point: Point) -> bool {
        let loops = &self.program.structure(self.frames[point.frame].function).loops;
        point.position == 0 && loops.innermost(point.block) == Some(point.block)
    }

    /// The headers of the loops around a point, those of its callers included, the innermost first.
    pub(super) fn loops_around(&self, point: Point) -> impl Iterator<Item = Point> {
        let points =
            std::iter::successors(Some(point), |point| Some(self.frames[point.frame].caller?.resume));
        points.flat_map(|Point { frame, block, .. }| {
            let loops = &self.program.structure(self.frames[frame].function).loops;
            let headers = std::iter::successors(loops.innermost(block), |&header| loops.enclosing(header));
            headers.map(move |block| Point { frame, block, position: 0 })
        })
    }

    pub(super) fn is_entry(&self, point: Point) -> bool {
        point.position == 0 && point.block == self.body(point.frame).entry()
    }

    /// Whether a cycle may start anew here, be it a loop, one with several entries, or one of tail calls.
    pub(super) fn starts_trip(&self, point: Point) -> bool {
        let frame = &self.frames[point.frame];
        let structure = self.program.structure(frame.function);
        let comes_back = |&from: &BlockId| {
            structure.cfg.is_reachable(from) && structure.positions[from] >= structure.positions[point.block]
        };
        (frame.is_jumped_to && self.is_entry(point))
            || (point.position == 0 && structure.cfg.predecessors(point.block).iter().any(comes_back))
    }
}
