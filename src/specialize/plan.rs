//! Chooses the clones, in rounds, without changing the module.
//!
//! A round groups the new calls by signature, decides on each group, sends each call to its best
//! clone, and solves again whatever learned a result. Each round after the first follows from a new
//! clone or a new solve, and the budget pays for both, so the rounds end.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::benefit::{self, TRIPS};
use super::budget::Budget;
use super::candidates::{CandidateId, Candidates};
use super::signature::Formal;
use super::trial::{Known, Originals};
use super::versions::{SiteId, VersionId, Versions};
use super::{Declined, Estimate};
use crate::ir::{AttrKind, GlobalId};
use crate::support::Table;

/// Frequencies multiply down a chain of clones, and stop here.
const HIGHEST_FREQUENCY: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Plan<'a> {
    pub(super) originals: Originals<'a>,
    pub(super) candidates: Candidates,
    pub(super) versions: Versions,
    budget: Budget,
    callees: Table<GlobalId, Callee>,
}

/// What redirecting needs to know of one function.
#[derive(Debug, Clone, Default)]
struct Callee {
    clones: u32,
    /// The sets of formals that its clones bind.
    shapes: BTreeSet<Box<[Formal]>>,
    /// The sites that a later clone might suit better.
    unsettled: Vec<SiteId>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(originals: Originals<'a>) -> Self {
        let module = originals.module;
        let surveys = module
            .map_bodies(|function, _| ((function, originals.survey(function)), originals.size(function)));
        let size = surveys.iter().map(|&(_, size)| size).sum();
        let mut plan = Self {
            candidates: Candidates::new(&originals),
            versions: Versions::new(
                originals.evaluator,
                surveys.into_iter().map(|(survey, _)| survey).collect(),
            ),
            budget: Budget::new(originals.policy, size),
            callees: module.context.global_table(Callee::default()),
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
        plan
    }

    /// The parameters that a version knows.
    pub(super) fn known(&self, version: VersionId) -> Known {
        self.versions.all[version].candidate.map(|id| self.candidates[id].known.clone()).unwrap_or_default()
    }

    /// Puts each site in the group for its signature, and returns the groups that have no clone.
    fn group(&mut self, sites: &[SiteId]) -> Vec<CandidateId> {
        let mut groups = Vec::new();
        for &id in sites {
            let Some(site) = self.versions.sites.get_mut(id) else { continue };
            let candidate = self.candidates.intern(&self.originals, site.call.callee, &site.call.known);
            site.candidate = Some(candidate);
            self.candidates[candidate].sites.push(id);
            if !matches!(self.candidates[candidate].verdict, Some(Ok(_))) {
                groups.push(candidate);
            }
        }
        groups.into_iter().unique().collect()
    }

    /// Gives each group a verdict, and returns the functions that gained clones.
    fn decide(&mut self, groups: Vec<CandidateId>) -> Vec<GlobalId> {
        let mut allowed = Vec::new();
        for id in groups {
            match self
                .candidates
                .permission(&self.originals, self.candidates[id].callee)
                .and_then(|()| self.frequency(id))
            {
                Ok(frequency) => allowed.push((id, frequency)),
                Err(reason) => self.candidates[id].verdict = Some(Err(reason)),
            }
        }
        // Should the work run out, it has gone to the calls that run most.
        allowed.sort_by_key(|&(_, frequency)| Reverse(frequency));
        let wanted = allowed.iter().map(|&(id, _)| id).collect_vec();
        let result_of = |function| self.versions.original_result(function);
        self.candidates.evaluate(&self.originals, &wanted, &mut self.budget, result_of);

        let mut paying = Vec::new();
        for (id, frequency) in allowed {
            self.candidates[id].estimate =
                self.candidates[id].savings.map(|savings| savings.estimate(frequency));
            match self.judge(id) {
                Ok(estimate) => paying.push((id, frequency, estimate)),
                Err(reason) => self.candidates[id].verdict = Some(Err(reason)),
            }
        }
        let signature = |id: CandidateId| &self.candidates[id].signature;
        paying.sort_by(|a, b| {
            let demanded = |id: CandidateId| self.candidates[id].savings.map(|savings| savings.demanded);
            demanded(b.0)
                .cmp(&demanded(a.0))
                .then(benefit::best_first(a.2, b.2))
                .then(b.1.cmp(&a.1))
                .then_with(|| signature(a.0).cmp(signature(b.0)))
        });

        let mut cloned = Vec::new();
        for (id, frequency, _) in paying {
            let savings = self.candidates[id].savings.expect("a signature that pays was tried");
            let callee = self.candidates[id].callee;
            let bought = self.budget.buy_clone(self.callees[callee].clones, savings);
            self.candidates[id].verdict = Some(bought.map(|()| self.add_clone(id, frequency)));
            cloned.extend(bought.is_ok().then_some(callee));
        }
        cloned
    }

    /// How often the calls that may go to a candidate's clone run, or why none may.
    fn frequency(&self, id: CandidateId) -> Result<u64, Declined> {
        let (mut total, mut obstacle) = (0, Declined::CallerFrozen);
        for site in self.candidates[id].sites.iter().filter_map(|&site| self.versions.sites.get(site)) {
            match site.call.obstacle {
                None => total += site.call.frequency * self.versions.all[site.owner].frequency,
                Some(reason) => obstacle = reason,
            }
        }
        if total == 0 { Err(obstacle) } else { Ok(total) }
    }

    fn judge(&self, id: CandidateId) -> Result<Estimate, Declined> {
        let candidate = &self.candidates[id];
        let estimate = candidate.estimate.ok_or(Declined::OutOfWork)?;
        match benefit::judge(estimate) {
            Err(_) if self.originals.policy.force || candidate.savings.is_some_and(|it| it.demanded) => {
                Ok(estimate)
            }
            Err(_) if self.originals.evaluator.context.has_attr(candidate.callee, AttrKind::AlwaysInline) => {
                Err(Declined::AlwaysInlined)
            }
            verdict => verdict.map(|()| estimate),
        }
    }

    fn add_clone(&mut self, id: CandidateId, frequency: u64) -> VersionId {
        let candidate = &self.candidates[id];
        let trial = candidate.trial.as_ref().expect("a signature is tried before it is cloned");
        // The clone was bought for what its callees gain, so they must find their calls as frequent.
        let frequency = frequency.clamp(TRIPS, HIGHEST_FREQUENCY);
        let version = self.versions.add(candidate.callee, Some(id), frequency, trial.result);
        for call in &trial.calls {
            self.versions.add_site(version, call.clone(), None);
        }
        let callee = &mut self.callees[candidate.callee];
        callee.clones += 1;
        callee.shapes.insert(candidate.signature.formals());
        version
    }

    /// Walks the new sites, and once the waiting sites of each function that gained clones.
    fn redirect(&mut self, mut sites: Vec<SiteId>, cloned: Vec<GlobalId>) {
        for function in cloned {
            sites.append(&mut self.callees[function].unsettled);
        }
        for id in sites {
            let Some(site) = self.versions.sites.get(id).filter(|site| site.call.obstacle.is_none()) else {
                continue;
            };
            let (callee, current) = (site.call.callee, site.target);
            let own = site.candidate.expect("a site is grouped before it is redirected");
            let best = self.candidates[own].verdict.and_then(Result::ok).or_else(|| {
                self.callees[callee].unsettled.push(id);
                self.best_partial_match(own)
            });
            if let Some(target) = best.filter(|&target| target != current) {
                self.versions.send(id, target);
            }
        }
    }

    /// Of the clones that bind some of a signature's constants and no others, the one that binds most.
    fn best_partial_match(&self, id: CandidateId) -> Option<VersionId> {
        let candidate = &self.candidates[id];
        let matches = self.callees[candidate.callee].shapes.iter().filter_map(|formals| {
            let part =
                &self.candidates[self.candidates.find(&candidate.signature.restricted_to(formals)?)?];
            Some((Reverse(formals.len()), &part.signature, part.verdict?.ok()?))
        });
        matches.min().map(|(_, _, version)| version)
    }

    /// Solves again each version that has learned the result of a call.
    fn refine(&mut self) {
        let function = |version: VersionId| self.versions.all[version].function;
        let outdated = self.versions.outdated.iter().copied().unique();
        let affordable = outdated
            .filter(|&version| self.budget.buy_work(self.originals.size(function(version))))
            .collect_vec();
        let work =
            affordable.iter().map(|&version| self.originals.body(function(version)).inst_count()).sum();
        let trials = self.originals.module.workers.map(affordable, work, |version| {
            (
                version,
                self.originals.trial(
                    function(version),
                    &self.known(version),
                    self.versions.results_in(version),
                ),
            )
        });
        self.versions.outdated.clear();
        for (id, trial) in trials {
            let version = &self.versions.all[id];
            let is_shared =
                version.candidate.is_some() || self.originals.evaluator.shares_result(version.function);
            self.versions.refine(id, trial.calls, is_shared.then_some(trial.result));
        }
    }
}
