//! "What holds in this function, if it is called like this?"
//!
//! A query is pure: its solution follows from the function, its callees and the entry state, and never
//! from what else the module holds or what was asked before. So queries are cached, and solved in parallel.

use ahash::AHashMap;

use super::objects::{EntryState, MemoryModel};
use super::summaries::Summaries;
use super::walk::Progress;
use super::{Fact, Program, Solution};
use crate::ir::{GlobalId, InstId};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub(crate) function: GlobalId,
    pub(crate) entry: EntryState,
}

/// Answers queries about a module that does not change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) model: MemoryModel<'a>,
}

impl<'a> Solver<'a> {
    pub(super) fn summaries(self, function: GlobalId) -> Summaries<'a> {
        Summaries::new(self.program, self.model, self.program.structure(function).size)
    }

    pub(crate) fn solve(self, function: GlobalId, entry: &EntryState) -> Solution {
        self.summaries(function).solve_root(function, entry)
    }

    /// The solution for code in which some calls are known to return `results`, as they go to clones.
    pub(crate) fn solve_with(
        self,
        function: GlobalId,
        entry: &EntryState,
        results: &AHashMap<InstId, Fact>,
    ) -> Solution {
        let (mut summaries, mut progress) =
            (self.summaries(function), Progress::new(self.program, function, entry));
        // No other walk is open, so each summary that this one asks for is final.
        let steps = progress.run(&mut summaries, function, entry, results);
        let summary = progress.summary(entry);
        progress.into_solution(summary, steps + summaries.steps)
    }

    /// The entry state with only the fields that the function is seen to read.
    pub(crate) fn fields_read(self, function: GlobalId, entry: &EntryState) -> EntryState {
        let mut summary = self.solve(function, entry).summary;
        // A clone does not know the state that the function advances, so more of it can run.
        let steady = entry.without_state(self.model, &summary);
        if steady != *entry {
            for read in self.solve(function, &steady).summary.reads {
                summary.note(read);
            }
        }
        entry.narrowed(self.model, &summary)
    }
}
