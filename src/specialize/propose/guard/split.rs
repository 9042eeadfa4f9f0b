//! Chooses the calls to split before clones are planned, so that each copy passes a constant.

use ahash::AHashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::choice::Choice;
use super::fork::{Cases, Fork};
use super::legality::may_call_directly;
use super::survey::{Site, Survey, without_casts};
use super::targets::Targets;
use super::{is_inlined_at, likely_cases, offer, offer_direct_calls};
use crate::analysis::{Builtins, fits_callee};
use crate::cost::{Estimates, limits};
use crate::fold::{self, Folded};
use crate::ir::{AttrKind, Const, GlobalId, Value};
use crate::memory::function_at;
use crate::solver::{Code, Readings, Stage};
use crate::specialize::demand::{Demands, Known, Parameter};
use crate::specialize::select::Offer;
use crate::specialize::{Directive, Policy};

struct Splitter<'a> {
    survey: &'a Survey<'a>,
    policy: &'a Policy,
    demands: Demands<'a>,
    targets: Option<Targets<'a>>,
    called: IndexSet<Parameter>,
    builtins: Option<Builtins>,
    readings: Readings,
}

pub(in crate::specialize) fn propose(survey: &Survey<'_>, policy: &Policy) -> Vec<Offer<Fork>> {
    let demands = Demands::new(survey.estimates, survey.references, policy);
    let (called, (targets, builtins, readings)) = (called_parameters(survey), Default::default());
    let mut splitter = Splitter { survey, policy, demands, targets, called, builtins, readings };
    let mut offers = survey.indirect.iter().filter_map(|&site| splitter.split_target(site)).collect_vec();
    let calling: AHashSet<GlobalId> = splitter.called.iter().map(|parameter| parameter.function).collect();
    for (callee, _) in survey.module.functions().filter(|_| policy.max_clones != Some(0)) {
        let sites = if calling.contains(&callee) { &survey.callers } else { &survey.merging_callers };
        offers.extend(sites[callee].iter().filter_map(|&site| splitter.split_argument(site, callee)));
    }
    offers
}

/// The parameters that become the target of a call, in their function or further down.
fn called_parameters(survey: &Survey<'_>) -> IndexSet<Parameter> {
    let parameter_at = |site: Site, position: usize| match without_casts(
        survey.body(site.function),
        *survey.call(site).operands.get(position)?,
    ) {
        Value::Param(position) => Some(Parameter { function: site.function, position: position as usize }),
        _ => None,
    };
    let mut called: IndexSet<_> = survey.indirect.iter().filter_map(|&site| parameter_at(site, 0)).collect();
    let mut next = 0;
    while let Some(&Parameter { function, position }) = called.get_index(next) {
        next += 1;
        called.extend(survey.callers[function].iter().filter_map(|&site| parameter_at(site, position + 1)));
    }
    called
}

impl Splitter<'_> {
    fn split_target(&self, site: Site) -> Option<Offer<Fork>> {
        let Self { survey, policy, .. } = *self;
        let choice = Choice::of(survey.context, survey.body(site.function), survey.call(site).operands[0])?;
        let is_allowed = |target| {
            may_call_directly(survey, site, target) && policy.directive(target) != Some(Directive::Never)
        };
        let are_allowed = choice
            .constants
            .iter()
            .all(|&constant| function_at(survey.context, constant).is_some_and(is_allowed));
        are_allowed.then(|| offer_direct_calls(survey, policy, site, Cases::Certain(choice)))
    }

    /// Splits on the one argument that saves most.
    fn split_argument(&mut self, site: Site, callee: GlobalId) -> Option<Offer<Fork>> {
        let (survey, is_forced) = (self.survey, self.policy.forces(callee));
        let (context, body, call) = (survey.context, survey.body(site.function), survey.call(site));
        if call.named_callee(context) != Some(callee) || !fits_callee(context, call, callee) {
            return None;
        }
        let declared = &context[callee].as_function()?.param_attrs;
        let args = call.args().iter().zip(declared).enumerate();
        let offers = args
            .filter(|(_, (_, attrs))| !context.attributes.has(**attrs, AttrKind::ByVal))
            .filter_map(|(position, (&arg, _))| {
                let parameter = Parameter { function: callee, position };
                let (cases, saved) = match Choice::of(context, body, arg) {
                    Some(choice) => {
                        let uses = &survey.estimates.structure(site.function).uses;
                        self.for_choice(site, choice.with_companions(body, uses, call.args()), parameter)
                    }
                    None => self.for_likely_target(site, arg, parameter)?,
                };
                let is_enough =
                    if is_forced { saved > 0.0 } else { saved >= limits::LEAST_SPLIT_GAIN.real() };
                is_enough.then(|| {
                    offer(survey, Fork { site, position: position + 1, cases }, is_forced, |_| saved)
                })
            });
        offers.reduce(|best, next| if next.savings.saved > best.savings.saved { next } else { best })
    }

    fn for_choice(&mut self, site: Site, choice: Choice, parameter: Parameter) -> (Cases, f64) {
        let Survey { context, references, .. } = *self.survey;
        let is_table = |&constant: &Const| match fold::canonical(context, constant) {
            Folded::Value(value) => fold::address_of(context, value)
                .is_some_and(|address| references.is_read_only(context, address.base)),
            _ => false,
        };
        let known = if choice.constants.iter().any(is_table) { Known::Contents } else { Known::Value };
        let (saved, least) = (self.demands.of(parameter, known).saved, limits::LEAST_SPLIT_GAIN.real());
        // A demand does not follow a program into the machine that holds it, nor through its counter.
        // A small caller needs no split for that, as it is unfolded in place.
        let is_large = self.survey.estimates.structure(site.function).size > limits::CHOOSING_CALLER.get();
        let is_program = saved < least && is_large && known == Known::Contents && self.interprets(parameter);
        // Only unfolding can tell what that saves, so it counts as just enough.
        (Cases::Certain(choice), if is_program { least } else { saved })
    }

    fn interprets(&mut self, Parameter { function, position }: Parameter) -> bool {
        let Estimates { module, shapes, .. } = self.survey.estimates;
        let builtins = self.builtins.get_or_insert_with(|| Builtins::new(module, &[]));
        let code = Code { module, shapes, builtins };
        self.readings.of_parameter(code, function, position as u32, Stage::Address).is_interpreter()
    }

    fn for_likely_target(&mut self, site: Site, arg: Value, parameter: Parameter) -> Option<(Cases, f64)> {
        let Self { survey, policy, .. } = *self;
        let body = survey.body(site.function);
        // A parameter is better tested further out, where it gets its value.
        without_casts(body, arg).as_inst().filter(|_| self.called.contains(&parameter))?;
        let demand = self.demands.of(parameter, Known::Value);
        // A test further in does as well for a pointer that is called once.
        let (function, call) = demand.call.filter(|_| demand.calls >= limits::REPEATED_CALLS.real())?;
        let inner = Site { function, block: survey.estimates.structure(function).uses.block_of(call), call };
        let targets = self.targets.get_or_insert_with(|| Targets::new(survey));
        let likely = targets.of_value((site.function, arg), inner)?;
        let is_forced = policy.forces(parameter.function);
        if likely.targets.len() > limits::ARGUMENT_TARGETS.count() * if is_forced { 2 } else { 1 }
            || !(is_forced || likely.targets.iter().any(|&(target, _)| is_inlined_at(survey, inner, target)))
        {
            return None;
        }
        Some((likely_cases(survey.context, policy, likely, body.type_of(survey.context, arg))?, demand.saved))
    }
}
