//! The summaries of the callees that one query needs, paid for from that query's budget.
//!
//! The walk of a body asks about its callees in turn, and takes their summaries as the effects of its
//! calls. A summary is true of the original code, whether or not a clone is ever made.
//!
//! The summary of each direct callee is a query of its own, which all who ask it share. It is paid for alike
//! whether or not it was cached, so the cache changes no result.
//!
//! So is that of a function further down that has few levels of calls below it. A query walks the others
//! itself, and so does a recursion. A walk has the summary of a call that
//! never ends while it is open. When a summary rises, the walks that used it go on from there, and one that
//! keeps rising is set to the worst. The budget admits only so many walks, so this ends.
//!
//! Start-up code is evaluated path by path instead, with all that it calls, in one query on fuel of its own.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;

use super::cache::{Evaluated, QueryCache, SharedSummary};
use super::calculator::Calculator;
use super::objects::{EntryState, LossKind, MemoryModel, Read, Summary};
use super::walk::{self, Progress};
use super::{Fact, Program, Solution, Solver, is_callback};
use crate::cost::limits::{self, Limit};
use crate::ir::{GlobalId, Inst, Type};

type WalkId = usize;

/// Why a call has no summary, so that only its attributes say what it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unsummarized {
    /// It gets no object, and nothing can be learnt of its result.
    NothingAtStake,
    /// The body that runs may be another one, or may not be looked into.
    NotExact,
    Limit(Limit),
}

/// What a query is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Solution,
    Summary,
    Evaluation,
}

/// What the walk of a callee may find. Each kind has its own budget, so that none starves another.
#[derive(Debug, Clone, Copy)]
enum Stake {
    Callbacks,
    /// The callee is so small that LLVM will inline it.
    Helpers,
    Constants,
    /// Only that an object does not escape, or what it is filled with.
    Effects,
}

impl Stake {
    fn budget(self) -> Limit {
        match self {
            Self::Callbacks => limits::STEPS_FOR_CALLBACKS,
            Self::Helpers => limits::STEPS_FOR_HELPERS,
            Self::Constants => limits::STEPS_FOR_CONSTANTS,
            Self::Effects => limits::STEPS_FOR_EFFECTS,
        }
    }
}

/// One function under one entry state.
#[derive(Debug)]
struct Walk {
    function: GlobalId,
    entry: Rc<EntryState>,
    /// `None` for the function that the query is about, which is always solved.
    stake: Option<Stake>,
    /// The join of what all its runs have found.
    summary: Arc<Summary>,
    /// The parts of that, if the call has been evaluated.
    outcomes: Vec<Arc<Summary>>,
    rises: u64,
    /// The walks, and the positions of their blocks, that have used the summary since it last rose.
    users: BTreeSet<(WalkId, u32)>,
    /// Its own blocks that have used a summary which has risen since.
    stale: Vec<u32>,
    /// Kept between runs.
    progress: Option<Box<Progress>>,
}

#[derive(Debug, Default)]
struct Callee {
    walks: AHashMap<Rc<EntryState>, WalkId>,
    steps: u64,
    /// The limit that its last evaluation has met. It is not evaluated again.
    unevaluated: Option<Limit>,
}

#[derive(Debug)]
pub(super) struct Summaries<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) model: MemoryModel<'a>,
    pub(super) calculator: Calculator,
    walks: Vec<Walk>,
    callees: AHashMap<GlobalId, Callee>,
    /// The walks that are under way, outermost first.
    open: Vec<WalkId>,
    outdated: BTreeSet<WalkId>,
    pub(super) steps: u64,
    /// The steps for each [`Stake`].
    spent: [u64; 4],
    /// The steps of evaluations, and how many are under way.
    burnt: u64,
    evaluating: u64,
    /// The size of the function that the query is about.
    root_size: u64,
    root_height: u64,
    cache: &'a QueryCache,
    goal: Goal,
}

impl<'a> Summaries<'a> {
    pub(super) fn new(Solver { program, model, cache }: Solver<'a>, root: GlobalId, goal: Goal) -> Self {
        let root_size = program.structure(root).size;
        let (calculator, walks, callees, open, outdated) = Default::default();
        Self {
            program,
            model,
            calculator,
            walks,
            callees,
            open,
            outdated,
            steps: 0,
            spent: [0; 4],
            burnt: 0,
            evaluating: 0,
            root_size,
            root_height: program.height(root),
            cache,
            goal,
        }
    }

    pub(super) fn solver(&self) -> Solver<'a> {
        Solver { program: self.program, model: self.model, cache: self.cache }
    }

    /// Solves the function that the query is about. A recursive call with the same entry state shares its walk.
    pub(super) fn solve_root(&mut self, function: GlobalId, entry: &EntryState) -> Solution {
        let id = self.start(function, entry.clone(), None);
        let Walk { summary, progress, .. } = &mut self.walks[id];
        progress
            .take()
            .expect("a walk that is not nested runs at once")
            .into_solution(summary.result(), self.steps)
    }

    /// Needs no walk to be open. It says nothing of the call if the budget has run out.
    pub(super) fn settled(&mut self, function: GlobalId, entry: &EntryState) -> Summary {
        let id = self.walk_within_budget(function, entry);
        id.map(|id| Summary::clone(&self.walks[id].summary))
            .unwrap_or_else(|_| Summary { reads: vec![Read::AnyFinal], ..Summary::default() })
    }

    /// For a walk: what a call in the block at `position` does.
    pub(super) fn of_call(
        &mut self,
        callee: GlobalId,
        entry: &EntryState,
        call: &Inst,
        position: u32,
        has_lasting_object: bool,
    ) -> Result<Arc<Summary>, Unsummarized> {
        let is_news = !entry.is_empty() || call.operands[0].as_const().is_none();
        let for_result =
            || call.ty != Type::VOID && is_news && self.program.is_walked_for_result(callee, entry);
        // A callee is walked for its summary, which says nothing of its own slots unless a constant passes through them.
        let for_objects = has_lasting_object
            || (entry.objects > 0 && (self.goal != Goal::Summary || self.may_carry(callee, entry)));
        if !(for_objects || self.program.interests.constructs(callee) || for_result()) {
            return Err(Unsummarized::NothingAtStake);
        } else if !self.model.evaluator.shares_result(callee) {
            return Err(Unsummarized::NotExact);
        }
        let evaluated = self
            .find(callee, entry)
            .map(Ok)
            .or_else(|| self.is_start_up(callee, entry).then(|| self.evaluate(callee, entry))?);
        let id = match evaluated {
            Some(Ok(id)) => id,
            _ => self.walk_within_budget(callee, entry).map_err(Unsummarized::Limit)?,
        };
        // The summary from another query never rises.
        let may_rise =
            self.walks[id].progress.is_some() || self.outdated.contains(&id) || self.open.contains(&id);
        if let Some(&user) = self.open.last().filter(|_| may_rise) {
            self.walks[id].users.insert((user, position));
        }
        let mut summary = self.walks[id].summary.clone();
        if let (Some(Err(limit)), true) = (evaluated, self.model.records_losses)
            && let Some(exit) = &mut Arc::make_mut(&mut summary).exit
        {
            exit.store.losses.reclassify(LossKind::WrittenAtUnknownOffset, LossKind::Limit(limit));
        }
        Ok(summary)
    }

    fn is_start_up(&self, function: GlobalId, entry: &EntryState) -> bool {
        match self.goal {
            Goal::Evaluation => self.open.is_empty(),
            Goal::Solution | Goal::Summary => self.program.is_start_up(function, entry),
        }
    }

    /// `None` if too little is known of the call.
    fn evaluate(&mut self, function: GlobalId, entry: &EntryState) -> Option<Result<WalkId, Limit>> {
        self.program.can_evaluate(function, entry).then_some(())?;
        if let Some(limit) = self.callees.get(&function).and_then(|callee| callee.unevaluated) {
            return Some(Err(limit));
        }
        let outcomes = match self.goal == Goal::Evaluation {
            true => self.evaluate_nested(function, entry),
            false => self.ask_for_evaluation(function, entry).map(|summary| vec![summary]),
        };
        self.callees.entry(function).or_default().unevaluated = outcomes.as_ref().err().copied();
        Some(outcomes.map(|outcomes| {
            let id = self.add(function, entry.clone(), None, self.any_of(&outcomes));
            self.walks[id].outcomes = outcomes;
            id
        }))
    }

    /// The constant that a call returns, if evaluating it shows one. It may have effects too. Needs no walk to be open.
    pub(super) fn constant_result(&mut self, function: GlobalId, entry: &EntryState) -> Option<Fact> {
        self.model.evaluator.shares_result(function).then_some(())?;
        let id = self.find(function, entry).or_else(|| self.evaluate(function, entry)?.ok())?;
        Some(self.walks[id].summary.result()).filter(|result| result.scalar().is_some())
    }

    /// The summaries of an evaluated call, of which one holds each time.
    pub(super) fn outcomes(&self, function: GlobalId, entry: &EntryState) -> &[Arc<Summary>] {
        self.find(function, entry).map_or(&[], |id| &self.walks[id].outcomes)
    }

    fn any_of(&self, outcomes: &[Arc<Summary>]) -> Arc<Summary> {
        outcomes[1..].iter().fold(outcomes[0].clone(), |mut all, outcome| {
            Arc::make_mut(&mut all).join(self.model, outcome);
            all
        })
    }

    fn evaluate_nested(
        &mut self,
        function: GlobalId,
        entry: &EntryState,
    ) -> Result<Vec<Arc<Summary>>, Limit> {
        if self.evaluating == limits::NESTED_START_UP.get() {
            return Err(limits::NESTED_START_UP);
        }
        self.burn(limits::STEPS_TO_START.get() + self.program.structure(function).size / 16)?;
        self.evaluating += 1;
        let outcomes = walk::evaluate(self, function, entry);
        self.evaluating -= 1;
        Ok(outcomes?.into_iter().map(Arc::new).collect())
    }

    fn ask_for_evaluation(&mut self, function: GlobalId, entry: &EntryState) -> Result<Arc<Summary>, Limit> {
        if self.burnt > limits::START_UP_OF_ONE_QUERY.for_size(self.root_size) {
            return Err(limits::START_UP_OF_ONE_QUERY);
        }
        let solver = self.solver();
        let Evaluated { summary, steps } = self.cache.start_up(function, entry, || {
            let mut query = Self::new(solver, function, Goal::Evaluation);
            let summary = query.evaluate_nested(function, entry).map(|outcomes| query.any_of(&outcomes));
            Evaluated { summary, steps: query.burnt + query.steps }
        });
        self.burnt += steps;
        summary
    }

    /// Takes steps from the fuel of an evaluation.
    #[inline]
    pub(super) fn burn(&mut self, steps: u64) -> Result<(), Limit> {
        self.burnt += steps;
        if self.burnt > limits::START_UP_STEPS.get() { Err(limits::START_UP_STEPS) } else { Ok(()) }
    }

    pub(super) fn find(&self, function: GlobalId, entry: &EntryState) -> Option<WalkId> {
        self.callees.get(&function)?.walks.get(entry).copied()
    }

    /// The walk for this entry state, or for one with the same objects and fewer constants.
    fn walk_within_budget(&mut self, function: GlobalId, entry: &EntryState) -> Result<WalkId, Limit> {
        if let Some(known) = self.find(function, entry) {
            return Ok(known);
        }
        let (model, size) = (self.model, self.program.structure(function).size);
        let spent = self.callees.get(&function).map_or(0, |callee| callee.steps);
        let entry = match spent < limits::STEPS_WITH_NUMBERS.for_size(size) {
            true => entry.clone(),
            false => entry.with_constants(|_, _, fact| is_callback(model, fact)),
        };
        if let Some(known) = self.find(function, &entry) {
            return Ok(known);
        }
        let stake = self.stake(function, &entry);
        if self.spent[stake as usize] + size > stake.budget().for_size(self.root_size) {
            return Err(stake.budget());
        }
        let is_recursive = self.open.iter().any(|&open| self.walks[open].function == function);
        let is_own_query = match self.goal {
            Goal::Solution => !is_recursive,
            Goal::Summary | Goal::Evaluation => self.program.height(function) < self.root_height,
        };
        Ok(if is_own_query {
            self.ask(function, entry, stake)
        } else {
            self.start(function, entry, Some(stake))
        })
    }

    /// Gets a summary from a query of its own.
    fn ask(&mut self, function: GlobalId, entry: EntryState, stake: Stake) -> WalkId {
        let solver = self.solver();
        let SharedSummary { summary, steps } = self.cache.summary(function, &entry, || {
            let mut query = Self::new(solver, function, Goal::Summary);
            let root = query.start(function, entry.clone(), None);
            SharedSummary { summary: query.walks[root].summary.clone(), steps: query.steps }
        });
        let id = self.add(function, entry, Some(stake), summary);
        self.charge(id, steps);
        self.callees.entry(function).or_default().steps += steps;
        id
    }

    fn add(
        &mut self,
        function: GlobalId,
        entry: EntryState,
        stake: Option<Stake>,
        summary: Arc<Summary>,
    ) -> WalkId {
        let (id, entry) = (self.walks.len(), Rc::new(entry));
        self.callees.entry(function).or_default().walks.insert(entry.clone(), id);
        let (outcomes, rises, users, stale, progress) = Default::default();
        self.walks.push(Walk { function, entry, stake, summary, outcomes, rises, users, stale, progress });
        id
    }

    fn may_carry(&self, function: GlobalId, entry: &EntryState) -> bool {
        matches!(self.stake(function, entry), Stake::Callbacks | Stake::Helpers)
    }

    fn stake(&self, function: GlobalId, entry: &EntryState) -> Stake {
        if entry.facts().any(|fact| is_callback(self.model, fact)) {
            Stake::Callbacks
        } else if self.program.structure(function).size <= limits::INLINED_SIZE.get() {
            Stake::Helpers
        } else if entry.has_constants() || self.program.interests.constructs(function) {
            Stake::Constants
        } else {
            Stake::Effects
        }
    }

    fn start(&mut self, function: GlobalId, entry: EntryState, stake: Option<Stake>) -> WalkId {
        let (id, size) =
            (self.add(function, entry, stake, Arc::default()), self.program.structure(function).size);
        self.outdated.insert(id);
        // Paid in advance, so that nested walks cannot all start before any is paid for.
        self.charge(id, size);
        if self.open.len() < limits::NESTED_WALKS.count() {
            self.catch_up(id);
        }
        id
    }

    /// Runs the outdated walks from `first` on, latest first, so that callees settle before callers.
    fn catch_up(&mut self, first: WalkId) {
        while let Some(id) = self.outdated.last().copied().filter(|&id| id >= first) {
            self.outdated.remove(&id);
            let walk = &mut self.walks[id];
            let (function, entry) = (walk.function, walk.entry.clone());
            let prepaid = if walk.progress.is_none() { self.program.structure(function).size } else { 0 };
            let mut progress = walk
                .progress
                .take()
                .unwrap_or_else(|| Box::new(Progress::new(self.program, function, &entry)));
            for position in walk.stale.drain(..) {
                progress.outdate(position);
            }
            self.open.push(id);
            let steps = limits::STEPS_TO_START.get() + progress.run(self, function, &entry, &AHashMap::new());
            self.open.pop();
            self.charge(id, steps.saturating_sub(prepaid));
            self.callees.entry(function).or_default().steps += steps;
            self.raise(id, progress.summary(self.model, &entry));
            self.walks[id].progress = Some(progress);
        }
    }

    fn charge(&mut self, id: WalkId, steps: u64) {
        self.steps += steps;
        if let Some(stake) = self.walks[id].stake {
            self.spent[stake as usize] += steps;
        }
    }

    fn raise(&mut self, id: WalkId, found: Summary) {
        let (walk, most_rises) = (&mut self.walks[id], limits::SUMMARY_RISES.get());
        if walk.rises == 0 && found != Summary::default() {
            *Arc::make_mut(&mut walk.summary) = found;
        } else if walk.rises == most_rises || !Arc::make_mut(&mut walk.summary).join(self.model, &found) {
            return;
        }
        walk.rises += 1;
        if walk.rises == most_rises {
            let reads = walk.summary.reads.clone();
            walk.summary = Arc::new(Summary { reads, ..Summary::opaque(walk.entry.objects) });
        }
        for (user, position) in std::mem::take(&mut walk.users) {
            self.walks[user].stale.push(position);
            self.outdated.insert(user);
        }
    }
}
