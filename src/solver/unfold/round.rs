//! Solves a function once, with a node for each point and each state of what steers.
//!
//! A node's state only rises, or is replaced from the one node that leads to it. A node that runs again
//! may lead to other nodes than before; those that it no longer leads to have only been told too much.
//! When nothing is left to run, each node's state holds on every edge into it. Work is counted, since
//! the states of what steers need not be finite.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use super::accesses::Accesses;
use super::graph::{Frame, FrameId, Node, NodeId, Point, Scope, State, Visit};
use super::liveness::Liveness;
use super::roles::{BindingTimes, Cell, Trace, Variable};
use super::{MayInline, Readings, Stop};
use crate::cost::limits;
use crate::ir::{BlockId, Body, GlobalId, InstId, Value};
use crate::solver::{Fact, MemoryModel, Object, Program, RecordId};

/// Equal keys share a node. Constants are compared by id, which orders nothing in the output.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// The only way there is this edge of a node.
    After(NodeId, Point, usize),
    Shared(Point, Scope, SmallVec<[Steer; 4]>),
}

/// The value of something that steers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Steer {
    Unknown,
    Constant(u32),
    Record(RecordId),
    Cursor(Object, [i32; 4]),
}

/// What stays the same from one round to the next.
pub(super) struct Search<'a, 'g> {
    pub(super) program: &'a Program<'a>,
    pub(super) model: MemoryModel<'a>,
    pub(super) readings: &'g Readings,
    pub(super) accesses: &'g Accesses,
    pub(super) may_inline: MayInline<'g>,
    pub(super) liveness: &'g mut AHashMap<GlobalId, Liveness>,
    pub(super) frames: Vec<Frame>,
    pub(super) frame_ids: AHashMap<(Point, GlobalId), FrameId>,
    pub(super) trace: Trace,
    /// The steps that each round starts with. The first gets them once it has read constant data.
    pub(super) allowance: u64,
    /// The steps that the round has left, and those that it may yet earn.
    pub(super) work: u64,
    pub(super) reserve: u64,
}

pub(super) struct Round<'a, 'g, 'r> {
    pub(super) search: &'r mut Search<'a, 'g>,
    /// `None` in the first round, which takes every guess for true. If it makes one, it only serves to find the state.
    pub(super) roles: Option<&'r BindingTimes>,
    pub(super) nodes: Vec<Node>,
    pub(super) has_guessed: bool,
    /// The places whose load was not known.
    pub(super) unknown: AHashSet<Cell>,
    by_key: BTreeMap<Key, NodeId>,
    pub(super) pending: BTreeSet<NodeId>,
    states: usize,
    addresses: AHashSet<Fact>,
}

impl<'a> Search<'a, '_> {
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

    pub(super) fn live(&mut self, point: Point) -> Result<Rc<[Value]>, Stop> {
        let (function, body) = (self.frames[point.frame].function, self.body(point.frame));
        if !self.liveness.contains_key(&function) {
            let liveness = Liveness::new(body, self.program.structure(function), &mut self.work);
            self.liveness.insert(function, liveness.ok_or(Stop::OutOfWork)?);
        }
        if point.position > 0 {
            let rest = body.insts_in(point.block).skip(point.position as usize);
            self.spend(rest.filter(|it| !it.1.is_debug()).count() / 8)?;
        }
        Ok(self.liveness.get_mut(&function).expect("it was just added").at(body, point.block, point.position))
    }

    pub(super) fn runs_once(&self, point: Point) -> bool {
        let frame = &self.frames[point.frame];
        frame.runs_once && self.program.structure(frame.function).runs_once(point.block)
    }

    /// The start of `function`, inlined at a call.
    pub(super) fn entry_of(
        &mut self,
        function: GlobalId,
        call: InstId,
        resume: Point,
    ) -> Result<Point, Stop> {
        let (waiting, runs_once) = (self.live(resume)?, self.runs_once(resume));
        let caller = &self.frames[resume.frame];
        let (saved, depth) = (caller.saved + waiting.len(), caller.depth + 1);
        let frame = *self.frame_ids.entry((resume, function)).or_insert_with(|| {
            self.frames.push(Frame {
                function,
                caller: Some((call, resume)),
                waiting,
                saved,
                depth,
                runs_once,
            });
            self.frames.len() - 1
        });
        Ok(Point { frame, block: self.body(frame).entry(), position: 0 })
    }

    pub(super) fn is_header(&self, point: Point) -> bool {
        let loops = &self.program.structure(self.frames[point.frame].function).loops;
        point.position == 0 && loops.innermost(point.block) == Some(point.block)
    }

    fn is_entry(&self, point: Point) -> bool {
        point.position == 0 && point.block == self.body(point.frame).entry()
    }
}

impl<'a, 'g, 'r> Round<'a, 'g, 'r> {
    pub(super) fn new(
        search: &'r mut Search<'a, 'g>,
        roles: Option<&'r BindingTimes>,
        start: State,
    ) -> Result<Self, Stop> {
        let point = Point { frame: 0, block: search.body(0).entry(), position: 0 };
        let (live, visit) = (search.live(point)?, Visit::default());
        let nodes = vec![Node { point, live, scope: Scope::Outermost, state: start, visit }];
        let (unknown, by_key, addresses) = Default::default();
        Ok(Self {
            search,
            roles,
            nodes,
            has_guessed: false,
            unknown,
            by_key,
            pending: [0].into(),
            states: 0,
            addresses,
        })
    }

    pub(super) fn fetched(&mut self, address: Fact) {
        if self.roles.is_none() && self.addresses.is_empty() {
            self.search.grant(self.search.allowance);
        }
        if self.addresses.insert(address) && self.roles.is_some() {
            self.search.grant(limits::STEPS_PER_FETCH.get());
        }
    }

    pub(super) fn steers(&self, variable: Variable) -> bool {
        self.roles.is_some_and(|roles| roles.steering.contains(&variable))
    }

    /// The scope of what follows a node, unless that leaves a loop or a call.
    pub(super) fn scope_after(&self, id: NodeId) -> Scope {
        let Node { point, scope, .. } = self.nodes[id];
        let starts_one = self.search.is_header(point) || self.search.is_entry(point);
        if starts_one && scope != Scope::General { Scope::Within(id) } else { scope }
    }

    /// `scope`, less the trips that end on the way to `block`.
    pub(super) fn scope_at(&self, mut scope: Scope, block: BlockId) -> Scope {
        while let Scope::Within(id) = scope {
            let point = self.nodes[id].point;
            let loops = &self.search.program.structure(self.search.frames[point.frame].function).loops;
            if !self.search.is_header(point) || (point.block != block && loops.holds(point.block, block)) {
                break;
            }
            scope = self.nodes[id].scope;
        }
        scope
    }

    /// The scope that the caller of an inlined call goes on in.
    pub(super) fn scope_on_return(&self, mut scope: Scope) -> Scope {
        while let Scope::Within(id) = scope {
            scope = self.nodes[id].scope;
            if self.search.is_entry(self.nodes[id].point) {
                break;
            }
        }
        scope
    }

    /// Passes a state along an edge that is the only way to `point`.
    pub(super) fn pass_on(
        &mut self,
        (from, edge): (NodeId, usize),
        point: Point,
        scope: Scope,
        state: State,
    ) -> Result<NodeId, Stop> {
        if scope == Scope::General {
            return self.meet(point, scope, state);
        }
        self.deliver(Key::After(from, point, edge), point, scope, state)
    }

    /// Passes a state to the node that all in `scope` share, if they agree on what steers.
    pub(super) fn meet(&mut self, point: Point, scope: Scope, state: State) -> Result<NodeId, Stop> {
        let mut key = SmallVec::new();
        if let Some(roles) = self.roles.filter(|_| scope != Scope::General) {
            let Frame { function, saved, .. } = self.search.frames[point.frame];
            let live = self.search.live(point)?;
            let values = live.iter().zip(&state.values[saved..]);
            let values = values.filter(|&(&value, _)| self.steers(Variable::Value(function, value)));
            let places = roles.steering_places.iter().map(|&(place, ty)| {
                let known = match place {
                    Cell::Field(object, span) => state.store.read(self.search.model, object, span, ty),
                    _ => Fact::Varying,
                };
                known.exact().or(state.guess(place)).map_or(known, Fact::Exact)
            });
            key.extend(values.map(|(_, &fact)| fact).chain(places).map(|fact| match fact {
                Fact::Exact(constant) => Steer::Constant(constant.id()),
                Fact::Record(record) => Steer::Record(record),
                Fact::Pointer(it) if roles.programs.contains(&it.object) => {
                    Steer::Cursor(it.object, self.search.model.offsets.lanes(it.offset))
                }
                _ => Steer::Unknown,
            }));
        }
        self.deliver(Key::Shared(point, scope, key), point, scope, state)
    }

    fn deliver(&mut self, key: Key, point: Point, scope: Scope, state: State) -> Result<NodeId, Stop> {
        let fields = state.store.fields.len();
        self.search.spend(2 + (state.values.len() + fields) / 8)?;
        let Some(&id) = self.by_key.get(&key) else {
            self.states += usize::from(self.search.is_header(point));
            (self.states <= limits::STATES.count()).then_some(()).ok_or(Stop::TooManyStates)?;
            let (id, live) = (self.nodes.len(), self.search.live(point)?);
            self.nodes.push(Node { point, live, scope, state, visit: Visit::default() });
            self.by_key.insert(key, id);
            self.pending.insert(id);
            return Ok(id);
        };
        let known = &mut self.nodes[id].state;
        let has_news = match key {
            _ if *known == state => false,
            Key::After(..) => {
                *known = state;
                true
            }
            Key::Shared(..) => {
                self.search.spend(fields * fields / 64)?;
                known.join(self.search.model, &state)
            }
        };
        self.pending.extend(has_news.then_some(id));
        Ok(id)
    }
}
