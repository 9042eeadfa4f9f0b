//! Chooses the clones and unfoldings, in rounds, without changing the module.
//!
//! A round groups the new calls by signature, takes the best of what the proposers offer for them, sends each
//! call to its best clone, and solves again whatever learned a result. Each round after the first follows
//! from a new clone, a new solve or one of two tries to unfold for a call. All are limited, so the rounds end.

use ahash::AHashMap;
use itertools::Itertools;
use slotmap::SecondaryMap;

use super::Step;
use super::candidates::{CandidateId, Candidates, SiteId};
use super::originals::Originals;
use super::propose::Draft;
use super::propose::clone::{Cloner, Cloning};
use super::propose::unfold::{Family, Refusals, Unfoldings};
use super::select::{self, Budget};
use super::stack::Cycles;
use super::versions::{Site, Unfolding, Version, Versions};
use crate::analysis::Landmarks;
use crate::cost::limits;
use crate::ir::GlobalId;
use crate::solver::EntryState;
use crate::support::Table;

enum Proposal {
    Clone(Cloning),
    Unfolding(Family),
}

#[derive(Debug)]
pub(super) struct Plan<'a> {
    draft: Draft<'a>,
    pub(super) cloner: Cloner<'a>,
    unfoldings: Unfoldings,
    /// For each function, the sites that a later clone might suit better.
    unsettled: Table<GlobalId, Vec<SiteId>>,
}

impl<'a> Plan<'a> {
    /// `enter` hears which step the work that follows is for.
    pub(super) fn new(
        originals: &'a Originals<'a>,
        budget: &'a mut Budget,
        enter: &mut dyn FnMut(Step),
    ) -> Self {
        enter(Step::Unfold);
        let unfoldings = Unfoldings::new(originals);
        enter(Step::Clone);
        let mut plan = Self {
            draft: Draft {
                originals,
                candidates: Candidates::new(originals),
                versions: Versions::new(originals),
                budget,
            },
            cloner: Cloner::new(originals),
            unfoldings,
            unsettled: originals.module.context.global_table(Vec::new()),
        };
        loop {
            plan.round(enter);
            // A new clone's calls find their targets first, so that it is solved again only once.
            while plan.draft.versions.ungrouped.is_empty() && !plan.draft.versions.outdated.is_empty() {
                plan.refine();
            }
            if plan.draft.versions.ungrouped.is_empty() {
                plan.cut_cycles();
                return plan;
            }
        }
    }

    /// Frees the trials and the unfoldings that were not taken, before the decisions add to the peak of memory.
    pub(super) fn finish(self) -> (Draft<'a>, Refusals) {
        (self.draft, self.unfoldings.refused)
    }

    fn round(&mut self, enter: &mut dyn FnMut(Step)) {
        let mut sites = std::mem::take(&mut self.draft.versions.ungrouped);
        enter(Step::Unfold);
        let unfoldings = self.unfoldings.propose(&mut self.draft, &mut sites);
        enter(Step::Clone);
        let groups = self.group(&sites);
        let clones = self.cloner.propose(&mut self.draft, groups);

        let mut offers = unfoldings.into_iter().map(|offer| offer.map(Proposal::Unfolding)).collect_vec();
        offers.extend(clones.into_iter().map(|offer| offer.map(Proposal::Clone)));
        select::rank(&mut offers);
        let mut cloned = Vec::new();
        for offer in &offers {
            match &offer.proposal {
                Proposal::Clone(clone) => cloned.extend(self.cloner.take(&mut self.draft, clone, offer)),
                Proposal::Unfolding(family) => {
                    cloned.extend(self.unfoldings.take(&mut self.draft, family, offer))
                }
            }
        }
        for function in cloned {
            sites.append(&mut self.unsettled[function]);
        }
        self.redirect(sites);
    }

    /// Puts each site in the group for its signature, and returns the groups that have no clone.
    fn group(&mut self, sites: &[SiteId]) -> Vec<CandidateId> {
        let Draft { originals, candidates, versions, .. } = &mut self.draft;
        let mut groups = Vec::new();
        for &id in sites {
            let Some(site) = versions.sites.get_mut(id) else { continue };
            let (callee, owner) = (site.call.callee, &versions.all[site.owner]);
            // A clone of its own would bind more, but still interpret the program.
            if site.program.is_none() && self.unfoldings.has_clones(callee) {
                site.program = candidates.best_clone(originals, callee, site.call.passed(), |clone| {
                    clone.version().is_some_and(|version| versions.all[version].unfolded.is_some())
                });
            }
            let ordinary =
                (!site.call.entry.is_empty()).then(|| candidates.intern(originals, callee, &site.call.entry));
            if let (None, None, Some(ordinary)) = (owner.candidate, &owner.unfolded, ordinary) {
                self.cloner.note_written(owner.function, site.call.inst, ordinary);
            }
            let Some(own) = site.program.or(ordinary) else { continue };
            let head = candidates.head(own);
            site.candidate = Some(own);
            candidates[head].sites.push(id);
            groups.extend(candidates[head].version().is_none().then_some(head));
        }
        groups.into_iter().unique().collect()
    }

    /// Sends each site to the clone that binds most of what it passes, and nothing else.
    fn redirect(&mut self, sites: Vec<SiteId>) {
        let Draft { originals, candidates, versions, .. } = &mut self.draft;
        let mut matches: AHashMap<(GlobalId, EntryState), Option<CandidateId>> = AHashMap::new();
        for id in sites {
            let Some(site) = versions.sites.get_mut(id).filter(|site| site.call.obstacle.is_none()) else {
                continue;
            };
            let (Some(own), callee, passed) = (site.candidate, site.call.callee, site.call.passed()) else {
                continue;
            };
            let exact = Some(own).filter(|&own| candidates[own].version().is_some());
            let best = if exact.is_some() && candidates[own].entry == *passed {
                exact
            } else {
                self.unsettled[callee].push(id);
                // Its signature has each field as it is read, which may be another type than it was written as.
                let best_for = |entry| candidates.best_clone(originals, callee, entry, |_| true);
                let find = || {
                    let found = [passed, &candidates[own].entry].into_iter().filter_map(best_for);
                    found.min_by_key(|&clone| candidates[clone].signature.rank())
                };
                let found = (!candidates.cloned[callee].is_empty())
                    .then(|| *matches.entry((callee, passed.clone())).or_insert_with(find));
                exact
                    .into_iter()
                    .chain(found.flatten())
                    .min_by_key(|&clone| candidates[clone].signature.rank())
            };
            let Some(target) = best.and_then(|best| candidates[best].version()) else { continue };
            if site.program.is_some()
                && best != site.program
                && versions.all[target].unfolded.is_none()
                && site.unfolding == Unfolding::Tried
            {
                (site.unfolding, site.candidate) = (Unfolding::ToWiden, None);
                candidates[own].sites.retain(|&other| other != id);
                versions.ungrouped.push(id);
            }
            if target != site.target {
                versions.send(id, target);
            }
        }
    }

    /// Solves again each version that has learned the result of a call.
    fn refine(&mut self) {
        let Draft { originals, candidates, versions, .. } = &mut self.draft;
        let size = |version: &Version| originals.program.structure(version.function).size;
        let may_refine = |version: &Version| {
            version.unfolded.is_none() && version.refining < limits::STEPS_TO_REFINE.for_size(size(version))
        };
        let outdated = std::mem::take(&mut versions.outdated).into_iter().unique();
        let outdated = outdated.filter(|&id| may_refine(&versions.all[id])).collect_vec();
        let solve = |(): &mut (), id| {
            let Version { function, candidate, .. } = versions.all[id];
            let entry = candidate
                .map_or_else(|| originals.entry_of_original(function), |it| candidates[it].entry.clone());
            (id, originals.survey(function, &entry, &versions.results_in(id)))
        };
        for (id, survey) in originals.module.workers.map_sized(
            outdated,
            |&id| originals.work_of_solving(versions.all[id].function),
            || (),
            solve,
        ) {
            let version = &mut versions.all[id];
            version.refining += limits::STEPS_TO_START.get() + survey.solution.steps;
            let is_shared =
                version.candidate.is_some() || originals.model.evaluator.shares_result(version.function);
            let result = is_shared.then_some(survey.solution.result);
            versions.refine(id, survey, result);
        }
    }

    /// Sends back to its callee each call that would make the stack grow. What was learnt from its clone stays true.
    fn cut_cycles(&mut self) {
        let versions = &self.draft.versions;
        let is_redirected = |site: &Site| site.target != versions.original(site.call.callee);
        if !versions.sites.values().any(is_redirected) {
            return;
        }
        let (mut cycles, mut nodes) = (Cycles::new(self.draft.originals), SecondaryMap::new());
        for (id, &Version { function, candidate, .. }) in &versions.all {
            nodes.insert(
                id,
                if candidate.is_some() { cycles.add_clone(function) } else { cycles.node(function) },
            );
        }
        for (id, version) in &versions.all {
            let sites =
                version.sites.iter().map(|&site| &versions.sites[site]).filter(|site| is_redirected(site));
            let redirects = sites.map(|site| (site.call.inst, nodes[site.target])).collect();
            let facts = version.news.as_ref().map(|solution| &solution.facts);
            match &version.unfolded {
                None => cycles.add_calls(nodes[id], facts, &redirects),
                Some(unfolded) => {
                    let code = (&unfolded.body, &Landmarks::new(&unfolded.body));
                    cycles.add_calls_in(nodes[id], code, facts, &redirects, |call| {
                        unfolded.paths[&call].clone()
                    });
                }
            }
        }
        let cuts = cycles.cuts();
        let sites =
            versions.sites.iter().filter(|(_, site)| cuts.contains(&(nodes[site.owner], site.call.inst)));
        for (id, original) in sites.map(|(id, site)| (id, versions.original(site.call.callee))).collect_vec()
        {
            let site = &mut self.draft.versions.sites[id];
            (site.target, site.is_cut) = (original, true);
        }
    }
}
