//! The graph of guest instructions that the interpreters of a module ran.
//!
//! Two runs may have named one instruction differently, as each names it after the first way there. So the
//! instructions that follow one instruction in the same way are merged, until there are no more such pairs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ahash::AHashMap;
use itertools::Itertools;

use super::{Histogram, Matched, Resolver};
use crate::ir::{Const, GlobalId, InstId, Op};
use crate::profile::Event;
use crate::profile::format::{Kind, OUTSIDE, Observed};

pub(crate) type NodeId = usize;

/// An instruction of the host.
type Place = (GlobalId, InstId);

/// A guest instruction, or a call that one makes to go on.
#[derive(Debug, Default)]
pub(crate) struct Node {
    /// How often it ran.
    pub(crate) count: u64,
    /// How often it took each successor of a branch, by their positions.
    pub(crate) edges: AHashMap<Place, Vec<(usize, u64)>>,
    pub(crate) operands: AHashMap<Place, Histogram>,
    pub(crate) next: Vec<Transition>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Transition {
    pub(crate) function: GlobalId,
    /// A fetch, or a call.
    pub(crate) inst: InstId,
    /// What the fetch has loaded.
    pub(crate) word: Option<Const>,
    pub(crate) to: NodeId,
    pub(crate) count: u64,
    /// It leads to a lower address nearby, as the end of a loop does.
    pub(crate) goes_back: bool,
}

#[derive(Debug, Default)]
pub(crate) struct GuestGraph {
    pub(crate) nodes: Vec<Node>,
}

/// A way from one instruction to the next: the host's function and instruction, the word and the distance.
type Way = (usize, u32, Observed, i16);

/// Sets of names that stand for one instruction.
#[derive(Default)]
struct Classes {
    by_name: BTreeMap<u64, NodeId>,
    parents: Vec<NodeId>,
    ways: Vec<BTreeMap<Way, NodeId>>,
}

impl GuestGraph {
    /// Where an interpreter starts if no other has called it.
    pub(crate) const OUTSIDE: NodeId = 0;

    pub(super) fn new(resolver: &Resolver<'_>, matched: &[Matched<'_>]) -> Self {
        let events = || {
            let all = matched.iter().enumerate();
            let all = all.flat_map(|(at, it)| {
                it.recorded.events.iter().map(move |(event, &count)| (at, event, count))
            });
            all.filter(|(_, event, _)| event.context != 0)
        };
        let mut classes = Classes::default();
        classes.of(OUTSIDE);
        for (function, event, _) in events() {
            let from = classes.of(event.context);
            if matches!(event.kind, Kind::Fetch | Kind::Step) {
                let to = classes.of(event.next);
                if let Some(way) = way(function, event) {
                    classes.link(from, way, to);
                }
            }
        }
        let mut graph = Self { nodes: classes.parents.iter().map(|_| Node::default()).collect() };
        for (function, event, count) in events() {
            let ends = [event.context, event.next].map(|name| classes.by_name.get(&name).copied());
            let [from, to] = ends.map(|node| node.map(|node| classes.root(node)));
            graph.add(
                resolver,
                &matched[function],
                event,
                count,
                from.expect("each context has a class"),
                to,
            );
        }
        // An instruction may be seen to start before it is seen to be reached.
        for node in &mut graph.nodes {
            let fetched = node.next.iter().filter(|it| it.word.is_some()).map(|it| it.count);
            node.count = node.count.max(fetched.fold(0, u64::saturating_add));
        }
        graph
    }

    fn add(
        &mut self,
        resolver: &Resolver<'_>,
        matched: &Matched<'_>,
        event: &Event,
        count: u64,
        from: NodeId,
        to: Option<NodeId>,
    ) -> Option<()> {
        let Matched { function, body, .. } = *matched;
        if let (Kind::Edge, Observed::Number(counter)) = (event.kind, event.value) {
            let edge = matched.edges.get(usize::try_from(counter.checked_sub(1)?).ok()?)?;
            self.nodes[from].edges.entry((function, edge.branch)).or_default().push((edge.position, count));
            return Some(());
        }
        let inst = matched.inst(event.ordinal)?;
        let loaded = || resolver.constant(body[inst].ty, event.value);
        let word = match (event.kind, &body[inst].op) {
            (Kind::Operand, Op::Load(_)) => {
                self.nodes[from].operands.entry((function, inst)).or_default().add(loaded(), count);
                return Some(());
            }
            (Kind::Fetch, Op::Load(_)) => Some(loaded()?),
            (Kind::Step, Op::Call(_)) => None,
            _ => return None,
        };
        let to = to?;
        self.nodes[to].count = self.nodes[to].count.saturating_add(count);
        self.nodes[from].next.push(Transition {
            function,
            inst,
            word,
            to,
            count,
            goes_back: event.distance < 0,
        });
        Some(())
    }

    /// The instructions that close a loop of the guest in a function, each with how often it did.
    ///
    /// Those are the jumps back, and an edge of each cycle that has none, such as a call or a return.
    pub(crate) fn loop_ends(&self, function: GlobalId) -> Vec<(NodeId, u64)> {
        let ways = |node: NodeId| {
            self.nodes[node].next.iter().filter(move |way| way.function == function && way.word.is_some())
        };
        let (mut ends, mut is_seen, mut is_open) =
            (Vec::new(), vec![false; self.nodes.len()], vec![false; self.nodes.len()]);
        for root in 0..self.nodes.len() {
            let mut path =
                Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then(|| (root, ways(root))));
            while let Some((node, rest)) = path.last_mut() {
                is_open[*node] = true;
                match rest.next() {
                    Some(way) if way.goes_back || is_open[way.to] => ends.push((*node, way.count)),
                    Some(way) if !std::mem::replace(&mut is_seen[way.to], true) => {
                        path.push((way.to, ways(way.to)))
                    }
                    Some(_) => {}
                    None => {
                        is_open[*node] = false;
                        path.pop();
                    }
                }
            }
        }
        ends
    }

    /// The ways out of some nodes at one instruction of the host.
    pub(crate) fn transitions(&self, nodes: &[NodeId], place: Place) -> Vec<Transition> {
        let all = nodes.iter().flat_map(|&node| &self.nodes[node].next);
        all.filter(|it| (it.function, it.inst) == place).copied().collect_vec()
    }
}

/// `None` if the way does not tell its end from others: an opcode alone, at an unknown distance.
fn way(function: usize, event: &Event) -> Option<Way> {
    let is_telling = event.kind == Kind::Step || matches!(event.value, Observed::Number(256..));
    let distance = if is_telling { 0 } else { event.distance };
    (is_telling || distance != 0).then_some((function, event.ordinal, event.value, distance))
}

impl Classes {
    fn of(&mut self, name: u64) -> NodeId {
        *self.by_name.entry(name).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.ways.push(BTreeMap::new());
            self.parents.len() - 1
        })
    }

    fn root(&mut self, mut node: NodeId) -> NodeId {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn link(&mut self, from: NodeId, way: Way, to: NodeId) {
        let mut pending = vec![(from, way, to)];
        while let Some((from, way, to)) = pending.pop() {
            let from = self.root(from);
            let other = match self.ways[from].entry(way) {
                Entry::Vacant(entry) => *entry.insert(to),
                Entry::Occupied(entry) => *entry.get(),
            };
            let (a, b) = (self.root(to), self.root(other));
            if a != b {
                let (kept, merged) = (a.min(b), a.max(b));
                self.parents[merged] = kept;
                if self.ways[merged].len() > self.ways[kept].len() {
                    self.ways.swap(merged, kept);
                }
                pending.extend(
                    std::mem::take(&mut self.ways[merged]).into_iter().map(|(way, to)| (kept, way, to)),
                );
            }
        }
    }
}
