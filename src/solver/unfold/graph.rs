//! The copies of blocks, each with the state that it runs in.

use std::rc::Rc;

use smallvec::SmallVec;

use super::steering::Cell;
use crate::ir::{BlockId, Body, Const, GlobalId, InstId, Value};
use crate::solver::objects::Store;
use crate::solver::walk::Call;
use crate::solver::{Fact, MemoryModel};

pub(crate) type NodeId = usize;
pub(crate) type FrameId = usize;

/// The function that is unfolded, or a call that is inlined in it.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub(crate) function: GlobalId,
    /// `None` if its `ret` ends the unfolded function.
    pub(crate) caller: Option<Caller>,
    /// The call in the unfolded function that it stems from. `None` if it runs that function's own code.
    pub(crate) origin: Option<InstId>,
    /// The nearest frame, from this one outwards, whose call is an `invoke`.
    pub(crate) catcher: Option<FrameId>,
    /// What is live where its caller goes on.
    pub(crate) waiting: Rc<[Value]>,
    /// How many values all its callers have live.
    pub(crate) saved: usize,
    pub(super) depth: usize,
    pub(super) runs_once: bool,
    /// It has taken the place of a frame that made a tail call.
    pub(super) is_jumped_to: bool,
    /// Only guaranteed tail calls lead to it, so a `musttail` in it also fits the root's convention and prototype.
    pub(crate) guarantees_tail_calls: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Caller {
    pub(crate) call: InstId,
    /// Just after the call. For an `invoke`, that is the end of its block.
    pub(crate) resume: Point,
}

impl Caller {
    /// For an `invoke` in `body`: its `landingpad`, and the point after that.
    pub(crate) fn pad(self, body: &Body) -> (InstId, Point) {
        let block = body[self.call].successors().next_back().expect("an `invoke` has a target for unwinding");
        let (position, (pad, _)) = (1..)
            .zip(body.insts_in(block))
            .find(|(_, (_, inst))| inst.is_pad())
            .expect("an `invoke` unwinds to a pad");
        (pad, Point { block, position, ..self.resume })
    }
}

impl Frame {
    pub(super) fn root(function: GlobalId) -> Self {
        Self {
            function,
            caller: None,
            origin: None,
            catcher: None,
            waiting: [].into(),
            saved: 0,
            depth: 0,
            runs_once: true,
            is_jumped_to: false,
            guarantees_tail_calls: true,
        }
    }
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
    pub(super) guesses: Vec<(Cell, Guess)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Guess {
    Value(Const),
    /// One of the programs that the module puts in this variable.
    AnyProgram,
}

/// Which copies of a point a node belongs with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Outermost,
    /// Those in the loop trip or inlined call that this node starts, or that it makes.
    Within(NodeId),
    /// The one copy that runs once the state has been lost, or on the way to an error.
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
    /// It is one of several copies of the start of a loop.
    pub(crate) is_state: bool,
}

/// What was found when a node last ran.
#[derive(Debug, Default)]
pub(crate) struct Visit {
    /// One for each instruction from the node's point on. `end` is about the last.
    pub(crate) results: Vec<Fact>,
    pub(crate) calls: Vec<Call>,
    pub(crate) evaluated: Vec<InstId>,
    pub(crate) end: End,
    /// For a fork or a test: the result in each of the next nodes that has a constant one.
    pub(crate) cases: Vec<Const>,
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
    /// A computed `goto` has no known target. No body can be made of a node that ends so.
    Escapes,
    /// A call is inlined.
    Enters,
    /// A tail call is inlined, in place of its caller.
    Jumps,
    /// An inlined call ends.
    Returns,
    /// A call becomes an `invoke`, as it is inlined in one.
    Unwinds,
    /// A `resume` goes on after the `landingpad` of an inlined `invoke`.
    Resumes,
    /// A `select`, or a cast of a condition, becomes a branch.
    Forks,
    /// A load is tested for each case in turn. The last of the next nodes is for when none matches.
    Tests,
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

    pub(super) fn guess(&self, place: Cell) -> Option<Guess> {
        self.guesses.iter().find(|it| it.0 == place).map(|it| it.1)
    }
}

/// The nodes that can run, each after one of those that lead to it.
pub(crate) fn reachable(nodes: &[Node]) -> Vec<NodeId> {
    let mut is_seen = vec![false; nodes.len()];
    let (mut order, mut pending) = (Vec::new(), Vec::from_iter(0..nodes.len().min(1)));
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_seen[node], true) {
            order.push(node);
            pending.extend(nodes[node].visit.next.iter().rev());
        }
    }
    order
}
