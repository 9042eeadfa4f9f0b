//! What a constant for a parameter would settle in one call, there and in the functions it is passed to.
//!
//! This only chooses the calls to split. The specializer then judges each constant for itself.

use std::rc::Rc;

use ahash::AHashMap;
use indexmap::{IndexMap, IndexSet};

use super::survey::{Site, Survey};
use crate::analysis::{RECURSION, fits_callee};
use crate::ir::{AttrKind, GlobalId, Op, Operator, Value};
use crate::specialize::{self, Directive, Policy};

/// The time saved, in instructions, by knowing each of these.
const CALLEE: f64 = 30.0;
const DIVISOR: f64 = 15.0;
const BRANCH: f64 = 2.0;
/// How many values in one function, and how many parameters, are followed.
const MOST_VALUES: usize = 256;
const MOST_PARAMETERS: usize = 16;

pub(super) type Parameter = (GlobalId, usize);

/// What becomes known along with a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Known {
    Value,
    /// It points into a table that is never written.
    Contents,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Demand {
    pub(super) saved: f64,
    /// How many indirect calls become direct, and one of them.
    pub(super) calls: f64,
    pub(super) call: Option<Site>,
}

#[derive(Debug, Default)]
struct Local {
    demand: Demand,
    /// Where the value is passed, and how often.
    passed: Vec<(Parameter, f64)>,
}

pub(super) struct Demands<'a> {
    survey: &'a Survey<'a>,
    policy: &'a Policy,
    clonable: AHashMap<GlobalId, bool>,
    locals: AHashMap<(Parameter, Known), Rc<Local>>,
    totals: AHashMap<(Parameter, Known), Demand>,
}

impl<'a> Demands<'a> {
    pub(super) fn new(survey: &'a Survey<'a>, policy: &'a Policy) -> Self {
        Self { survey, policy, clonable: AHashMap::new(), locals: AHashMap::new(), totals: AHashMap::new() }
    }

    pub(super) fn of(&mut self, root: Parameter, known: Known) -> Demand {
        if let Some(&total) = self.totals.get(&(root, known)) {
            return total;
        }
        let (mut total, mut recurs) = (Demand::default(), false);
        let (mut reached, mut next) = (IndexMap::from([(root, 1.0)]), 0);
        while let Some((&parameter, &times)) = reached.get_index(next).filter(|_| next < MOST_PARAMETERS) {
            next += 1;
            let local = self.local(parameter, known);
            total.saved += times * local.demand.saved;
            total.calls += times * local.demand.calls;
            total.call = total.call.or(local.demand.call);
            for &(onward, each) in local.passed.iter().take(MOST_PARAMETERS) {
                recurs |= onward == parameter || onward == root;
                *reached.entry(onward).or_default() += times * each;
            }
        }
        if recurs {
            (total.saved, total.calls) = (total.saved * RECURSION, total.calls * RECURSION);
        }
        self.totals.insert((root, known), total);
        total
    }

    fn local(&mut self, parameter: Parameter, known: Known) -> Rc<Local> {
        if !self.locals.contains_key(&(parameter, known)) {
            let local =
                if self.may_bind(parameter) { self.follow(parameter, known) } else { Local::default() };
            self.locals.insert((parameter, known), Rc::new(local));
        }
        self.locals[&(parameter, known)].clone()
    }

    fn may_bind(&mut self, (function, position): Parameter) -> bool {
        let (Survey { context, references, module, .. }, policy) = (self.survey, self.policy);
        let attrs = context[function].as_function().and_then(|header| header.param_attrs.get(position));
        let is_clonable = || {
            module.bodies.get(function).is_some_and(|body| {
                policy.directive(function) != Some(Directive::Never)
                    && (policy.forces(function) || !super::is_optimized_for_size(context, function))
                    && specialize::may_clone(context, references, function, body).is_ok()
            })
        };
        attrs.is_some_and(|&attrs| !context.attributes.has(attrs, AttrKind::ByVal))
            && *self.clonable.entry(function).or_insert_with(is_clonable)
    }

    fn follow(&self, (function, position): Parameter, known: Known) -> Local {
        let survey = self.survey;
        let (body, uses) = (survey.body(function), &survey.structure(function).uses);
        let Local { mut demand, mut passed } = Local::default();
        let (mut values, mut next) = (IndexSet::from([Value::Param(position as u32)]), 0);
        while let Some(&value) = values.get_index(next).filter(|_| next < MOST_VALUES) {
            next += 1;
            for used in uses.of(value) {
                let (inst, block) = (&body[used.user], uses.block_of(used.user));
                let (frequency, position) = (survey.frequency(function, block), used.position as usize);
                match inst.op {
                    Op::Call(_) if position == 0 => {
                        demand.saved += CALLEE * frequency;
                        demand.calls += frequency;
                        demand.call = demand.call.or(Some(Site { function, block, call: used.user }));
                    }
                    Op::Call(_) if position <= inst.args().len() => {
                        let callee = inst.named_callee(survey.context);
                        let callee = callee.filter(|&callee| fits_callee(survey.context, inst, callee));
                        passed.extend(callee.map(|callee| ((callee, position - 1), frequency)));
                    }
                    Op::CondBr | Op::Switch => demand.saved += BRANCH * frequency,
                    Op::Pure(Operator::Int(op)) if op.is_division() && position == 1 => {
                        demand.saved += DIVISOR * frequency;
                    }
                    Op::Pure(_) if inst.operands.iter().all(|&it| it == value || it.as_const().is_some()) => {
                        values.insert(Value::Inst(used.user));
                    }
                    Op::Load(_) if known == Known::Contents => _ = values.insert(Value::Inst(used.user)),
                    _ => {}
                }
            }
        }
        Local { demand, passed }
    }
}
