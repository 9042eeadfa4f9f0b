//! The report as LLVM's optimization remarks, in YAML.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use itertools::Itertools;

use super::compose;
use super::document::{Function, Location, Reason, Site};
use super::text::readable_value;
use crate::passes::Report;
use crate::support::names::printable;

#[derive(Debug, Clone, Copy)]
enum Kind {
    Passed,
    Missed,
    Analysis,
}

impl Report {
    /// Writes a remark for each call that was specialized or not, in the YAML of clang's `-fsave-optimization-record`.
    ///
    /// Locations need [`Options::explain`](crate::Options::explain), and debug information.
    ///
    /// ```
    /// let mut module = fnspec::Module::parse(include_str!("../../ir-samples/two_operators.ll"))?;
    /// let mut yaml = Vec::new();
    /// module.optimize(&Default::default())?.write_remarks(&mut yaml)?;
    /// assert!(yaml.starts_with(b"--- !Passed\nPass: fnspec\nName: 'cloned'\n"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_remarks(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        compose::functions(self).iter().try_for_each(|function| remarks_on(function, &mut out))?;
        out.flush()
    }
}

fn remarks_on(function: &Function<'_>, out: &mut impl Write) -> io::Result<()> {
    let name = function.demangled.as_deref().unwrap_or(function.name);
    let mut remark = |kind, code: &str, caller: &str, location: &Location<'_>, text: &str| {
        writeln!(out, "--- !{kind:?}\nPass: fnspec\nName: {}", quoted(code))?;
        if let Some(source) = &location.source {
            let (file, line, column) = (quoted(source.file), source.line, source.column.unwrap_or(0));
            writeln!(out, "DebugLoc: {{ File: {file}, Line: {line}, Column: {column} }}")?;
        }
        writeln!(out, "Function: {}\nArgs:\n  - String: {}\n...", quoted(caller), quoted(text))
    };
    if !function.propagated.is_empty() {
        let text = format!("every call of {name} passes {}", function.propagated.iter().format(", "));
        remark(Kind::Passed, "propagated", function.name, &function.location, &text)?;
    }
    let mut at =
        |kind, code: &str, site: &Site<'_>, text: &str| remark(kind, code, site.caller, &site.location, text);
    for decision in &function.decisions {
        let bindings = decision.bindings.iter().format(", ");
        let (kind, code, text) = match (decision.clone, decision.refusal.as_ref().map(|it| it.get())) {
            (Some(clone), _) => {
                (Kind::Passed, "cloned", format!("{name} is cloned for {bindings}, as {clone}"))
            }
            (None, Some(reason)) => (
                Kind::Missed,
                reason.code,
                format!("{name} is not cloned for {bindings}: {}", with_remedy(&reason)),
            ),
            // Its loops have remarks of their own.
            (None, None) => continue,
        };
        decision.sites.iter().try_for_each(|site| at(kind, code, site, &text))?;
    }
    for site in &function.unfolded_loops {
        at(Kind::Passed, "unfolded", site, &format!("the dispatch of {name} is unfolded"))?;
    }
    for guard in &function.guards {
        let values = guard.values.iter().map(|it| readable_value(it)).format(", ");
        at(
            Kind::Passed,
            "guarded",
            &guard.site,
            &format!("tested for {values}: {}", guard.evidence.message),
        )?;
    }
    for trained in function.trained.iter().filter(|it| !it.values.is_empty()) {
        let values = trained.values.iter().map(|it| readable_value(it)).format(", ");
        let text = format!("from the profile: {}, taken to be {values}", trained.kind.message);
        at(Kind::Passed, "trained", &trained.site, &text)?;
    }
    let loops =
        function.dispatching_loops.iter().map(|it| (Kind::Missed, "the program of this loop".into(), it));
    let operands = function.unknown_arguments.iter().chain(&function.unknown_targets).map(|it| {
        let operand = it.parameter.as_ref().map(|parameter| format!("{parameter} of {name}"));
        (Kind::Analysis, operand.unwrap_or_else(|| "the target of this call".to_owned()), it)
    });
    loops.chain(operands).try_for_each(|(kind, what, unknown)| {
        let reason = unknown.reason.get();
        at(kind, reason.code, &unknown.site, &format!("{what} is not constant: {}", with_remedy(&reason)))
    })
}

fn with_remedy(reason: &Reason) -> impl Display {
    fmt::from_fn(|f| write!(f, "{}", [&reason.message].into_iter().chain(&reason.remedy).format("; ")))
}

/// LLVM's reader knows only this one of YAML's ways to quote, which cannot hold a line break or a noncharacter.
fn quoted(text: &str) -> String {
    let is_unfit = |letter| matches!(letter, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    format!("'{}'", printable(text).replace(is_unfit, "\u{fffd}").replace('\'', "''"))
}
