//! Solves an interpreter once for each state of the constant program that it runs.
//!
//! What the state is, it finds out in rounds. The first solves the function as usual, and sees which
//! values lead to the constant data that decides the first trip of a loop. The next keeps those apart,
//! and may find more, such as a return address. All other values are joined as ever, so a counter or an
//! accumulator that only starts known becomes unknown. Whatever is kept apart, each round is sound.

mod accesses;
mod graph;
mod inline;
mod liveness;
mod reading;
mod roles;
mod round;
mod visit;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use self::accesses::Accesses;
pub(crate) use self::graph::{End, FrameId, NodeId, reachable};
use self::graph::{Frame, Node, Point, Scope, State};
use self::liveness::Liveness;
pub(crate) use self::reading::{Reading, Readings, Stage};
use self::roles::{BindingTimes, Cell, Trace, Variable, Variables};
use self::round::{Round, Search};
use super::objects::Field;
use super::summaries::Summaries;
use super::walk::{Activation, Call, Stepper};
use super::{EntryState, Fact, Solver};
use crate::analysis::Structure;
use crate::cost::limits;
use crate::ir::{BlockId, Body, Const, GlobalId, Type, Value};

/// The addresses in variables that are stepped, each with a guess of what it holds when a function starts.
pub(crate) type Counters = IndexMap<Const, Const, ahash::RandomState>;

/// Whether a callee may be inlined in the function that is unfolded.
type MayInline<'f> = &'f dyn Fn(GlobalId) -> bool;

/// Why a function is not unfolded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The first round took too long, so it is not known whether it interprets anything.
    Unclear,
    TooManyStates,
    OutOfWork,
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
    counters: &'a Counters,
}

impl<'a> Unfolder<'a> {
    pub(crate) fn new(solver: Solver<'a>, root: GlobalId, counters: &'a Counters) -> Self {
        let summaries = solver.summaries(root);
        Self { summaries, liveness: AHashMap::new(), accesses: Accesses::default(), counters }
    }

    /// `host` is the function that probably holds the dispatch.
    ///
    /// Takes its steps from `work`. The function, and those that `may_inline` accepts, must have no token,
    /// no slot that is made more than once, and no terminator with an effect but `invoke` and `resume`.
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
            readings,
            accesses: &self.accesses,
            may_inline,
            liveness: &mut self.liveness,
            frames: vec![Frame {
                function,
                caller: None,
                waiting: [].into(),
                saved: 0,
                depth: 0,
                runs_once: true,
            }],
            frame_ids: AHashMap::new(),
            trace: Trace::default(),
            allowance: limits::STEPS_FOR_A_ROUND
                .for_size([function, host].iter().dedup().map(|&it| program.structure(it).size).sum()),
            work: 0,
            reserve: *work,
        };
        let accessed =
            if self.counters.is_empty() { Vec::new() } else { self.accesses.of(program, function) };
        let named = accessed
            .iter()
            .filter_map(|address| self.counters.get_full(address))
            .sorted_by_key(|&(position, ..)| position);
        let guesses = named
            .take(limits::GLOBAL_COUNTERS.count())
            .map(|(_, &address, &value)| (Cell::Global(address), value))
            .collect_vec();
        let solved = solve(&mut search, &mut self.summaries, entry, &guesses);
        *work = search.work + search.reserve;
        let (nodes, roles) = solved?;
        let invariants = search.trace.invariants(program);
        let keeping = |sets: &[&Variables]| {
            let has = |variable| sets.iter().any(|set| set.contains(&variable));
            let is_read = |field: &Field| {
                let overlaps = |place: &&Cell| matches!(**place, Cell::Field(object, span) if object == field.object && model.offsets.may_overlap(span, field.span));
                search.trace.loaded.keys().filter(overlaps).any(|&place| has(Variable::Cell(place)))
            };
            entry.restricted(model, |field, position, fact| {
                model.evaluator.is_data(fact)
                    || field.is_some_and(|field| roles.programs.contains(&field.object))
                    || field.map_or_else(|| has(Variable::Value(function, Value::Param(position))), is_read)
            })
        };
        let (state, needed) = (keeping(&[&roles.steering]), keeping(&[&roles.state, &invariants]));
        let headers = reachable(&nodes).into_iter().map(|id| &nodes[id]);
        let headers = headers.filter(|node| node.scope != Scope::General && search.is_header(node.point));
        let mut loops = AHashSet::new();
        let states = headers.filter(|node| !loops.insert((node.point, node.scope))).count() as u32;
        let dispatches = !roles.dispatching.is_empty();
        Ok(Unfolding { frames: search.frames, nodes, state, needed, states, dispatches })
    }
}

/// A round that came to its end.
struct Solved {
    nodes: Vec<Node>,
    /// How many fetches are unknown in some state.
    lost: usize,
    /// How many variables it kept apart.
    steering: usize,
}

fn solve<'a>(
    search: &mut Search<'a, '_>,
    summaries: &mut Summaries<'a>,
    entry: &EntryState,
    guesses: &[(Cell, Const)],
) -> Result<(Vec<Node>, BindingTimes), Stop> {
    let mut stepper = Stepper::new(entry);
    let (mut roles, mut best, mut stop) =
        (None::<BindingTimes>, None::<(Solved, BindingTimes)>, Stop::TooManyStates);
    for _ in 0..limits::UNFOLDING_ROUNDS.get() {
        let size = search.program.structure(search.frames[0].function).size;
        search.grant(if roles.is_some() {
            search.allowance
        } else {
            limits::STEPS_TO_A_FETCH.for_size(size)
        });
        let round = start(search, summaries, &mut stepper, entry).and_then(|mut start| {
            let is_state = |place| roles.as_ref().is_none_or(|it| it.state.contains(&Variable::Cell(place)));
            start.guesses.extend(guesses.iter().filter(|it| is_state(it.0)));
            let mut round = Round::new(search, roles.as_ref(), start)?;
            round.run(summaries, &mut stepper)?;
            Ok((round.nodes, round.has_guessed && roles.is_none(), round.unknown))
        });
        search.reserve += std::mem::take(&mut search.work);
        let (nodes, is_speculative, unknown) = match round {
            Ok(round) => round,
            Err(reason) => {
                stop = if roles.is_some() { reason } else { Stop::Unclear };
                // A first round that lost its way is no unfolding.
                best.take_if(|(solved, _)| solved.steering == 0);
                break;
            }
        };
        let (used, learnt) = (roles.take().unwrap_or_default(), search.trace.roles(search.program));
        let solved =
            Solved { lost: count_lost(search, &nodes, &used, &learnt), steering: used.steering.len(), nodes };
        let is_new = |place: &Cell| {
            learnt.state.contains(&Variable::Cell(*place)) && !used.state.contains(&Variable::Cell(*place))
        };
        let may_gain = (solved.lost > 0 && learnt.steering.len() > solved.steering)
            || (!learnt.dispatching.is_empty() && (is_speculative || unknown.iter().any(is_new)));
        // More states must earn their place.
        let is_better = |(best, _): &(Solved, BindingTimes)| {
            solved.lost < best.lost
                || (solved.lost == best.lost
                    && (solved.lost == 0 || best.steering == 0 || best.steering == solved.steering))
        };
        if is_speculative {
            stop = Stop::Unclear;
        } else if best.as_ref().is_none_or(is_better) {
            best = Some((solved, learnt.clone()));
        }
        if !may_gain {
            break;
        }
        roles = Some(learnt);
    }
    best.map(|(solved, roles)| (solved.nodes, roles)).ok_or(stop)
}

fn start<'a>(
    search: &mut Search<'a, '_>,
    summaries: &mut Summaries<'a>,
    stepper: &mut Stepper,
    entry: &EntryState,
) -> Result<State, Stop> {
    let (function, body, context) =
        (search.frames[0].function, search.body(0), search.model.evaluator.context);
    let mut store = entry.store();
    let mut steps = stepper.enter(summaries, Activation { number: u32::MAX, function });
    let live = search.live(Point { frame: 0, block: body.entry(), position: 0 })?;
    let values = live.iter().map(|&param| {
        let Value::Param(position) = param else { unreachable!("only parameters are live on entry") };
        let ty = body.params()[position as usize].ty;
        match (entry.params.iter().find(|it| it.0 == position), u8::try_from(position)) {
            (Some(&(_, fact)), _) => fact,
            (None, Ok(position)) if context.types.is_pointer(ty) => {
                steps.unknown_object(position, ty, &mut store)
            }
            (None, _) => Fact::Varying,
        }
    });
    Ok(State { values: values.collect(), store, guesses: Vec::new() })
}

/// How many fetches and choices are unknown in some state, or are no longer reached in any.
fn count_lost(search: &Search<'_, '_>, nodes: &[Node], used: &BindingTimes, roles: &BindingTimes) -> usize {
    let mut is_known: AHashMap<Variable, bool> = AHashMap::new();
    for node in reachable(nodes).into_iter().map(|id| &nodes[id]).filter(|it| it.scope != Scope::General) {
        let (function, body) = (search.frames[node.point.frame].function, search.body(node.point.frame));
        let insts = &body[node.point.block].insts[node.point.position as usize..];
        // Where a node ends in a call or a choice, the result is among the live values of the next.
        let run = node.visit.results.len() - usize::from(node.visit.end != End::Kept);
        let results = insts.iter().zip(&node.visit.results).take(run).filter(|it| !body[*it.0].is_phi());
        let results = results.map(|(&id, &fact)| (Value::Inst(id), fact));
        let values = &node.state.values[node.state.values.len() - node.live.len()..];
        for (value, fact) in results.chain(node.live.iter().copied().zip(values.iter().copied())) {
            let variable = Variable::Value(function, value);
            if roles.dispatching.contains(&variable) {
                let is_void = body.type_of(search.model.evaluator.context, value) == Type::VOID;
                // What two records have in common is a record too.
                let may_be_joined = matches!(fact, Fact::Record(_))
                    && search.trace.choices.contains(&variable)
                    && !used.steering.contains(&variable);
                *is_known.entry(variable).or_insert(true) &=
                    (fact != Fact::Varying && !may_be_joined) || is_void;
            }
        }
    }
    roles.dispatching.len() - is_known.into_values().filter(|&it| it).count()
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
