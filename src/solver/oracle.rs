//! Answers "what holds in this function, if it is called like this?", once for each question.
//!
//! The walk of a body asks about its callees in turn, and takes their summaries as the effects of its
//! calls. An answer is true of the original code, whether or not a clone is ever made.
//!
//! A question that is still open has the summary of a call that never ends. When a summary rises, those
//! that used it are walked again, and one that keeps rising is set to the worst. There are only so many
//! questions about each function, so this ends.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;

use super::memory::{Entry, Summary, Tools};
use super::walk::{Answer, Walk};
use super::{Fact, Program};
use crate::fold;
use crate::ir::{GlobalId, Inst, InstId, Type};
use crate::support::Table;

/// Questions nest no deeper than this on the native stack. Deeper ones wait.
const MOST_NESTED: usize = 10;
const MOST_RISES: u8 = 12;
/// A question that has been walked this often waits until the others have settled, since a body with many
/// callees would otherwise be walked again for each of them.
const PROMPT_WALKS: u8 = 4;
/// The last walk of a question uses no summaries, so nothing can outdate it.
const MOST_WALKS: u8 = 32;
/// How deep a recursion is followed while its constants change.
const LONGEST_CHAIN: usize = 20;
/// How far back a question is searched for a recursion.
const MOST_ANCESTORS: usize = 64;
/// After this many questions from walks about one function, numbers are left out of further ones.
/// After twice as many all constants are, and after three times as many none is answered.
const QUESTIONS_EACH: u32 = 96;
/// A larger callee is not walked only to learn its result.
const LARGEST_FOR_RESULT: u64 = 200;

type QuestionId = usize;

#[derive(Debug)]
struct Question {
    function: GlobalId,
    entry: Entry,
    /// The join of the summaries of all its walks.
    summary: Rc<Summary>,
    answer: Option<Arc<Answer>>,
    /// The question whose walk first asked it.
    parent: Option<QuestionId>,
    users: BTreeSet<QuestionId>,
    rises: u8,
    walks: u8,
}

#[derive(Debug)]
pub(crate) struct Oracle<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) tools: Tools<'a>,
    questions: Vec<Question>,
    by_entry: AHashMap<(GlobalId, Entry), QuestionId>,
    counts: Table<GlobalId, u32>,
    /// The questions whose walks are under way, outermost first.
    open: Vec<QuestionId>,
    outdated: BTreeSet<QuestionId>,
    /// The steps that are left. Without any, no new question is taken.
    work: u64,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(program: &'a Program<'a>, tools: Tools<'a>, work: u64) -> Self {
        let counts = program.module.context.global_table(0);
        let (questions, by_entry, open, outdated) = Default::default();
        Self { program, tools, questions, by_entry, counts, open, outdated, work }
    }

    /// `None` if the work has run out. An empty entry is always answered.
    pub(crate) fn answer(&mut self, function: GlobalId, entry: &Entry) -> Option<Arc<Answer>> {
        let id = self.ask(function, entry, self.work > 0 || entry.is_empty())?;
        self.catch_up(0);
        self.questions[id].answer.clone()
    }

    /// The answer for code in which some calls are known to return `results`, as they go to clones.
    pub(crate) fn answer_with(
        &mut self,
        function: GlobalId,
        entry: &Entry,
        results: &AHashMap<InstId, Fact>,
    ) -> Option<Arc<Answer>> {
        while self.work > 0 {
            let answer = self.walk(function, entry, results);
            if self.outdated.is_empty() {
                return Some(Arc::new(answer));
            }
            self.catch_up(0);
        }
        None
    }

    /// The entry with only the places that the function is seen to read.
    pub(crate) fn reads(&mut self, function: GlobalId, entry: &Entry) -> Entry {
        let mut summary = self.settled_summary(function, entry);
        // A clone does not know the state that the function advances, so more of it can run.
        let steady = entry.without_state(self.tools, &summary);
        if steady != *entry {
            self.settled_summary(function, &steady).reads.into_iter().for_each(|read| summary.note(read));
        }
        entry.narrowed(self.tools, &summary)
    }

    fn settled_summary(&mut self, function: GlobalId, entry: &Entry) -> Summary {
        let id = self.ask(function, entry, self.work > 0 && self.counts[function] < 3 * QUESTIONS_EACH);
        self.catch_up(0);
        id.map(|id| Summary::clone(&self.questions[id].summary)).unwrap_or_default()
    }

    /// Pays for other work from the same budget, if any is left.
    pub(crate) fn buy_work(&mut self, steps: u64) -> bool {
        self.work = self.work.saturating_sub(steps);
        self.work > 0
    }

    /// For a walk: what a call does. `None` if the callee's body may not be relied on, or is not worth it.
    pub(super) fn summary(&mut self, callee: GlobalId, entry: &Entry, call: &Inst) -> Option<Rc<Summary>> {
        let is_news = !entry.is_empty() || call.operands[0].as_const().is_none();
        let for_result =
            || call.ty != Type::VOID && is_news && self.program.structure(callee).size <= LARGEST_FOR_RESULT;
        let is_worth_it = entry.objects > 0 || self.program.interests.constructs(callee) || for_result();
        let user = self.open.last().copied();
        let is_last_walk = user.is_some_and(|user| self.questions[user].walks == MOST_WALKS);
        if !is_worth_it || is_last_walk || !self.tools.evaluator.shares_result(callee) {
            return None;
        }
        let id = self.ask(callee, entry, false).or_else(|| {
            let may_be_new = self.work > 0 && self.counts[callee] < 3 * QUESTIONS_EACH;
            self.ask(callee, &self.generalized(callee, entry), may_be_new)
        })?;
        self.questions[id].users.extend(user);
        Some(self.questions[id].summary.clone())
    }

    /// The entry with fewer constants, if the function has been asked about too much.
    fn generalized(&self, function: GlobalId, entry: &Entry) -> Entry {
        let context = self.tools.evaluator.context;
        let ancestors = std::iter::successors(self.open.last().copied(), |&id| self.questions[id].parent);
        let same =
            ancestors.take(MOST_ANCESTORS).map(|id| &self.questions[id]).filter(|it| it.function == function);
        let is_crowded = self.counts[function] >= QUESTIONS_EACH;
        match same.clone().next() {
            _ if self.counts[function] >= 2 * QUESTIONS_EACH => entry.with_constants(|_, _, _| false),
            Some(outer) if is_crowded || same.count() >= LONGEST_CHAIN => {
                entry.with_constants(|field, at, fact| match field {
                    Some(field) => outer.entry.fields.contains(field),
                    None => outer.entry.params.contains(&(at, fact)),
                })
            }
            None if is_crowded => entry
                .with_constants(|_, _, fact| fact.exact().is_none_or(|it| fold::holds_address(context, it))),
            _ => entry.clone(),
        }
    }

    fn ask(&mut self, function: GlobalId, entry: &Entry, may_be_new: bool) -> Option<QuestionId> {
        let key = (function, entry.clone());
        if let known @ Some(_) = self.by_entry.get(&key).copied() {
            return known;
        }
        let id = may_be_new.then_some(self.questions.len())?;
        let (summary, answer, users, rises, walks) = Default::default();
        self.questions.push(Question {
            function,
            entry: entry.clone(),
            summary,
            answer,
            parent: self.open.last().copied(),
            users,
            rises,
            walks,
        });
        self.by_entry.insert(key, id);
        self.counts[function] += u32::from(!self.open.is_empty());
        self.outdated.insert(id);
        if self.open.len() < MOST_NESTED {
            self.catch_up(id);
        }
        Some(id)
    }

    /// Walks the outdated questions from `first` on, latest first, so that callees settle before callers.
    fn catch_up(&mut self, first: QuestionId) {
        let mut waiting = BTreeSet::new();
        loop {
            while let Some(id) = self.outdated.last().copied().filter(|&id| id >= first) {
                self.outdated.remove(&id);
                match self.questions[id].walks {
                    ..PROMPT_WALKS => self.update(id),
                    MOST_WALKS => {}
                    _ => _ = waiting.insert(id),
                }
            }
            if waiting.is_empty() {
                return;
            }
            for id in std::mem::take(&mut waiting).into_iter().rev() {
                self.outdated.remove(&id);
                self.update(id);
            }
        }
    }

    /// Walks a question, and outdates its users if its summary rises.
    fn update(&mut self, id: QuestionId) {
        self.questions[id].walks += 1;
        let (function, entry) = (self.questions[id].function, self.questions[id].entry.clone());
        self.open.push(id);
        let mut answer = self.walk(function, &entry, &AHashMap::new());
        self.open.pop();
        let question = &mut self.questions[id];
        if question.rises < MOST_RISES
            && Rc::make_mut(&mut question.summary).join(self.tools, &answer.summary)
        {
            question.rises += 1;
            if question.rises == MOST_RISES {
                let reads = question.summary.reads.clone();
                question.summary = Rc::new(Summary { reads, ..Summary::opaque(entry.objects) });
            }
            self.outdated.append(&mut question.users);
        }
        answer.summary = Summary::clone(&question.summary);
        question.answer = Some(Arc::new(answer));
    }

    fn walk(&mut self, function: GlobalId, entry: &Entry, results: &AHashMap<InstId, Fact>) -> Answer {
        let (answer, steps) = Walk::solve(self, function, entry, results);
        self.work = self.work.saturating_sub(steps);
        answer
    }
}
