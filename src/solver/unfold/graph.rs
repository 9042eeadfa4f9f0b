//! The copies of blocks, each with the state that it runs in.

use std::rc::Rc;

use smallvec::SmallVec;

use super::roles::Cell;
use crate::ir::{BlockId, Const, GlobalId, InstId, Value};
use crate::solver::objects::Store;
use crate::solver::walk::Call;
use crate::solver::{Fact, MemoryModel};

pub(crate) type NodeId = usize;
pub(crate) type FrameId = usize;

/// The function that is unfolded, or a call that is inlined in it.
#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) function: GlobalId,
    /// The call, and where its caller goes on.
    pub(crate) caller: Option<(InstId, Point)>,
    /// What is live there.
    pub(crate) waiting: Rc<[Value]>,
    /// How many values all its callers have live.
    pub(crate) saved: usize,
    pub(super) depth: usize,
    pub(super) runs_once: bool,
}

/// Just before an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Point {
    pub(crate) frame: FrameId,
    pub(crate) block: BlockId,
    pub(crate) position: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// The live values of each frame, the outermost first.
    pub(crate) values: Vec<Fact>,
    pub(super) store: Store,
    /// What was last seen in places that the store may lose. Only a test at run time makes one a fact.
    pub(super) guesses: Vec<(Cell, Const)>,
}

/// Which copies of a point a node belongs with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Scope {
    Outermost,
    /// Those in the loop trip or inlined call that this node starts, or that it makes.
    Within(NodeId),
    /// The one copy that runs once the state has been lost.
    General,
}

/// A run of instructions in one block.
#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) point: Point,
    /// What the last values of `state` are.
    pub(crate) live: Rc<[Value]>,
    pub(super) scope: Scope,
    pub(crate) state: State,
    pub(crate) visit: Visit,
}

/// What was found when a node last ran.
#[derive(Debug, Default)]
pub(crate) struct Visit {
    /// One for each instruction from the node's point on. `end` is about the last.
    pub(crate) results: Vec<Fact>,
    pub(crate) calls: Vec<Call>,
    pub(crate) evaluated: Vec<InstId>,
    pub(crate) end: End,
    /// The nodes that come next.
    pub(crate) next: SmallVec<[NodeId; 2]>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum End {
    /// The terminator stays. There is a next node for each of its edges.
    #[default]
    Kept,
    /// It goes one way.
    Folded,
    /// A call is inlined.
    Enters,
    /// An inlined call ends.
    Returns,
    /// A `select`, or a cast of a condition, becomes a branch. The result is known on each side.
    Forks([Const; 2]),
    /// A load is tested for a guess. The first of the next nodes is for a match.
    Tests(Const),
}

impl State {
    /// Keeps what also holds in `other`. Returns whether anything changed.
    pub(super) fn join(&mut self, model: MemoryModel<'_>, other: &Self) -> bool {
        let mut changed = self.store.join(model, &other.store);
        for (own, &theirs) in
            self.values.iter_mut().zip(&other.values).filter(|(own, theirs)| **own != **theirs)
        {
            let escaped = self.store.escaped;
            let joined = self.store.merge(model, model.join(*own, theirs), [*own, theirs].into_iter(), 0);
            changed |= self.store.escaped != escaped;
            changed |= std::mem::replace(own, joined) != joined;
        }
        let before = self.guesses.len();
        self.guesses.retain(|guess| other.guesses.contains(guess));
        changed || self.guesses.len() != before
    }

    pub(super) fn guess(&self, place: Cell) -> Option<Const> {
        self.guesses.iter().find(|it| it.0 == place).map(|it| it.1)
    }
}

/// The nodes that can run, each after one of those that lead to it.
pub(crate) fn reachable(nodes: &[Node]) -> Vec<NodeId> {
    let mut is_seen = vec![false; nodes.len()];
    let (mut order, mut pending) = (Vec::new(), vec![0]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_seen[node], true) {
            order.push(node);
            pending.extend(nodes[node].visit.next.iter().rev());
        }
    }
    order
}
