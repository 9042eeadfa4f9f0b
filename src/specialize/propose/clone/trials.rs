//! Tries each signature once, within a budget for each function that follows from what is at stake.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Cloner;
use crate::cost::limits::{self, Limit};
use crate::ir::{GlobalId, InstId};
use crate::solver::is_callback;
use crate::specialize::candidates::CandidateId;
use crate::specialize::originals::Survey;
use crate::specialize::propose::Draft;
use crate::specialize::{Declined, Policy};

#[derive(Debug)]
pub(super) struct Trial {
    pub(super) survey: Survey,
    pub(super) onward: Vec<Onward>,
}

/// A call that knows more in the clone than in the original.
#[derive(Debug, Clone, Copy)]
pub(super) struct Onward {
    pub(super) target: CandidateId,
    /// The signature that it has in the original.
    pub(super) before: Option<CandidateId>,
    pub(super) frequency: f64,
    pub(super) caller: GlobalId,
    pub(super) inst: InstId,
}

/// What the trials of one function have taken and found.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spent {
    steps: u64,
    trials: u64,
    pub(super) gainful: u64,
}

/// What may be gained by trying a signature.
#[derive(Debug, Clone, Copy)]
enum Stake {
    /// The function runs only on the way to an error.
    Nothing,
    /// The most time that a call could save.
    Time(f64),
    /// It binds a callback or a record, or the user has asked for the clone.
    Much,
}

impl Spent {
    fn admits(self, policy: &Policy, stake: Stake, default_clones: Limit) -> bool {
        let most = limits::MOST_TRIALS.get();
        let (steps, is_promising) = match stake {
            Stake::Nothing => (0, false),
            Stake::Time(time) => {
                let steps = most.min((time * limits::TRIAL_STEPS_AT_STAKE.real()) as u64);
                (steps, self.trials < limits::BARREN_TRIALS.get() + 2 * self.gainful)
            }
            Stake::Much => (most, true),
        };
        // However large a function is, there is a choice for each clone that it may have.
        let clones = policy.max_clones.map_or(default_clones.get(), u64::from);
        self.steps < limits::FREE_TRIALS.get() + steps
            || ((is_promising || policy.max_clones.is_some()) && self.trials < 2 * clones)
    }
}

impl Cloner<'_> {
    /// Whether legality and policy allow clones of `function`, whatever they would gain.
    pub(super) fn permission(&mut self, draft: &Draft<'_>, function: GlobalId) -> Result<(), Declined> {
        *self.permissions[function].get_or_insert_with(|| draft.originals.permission(function))
    }

    /// Tries a signature, unless that has been done. Returns false if its function's budget has run out.
    pub(super) fn try_once(&mut self, draft: &mut Draft<'_>, id: CandidateId) -> bool {
        if !self.trials.contains_key(id) {
            self.try_all(draft, vec![id]);
        }
        self.trials.contains_key(id)
    }

    /// Tries the signatures, and those that they lead to outside their own recursion, a level at a time.
    pub(super) fn try_ahead(&mut self, draft: &mut Draft<'_>, mut level: Vec<CandidateId>) {
        while !level.is_empty() {
            let tried = self.try_all(draft, level);
            let recursions = || draft.originals.positions.recursions();
            let calls = tried.iter().flat_map(|&id| &self.trials[id].onward);
            let leaving = calls
                .filter(|call| !recursions().leads_back(call.caller, draft.candidates[call.target].callee));
            level = leaving.flat_map(|call| [call.target].into_iter().chain(call.before)).collect();
        }
    }

    /// Different functions are solved in parallel, and the signatures of one in order. Returns those that were tried.
    fn try_all(&mut self, draft: &mut Draft<'_>, mut wanted: Vec<CandidateId>) -> Vec<CandidateId> {
        wanted.retain(|&id| !self.trials.contains_key(id));
        let mut by_function: IndexMap<GlobalId, Vec<(CandidateId, Stake)>, ahash::RandomState> =
            IndexMap::default();
        for id in wanted.into_iter().unique() {
            by_function.entry(draft.candidates[id].callee).or_default().push((id, self.stake(draft, id)));
        }
        let Draft { originals, candidates, versions, .. } = &*draft;
        let size =
            |(function, wanted): &(GlobalId, Vec<_>)| originals.work_of_solving(*function) * wanted.len();
        let job = |(): &mut (), (function, wanted): (GlobalId, Vec<(CandidateId, Stake)>)| {
            let (mut spent, mut found) = (self.spent[function], Vec::new());
            let may_chain =
                !originals.policy.forces(function) && originals.graph.callees(function).contains(&function);
            let clones = if may_chain { limits::CHAINED_CLONES } else { limits::CLONES };
            for (id, stake) in wanted {
                if spent.admits(originals.policy, stake, clones) {
                    let (survey, measure) =
                        originals.trial(function, &candidates[id].entry, versions.base(function));
                    (spent.steps, spent.trials) = (spent.steps + survey.solution.steps, spent.trials + 1);
                    found.push((id, survey, measure));
                }
            }
            (function, spent, found)
        };
        let mut tried = Vec::new();
        for (function, spent, found) in
            originals.module.workers.map_sized(by_function.into_iter().collect(), size, || (), job)
        {
            self.spent[function] = spent;
            for (id, survey, measure) in found {
                let onward = self.onward_calls(draft, function, &survey);
                self.trials.insert(id, Trial { survey, onward });
                draft.candidates[id].measure.get_or_insert(measure);
                tried.push(id);
            }
        }
        tried
    }

    fn stake(&mut self, draft: &Draft<'_>, id: CandidateId) -> Stake {
        let (originals, candidate) = (draft.originals, &draft.candidates[id]);
        if originals.policy.forces(candidate.callee) {
            Stake::Much
        } else if originals.graph.is_for_errors(candidate.callee) {
            Stake::Nothing
        } else if candidate.entry.has_records()
            || candidate.entry.facts().any(|fact| is_callback(originals.model, fact))
        {
            Stake::Much
        } else {
            Stake::Time(self.demands.of_entry(originals.model, candidate.callee, &candidate.entry))
        }
    }

    fn onward_calls(&mut self, draft: &mut Draft<'_>, caller: GlobalId, survey: &Survey) -> Vec<Onward> {
        let mut onward = Vec::new();
        for call in survey.calls.iter().filter(|call| !call.entry.is_empty() && call.obstacle.is_none()) {
            // Under `force` no gain is needed, but a recursion must still be closed.
            if (!draft.originals.policy.force || call.callee == caller)
                && self.permission(draft, call.callee).is_ok()
            {
                let target = draft.candidates.intern(draft.originals, call.callee, &call.entry);
                let (inst, before) = (call.inst, self.written.get(&(caller, call.inst)).copied());
                if before != Some(target) || call.callee == caller {
                    onward.push(Onward { target, before, frequency: call.frequency.per_call, caller, inst });
                }
            }
        }
        onward
    }
}
