//! What the values of an interpreter were seen to do, and which of them therefore steer it.
//!
//! Nothing is concluded from this, so it may err either way.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexMap;

use super::graph::Point;
use super::steering::{Cell, Steering, Variable, Variables};
use crate::cost::limits;
use crate::ir::{Inst, IntOp, Op, Operator, Type, Value};
use crate::memory::Span;
use crate::solver::objects::Object;
use crate::solver::{Fact, Program};

/// How far the unfolded function has come: the place of a block, or of the outermost loop around it, in reverse postorder.
pub(super) type Phase = u32;

#[derive(Debug, Clone, Copy)]
pub(super) struct Lookup {
    pub(super) address: Variable,
    pub(super) object: Object,
    pub(super) phase: Phase,
}

/// A part of an object that a call has filled from constant data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Copied {
    pub(super) call: Variable,
    pub(super) object: Object,
    pub(super) span: Span,
}

/// What the runs of all nodes have shown, beyond what the bodies do.
#[derive(Debug, Default)]
pub(super) struct Trace {
    /// Where values have come from, through memory and inlined calls.
    sources: AHashMap<Variable, Variables>,
    /// The loads and calls that have read constant data.
    pub(super) fetches: Variables,
    /// The loads that have read a known field at a computed address. In an object that is not written from then on,
    /// that is a fetch too.
    pub(super) lookups: AHashMap<Variable, Lookup>,
    /// The latest phase in which each object is written.
    pub(super) changed: AHashMap<Object, Phase>,
    /// The phis and selects that pick among fetched values, for a callee that reads through the result.
    pub(super) choices: Variables,
    /// What a user says is the state.
    named: Variables,
    /// The conditions, callees and divisors that have been known.
    pub(super) deciders: Variables,
    /// The values that have been indices into memory that has a name.
    pub(super) indices: Variables,
    /// The places that have been loaded, with the type of that.
    pub(super) loaded: IndexMap<Cell, Type, ahash::RandomState>,
    /// The places that each loop has loaded outside its inner loops, by its header.
    pub(super) loaded_in: AHashSet<(Cell, Point)>,
    pub(super) written: AHashSet<Cell>,
    /// The places that have been written with more than one value, or with a computed one.
    pub(super) varying: AHashSet<Cell>,
    pub(super) first_stored: AHashMap<Cell, Fact>,
    /// The phis and selects that have picked one of several fields of an object.
    pub(super) selected: AHashSet<(Variable, Object)>,
    pub(super) copies: AHashSet<Copied>,
    /// The addresses that have been somewhere in constant data, with an offset that was not known.
    pub(super) in_data: Variables,
    /// The loads from those, and the callees among them.
    pub(super) lost_fetches: Variables,
    pub(super) lost_handlers: Variables,
    /// Whether what steers has been stored at a computed address, as a return address is.
    pub(super) has_stacked_state: bool,
}

impl Trace {
    pub(super) fn with_state(named: impl Iterator<Item = Variable>) -> Self {
        Self { named: named.collect(), ..Self::default() }
    }

    pub(super) fn flows(&mut self, from: Variable, to: Variable) {
        if !matches!(from, Variable::Value(_, Value::Const(_))) {
            self.sources.entry(to).or_default().insert(from);
        }
    }

    pub(super) fn steering(&self, program: &Program<'_>) -> Steering {
        let context = &program.module.context;
        let deciding = self.slice(program, self.deciders.iter().copied(), |_, _| true);
        let mut dispatching: Variables = self.fetches.intersection(&deciding).copied().collect();
        // Each handler has a fetch of its own, and that of a jump may never have been known.
        if !dispatching.is_empty() {
            dispatching.extend(&self.lost_handlers);
        }
        // A copy of constant data is a program even if the guest patches it.
        let is_settled = |lookup: &Lookup| {
            self.changed.get(&lookup.object).is_none_or(|&written| written < lookup.phase)
                || self.copies.iter().any(|copy| copy.object == lookup.object)
        };
        let lookups =
            self.lookups.iter().filter(|(load, lookup)| deciding.contains(load) && is_settled(lookup));
        // A condition has two values, and the branch or the fork on it keeps them apart.
        let is_address = |_, inst: Option<&Inst>| match inst.map(|it| (&it.op, it.ty, &it.operands[..])) {
            Some((_, Type::I1, _) | (Op::Pure(Operator::Int(IntOp::URem | IntOp::SRem)), ..)) => false,
            Some((Op::Pure(Operator::Int(IntOp::And)), _, &[_, Value::Const(mask)])) => context
                .constants
                .as_int(mask)
                .and_then(|it| it.to_u64())
                .is_none_or(|it| it >= limits::LEAST_ADDRESS_MASK.get()),
            _ => true,
        };
        let addresses = dispatching.iter().filter_map(|fetch| self.sources.get(fetch)).flatten();
        let addresses =
            addresses.chain(&self.named).copied().chain(lookups.clone().map(|(_, it)| it.address));
        let mut steering = self.slice(program, addresses, is_address);
        dispatching.extend(lookups.clone().map(|it| it.0));
        let programs: AHashSet<_> = lookups.map(|(_, it)| it.object).collect();
        steering.extend(&self.choices);
        dispatching.extend(self.choices.iter().chain(&self.named));
        let mut state = self.slice(program, self.indices.iter().copied(), is_address);
        state.extend(&steering);
        let places = self.loaded.iter().filter(|&(&place, _)| steering.contains(&Variable::Cell(place)));
        let places = places.filter(|it| it.0.object().is_none_or(|object| !programs.contains(&object)));
        let holders =
            places.clone().filter_map(|(place, _)| place.object()).chain(programs.iter().copied()).collect();
        // A pointer to a vtable tells no states apart, but only where it is still known from where it is not.
        let places =
            places.filter(|(place, _)| self.varying.contains(place) || matches!(place, Cell::Global(_)));
        let cells: Vec<_> = places.map(|(&place, &ty)| (place, ty)).collect();
        let holds_state = |object| cells.iter().any(|(cell, _)| cell.object() == Some(object));
        let selected: Variables =
            self.selected.iter().filter(|it| holds_state(it.1)).map(|it| it.0).collect();
        steering.extend(&selected);
        Steering {
            variables: steering,
            cells,
            selected,
            holders,
            guessed: state,
            programs,
            fetches: dispatching,
            tests_returns: false,
        }
    }

    /// What decides something without changing in a loop, such as the length of the program.
    pub(super) fn invariants(&self, program: &Program<'_>) -> Variables {
        self.slice(program, self.deciders.iter().copied(), |variable, inst| match variable {
            Variable::Cell(place) => !self.written.contains(&place),
            Variable::Value(function, Value::Inst(id)) if inst.is_some_and(Inst::is_phi) => {
                let structure = program.structure(function);
                let block = structure.uses.block_of(id);
                structure.loops.innermost(block) != Some(block)
            }
            Variable::Value(..) => true,
        })
    }

    /// All that leads to `ends` through variables that `passes` accepts.
    fn slice(
        &self,
        program: &Program<'_>,
        ends: impl Iterator<Item = Variable>,
        passes: impl Fn(Variable, Option<&Inst>) -> bool,
    ) -> Variables {
        let (mut found, mut pending) = (Variables::new(), Vec::from_iter(ends));
        while let Some(variable) = pending.pop() {
            let inst = match variable {
                Variable::Value(_, Value::Const(_) | Value::Block(_)) => continue,
                Variable::Value(function, Value::Inst(id)) => {
                    Some((function, &program.module.bodies[function][id]))
                }
                _ => None,
            };
            if passes(variable, inst.map(|it| it.1)) && found.insert(variable) {
                pending.extend(self.sources.get(&variable).into_iter().flatten());
                if let Some((function, inst)) = inst.filter(|it| matches!(it.1.op, Op::Pure(_) | Op::Phi)) {
                    pending.extend(inst.operands.iter().map(|&operand| Variable::Value(function, operand)));
                }
            }
        }
        found
    }
}
