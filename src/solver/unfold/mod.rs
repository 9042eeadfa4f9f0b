//! Solves an interpreter once for each state of the constant program that it runs.
//!
//! Which values make up the state is an input: see [`steering`]. All others are joined as ever, so a counter or an
//! accumulator that only starts known becomes unknown. Whatever is kept apart, the result is sound.

mod accesses;
mod calls;
mod graph;
mod infer;
mod liveness;
mod memory;
mod reading;
mod round;
mod search;
mod steering;
mod trace;
mod visit;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use smallvec::SmallVec;

use self::accesses::Accesses;
pub(crate) use self::graph::{Caller, End, Frame, FrameId, Node, NodeId, Point, reachable};
use self::graph::{Guess, Scope};
use self::infer::Inferred;
use self::liveness::Liveness;
pub(crate) use self::reading::{Code, Reading, Readings, Stage};
use self::search::Search;
use self::steering::{Cell, Variable, Variables};
use self::trace::Trace;
use super::objects::Field;
use super::summaries::Summaries;
use super::walk::Call;
use super::{EntryState, Solver};
use crate::analysis::Structure;
use crate::cost::limits;
use crate::ir::{BlockId, Body, Const, GlobalId, Value};

/// The addresses in variables that hold a counter or a program, each with what it may hold when a function starts.
pub(crate) type Counters = IndexMap<Const, SmallVec<[Const; 1]>, ahash::RandomState>;

/// What a look at the whole module suggests of its machines.
#[derive(Debug, Default)]
pub(crate) struct Clues {
    pub(crate) counters: Counters,
    /// The functions that read constant data of their own, but have no loop over it.
    pub(crate) readers: AHashSet<GlobalId>,
    /// The values that a user says are a state.
    pub(crate) state: Vec<(GlobalId, Value)>,
}

/// How a callee becomes a part of the function that is unfolded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inlining {
    Call,
    /// The same, for one that changes the state. It is worth inlining even if it is recursive.
    Step,
    /// Its frame takes the place of its caller's.
    Jump,
}

type MayInline<'f> = &'f dyn Fn(GlobalId, Inlining) -> bool;

/// Why a function is not unfolded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The first round took too long, so it is not known whether it interprets anything.
    Unclear,
    TooManyStates,
    OutOfWork,
    /// The target of a computed `goto` is not known in every state.
    UnknownLabel,
}

/// A function that is solved, and yet to be written.
#[derive(Debug)]
pub(crate) struct Unfolding {
    pub(crate) frames: Vec<Frame>,
    pub(crate) nodes: Vec<Node>,
    /// The part of the entry that is the program or its state.
    pub(crate) state: EntryState,
    /// The same, and the constants that decide something without changing.
    pub(crate) needed: EntryState,
    /// How many copies its loops have beyond their first.
    pub(crate) states: u32,
    /// Whether constant data decides a branch or a callee.
    pub(crate) dispatches: bool,
}

impl Unfolding {
    /// The calls that stay in it, and some that turned out dead.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.nodes.iter().flat_map(|node| &node.visit.calls)
    }
}

#[derive(Debug)]
pub(crate) struct Unfolder<'a> {
    summaries: Summaries<'a>,
    liveness: AHashMap<GlobalId, Liveness>,
    accesses: Accesses,
    clues: &'a Clues,
}

impl<'a> Unfolder<'a> {
    pub(crate) fn new(solver: Solver<'a>, root: GlobalId, clues: &'a Clues) -> Self {
        let summaries = solver.summaries(root);
        Self { summaries, liveness: AHashMap::new(), accesses: Accesses::default(), clues }
    }

    /// `host` is the function that probably holds the dispatch.
    ///
    /// Takes its steps from `work`. The function, and those that `may_inline` accepts, must have no token,
    /// no slot that is made more than once, and no terminator with an effect but `invoke` and `resume`.
    /// Those with a `landingpad` must have one personality.
    pub(crate) fn unfold(
        &mut self,
        [function, host]: [GlobalId; 2],
        entry: &EntryState,
        readings: &Readings,
        may_inline: MayInline<'_>,
        work: &mut u64,
    ) -> Result<Unfolding, Stop> {
        let (program, model) = (self.summaries.program, self.summaries.model);
        let mut search = Search {
            program,
            model,
            entry,
            clues: self.clues,
            guesses: self.guesses(function),
            readings,
            accesses: &self.accesses,
            may_inline,
            liveness: &mut self.liveness,
            frames: vec![Frame::root(function)],
            frame_ids: AHashMap::new(),
            stepper: None,
            trace: Trace::with_state(
                self.clues
                    .state
                    .iter()
                    .filter(|it| it.0 == function)
                    .map(|it| Variable::Value(function, it.1)),
            ),
            size: [function, host].iter().dedup().map(|&it| program.structure(it).size).sum(),
            work: 0,
            reserve: *work,
        };
        let inferred = infer::infer(&mut search, &mut self.summaries);
        *work = search.reserve;
        let Inferred { mut nodes, learnt, .. } = inferred?;
        let order = reachable(&nodes);
        if order.iter().any(|&id| nodes[id].visit.end == End::Escapes) {
            return Err(Stop::UnknownLabel);
        }
        let invariants = search.trace.invariants(program);
        let keeping = |sets: &[&Variables]| {
            let has = |variable| sets.iter().any(|set| set.contains(&variable));
            let is_read = |field: &Field| {
                let overlaps = |place: &&Cell| matches!(**place, Cell::Field(object, span) if object == field.object && model.offsets.may_overlap(span, field.span));
                search.trace.loaded.keys().filter(overlaps).any(|&place| has(Variable::Cell(place)))
            };
            entry.restricted(model, |field, position, fact| {
                model.evaluator.is_data(fact)
                    || field.is_some_and(|field| learnt.programs.contains(&field.object))
                    || field.map_or_else(|| has(Variable::Value(function, Value::Param(position))), is_read)
            })
        };
        let (state, needed) = (keeping(&[&learnt.variables]), keeping(&[&learnt.guessed, &invariants]));
        let starts = order
            .into_iter()
            .filter(|&id| nodes[id].scope != Scope::General && search.starts_trip(nodes[id].point));
        // The handlers that jump to each other make one loop.
        let loops = starts.into_group_map_by(|&id| {
            (Some(nodes[id].point).filter(|&it| !search.is_entry(it)), nodes[id].scope)
        });
        let mut states = 0;
        for copies in loops.into_values().filter(|copies| copies.len() > 1) {
            states += copies.len() as u32 - 1;
            for id in copies {
                nodes[id].is_state = true;
            }
        }
        let dispatches = !learnt.fetches.is_empty();
        Ok(Unfolding { frames: search.frames, nodes, state, needed, states, dispatches })
    }

    /// What the counters that a function uses are taken to hold when it starts.
    fn guesses(&self, function: GlobalId) -> Vec<(Cell, Guess)> {
        if self.clues.counters.is_empty() {
            return Vec::new();
        }
        let accessed = self.accesses.of(self.summaries.program, function);
        let named = accessed.iter().filter_map(|address| self.clues.counters.get_full(address));
        let guess = |(_, &address, values): (usize, &Const, &SmallVec<_>)| match values[..] {
            [only] => (Cell::Global(address), Guess::Value(only)),
            _ => (Cell::Global(address), Guess::AnyProgram),
        };
        named
            .sorted_by_key(|&(position, ..)| position)
            .take(limits::GLOBAL_COUNTERS.count())
            .map(guess)
            .collect()
    }
}

/// What a value that is live at the start of a block is a copy of, on one edge into that.
pub(crate) fn along_edge(
    body: &Body,
    structure: &Structure,
    (from, to): (BlockId, BlockId),
    value: Value,
) -> Value {
    let phi = value.as_inst().filter(|&id| body[id].is_phi() && structure.uses.block_of(id) == to);
    phi.and_then(|phi| body[phi].pairs().find(|it| it.1 == from)).map_or(value, |it| it.0)
}

/// What a value is a copy of, at a point that comes next after an inlined call.
pub(crate) enum AfterCall {
    /// It may be what the call has just given.
    New(Value),
    /// It is from before the call, even if that is an earlier run of the `landingpad` that has just been passed.
    Old(Value),
}

/// `resume` is just after the call. For an `invoke`, `point` is the start of a successor or follows its `landingpad`.
pub(crate) fn after_call(
    body: &Body,
    structure: &Structure,
    resume: Point,
    point: Point,
    value: Value,
) -> AfterCall {
    let source =
        if point == resume { value } else { along_edge(body, structure, (resume.block, point.block), value) };
    if source != value && point.position > 0 { AfterCall::Old(source) } else { AfterCall::New(source) }
}
