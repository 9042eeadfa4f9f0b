//! The constant addresses at which each function loads or stores. They only decide what is guessed and inlined.

use std::cell::RefCell;

use ahash::{AHashMap, AHashSet};

use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Const, GlobalId, Inst, Op};
use crate::solver::Program;

#[derive(Debug, Default)]
pub(super) struct Accesses(RefCell<AHashMap<GlobalId, AHashSet<Const>>>);

impl Accesses {
    /// Whether a function, or a small one that it calls, loads or stores at the address.
    pub(super) fn includes(&self, program: &Program<'_>, function: GlobalId, address: Const) -> bool {
        self.0.borrow_mut().entry(function).or_insert_with(|| find(program, function)).contains(&address)
    }

    /// The same addresses, in no particular order.
    pub(super) fn of(&self, program: &Program<'_>, function: GlobalId) -> Vec<Const> {
        self.0
            .borrow_mut()
            .entry(function)
            .or_insert_with(|| find(program, function))
            .iter()
            .copied()
            .collect()
    }
}

fn find(program: &Program<'_>, function: GlobalId) -> AHashSet<Const> {
    let context = &program.module.context;
    let insts = |function, largest| {
        let body =
            program.module.bodies.get(function).filter(|_| program.structure(function).size <= largest);
        body.into_iter().flat_map(|body| body.insts().map(|(_, inst)| inst))
    };
    let address = |inst: &Inst| {
        let pointer = inst.operands.last().filter(|_| matches!(inst.op, Op::Load(_) | Op::Store(_)))?;
        let Folded::Value(address) = fold::canonical(context, pointer.as_const()?) else { return None };
        Some(address)
    };
    let (own, theirs) = (limits::SEARCHED_FOR_ACCESSES.get(), limits::OBJECT_HELPER.get());
    let callees: AHashSet<_> = insts(function, own).filter_map(|inst| inst.named_callee(context)).collect();
    insts(function, own)
        .chain(callees.into_iter().flat_map(|callee| insts(callee, theirs)))
        .filter_map(address)
        .collect()
}
