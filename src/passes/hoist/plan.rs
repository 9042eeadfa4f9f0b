//! Decides which copy of each value stays, and where.
//!
//! A copy may rise as far as its *floor*: the lowest of the blocks that hold its operands, the state
//! of memory that it depends on and, if it may trap or write, the last instruction that may not
//! return. All of these dominate it, so their places in the dominator tree's preorder compare.

use std::cell::OnceCell;

use ahash::AHashMap;
use itertools::Itertools;

use super::chi::{Chis, Site};
use super::expression::may_trap;
use super::numbering::{Numbering, Source};
use super::scope::Scope;
use crate::analysis::{Cfg, Dominators};
use crate::cost::limits;
use crate::ir::{BlockId, InstId, Op};
use crate::support::{SlotSet, Table};

#[derive(Debug)]
pub(super) struct Hoist {
    pub(super) copies: Vec<InstId>,
    pub(super) from: BlockId,
    pub(super) to: BlockId,
}

impl Hoist {
    pub(super) fn kept(&self) -> InstId {
        self.copies[0]
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    /// In the order in which they go to the end of their blocks.
    pub(super) hoists: Vec<Hoist>,
    /// (kept, deleted). One that is kept here may be deleted by a later pair.
    pub(super) merges: Vec<(InstId, InstId)>,
    replacements: Table<InstId, Option<InstId>>,
    #[cfg(test)]
    pub(super) chi_arguments: usize,
}

impl Plan {
    pub(super) fn new(scope: &Scope<'_>, cfg: &Cfg, dominators: &Dominators, numbering: &Numbering) -> Self {
        let body = scope.body;
        let plan = Self {
            hoists: Vec::new(),
            merges: Vec::new(),
            replacements: body.inst_table(None),
            #[cfg(test)]
            chi_arguments: 0,
        };
        let moved = body.inst_table(None);
        let mut planner = Planner {
            scope,
            dominators,
            numbering,
            moved,
            readers: OnceCell::new(),
            passed: AHashMap::new(),
            plan,
        };
        let mut chis = None;
        for class in numbering.classes() {
            let copies = planner.merge_dominated(class);
            let sites = copies.iter().filter_map(|&copy| planner.site(copy)).collect_vec();
            if sites.len() > 1 {
                let chis = chis.get_or_insert_with(|| Chis::new(body, cfg, dominators));
                planner.hoist(&copies, chis.meeting_points(&sites));
            }
        }
        Self {
            #[cfg(test)]
            chi_arguments: chis.map_or(0, |chis| chis.recorded),
            ..planner.plan
        }
    }

    /// The instruction that stands for this one in the end.
    pub(super) fn survivor(&self, mut inst: InstId) -> InstId {
        while let Some(kept) = self.replacements[inst] {
            inst = kept;
        }
        inst
    }

    /// Undoes the hoists whose kept copies are `held`, and the merges that rest on them.
    pub(super) fn withdraw(&mut self, held: &SlotSet<InstId>) {
        for hoist in self.hoists.extract_if(.., |hoist| held.contains(hoist.kept())) {
            for copy in hoist.copies {
                self.replacements[copy] = None;
            }
        }
        self.merges.retain(|&(_, copy)| self.replacements[copy].is_some());
    }

    fn merge(&mut self, kept: InstId, copy: InstId) {
        self.merges.push((kept, copy));
        self.replacements[copy] = Some(kept);
    }
}

struct Planner<'a> {
    scope: &'a Scope<'a>,
    dominators: &'a Dominators,
    numbering: &'a Numbering,
    moved: Table<InstId, Option<BlockId>>,
    /// (state, place, reader), sorted once a store asks.
    readers: OnceCell<Vec<(u32, u32, InstId)>>,
    /// For each store that rises, the reads that it leaves below.
    passed: AHashMap<InstId, Vec<InstId>>,
    plan: Plan,
}

impl Planner<'_> {
    /// Where an instruction's value is computed, as things are planned so far.
    fn block_of(&self, inst: InstId) -> BlockId {
        let inst = self.plan.survivor(inst);
        self.moved[inst].unwrap_or(self.numbering.standings[inst].block)
    }

    fn place_of(&self, block: BlockId) -> u32 {
        self.dominators.subtree(block).start
    }

    /// Returns the copies that no other dominates, in preorder.
    fn merge_dominated(&mut self, mut class: Vec<InstId>) -> Vec<InstId> {
        let (dominators, standings) = (self.dominators, &self.numbering.standings);
        class.sort_by_key(|&copy| dominators.subtree(standings[copy].block).start);
        class.dedup_by(|copy, kept| {
            let is_dominated = dominators.dominates(standings[*kept].block, standings[*copy].block);
            if is_dominated {
                self.plan.merge(*kept, *copy);
            }
            is_dominated
        });
        class
    }

    /// `None` if the copy cannot leave its block.
    fn site(&self, copy: InstId) -> Option<Site> {
        let (inst, standing) = (&self.scope.body[copy], self.numbering.standings[copy]);
        let operands = inst.operands.iter().filter_map(|it| it.as_inst()).map(|it| self.block_of(it));
        let memory = self.numbering.state_of(copy).map(|state| match state.source {
            Source::Start(block) => block,
            Source::Write(write) => self.block_of(write),
        });
        let sure_from = may_trap(self.scope.context, inst).then_some(standing.sure_from);
        let floor =
            operands.chain(memory).chain(sure_from).map(|block| self.place_of(block)).max().unwrap_or(0);
        (floor < self.place_of(standing.block)).then_some(Site { block: standing.block, floor })
    }

    /// Takes the outermost points first, since each stands for all the copies that it dominates.
    fn hoist(&mut self, copies: &[InstId], mut points: Vec<BlockId>) {
        points.sort_unstable_by_key(|&point| self.place_of(point));
        let places = copies.iter().map(|&copy| self.place_of(self.block_of(copy))).collect_vec();
        let (mut done_until, mut allowance) = (0, limits::READS_PER_HOISTED_STORE.count() * copies.len());
        for point in points {
            let dominated = self.dominators.subtree(point);
            let [first, end] =
                [dominated.start, dominated.end].map(|at| places.partition_point(|&it| it < at));
            let [kept, others @ ..] = &copies[first..end] else { continue };
            if dominated.start < done_until || others.is_empty() {
                continue;
            }
            if matches!(self.scope.body[*kept].op, Op::Store(_)) {
                let Some(passed) = self.reads_passed(*kept, point, &mut allowance) else { continue };
                self.passed.insert(*kept, passed);
            }
            done_until = dominated.end;
            let from = self.block_of(*kept);
            self.plan.hoists.push(Hoist { copies: copies[first..end].to_vec(), from, to: point });
            self.moved[*kept] = Some(point);
            for &copy in others {
                self.plan.merge(*kept, copy);
            }
        }
    }

    /// The reads that a store would rise above; `None` if one may read what it overwrites.
    ///
    /// They are below `point`, and ran in the state before the store, or else were passed by the
    /// store that makes that state.
    fn reads_passed(&self, store: InstId, point: BlockId, allowance: &mut usize) -> Option<Vec<InstId>> {
        let (scope, numbering, dominators) = (self.scope, self.numbering, self.dominators);
        let readers = self.readers.get_or_init(|| {
            let place = |reader: InstId| dominators.subtree(numbering.standings[reader].block).start;
            numbering.readers.iter().map(|&(state, it)| (state, place(it), it)).sorted_unstable().collect()
        });
        let (state, below) = (numbering.state_of(store)?, dominators.subtree(point));
        let [first, end] = [below.start + 1, below.end]
            .map(|place| readers.partition_point(|it| (it.0, it.1) < (state.number, place)));
        let earlier = match state.source {
            Source::Write(write) => {
                self.passed.get(&self.plan.survivor(write)).map_or(&[][..], Vec::as_slice)
            }
            Source::Start(_) => &[],
        };
        *allowance = allowance.checked_sub(end - first + earlier.len())?;
        let written = numbering.place(scope, store);
        let reads = readers[first..end].iter().map(|it| it.2).chain(earlier.iter().copied());
        reads
            .filter(|&read| self.block_of(read) != point && dominators.dominates(point, self.block_of(read)))
            .map(|read| scope.aliases.are_apart(written, numbering.place(scope, read)).then_some(read))
            .collect()
    }
}
