//! Fills in the published form of a report from what the passes recorded.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::causes;
use super::deferred::Deferred;
use super::document::{
    Argument, Binding, Decision, Document, Estimate, Folded, Function, Guard, Hint, Location, Loss,
    Parameter, Profile, Site, Source, Summary, Trained, Unknown, VERSION,
};
use super::wording;
use crate::explain;
use crate::passes::Report;
use crate::specialize::{self as decided, Evidence, Outcome};
use crate::support::names::demangle;

impl<'a> Document<'a> {
    #[cfg_attr(not(feature = "reports"), allow(dead_code, reason = "the text needs only the functions"))]
    pub(super) fn new(report: &'a Report) -> Self {
        let mut functions = functions(report);
        functions.retain(|function| !function.is_empty());
        Self {
            version: VERSION,
            summary: Summary::new(report),
            hint: report.hint.map(|hint| Hint { code: wording::hint_code(hint), message: hint.to_string() }),
            profile: report.profile.as_ref().map(|fit| Profile {
                runs: fit.runs,
                matched_functions: fit.matched_functions,
                stale_functions: fit.stale_functions,
                stale_percent: fit.stale_percent,
                dropped_events: fit.dropped_events,
            }),
            functions,
            internalized: &report.internalized,
            deleted: &report.deleted,
        }
    }
}

impl Summary {
    pub(super) fn new(report: &Report) -> Self {
        let cloned = report.decisions.iter().filter(|it| it.clone_name().is_some()).collect_vec();
        let split_calls = report.guards.iter().filter(|it| it.evidence == Evidence::Choice).count();
        Self {
            clones: cloned.iter().map(|it| it.clone_name()).unique().count(),
            guarded_calls: report.guards.len() - split_calls,
            split_calls,
            specialized_functions: cloned.iter().map(|it| &it.function).unique().count(),
            specialized_calls: cloned.iter().map(|it| it.sites.len()).sum(),
            declined: report.decisions.iter().filter(|it| is_refused(it)).count(),
            hoisted_instructions: report.hoisted,
            duplicates_removed: report.duplicates,
            instructions_before: report.details.as_ref().map(|it| it.instructions_before),
            instructions_after: report.details.as_ref().map(|it| it.instructions_after),
        }
    }
}

fn is_refused(decision: &decided::Decision) -> bool {
    matches!(decision.outcome, Outcome::Declined(_) | Outcome::Superseded)
}

/// All functions of the input if the report has details, and then any others that have decisions.
pub(super) fn functions(report: &Report) -> Vec<Function<'_>> {
    let mut decisions: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for run in report.decisions.chunk_by(|a, b| a.function == b.function) {
        decisions.entry(&run[0].function).or_default().extend(run);
    }
    let detailed = report.details.iter().flat_map(|details| &details.functions);
    let mut functions = detailed
        .map(|it| {
            Function::new(report, &it.name, Some(it), &decisions.remove(it.name.as_str()).unwrap_or_default())
        })
        .collect_vec();
    functions
        .extend(decisions.into_iter().map(|(name, decisions)| Function::new(report, name, None, &decisions)));
    add_tests(report, &mut functions);
    functions
}

/// A test in a clone is listed under the original.
fn add_tests<'a>(report: &'a Report, functions: &mut Vec<Function<'a>>) {
    let originals: BTreeMap<_, _> =
        report.decisions.iter().filter_map(|it| Some((it.clone_name()?, it.function.as_str()))).collect();
    let mut positions: BTreeMap<_, _> = functions.iter().map(|function| function.name).zip(0..).collect();
    let mut owner = |functions: &mut Vec<Function<'a>>, site: &'a decided::CallSite| {
        let name = originals.get(site.caller.as_str()).copied().unwrap_or(&site.caller);
        *positions.entry(name).or_insert_with(|| {
            functions.push(Function::new(report, name, None, &[]));
            functions.len() - 1
        })
    };
    for decided::Trained { site, kind, values, copies, limit } in &report.trained {
        let position = owner(functions, site);
        functions[position].trained.push(Trained {
            site: Site::new(&site.caller, &site.location),
            kind: wording::trained(*kind),
            values,
            copies: *copies,
            limit: limit.map(|limit| wording::declined(limit, &site.caller, report.details.as_ref())),
        });
    }
    for decided::Guard { site, argument, values, evidence } in &report.guards {
        let position = owner(functions, site);
        functions[position].guards.push(Guard {
            site: Site::new(&site.caller, &site.location),
            argument: argument.as_ref().map(|(callee, position)| Argument { callee, position: *position }),
            values,
            evidence: wording::evidence(*evidence),
        });
    }
}

impl<'a> Function<'a> {
    fn new(
        report: &'a Report,
        name: &'a str,
        details: Option<&'a explain::Function>,
        decisions: &[&'a decided::Decision],
    ) -> Self {
        let parameter = |position: u32| Parameter {
            position,
            name: details.and_then(|it| it.parameters.get(position as usize)?.name.as_deref()),
        };
        let binding = |it: &'a decided::Binding| Binding {
            parameter: parameter(it.parameter),
            place: &it.place,
            value: &it.value,
        };
        let decision = |&it: &&'a decided::Decision| Decision {
            bindings: it.bindings.iter().map(binding).collect(),
            clone: it.clone_name(),
            refusal: is_refused(it)
                .then(|| Deferred::new(move || wording::refusal(it, report.details.as_ref()))),
            sites: it.sites.iter().map(|site| Site::new(&site.caller, &site.location)).collect(),
            estimate: it.estimate.map(|it| Estimate {
                saved_per_call: it.saved_per_call,
                time_per_call: it.time_per_call,
                benefit: it.benefit,
                cost: it.cost,
            }),
            folded: it.folded.as_ref().map(|it| Folded {
                direct_calls: &it.direct_calls,
                branches: it.branches,
                divisors: it.divisors,
                loads: it.loads,
                trip_counts: it.trip_counts,
                lengths: it.lengths,
                states: it.states,
                values: it.values,
                unreachable: it.unreachable,
            }),
        };
        let parameters = details.iter().flat_map(|it| (0..).zip(&it.parameters));
        let arguments = details.iter().flat_map(|it| &it.unknown_arguments).sorted_by_key(|it| it.0);
        let targets = details.iter().flat_map(|it| &it.unknown_targets);
        Self {
            name,
            demangled: demangle(name),
            location: details.map_or(Location { line: None, source: None }, |it| Location::new(&it.location)),
            propagated: details.iter().flat_map(|it| &it.propagated).map(binding).collect(),
            decisions: decisions.iter().map(decision).collect(),
            guards: Vec::new(),
            trained: Vec::new(),
            ignored_parameters: parameters
                .filter(|(_, it)| it.ignored)
                .map(|(at, _)| parameter(at))
                .collect(),
            unknown_arguments: arguments
                .map(|(at, it)| Unknown::new(report, Some(parameter(*at)), it))
                .collect(),
            unknown_targets: targets.map(|it| Unknown::new(report, None, it)).collect(),
            unfolded_loops: details
                .iter()
                .flat_map(|it| &it.unfolded_loops)
                .map(|(name, at)| Site::new(name, at))
                .collect(),
            dispatching_loops: details
                .iter()
                .flat_map(|it| &it.dispatching_loops)
                .map(|it| Unknown::new(report, None, it))
                .collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.propagated.is_empty()
            && self.decisions.is_empty()
            && self.guards.is_empty()
            && self.trained.is_empty()
            && self.ignored_parameters.is_empty()
            && self.unknown_arguments.is_empty()
            && self.unknown_targets.is_empty()
            && self.unfolded_loops.is_empty()
            && self.dispatching_loops.is_empty()
    }
}

impl<'a> Location<'a> {
    fn new(location: &'a decided::Location) -> Self {
        let source = location.source.as_ref();
        Self {
            line: location.line,
            source: source.map(|it| Source { file: &it.file, line: it.line, column: it.column }),
        }
    }
}

impl<'a> Site<'a> {
    fn new(caller: &'a str, location: &'a decided::Location) -> Self {
        Self {
            caller,
            demangled: Deferred::new(move || wording::demangle_clone(caller)),
            location: Location::new(location),
        }
    }
}

impl<'a> Unknown<'a> {
    fn new(report: &'a Report, parameter: Option<Parameter<'a>>, unknown: &'a explain::Unknown) -> Self {
        let (origin, details) = (&unknown.origin, report.details.as_ref());
        Self {
            parameter,
            site: Site::new(&unknown.caller, &unknown.location),
            reason: Deferred::new(move || causes::of_operand(origin, details)),
            origin: Site::new(&origin.function, &origin.location),
            code: &origin.code,
            loss: origin.loss.as_deref().map(|loss| Loss {
                reason: Deferred::new(move || causes::of_loss(loss, details)),
                origin: Site::new(&loss.function, &loss.location),
                code: &loss.code,
            }),
        }
    }
}
