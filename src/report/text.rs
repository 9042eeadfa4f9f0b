//! The report for a terminal.

use std::fmt;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::deferred::Deferred;
use super::document::{Binding, Decision, Folded, Function, Location, Parameter, Summary};
use super::document::{Guard, Loss, Reason, Site, Trained, Unknown};
use super::{compose, wording};
use crate::cost::limits;
use crate::passes::{Report, UnknownFunction};
use crate::specialize::{Outcome, TrainedKind};
use crate::support::names::printable;

impl Report {
    /// Says what was specialized, what was not, and why.
    ///
    /// `function` is a symbol, a demangled name, a clone's name or a glob. Without it, all functions
    /// are shown in brief. Without [`Options::explain`](crate::Options::explain) there are only the
    /// decisions, with no locations.
    ///
    /// ```
    /// use fnspec::{Module, Options};
    ///
    /// let mut module = Module::parse(include_str!("../../ir-samples/two_operators.ll"))?;
    /// let mut options = Options::default();
    /// options.explain = true;
    /// let report = module.optimize(&options)?;
    /// assert!(report.explain(Some("compute"))?.contains("%first = @plus, %second = @minus"));
    /// assert_eq!(report.explain(Some("compote")).unwrap_err().suggestions, ["compute"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self, function: Option<&str>) -> Result<String, UnknownFunction> {
        Ok(self.explanation(function)?.to_string())
    }

    /// What [`Self::explain`] says, for writing piece by piece. It repeats a name for each call, so it may be
    /// far larger than the module.
    ///
    /// ```
    /// use std::io::Write;
    ///
    /// let mut module = fnspec::Module::parse(include_str!("../../ir-samples/two_operators.ll"))?;
    /// let report = module.optimize(&Default::default())?;
    /// let mut file = Vec::new();
    /// write!(file, "{}", report.explanation(Some("compute"))?)?;
    /// assert!(file.starts_with(b"compute"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explanation(
        &self,
        function: Option<&str>,
    ) -> Result<impl fmt::Display + use<'_>, UnknownFunction> {
        let functions = compose::functions(self);
        let selected = function.map(|pattern| {
            let symbols = functions.iter().map(|function| function.name).collect_vec();
            let cloned = self.decisions.iter().find(|decision| decision.clone_name() == Some(pattern));
            UnknownFunction::unless_selected(&symbols, cloned.map_or(pattern, |it| &it.function))
        });
        let selected = selected.transpose()?;
        Ok(fmt::from_fn(move |out| {
            let limit = if selected.is_some() { usize::MAX } else { limits::BRIEF_ITEMS.count() };
            let mut page = Page { out, written: Ok(()), limit, cut: false };
            match &selected {
                Some(positions) => page.chosen(self, positions.iter().map(|&position| &functions[position])),
                None => page.overview(self, &functions),
            }
            self.hint.iter().for_each(|hint| page.line(0, format_args!("note: {hint}")));
            if page.cut {
                page.line(0, "note: name a function to see all about it");
            }
            page.written
        }))
    }
}

/// A summary on one line.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = Summary::new(self);
        match summary.clones {
            0 => f.write_str("no clones")?,
            clones => write!(
                f,
                "{} of {} for {}",
                count(clones, "clone"),
                count(summary.specialized_functions, "function"),
                count(summary.specialized_calls, "call")
            )?,
        }
        let copies = |kind| self.trained.iter().filter(|it| it.kind == kind).map(|it| it.copies).sum();
        let others = [
            (
                self.decisions.iter().filter(|it| it.outcome == Outcome::Unfolded).count(),
                "function",
                "unfolded in place",
            ),
            (copies(TrainedKind::Instruction), "guest instruction", "traced"),
            (copies(TrainedKind::Value), "value", "from the profile tested"),
            (summary.guarded_calls, "call", "guarded"),
            (summary.split_calls, "call", "split"),
            (summary.declined, "signature", "declined"),
            (self.requested.len(), "request", "fulfilled"),
            (self.inlined, "call", "inlined"),
            (self.hoisted, "instruction", "hoisted"),
            (self.duplicates, "duplicate", "removed"),
            (self.internalized.len(), "symbol", "made internal"),
            (self.deleted.len(), "symbol", "deleted"),
        ];
        let mut others = others.into_iter().filter(|&(number, ..)| number > 0);
        others.try_for_each(|(number, noun, verb)| write!(f, ", {} {verb}", count(number, noun)))
    }
}

fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

struct Page<'p, 'f> {
    out: &'p mut fmt::Formatter<'f>,
    /// After an error, nothing more is written.
    written: fmt::Result,
    /// How many items of each list are shown.
    limit: usize,
    /// Whether a list was longer than that.
    cut: bool,
}

impl Page<'_, '_> {
    /// Whatever comes from the input passes through here, so it cannot steer a terminal.
    fn line(&mut self, depth: usize, text: impl fmt::Display) {
        self.written = self
            .written
            .and_then(|()| writeln!(self.out, "{}{}", "  ".repeat(depth), printable(&text.to_string())));
    }

    fn overview(&mut self, report: &Report, functions: &[Function<'_>]) {
        let functions = functions.iter().filter(|function| !function.is_empty()).collect_vec();
        let is_notable = |it: &Function<'_>| {
            !(it.decisions.is_empty()
                && it.propagated.is_empty()
                && it.unknown_targets.is_empty()
                && it.unfolded_loops.is_empty()
                && it.dispatching_loops.is_empty()
                && it.guards.is_empty()
                && it.trained.is_empty())
        };
        for function in &functions {
            // Most calls in a large program pass something unknown, which says little.
            if functions.len() <= limits::FUNCTIONS_ALL_SHOWN.count() || is_notable(function) {
                self.function(function);
                self.line(0, "");
            } else {
                self.cut = true;
            }
        }
        report.profile.iter().for_each(|fit| self.line(0, fit));
        self.line(0, report);
    }

    fn chosen<'a>(&mut self, report: &Report, functions: impl Iterator<Item = &'a Function<'a>>) {
        let why_nothing = why_nothing(report);
        for (index, function) in functions.enumerate() {
            if index > 0 {
                self.line(0, "");
            }
            self.function(function);
            if function.is_empty() {
                self.line(1, why_nothing(function.name));
            }
        }
    }

    fn list<T>(&mut self, depth: usize, items: &[T], mut show: impl FnMut(&mut Self, &T)) {
        items.iter().take(self.limit).for_each(|item| show(self, item));
        if let Some(rest @ 1..) = items.len().checked_sub(self.limit) {
            self.line(depth, format_args!("and {rest} more"));
            self.cut = true;
        }
    }

    fn function(&mut self, function: &Function<'_>) {
        let Function { name, location, .. } = function;
        match &function.demangled {
            Some(demangled) => self.line(0, format_args!("{demangled} [{name}]{location}")),
            None => self.line(0, format_args!("{name}{location}")),
        }
        if !function.propagated.is_empty() {
            self.line(
                1,
                format_args!(
                    "no clone needed: every call passes {}",
                    function.propagated.iter().format(", ")
                ),
            );
        }
        let (cloned, declined): (Vec<_>, Vec<_>) =
            function.decisions.iter().partition(|it| it.refusal.is_none());
        cloned.iter().for_each(|decision| self.decision(decision));
        self.list(1, &declined, |page, decision| page.decision(decision));
        if !function.ignored_parameters.is_empty() {
            let parameters = function.ignored_parameters.iter().format(", ");
            self.line(1, format_args!("not bound: constants for {parameters} would decide nothing"));
        }
        self.list(1, &function.unfolded_loops, |page, Site { caller, demangled, location }| {
            let name = demangled.get();
            page.line(
                1,
                format_args!("unfolded: the dispatch{location}, in {}", name.as_deref().unwrap_or(caller)),
            );
        });
        self.list(1, &function.dispatching_loops, |page, unknown| {
            page.line(
                1,
                format_args!(
                    "still dispatches: the loop in {}, as its program or counter is not constant",
                    unknown.site
                ),
            );
            page.cause(unknown);
        });
        self.list(1, &function.guards, Self::guard);
        // None is left out, since they may be private.
        function.trained.iter().for_each(|trained| self.trained(trained));
        self.list(1, &function.unknown_arguments, Self::unknown);
        self.list(1, &function.unknown_targets, Self::unknown);
    }

    fn decision(&mut self, decision: &Decision<'_>) {
        let bindings = decision.bindings.iter().format(", ");
        let refusal = decision.refusal.as_ref().map(Deferred::get);
        match decision.clone {
            Some(clone) => self.line(1, format_args!("cloned for {bindings}, as {clone}")),
            None if decision.refusal.is_none() => self.line(1, "unfolded in place"),
            None if decision.bindings.is_empty() => self.line(1, "not unfolded in place"),
            None if decision.is_about_unfolding() => {
                self.line(1, format_args!("not unfolded for {bindings}"))
            }
            None => self.line(1, format_args!("not cloned for {bindings}")),
        }
        refusal.iter().for_each(|refusal| self.line(2, format_args!("reason: {}", refusal.message)));
        if let Some(it) = &decision.estimate {
            let saving = format!("saves {} of {} in each call", it.saved_per_call, it.time_per_call);
            self.line(2, format_args!("benefit {}, cost {}: {saving}", it.benefit, it.cost));
        }
        decision.folded.iter().for_each(|folded| self.line(2, format_args!("folds {folded}")));
        self.list(2, &decision.sites, |page, site| page.line(2, format_args!("called in {site}")));
        refusal.iter().for_each(|refusal| self.remedy(refusal));
    }

    fn guard(&mut self, guard: &Guard<'_>) {
        let Guard { site, argument, values, evidence } = guard;
        let values = values.iter().map(|value| readable_value(value)).format(", ");
        let operand = argument.as_ref().map_or("the target of a call".into(), |it| {
            format!("argument {} of the call to {}", it.position, wording::readable(it.callee))
        });
        self.line(1, format_args!("tested for {values}: {operand} in {site}"));
        self.line(2, format_args!("reason: {}", evidence.message));
    }

    fn trained(&mut self, Trained { site, kind, values, copies, limit }: &Trained<'_>) {
        let shown = if values.is_empty() {
            "nothing".into()
        } else {
            values.iter().map(|it| readable_value(it)).join(", ")
        };
        self.line(1, format_args!("from the profile: {} in {site}, taken to be {shown}", kind.message));
        if *copies > values.len() {
            self.line(2, format_args!("{copies} copies of the code behind the tests"));
        }
        if let Some(limit) = limit {
            self.line(2, format_args!("no more: {}", limit.message));
            self.remedy(limit);
        }
    }

    fn unknown(&mut self, unknown: &Unknown<'_>) {
        let site = &unknown.site;
        match &unknown.parameter {
            Some(parameter) => self.line(1, format_args!("not constant: {parameter}, of the call in {site}")),
            None => self.line(1, format_args!("not constant: the target of a call in {site}")),
        }
        self.cause(unknown);
    }

    fn cause(&mut self, unknown: &Unknown<'_>) {
        let (Unknown { origin, code, .. }, reason) = (unknown, &unknown.reason.get());
        self.line(2, format_args!("reason: {}", reason.message));
        self.line(2, format_args!("from {origin}: {code}"));
        if let Some(Loss { origin, code, .. }) = &unknown.loss {
            self.line(2, format_args!("lost in {origin}: {code}"));
        }
        self.remedy(reason);
    }

    fn remedy(&mut self, reason: &Reason) {
        reason.remedy.iter().for_each(|remedy| self.line(2, format_args!("help: {remedy}")));
    }
}

impl Decision<'_> {
    fn is_about_unfolding(&self) -> bool {
        self.folded.as_ref().is_some_and(|it| it.states > 0)
            || self.refusal.as_ref().is_some_and(|it| {
                matches!(
                    it.get().code,
                    "too-many-states" | "out-of-patience" | "no-state-found" | "cannot-unfold"
                )
            })
    }
}

/// Says of a function's name why the report has nothing about it.
fn why_nothing(report: &Report) -> impl Fn(&str) -> &'static str {
    let functions = report.details.iter().flat_map(|details| &details.functions);
    let details: AHashMap<_, _> = functions.map(|function| (function.name.as_str(), function)).collect();
    let deleted: AHashSet<_> = report.deleted.iter().map(String::as_str).collect();
    move |name| match details.get(name) {
        _ if deleted.contains(name) => "deleted: nothing that runs leads to it",
        _ if report.details.as_ref().is_some_and(|it| !it.specialized) => "the pass `specialize` did not run",
        Some(function) if function.parameters.is_empty() => "nothing to bind: it has no parameters",
        Some(function) if function.calls == 0 => "nothing to bind: no call in this module names it",
        _ => "nothing to bind: no call passes a constant, and no parameter decides anything",
    }
}

/// With a space before it, unless nothing is known.
impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.source, self.line) {
            (Some(source), _) => {
                write!(f, " at {}:{}", source.file, source.line)?;
                source.column.iter().try_for_each(|column| write!(f, ":{column}"))
            }
            (None, Some(line)) => write!(f, " at line {line}"),
            (None, None) => Ok(()),
        }
    }
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.demangled.get().as_deref().unwrap_or(self.caller), self.location)
    }
}

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => f.write_str(name),
            None => write!(f, "parameter {}", self.position),
        }
    }
}

impl fmt::Display for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} = {}", self.parameter, self.place, readable_value(self.value))
    }
}

impl fmt::Display for Folded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let targets = self.direct_calls.iter().unique().map(|target| wording::readable(target)).join(", ");
        let calls = self.direct_calls.len();
        let calls = (calls > 0).then(|| format!("{} ({targets})", count(calls, "indirect call")));
        let counts = [
            (self.states, "loop state"),
            (self.branches, "branch"),
            (self.divisors, "divisor"),
            (self.loads, "load"),
            (self.trip_counts, "trip count"),
            (self.lengths, "length"),
            (self.values, "value"),
            (self.unreachable, "dead instruction"),
        ];
        let counts = counts.into_iter().filter(|&(number, _)| number > 0);
        let parts =
            calls.into_iter().chain(counts.map(|(number, noun)| count(number as usize, noun))).join(", ");
        f.write_str(if parts.is_empty() { "nothing in the function itself" } else { &parts })
    }
}

/// A constant, demangled if it is a symbol.
pub(super) fn readable_value(value: &str) -> String {
    let symbol = value.strip_prefix('@').map(|symbol| symbol.trim_matches('"'));
    symbol.and_then(wording::demangle_clone).unwrap_or_else(|| value.to_owned())
}
