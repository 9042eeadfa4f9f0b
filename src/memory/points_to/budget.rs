//! How many steps the proof for one object may take.
//!
//! A proof has a few steps of its own, and borrows more from each function and variable that it enters. So
//! two objects compete only for code that both pass through, and all proofs together take linear time.

use ahash::AHashMap;

use super::graph::Key;
use super::nested;
use crate::cost::limits::{self, Limit};
use crate::ir::{GlobalId, Module};

pub(super) struct Budget<'a> {
    module: &'a Module,
    per_instruction: Limit,
    /// What is left to each global that has been entered. It is `None` while the current proof has it.
    balances: AHashMap<GlobalId, Option<u64>>,
    loans: Vec<(GlobalId, u64)>,
    borrowed: u64,
    spent: u64,
    is_exhausted: bool,
}

impl<'a> Budget<'a> {
    pub(super) fn new(module: &'a Module, per_instruction: Limit) -> Self {
        Self {
            module,
            per_instruction,
            balances: AHashMap::new(),
            loans: Vec::new(),
            borrowed: 0,
            spent: 0,
            is_exhausted: false,
        }
    }

    pub(super) fn enter(&mut self, global: GlobalId) {
        let opening = || Some(size(self.module, global) * self.per_instruction.get());
        if let Some(balance) = self.balances.entry(global).or_insert_with(opening).take() {
            self.loans.push((global, balance));
            self.borrowed += balance;
        }
    }

    pub(super) fn enter_owner_of(&mut self, node: Key) {
        if let Key::Local(global, _) | Key::Returned(global) | Key::Address(global) = node {
            self.enter(global);
        }
    }

    /// Returns false once the steps have run out. No later loan undoes that, so work may then be dropped.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.spent += steps as u64;
        self.is_exhausted |= self.spent
            > (limits::TABLE_PROOF_BASE.get() + self.borrowed).min(limits::TABLE_PROOF_STEPS.get());
        !self.is_exhausted
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// Ends a proof. The lenders share its cost by what they lent, and lose all if it ran out.
    pub(super) fn settle(&mut self) {
        let cost = if self.is_exhausted {
            self.borrowed
        } else {
            self.spent.saturating_sub(limits::TABLE_PROOF_BASE.get())
        };
        for (global, loan) in self.loans.drain(..) {
            let share = loan.saturating_mul(cost).div_ceil(self.borrowed.max(1));
            self.balances.insert(global, Some(loan.saturating_sub(share)));
        }
        (self.borrowed, self.spent, self.is_exhausted) = (0, 0, false);
    }
}

/// The instructions of a function, or the constants in a variable. Debug records do not count.
fn size(module: &Module, global: GlobalId) -> u64 {
    let context = &module.context;
    let count = match module.bodies.get(global) {
        Some(body) => body.insts().filter(|(_, inst)| !inst.is_debug()).count(),
        None => context[global].constants().flat_map(|constant| nested(context, constant)).count(),
    };
    count as u64
}
