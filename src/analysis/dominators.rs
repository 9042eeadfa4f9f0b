//! Dominator trees, after Lengauer and Tarjan, in O(edges × log blocks) on any graph.

use super::Cfg;
use crate::ir::{BlockId, Body};
use crate::support::{Slot, Table};

const NONE: u32 = u32::MAX;

/// Which blocks lie on every path from the entry to another. Valid as long as its [`Cfg`].
#[derive(Debug)]
pub(crate) struct Dominators<Point = BlockId> {
    places: Table<Point, Subtree>,
    preorder: Vec<Point>,
}

/// A block's subtree is `preorder[start..start + size]`. An unreachable block has size 0.
#[derive(Debug, Clone, Copy)]
struct Subtree {
    start: u32,
    size: u32,
    /// The `start` of the immediate dominator.
    parent: u32,
}

impl Dominators {
    pub(crate) fn new(body: &Body, cfg: &Cfg) -> Self {
        Self::of_graph(
            body.block_slots(),
            body.entry(),
            |block| cfg.successors(block),
            |block| cfg.predecessors(block),
        )
    }
}

impl<Point: Slot> Dominators<Point> {
    /// `slots` is one more than the highest slot of a point.
    pub(super) fn of_graph<'a>(
        slots: usize,
        root: Point,
        successors: impl Fn(Point) -> &'a [Point],
        predecessors: impl Fn(Point) -> &'a [Point],
    ) -> Self
    where
        Point: 'a,
    {
        let mut places = Table::new(slots, Subtree { start: NONE, size: 0, parent: NONE });
        if successors(root).is_empty() {
            places[root] = Subtree { start: 0, size: 1, parent: NONE };
            return Self { places, preorder: vec![root] };
        }

        // Until the tree is laid out, `start` is a point's number in this depth-first search.
        let (mut found, mut nodes) = (Vec::with_capacity(slots), Vec::with_capacity(slots));
        let mut pending = Vec::with_capacity(slots);
        pending.push((root, 0));
        while let Some((point, parent)) = pending.pop() {
            if places[point].start == NONE {
                let number = found.len() as u32;
                places[point] = Subtree { start: number, size: 1, parent: NONE };
                found.push(point);
                nodes.push(Node::new(number, parent));
                for &next in successors(point).iter().rev().filter(|&&next| places[next].start == NONE) {
                    pending.push((next, number));
                }
            }
        }
        find_immediate_dominators(&mut nodes, |node| {
            let numbers = predecessors(found[node]).iter().map(|&from| places[from].start);
            numbers.filter(|&number| number != NONE)
        });

        for (node, &point) in nodes.iter().zip(&found).skip(1).rev() {
            places[found[node.dominator as usize]].size += places[point].size;
        }
        let mut preorder = found.clone();
        let mut next_child = vec![1; found.len()];
        for (number, &point) in found.iter().enumerate().skip(1) {
            let dominator = nodes[number].dominator as usize;
            let (start, size) = (next_child[dominator], places[point].size);
            places[point] = Subtree { start, size, parent: places[found[dominator]].start };
            preorder[start as usize] = point;
            next_child[dominator] += size;
            next_child[number] = start + 1;
        }
        Self { places, preorder }
    }

    /// A reachable block dominates itself. False if either block is unreachable.
    #[inline]
    pub(crate) fn dominates(&self, above: Point, below: Point) -> bool {
        let above = self.places[above];
        self.places[below].start.wrapping_sub(above.start) < above.size
    }

    /// `None` for the entry and for an unreachable block.
    #[inline]
    pub(crate) fn immediate(&self, block: Point) -> Option<Point> {
        self.preorder.get(self.places[block].parent as usize).copied()
    }

    /// The reachable blocks, each directly followed by all those that it dominates.
    pub(crate) fn preorder(&self) -> &[Point] {
        &self.preorder
    }

    /// Where in [`Self::preorder`] a reachable block and those that it dominates are.
    #[inline]
    pub(crate) fn subtree(&self, block: Point) -> std::ops::Range<u32> {
        let Subtree { start, size, .. } = self.places[block];
        start..start + size
    }
}

/// A node of any rooted graph, known by its number in a depth-first search. The root is 0.
#[derive(Debug, Clone, Copy)]
struct Node {
    /// At first the parent in the search; path compression moves it up.
    ancestor: u32,
    /// The node of least semidominator on the path that was compressed into `ancestor`.
    best: u32,
    semidominator: u32,
    dominator: u32,
    /// The head of a list, linked by `next_waiting`, of the nodes that this one semidominates.
    first_waiting: u32,
    next_waiting: u32,
}

impl Node {
    fn new(number: u32, parent: u32) -> Self {
        Self {
            ancestor: parent,
            best: number,
            semidominator: number,
            dominator: 0,
            first_waiting: NONE,
            next_waiting: NONE,
        }
    }
}

/// Sets each node's `dominator`.
fn find_immediate_dominators<P: Iterator<Item = u32>>(nodes: &mut [Node], predecessors: impl Fn(usize) -> P) {
    let mut path = Vec::new();
    for node in (0..nodes.len()).rev() {
        let number = node as u32;
        let mut waiting = nodes[node].first_waiting;
        while waiting != NONE {
            let best = best_on_path(nodes, waiting, number, &mut path);
            // If `best` is chosen, the last loop replaces it with its own dominator.
            let dominator = if nodes[best as usize].semidominator < number { best } else { number };
            nodes[waiting as usize].dominator = dominator;
            waiting = nodes[waiting as usize].next_waiting;
        }
        if node == 0 {
            break;
        }
        let mut least = nodes[node].ancestor;
        for from in predecessors(node) {
            let best = if from <= number { from } else { best_on_path(nodes, from, number, &mut path) };
            least = least.min(nodes[best as usize].semidominator);
        }
        nodes[node].semidominator = least;
        nodes[node].next_waiting = std::mem::replace(&mut nodes[least as usize].first_waiting, number);
    }
    for node in 1..nodes.len() {
        let Node { dominator, semidominator, .. } = nodes[node];
        if dominator != semidominator {
            nodes[node].dominator = nodes[dominator as usize].dominator;
        }
    }
}

/// Of `start` and its ancestors with numbers above `floor`, the one of least semidominator.
fn best_on_path(nodes: &mut [Node], start: u32, floor: u32, path: &mut Vec<u32>) -> u32 {
    let mut top = start;
    while nodes[top as usize].ancestor > floor {
        path.push(top);
        top = nodes[top as usize].ancestor;
    }
    let Node { ancestor, mut best, .. } = nodes[top as usize];
    while let Some(node) = path.pop() {
        let own = nodes[node as usize].best;
        if nodes[own as usize].semidominator <= nodes[best as usize].semidominator {
            best = own;
        }
        nodes[node as usize].ancestor = ancestor;
        nodes[node as usize].best = best;
    }
    best
}
