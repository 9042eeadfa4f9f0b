//! What a constant for a parameter could save in one call, there and in the functions that it is passed to.
//!
//! This is a quick estimate, made without solving. It chooses the calls to split, and how much work the
//! trials of a function may take. Only a trial judges a constant.

use std::rc::Rc;

use ahash::AHashMap;
use indexmap::{IndexMap, IndexSet};

use super::{Policy, legality};
use crate::analysis::{References, fits_callee};
use crate::cost::{Estimates, limits, prices};
use crate::ir::{GlobalId, Inst, InstId, Op, Operator, Value};
use crate::profile::has_length;
use crate::solver::{EntryState, MemoryModel};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Parameter {
    pub(super) function: GlobalId,
    pub(super) position: usize,
}

/// What becomes known along with a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Known {
    Value,
    /// What it points to is known too.
    Contents,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Demand {
    pub(super) saved: f64,
    /// The same, if the loops and the copies that it bounds turn out short.
    pub(super) saved_in_loops: f64,
    /// How many indirect calls become direct.
    pub(super) calls: f64,
    /// One of those, and the function that holds it.
    pub(super) call: Option<(GlobalId, InstId)>,
}

impl Demand {
    fn add(&mut self, other: Self, times: f64) {
        self.saved += times * other.saved;
        self.saved_in_loops += times * other.saved_in_loops;
        self.calls += times * other.calls;
        self.call = self.call.or(other.call);
    }
}

/// What one function does with a parameter.
#[derive(Debug, Default)]
struct Local {
    demand: Demand,
    /// Where the value is passed, and how often.
    passed: Vec<(Parameter, f64)>,
    /// The instructions that gain, and the calls that pass it on.
    users: Vec<(InstId, Option<Parameter>)>,
}

#[derive(Debug)]
pub(super) struct Demands<'a> {
    estimates: Estimates<'a>,
    references: &'a References,
    policy: &'a Policy,
    clonable: AHashMap<GlobalId, bool>,
    locals: AHashMap<(Parameter, Known), Rc<Local>>,
    totals: AHashMap<(Parameter, Known), Demand>,
}

type OrderedMap<K, V> = IndexMap<K, V, ahash::RandomState>;

impl<'a> Demands<'a> {
    pub(super) fn new(estimates: Estimates<'a>, references: &'a References, policy: &'a Policy) -> Self {
        let (clonable, locals, totals) = Default::default();
        Self { estimates, references, policy, clonable, locals, totals }
    }

    /// The most that all of a signature could save.
    pub(super) fn of_entry(&mut self, model: MemoryModel<'_>, function: GlobalId, entry: &EntryState) -> f64 {
        let saved = entry.params.iter().map(|&(position, fact)| {
            let known = if fact.pointer().is_some() || model.evaluator.is_data(fact) {
                Known::Contents
            } else {
                Known::Value
            };
            let demand = self.of(Parameter { function, position: position as usize }, known);
            demand.saved + demand.saved_in_loops
        });
        saved.sum()
    }

    pub(super) fn of(&mut self, root: Parameter, known: Known) -> Demand {
        if let Some(&total) = self.totals.get(&(root, known)) {
            return total;
        }
        let (mut once, mut recurs, most) = (Demand::default(), false, limits::DEMAND_PARAMETERS.count());
        let (mut reached, mut next) = (OrderedMap::from_iter([(root, 1.0)]), 0);
        while let Some((&parameter, &times)) = reached.get_index(next).filter(|_| next < most) {
            next += 1;
            let local = self.local(parameter, known);
            once.add(local.demand, times);
            for &(onward, each) in local.passed.iter().take(most) {
                recurs |= onward == parameter || onward == root;
                *reached.entry(onward).or_default() += times * each;
            }
        }
        let mut total = Demand::default();
        total.add(once, if recurs { limits::GUESSED_TRIPS.real() } else { 1.0 });
        self.totals.insert((root, known), total);
        total
    }

    /// For any value of a function, with the instructions there that gain.
    pub(super) fn of_value(
        &mut self,
        function: GlobalId,
        value: Value,
        known: Known,
    ) -> (Demand, Vec<InstId>) {
        let Local { mut demand, passed, mut users } = self.follow(function, value, known);
        for (parameter, times) in passed {
            demand.add(self.of(parameter, known), times);
        }
        let mut gains =
            |onward| Some(self.of(onward, known)).is_some_and(|it| it.saved + it.saved_in_loops > 0.0);
        users.retain(|&(_, onward)| onward.is_none_or(&mut gains));
        (demand, users.into_iter().map(|(user, _)| user).collect())
    }

    fn local(&mut self, parameter: Parameter, known: Known) -> Rc<Local> {
        if !self.locals.contains_key(&(parameter, known)) {
            let local = if self.may_clone(parameter.function) {
                self.follow(parameter.function, Value::Param(parameter.position as u32), known)
            } else {
                Local::default()
            };
            self.locals.insert((parameter, known), Rc::new(local));
        }
        self.locals[&(parameter, known)].clone()
    }

    fn may_clone(&mut self, function: GlobalId) -> bool {
        let is_clonable =
            || legality::permission(self.estimates.module, self.references, self.policy, function).is_ok();
        *self.clonable.entry(function).or_insert_with(is_clonable)
    }

    fn follow(&self, function: GlobalId, root: Value, known: Known) -> Local {
        let (module, structure) = (self.estimates.module, self.estimates.structure(function));
        let (context, body, uses) = (&module.context, &module.bodies[function], &structure.uses);
        let (frequencies, Local { mut demand, mut passed, mut users }) =
            (&self.estimates.of(function).frequencies, Local::default());
        let is_followed = |call: &Inst, callee| {
            module.bodies.get(callee).is_some_and(|body| body.params().len() == call.args().len())
                && fits_callee(context, call, callee)
        };
        let (mut values, mut next) = (IndexSet::<_, ahash::RandomState>::from_iter([root]), 0);
        while let Some(&value) = values.get_index(next).filter(|_| next < limits::DEMAND_VALUES.count()) {
            next += 1;
            for used in uses.of(value) {
                let (inst, block) = (&body[used.user], uses.block_of(used.user));
                let (frequency, position) = (frequencies.of(block).per_call, used.position as usize);
                let before = (demand.saved + demand.saved_in_loops, passed.len());
                match inst.op {
                    Op::Call(_) if position == 0 => {
                        let saved = prices::INDIRECTION + prices::CALL + prices::INLINING;
                        demand.add(
                            Demand {
                                saved,
                                saved_in_loops: 0.0,
                                calls: 1.0,
                                call: Some((function, used.user)),
                            },
                            frequency,
                        );
                    }
                    Op::Call(_)
                        if position == 3
                            && inst
                                .named_callee(context)
                                .is_some_and(|it| has_length(context.name_of(it))) =>
                    {
                        demand.saved_in_loops += prices::LIBRARY_CALL * frequency
                    }
                    Op::Call(_) if position <= inst.args().len() => {
                        let callee = inst.named_callee(context).filter(|&callee| is_followed(inst, callee));
                        passed.extend(
                            callee
                                .map(|function| (Parameter { function, position: position - 1 }, frequency)),
                        );
                    }
                    Op::CondBr | Op::Switch => demand.saved += prices::BRANCH * frequency,
                    Op::Pure(Operator::Int(op)) if op.is_division() && position == 1 => {
                        demand.saved += prices::DIVISION * frequency
                    }
                    Op::Pure(_)
                        if inst
                            .operands
                            .iter()
                            .all(|operand| operand.as_const().is_some() || values.contains(operand)) =>
                    {
                        values.insert(Value::Inst(used.user));
                    }
                    Op::Pure(Operator::ICmp(_)) if !structure.runs_once(block) => {
                        demand.saved_in_loops += prices::LOOP_TRIP * frequency
                    }
                    Op::Load(_) if known == Known::Contents => _ = values.insert(Value::Inst(used.user)),
                    _ => {}
                }
                if before != (demand.saved + demand.saved_in_loops, passed.len()) {
                    users.push((used.user, passed.get(before.1).map(|&(onward, _)| onward)));
                }
            }
        }
        Local { demand, passed, users }
    }
}
