//! Works out what each read of a variable sees, and which phis that takes.
//!
//! Each variable is solved alone, and never by a walk over the blocks: its writes and their iterated
//! dominance frontier cut the dominator tree's preorder into stretches that end with one value each.
//! A phi is made only when a read or another phi asks for it.

use super::phi_graph::{Def, Phi, PhiGraph};
use crate::analysis::{Cfg, Dominators, Frontiers};
use crate::ir::{BlockId, Body, InstId, Value};
use crate::support::Table;

/// A block that gives the variable a new value.
#[derive(Debug, Clone, Copy)]
struct Definition {
    block: BlockId,
    /// The block's last write; `None` stands for the phi at its start.
    written: Option<Value>,
}

/// A block where the values of a variable may meet.
#[derive(Debug, Clone, Copy)]
struct Join {
    variable: u32,
    phi: Option<u32>,
}

/// Takes one variable at a time: its accesses in reachable blocks, in program order, and then its number.
pub(crate) struct SsaBuilder<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    graph: PhiGraph,
    frontiers: Option<Frontiers>,
    joins: Table<BlockId, Option<Join>>,
    /// Those of the current variable.
    definitions: Vec<Definition>,
    /// The current variable's reads that no write precedes in their block.
    exposed: Vec<(InstId, BlockId)>,
    /// From each of these places in the preorder on, the nearest definition that dominates.
    stretches: Vec<(u32, Option<Definition>)>,
    /// Scratch space: the definitions that dominate a place, each with the end of its subtree.
    open: Vec<(u32, Definition)>,
    /// Scratch space.
    blocks: Vec<BlockId>,
}

impl<'a> SsaBuilder<'a> {
    pub(crate) fn new(body: &'a Body, cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        Self {
            body,
            cfg,
            dominators,
            graph: PhiGraph::new(body),
            frontiers: None,
            joins: body.block_table(None),
            definitions: Vec::new(),
            exposed: Vec::new(),
            stretches: Vec::new(),
            open: Vec::new(),
            blocks: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn write(&mut self, block: BlockId, value: Value) {
        match self.definitions.last_mut() {
            Some(last) if last.block == block => last.written = Some(value),
            _ => self.definitions.push(Definition { block, written: Some(value) }),
        }
    }

    #[inline]
    pub(crate) fn read(&mut self, block: BlockId, read: InstId) {
        match self.definitions.last() {
            Some(last) if last.block == block => self.graph.replacements[read] = last.written.map(Def::Value),
            _ => self.exposed.push((read, block)),
        }
    }

    /// Solves the accesses since the last call. Variables come in the order of their numbers.
    #[inline]
    pub(crate) fn end_variable(&mut self, variable: u32) {
        if !self.exposed.is_empty() {
            self.solve_across_blocks(variable);
        }
        self.definitions.clear();
        self.exposed.clear();
    }

    pub(crate) fn finish(self) -> PhiGraph {
        self.graph
    }

    fn solve_across_blocks(&mut self, variable: u32) {
        if let [Definition { block: home, written }] = self.definitions[..]
            && self.exposed.iter().all(|&(_, block)| block != home && self.dominators.dominates(home, block))
        {
            for &(read, _) in &self.exposed {
                self.graph.replacements[read] = written.map(Def::Value);
            }
            return;
        }
        self.cut_stretches();
        self.mark_joins(variable);

        let mut unfilled = self.graph.phis.len();
        for index in 0..self.exposed.len() {
            let (read, block) = self.exposed[index];
            let is_join = self.joins[block].is_some_and(|join| join.variable == variable);
            let source = if is_join { Some(Definition { block, written: None }) } else { self.above(block) };
            self.graph.replacements[read] = Some(self.def_after(source));
        }
        while let Some(phi) = self.graph.phis.get(unfilled) {
            let start = self.graph.incoming.len();
            for &from in self.cfg.predecessors(phi.block) {
                let def = match self.cfg.is_reachable(from) {
                    true => self.def_after(self.at_end(from)),
                    false => Def::Phi(unfilled as u32),
                };
                self.graph.incoming.push(def);
            }
            self.graph.phis[unfilled].edges = start..self.graph.incoming.len();
            unfilled += 1;
        }
    }

    /// Adds a definition for each block that may need a phi.
    fn mark_joins(&mut self, variable: u32) {
        // A read cannot see past the write that dominates it, so only phis below that write matter.
        let start = |definition: Definition| self.dominators.subtree(definition.block).start;
        let floor = self
            .exposed
            .iter()
            .map(|&(_, block)| self.above(block).map_or(0, start))
            .min()
            .expect("some read is exposed");
        let writes = self.definitions.len();
        self.blocks.extend(self.definitions.iter().map(|definition| definition.block));
        let frontiers =
            self.frontiers.get_or_insert_with(|| Frontiers::new(self.body, self.cfg, self.dominators));
        frontiers.iterate(self.dominators, &mut self.blocks, floor, |block| {
            let is_new = self.joins[block]
                .replace(Join { variable, phi: None })
                .is_none_or(|old| old.variable != variable);
            self.definitions.extend(is_new.then_some(Definition { block, written: None }));
            is_new
        });
        if self.definitions.len() > writes {
            self.cut_stretches();
        }
    }

    fn cut_stretches(&mut self) {
        let subtree = |definition: &Definition| self.dominators.subtree(definition.block);
        // A write hides the phi of its own block.
        self.definitions
            .sort_unstable_by_key(|definition| (subtree(definition).start, definition.written.is_some()));
        self.stretches.clear();
        for next in self.definitions.iter().map(Some).chain([None]) {
            let place = next.map_or(u32::MAX, |definition| subtree(definition).start);
            while let Some((end, _)) = self.open.pop_if(|(end, _)| *end <= place) {
                self.stretches.push((end, self.open.last().map(|&(_, outer)| outer)));
            }
            if let Some(definition) = next {
                self.stretches.push((place, Some(*definition)));
                self.open.push((subtree(definition).end, *definition));
            }
        }
    }

    /// The definition in force at the end of `block`.
    fn at_end(&self, block: BlockId) -> Option<Definition> {
        let place = self.dominators.subtree(block).start;
        let started = &self.stretches[..self.stretches.partition_point(|&(start, _)| start <= place)];
        started.last().and_then(|&(_, definition)| definition)
    }

    /// The nearest definition in a block that strictly dominates `block`.
    fn above(&self, block: BlockId) -> Option<Definition> {
        self.at_end(self.dominators.immediate(block)?)
    }

    fn def_after(&mut self, definition: Option<Definition>) -> Def {
        let Some(Definition { block, written }) = definition else { return Def::Unassigned };
        if let Some(value) = written {
            return Def::Value(value);
        }
        let Join { variable, phi } = self.joins[block].as_mut().expect("a definition is a write or a join");
        Def::Phi(*phi.get_or_insert_with(|| {
            self.graph.phis.push(Phi { variable: *variable, block, edges: 0..0, same_as: None });
            self.graph.phis.len() as u32 - 1
        }))
    }
}
