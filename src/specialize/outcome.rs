//! What a finished plan has decided, for the report, and the edits that carry it out.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use super::bindings::{self, Spelling};
use super::candidates::{CandidateId, VersionId};
use super::emit::{Edit, NewClone};
use super::plan::Plan;
use super::propose::Draft;
use super::propose::unfold::Refusals;
use super::versions::Site;
use super::{CallSite, Decision, Declined, Location, Outcome};
use crate::support::SharedString;

/// The name of each clone, in the order of the signatures.
type Names = IndexMap<VersionId, NewClone>;

pub(super) fn conclude(plan: Plan<'_>) -> (Vec<Edit>, Vec<Decision>) {
    let (draft, refused) = plan.finish();
    let names = name_clones(&draft);
    let decisions = decisions(&draft, &refused, &names);
    (edits(draft, &names), decisions)
}

/// Gives each clone a name that neither the module nor another clone has.
fn name_clones(Draft { originals, candidates, versions, .. }: &Draft<'_>) -> Names {
    let (mut names, mut taken) = (Names::new(), AHashSet::new());
    for (_, candidate) in candidates.iter() {
        if let Some(version) =
            candidate.version().filter(|&version| versions.all[version].candidate.is_some())
        {
            let name = candidate.signature.clone_name(|name| {
                originals.module.context.global_named(name).is_some() || taken.contains(name)
            });
            taken.insert(name.clone());
            names.insert(
                version,
                NewClone { display_name: String::from_utf8_lossy(&name).into_owned().into(), name },
            );
        }
    }
    names
}

/// Clones come first, in the order of `names`.
fn edits(Draft { originals, mut versions, .. }: Draft<'_>, names: &Names) -> Vec<Edit> {
    let own = originals.module.functions().map(|(function, _)| versions.original(function)).collect_vec();
    let edits = names.keys().copied().chain(own).map(|id| {
        let version = &mut versions.all[id];
        let sites = version.sites.iter().map(|&site| &versions.sites[site]);
        Edit {
            function: version.function,
            new_clone: names.get(&id).cloned(),
            redirects: sites
                .filter_map(|site| Some((site.call.inst, names.get_index_of(&site.target)?)))
                .collect(),
            unfolded: version.unfolded.take().map(|unfolded| unfolded.body),
            solution: version.news.take(),
        }
    });
    edits.filter(|edit| edit.solution.is_some() || !edit.redirects.is_empty()).collect()
}

/// The calls that are listed under one signature.
#[derive(Default)]
struct Listed {
    sites: Vec<CallSite>,
    /// Those that keep their callee although the signature has a clone, with the reason.
    held_back: Vec<(Declined, Vec<CallSite>)>,
}

fn decisions(draft: &Draft<'_>, refused: &Refusals, names: &Names) -> Vec<Decision> {
    let Draft { originals, candidates, versions, .. } = draft;
    let context = &originals.module.context;
    let name_of = |id: VersionId| -> SharedString {
        names.get(&id).map_or_else(
            || context.shared_name(versions.all[id].function),
            |clone| clone.display_name.clone(),
        )
    };
    let describe = |site: &Site| {
        let owner = &versions.all[site.owner];
        let body = owner.unfolded.as_ref().map_or(originals.body(owner.function), |unfolded| &unfolded.body);
        CallSite {
            caller: name_of(site.owner),
            offset: body[site.call.inst].offset,
            location: Location::default(),
        }
    };
    let mut listed: AHashMap<CandidateId, Listed> = AHashMap::new();
    for (id, candidate) in candidates.iter() {
        for site in draft.sites(id) {
            // A call that gave up some of its constants may have found a clone that keeps more of them.
            // Another may have kept its clone from an earlier round, in which other constants counted.
            let is_beyond =
                |taken: &CandidateId| !candidate.signature.includes(&candidates[*taken].signature);
            let taken = versions.all[site.target]
                .candidate
                .filter(|taken| site.candidate != Some(id) || is_beyond(taken));
            let listed = listed.entry(taken.unwrap_or(id)).or_default();
            let obstacle = site.call.obstacle.filter(|_| candidate.version().is_some());
            match site.is_cut.then_some(Declined::DeepensStack).or(obstacle) {
                None => listed.sites.push(describe(site)),
                Some(reason) => match listed.held_back.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, sites)) => sites.push(describe(site)),
                    None => listed.held_back.push((reason, vec![describe(site)])),
                },
            }
        }
    }
    let mut decided = Vec::new();
    for (id, candidate) in candidates.iter() {
        let Listed { sites, held_back } = listed.remove(&id).unwrap_or_default();
        let decision = |sites, outcome| Decision {
            function: context.shared_name(candidate.callee),
            bindings: Vec::new(),
            sites,
            estimate: candidate.estimate,
            folded: candidate.measure.as_ref().map(|measure| measure.folded.clone()),
            outcome,
        };
        if let Some(refused) = refused.get(&id) {
            // That reason says that the call has no clone, and an ordinary one has proved harmless.
            let is_overtaken =
                |site: &&Site| refused.reason == Declined::DeepensStack && names.contains_key(&site.target);
            let sites = refused.sites.iter().filter_map(|&site| versions.sites.get(site));
            let sites = sites.filter(|site| !is_overtaken(site)).map(describe).collect_vec();
            let is_unfolded_since =
                candidate.version().is_some_and(|version| versions.all[version].unfolded.is_some());
            // The same refusal of an ordinary clone says it all.
            let is_repeated = candidate.verdict == Some(Err(refused.reason)) && refused.estimate.is_none();
            if (!sites.is_empty() || candidate.entry.is_empty()) && !is_unfolded_since && !is_repeated {
                let refusal = decision(sites, Outcome::Declined(refused.reason));
                decided.push((
                    id,
                    Decision { estimate: refused.estimate, folded: refused.folded.clone(), ..refusal },
                ));
            }
        }
        let outcome = match candidate.verdict {
            Some(Ok(version)) if names.contains_key(&version) => {
                Some(Outcome::Cloned { name: name_of(version).into() })
            }
            Some(Ok(_)) => Some(Outcome::Unfolded),
            Some(Err(reason)) if !sites.is_empty() => Some(Outcome::Declined(reason)),
            _ => None,
        };
        decided.extend(outcome.map(|outcome| (id, decision(sites, outcome))));
        decided.extend(
            held_back.into_iter().map(|(reason, sites)| (id, decision(sites, Outcome::Declined(reason)))),
        );
    }
    for of_function in decided.chunk_by_mut(|(a, _), (b, _)| candidates[*a].callee == candidates[*b].callee) {
        add_bindings(draft, of_function);
    }
    decided.into_iter().map(|(_, decision)| decision).collect()
}

/// Spells the signatures of one function briefly, unless two would then look alike.
fn add_bindings(Draft { originals, candidates, .. }: &Draft<'_>, decided: &mut [(CandidateId, Decision)]) {
    let has_fields = decided.iter().any(|&(id, _)| !candidates[id].entry.is_literal());
    for spelling in [Spelling::Brief, Spelling::Exact] {
        for (id, decision) in decided.iter_mut() {
            let candidate = &candidates[*id];
            decision.bindings = bindings::for_report(
                originals.model,
                originals.body(candidate.callee),
                &candidate.entry,
                spelling,
            );
        }
        let distinct = decided.iter().dedup_by(|(a, _), (b, _)| a == b);
        let spelled = distinct.map(|(_, decision)| {
            decision.bindings.iter().map(|it| (it.parameter, &it.place, &it.value)).collect_vec()
        });
        // Shared strings compare at once where they are the same, but a hash would read a long name for each call.
        if !has_fields || spelled.sorted().tuple_windows().all(|(a, b)| a != b) {
            return;
        }
    }
}
