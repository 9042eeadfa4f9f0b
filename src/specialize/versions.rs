//! The functions that the output will have, originals and clones, and the calls between them.
//!
//! A version is only a record: it shares the original's body until the plan is written.

use ahash::AHashMap;
use slotmap::SlotMap;

use super::candidates::CandidateId;
use super::trial::Call;
use crate::ir::{GlobalId, InstId};
use crate::solver::{Evaluator, Fact};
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
    pub(super) frequency: u64,
    /// What callers may rely on.
    pub(super) result: Fact,
    pub(super) sites: Vec<SiteId>,
    /// The sites that go here, and some that once did.
    callers: Vec<SiteId>,
    /// Whether it was solved again because a call's result became known.
    pub(super) refined: bool,
}

/// A call in one version.
#[derive(Debug)]
pub(super) struct Site {
    pub(super) call: Call,
    pub(super) owner: VersionId,
    /// The group that it is in, if it passes constants.
    pub(super) candidate: Option<CandidateId>,
    pub(super) target: VersionId,
}

#[derive(Debug)]
pub(super) struct Versions {
    pub(super) all: SlotMap<VersionId, Version>,
    /// A site is removed when its call turns out dead, or to pass more constants.
    pub(super) sites: SlotMap<SiteId, Site>,
    originals: Table<GlobalId, Option<VersionId>>,
    /// Sites that are in no group yet.
    pub(super) ungrouped: Vec<SiteId>,
    /// Versions in which a call's result is better known than when they were solved.
    pub(super) outdated: Vec<VersionId>,
}

impl Versions {
    /// Starts from the calls and the result of each original.
    pub(super) fn new(evaluator: Evaluator<'_>, surveys: Vec<(GlobalId, (Vec<Call>, Fact))>) -> Self {
        let mut versions = Self {
            all: SlotMap::with_key(),
            sites: SlotMap::with_key(),
            originals: evaluator.context.global_table(None),
            ungrouped: Vec::new(),
            outdated: Vec::new(),
        };
        for &(function, (_, result)) in &surveys {
            let result = if evaluator.shares_result(function) { result } else { Fact::Varying };
            versions.originals[function] = Some(versions.add(function, None, 1, result));
        }
        for (function, (calls, _)) in surveys {
            let owner = versions.original(function);
            for call in calls {
                // Propagation has already used what the originals return.
                let assumed = versions.original_result(call.callee);
                versions.add_site(owner, Call { assumed, ..call }, None);
            }
        }
        versions
    }

    pub(super) fn original(&self, function: GlobalId) -> VersionId {
        self.originals[function].expect("every defined function has a version")
    }

    pub(super) fn original_result(&self, function: GlobalId) -> Fact {
        self.originals[function].map_or(Fact::Varying, |version| self.all[version].result)
    }

    pub(super) fn add(
        &mut self,
        function: GlobalId,
        candidate: Option<CandidateId>,
        frequency: u64,
        result: Fact,
    ) -> VersionId {
        self.all.insert(Version {
            function,
            candidate,
            frequency,
            result,
            sites: Vec::new(),
            callers: Vec::new(),
            refined: false,
        })
    }

    /// Adds a call that goes to `target`, or else to the original of its callee.
    pub(super) fn add_site(&mut self, owner: VersionId, call: Call, target: Option<VersionId>) {
        let (target, passes_constants) =
            (target.unwrap_or_else(|| self.original(call.callee)), !call.known.is_empty());
        let site = self.sites.insert(Site { call, owner, candidate: None, target });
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
        if result != site.call.assumed
            && result != Fact::Varying
            && site.call.obstacle != Some(super::Declined::CallerFrozen)
        {
            self.outdated.push(site.owner);
        }
    }

    /// What each call in a version returns, as things stand.
    pub(super) fn results_in(&self, version: VersionId) -> impl Fn(InstId, GlobalId) -> Fact {
        let sites = self.all[version].sites.iter().map(|&site| &self.sites[site]);
        let targets: AHashMap<_, _> = sites.map(|site| (site.call.inst, site.target)).collect();
        move |call, callee| {
            targets.get(&call).map_or_else(|| self.original_result(callee), |&target| self.all[target].result)
        }
    }

    /// Takes in what solving a version again has found.
    pub(super) fn refine(&mut self, version: VersionId, calls: Vec<Call>, result: Option<Fact>) {
        self.all[version].refined = true;
        let old = std::mem::take(&mut self.all[version].sites);
        let mut old: AHashMap<_, _> =
            old.into_iter().map(|site| (self.sites[site].call.inst, site)).collect();
        for call in calls {
            match old.remove(&call.inst) {
                Some(site) if self.sites[site].call.known == call.known => {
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
