//! What a finished plan asks to have written, in a form that no longer borrows the module.

use std::hash::Hash;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;

use super::bindings;
use super::candidates::CandidateId;
use super::plan::Plan;
use super::signature::Signature;
use super::versions::VersionId;
use super::{CallSite, Decision, Declined, Location, Outcome, Written};
use crate::ir::{Body, Context, GlobalId, InstId};
use crate::solver::Solution;
use crate::support::SharedString;

/// A clone to write, or an original to edit.
#[derive(Debug)]
pub(super) struct Order {
    pub(super) function: GlobalId,
    /// `None` for the original.
    pub(super) new_clone: Option<NewClone>,
    /// What is written in place of the function's own body. The rest is then about this.
    pub(super) body: Option<Body>,
    /// `None` if there is nothing new to fold.
    pub(super) solution: Option<Arc<Solution>>,
    /// Calls, and the position of the clone that each goes to. Those of an earlier stage come first.
    pub(super) redirects: Vec<(InstId, usize)>,
}

#[derive(Debug, Clone)]
pub(super) struct NewClone {
    pub(super) name: Vec<u8>,
    /// The same, for a report.
    pub(super) display_name: SharedString,
    pub(super) signature: Signature,
}

/// Gives each signature a name that neither the module nor another of them has.
pub(super) fn name_clones<'a, K: Hash + Eq>(
    context: &Context,
    signatures: impl Iterator<Item = (K, &'a Signature)>,
) -> IndexMap<K, NewClone> {
    let mut taken = AHashSet::new();
    let name = |(key, signature): (K, &Signature)| {
        let name = signature.clone_name(|name| context.global_named(name).is_some() || taken.contains(name));
        taken.insert(name.clone());
        let display_name = String::from_utf8_lossy(&name).into_owned().into();
        (key, NewClone { name, display_name, signature: signature.clone() })
    };
    signatures.map(name).collect()
}

/// The orders, clones first and in the order of their signatures, and the decisions behind them.
pub(super) fn from_plan(plan: &Plan<'_>, unfolded: &[Written]) -> (Vec<Order>, Vec<Decision>) {
    let (context, versions) = (&plan.originals.module.context, &plan.versions);
    let cloned = plan.candidates.iter().filter_map(|(_, it)| Some((it.clone_version()?, &it.signature)));
    let names = name_clones(context, cloned.filter(|it| versions.all[it.0].candidate.is_some()));
    let targets = unfolded.iter().map(|it| versions.original(it.clone)).chain(names.keys().copied());
    let positions: AHashMap<VersionId, usize> = targets.zip(0..).collect();
    let redirects = |version: VersionId| {
        let sites = versions.all[version].sites.iter().map(|&site| &versions.sites[site]);
        let moved = sites.filter(|site| site.target != versions.original(site.call.callee));
        moved.filter_map(|site| Some((site.call.inst, *positions.get(&site.target)?)))
    };
    let originals = plan.originals.module.functions().map(|(function, _)| versions.original(function));
    let edited = originals.filter(|&id| versions.all[id].news.is_some() || redirects(id).next().is_some());

    let order = |id| Order {
        function: versions.all[id].function,
        new_clone: names.get(&id).cloned(),
        body: None,
        solution: versions.all[id].news.clone(),
        redirects: redirects(id).collect(),
    };
    let orders = names.keys().copied().chain(edited).map(order).collect();
    let name_of = |id: VersionId| match names.get(&id) {
        Some(clone) => clone.display_name.clone(),
        None => context.shared_name(versions.all[id].function),
    };
    let mut sites: AHashMap<CandidateId, Vec<CallSite>> = AHashMap::new();
    let mut cut_sites = sites.clone();
    for (id, candidate) in plan.candidates.iter() {
        for site in candidate.sites.iter().filter_map(|&site| versions.sites.get(site)) {
            // A call that gave up some of its constants may have found a clone that keeps more of them.
            // Another may have kept its clone from an earlier round, in which other constants counted.
            let is_beyond = |it: &CandidateId| !candidate.signature.includes(&plan.candidates[*it].signature);
            let taken = versions.all[site.target].candidate;
            let group = taken.filter(|it| site.candidate != Some(id) || is_beyond(it));
            let sites = if site.is_cut { &mut cut_sites } else { &mut sites };
            sites.entry(group.unwrap_or(id)).or_default().push(CallSite {
                caller: name_of(site.owner),
                offset: plan.originals.body(versions.all[site.owner].function)[site.call.inst].offset,
                location: Location::default(),
            });
        }
    }
    let mut decisions = Vec::new();
    for (id, _) in plan.candidates.iter() {
        let sites = sites.remove(&id).unwrap_or_default();
        decisions
            .extend(outcome(plan, id, &sites, name_of).map(|outcome| decision(plan, id, sites, outcome)));
        let refusal = Outcome::Declined(Declined::DeepensStack);
        decisions.extend(cut_sites.remove(&id).map(|sites| decision(plan, id, sites, refusal)));
    }
    (orders, decisions)
}

/// `None` for a signature that no call has in the end, unless it was given a new clone.
fn outcome(
    plan: &Plan<'_>,
    id: CandidateId,
    sites: &[CallSite],
    name_of: impl Fn(VersionId) -> SharedString,
) -> Option<Outcome> {
    let candidate = &plan.candidates[id];
    let cloned = |version| Outcome::Cloned { name: name_of(version).into() };
    Some(match candidate.verdict? {
        Ok(version) if plan.versions.all[version].candidate.is_some() => cloned(version),
        _ if sites.is_empty() => return None,
        // It was there before the calls were looked at, so perhaps none may go to it.
        Ok(unfolded) => plan.calls(id).map_or_else(Outcome::Declined, |_| cloned(unfolded)),
        Err(reason) => Outcome::Declined(reason),
    })
}

fn decision(plan: &Plan<'_>, id: CandidateId, sites: Vec<CallSite>, outcome: Outcome) -> Decision {
    let candidate = &plan.candidates[id];
    let body = plan.originals.body(candidate.callee);
    Decision {
        function: plan.originals.module.context.shared_name(candidate.callee),
        bindings: bindings::for_report(plan.originals.model, body, &candidate.entry),
        sites,
        estimate: candidate.estimate,
        folded: candidate.trial.as_ref().map(|trial| trial.measure.folded.clone()),
        outcome,
    }
}
