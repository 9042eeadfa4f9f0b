//! Chooses the clones, in rounds, without changing the module.
//!
//! A round groups the new calls by signature, decides on each group, sends each call to its best
//! clone, and solves again whatever learned a result. Each round after the first follows from a new
//! clone or a new solve, and the budget pays for both, so the rounds end.

use ahash::AHashMap;
use itertools::Itertools;
use slotmap::SecondaryMap;

use super::Written;
use super::budget::{Budget, Spent};
use super::candidates::{CandidateId, Candidates};
use super::refund::Refunds;
use super::stack::Cycles;
use super::trial::Originals;
use super::versions::{Site, SiteId, Version, VersionId, Versions};
use crate::ir::GlobalId;
use crate::support::Table;

#[derive(Debug)]
pub(super) struct Plan<'a> {
    pub(super) originals: Originals<'a>,
    pub(super) candidates: Candidates,
    pub(super) versions: Versions<'a>,
    pub(super) budget: Budget,
    pub(super) refunds: Refunds,
    pub(super) callees: Table<GlobalId, Callee>,
}

/// What redirecting needs to know of one function.
#[derive(Debug, Clone, Default)]
pub(super) struct Callee {
    pub(super) clones: Vec<CandidateId>,
    /// The sites that a later clone might suit better.
    unsettled: Vec<SiteId>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(mut originals: Originals<'a>, spent: &Spent, unfolded: &[Written]) -> Self {
        unfolded.iter().for_each(|written| _ = originals.finished.insert(written.clone));
        let versions = Versions::new(&mut originals);
        let mut plan = Self {
            candidates: Candidates::new(&originals, &versions, unfolded),
            versions,
            budget: Budget::new(originals.policy, originals.size, spent),
            refunds: Refunds::new(&originals),
            callees: originals.module.context.global_table(Callee::default()),
            originals,
        };
        while !plan.versions.ungrouped.is_empty() || !plan.versions.outdated.is_empty() {
            let new_sites = std::mem::take(&mut plan.versions.ungrouped);
            let groups = plan.group(&new_sites);
            let cloned = plan.decide(groups);
            plan.redirect(new_sites, cloned);
            // A new clone's calls find their targets first, so that it is solved again only once.
            if plan.versions.ungrouped.is_empty() {
                plan.refine();
            }
        }
        plan.cut_cycles(unfolded);
        plan
    }

    /// Sends back to its callee each call that would make the stack grow. What was learnt from its clone stays true.
    fn cut_cycles(&mut self, unfolded: &[Written]) {
        let versions = &self.versions;
        let is_redirected = |site: &Site| site.target != versions.original(site.call.callee);
        if !versions.sites.values().any(is_redirected) {
            return;
        }
        let mut cycles = Cycles::new(&self.originals, unfolded.iter().map(|it| (it.original, it.clone)));
        let mut nodes = SecondaryMap::new();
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
            cycles.add_calls(nodes[id], version.news.as_ref().map(|solution| &solution.facts), &redirects);
        }
        let cuts = cycles.cuts();
        let sites =
            versions.sites.iter().filter(|(_, site)| cuts.contains(&(nodes[site.owner], site.call.inst)));
        for (id, original) in sites.map(|(id, site)| (id, versions.original(site.call.callee))).collect_vec()
        {
            let site = &mut self.versions.sites[id];
            (site.target, site.is_cut) = (original, true);
        }
    }

    /// Puts each site in the group for its signature, and returns the groups that have no clone.
    fn group(&mut self, sites: &[SiteId]) -> Vec<CandidateId> {
        let mut groups = Vec::new();
        for &id in sites {
            let Some(site) = self.versions.sites.get_mut(id) else { continue };
            let own = self.candidates.intern(&self.originals, site.call.callee, &site.call.entry);
            let (owner, head) = (&self.versions.all[site.owner], self.candidates.head(own));
            if owner.candidate.is_none() {
                self.candidates.written.insert((owner.function, site.call.inst), own);
            }
            site.candidate = Some(own);
            self.candidates[head].sites.push(id);
            groups.extend(self.candidates[head].clone_version().is_none().then_some(head));
        }
        groups.into_iter().unique().collect()
    }

    /// Walks the new sites, and once the waiting sites of each function that gained clones.
    fn redirect(&mut self, mut sites: Vec<SiteId>, cloned: Vec<GlobalId>) {
        for function in cloned {
            sites.append(&mut self.callees[function].unsettled);
        }
        let mut matches = AHashMap::new();
        for id in sites {
            let Some(site) = self.versions.sites.get(id).filter(|site| site.call.obstacle.is_none()) else {
                continue;
            };
            let (callee, current) = (site.call.callee, site.target);
            let own = site.candidate.expect("a site is grouped before it is redirected");
            let best = self.candidates[own].clone_version().or_else(|| {
                self.callees[callee].unsettled.push(id);
                *matches.entry(own).or_insert_with(|| self.best_partial_match(own))
            });
            if let Some(target) = best.filter(|&target| target != current) {
                self.versions.send(id, target);
            }
        }
    }

    /// Of the clones that bind some of a signature's constants and no others, the one that binds most.
    fn best_partial_match(&self, id: CandidateId) -> Option<VersionId> {
        let candidate = &self.candidates[id];
        let clones = self.callees[candidate.callee].clones.iter().copied();
        // A leader may have an unfolded clone, which is not listed.
        let clones = clones.chain([self.candidates.head(id)]).map(|clone| &self.candidates[clone]);
        let matches = clones.filter(|clone| {
            clone.clone_version().is_some() && candidate.entry.implies(self.originals.model, &clone.entry)
        });
        matches.min_by_key(|clone| clone.signature.rank())?.clone_version()
    }

    /// Solves again each version that has learned the result of a call.
    fn refine(&mut self) {
        for id in std::mem::take(&mut self.versions.outdated).into_iter().unique() {
            let (function, candidate) = (self.versions.all[id].function, self.versions.all[id].candidate);
            let entry = candidate.map(|it| self.candidates[it].entry.clone()).unwrap_or_default();
            if let Some(solution) = Some(std::sync::Arc::new(self.originals.solver.solve_with(
                function,
                &entry,
                &self.versions.results_in(id),
            ))) {
                let is_shared = candidate.is_some() || self.originals.model.evaluator.shares_result(function);
                let result = is_shared.then(|| solution.result);
                self.versions.refine(id, self.originals.survey(function, solution), result);
            }
        }
    }
}
