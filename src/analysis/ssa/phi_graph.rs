//! Phis that are not yet in a body, and the reads that lead to them.

use std::ops::Range;

use itertools::Itertools;

use crate::analysis::Cfg;
use crate::ir::{BlockId, Body, Context, Inst, InstId, Op, Operands, Type, Value};
use crate::support::Table;

/// What a variable holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Def {
    /// This may be a read, which holds something in turn.
    Value(Value),
    /// An index into [`PhiGraph::phis`].
    Phi(u32),
    /// No write came before.
    Unassigned,
}

pub(super) struct Phi {
    pub(super) variable: u32,
    pub(super) block: BlockId,
    /// A part of [`PhiGraph::incoming`]. An edge that cannot be reached brings the phi itself.
    pub(super) edges: Range<usize>,
    /// Set if the phi is trivial.
    pub(super) same_as: Option<Def>,
}

/// A phi that has entered the body.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NewPhi {
    pub(crate) inst: InstId,
    pub(crate) block: BlockId,
    pub(crate) variable: u32,
}

pub(crate) struct PhiGraph {
    /// What each read sees.
    pub(super) replacements: Table<InstId, Option<Def>>,
    /// Ordered by variable.
    pub(super) phis: Vec<Phi>,
    /// For each phi, one for each of [`Cfg::predecessors`].
    pub(super) incoming: Vec<Def>,
}

/// Deletes the phis of a body that merge only one value. Needs every block to be reachable.
///
/// Cycles of phis with several entries may stay, which does no harm.
pub(crate) fn remove_trivial_phis(body: &mut Body) {
    let (mut graph, mut insts) = (PhiGraph::new(body), Vec::new());
    for &block in body.blocks() {
        for (inst, phi) in body.phis(block) {
            let (number, start) = (insts.len() as u32, graph.incoming.len());
            graph.incoming.extend(phi.pairs().map(|(value, _)| Def::Value(value)));
            graph.phis.push(Phi {
                variable: number,
                block,
                edges: start..graph.incoming.len(),
                same_as: None,
            });
            graph.replacements[inst] = Some(Def::Phi(number));
            insts.push(inst);
        }
    }
    graph.mark_trivial();
    let mut replacement = |value: Value| {
        let simplest = match graph.resolve(Def::Value(value)) {
            Def::Value(other) => other,
            Def::Phi(phi) => Value::Inst(insts[phi as usize]),
            Def::Unassigned => unreachable!("the operands of a phi are values"),
        };
        (simplest != value).then_some(simplest)
    };
    body.retain_insts(|inst, _| replacement(Value::Inst(inst)).is_none());
    body.replace_operands(replacement);
}

impl PhiGraph {
    pub(super) fn new(body: &Body) -> Self {
        Self { replacements: body.inst_table(None), phis: Vec::new(), incoming: Vec::new() }
    }

    /// Has the uses of `inst` replaced along with those of the reads.
    pub(crate) fn replace(&mut self, inst: InstId, value: Value) {
        self.replacements[inst] = Some(Def::Value(value));
    }

    /// The first of `reads` that some path reaches before any write.
    pub(crate) fn first_unassigned(&self, reads: &[InstId]) -> Option<InstId> {
        let (mut is_seen, mut pending) = (vec![false; self.phis.len()], Vec::new());
        for &read in reads {
            pending.extend(self.replacements[read]);
            while let Some(def) = pending.pop() {
                match def {
                    Def::Unassigned => return Some(read),
                    Def::Phi(phi) if !std::mem::replace(&mut is_seen[phi as usize], true) => {
                        pending.extend(self.incoming(phi));
                    }
                    Def::Phi(_) | Def::Value(_) => {}
                }
            }
        }
        None
    }

    /// Replaces the uses of all reads, and adds the phis that the `needed` ones take, ordered by variable.
    ///
    /// The reads and writes must have been deleted, and none of `needed` may be unassigned. Any other read
    /// becomes `undef` where it would take a phi of its own. Keeps the CFG.
    pub(crate) fn apply(
        mut self,
        context: &Context,
        body: &mut Body,
        cfg: &Cfg,
        needed: &[InstId],
        type_of: impl Fn(u32) -> Type,
    ) -> Vec<NewPhi> {
        self.mark_trivial();
        let live = self.live_phis(needed);
        // A phi may reuse the key of a read. So its operands wait until all old keys have been replaced.
        let mut made = vec![None; self.phis.len()];
        for &phi in &live {
            let ty = type_of(self.phis[phi as usize].variable);
            made[phi as usize] = Some(body.create_inst(Inst::new(Op::Phi, ty, Operands::new())));
        }
        let undef = |variable| Value::Const(context.undef(type_of(variable)));
        let value_of = |graph: &mut Self, def| match graph.resolve(def) {
            Def::Value(value) => value,
            Def::Phi(phi) => {
                made[phi as usize].map_or_else(|| undef(graph.phis[phi as usize].variable), Value::Inst)
            }
            Def::Unassigned => unreachable!("a read that is used sees a value"),
        };
        body.replace_operands(|operand| {
            let def = self.replacements[operand.as_inst()?]?;
            Some(value_of(&mut self, def))
        });

        let mut new_phis = Vec::with_capacity(live.len());
        for &phi in &live {
            let Phi { variable, block, .. } = self.phis[phi as usize];
            let mut operands = Operands::with_capacity(2 * cfg.predecessors(block).len());
            for (edge, &from) in cfg.predecessors(block).iter().enumerate() {
                let def = self.incoming(phi)[edge];
                let value = if cfg.is_reachable(from) { value_of(&mut self, def) } else { undef(variable) };
                operands.extend([value, Value::Block(from)]);
            }
            let inst = made[phi as usize].expect("each live phi was made");
            body.inst_mut(inst).operands = operands;
            new_phis.push(NewPhi { inst, block, variable });
        }
        let by_block = new_phis.iter().sorted_unstable_by_key(|phi| (phi.block, phi.variable));
        for phis in by_block.as_slice().chunk_by(|a, b| a.block == b.block) {
            body.block_mut(phis[0].block).insts.splice(0..0, phis.iter().map(|phi| phi.inst));
        }
        new_phis
    }

    fn incoming(&self, phi: u32) -> &[Def] {
        &self.incoming[self.phis[phi as usize].edges.clone()]
    }

    #[inline]
    fn link(&mut self, def: Def) -> Option<&mut Def> {
        match def {
            Def::Value(value) => self.replacements[value.as_inst()?].as_mut(),
            Def::Phi(phi) => self.phis[phi as usize].same_as.as_mut(),
            Def::Unassigned => None,
        }
    }

    /// Looks through reads and trivial phis, and shortens the way for the next time.
    #[inline]
    fn resolve(&mut self, mut def: Def) -> Def {
        let Some(&mut first) = self.link(def) else { return def };
        let Some(&mut mut end) = self.link(first) else { return first };
        while let Some(&mut next) = self.link(end) {
            end = next;
        }
        while let Some(link) = self.link(def) {
            def = std::mem::replace(link, end);
        }
        end
    }

    /// A phi is trivial if it merges one value with itself. `undef` counts as a value of its own,
    /// since the other may be poison.
    fn mark_trivial(&mut self) {
        let count = self.phis.len();
        // The edges before a phi's cursor are known to bring its witness or itself.
        let mut progress: Vec<(usize, Option<Def>)> =
            self.phis.iter().map(|phi| (phi.edges.start, None)).collect();
        // A phi that merges two values waits for either to be replaced, in linked lists.
        let mut first_waiting: Vec<Option<usize>> = vec![None; count];
        let mut waiting: Vec<(usize, Option<usize>)> = Vec::new();
        let mut is_pending = vec![true; count];
        let mut pending: Vec<usize> = (0..count).collect();
        while let Some(phi) = pending.pop() {
            is_pending[phi] = false;
            let itself = Def::Phi(phi as u32);
            let (cursor, witness) = &mut progress[phi];
            *witness = witness.map(|def| self.resolve(def)).filter(|&def| def != itself);
            let mut rival = None;
            while *cursor < self.phis[phi].edges.end {
                let def = self.resolve(self.incoming[*cursor]);
                if def != itself && *witness.get_or_insert(def) != def {
                    rival = Some(def);
                    break;
                }
                *cursor += 1;
            }
            if rival.is_some() {
                for def in [*witness, rival] {
                    if let Some(Def::Phi(awaited)) = def {
                        waiting.push((phi, first_waiting[awaited as usize].replace(waiting.len())));
                    }
                }
                continue;
            }
            self.phis[phi].same_as = Some(witness.expect("a value enters each reachable cycle of phis"));
            let mut next = first_waiting[phi].take();
            while let Some(entry) = next {
                let waiter;
                (waiter, next) = waiting[entry];
                if self.phis[waiter].same_as.is_none() && !std::mem::replace(&mut is_pending[waiter], true) {
                    pending.push(waiter);
                }
            }
        }
    }

    fn live_phis(&mut self, needed: &[InstId]) -> Vec<u32> {
        if self.phis.is_empty() {
            return Vec::new();
        }
        let mut is_live = vec![false; self.phis.len()];
        let mut pending = needed.iter().map(|&read| Def::Value(Value::Inst(read))).collect_vec();
        while let Some(def) = pending.pop() {
            if let Def::Phi(phi) = self.resolve(def)
                && !std::mem::replace(&mut is_live[phi as usize], true)
            {
                pending.extend(self.incoming(phi));
            }
        }
        (0..self.phis.len() as u32).filter(|&phi| is_live[phi as usize]).collect()
    }
}
