//! The words for each reason, and for what would change it.

use super::document::Reason;
use crate::cost::limits;
use crate::explain::{Details, Hint};
use crate::specialize::Evidence;
use crate::specialize::{Decision, Declined, Outcome, TrainedKind};
use crate::support::names::demangle;

pub(super) const USE_OPTIMIZATION: &str =
    "compile with `-O2 -Xclang -disable-llvm-passes`, or remove the attribute";

/// `NAME`, if `symbol` is `NAME.spec.DIGITS`.
pub(super) fn original_of(symbol: &str) -> Option<&str> {
    let (original, digits) = symbol.rsplit_once(".spec.")?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(original)
}

/// A clone's suffix is kept as it is, where a demangler would drop it or spell it out.
pub(super) fn demangle_clone(symbol: &str) -> Option<String> {
    let original = original_of(symbol).unwrap_or(symbol);
    Some(demangle(original)? + &symbol[original.len()..])
}

pub(super) fn readable(symbol: &str) -> String {
    demangle_clone(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// A name as one word of a shell's command line.
pub(super) fn argument(symbol: &str) -> String {
    shlex::try_quote(symbol).map_or_else(|_| "NAME".to_owned(), Into::into)
}

fn always(function: &str) -> String {
    // As a word of its own, such a name would be read as an option.
    let joint = if function.starts_with('-') { '=' } else { ' ' };
    format!("`--always{joint}{}`", argument(function))
}

/// How to get `symbol` made internal by an option, if an option does that. Without details it is not known.
pub(super) fn whole_program(details: Option<&Details>, symbol: &str) -> Option<String> {
    let details = details.filter(|details| details.hideable.contains(symbol))?;
    let exports =
        if details.has_entry_point { "" } else { ", and an `--export NAME` for each of its entry points" };
    Some(format!("if this is the whole program, run `opt` with `--whole-program`{exports}"))
}

/// The remedy for a definition that the linker may replace.
pub(super) fn make_exact(details: Option<&Details>, symbol: &str) -> String {
    let in_source = "make it `static`, or neither weak nor exported";
    whole_program(details, symbol).map_or(in_source.into(), |option| format!("{in_source}; or, {option}"))
}

pub(super) fn evidence(evidence: Evidence) -> Reason {
    let (code, message) = match evidence {
        Evidence::Choice => ("choice", "it is a `select` or `phi` of these constants"),
        Evidence::Profile => ("profile", "the profile saw these targets"),
        Evidence::Callees => ("callees", "the call's `!callees` lists these targets"),
        Evidence::Flow => {
            ("flow", "the module passes these functions there, or stores them where it is loaded from")
        }
        Evidence::Type => ("type", "these are the functions of the call's type whose address is taken"),
    };
    Reason { code, message: message.into(), remedy: None }
}

pub(super) fn hint_code(hint: Hint) -> &'static str {
    match hint {
        Hint::OptNone => "optnone",
        Hint::OptimizedForSize => "optimized-for-size",
        Hint::NotWholeProgram => "not-whole-program",
        Hint::Gcov => "gcov",
    }
}

/// Needs a decision that has no clone, and was not unfolded in place.
pub(super) fn refusal(decision: &Decision, details: Option<&Details>) -> Reason {
    let declined = match decision.outcome {
        Outcome::Cloned { .. } | Outcome::Unfolded => unreachable!("only a refusal has a reason"),
        Outcome::Declined(declined) => declined,
        Outcome::Superseded => {
            let message = "its calls turned out dead, or went to a clone that binds more".to_owned();
            return Reason { code: "superseded", message, remedy: None };
        }
    };
    // To force such a clone would only add code.
    let gains_nothing = match declined {
        Declined::AlwaysInlined | Declined::Inlined => true,
        Declined::SmallGain | Declined::CostExceedsBenefit => {
            decision.estimate.is_some_and(|estimate| estimate.saved_per_call == 0)
        }
        _ => false,
    };
    let reason = self::declined(declined, &decision.function, details);
    Reason { remedy: reason.remedy.filter(|_| !gains_nothing), ..reason }
}

pub(super) fn trained(kind: TrainedKind) -> Reason {
    let (code, message) = match kind {
        TrainedKind::Value => ("value", "a value that decides something"),
        TrainedKind::Callee => ("callee", "the target of a call"),
        TrainedKind::Instruction => ("instruction", "a guest instruction"),
        TrainedKind::Operand => ("operand", "an operand of a guest instruction"),
    };
    Reason { code, message: message.to_owned(), remedy: None }
}

pub(super) fn declined(declined: Declined, function: &str, details: Option<&Details>) -> Reason {
    let anyway = format!("{} clones it anyway", always(function));
    let (code, remedy): (_, String) = match declined {
        Declined::Interposable => ("interposable", make_exact(details, function)),
        Declined::Frozen => ("frozen", USE_OPTIMIZATION.into()),
        Declined::CallerFrozen => ("caller-frozen", USE_OPTIMIZATION.into()),
        Declined::NoIpa => ("noipa", "remove the attribute `noipa`".into()),
        Declined::NoDuplicate => ("noduplicate", "move the code that gains to a function of its own".into()),
        Declined::BlockAddressTaken => {
            ("block-address", "move the code that gains out of the function with computed `goto`".into())
        }
        Declined::LocalEscape => {
            ("localescape", "move the code that gains out of the function with `__try`".into())
        }
        Declined::Coroutine => {
            ("coroutine", "run `opt -passes=coro-early,coro-split,coro-cleanup` first".into())
        }
        Declined::AssemblyLabel => ("assembly-label", "use a numeric label, or one with `%=`".into()),
        Declined::ComdatLocal => {
            ("comdat-local", "make the function `static`, or put it in an unnamed namespace".into())
        }
        Declined::NamedSection => {
            ("named-section", "move the code that gains to a function outside the section".into())
        }
        Declined::Instrumented => {
            ("instrumented", "compile the function without its hooks or patchable entry".into())
        }
        Declined::DeepensStack => (
            "deepens-stack",
            "write its tail calls as a loop, and keep variable-length arrays out of it".into(),
        ),
        Declined::Never => ("never", r#"drop `--never`, or the attribute `"fnspec"="never"`"#.into()),
        Declined::OptimizedForSize => ("optimized-for-size", format!("compile with `-O2`; or {anyway}")),
        Declined::CallerOptimizedForSize => ("caller-optimized-for-size", anyway),
        Declined::AlwaysInlined => ("always-inlined", anyway),
        Declined::Inlined => ("inlined", anyway),
        Declined::ChangingConstants => ("changing-constants", anyway),
        Declined::SmallGain => ("small-gain", format!("a clone needs {}; {anyway}", limits::LEAST_GAIN)),
        Declined::CostExceedsBenefit => (
            "cost-exceeds-benefit",
            format!("the benefit must be {} times the cost; {anyway}", limits::LEAST_RETURN.get()),
        ),
        Declined::TooManyClones { limit } => {
            ("too-many-clones", format!("raise `--max-clones` above {limit}"))
        }
        Declined::OverBudget { needed_percent, .. } => {
            ("over-budget", format!("raise `--max-growth` to at least {needed_percent}"))
        }
        Declined::NoStateFound => {
            ("no-state-found", "if a loop in it dispatches, move that to a function of its own".into())
        }
        Declined::CannotUnfold { .. } => {
            ("cannot-unfold", "move the loop that dispatches to a function without that".into())
        }
        Declined::TooManyStates => (
            "too-many-states",
            "split the program, or keep counters that run at run time out of the addresses of its data"
                .into(),
        ),
        Declined::OutOfPatience => ("out-of-patience", format!("{} tries it anyway", always(function))),
        Declined::TooManyValues => ("too-many-values", "move some of its code to another function".into()),
        Declined::OutOfWork => ("out-of-work", format!("{} tries it anyway", always(function))),
    };
    Reason { code, message: declined.to_string(), remedy: Some(remedy) }
}
