//! The unfolded copies that the programs of one interpreter lead to, one for each signature.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::legality::{FrameBudget, Legality};
use super::residual::{Jump, Residual};
use super::suspects::{Suspects, calls_itself};
use crate::analysis::Structure;
use crate::cost::{Basis, Frequency, Savings, limits, prices};
use crate::ir::{GlobalId, Inst, InstId};
use crate::solver::{Call, EntryState, Readings, Stop, Unfolder, Unfolding};
use crate::specialize::measure::{BodyUnderFacts, Measure};
use crate::specialize::originals::Originals;
use crate::specialize::signature::Signature;
use crate::specialize::{Declined, Folded, bindings};
use crate::support::components;

pub(super) type CopyId = usize;

#[derive(Debug)]
pub(super) struct Copy {
    pub(super) function: GlobalId,
    pub(super) entry: EntryState,
    /// `None` once it is a part of the plan.
    pub(super) residual: Option<Residual>,
    pub(super) measure: Measure,
    /// How often each call in it runs.
    pub(super) frequencies: AHashMap<InstId, Frequency>,
    /// Whether constant data decides something in it.
    dispatches: bool,
    /// The copy whose call first asked for this one.
    parent: Option<CopyId>,
    /// Its calls that may pass a program, until they are followed.
    pending_calls: Vec<PendingCall>,
    /// Its calls that go on round a recursion which LLVM makes a loop of only as it is written.
    accumulating_calls: Vec<InstId>,
    /// Its calls that name a program of their own, and are tried as any other call is.
    pub(super) own_programs: Vec<InstId>,
    /// Its calls that go to other copies.
    pub(super) calls: Vec<(InstId, CopyId)>,
}

#[derive(Debug)]
struct PendingCall {
    inst: InstId,
    request: Request,
}

/// A function, and what a call passes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    pub(super) function: GlobalId,
    pub(super) entry: EntryState,
    pub(super) binds: Binds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Binds {
    /// The program, and the constants that decide something without changing.
    Needed,
    All,
}

/// Why a call has no copy. `None` if there is nothing to say, as it is no interpreter.
pub(super) type Refusal = Option<Declined>;

#[derive(Debug, Default)]
pub(super) struct Copies {
    pub(super) all: Vec<Copy>,
    by_signature: BTreeMap<Signature, CopyId>,
    by_request: AHashMap<Request, Result<CopyId, Refusal>>,
    pub(super) steps: u64,
}

/// The search for one family: the copy for a call, and all that it leads to.
pub(super) struct FamilySearch<'s> {
    originals: &'s Originals<'s>,
    suspects: &'s Suspects,
    readings: &'s Readings,
    legality: &'s Legality,
    copies: &'s mut Copies,
    unfolder: Unfolder<'s>,
    steps_left: u64,
}

impl Copies {
    pub(super) fn has_searched(&self, request: &Request) -> bool {
        self.by_request.contains_key(request)
    }

    /// Whether a loop or a recursion in the family walks over constant data.
    fn interprets(&self, family: &[CopyId]) -> bool {
        let mut counts: AHashMap<GlobalId, usize> = AHashMap::new();
        let walks = |copy: &Copy| {
            let count = counts.entry(copy.function).or_default();
            *count += 1;
            let Folded { states, direct_calls, .. } = &copy.measure.folded;
            *count + *states as usize >= limits::LEAST_STATES.count()
                || (*count > 1 && !direct_calls.is_empty())
        };
        family.iter().map(|&id| &self.all[id]).filter(|copy| copy.dispatches).any(walks)
    }

    /// Whether an accumulating recursion leaves the family or goes round in it. One that ends in it is a finite tree.
    fn deepens_stack(&self, family: &[CopyId]) -> bool {
        let mut edges = Vec::new();
        for (from, copy) in (0..).zip(family.iter().map(|&id| &self.all[id])) {
            for call in &copy.accumulating_calls {
                let target = copy.calls.iter().find(|(inst, _)| inst == call);
                match target.and_then(|(_, target)| family.iter().position(|member| member == target)) {
                    Some(to) if to as u32 != from => edges.push((from, to as u32)),
                    _ => return true,
                }
            }
        }
        !components(family.len(), &edges).iter().all_unique()
    }

    /// How often each member runs for one call of the first. A call that goes back to an earlier one is not counted.
    pub(super) fn runs(&self, family: &[CopyId]) -> Vec<f64> {
        let mut calls = AHashMap::from([(family[0], 1.0)]);
        let runs = family.iter().map(|id| {
            let (copy, own) = (&self.all[*id], calls[id]);
            for (call, target) in &copy.calls {
                *calls.entry(*target).or_default() +=
                    (own * copy.frequencies[call].per_call).min(limits::CALLS_IN_ONE_RUN.real());
            }
            own
        });
        runs.collect()
    }

    /// Of one call of the first member.
    pub(super) fn savings(&self, family: &[CopyId]) -> Savings {
        let mut total = Savings::default();
        for (&id, runs) in family.iter().zip(self.runs(family)) {
            total.add(self.all[id].measure.savings, runs);
        }
        total
    }
}

impl<'s> FamilySearch<'s> {
    pub(super) fn new(
        originals: &'s Originals<'s>,
        suspects: &'s Suspects,
        readings: &'s Readings,
        legality: &'s Legality,
        copies: &'s mut Copies,
        root: GlobalId,
    ) -> Self {
        let unfolder = Unfolder::new(originals.solver, root, &suspects.clues);
        Self {
            originals,
            suspects,
            readings,
            legality,
            copies,
            unfolder,
            steps_left: limits::STEPS_FOR_A_FAMILY.get(),
        }
    }

    /// The members, with the copy for the request first.
    pub(super) fn run(mut self, request: &Request) -> Result<Vec<CopyId>, Refusal> {
        let mut family = vec![self.copy(request, None)?];
        let mut members: AHashSet<_> = family.iter().copied().collect();
        let (mut next, start, mut saved) = (0, self.steps_left, 0.0);
        let is_forced = self.originals.policy.forces(request.function);
        while let Some(&id) = family.get(next) {
            for PendingCall { inst, request } in std::mem::take(&mut self.copies.all[id].pending_calls) {
                let size = family.len() + self.copies.all[id].calls.len();
                let is_promising = is_forced
                    || start - self.steps_left < limits::STEPS_ON_TRUST.get()
                    || saved >= limits::LEAST_GAIN.real() * size as f64;
                if is_promising
                    && size < limits::FAMILY_SIZE.count()
                    && let Ok(target) = self.copy(&request, Some(id))
                {
                    let Measure { savings, size, .. } = self.copies.all[target].measure;
                    let caller = &mut self.copies.all[id];
                    // A recursion that has become a tree of small copies is inlined too.
                    if size <= limits::INLINED_SIZE.get() {
                        caller.measure.savings.saved += prices::CALL * caller.frequencies[&inst].per_call;
                    }
                    saved += savings.saved;
                    caller.calls.push((inst, target));
                }
            }
            family.extend(
                self.copies.all[id]
                    .calls
                    .iter()
                    .map(|&(_, target)| target)
                    .filter(|&target| members.insert(target)),
            );
            next += 1;
        }
        if !self.copies.interprets(&family) {
            Err(None)
        } else if self.copies.deepens_stack(&family) {
            Err(Some(Declined::DeepensStack))
        } else {
            Ok(family)
        }
    }

    fn copy(&mut self, request: &Request, parent: Option<CopyId>) -> Result<CopyId, Refusal> {
        if let Some(&known) = self.copies.by_request.get(request) {
            return known;
        }
        let found = self.make(request, parent);
        self.copies.by_request.insert(request.clone(), found);
        found
    }

    fn make(&mut self, request: &Request, parent: Option<CopyId>) -> Result<CopyId, Refusal> {
        let (originals, model, function) = (self.originals, self.originals.model, request.function);
        self.legality.may_unfold(originals, function)?;
        let mut unfolding = self.unfold(function, &request.entry)?;
        let passes_on =
            || !request.entry.is_empty() && unfolding.calls().any(|call| self.may_pass_program(call));
        // In place, only the function's own loop or recursion is at stake.
        let is_idle = request.entry.is_empty()
            && unfolding.states + 1 < limits::LEAST_STATES.get() as u32
            && !calls_itself(originals, function);
        if is_idle || (!unfolding.dispatches && !passes_on()) {
            return Err(None);
        }
        let entry = match request.binds {
            Binds::All => request.entry.clone(),
            Binds::Needed => self.needed(function, &unfolding, parent),
        };
        if entry.is_empty() && !request.entry.is_empty() {
            return Err(None);
        }
        let signature = bindings::signature(model, function, originals.body(function), &entry);
        if let Some(&known) = self.copies.by_signature.get(&signature) {
            return Ok(known);
        } else if entry != request.entry {
            unfolding = self.unfold(function, &entry)?;
        }
        let residual = Residual::new(&unfolding, originals.program, model, &entry);
        let (mut measure, frequencies) = measure(originals, &residual);
        measure.folded.states = unfolding.states;
        let starts_family = |call: &Call| {
            call.callee != function && names_program(originals, &residual.body[call.inst], call)
        };
        let calls = residual.solution.calls.iter().filter(|call| {
            frequencies[&call.inst].per_call > 0.0
                && originals.obstacle(function, &residual.body[call.inst], call.callee).is_none()
                && self.may_pass_program(call)
                && !starts_family(call)
        });
        let pending_calls = Vec::from_iter(calls.map(|call| {
            let entry = bindings::bindable(model, call.callee, &call.entry);
            PendingCall {
                inst: call.inst,
                request: Request { function: call.callee, entry, binds: Binds::Needed },
            }
        }));
        if !unfolding.dispatches && pending_calls.is_empty() {
            return Err(None);
        }
        let own_programs = residual.solution.calls.iter().filter(|call| starts_family(call));
        let own_programs = own_programs.map(|call| call.inst).collect();
        let accumulating_calls = accumulating_calls(originals, function, &residual);
        let (id, dispatches, residual) = (self.copies.all.len(), unfolding.dispatches, Some(residual));
        self.copies.all.push(Copy {
            function,
            entry,
            residual,
            measure,
            frequencies,
            dispatches,
            parent,
            pending_calls,
            accumulating_calls,
            own_programs,
            calls: Vec::new(),
        });
        self.copies.by_signature.insert(signature, id);
        Ok(id)
    }

    fn may_pass_program(&self, call: &Call) -> bool {
        !call.entry.is_empty()
            && self.suspects.reading(self.originals, self.readings, call.callee, &call.entry).is_some()
    }

    /// Round a recursion, a number that is not the state stays only if it is passed on unchanged.
    fn needed(&self, function: GlobalId, unfolding: &Unfolding, parent: Option<CopyId>) -> EntryState {
        let all = &self.copies.all;
        let mut ancestors = std::iter::successors(parent, |&id| all[id].parent).map(|id| &all[id]);
        let Some(earlier) = ancestors.find(|copy| copy.function == function) else {
            return unfolding.needed.clone();
        };
        unfolding.needed.restricted(self.originals.model, |field, position, fact| {
            [&unfolding.state, &earlier.entry].iter().any(|entry| match field {
                Some(field) => {
                    entry.fields.iter().any(|known| (known.span, known.fact) == (field.span, fact))
                }
                None => entry.params.contains(&(position, fact)),
            })
        })
    }

    fn unfold(&mut self, function: GlobalId, entry: &EntryState) -> Result<Unfolding, Refusal> {
        let (originals, legality, before) = (self.originals, self.legality, self.steps_left);
        let frame = RefCell::new(FrameBudget::new(originals, function));
        let may_inline = |callee, inlining| {
            legality.may_inline(originals, function, callee, inlining)
                && frame.borrow_mut().admits(originals, callee)
        };
        let host = self
            .suspects
            .reading(originals, self.readings, function, entry)
            .map_or(function, |reading| reading.host_or(function));
        let unfolding =
            self.unfolder.unfold([function, host], entry, self.readings, &may_inline, &mut self.steps_left);
        self.copies.steps += before - self.steps_left;
        unfolding.map_err(|stop| {
            Some(match stop {
                Stop::Unclear => Declined::NoStateFound,
                Stop::TooManyStates | Stop::OutOfWork => Declined::TooManyStates,
                Stop::UnknownLabel => {
                    Declined::CannotUnfold { cause: "a computed `goto` whose target is not always known" }
                }
            })
        })
    }
}

/// Whether all the constant data that a call passes is written in it. It then owes nothing to the unfolding around it.
fn names_program(originals: &Originals<'_>, inst: &Inst, call: &Call) -> bool {
    let is_data = |fact| originals.model.evaluator.is_data(fact);
    let mut passed = call.entry.params.iter().filter(|&&(_, fact)| is_data(fact)).peekable();
    passed.peek().is_some()
        && passed.all(|&(position, _)| inst.args()[position as usize].as_const().is_some())
}

fn accumulating_calls(originals: &Originals<'_>, function: GlobalId, residual: &Residual) -> Vec<InstId> {
    let (context, positions) = (&originals.module.context, &originals.positions);
    if !positions.recursions().contains(function) {
        return Vec::new();
    }
    let continues = |&(call, inst): &(InstId, &Inst)| {
        let callee = residual
            .solution
            .facts
            .target(originals.model.evaluator, inst)
            .map(|callee| context.aliasee(callee));
        callee.is_some_and(|callee| {
            originals.accumulating_loops().continues(positions, function, callee, &residual.paths[&call])
        })
    };
    residual.body.insts().filter(continues).map(|(call, _)| call).collect()
}

/// All that folds in an unfolded body, the interpreter would have run. So would the jumps that are gone.
fn measure(
    originals: &Originals<'_>,
    Residual { body, solution, jumps, states, .. }: &Residual,
) -> (Measure, AHashMap<InstId, Frequency>) {
    let structure = Structure::new(body);
    let miss =
        |&(from, jump): &(_, Jump)| if let Jump::Test(Some(to)) = jump { Some((from, to)) } else { None };
    let misses: AHashSet<_> = jumps.iter().filter_map(miss).collect();
    let solved = BodyUnderFacts {
        originals,
        body,
        structure: &structure,
        basis: Basis::Guesses,
        facts: &solution.facts,
        base: None,
    };
    let around =
        |&state| std::iter::successors(structure.loops.innermost(state), |&it| structure.loops.enclosing(it));
    let guest_loops: AHashSet<_> = states.iter().flat_map(around).collect();
    let is_short = |header| !states.is_empty() && !guest_loops.contains(&header);
    let frequencies = solved.frequencies_with(
        |from, to| !misses.contains(&(from, to)),
        |header| is_short(header).then_some(limits::TRIPS_IN_A_HANDLER.get()),
    );
    let mut measure = solved.measure(&frequencies);
    for &(block, jump) in jumps {
        let savings = match jump {
            Jump::Branch => Savings::whole(prices::BRANCH),
            Jump::Switch(offset) => {
                measure.folded.dispatches.push(offset);
                Savings::whole(prices::SWITCH)
            }
            Jump::IndirectCall(callee) => {
                measure.folded.direct_calls.push(originals.module.context.shared_name(callee));
                Savings::whole(prices::CALL + prices::INDIRECTION)
            }
            Jump::DirectCall => Savings::default(),
            // As a rule LLVM sees the store that made the guess, and the load and its test go.
            Jump::Test(_) => Savings { saved: 1.0, time: -prices::TEST },
        };
        measure.savings.add(savings, frequencies.of(block).per_call);
        measure.folded.branches += u32::from(matches!(jump, Jump::Branch | Jump::Switch(_)));
    }
    measure.folded.dispatches.sort_unstable();
    measure.folded.dispatches.dedup();
    let calls =
        solution.calls.iter().map(|call| (call.inst, frequencies.of(structure.uses.block_of(call.inst))));
    (measure, calls.collect())
}
