//! Turns variables into SSA values, after Cytron and others.
//!
//! A variable may need a phi on the iterated dominance frontier of its writes. One walk down the
//! dominator tree finds what each read and each such phi sees. Only the phis that some read needs,
//! and that merge two different values, enter the body. Nothing recurses.

use ahash::AHashMap;
use itertools::Itertools;

use crate::analysis::{Cfg, Dominators, Frontiers};
use crate::ir::{BlockId, Body, Inst, InstId, Op, Operands, Type, Value};
use crate::support::Table;

/// The variable of each load or store that stands for a read or a write.
pub(super) type Accesses = AHashMap<InstId, usize>;

/// What a variable holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Held {
    Nothing,
    /// This may be a read, which holds something in turn.
    Value(Value),
    Phi(usize),
}

struct Phi {
    variable: usize,
    /// One for each edge.
    incoming: Vec<(Held, BlockId)>,
    is_needed: bool,
    /// Set if the phi is trivial.
    same_as: Option<Held>,
}

struct Solution {
    phis: Vec<Phi>,
    phis_of: Table<BlockId, Vec<usize>>,
    /// What each read sees.
    seen: Table<InstId, Option<Held>>,
}

/// Returns each new phi with its variable, or else a read that may come before every write.
///
/// Needs a valid body in which every block is reachable. Keeps the CFG.
pub(super) fn construct(
    body: &mut Body,
    accesses: &Accesses,
    types: &[Type],
) -> Result<Vec<(InstId, usize)>, InstId> {
    if accesses.is_empty() {
        return Ok(Vec::new());
    }
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(body, &cfg);
    let mut solution =
        Solution { phis: Vec::new(), phis_of: body.block_table(Vec::new()), seen: body.inst_table(None) };
    solution.place_phis(body, &cfg, &dominators, accesses, types.len());
    solution.follow_writes(body, &cfg, &dominators, accesses, types.len());
    solution.mark_needed(body)?;
    solution.remove_trivial_phis();
    Ok(solution.rewrite(body, accesses, types))
}

fn written(inst: &Inst) -> Option<Value> {
    matches!(inst.op, Op::Store(_)).then(|| inst.operands[0])
}

impl Solution {
    fn place_phis(
        &mut self,
        body: &Body,
        cfg: &Cfg,
        dominators: &Dominators,
        accesses: &Accesses,
        count: usize,
    ) {
        // For each variable, in the tree's preorder: the block of each access, and whether it writes.
        let mut sites = vec![Vec::new(); count];
        for &block in dominators.preorder() {
            for (id, inst) in body.insts_in(block) {
                if let Some(&variable) = accesses.get(&id) {
                    sites[variable].push((block, written(inst).is_some()));
                }
            }
        }
        let mut frontiers = Frontiers::new(body, cfg, dominators);
        for (variable, sites) in sites.iter().enumerate() {
            // No read sees past a write that dominates all accesses, so no phi above it matters.
            let floor = match sites[..] {
                [(first, true), .., (last, _)] if dominators.dominates(first, last) => {
                    dominators.subtree(first).start
                }
                _ => 0,
            };
            let mut writers = sites.iter().filter(|site| site.1).map(|site| site.0).dedup().collect_vec();
            frontiers.iterate(dominators, &mut writers, floor, |block| {
                let is_new =
                    self.phis_of[block].last().is_none_or(|&phi| self.phis[phi].variable != variable);
                if is_new {
                    self.phis_of[block].push(self.phis.len());
                    self.phis.push(Phi { variable, incoming: Vec::new(), is_needed: false, same_as: None });
                }
                is_new
            });
        }
    }

    fn follow_writes(
        &mut self,
        body: &Body,
        cfg: &Cfg,
        dominators: &Dominators,
        accesses: &Accesses,
        count: usize,
    ) {
        let mut held = vec![Held::Nothing; count];
        // What each write hides, until the walk leaves the subtree of its block.
        let mut hidden: Vec<(u32, usize, Held)> = Vec::new();
        for &block in dominators.preorder() {
            let subtree = dominators.subtree(block);
            while let Some((_, variable, old)) = hidden.pop_if(|(end, ..)| *end <= subtree.start) {
                held[variable] = old;
            }
            let mut write = |held: &mut [Held], variable: usize, new| {
                hidden.push((subtree.end, variable, std::mem::replace(&mut held[variable], new)));
            };
            for &phi in &self.phis_of[block] {
                write(&mut held, self.phis[phi].variable, Held::Phi(phi));
            }
            for (id, inst) in body.insts_in(block) {
                let Some(&variable) = accesses.get(&id) else { continue };
                match written(inst) {
                    Some(value) => write(&mut held, variable, Held::Value(value)),
                    None => self.seen[id] = Some(held[variable]),
                }
            }
            for &phi in cfg.successors(block).iter().flat_map(|&next| &self.phis_of[next]) {
                let phi = &mut self.phis[phi];
                phi.incoming.push((held[phi.variable], block));
            }
        }
    }

    /// Fails with the first read that may see nothing.
    fn mark_needed(&mut self, body: &Body) -> Result<(), InstId> {
        let mut pending = Vec::new();
        for (read, _) in body.insts() {
            pending.extend(self.seen[read]);
            while let Some(held) = pending.pop() {
                match held {
                    Held::Nothing => return Err(read),
                    Held::Phi(phi) if !self.phis[phi].is_needed => {
                        self.phis[phi].is_needed = true;
                        pending.extend(self.phis[phi].incoming.iter().map(|&(held, _)| held));
                    }
                    Held::Phi(_) | Held::Value(_) => {}
                }
            }
        }
        Ok(())
    }

    fn link(&mut self, held: Held) -> Option<&mut Held> {
        match held {
            Held::Nothing => None,
            Held::Value(value) => self.seen[value.as_inst()?].as_mut(),
            Held::Phi(phi) => self.phis[phi].same_as.as_mut(),
        }
    }

    /// Looks through reads and trivial phis, and shortens the way for the next time.
    fn resolve(&mut self, mut held: Held) -> Held {
        let mut end = held;
        while let Some(&mut next) = self.link(end) {
            end = next;
        }
        while let Some(link) = self.link(held) {
            held = std::mem::replace(link, end);
        }
        end
    }

    /// A phi is trivial if it merges one value with itself. One that merges two waits for either to go.
    fn remove_trivial_phis(&mut self) {
        let mut waiting = vec![Vec::new(); self.phis.len()];
        let mut pending = (0..self.phis.len()).rev().filter(|&phi| self.phis[phi].is_needed).collect_vec();
        while let Some(phi) = pending.pop() {
            if self.phis[phi].same_as.is_some() {
                continue;
            }
            let edges = 0..self.phis[phi].incoming.len();
            let merged = edges.map(|edge| self.resolve(self.phis[phi].incoming[edge].0));
            let mut merged = merged.filter(|&held| held != Held::Phi(phi));
            let first = merged.next().expect("a value enters each reachable cycle of phis");
            match merged.find(|&held| held != first) {
                Some(second) => {
                    for held in [first, second] {
                        if let Held::Phi(awaited) = held {
                            waiting[awaited].push(phi);
                        }
                    }
                }
                None => {
                    self.phis[phi].same_as = Some(first);
                    pending.append(&mut waiting[phi]);
                }
            }
        }
    }

    fn rewrite(mut self, body: &mut Body, accesses: &Accesses, types: &[Type]) -> Vec<(InstId, usize)> {
        let make = |phi: &Phi| {
            let inst = || body.create_inst(Inst::new(Op::Phi, types[phi.variable], Operands::new()));
            (phi.is_needed && phi.same_as.is_none()).then(inst)
        };
        let made = self.phis.iter().map(make).collect_vec();
        let value_of = |solution: &mut Self, held| match solution.resolve(held) {
            Held::Value(value) => value,
            Held::Phi(phi) => Value::Inst(made[phi].expect("what a read leads to is needed")),
            Held::Nothing => unreachable!("every read sees a value"),
        };
        body.replace_operands(|operand| {
            accesses.contains_key(&operand.as_inst()?).then(|| value_of(&mut self, Held::Value(operand)))
        });
        body.retain_insts(|id, _| !accesses.contains_key(&id));

        let mut placed = Vec::new();
        for block in body.blocks().to_vec() {
            let start = placed.len();
            for phi in std::mem::take(&mut self.phis_of[block]) {
                let Some(inst) = made[phi] else { continue };
                let incoming = std::mem::take(&mut self.phis[phi].incoming).into_iter();
                let pairs = incoming.flat_map(|(held, from)| [value_of(&mut self, held), Value::Block(from)]);
                body.inst_mut(inst).operands = pairs.collect();
                placed.push((inst, self.phis[phi].variable));
            }
            body.block_mut(block).insts.splice(0..0, placed[start..].iter().map(|&(inst, _)| inst));
        }
        placed
    }
}
