//! The unfolded copies of functions, one for each signature, and the calls between them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use super::legality::{FrameBudget, Legality};
use super::measure::{measure, time_of_call};
use super::suspects::Suspects;
use crate::ir::{GlobalId, InstId};
use crate::solver::{EntryState, Residual, Stop, Unfolder, Unfolding};
use crate::specialize::benefit::{CALL, LEAST_SHARE, Measure, Savings};
use crate::specialize::signature::Signature;
use crate::specialize::trial::Originals;
use crate::specialize::{Declined, Folded, bindings};

/// The most copies that one call may lead to.
const LARGEST_FAMILY: usize = 256;
/// After this many steps, or the slack if that is more, a family grows only while its members gain.
const TRIAL_WORK: u64 = 4_000;
/// The steps for one family.
const WORK_EACH: u64 = 1_500_000;

pub(super) type CopyId = usize;

#[derive(Debug)]
pub(super) struct Copy {
    pub(super) function: GlobalId,
    pub(super) entry: EntryState,
    pub(super) residual: Residual,
    pub(super) measure: Measure,
    /// Whether constant data decides something in it.
    dispatches: bool,
    /// The copy whose call first asked for this one.
    parent: Option<CopyId>,
    /// Its calls that may pass a program, with how often each runs, until they are followed.
    unfollowed: Vec<(InstId, GlobalId, EntryState, f64)>,
    pub(super) calls: Vec<(InstId, CopyId, f64)>,
}

/// Why a call has no copy. `None` if there is nothing to say, as it is no interpreter.
pub(super) type Refusal = Option<Declined>;

#[derive(Debug)]
pub(super) struct Copies<'a> {
    unfolder: Unfolder<'a>,
    legality: Legality,
    pub(super) all: Vec<Copy>,
    pub(super) by_signature: BTreeMap<Signature, CopyId>,
    by_entry: AHashMap<(GlobalId, EntryState), Result<CopyId, Refusal>>,
    /// The steps taken so far.
    pub(super) work: u64,
    /// The step at which the current family is given up.
    deadline: u64,
}

impl<'a> Copies<'a> {
    pub(super) fn new(originals: &Originals<'a>, suspects: &Suspects) -> Self {
        let unfolder = Unfolder::new(
            originals.solver,
            originals.module.functions().next().unwrap().0,
            suspects.counters.clone(),
        );
        let (all, by_signature, by_entry) = Default::default();
        Self {
            unfolder,
            legality: Legality::new(&originals.module.context),
            all,
            by_signature,
            by_entry,
            work: 0,
            deadline: 0,
        }
    }

    /// The copy for a call, and all that it leads to, itself first. `slack` is how many steps may be in vain.
    pub(super) fn family(
        &mut self,
        originals: &Originals<'a>,
        suspects: &Suspects,
        (function, entry): (GlobalId, &EntryState),
        slack: u64,
    ) -> Result<Vec<CopyId>, Refusal> {
        self.unfolder = Unfolder::new(originals.solver, function, suspects.counters.clone());
        self.unfolder.slack = slack;
        self.deadline = self.work + WORK_EACH;
        let mut family = vec![self.copy(originals, suspects, (function, entry), None)?];
        let mut members: AHashSet<_> = family.iter().copied().collect();
        let (mut next, start, mut so_far) = (0, self.work, Savings::default());
        while let Some(&id) = family.get(next) {
            for (call, callee, entry, frequency) in std::mem::take(&mut self.all[id].unfollowed) {
                let is_promising =
                    self.work - start < TRIAL_WORK.max(slack) || 100.0 * so_far.share() >= LEAST_SHARE.into();
                if is_promising
                    && family.len() + self.all[id].calls.len() < LARGEST_FAMILY
                    && let Ok(target) = self.copy(originals, suspects, (callee, &entry), Some(id))
                {
                    // The callee's time is now that of its copy, which the back end inlines if it is small.
                    let saved = if self.all[target].measure.is_small() { CALL } else { 0.0 };
                    let change = Savings { saved, time: CALL - time_of_call(originals, callee) };
                    self.all[id].measure.savings.add(change, frequency);
                    so_far.add(self.all[target].measure.savings, 1.0);
                    self.all[id].calls.push((call, target, frequency));
                }
            }
            family.extend(self.all[id].calls.iter().map(|it| it.1).filter(|&it| members.insert(it)));
            next += 1;
        }
        Ok(family)
    }

    /// Whether a loop or a recursion in the family walks over constant data.
    pub(super) fn interprets(&self, family: &[CopyId]) -> bool {
        /// Fewer states are a first trip that is peeled off.
        const LEAST_STATES: usize = 3;
        let mut copies: AHashMap<GlobalId, usize> = AHashMap::new();
        let mut walks = |copy: &Copy| {
            let count = copies.entry(copy.function).or_default();
            *count += 1;
            let Folded { states, direct_calls, .. } = &copy.measure.folded;
            *count + *states as usize >= LEAST_STATES || (*count > 1 && !direct_calls.is_empty())
        };
        family.iter().map(|&id| &self.all[id]).filter(|copy| copy.dispatches).any(&mut walks)
    }

    fn copy(
        &mut self,
        originals: &Originals<'a>,
        suspects: &Suspects,
        (function, entry): (GlobalId, &EntryState),
        parent: Option<CopyId>,
    ) -> Result<CopyId, Refusal> {
        let model = originals.model;
        let key = (function, entry.restricted(model, |_, _, fact| bindings::can_bind(model, function, fact)));
        if let Some(&known) = self.by_entry.get(&key) {
            return known;
        }
        let may_try = self.legality.may_unfold(originals, function);
        let found = may_try
            .then_some(())
            .ok_or(None)
            .and_then(|()| self.make(originals, suspects, (function, &key.1), parent));
        self.by_entry.insert(key, found);
        found
    }

    fn make(
        &mut self,
        originals: &Originals<'a>,
        suspects: &Suspects,
        (function, given): (GlobalId, &EntryState),
        parent: Option<CopyId>,
    ) -> Result<CopyId, Refusal> {
        let model = originals.model;
        let mut unfolding = self.unfold(originals, suspects, function, given)?;
        // Round a recursion, a number that is not the state stays only if it is passed on unchanged.
        let mut ancestors = std::iter::successors(parent, |&id| self.all[id].parent).map(|id| &self.all[id]);
        let entry = match ancestors.find(|it| it.function == function) {
            None => unfolding.needed.clone(),
            Some(earlier) => unfolding.needed.restricted(model, |field, position, fact| {
                [&unfolding.state, &earlier.entry].iter().any(|entry| match field {
                    Some(field) => entry.fields.iter().any(|it| (it.span, it.fact) == (field.span, fact)),
                    None => entry.params.contains(&(position, fact)),
                })
            }),
        };
        if entry.is_empty() && !given.is_empty() {
            return Err(None);
        }
        let signature = bindings::signature(model, function, originals.body(function), &entry);
        if let Some(&known) = self.by_signature.get(&signature) {
            return Ok(known);
        } else if entry != *given {
            unfolding = self.unfold(originals, suspects, function, &entry)?;
        }
        let residual = unfolding.residual(originals.program, model.evaluator, &entry);
        let (mut measure, structure, frequencies) = measure(originals, &residual);
        measure.folded.states = unfolding.states;
        let calls = residual.solution.calls.iter().filter(|call| {
            !call.entry.is_empty()
                && originals.obstacle(function, &residual.body[call.inst], call.callee).is_none()
                && suspects.reading(originals, call.callee, &call.entry).is_some()
        });
        let calls = calls.map(|call| {
            (call.inst, call.callee, call.entry.clone(), frequencies[structure.uses.block_of(call.inst)])
        });
        let unfollowed: Vec<_> = calls.filter(|call| call.3 > 0.0).collect();
        if !unfolding.dispatches && unfollowed.is_empty() {
            return Err(None);
        }
        let dispatches = unfolding.dispatches;
        self.all.push(Copy {
            function,
            entry,
            residual,
            measure,
            dispatches,
            parent,
            unfollowed,
            calls: Vec::new(),
        });
        self.by_signature.insert(signature, self.all.len() - 1);
        Ok(self.all.len() - 1)
    }

    fn unfold(
        &mut self,
        originals: &Originals<'a>,
        suspects: &Suspects,
        function: GlobalId,
        entry: &EntryState,
    ) -> Result<Unfolding, Refusal> {
        let granted = self.deadline - self.work;
        let (mut left, legality) = (granted, &self.legality);
        let frame = RefCell::new(FrameBudget::new(originals, function));
        let may_inline = |callee| {
            legality.may_inline(originals, function, callee) && frame.borrow_mut().admits(originals, callee)
        };
        let host =
            suspects.reading(originals, function, entry).and_then(|it| it.host).map_or(function, |it| it.1);
        let unfolding =
            self.unfolder.unfold([function, host], entry, &originals.readings, &may_inline, &mut left);
        self.work += granted - left;
        unfolding.map_err(|stop| (stop != Stop::Unclear).then_some(Declined::TooManyStates))
    }
}
