//! "What holds in this function, if it is called like this?"
//!
//! A query is pure: its solution follows from the function, its callees and the entry state, and never
//! from what else the module holds or what was asked before. So queries are solved in parallel.

use ahash::AHashMap;

use super::objects::{EntryState, MemoryModel, Summary};
use super::summaries::{Goal, Summaries};
use super::walk::Progress;
use super::{Fact, Program, QueryCache, Solution, is_callback};
use crate::ir::{GlobalId, InstId};

/// A solution, with what each of its calls passes that the callee reads.
#[derive(Debug)]
pub(crate) struct Solved {
    pub(crate) solution: Solution,
    /// One for each of the solution's calls. `None` if it passes no constant in memory.
    pub(crate) read: Vec<Option<EntryState>>,
}

/// Answers queries about a module that does not change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) model: MemoryModel<'a>,
    pub(crate) cache: &'a QueryCache,
}

impl<'a> Solver<'a> {
    pub(super) fn summaries(self, function: GlobalId) -> Summaries<'a> {
        Summaries::new(self, function, Goal::Solution)
    }

    pub(crate) fn solve(self, function: GlobalId, entry: &EntryState) -> Solution {
        self.summaries(function).solve_root(function, entry)
    }

    /// `results` are what some calls are known to return, as they go to clones.
    pub(crate) fn solve_with_calls(
        self,
        function: GlobalId,
        entry: &EntryState,
        results: &AHashMap<InstId, Fact>,
    ) -> Solved {
        let mut summaries = self.summaries(function);
        let solution = match results.is_empty() {
            true => summaries.solve_root(function, entry),
            false => {
                let mut progress = Progress::new(self.program, function, entry);
                // No other walk is open, so each summary that this one asks for is final.
                summaries.steps += progress.run(&mut summaries, function, entry, results);
                let result = progress.summary(self.model, entry).result();
                progress.into_solution(result, 0)
            }
        };
        summaries.with_reads(solution)
    }

    /// The entry state with only the fields that the function is seen to read, and leaves as they are.
    pub(crate) fn fields_read(self, function: GlobalId, entry: &EntryState) -> EntryState {
        self.summaries(function).fields_read(function, entry)
    }

    /// For a solution that some other driver has found for `function`.
    pub(crate) fn with_reads(self, function: GlobalId, solution: Solution) -> Solved {
        self.summaries(function).with_reads(solution)
    }
}

impl Summaries<'_> {
    fn with_reads(mut self, solution: Solution) -> Solved {
        let has_constant_field = |entry: &EntryState| {
            entry.has_records() || entry.fields.iter().any(|field| field.fact.exact().is_some())
        };
        let calls = solution.calls.iter();
        let read = calls
            .map(|call| has_constant_field(&call.entry).then(|| self.fields_read(call.callee, &call.entry)))
            .collect();
        Solved { solution: Solution { steps: self.steps, ..solution }, read }
    }

    fn fields_read(&mut self, function: GlobalId, entry: &EntryState) -> EntryState {
        let summary = self.settled(function, entry);
        // A callback is worth a clone, which should not go without its numbers because the caller's budget ran out.
        if self.find(function, entry).is_none() && entry.facts().any(|fact| is_callback(self.model, fact)) {
            let mut own = self.solver().summaries(function);
            let summary = own.settled(function, entry);
            return own.narrowed(function, entry, summary);
        }
        self.narrowed(function, entry, summary)
    }

    fn narrowed(&mut self, function: GlobalId, entry: &EntryState, mut summary: Summary) -> EntryState {
        // A clone does not know the state that the function advances, so more of it can run.
        let steady = entry.without_state(self.model, &summary);
        if steady != *entry {
            for read in self.settled(function, &steady).reads {
                summary.note(read);
            }
        }
        entry.narrowed(self.model, &summary)
    }
}
