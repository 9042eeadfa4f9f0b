//! Answers "what holds in this function, if it is called like this?", once for each question.
//!
//! The walk of a body asks about its callees in turn, and takes their summaries as the effects of its
//! calls. An answer is true of the original code, whether or not a clone is ever made.
//!
//! A question that is still open has the summary of a call that never ends. When a summary rises, those
//! that used it go on from there, and one that keeps rising is set to the worst. There are only so many
//! questions about each function, so this ends.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;

use super::allowance::{AccountId, Allowances, Detail, is_callback};
use super::calculator::Calculator;
use super::objects::{EntryState, MemoryModel, Summary};
use super::walk::{Progress, Solution};
use super::{Fact, Program};
use crate::ir::{GlobalId, Inst, InstId, Type};
use crate::support::Table;

/// Questions nest no deeper than this on the native stack. Deeper ones wait.
const MOST_NESTED: usize = 10;
const MOST_RISES: u8 = 24;

type QuestionId = usize;

#[derive(Debug)]
struct Question {
    function: GlobalId,
    entry: Rc<EntryState>,
    /// `None` for a trial, which the specializer limits itself.
    account: Option<(usize, AccountId)>,
    /// The join of what all runs of its walk have found.
    summary: Rc<Summary>,
    rises: u8,
    /// The questions, and the positions of their blocks, that have used the summary since it last rose.
    users: BTreeSet<(QuestionId, u32)>,
    /// Its own blocks that have used a summary which has risen since.
    stale: Vec<u32>,
    /// Between runs, until all questions have settled. Then a trial has its solution. Few others are ever asked for theirs.
    progress: Option<Box<Progress>>,
    solution: Option<Arc<Solution>>,
}

#[derive(Debug)]
pub(crate) struct Oracle<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) model: MemoryModel<'a>,
    pub(super) calculator: Calculator,
    questions: Vec<Question>,
    by_entry: Table<GlobalId, AHashMap<Rc<EntryState>, QuestionId>>,
    /// For the questions that walks ask, many of which are about a state that passes, and for the others.
    allowances: [Allowances; 2],
    /// The questions before this one have their answers.
    settled: QuestionId,
    /// The questions whose walks are under way, outermost first.
    open: Vec<QuestionId>,
    outdated: BTreeSet<QuestionId>,
    /// The steps that are left. Without any, no new question is taken.
    work: u64,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(program: &'a Program<'a>, model: MemoryModel<'a>, work: u64) -> Self {
        let by_entry = program.module.context.global_table(AHashMap::new());
        let (questions, allowances, settled, open, outdated) = Default::default();
        let calculator = Calculator::default();
        Self { program, model, calculator, questions, by_entry, allowances, settled, open, outdated, work }
    }

    /// `None` if the work has run out. An empty entry is always answered.
    pub(crate) fn solution(&mut self, function: GlobalId, entry: &EntryState) -> Option<Arc<Solution>> {
        let may_be_new = self.work > 0 || entry.is_empty();
        let id = self
            .find(function, entry)
            .or_else(|| may_be_new.then(|| self.ask(function, entry.clone(), None)))?;
        self.settle();
        if self.questions[id].solution.is_none() {
            self.questions[id].solution = Some(self.walk(function, entry, &AHashMap::new()));
        }
        self.questions[id].solution.clone()
    }

    /// The answer for code in which some calls are known to return `results`, as they go to clones.
    pub(crate) fn answer_with(
        &mut self,
        function: GlobalId,
        entry: &EntryState,
        results: &AHashMap<InstId, Fact>,
    ) -> Option<Arc<Solution>> {
        (self.work > 0).then(|| self.walk(function, entry, results))
    }

    fn walk(
        &mut self,
        function: GlobalId,
        entry: &EntryState,
        results: &AHashMap<InstId, Fact>,
    ) -> Arc<Solution> {
        let mut progress = Progress::new(self.program, function, entry);
        // No question is open, so each that this walk asks settles at once.
        let steps = progress.run(self, function, entry, results);
        self.buy_work(steps);
        self.settle();
        let result = progress.summary(entry).result();
        Arc::new(progress.into_solution(result))
    }

    /// The entry with only the places that the function is seen to read.
    pub(crate) fn reads(&mut self, function: GlobalId, entry: &EntryState) -> EntryState {
        let mut summary = self.settled_summary(function, entry);
        // A clone does not know the state that the function advances, so more of it can run.
        let steady = entry.without_state(self.model, &summary);
        if steady != *entry {
            self.settled_summary(function, &steady).reads.into_iter().for_each(|read| summary.note(read));
        }
        entry.narrowed(self.model, &summary)
    }

    fn settled_summary(&mut self, function: GlobalId, entry: &EntryState) -> Summary {
        let id = self.ask_within_allowance(function, entry);
        self.settle();
        id.map(|id| Summary::clone(&self.questions[id].summary)).unwrap_or_default()
    }

    /// Pays for other work from the same budget, if any is left.
    pub(crate) fn buy_work(&mut self, steps: u64) -> bool {
        self.work = self.work.saturating_sub(steps);
        self.work > 0
    }

    /// For a walk: what a call in the block at `position` does. `None` if the callee's body may not be
    /// relied on, or is not worth it.
    pub(super) fn summary(
        &mut self,
        callee: GlobalId,
        entry: &EntryState,
        call: &Inst,
        position: u32,
    ) -> Option<Rc<Summary>> {
        let is_news = !entry.is_empty() || call.operands[0].as_const().is_none();
        let for_result = || call.ty != Type::VOID && is_news && self.program.is_walked_for_result(callee);
        let is_worth_it = entry.objects > 0 || self.program.interests.constructs(callee) || for_result();
        if !is_worth_it || !self.model.evaluator.shares_result(callee) {
            return None;
        }
        let id = self.ask_within_allowance(callee, entry)?;
        if let Some(&user) = self.open.last().filter(|_| id >= self.settled) {
            self.questions[id].users.insert((user, position));
        }
        Some(self.questions[id].summary.clone())
    }

    fn find(&self, function: GlobalId, entry: &EntryState) -> Option<QuestionId> {
        self.by_entry[function].get(entry).copied()
    }

    /// The question for this entry, or for one with the same objects and fewer constants.
    fn ask_within_allowance(&mut self, function: GlobalId, entry: &EntryState) -> Option<QuestionId> {
        if let known @ Some(_) = self.find(function, entry) {
            return known;
        }
        let asker = usize::from(self.open.is_empty());
        let (account, detail) = self.allowances[asker].open(self.program, self.model, function, entry);
        let entry = match detail {
            Detail::Full => entry.clone(),
            Detail::Callbacks | Detail::Spent => {
                entry.with_constants(|_, _, fact| is_callback(self.model, fact))
            }
        };
        let may_be_new = self.work > 0 && detail != Detail::Spent;
        (detail != Detail::Full)
            .then(|| self.find(function, &entry))
            .flatten()
            .or_else(|| may_be_new.then(|| self.ask(function, entry, Some((asker, account)))))
    }

    fn ask(
        &mut self,
        function: GlobalId,
        entry: EntryState,
        account: Option<(usize, AccountId)>,
    ) -> QuestionId {
        let id = self.questions.len();
        let entry = Rc::new(entry);
        self.by_entry[function].insert(entry.clone(), id);
        let (summary, rises, users, stale, progress, solution) = Default::default();
        self.questions.push(Question {
            function,
            entry,
            account,
            summary,
            rises,
            users,
            stale,
            progress,
            solution,
        });
        self.outdated.insert(id);
        if self.open.len() < MOST_NESTED {
            self.catch_up(id);
        }
        id
    }

    /// Runs the outdated questions from `first` on, latest first, so that callees settle before callers.
    fn catch_up(&mut self, first: QuestionId) {
        while let Some(id) = self.outdated.last().copied().filter(|&id| id >= first) {
            self.outdated.remove(&id);
            let question = &mut self.questions[id];
            let (function, entry) = (question.function, question.entry.clone());
            let mut progress = question
                .progress
                .take()
                .unwrap_or_else(|| Box::new(Progress::new(self.program, function, &entry)));
            question.stale.drain(..).for_each(|position| progress.outdate(position));
            self.open.push(id);
            let steps = progress.run(self, function, &entry, &AHashMap::new());
            self.open.pop();
            self.buy_work(steps);
            self.questions[id]
                .account
                .into_iter()
                .for_each(|(asker, account)| self.allowances[asker].charge(account, steps));
            self.raise(id, &progress.summary(&entry));
            self.questions[id].progress = Some(progress);
        }
    }

    fn raise(&mut self, id: QuestionId, found: &Summary) {
        let question = &mut self.questions[id];
        if question.rises == MOST_RISES || !Rc::make_mut(&mut question.summary).join(self.model, found) {
            return;
        }
        question.rises += 1;
        if question.rises == MOST_RISES {
            let reads = question.summary.reads.clone();
            question.summary = Rc::new(Summary { reads, ..Summary::opaque(question.entry.objects) });
        }
        for (user, position) in std::mem::take(&mut question.users) {
            self.questions[user].stale.push(position);
            self.outdated.insert(user);
        }
    }

    /// Needs no question to be open. No later question can change an earlier one.
    fn settle(&mut self) {
        self.catch_up(0);
        for question in &mut self.questions[self.settled..] {
            question.solution = question
                .progress
                .take()
                .filter(|_| question.account.is_none())
                .map(|it| Arc::new(it.into_solution(question.summary.result())));
            question.users.clear();
        }
        self.settled = self.questions.len();
    }
}
