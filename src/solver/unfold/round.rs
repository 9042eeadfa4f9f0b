//! Solves a function once, with a node for each point and each state of what steers.
//!
//! A node's state only rises, or is replaced from the one node that leads to it. A node that runs again
//! may lead to other nodes than before; those that it no longer leads to have only been told too much.
//! When nothing is left to run, each node's state holds on every edge into it. Work is counted, since
//! the states of what steers need not be finite.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use super::Stop;
use super::graph::{Frame, Guess, Node, NodeId, Point, Scope, State, Visit};
use super::search::Search;
use super::steering::{Cell, Steering, Variable};
use crate::cost::limits;
use crate::ir::{BlockId, Const};
use crate::solver::{Fact, Object, RecordId};

/// Equal keys share a node.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Key {
    /// The only way there is this edge of a node.
    After(NodeId, Point, usize),
    Shared(Point, Scope, SmallVec<[Steer; 4]>),
}

/// The value of something that steers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Steer {
    Unknown,
    Constant(Const),
    Record(RecordId),
    Cursor(Object, [i32; 4]),
}

pub(super) struct Round<'a, 'g, 'r> {
    pub(super) search: &'r mut Search<'a, 'g>,
    /// `None` if it explores.
    pub(super) steering: Option<&'r Steering>,
    pub(super) nodes: Vec<Node>,
    /// It explores, and has taken something for true that need not be.
    pub(super) is_speculative: bool,
    /// The places whose load was not known.
    pub(super) unknown: AHashSet<Cell>,
    /// What steers and has been put on a stack, and the nodes that test for that.
    pub(super) return_points: Vec<Const>,
    pub(super) returns: BTreeSet<NodeId>,
    by_key: AHashMap<Key, NodeId>,
    pub(super) pending: BTreeSet<NodeId>,
    states: usize,
    addresses: AHashSet<Fact>,
}

/// A round that has reached its fixed point.
pub(super) struct Solved {
    pub(super) nodes: Vec<Node>,
    /// The nodes are not true of every run, and only serve to find the state.
    pub(super) is_speculative: bool,
    /// The places whose load was not known.
    pub(super) unknown: AHashSet<Cell>,
}

impl<'a, 'g, 'r> Round<'a, 'g, 'r> {
    pub(super) fn new(
        search: &'r mut Search<'a, 'g>,
        steering: Option<&'r Steering>,
        start: State,
    ) -> Result<Self, Stop> {
        let point = Point { frame: 0, block: search.body(0).entry(), position: 0 };
        let (live, visit) = (search.live(point)?, Visit::default());
        let nodes = vec![Node { point, live, scope: Scope::Outermost, state: start, visit, is_state: false }];
        let (unknown, return_points, returns, by_key, addresses) = Default::default();
        Ok(Self {
            search,
            steering,
            nodes,
            is_speculative: false,
            return_points,
            returns,
            unknown,
            by_key,
            pending: [0].into(),
            states: 0,
            addresses,
        })
    }

    /// Takes in that a load or a call has read constant data.
    pub(super) fn fetched(&mut self, fetch: Variable, address: Fact) {
        let steps = match self.steering {
            None if self.addresses.is_empty() => limits::STEPS_TO_EXPLORE.for_size(self.search.size),
            Some(steering) if steering.fetches.contains(&fetch) => limits::STEPS_PER_FETCH.get(),
            _ => return,
        };
        if self.addresses.insert(address) {
            self.search.grant(steps);
        }
    }

    pub(super) fn steers(&self, variable: Variable) -> bool {
        self.steering.is_some_and(|steering| steering.variables.contains(&variable))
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
        if let Some(steering) = self.steering.filter(|_| scope != Scope::General) {
            let Frame { function, saved, .. } = self.search.frames[point.frame];
            let live = self.search.live(point)?;
            let values = live.iter().zip(&state.values[saved..]);
            let values = values.filter(|&(&value, _)| self.steers(Variable::Value(function, value)));
            let places = steering.cells.iter().map(|&(place, ty)| {
                let known = match place {
                    Cell::Field(object, span) => state.store.read(self.search.model, object, span, ty),
                    _ => Fact::Varying,
                };
                match (known, state.guess(place)) {
                    (Fact::Exact(_), _) | (_, None | Some(Guess::AnyProgram)) => known,
                    (_, Some(Guess::Value(guess))) => Fact::Exact(guess),
                }
            });
            let is_selected = |value| steering.selected.contains(&Variable::Value(function, value));
            let values = values.map(|(&value, &fact)| (fact, is_selected(value)));
            key.extend(values.chain(places.map(|fact| (fact, false))).map(
                |(fact, is_selected)| match fact {
                    Fact::Exact(constant) => Steer::Constant(constant),
                    Fact::Record(record) => Steer::Record(record),
                    Fact::Pointer(it) if is_selected || steering.programs.contains(&it.object) => {
                        Steer::Cursor(it.object, self.search.model.offsets.lanes(it.offset))
                    }
                    _ => Steer::Unknown,
                },
            ));
        }
        self.deliver(Key::Shared(point, scope, key), point, scope, state)
    }

    fn deliver(&mut self, key: Key, point: Point, scope: Scope, state: State) -> Result<NodeId, Stop> {
        let fields = state.store.fields.len();
        self.search.spend(2 + (state.values.len() + fields) / 8)?;
        let Some(&id) = self.by_key.get(&key) else {
            if scope != Scope::General && self.search.starts_trip(point) {
                if self.states == limits::STATES.count() {
                    // The rest of a long program is interpreted. A counter that reads nothing new is no state.
                    let is_long = self.addresses.len() >= self.states / 2;
                    return if is_long {
                        self.meet(point, Scope::General, state)
                    } else {
                        Err(Stop::TooManyStates)
                    };
                }
                self.states += 1;
            }
            let (id, live) = (self.nodes.len(), self.search.live(point)?);
            self.nodes.push(Node { point, live, scope, state, visit: Visit::default(), is_state: false });
            self.by_key.insert(key, id);
            self.pending.insert(id);
            return Ok(id);
        };
        let (is_new, known) = (self.nodes[id].visit.results.is_empty(), &self.nodes[id].state);
        let is_data = |fact| self.search.model.evaluator.is_data(fact);
        let mut pairs = known.values.iter().zip(&state.values);
        // Exploring goes on with one of several programs.
        if self.steering.is_none() && is_new && pairs.any(|(&own, &other)| own != other && is_data(own)) {
            self.is_speculative = true;
            return Ok(id);
        }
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
