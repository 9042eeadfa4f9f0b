//! The functions that the output will have, originals and clones, and the calls between them.
//!
//! A version is only a record: it shares the original's body until the plan is written.

use std::sync::Arc;

use ahash::AHashMap;
use slotmap::SlotMap;

use super::candidates::CandidateId;
use super::trial::{Call, Originals, Survey};
use crate::ir::{GlobalId, InstId};
use crate::solver::{Fact, Lattice, Solution};
use crate::support::Table;

slotmap::new_key_type! {
    pub(super) struct VersionId;
    pub(super) struct SiteId;
}

#[derive(Debug)]
pub(super) struct Version {
    pub(super) function: GlobalId,
    /// `None` for the original.
    pub(super) candidate: Option<CandidateId>,
    /// How often it is taken to be called.
    pub(super) frequency: f64,
    /// What callers may rely on.
    pub(super) result: Fact,
    pub(super) sites: Vec<SiteId>,
    /// The sites that go here, and some that once did.
    callers: Vec<SiteId>,
    /// What is to be folded in it. `None` for an original that has nothing left.
    pub(super) news: Option<Arc<Solution>>,
}

/// A call in one version.
#[derive(Debug)]
pub(super) struct Site {
    pub(super) call: Call,
    pub(super) owner: VersionId,
    /// Its signature, if it passes constants.
    pub(super) candidate: Option<CandidateId>,
    pub(super) target: VersionId,
    /// Whether it has lost its clone, so that a recursion can still become a loop.
    pub(super) is_cut: bool,
}

#[derive(Debug)]
pub(super) struct Versions<'a> {
    lattice: &'a Lattice,
    pub(super) all: SlotMap<VersionId, Version>,
    /// A site is removed when its call turns out dead, or to pass more constants.
    pub(super) sites: SlotMap<SiteId, Site>,
    originals: Table<GlobalId, Option<VersionId>>,
    /// Sites that are in no group yet.
    pub(super) ungrouped: Vec<SiteId>,
    /// Versions in which a call's result is better known than when they were solved.
    pub(super) outdated: Vec<VersionId>,
}

impl<'a> Versions<'a> {
    /// Starts from the calls and the result of each original.
    pub(super) fn new(originals: &mut Originals<'a>) -> Self {
        let mut versions = Self {
            lattice: originals.model.evaluator.lattice,
            all: SlotMap::with_key(),
            sites: SlotMap::with_key(),
            originals: originals.module.context.global_table(None),
            ungrouped: Vec::new(),
            outdated: Vec::new(),
        };
        let mut calls = Vec::new();
        for (function, _) in originals.module.functions() {
            let solution = originals.base(function);
            let is_shared = originals.model.evaluator.shares_result(function);
            let result = if is_shared { solution.result } else { Fact::Varying };
            let version = versions.add(function, None, originals.graph.frequency(function), result);
            versions.all[version].news = originals.has_news(function, &solution).then(|| solution.clone());
            versions.originals[function] = Some(version);
            calls.push((version, originals.survey(function, solution).calls));
        }
        for (owner, calls) in calls {
            calls.into_iter().for_each(|call| versions.add_site(owner, call, None));
        }
        versions
    }

    pub(super) fn add_clone(
        &mut self,
        function: GlobalId,
        candidate: CandidateId,
        frequency: f64,
        survey: Survey,
    ) -> VersionId {
        let version = self.add(function, Some(candidate), frequency, survey.solution.result);
        self.all[version].news = Some(survey.solution);
        survey.calls.into_iter().for_each(|call| self.add_site(version, call, None));
        version
    }

    pub(super) fn original(&self, function: GlobalId) -> VersionId {
        self.originals[function].expect("every defined function has a version")
    }

    fn add(
        &mut self,
        function: GlobalId,
        candidate: Option<CandidateId>,
        frequency: f64,
        result: Fact,
    ) -> VersionId {
        self.all.insert(Version {
            function,
            candidate,
            frequency,
            result,
            sites: Vec::new(),
            callers: Vec::new(),
            news: None,
        })
    }

    /// Adds a call that goes to `target`, or else to the original of its callee.
    fn add_site(&mut self, owner: VersionId, call: Call, target: Option<VersionId>) {
        let (target, passes_constants) =
            (target.unwrap_or_else(|| self.original(call.callee)), !call.entry.is_empty());
        let site = self.sites.insert(Site { call, owner, candidate: None, target, is_cut: false });
        self.all[owner].sites.push(site);
        self.send(site, target);
        self.ungrouped.extend(passes_constants.then_some(site));
    }

    pub(super) fn send(&mut self, site: SiteId, target: VersionId) {
        self.sites[site].target = target;
        self.all[target].callers.push(site);
        self.check_result(site);
    }

    fn check_result(&mut self, site: SiteId) {
        let Some(site) = self.sites.get(site) else { return };
        let result = self.all[site.target].result;
        if self.lattice.improves_on(result, site.call.assumed)
            && !matches!(result, Fact::Undefined | Fact::Unreached)
            && site.call.obstacle != Some(super::Declined::CallerFrozen)
        {
            self.outdated.push(site.owner);
        }
    }

    /// What the calls in a version are known to return, as things stand.
    pub(super) fn results_in(&self, version: VersionId) -> AHashMap<InstId, Fact> {
        let sites = self.all[version].sites.iter().map(|&site| &self.sites[site]);
        sites
            .map(|site| (site.call.inst, self.all[site.target].result))
            .filter(|it| it.1 != Fact::Varying)
            .collect()
    }

    /// Takes in what solving a version again has found.
    pub(super) fn refine(&mut self, version: VersionId, survey: Survey, result: Option<Fact>) {
        self.all[version].news = Some(survey.solution);
        let old = std::mem::take(&mut self.all[version].sites);
        let mut old: AHashMap<_, _> =
            old.into_iter().map(|site| (self.sites[site].call.inst, site)).collect();
        for call in survey.calls {
            match old.remove(&call.inst) {
                Some(site) if self.sites[site].call.entry == call.entry => {
                    self.sites[site].call = call;
                    self.all[version].sites.push(site);
                }
                // What was known of the call is still true, so its target stays until a better one is found.
                earlier => {
                    let target = earlier.and_then(|site| self.sites.remove(site)).map(|site| site.target);
                    self.add_site(version, call, target);
                }
            }
        }
        // In key order: the order of removal decides which slots are used next.
        for dead in itertools::sorted(old.into_values()) {
            self.sites.remove(dead);
        }
        if let Some(result) =
            result.filter(|&result| result != self.all[version].result && result != Fact::Varying)
        {
            self.all[version].result = result;
            self.all[version].callers.clone().into_iter().for_each(|site| self.check_result(site));
        }
    }
}
