//! The nodes that hold pointers, the edges between them, and the work list.

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};

use super::budget::Budget;
use super::program::Program;
use crate::cost::limits;
use crate::ir::{Const, GlobalId, Type, Value};
use crate::memory::{Offsets, Site};

/// An offset in bytes, under the one layout that is being tried; `None` is any.
pub(super) type Shift = Option<i64>;

pub(super) fn plus(a: Shift, b: Shift) -> Shift {
    a?.checked_add(b?).filter(|sum| sum.unsigned_abs() < limits::POINTS_TO_OFFSET.get())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Object {
    /// Anything. What is stored to it or passed to it escapes, and what comes from it is unknown too.
    Unknown,
    Global(GlobalId),
    /// All that one `alloca` or call allocates.
    Allocated(Site),
    /// All that one call returns, as a marker that finds its writers. What they hold is another object's matter.
    Shadow(Site),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Pointer {
    pub(super) object: Object,
    pub(super) offset: Shift,
}

impl Pointer {
    pub(super) const UNKNOWN: Self = Self { object: Object::Unknown, offset: None };
}

/// Bytes of an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Extent {
    pub(super) start: Shift,
    pub(super) len: u64,
}

impl Extent {
    pub(super) const ALL: Self = Self { start: None, len: u64::MAX };

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.start
            .zip(other.start)
            .is_none_or(|(a, b)| a.abs_diff(b) < if a < b { self.len } else { other.len })
    }

    /// Whether a write here may replace some bytes of `other` and leave the rest.
    fn tears(self, other: Self) -> bool {
        let sticks_out = |(a, b): (i64, i64)| a > b || a.abs_diff(b) > self.len - other.len;
        self.overlaps(other) && (self.len < other.len || self.start.zip(other.start).is_some_and(sticks_out))
    }
}

/// What a node stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A parameter or the result of an instruction.
    Local(GlobalId, Value),
    Constant(Const),
    Address(GlobalId),
    Returned(GlobalId),
    Read(Object, Extent),
    Written(Object, Extent),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct NodeId(u32);

/// What happens to each pointer that a node holds.
#[derive(Debug, Clone, Copy)]
pub(super) enum Edge {
    Copy {
        to: NodeId,
        shift: Shift,
    },
    Escape,
    /// Unless the pointer is unknown, every target of this other node must be found.
    Demand(NodeId),
    Load {
        to: NodeId,
        shift: Shift,
        len: u64,
    },
    Store {
        value: NodeId,
        len: u64,
        writer: Site,
    },
    /// The object may be written, but only with what it already holds.
    Rewrite,
    /// The node is the callee.
    Call(Site),
    /// The node is the receiver of a virtual call.
    Dispatch(Site),
    /// The node holds the methods that `receiver` selects.
    Receive {
        call: Site,
        receiver: Pointer,
    },
}

#[derive(Default)]
struct Node {
    key: Option<Key>,
    targets: Vec<Object>,
    edges: Vec<Edge>,
    /// What is demanded if this is.
    sources: Vec<NodeId>,
    is_demanded: bool,
    is_followed: bool,
    /// It matters only to a demanded node, so until then the pointer is held back.
    may_be_unknown: bool,
}

#[derive(Default)]
struct Memory {
    reads: Vec<(Extent, NodeId)>,
    writes: Vec<(Extent, NodeId)>,
    /// Only for a shadow.
    writers: Vec<(Site, Extent)>,
    is_written: bool,
    escapes: bool,
}

#[derive(Debug, Clone, Copy)]
enum Task {
    Fire(Edge, Pointer),
    Follow(Key),
    Demand(NodeId),
    Visit(Site),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Unwritten,
    Unproved,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    by_key: AHashMap<Key, NodeId>,
    offsets: AHashMap<(u32, Object), Shift>,
    /// For each tracked object.
    memory: AHashMap<Object, Memory>,
    visited: AHashSet<Site>,
    /// First in, first out, so that a write near the table is found before the rest is explored.
    tasks: VecDeque<Task>,
    /// The object in question, and whether it has escaped or, if it is a table, been written.
    subject: Option<Object>,
    is_refuted: bool,
}

/// Which functions are taken to return memory that only their result leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Allocators {
    /// Any other may keep the address of what it returns.
    OfTheLibrary,
    /// Also the declarations that promise it.
    Declared,
}

pub(super) struct Flow<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) offsets: &'a Offsets<'a>,
    pub(super) allocators: Allocators,
    budget: Budget<'a>,
    graph: Graph,
}

/// Solving.
impl<'a> Flow<'a> {
    pub(super) fn new(program: &'a Program<'a>, offsets: &'a Offsets<'a>, allocators: Allocators) -> Self {
        let steps = match allocators {
            Allocators::OfTheLibrary => limits::TABLE_PROOF_PER_INSTRUCTION,
            Allocators::Declared => limits::FIELD_PROOF_PER_INSTRUCTION,
        };
        Self {
            program,
            offsets,
            allocators,
            budget: Budget::new(program.module, steps),
            graph: Graph::default(),
        }
    }

    /// Builds on the fixed point of the tables before, so that code which they share is explored once.
    pub(super) fn judge(&mut self, table: GlobalId) -> Verdict {
        let subject = Object::Global(table);
        let is_lost =
            self.graph.memory.get(&subject).is_some_and(|memory| memory.is_written || memory.escapes);
        if is_lost || self.program.is_exposed(table) {
            return Verdict::Unproved;
        }
        self.graph.subject = Some(subject);
        self.track_global(table);
        if self.prove() { Verdict::Unwritten } else { Verdict::Unproved }
    }

    /// Every instruction that may write what a call returns, with the bytes. `None` if they cannot all be found.
    pub(super) fn writers(&mut self, call: Site) -> Option<Vec<(Site, Extent)>> {
        let (subject, origin) = (Object::Shadow(call), self.result(call));
        self.graph.subject = Some(subject);
        self.track(subject, origin);
        self.prove().then(|| std::mem::take(&mut self.memory(subject).writers))
    }

    /// Whether a value may point to what a call returns. Needs its [`Self::writers`] found.
    pub(super) fn may_hold(&self, function: GlobalId, value: Value, call: Site) -> bool {
        let node = self.graph.by_key.get(&Key::Local(function, value));
        value.as_const().is_none()
            && node.is_some_and(|node| self.graph.offsets.contains_key(&(node.0, Object::Shadow(call))))
    }

    fn prove(&mut self) -> bool {
        let is_proved = self.solve();
        self.budget.settle();
        if !is_proved {
            // Finishing would explore all that the subject leads to, for nothing.
            self.graph = Graph::default();
        }
        is_proved
    }

    /// Returns whether it reached a fixed point. It does not go on once the table in question is refuted.
    fn solve(&mut self) -> bool {
        while !self.budget.is_exhausted() && !self.graph.is_refuted {
            match self.graph.tasks.pop_front() {
                None => return true,
                Some(Task::Fire(edge, pointer)) => self.fire(edge, pointer),
                Some(Task::Follow(key)) => self.follow(key),
                Some(Task::Demand(node)) => self.trace_sources(node),
                Some(Task::Visit(site)) => self.connect(site),
            }
        }
        false
    }

    /// Returns false once the budget has run out. Nothing is proved after that, so work may be dropped.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.budget.spend(steps)
    }

    fn schedule(&mut self, task: Task) {
        if self.spend(1) {
            self.graph.tasks.push_back(task);
        }
    }

    fn fire(&mut self, edge: Edge, pointer: Pointer) {
        let Pointer { object, offset } = pointer;
        match (edge, object) {
            (Edge::Copy { to, shift }, _) => self.add(to, Pointer { object, offset: plus(offset, shift) }),
            (Edge::Escape | Edge::Demand(_) | Edge::Rewrite, Object::Unknown) => {}
            (Edge::Escape, _) => self.escape(object),
            (Edge::Demand(node), _) => self.demand(node),
            (Edge::Load { to, .. }, Object::Unknown) => self.add(to, Pointer::UNKNOWN),
            (Edge::Load { .. } | Edge::Rewrite, Object::Shadow(_)) => {}
            (Edge::Load { to, shift, len }, _) => {
                let cell = self.read(object, Extent { start: plus(offset, shift), len });
                self.copy(cell, to, Some(0));
            }
            (Edge::Store { value, .. }, Object::Unknown) => self.edge(value, Edge::Escape),
            (Edge::Store { len, writer, .. }, Object::Shadow(_)) => {
                self.memory(object).writers.push((writer, Extent { start: offset, len }));
            }
            (Edge::Store { value, len, .. }, _) => {
                self.note_write(object);
                let cell = self.written(object, Extent { start: offset, len });
                self.copy(value, cell, Some(0));
            }
            (Edge::Rewrite, _) => self.note_write(object),
            (Edge::Call(call), _) => self.bind(call, pointer),
            (Edge::Dispatch(call), _) => self.dispatch(call, pointer),
            (Edge::Receive { call, receiver }, _) => self.receive(call, receiver, pointer),
        }
    }

    fn trace_sources(&mut self, id: NodeId) {
        for source in std::mem::take(&mut self.node_mut(id).sources) {
            self.demand(source);
        }
        if self.node_mut(id).may_be_unknown {
            self.add(id, Pointer::UNKNOWN);
        }
        if let Some(key) = self.node_mut(id).key {
            self.trace(key);
        }
    }
}

/// Nodes and edges.
impl Flow<'_> {
    fn node_mut(&mut self, NodeId(index): NodeId) -> &mut Node {
        &mut self.graph.nodes[index as usize]
    }

    pub(super) fn anonymous_node(&mut self) -> NodeId {
        self.spend(1);
        self.graph.nodes.push(Node::default());
        NodeId(self.graph.nodes.len() as u32 - 1)
    }

    /// The node, and whether it is new.
    pub(super) fn find_or_add(&mut self, key: Key) -> (NodeId, bool) {
        if let Some(&id) = self.graph.by_key.get(&key) {
            return (id, false);
        }
        self.budget.enter_owner_of(key);
        let id = self.anonymous_node();
        self.node_mut(id).key = Some(key);
        self.graph.by_key.insert(key, id);
        (id, true)
    }

    pub(super) fn node(&mut self, key: Key) -> NodeId {
        self.find_or_add(key).0
    }

    pub(super) fn add(&mut self, id: NodeId, mut pointer: Pointer) {
        let node = &mut self.graph.nodes[id.0 as usize];
        if pointer.object == Object::Unknown && !node.is_demanded {
            node.may_be_unknown = true;
            return;
        }
        match self.graph.offsets.get(&(id.0, pointer.object)) {
            None => node.targets.push(pointer.object),
            Some(&known) if known.is_none() || known == pointer.offset => return,
            Some(_) => pointer.offset = None,
        }
        self.graph.offsets.insert((id.0, pointer.object), pointer.offset);
        if let Some(key) = node.key {
            self.budget.enter_owner_of(key);
        }
        let is_first = pointer.object != Object::Unknown && !std::mem::replace(&mut node.is_followed, true);
        if let Some(key) = node.key.filter(|_| is_first) {
            self.schedule(Task::Follow(key));
        }
        for index in 0..self.node_mut(id).edges.len() {
            let edge = self.node_mut(id).edges[index];
            self.schedule(Task::Fire(edge, pointer));
        }
    }

    pub(super) fn edge(&mut self, from: NodeId, edge: Edge) {
        if !self.spend(1) {
            return;
        }
        self.node_mut(from).edges.push(edge);
        for index in 0..self.node_mut(from).targets.len() {
            let object = self.node_mut(from).targets[index];
            self.schedule(Task::Fire(
                edge,
                Pointer { object, offset: self.graph.offsets[&(from.0, object)] },
            ));
        }
    }

    pub(super) fn copy(&mut self, from: NodeId, to: NodeId, shift: Shift) {
        self.edge(from, Edge::Copy { to, shift });
        self.depend(to, from);
    }

    /// All targets of `node` are known only if all of `source` are.
    pub(super) fn depend(&mut self, node: NodeId, source: NodeId) {
        match self.node_mut(node).is_demanded {
            true => self.demand(source),
            false => self.node_mut(node).sources.push(source),
        }
    }

    pub(super) fn demand(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.node_mut(node).is_demanded, true) {
            self.schedule(Task::Demand(node));
        }
    }

    /// Makes sure that the instruction gets its edges.
    pub(super) fn visit(&mut self, site: Site) {
        if self.graph.visited.insert(site) {
            self.budget.enter(site.function);
            self.schedule(Task::Visit(site));
        }
    }
}

/// Objects.
impl Flow<'_> {
    fn memory(&mut self, object: Object) -> &mut Memory {
        self.graph.memory.get_mut(&object).expect("a pointer's object is tracked")
    }

    /// Puts an object's address in the node where it starts. Returns whether the object is new.
    pub(super) fn track(&mut self, object: Object, origin: NodeId) -> bool {
        if self.graph.memory.contains_key(&object) {
            return false;
        }
        self.graph.memory.insert(object, Memory::default());
        self.add(origin, Pointer { object, offset: Some(0) });
        true
    }

    fn note_write(&mut self, object: Object) {
        self.graph.is_refuted |= self.graph.subject == Some(object);
        self.memory(object).is_written = true;
    }

    pub(super) fn escape(&mut self, object: Object) {
        self.graph.is_refuted |= self.graph.subject == Some(object);
        if std::mem::replace(&mut self.memory(object).escapes, true) || matches!(object, Object::Shadow(_)) {
            return;
        }
        let (read, written) = (self.read(object, Extent::ALL), self.written(object, Extent::ALL));
        self.edge(read, Edge::Escape);
        self.add(written, Pointer::UNKNOWN);
        if let Object::Global(global) = object {
            self.call_from_outside(global);
        }
    }

    fn read(&mut self, object: Object, extent: Extent) -> NodeId {
        let (cell, is_new) = self.find_or_add(Key::Read(object, extent));
        if is_new {
            self.memory(object).reads.push((extent, cell));
            for (_, written) in self.overlapping(object, extent, |memory| &memory.writes) {
                self.copy(written, cell, Some(0));
            }
        }
        cell
    }

    pub(super) fn written(&mut self, object: Object, extent: Extent) -> NodeId {
        let (cell, is_new) = self.find_or_add(Key::Written(object, extent));
        if !is_new {
            return cell;
        }
        // A pointer of which some bytes are replaced may point elsewhere in its object.
        let mut is_torn = extent.len < self.len(Type::PTR);
        for (other_extent, other) in self.overlapping(object, extent, |memory| &memory.writes) {
            is_torn |= other_extent.tears(extent);
            if extent.tears(other_extent) {
                self.edge(other, Edge::Copy { to: other, shift: None });
            }
        }
        if is_torn {
            self.edge(cell, Edge::Copy { to: cell, shift: None });
        }
        self.memory(object).writes.push((extent, cell));
        for (_, read) in self.overlapping(object, extent, |memory| &memory.reads) {
            self.copy(cell, read, Some(0));
        }
        cell
    }

    fn overlapping(
        &mut self,
        object: Object,
        extent: Extent,
        cells: impl Fn(&Memory) -> &[(Extent, NodeId)],
    ) -> Vec<(Extent, NodeId)> {
        /// Comparing extents is this much cheaper than a step.
        const EXTENTS_PER_STEP: usize = 32;
        let count = cells(self.memory(object)).len();
        if !self.spend(count / EXTENTS_PER_STEP) {
            return Vec::new();
        }
        cells(self.memory(object)).iter().copied().filter(|(other, _)| other.overlaps(extent)).collect()
    }
}
