//! How much work the questions about one function may take, before they are asked with fewer constants.
//!
//! Numbers are many and seldom matter. Callbacks are few and do, so each set of them has its own account.

use ahash::AHashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Entry, Fact, Program, Tools};
use crate::ir::{Const, ConstKind, Context, GlobalId};

/// The steps for questions in full, as a multiple of the function's size and besides.
const FULL: (u64, u64) = (3, 400);
/// The same, for all questions.
const ANY: (u64, u64) = (6, 1000);
/// How many times as much is allowed where there are callbacks, which are lost if the account runs out.
const CALLBACK_FACTOR: u64 = 6;
/// What a question costs besides its steps.
const FEE: u64 = 10;
/// The sets of callbacks that have an account of their own, for one function. The rest share one.
const MOST_ACCOUNTS: usize = 32;
/// How far into a variable's initializer an address is looked for.
const MOST_PARTS: usize = 32;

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
        tools: Tools<'_>,
        function: GlobalId,
        entry: &Entry,
    ) -> (AccountId, Detail) {
        let accounts = self.accounts.entry(function).or_default();
        let facts =
            entry.params.iter().map(|&(_, fact)| fact).chain(entry.fields.iter().map(|field| field.fact));
        let mut callbacks: SmallVec<_> = facts.filter(|&fact| is_callback(tools, fact)).dedup().collect();
        if accounts.len() >= MOST_ACCOUNTS && !accounts.contains_key(&callbacks) {
            callbacks.clear();
        }
        let scale = if callbacks.is_empty() { 1 } else { CALLBACK_FACTOR };
        let account = *accounts.entry(callbacks).or_insert_with(|| {
            self.spent.push(0);
            self.spent.len() - 1
        });
        let is_within = |(factor, besides)| {
            self.spent[account] < scale * (factor * program.structure(function).size + besides)
        };
        (
            account,
            if is_within(FULL) {
                Detail::Full
            } else if is_within(ANY) {
                Detail::Callbacks
            } else {
                Detail::Spent
            },
        )
    }

    pub(super) fn charge(&mut self, account: AccountId, steps: u64) {
        self.spent[account] += steps + FEE;
    }
}

/// Whether a fact holds the address of a function, or of a table with addresses in it.
pub(super) fn is_callback(tools: Tools<'_>, fact: Fact) -> bool {
    let (context, lattice) = (tools.evaluator.context, tools.evaluator.lattice);
    let leads_to_code = |global: GlobalId| match context[global].as_variable() {
        Some(variable) => {
            variable.constant && variable.initializer.and_then(|it| first_global(context, it)).is_some()
        }
        None => true,
    };
    fact.exact().and_then(|it| first_global(context, it)).is_some_and(leads_to_code)
        || lattice.members(fact).iter().any(|&member| is_callback(tools, member))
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
