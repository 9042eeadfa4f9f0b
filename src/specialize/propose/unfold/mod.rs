//! Proposes to specialize interpreters for the constant programs that they run.
//!
//! A call that passes a program gets a *family* of unfolded copies: one of its callee, and one for each
//! signature that this leads to. A family is offered, and paid for, as a whole. A function that names its
//! program itself is unfolded in place. Each interpreter has its own budget, and they are searched in parallel.

mod copies;
mod counters;
mod legality;
mod residual;
mod suspects;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use self::copies::{Binds, Copies, CopyId, FamilySearch, Refusal, Request};
use self::legality::Legality;
use self::residual::Residual;
use self::suspects::Suspects;
use super::Draft;
use crate::cost::limits;
use crate::ir::{Definition, GlobalId, Linkage};
use crate::solver::{EntryState, Fact, Readings};
use crate::specialize::candidates::{CandidateId, SiteId};
use crate::specialize::originals::Originals;
use crate::specialize::select::{CloneKind, Offer, Priority};
use crate::specialize::versions::{UnfoldedBody, Unfolding};
use crate::specialize::{Declined, Directive, Estimate, Folded};

type OrderedMap<K, V> = IndexMap<K, V, ahash::RandomState>;

/// An unfolding, as it is offered.
#[derive(Debug)]
pub(in crate::specialize) struct Family {
    /// The function that holds the dispatch.
    host: GlobalId,
    members: Vec<CopyId>,
    /// The calls that would go to the first member.
    sites: Vec<SiteId>,
}

/// Why the calls with one signature were not unfolded. They may still get an ordinary clone.
#[derive(Debug)]
pub(in crate::specialize) struct Refused {
    pub(in crate::specialize) reason: Declined,
    pub(in crate::specialize) sites: Vec<SiteId>,
    pub(in crate::specialize) estimate: Option<Estimate>,
    pub(in crate::specialize) folded: Option<Folded>,
}

/// The calls that make one request.
#[derive(Debug, Default)]
struct Callers {
    sites: Vec<SiteId>,
    calls: f64,
}

#[derive(Debug, Default)]
struct Interpreter {
    copies: Copies,
    /// The steps since a program last paid: for those that calls pass, and for its own tables.
    barren_for_passed: u64,
    barren_for_own: u64,
    has_paid: bool,
    /// How many it has been asked to run.
    programs: usize,
}

/// What came of one request.
struct Searched {
    request: Request,
    callers: Callers,
    family: Result<Vec<CopyId>, Refusal>,
}

#[derive(Debug)]
pub(in crate::specialize) struct Unfoldings {
    suspects: Suspects,
    readings: Readings,
    /// The functions that name a program themselves, until the first round has seen to them.
    in_place: Vec<GlobalId>,
    interpreters: AHashMap<GlobalId, Interpreter>,
    /// The functions that have an unfolded version.
    unfolded: AHashSet<GlobalId>,
    pub(in crate::specialize) refused: Refusals,
}

pub(in crate::specialize) type Refusals = AHashMap<CandidateId, Refused>;

impl Unfoldings {
    pub(in crate::specialize) fn new(originals: &Originals<'_>) -> Self {
        let (readings, interpreters, unfolded, refused) = Default::default();
        let suspects = Suspects::new(originals, &readings);
        let is_own = |&function: &GlobalId| {
            let (context, body) = (&originals.module.context, originals.body(function));
            // Another module's copy may jump through the same table of labels.
            let shares_labels = || {
                (context.definition(function) != Definition::Exact || context[function].comdat.is_some())
                    && body.blocks().iter().any(|&block| body[block].address_taken)
            };
            context[function].linkage != Linkage::AvailableExternally && !shares_labels()
        };
        let in_place = originals
            .module
            .functions()
            .map(|(function, _)| function)
            .filter(|&it| suspects.names_program(it) && originals.policy.request.is_none())
            .filter(is_own)
            .collect();
        Self { suspects, readings, in_place, interpreters, unfolded, refused }
    }

    pub(in crate::specialize) fn has_clones(&self, function: GlobalId) -> bool {
        self.unfolded.contains(&function)
    }

    /// Takes out of `sites` those whose group depends on an offer. They are ungrouped again once it is decided.
    pub(in crate::specialize) fn propose(
        &mut self,
        draft: &mut Draft<'_>,
        sites: &mut Vec<SiteId>,
    ) -> Vec<Offer<Family>> {
        let originals = draft.originals;
        let jobs = self
            .requests(draft, sites)
            .into_iter()
            .map(|(host, requests)| (host, self.interpreters.remove(&host).unwrap_or_default(), requests));
        let jobs = jobs.collect_vec();
        let suspects = &self.suspects;
        let searched = originals.module.workers.map_sized(
            jobs,
            |&(host, ..)| limits::STEPS_TO_A_FETCH.for_size(originals.program.structure(host).size) as usize,
            || (),
            |(), (host, mut interpreter, requests)| {
                (host, interpreter.search(originals, suspects, requests), interpreter)
            },
        );
        let mut offers: OrderedMap<(GlobalId, CopyId), Offer<Family>> = OrderedMap::default();
        for (host, found, interpreter) in searched {
            self.interpreters.insert(host, interpreter);
            for Searched { request, callers, family } in found {
                match family {
                    Ok(members) => {
                        let offer = offers
                            .entry((host, members[0]))
                            .or_insert_with(|| self.offer(draft, host, members));
                        offer.proposal.sites.extend(callers.sites);
                        offer.calls += callers.calls;
                        offer.trusted_calls = offer.trusted_calls.max(originals.policy.trusted(offer.calls));
                    }
                    Err(Some(reason)) => {
                        let id = draft.candidates.intern(originals, request.function, &request.entry);
                        self.refuse(
                            id,
                            Refused { reason, sites: callers.sites, estimate: None, folded: None },
                        );
                    }
                    Err(None) => {}
                }
            }
        }
        let offered: AHashSet<_> =
            offers.keys().map(|(host, first)| self.interpreters[host].copies.all[*first].function).collect();
        let versions = &mut draft.versions;
        let waiting = sites.extract_if(.., |&mut id| {
            versions.sites.get(id).is_some_and(|site| offered.contains(&site.call.callee))
        });
        versions.ungrouped.extend(waiting);
        offers.into_values().collect()
    }

    /// By the function that holds the dispatch, and there with the calls that run most first.
    fn requests(
        &mut self,
        draft: &mut Draft<'_>,
        sites: &[SiteId],
    ) -> OrderedMap<GlobalId, Vec<(Request, Callers)>> {
        let Draft { originals, versions, .. } = draft;
        let reading = |function, entry: &_| {
            self.suspects.reading(originals, &self.readings, function, entry).filter(|it| it.is_interpreter())
        };
        let mut requests: OrderedMap<Request, Callers> = OrderedMap::default();
        for function in std::mem::take(&mut self.in_place) {
            let request = Request { function, entry: EntryState::default(), binds: Binds::Needed };
            requests
                .insert(request, Callers { sites: Vec::new(), calls: originals.graph.frequency(function) });
        }
        for &id in sites {
            let Some(site) = versions.sites.get_mut(id) else { continue };
            let binds;
            (binds, site.unfolding) = match site.unfolding {
                Unfolding::Untried => (Binds::Needed, Unfolding::Tried),
                Unfolding::ToWiden => (Binds::All, Unfolding::Widened),
                Unfolding::Tried | Unfolding::Widened => continue,
            };
            let (site, call) = (&versions.sites[id], &versions.sites[id].call);
            let is_in_place = call.passed().is_empty() && originals.policy.request.is_some();
            if call.obstacle.is_none() && !is_in_place && reading(call.callee, call.passed()).is_some() {
                let callers = requests
                    .entry(Request { function: call.callee, entry: call.passed().clone(), binds })
                    .or_default();
                callers.sites.push(id);
                callers.calls += versions.calls_at(site);
            }
        }
        let mut by_host: OrderedMap<_, Vec<_>> = OrderedMap::default();
        for (request, callers) in requests.into_iter().sorted_by(|(_, a), (_, b)| b.calls.total_cmp(&a.calls))
        {
            if callers.calls * limits::RAREST_CALL.real() >= 1.0 || originals.policy.forces(request.function)
            {
                let host = reading(request.function, &request.entry)
                    .map_or(request.function, |it| it.host_or(request.function));
                by_host.entry(host).or_default().push((request, callers));
            }
        }
        by_host
    }

    fn offer(&self, draft: &mut Draft<'_>, host: GlobalId, members: Vec<CopyId>) -> Offer<Family> {
        let copies = &self.interpreters[&host].copies;
        let is_forced = draft.originals.policy.forces(copies.all[members[0]].function);
        let (savings, proposal) = (copies.savings(&members), Family { host, members, sites: Vec::new() });
        let cost = self.cost(draft, &proposal);
        Offer {
            proposal,
            savings,
            calls: 0.0,
            trusted_calls: self.interpreters[&host].trusted_calls(),
            cost,
            priority: if is_forced { Priority::Forced } else { Priority::ByGain },
        }
    }

    /// The signature of each member.
    fn signatures(&self, draft: &mut Draft<'_>, family: &Family) -> Vec<CandidateId> {
        let copies = family.members.iter().map(|&id| &self.interpreters[&family.host].copies.all[id]);
        copies.map(|copy| draft.candidates.intern(draft.originals, copy.function, &copy.entry)).collect()
    }

    /// Of the members whose signatures have no clone yet.
    fn cost(&self, draft: &mut Draft<'_>, family: &Family) -> u64 {
        let members = self.signatures(draft, family).into_iter().zip(&family.members);
        let costs = members.filter(|&(signature, _)| draft.candidates[signature].version().is_none()).map(
            |(_, &id)| {
                let copy = &self.interpreters[&family.host].copies.all[id];
                // A body that is unfolded in place takes the place of the old one.
                let replaced =
                    if copy.entry.is_empty() { draft.originals.estimates.of(copy.function).size } else { 0 };
                copy.measure.size.max(1).saturating_sub(replaced)
            },
        );
        costs.sum()
    }

    fn refuse(&mut self, id: CandidateId, refused: Refused) {
        match self.refused.get_mut(&id) {
            Some(known) => known.sites.extend(refused.sites),
            None => _ = self.refused.insert(id, refused),
        }
    }

    /// Makes the family if it pays and the budget allows, and then returns the functions that gained versions.
    pub(in crate::specialize) fn take<P>(
        &mut self,
        draft: &mut Draft<'_>,
        family: &Family,
        offer: &Offer<P>,
    ) -> Vec<GlobalId> {
        let (signatures, cost) = (self.signatures(draft, family), self.cost(draft, family));
        let new = signatures
            .iter()
            .map(|&id| &draft.candidates[id])
            .filter(|it| it.version().is_none() && !it.entry.is_empty());
        let functions = new.map(|candidate| candidate.callee).collect_vec();
        let is_made = signatures.iter().all(|&id| draft.candidates[id].version().is_some());
        let verdict = (if is_made { Ok(()) } else { offer.judge() })
            .and_then(|()| {
                functions.iter().counts().into_iter().try_for_each(|(&function, more)| {
                    draft.budget.allows_clones(function, CloneKind::Unfolded, more, limits::UNFOLDED_CLONES)
                })
            })
            .and_then(|()| draft.budget.grow(cost, offer.priority));
        if let Err(reason) = verdict {
            let folded =
                Some(self.interpreters[&family.host].copies.all[family.members[0]].measure.folded.clone());
            self.refuse(
                signatures[0],
                Refused { reason, sites: family.sites.clone(), estimate: Some(offer.estimate()), folded },
            );
            return Vec::new();
        }
        draft.candidates[signatures[0]].estimate.get_or_insert(offer.estimate());
        self.make(draft, family, &signatures, offer.calls);
        for &site in &family.sites {
            if let Some(site) = draft.versions.sites.get_mut(site) {
                site.program = Some(signatures[0]);
            }
        }
        functions
    }

    /// Adds a version for each member whose signature has none.
    fn make(&mut self, draft: &mut Draft<'_>, family: &Family, signatures: &[CandidateId], calls: f64) {
        let copies =
            &mut self.interpreters.get_mut(&family.host).expect("a family has its interpreter").copies;
        let signature_of: AHashMap<_, _> =
            family.members.iter().copied().zip(signatures.iter().copied()).collect();
        for (&id, runs) in family.members.iter().zip(copies.runs(&family.members)) {
            let (copy, signature, originals) = (&mut copies.all[id], signature_of[&id], draft.originals);
            if draft.candidates[signature].version().is_some() {
                continue;
            }
            let Residual { body, solution, paths, .. } = copy.residual.take().expect("a copy is made once");
            let solved = originals.solver.with_reads(copy.function, solution);
            let survey = originals.list_calls(copy.function, &body, solved, |call| copy.frequencies[&call]);
            let frequency = limits::CALLS_IN_ONE_RUN.real().min(calls * runs);
            let version = match copy.entry.is_empty() {
                true => draft.versions.original(copy.function),
                false => draft.versions.add(copy.function, Some(signature), frequency, Fact::Varying),
            };
            draft.versions.replace_body(version, UnfoldedBody { body, paths }, survey.solution);
            let members: AHashMap<_, _> = copy.calls.iter().copied().collect();
            for call in survey.calls {
                let program = members.get(&call.inst).map(|member| signature_of[member]);
                let is_own = copy.own_programs.contains(&call.inst);
                let site = draft.versions.add_site(version, call, None);
                // The search for the family has decided which of its other calls to follow.
                if !is_own {
                    (draft.versions.sites[site].unfolding, draft.versions.sites[site].program) =
                        (Unfolding::Tried, program);
                }
            }
            draft.candidates[signature].measure = Some(copy.measure.clone());
            draft.record_clone(signature, version);
            self.unfolded.insert(copy.function);
        }
    }
}

impl Interpreter {
    /// One that runs hundreds of programs, as a formatter of error messages does, spends little time on each.
    fn has_few_programs(&self) -> bool {
        self.programs <= limits::FEW_PROGRAMS.count()
    }

    fn trusted_calls(&self) -> f64 {
        if self.has_few_programs() { limits::TRUSTED_RUNS_OF_A_PROGRAM.real() } else { 0.0 }
    }

    fn search(
        &mut self,
        originals: &Originals<'_>,
        suspects: &Suspects,
        requests: Vec<(Request, Callers)>,
    ) -> Vec<Searched> {
        let (readings, legality, policy) =
            (Readings::default(), Legality::new(suspects.last_type), originals.policy);
        self.programs += requests.len();
        let searched = requests.into_iter().map(|(request, callers)| {
            let is_passed = request
                .entry
                .facts()
                .any(|fact| originals.model.evaluator.is_data(fact) || fact.pointer().is_some());
            let most = if self.has_paid && self.has_few_programs() {
                limits::BARREN_STEPS_AFTER_A_GAIN
            } else {
                limits::BARREN_STEPS
            };
            let is_patient = (if is_passed { self.barren_for_passed } else { self.barren_for_own })
                < most.get()
                || policy.directive(request.function) == Some(Directive::Always);
            let family = if let Err(reason) = originals.permission_to_unfold(request.function) {
                Err(Some(reason))
            } else if self.copies.steps >= limits::STEPS_FOR_AN_INTERPRETER.get() {
                Err(Some(Declined::TooManyStates))
            } else if !is_patient && !self.copies.has_searched(&request) {
                Err(Some(Declined::OutOfPatience))
            } else {
                let before = self.copies.steps;
                let family = FamilySearch::new(
                    originals,
                    suspects,
                    &readings,
                    &legality,
                    &mut self.copies,
                    request.function,
                )
                .run(&request);
                let pays = |members: &Vec<CopyId>| {
                    let size = members.iter().map(|&id| self.copies.all[id].measure.size).sum();
                    let (savings, calls) = (self.copies.savings(members), callers.calls);
                    let trusted_calls = self.trusted_calls().max(originals.policy.trusted(calls));
                    Offer {
                        proposal: (),
                        savings,
                        calls,
                        trusted_calls,
                        cost: size,
                        priority: Priority::ByGain,
                    }
                    .judge()
                    .is_ok()
                };
                let gains =
                    family.as_ref().is_ok_and(|members| policy.forces(request.function) || pays(members));
                let barren = if is_passed { &mut self.barren_for_passed } else { &mut self.barren_for_own };
                *barren = if gains { 0 } else { *barren + self.copies.steps - before };
                self.has_paid |= gains;
                family
            };
            Searched { request, callers, family }
        });
        searched.collect()
    }
}
