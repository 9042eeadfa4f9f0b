//! Iterated dominance frontiers, at a cost that follows the size of the answer.
//!
//! The frontiers of all blocks together can be quadratic in size, so they are never stored. The edges
//! are sorted by their source's place in the dominator tree's preorder, which makes those that leave
//! a subtree a range. An edge's `key` is the place of the previous source with the same target, or
//! else of the target's immediate dominator. The frontier of a block is then, without repeats, the
//! targets of the edges in its range whose key comes before the block. A tree of minima finds them.

use super::{Cfg, Dominators};
use crate::ir::{BlockId, Body};

/// Valid as long as its [`Cfg`].
#[derive(Debug)]
pub(crate) struct Frontiers {
    targets: Vec<BlockId>,
    /// For each place in the preorder, and for its end, how many edges have an earlier source.
    edges_before: Vec<u32>,
    /// A binary heap whose second half is the edges.
    tree: Vec<Summary>,
    /// The leaves that the current search has used up, with their keys.
    taken: Vec<(usize, u32)>,
    pending: Vec<usize>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Summary {
    least_key: u32,
    /// The latest place of a target's immediate dominator.
    latest_dominator: u32,
}

impl Frontiers {
    pub(crate) fn new(body: &Body, cfg: &Cfg, dominators: &Dominators) -> Self {
        let blocks = body.blocks().len();
        let (mut targets, mut leaves) = (Vec::with_capacity(blocks), Vec::with_capacity(blocks));
        let mut edges_before = Vec::with_capacity(dominators.preorder().len() + 1);
        let mut previous_source = body.block_table(None);
        for (place, &from) in (0..).zip(dominators.preorder()) {
            edges_before.push(targets.len() as u32);
            for &to in cfg.successors(from) {
                let Some(dominator) = dominators.immediate(to).filter(|&block| block != from) else {
                    continue;
                };
                let latest_dominator = dominators.subtree(dominator).start;
                let least_key = previous_source[to].replace(place).unwrap_or(latest_dominator);
                targets.push(to);
                leaves.push(Summary { least_key, latest_dominator });
            }
        }
        edges_before.push(targets.len() as u32);
        let mut tree = leaves.repeat(2);
        for node in (1..targets.len()).rev() {
            let (left, right) = (tree[2 * node], tree[2 * node + 1]);
            tree[node] = Summary {
                least_key: left.least_key.min(right.least_key),
                latest_dominator: left.latest_dominator.max(right.latest_dominator),
            };
        }
        Self { targets, edges_before, tree, taken: Vec::new(), pending: Vec::new() }
    }

    /// Reports the iterated frontier of the reachable `blocks`, which it drains.
    ///
    /// It leaves out, and does not go on from, a block whose immediate dominator comes before the
    /// place `floor` in the preorder. `is_new` may hear of a block again, and says if it had not.
    pub(crate) fn iterate(
        &mut self,
        dominators: &Dominators,
        blocks: &mut Vec<BlockId>,
        floor: u32,
        mut is_new: impl FnMut(BlockId) -> bool,
    ) {
        let first_leaf = self.targets.len();
        while let Some(block) = blocks.pop() {
            let subtree = dominators.subtree(block);
            if subtree.start <= floor {
                continue;
            }
            let leaf_at = |place: u32| first_leaf + self.edges_before[place as usize] as usize;
            let (mut low, mut high) = (leaf_at(subtree.start), leaf_at(subtree.end));
            while low < high {
                self.pending.extend((low % 2 == 1).then_some(low));
                self.pending.extend((high % 2 == 1).then_some(high - 1));
                (low, high) = (low.div_ceil(2), high / 2);
            }
            while let Some(node) = self.pending.pop() {
                let Summary { least_key, latest_dominator } = self.tree[node];
                if least_key >= subtree.start || latest_dominator < floor {
                    continue;
                }
                if node < first_leaf {
                    self.pending.extend([2 * node, 2 * node + 1]);
                } else {
                    self.taken.push((node, least_key));
                    self.set_key(node, u32::MAX);
                    blocks.extend(Some(self.targets[node - first_leaf]).filter(|&target| is_new(target)));
                }
            }
        }
        while let Some((leaf, key)) = self.taken.pop() {
            self.set_key(leaf, key);
        }
    }

    fn set_key(&mut self, mut node: usize, mut key: u32) {
        while node > 0 && self.tree[node].least_key != key {
            self.tree[node].least_key = key;
            key = key.min(self.tree[node ^ 1].least_key);
            node /= 2;
        }
    }
}
