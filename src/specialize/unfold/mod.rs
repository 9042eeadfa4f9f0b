//! Specializes interpreters for the constant programs that they run.
//!
//! A call that passes a program gets a *family* of unfolded copies: one of its callee, and one for each
//! signature that this leads to. A family is judged, and paid for, as a whole. A function that names its
//! program itself is unfolded in place. This comes before other clones, since it needs the originals whole.

mod copies;
mod counters;
mod cuts;
mod legality;
mod measure;
mod requests;
mod suspects;

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use self::copies::{Copies, Copy, CopyId};
use self::requests::Request;
use self::suspects::Suspects;
use super::benefit::Savings;
use super::budget::{Patience, Spent};
use super::orders::{Order, name_clones};
use super::trial::Originals;
use super::{CallSite, Decision, Declined, Directive, Estimate, Location, Outcome, bindings};
use crate::analysis::MOST_CALLS;
use crate::ir::{GlobalId, InstId};
use crate::solver::EntryState;

/// The share of its time, in percent, that a family must save.
pub(crate) const LEAST_UNFOLDED_SHARE: u32 = 35;

/// A request with the copy that it leads to first.
#[derive(Debug)]
struct Offer {
    family: Vec<CopyId>,
    request: Request,
    /// In one call.
    savings: Savings,
    estimate: Option<Estimate>,
    verdict: Result<(), Declined>,
}

/// The orders, clones first and in the order of their signatures, and the decisions behind them.
pub(super) fn plan(originals: &mut Originals<'_>, spent: &mut Spent) -> (Vec<Order>, Vec<Decision>) {
    let suspects = Suspects::new(originals);
    let requests = requests::find(originals, &suspects);
    if requests.is_empty() {
        return Default::default();
    }
    let originals = &*originals;
    let (mut copies, mut patience) = (Copies::new(originals, &suspects), Patience::new(originals.size));
    let (mut offers, mut decisions) = (IndexMap::<CopyId, Offer>::new(), Vec::new());
    // Should the work run out, it has gone to the likeliest interpreters, and to the calls that run most.
    let rank = |request: &Request| {
        f64::from(request.reading.host.map_or(0, |it| it.0)).powi(2) * request.calls.ln_1p()
    };
    for ((function, entry), request) in
        requests.into_iter().sorted_by(|a, b| rank(&b.1).total_cmp(&rank(&a.1)))
    {
        let (host, before) = (request.reading.host.map_or(function, |it| it.1), copies.work);
        let is_demanded = originals.policy.directive(function) == Some(Directive::Always);
        if !patience.lasts(host, is_demanded) {
            decisions.push(refusal(originals, (function, &entry), &request, Declined::OutOfPatience));
            continue;
        }
        let slack = if is_demanded { u64::MAX } else { patience.vain };
        let family = copies.family(originals, &suspects, (function, &entry), slack);
        let family = family.and_then(|family| copies.interprets(&family).then_some(family).ok_or(None));
        let found = family.map(|family| (savings(&copies, &family), family));
        let is_fruitful = found.as_ref().is_ok_and(|it| gains(it.0) || originals.policy.forces(function));
        patience.charge(host, copies.work - before, is_fruitful);
        match found {
            Ok((savings, family)) => {
                let offer =
                    Offer { family, request: Request::default(), savings, estimate: None, verdict: Ok(()) };
                let known = &mut offers.entry(offer.family[0]).or_insert(offer).request;
                known.sites.extend(request.sites);
                known.calls += request.calls;
            }
            Err(None) => {}
            Err(Some(reason)) => decisions.push(refusal(originals, (function, &entry), &request, reason)),
        }
    }
    let mut offers = offers.into_values().collect_vec();
    let bought = buy(originals, &copies, &mut offers, spent);
    cuts::cut_cycles(originals, &mut copies.all, &mut offers, &bought);
    let orders = write_up(originals, copies, &offers, &bought, &mut decisions);
    (orders, decisions)
}

/// Of one call of the first copy. A call that goes back to an earlier copy counts as any other call.
fn savings(copies: &Copies<'_>, family: &[CopyId]) -> Savings {
    let mut calls = AHashMap::from([(family[0], 1.0)]);
    let mut total = Savings::default();
    for id in family {
        let (copy, own) = (&copies.all[*id], calls[id]);
        total.add(copy.measure.savings, own);
        for &(_, target, frequency) in &copy.calls {
            *calls.entry(target).or_default() += (own * frequency).min(MOST_CALLS);
        }
    }
    total
}

fn gains(savings: Savings) -> bool {
    savings.gains_in_each_call() && 100.0 * savings.share() >= LEAST_UNFOLDED_SHARE.into()
}

/// Gives each offer its verdict, best first. Returns the copies to be written.
fn buy(
    originals: &Originals<'_>,
    copies: &Copies<'_>,
    offers: &mut [Offer],
    spent: &mut Spent,
) -> AHashSet<CopyId> {
    let size = |ids: &[CopyId]| ids.iter().map(|&id| copies.all[id].measure.size.max(1)).sum::<u64>();
    let rate = |offer: &Offer| offer.savings.saved * offer.request.calls / size(&offer.family) as f64;
    offers.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
    let mut bought = AHashSet::new();
    for offer in offers {
        let (first, savings) = (&copies.all[offer.family[0]], offer.savings);
        let unpaid = offer.family.iter().copied().filter(|id| !bought.contains(id)).collect_vec();
        // A body that is unfolded in place takes the place of the old one.
        let replaced =
            if first.entry.is_empty() { originals.program.structure(first.function).size / 2 } else { 0 };
        let (cost, whole) = (size(&unpaid).saturating_sub(replaced), |time: f64| time.round() as u64);
        offer.estimate = Some(Estimate {
            saved_per_call: whole(savings.saved),
            time_per_call: whole(savings.time),
            benefit: whole(savings.saved * offer.request.calls),
            cost,
        });
        let clones =
            unpaid.iter().map(|&id| &copies.all[id]).filter(|it| !it.entry.is_empty()).map(|it| it.function);
        offer.verdict = match originals.policy.forces(first.function) {
            true => Ok(()),
            false if !gains(savings) => Err(Declined::SmallGain),
            false => savings.judge(offer.request.calls, cost),
        }
        .and_then(|()| spent.unfold(originals.policy, originals.size, clones, cost));
        bought.extend(unpaid.into_iter().filter(|_| offer.verdict.is_ok()));
    }
    bought
}

fn write_up(
    originals: &Originals<'_>,
    copies: Copies<'_>,
    offers: &[Offer],
    bought: &AHashSet<CopyId>,
    decisions: &mut Vec<Decision>,
) -> Vec<Order> {
    let context = &originals.module.context;
    let cloned = copies.by_signature.iter().filter(|it| bought.contains(it.1) && !it.0.bindings.is_empty());
    let names = name_clones(context, cloned.map(|(signature, &id)| (id, signature)));
    let in_place = bought.iter().copied().filter(|id| !names.contains_key(id)).sorted().collect_vec();
    let replaced: AHashSet<_> = in_place.iter().map(|&id| copies.all[id].function).collect();
    let name_of = |id: CopyId| match names.get(&id) {
        Some(clone) => clone.display_name.clone(),
        None => context.shared_name(copies.all[id].function),
    };
    let mut callers: AHashMap<CopyId, Vec<CallSite>> = AHashMap::new();
    let mut redirects: IndexMap<GlobalId, Vec<(InstId, usize)>> = IndexMap::new();
    for &id in names.keys().chain(&in_place) {
        for &(call, target, _) in &copies.all[id].calls {
            let offset = copies.all[id].residual.body[call].offset;
            callers.entry(target).or_default().push(CallSite {
                caller: name_of(id),
                offset,
                location: Location::default(),
            });
        }
    }
    let of_copy = |copy: &Copy, outcome| Decision {
        folded: Some(copy.measure.folded.clone()),
        ..decision(originals, copy.function, &copy.entry, outcome)
    };
    let mut estimates = AHashMap::new();
    for Offer { family, request, estimate, verdict, .. } in offers {
        let (first, sites) = (family[0], sites(originals, request));
        if let (Err(reason), false) = (verdict, bought.contains(&first)) {
            decisions.push(Decision {
                sites,
                estimate: *estimate,
                ..of_copy(&copies.all[first], Outcome::Declined(*reason))
            });
            continue;
        }
        estimates.insert(first, *estimate);
        for (&(caller, call), site) in
            request.sites.iter().zip(sites).filter(|it| !replaced.contains(&it.0.0))
        {
            redirects.entry(caller).or_default().extend(names.get_index_of(&first).map(|it| (call, it)));
            callers.entry(first).or_default().push(site);
        }
    }
    for &id in names.keys().chain(&in_place) {
        let outcome = if names.contains_key(&id) {
            Outcome::Cloned { name: name_of(id).into() }
        } else {
            Outcome::Unfolded
        };
        let (sites, estimate) = (callers.remove(&id).unwrap_or_default(), estimates.remove(&id).flatten());
        decisions.push(Decision { sites, estimate, ..of_copy(&copies.all[id], outcome) });
    }

    let mut all = copies.all.into_iter().map(Some).collect_vec();
    let unfolded = names.keys().chain(&in_place).map(|&id| {
        let Copy { function, residual, calls, .. } = all[id].take().expect("a copy is written once");
        Order {
            function,
            new_clone: names.get(&id).cloned(),
            body: Some(residual.body),
            solution: Some(Arc::new(residual.solution)),
            redirects: calls
                .into_iter()
                .filter_map(|(call, target, _)| Some((call, names.get_index_of(&target)?)))
                .collect(),
        }
    });
    let callers = redirects.into_iter().map(|(function, redirects)| Order {
        function,
        new_clone: None,
        body: None,
        solution: None,
        redirects,
    });
    unfolded.chain(callers).collect()
}

fn sites(originals: &Originals<'_>, request: &Request) -> Vec<CallSite> {
    let site = |&(caller, call): &(GlobalId, InstId)| CallSite {
        caller: originals.module.context.shared_name(caller),
        offset: originals.body(caller)[call].offset,
        location: Location::default(),
    };
    request.sites.iter().map(site).collect()
}

fn refusal(
    originals: &Originals<'_>,
    (function, entry): (GlobalId, &EntryState),
    request: &Request,
    reason: Declined,
) -> Decision {
    Decision {
        sites: sites(originals, request),
        ..decision(originals, function, entry, Outcome::Declined(reason))
    }
}

fn decision(originals: &Originals<'_>, function: GlobalId, entry: &EntryState, outcome: Outcome) -> Decision {
    let entry =
        entry.restricted(originals.model, |_, _, fact| bindings::can_bind(originals.model, function, fact));
    Decision {
        function: originals.module.context.shared_name(function),
        bindings: bindings::for_report(originals.model, originals.body(function), &entry),
        sites: Vec::new(),
        estimate: None,
        folded: None,
        outcome,
    }
}
