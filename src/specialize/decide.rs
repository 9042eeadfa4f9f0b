//! Gives each group of calls a verdict, and spends the budget best first.

use itertools::Itertools;

use super::benefit::Savings;
use super::candidates::{Candidate, CandidateId, Standing};
use super::plan::Plan;
use super::refund::Purchase;
use super::stack::fixes_large_array;
use super::{Declined, Estimate};
use crate::analysis::MOST_CALLS;
use crate::ir::GlobalId;

/// A clone that pays, or that the user asked for.
#[derive(Debug)]
struct Offer {
    id: CandidateId,
    /// How often its sites run.
    calls: f64,
    /// The chain that it starts, if any.
    links: Vec<CandidateId>,
    urgency: Urgency,
    /// The time saved for each instruction added.
    rate: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Pays,
    Promised,
    Demanded,
    /// It is demanded, and catches a recursion once the clones for its changing constants run out.
    Closes,
}

impl Plan<'_> {
    /// Returns the functions that gained clones.
    pub(super) fn decide(&mut self, groups: Vec<CandidateId>) -> Vec<GlobalId> {
        let mut allowed = Vec::new();
        for id in groups {
            let permission = self.candidates.permission(&self.originals, self.candidates[id].callee);
            allowed.extend(
                self.unless_declined(id, permission.and_then(|()| self.calls(id))).map(|calls| (id, calls)),
            );
        }
        // Should the work run out, it has gone to the calls that run most.
        allowed.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut offers, mut plain) = (Vec::new(), Vec::new());
        for (id, calls) in allowed {
            let settled = self.settle_recursion(id, calls, &mut offers);
            plain.extend(self.unless_declined(id, settled).flatten());
        }
        for id in self.share(plain) {
            let offer = self.calls(id).and_then(|calls| self.offer(id, calls, None));
            offers.extend(self.unless_declined(id, offer));
        }
        let signature = |offer: &Offer| &self.candidates[offer.id].signature;
        offers.sort_by(|a, b| {
            let by_numbers = b.rate.total_cmp(&a.rate).then(b.calls.total_cmp(&a.calls));
            b.urgency.cmp(&a.urgency).then(by_numbers).then_with(|| signature(a).cmp(signature(b)))
        });
        let mut cloned = Vec::new();
        for offer in offers {
            let candidate = &self.candidates[offer.id];
            if candidate.clone_version().is_none() && candidate.leader.is_none() {
                let bought = self.buy(&offer);
                cloned.extend(self.unless_declined(offer.id, bought).map(|()| self.add_clone(&offer)));
            }
        }
        cloned
    }

    fn unless_declined<T>(&mut self, id: CandidateId, result: Result<T, Declined>) -> Option<T> {
        result.map_err(|reason| self.candidates[id].verdict = Some(Err(reason))).ok()
    }

    /// How often the calls that may go to a candidate's clone run, or why none may.
    pub(super) fn calls(&self, id: CandidateId) -> Result<f64, Declined> {
        let sites = self.candidates[id].sites.iter().filter_map(|&site| self.versions.sites.get(site));
        let free = sites.clone().filter(|site| site.call.obstacle.is_none());
        let calls = free.map(|site| site.call.frequency * self.versions.all[site.owner].frequency).sum1();
        calls.ok_or_else(|| {
            sites.filter_map(|site| site.call.obstacle).next_back().unwrap_or(Declined::CallerFrozen)
        })
    }

    fn is_demanded(&self, id: CandidateId) -> bool {
        self.originals.policy.force || self.candidates[id].appraisal.as_ref().is_some_and(|it| it.is_demanded)
    }

    /// Where a recursion changes the constants, offers a chain or falls back on those that it keeps.
    /// Returns the signature that is left to judge.
    fn settle_recursion(
        &mut self,
        id: CandidateId,
        calls: f64,
        offers: &mut Vec<Offer>,
    ) -> Result<Option<CandidateId>, Declined> {
        let appraisal = self.candidates.appraise(&mut self.originals, id).ok_or(Declined::OutOfWork)?;
        if appraisal.drift.is_empty() || self.candidates[id].standing == Standing::Link {
            return Ok(Some(id));
        }
        let invariant = self.candidates.invariant(&mut self.originals, id);
        if invariant == Some(id) {
            return Ok(Some(id));
        } else if self.is_demanded(id) {
            let closing = invariant.filter(|&it| self.candidates[it].clone_version().is_none());
            let closing = closing.and_then(|it| self.offer(it, calls, None).ok());
            offers.extend(closing.map(|offer| Offer { urgency: Urgency::Closes, ..offer }));
            return Ok(Some(id));
        }
        let chain = self.candidates.chain(&mut self.originals, id, invariant);
        let clones = self.callees[self.candidates[id].callee].clones.len();
        let chain = chain.filter(|chain| {
            self.budget.allows(self.candidates[id].callee, (clones + chain.links.len()) as u32, true).is_ok()
        });
        if let Some(offer) =
            chain.and_then(|chain| self.offer(id, calls, Some((chain.links, chain.savings))).ok())
        {
            offers.push(offer);
            return Ok(None);
        }
        let invariant = invariant.ok_or(Declined::ChangingConstants)?;
        self.candidates.follow(id, invariant);
        Ok(Some(self.candidates.head(invariant))
            .filter(|&head| self.candidates[head].clone_version().is_none()))
    }

    /// Merges the groups that gain about as much from one clone as from several.
    fn share(&mut self, groups: Vec<CandidateId>) -> Vec<CandidateId> {
        let can_share = |&id: &CandidateId| {
            let gains = self.candidates[id]
                .appraisal
                .as_ref()
                .is_some_and(|it| it.inlined.is_none() && it.total().gains_in_each_call());
            gains && !self.is_demanded(id) && self.candidates[id].standing != Standing::Link
        };
        let (mut sharing, mut heads): (Vec<_>, Vec<_>) =
            groups.into_iter().map(|id| self.candidates.head(id)).unique().partition(can_share);
        sharing
            .sort_by(|&a, &b| self.candidates[a].signature.callee.cmp(&self.candidates[b].signature.callee));
        let by_callee = sharing.chunk_by(|&a, &b| self.candidates[a].callee == self.candidates[b].callee);
        for wanted in by_callee.map(<[_]>::to_vec).collect_vec() {
            let clones = &self.callees[self.candidates[wanted[0]].callee].clones;
            heads.extend(self.candidates.share(&mut self.originals, clones, wanted));
        }
        heads.retain(|&id| self.candidates[id].clone_version().is_none());
        heads
    }

    fn offer(
        &mut self,
        id: CandidateId,
        calls: f64,
        chain: Option<(Vec<CandidateId>, Savings)>,
    ) -> Result<Offer, Declined> {
        let appraisal = self.candidates[id].appraisal.as_ref().ok_or(Declined::OutOfWork)?;
        let Candidate { callee, trial, .. } = &self.candidates[id];
        if trial
            .as_ref()
            .is_some_and(|it| fixes_large_array(&self.originals, *callee, &it.survey.solution.facts))
        {
            return Err(Declined::DeepensStack);
        }
        let inlined = appraisal.inlined.or(appraisal.is_trivial.then_some(Declined::Inlined));
        let (links, total) = chain.unwrap_or((Vec::new(), appraisal.total()));
        let cost = self.cost(id, &links).1.max(self.candidates[id].size());
        let benefit = total.saved * calls;
        let whole = |time: f64| time.round() as u64;
        self.candidates[id].estimate = Some(Estimate {
            saved_per_call: whole(total.saved),
            time_per_call: whole(total.time),
            benefit: whole(benefit),
            cost,
        });
        let urgency = match inlined {
            _ if self.is_demanded(id) => Urgency::Demanded,
            _ if self.candidates[id].standing != Standing::Unpaid => Urgency::Promised,
            Some(reason) => return Err(reason),
            None => total.judge(calls, cost).map(|()| Urgency::Pays)?,
        };
        Ok(Offer { id, calls, links, urgency, rate: benefit / cost as f64 })
    }

    /// The clones that are yet to be paid for if this one is made, and their size.
    fn cost(&mut self, id: CandidateId, links: &[CandidateId]) -> (Vec<CandidateId>, u64) {
        let unpaid = self.candidates.unpaid(&[&[id], links].concat());
        let size = unpaid.iter().map(|&id| self.candidates[id].size()).sum();
        (unpaid, size)
    }

    fn buy(&mut self, offer: &Offer) -> Result<(), Declined> {
        let candidate = &self.candidates[offer.id];
        let is_chain = !offer.links.is_empty() || candidate.standing == Standing::Link;
        self.budget.allows(
            candidate.callee,
            self.callees[candidate.callee].clones.len() as u32 + 1,
            is_chain,
        )?;
        let (unpaid, cost) = self.cost(offer.id, &offer.links);
        let sites = self.candidates[offer.id].sites.iter().filter_map(|&site| self.versions.sites.get(site));
        let moved =
            sites.filter(|it| it.call.obstacle.is_none() && self.versions.all[it.owner].candidate.is_none());
        let purchase = Purchase {
            function: self.candidates[offer.id].callee,
            moved: moved.count(),
            needed: unpaid
                .iter()
                .map(|&id| (self.candidates[id].callee, self.candidates[id].size()))
                .collect(),
        };
        let freed = self.refunds.freed(&self.originals, &purchase);
        let refund: u64 = freed.iter().map(|function| purchase.needed[function]).sum();
        self.budget.buy(cost - refund, offer.urgency >= Urgency::Demanded)?;
        self.refunds.record(&purchase, &freed);
        unpaid.into_iter().for_each(|id| self.candidates[id].standing = Standing::Paid);
        offer.links.iter().for_each(|&link| self.candidates[link].standing = Standing::Link);
        Ok(())
    }

    /// Returns the function.
    fn add_clone(&mut self, offer: &Offer) -> GlobalId {
        let candidate = &mut self.candidates[offer.id];
        let survey =
            candidate.trial.as_ref().expect("a signature is tried before it is cloned").survey.clone();
        let recursion = candidate
            .appraisal
            .as_ref()
            .filter(|_| candidate.standing != Standing::Link)
            .map_or(1.0, |it| it.calls());
        let frequency = MOST_CALLS.min(offer.calls * recursion);
        candidate.verdict = Some(Ok(self.versions.add_clone(candidate.callee, offer.id, frequency, survey)));
        self.callees[candidate.callee].clones.push(offer.id);
        candidate.callee
    }
}
