//! How much work the questions about one function may take, before they are asked with fewer constants.
//!
//! Numbers are many and seldom matter. Callbacks are few and do, so each set of them has its own account.

use ahash::AHashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{EntryState, Fact, MemoryModel, Program};
use crate::ir::{Const, ConstKind, Context, GlobalId};

/// The steps for questions in full, as a multiple of the function's size and besides. Each is a range for [`Ease`].
const FULL: [[u64; 2]; 2] = [[0, 3], [1, 400]];
/// The same, for all questions.
const ANY: [[u64; 2]; 2] = [[1, 6], [60, 1000]];
/// Where there are callbacks, which are lost if the account runs out, it is this many times the most.
const CALLBACK_FACTOR: [u64; 2] = [2, 6];
/// A larger function is not walked only to learn that it leaves an object alone, if nothing is known of that.
const LARGEST_FOR_EFFECTS: [u64; 2] = [60, 20_000];
/// A module of this size has all that the ranges allow.
const LARGEST_AT_EASE: u64 = 4_000;
/// What a question costs besides its steps.
const FEE: u64 = 10;
/// The sets of callbacks that have an account of their own, for one function. The rest share one.
const MOST_ACCOUNTS: usize = 32;
/// How far into a variable's initializer an address is looked for.
const MOST_PARTS: usize = 32;

/// How freely work is spent on numbers. A small module is done in a moment either way, while in a large one
/// nearly all such work finds nothing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ease {
    module_size: u64,
}

impl Ease {
    pub(crate) fn new(module_size: u64) -> Self {
        Self { module_size: module_size.max(LARGEST_AT_EASE) }
    }

    pub(crate) fn between(self, [least, most]: [u64; 2]) -> u64 {
        least + (most - least) * LARGEST_AT_EASE.pow(2) / self.module_size.saturating_pow(2)
    }
}

pub(super) type AccountId = usize;

/// What a new question may say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    Callbacks,
    Spent,
}

#[derive(Debug, Default)]
pub(super) struct Allowances {
    accounts: AHashMap<GlobalId, AHashMap<SmallVec<[Fact; 2]>, AccountId>>,
    spent: Vec<u64>,
}

impl Allowances {
    /// The account that a new question would go on.
    pub(super) fn open(
        &mut self,
        program: &Program<'_>,
        model: MemoryModel<'_>,
        function: GlobalId,
        entry: &EntryState,
    ) -> (AccountId, Detail) {
        let accounts = self.accounts.entry(function).or_default();
        let mut callbacks: SmallVec<_> =
            entry.facts().filter(|&fact| is_callback(model, fact)).dedup().collect();
        if accounts.len() >= MOST_ACCOUNTS && !accounts.contains_key(&callbacks) {
            callbacks.clear();
        }
        let (has_callbacks, ease, size) =
            (!callbacks.is_empty(), program.ease, program.structure(function).size);
        let account = *accounts.entry(callbacks).or_insert_with(|| {
            self.spent.push(0);
            self.spent.len() - 1
        });
        let is_within = |[factor, besides]: [[u64; 2]; 2]| {
            self.spent[account]
                < match has_callbacks {
                    true => ease.between(CALLBACK_FACTOR) * (factor[1] * size + besides[1]),
                    false => ease.between(factor) * size + ease.between(besides),
                }
        };
        let is_vain = size > ease.between(LARGEST_FOR_EFFECTS)
            && !entry.has_constants()
            && !program.interests.constructs(function);
        let detail = match (is_within(FULL), is_within(ANY)) {
            _ if is_vain => Detail::Spent,
            (true, _) => Detail::Full,
            (false, true) => Detail::Callbacks,
            (false, false) => Detail::Spent,
        };
        (account, detail)
    }

    pub(super) fn charge(&mut self, account: AccountId, steps: u64) {
        self.spent[account] += steps + FEE;
    }
}

/// Whether a fact holds the address of a function, or of a table with addresses in it.
pub(crate) fn is_callback(model: MemoryModel<'_>, fact: Fact) -> bool {
    let (context, lattice) = (model.evaluator.context, model.evaluator.lattice);
    if fact.exact().map_or(!matches!(fact, Fact::Members(_)), |it| context.constants.as_int(it).is_some()) {
        return false;
    }
    let leads_to_code = |global: GlobalId| match context[global].as_variable() {
        Some(variable) => {
            variable.constant && variable.initializer.and_then(|it| first_global(context, it)).is_some()
        }
        None => true,
    };
    fact.exact().and_then(|it| first_global(context, it)).is_some_and(leads_to_code)
        || lattice.members(fact).iter().any(|&member| is_callback(model, member))
}

fn first_global(context: &Context, constant: Const) -> Option<GlobalId> {
    let mut pending: SmallVec<[Const; 8]> = smallvec::smallvec![constant];
    for _ in 0..MOST_PARTS {
        let next = pending.pop()?;
        match context.constants.kind(next) {
            &ConstKind::Global(global) => return Some(global),
            _ => pending.extend(context.constants.parts(next).iter().take(MOST_PARTS).rev().copied()),
        }
    }
    None
}
