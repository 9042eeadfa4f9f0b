//! Proposes a clone for each group of calls that gains from its constants.

mod appraise;
mod generalize;
mod refund;
mod trials;

use ahash::{AHashMap, AHashSet};
use itertools::{Either, Itertools};
use slotmap::SecondaryMap;

use self::appraise::Appraisal;
use self::generalize::Chain;
use self::refund::{Purchase, Refunds};
use self::trials::{Spent, Trial};
use super::Draft;
use crate::cost::limits;
use crate::ir::{GlobalId, InstId};
use crate::specialize::Declined;
use crate::specialize::candidates::CandidateId;
use crate::specialize::demand::Demands;
use crate::specialize::originals::Originals;
use crate::specialize::select::{CloneKind, Offer, Priority};
use crate::specialize::stack::fixes_large_array;
use crate::support::Table;

/// A clone, as it is offered.
#[derive(Debug)]
pub(in crate::specialize) struct Cloning {
    id: CandidateId,
    /// The chain that it starts, if any.
    links: Vec<CandidateId>,
}

/// Why a clone has been paid for before it is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Funding {
    /// Another clone was taken for what this one gains.
    Needed,
    /// The same, in a recursion on a changing constant.
    Link,
}

#[derive(Debug)]
pub(in crate::specialize) struct Cloner<'a> {
    trials: SecondaryMap<CandidateId, Trial>,
    appraisals: SecondaryMap<CandidateId, Appraisal>,
    funding: SecondaryMap<CandidateId, Funding>,
    /// The signatures of the calls in the originals.
    written: AHashMap<(GlobalId, InstId), CandidateId>,
    permissions: Table<GlobalId, Option<Result<(), Declined>>>,
    spent: Table<GlobalId, Spent>,
    demands: Demands<'a>,
    refunds: Refunds,
}

impl<'a> Cloner<'a> {
    pub(in crate::specialize) fn new(originals: &'a Originals<'a>) -> Self {
        let (context, (trials, appraisals, funding, written)) =
            (&originals.module.context, Default::default());
        Self {
            trials,
            appraisals,
            funding,
            written,
            permissions: context.global_table(None),
            spent: context.global_table(Spent::default()),
            demands: Demands::new(
                originals.estimates,
                originals.model.evaluator.references,
                originals.policy,
            ),
            refunds: Refunds::new(originals),
        }
    }

    pub(in crate::specialize) fn trial_count(&self) -> usize {
        self.trials.len()
    }

    /// Takes in the signature of a call in an original.
    pub(in crate::specialize) fn note_written(
        &mut self,
        caller: GlobalId,
        call: InstId,
        signature: CandidateId,
    ) {
        self.written.insert((caller, call), signature);
    }

    /// Offers clones for the groups, in the order of their signatures, and gives the others their verdict.
    pub(in crate::specialize) fn propose(
        &mut self,
        draft: &mut Draft<'_>,
        groups: Vec<CandidateId>,
    ) -> Vec<Offer<Cloning>> {
        let mut allowed = Vec::new();
        for id in groups {
            let calls = self.permission(draft, draft.candidates[id].callee).and_then(|()| draft.calls(id));
            allowed.extend(draft.unless_declined(id, calls).map(|calls| (id, calls)));
        }
        // Should a function's budget run out, it has gone to the calls that run most.
        allowed.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        self.try_ahead(draft, allowed.iter().map(|&(id, _)| id).collect());
        let (mut offers, mut plain) = (Vec::new(), Vec::new());
        for (id, calls) in allowed {
            let settled = self.settle_recursion(draft, id, calls, &mut offers);
            plain.extend(draft.unless_declined(id, settled).flatten());
        }
        for id in self.merge_groups(draft, plain) {
            let offer = draft.calls(id).and_then(|calls| self.offer(draft, id, calls, None));
            offers.extend(draft.unless_declined(id, offer));
        }
        let signature = |offer: &Offer<Cloning>| &draft.candidates[offer.proposal.id].signature;
        offers.sort_by(|a, b| signature(a).cmp(signature(b)));
        offers
    }

    fn is_forced(&self, draft: &Draft<'_>, id: CandidateId) -> bool {
        draft.originals.policy.force || self.appraisals.get(id).is_some_and(|appraisal| appraisal.is_forced)
    }

    fn is_link(&self, id: CandidateId) -> bool {
        self.funding.get(id) == Some(&Funding::Link)
    }

    /// Why a signature has had no trial. For a function that is forced, only more clones bring more trials.
    fn untried(draft: &Draft<'_>, id: CandidateId) -> Declined {
        let policy = draft.originals.policy;
        match policy.forces(draft.candidates[id].callee) {
            true => {
                Declined::TooManyClones { limit: policy.max_clones.unwrap_or(limits::CLONES.get() as u32) }
            }
            false => Declined::OutOfWork,
        }
    }

    /// Where a recursion changes the constants, offers a chain or falls back on those that it keeps.
    /// Returns the signature that is left to judge.
    fn settle_recursion(
        &mut self,
        draft: &mut Draft<'_>,
        id: CandidateId,
        calls: f64,
        offers: &mut Vec<Offer<Cloning>>,
    ) -> Result<Option<CandidateId>, Declined> {
        let Some(appraisal) = self.appraise(draft, id) else { return Err(Self::untried(draft, id)) };
        if appraisal.drift.is_empty() || self.is_link(id) {
            return Ok(Some(id));
        }
        let invariant = self.invariant(draft, id);
        if invariant == Some(id) {
            return Ok(Some(id));
        } else if self.is_forced(draft, id) {
            let closing = invariant.filter(|&invariant| draft.candidates[invariant].version().is_none());
            let closing = closing.and_then(|invariant| self.offer(draft, invariant, calls, None).ok());
            offers.extend(closing.map(|offer| Offer { priority: Priority::ClosesRecursion, ..offer }));
            return Ok(Some(id));
        }
        let function = draft.candidates[id].callee;
        let chain = self.chain(draft, id, invariant);
        let chain = chain.filter(|chain| {
            draft
                .budget
                .allows_clones(function, CloneKind::Copied, chain.links.len(), limits::CHAINED_CLONES)
                .is_ok()
        });
        if let Some(offer) = chain.and_then(|chain| self.offer(draft, id, calls, Some(chain)).ok()) {
            offers.push(offer);
            return Ok(None);
        }
        let invariant = invariant.ok_or(Declined::ChangingConstants)?;
        self.follow(draft, id, invariant);
        Ok(Some(draft.candidates.head(invariant)))
    }

    /// Merges the groups that gain about as much from one clone as from several. Returns those that have no clone.
    fn merge_groups(&mut self, draft: &mut Draft<'_>, groups: Vec<CandidateId>) -> Vec<CandidateId> {
        let can_share = |&id: &CandidateId| {
            self.appraisals.get(id).is_some_and(Appraisal::is_gainful)
                && !self.is_forced(draft, id)
                && !self.is_link(id)
        };
        let candidates = &draft.candidates;
        let groups =
            groups.into_iter().map(|id| candidates.head(id)).filter(|&id| candidates[id].version().is_none());
        let mut groups = groups.unique().map(|id| (id, can_share(&id))).collect_vec();
        groups
            .sort_by(|&(a, _), &(b, _)| candidates[a].signature.callee.cmp(&candidates[b].signature.callee));
        let by_callee = groups.chunk_by(|&(a, _), &(b, _)| candidates[a].callee == candidates[b].callee);
        let mut heads = Vec::new();
        for wanted in by_callee.map(<[_]>::to_vec).collect_vec() {
            let (sharing, alone): (Vec<_>, Vec<_>) = wanted
                .into_iter()
                .partition_map(|(id, shares)| if shares { Either::Left(id) } else { Either::Right(id) });
            if sharing.is_empty() {
                heads.extend(self.unanimous(draft, &alone).map_or(alone, |shared| vec![shared]));
            } else {
                heads.extend(alone.into_iter().chain(self.share(draft, sharing)));
            }
        }
        heads.retain(|&id| draft.candidates[id].version().is_none());
        heads
    }

    fn offer(
        &mut self,
        draft: &mut Draft<'_>,
        id: CandidateId,
        calls: f64,
        chain: Option<Chain>,
    ) -> Result<Offer<Cloning>, Declined> {
        let appraisal = self.appraisals.get(id).ok_or_else(|| Self::untried(draft, id))?;
        let function = draft.candidates[id].callee;
        if fixes_large_array(draft.originals, function, &self.trials[id].survey.solution.facts) {
            return Err(Declined::DeepensStack);
        }
        let Chain { links, mut savings } =
            chain.unwrap_or(Chain { links: Vec::new(), savings: appraisal.total() });
        let proposal = Cloning { id, links };
        let unpaid = self.unpaid(draft, &proposal);
        if appraisal.lost_beside_original > 0.0
            && !self.refunds.freed(draft.originals, &Self::purchase(draft, id, &unpaid)).contains(&function)
        {
            savings.saved -= appraisal.lost_beside_original * appraisal.calls();
        }
        let priority = match self.funding.get(id) {
            _ if self.is_forced(draft, id) => Priority::Forced,
            Some(_) => Priority::Prepaid,
            None => Priority::ByGain,
        };
        let cost = unpaid
            .iter()
            .map(|&id| draft.candidates[id].size())
            .sum::<u64>()
            .max(draft.candidates[id].size());
        let trusted_calls = draft.originals.policy.trusted(calls);
        let offer = Offer { proposal, savings, calls, trusted_calls, cost, priority };
        draft.candidates[id].estimate = Some(offer.estimate());
        match appraisal.inlined.or(appraisal.is_trivial.then_some(Declined::Inlined)) {
            Some(reason) if priority == Priority::ByGain => Err(reason),
            _ => offer.judge().map(|()| offer),
        }
    }

    /// The clone, its chain, and the clones that they need in turn, as far as they have not been paid for.
    fn unpaid(&self, draft: &Draft<'_>, Cloning { id, links }: &Cloning) -> Vec<CandidateId> {
        let (mut found, mut seen, mut pending) = (Vec::new(), AHashSet::new(), [&[*id], &links[..]].concat());
        while let Some(id) = pending.pop().filter(|_| found.len() < limits::NEEDED_CLONES.count()) {
            let candidate = &draft.candidates[id];
            if !self.funding.contains_key(id)
                && candidate.version().is_none()
                && candidate.leader.is_none()
                && seen.insert(id)
            {
                found.push(id);
                pending.extend(self.appraisals.get(id).into_iter().flat_map(|appraisal| &appraisal.needs));
            }
        }
        found
    }

    fn purchase(draft: &Draft<'_>, id: CandidateId, unpaid: &[CandidateId]) -> Purchase {
        let Draft { candidates, versions, .. } = draft;
        let moved = draft
            .sites(id)
            .filter(|site| site.call.obstacle.is_none() && versions.all[site.owner].candidate.is_none());
        let needed = unpaid.iter().map(|&id| (candidates[id].callee, candidates[id].size())).collect();
        Purchase { function: candidates[id].callee, moved: moved.count(), needed }
    }

    /// Makes the clone if the budget allows, and then returns its function.
    pub(in crate::specialize) fn take<P>(
        &mut self,
        draft: &mut Draft<'_>,
        cloning: &Cloning,
        offer: &Offer<P>,
    ) -> Option<GlobalId> {
        let (id, candidate) = (cloning.id, &draft.candidates[cloning.id]);
        let function =
            (candidate.version().is_none() && candidate.leader.is_none()).then_some(candidate.callee)?;
        let paid = self.pay(draft, cloning, offer.priority);
        draft.unless_declined(id, paid)?;
        let recursion = if self.is_link(id) { 1.0 } else { self.appraisals[id].calls() };
        let frequency = limits::CALLS_IN_ONE_RUN.real().min(offer.calls * recursion);
        let version = draft.versions.add_clone(function, id, frequency, self.trials[id].survey.clone());
        draft.record_clone(id, version);
        Some(function)
    }

    fn pay(&mut self, draft: &mut Draft<'_>, cloning: &Cloning, priority: Priority) -> Result<(), Declined> {
        let is_chain = !cloning.links.is_empty() || self.is_link(cloning.id);
        let candidate = &draft.candidates[cloning.id];
        let vanishes = priority != Priority::Forced
            && !candidate.entry.is_literal()
            && draft.originals.graph.inlines(candidate.callee, candidate.size());
        let most = if vanishes {
            limits::INLINED_CLONES
        } else if is_chain {
            limits::CHAINED_CLONES
        } else {
            limits::CLONES
        };
        draft.budget.allows_clones(draft.candidates[cloning.id].callee, CloneKind::Copied, 1, most)?;
        let unpaid = self.unpaid(draft, cloning);
        let purchase = Self::purchase(draft, cloning.id, &unpaid);
        let freed = self.refunds.freed(draft.originals, &purchase);
        let cost: u64 = unpaid.iter().map(|&id| draft.candidates[id].size()).sum();
        let refund: u64 = freed.iter().map(|function| purchase.needed[function]).sum();
        draft.budget.grow(cost - refund, priority)?;
        self.refunds.record(&purchase, &freed);
        self.funding.extend(unpaid.into_iter().map(|id| (id, Funding::Needed)));
        self.funding.extend(cloning.links.iter().map(|&link| (link, Funding::Link)));
        Ok(())
    }
}
