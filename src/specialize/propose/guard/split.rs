//! Chooses the calls to split before clones are planned, so that each copy passes a constant.

use ahash::AHashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::choice::Choice;
use super::demand::{Demands, Known, Parameter};
use super::fork::{Cases, Fork};
use super::legality::may_call_directly;
use super::payoff::Payoff;
use super::survey::{Site, Survey, function_at, without_casts};
use super::targets::Targets;
use super::{Wanted, likely_cases};
use crate::analysis::fits_callee;
use crate::fold::{self, Folded};
use crate::ir::{Const, GlobalId, Value};
use crate::specialize::{Directive, Policy};

/// The time that a constant must save in each call: about one division in a loop.
const LEAST_SAVED: f64 = 100.0;
/// How often the callee must call an argument for a test of it to pay.
const REPEATED: f64 = 4.0;
/// A call that runs less often than this for each call of its function is on a path to an error.
const RARE: f64 = 0.02;
/// The most targets that an argument is tested for, as a rule and when forced. Each costs a clone.
const MOST_TESTS: [usize; 2] = [2, 4];

struct Splitter<'a> {
    survey: &'a Survey<'a>,
    policy: &'a Policy,
    demands: Demands<'a>,
    payoff: Payoff<'a>,
    targets: Option<Targets<'a>>,
    called: IndexSet<Parameter>,
}

pub(super) fn plan(survey: &Survey<'_>, policy: &Policy) -> Vec<Wanted> {
    let (demands, payoff) = (Demands::new(survey, policy), Payoff::new(survey));
    let mut splitter =
        Splitter { survey, policy, demands, payoff, targets: None, called: called_parameters(survey) };
    let mut wanted = survey.indirect.iter().filter_map(|&site| splitter.split_target(site)).collect_vec();
    let calling: AHashSet<GlobalId> = splitter.called.iter().map(|it| it.0).collect();
    for (callee, _) in survey.module.functions().filter(|_| policy.max_clones != Some(0)) {
        let sites = if calling.contains(&callee) { &survey.callers } else { &survey.merging_callers };
        wanted.extend(sites[callee].iter().filter_map(|&site| splitter.split_argument(site, callee)));
    }
    wanted
}

/// The parameters that become the target of a call, in their function or further down.
fn called_parameters(survey: &Survey<'_>) -> IndexSet<Parameter> {
    let parameter_at = |site: Site, position: usize| match without_casts(
        survey.body(site.function),
        *survey.call(site).operands.get(position)?,
    ) {
        Value::Param(position) => Some((site.function, position as usize)),
        _ => None,
    };
    let mut called: IndexSet<_> = survey.indirect.iter().filter_map(|&site| parameter_at(site, 0)).collect();
    let mut next = 0;
    while let Some(&(function, position)) = called.get_index(next) {
        next += 1;
        called.extend(survey.callers[function].iter().filter_map(|&site| parameter_at(site, position + 1)));
    }
    called
}

impl Splitter<'_> {
    fn split_target(&mut self, site: Site) -> Option<Wanted> {
        let Self { survey, policy, .. } = *self;
        let choice = Choice::of(survey.context, survey.body(site.function), survey.call(site).operands[0])?;
        let targets = choice.constants.iter().map(|&constant| {
            let target = function_at(survey.context, constant)?;
            (may_call_directly(survey, site, target) && policy.directive(target) != Some(Directive::Never))
                .then_some(target)
        });
        let targets: Vec<_> = targets.collect::<Option<_>>()?;
        (policy.force || self.payoff.pays(site, &targets)).then(|| Wanted {
            fork: Fork { site, position: 0, cases: Cases::Certain(choice) },
            gain: survey.frequency(site.function, site.block),
        })
    }

    /// Splits on the one argument that saves most.
    fn split_argument(&mut self, site: Site, callee: GlobalId) -> Option<Wanted> {
        let survey = self.survey;
        let (body, call) = (survey.body(site.function), survey.call(site));
        if call.named_callee(survey.context) != Some(callee) || !fits_callee(survey.context, call, callee) {
            return None;
        }
        let options = call.args().iter().enumerate().filter_map(|(position, &arg)| {
            let (cases, saved) = match Choice::of(survey.context, body, arg) {
                Some(choice) => self.for_choice(choice, (callee, position))?,
                None => self.for_likely_target(site, arg, (callee, position))?,
            };
            Some((Fork { site, position: position + 1, cases }, saved))
        });
        let (fork, saved) = options.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        let frequency = survey.frequency(site.function, site.block);
        (self.policy.forces(callee) || frequency >= RARE).then_some(Wanted { fork, gain: saved * frequency })
    }

    fn for_choice(&mut self, choice: Choice, parameter: Parameter) -> Option<(Cases, f64)> {
        let Survey { context, references, .. } = *self.survey;
        let is_table = |&constant: &Const| match fold::canonical(context, constant) {
            Folded::Value(it) => {
                fold::address_of(context, it).is_some_and(|it| references.is_read_only(context, it.base))
            }
            _ => false,
        };
        let known = if choice.constants.iter().any(is_table) { Known::Contents } else { Known::Value };
        let saved = self.demands.of(parameter, known).saved;
        let pays = if self.policy.forces(parameter.0) { saved > 0.0 } else { saved >= LEAST_SAVED };
        pays.then_some((Cases::Certain(choice), saved))
    }

    fn for_likely_target(&mut self, site: Site, arg: Value, parameter: Parameter) -> Option<(Cases, f64)> {
        let Self { survey, policy, .. } = *self;
        let body = survey.body(site.function);
        // A parameter is better tested further out, where it gets its value.
        without_casts(body, arg).as_inst().filter(|_| self.called.contains(&parameter))?;
        let demand = self.demands.of(parameter, Known::Value);
        let inner = demand.call.filter(|_| demand.calls >= REPEATED)?;
        let targets = self.targets.get_or_insert_with(|| Targets::new(survey));
        let likely = targets.of_value((site.function, arg), inner)?;
        let is_forced = policy.forces(parameter.0);
        if likely.targets.len() > MOST_TESTS[usize::from(is_forced)]
            || !(is_forced || likely.targets.iter().any(|it| self.payoff.inlined_size(inner, it.0).is_some()))
        {
            return None;
        }
        Some((likely_cases(survey.context, policy, likely, body.type_of(survey.context, arg))?, demand.saved))
    }
}
