//! The words for each reason, and for what would change it.

use itertools::Itertools;

use super::document::Reason;
use crate::cost::limits;
use crate::explain::{Cause, Hint, Origin};
use crate::specialize::Evidence;
use crate::specialize::{Decision, Declined, Outcome};
use crate::support::names::demangle;

const USE_OPTIMIZATION: &str = "compile with `-O2 -Xclang -disable-llvm-passes`, or remove the attribute";
const KEEP_PRIVATE: &str =
    "store constants in it, and keep its address from globals and from functions that are not defined here";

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

/// Of C, C++ and Rust. Linking one in would not make its result constant.
fn is_allocator(symbol: &str) -> bool {
    let name = readable(symbol);
    let name = name.strip_prefix("__rustc::").unwrap_or(&name);
    ["malloc", "calloc", "realloc", "aligned_alloc", "__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc"]
        .contains(&name)
        || name.starts_with("operator new")
}

/// A name as one word of a shell's command line.
fn argument(symbol: &str) -> String {
    shlex::try_quote(symbol).map_or_else(|_| "NAME".to_owned(), Into::into)
}

pub(super) fn always(function: &str) -> String {
    // As a word of its own, such a name would be read as an option.
    let joint = if function.starts_with('-') { '=' } else { ' ' };
    format!("`--always{joint}{}`", argument(function))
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
pub(super) fn refusal(decision: &Decision) -> Reason {
    let declined = match decision.outcome {
        Outcome::Cloned { .. } | Outcome::Unfolded => unreachable!("only a refusal has a reason"),
        Outcome::Declined(declined) => declined,
        Outcome::Superseded => {
            let message = "its calls turned out dead, or went to a clone that binds more".to_owned();
            return Reason { code: "superseded", message, remedy: None };
        }
    };
    let anyway = format!("{} clones it anyway", always(&decision.function));
    let (code, remedy): (_, String) = match declined {
        Declined::Interposable => (
            "interposable",
            "make it `static`, hidden or not weak, or, if nothing replaces it, run `opt` with `--whole-program`".into(),
        ),
        Declined::Frozen => ("frozen", USE_OPTIMIZATION.into()),
        Declined::CallerFrozen => ("caller-frozen", USE_OPTIMIZATION.into()),
        Declined::NoIpa => ("noipa", "remove the attribute `noipa`".into()),
        Declined::NoDuplicate => ("noduplicate", "move the code that gains to a function of its own".into()),
        Declined::BlockAddressTaken => ("block-address", "use a `switch` in place of computed `goto`".into()),
        Declined::LocalEscape => {
            ("localescape", "move the code that gains out of the function with `__try`".into())
        }
        Declined::Coroutine => {
            ("coroutine", "run `opt -passes=coro-early,coro-split,coro-cleanup` first".into())
        }
        Declined::AssemblyLabel => ("assembly-label", "use a numeric label, or one with `%=`".into()),
        Declined::ComdatLocal => ("comdat-local", "make the function `static`, or put it in an unnamed namespace".into()),
        Declined::NamedSection => ("named-section", "move the code that gains to a function outside the section".into()),
        Declined::Instrumented => ("instrumented", "compile the function without its hooks or patchable entry".into()),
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
        Declined::CostExceedsBenefit => ("cost-exceeds-benefit", format!("a clone needs {}; {anyway}", limits::LEAST_RETURN)),
        Declined::TooManyClones { limit } => {
            ("too-many-clones", format!("raise `--max-clones` above {limit}"))
        }
        Declined::OverBudget { .. } => ("over-budget", "raise `--max-growth`".into()),
        Declined::TooManyStates => (
            "too-many-states",
            "split the program, or keep counters that run at run time out of the addresses of its data".into(),
        ),
        Declined::NoStateFound => ("no-state-found", "move the loop that dispatches to a function of its own".into()),
        Declined::CannotUnfold => ("cannot-unfold", "move the loop that dispatches to a function without those".into()),
        Declined::OutOfPatience => ("out-of-patience", anyway),
        Declined::OutOfWork => (
            "out-of-work",
            "raise `--max-clones` to have more of its signatures tried, or pass `--never` for other large functions".into(),
        ),
    };
    Reason { code, message: declined.to_string(), remedy: Some(remedy) }
}

pub(super) fn cause(origin: &Origin) -> Reason {
    let function = original_of(&origin.function).unwrap_or(&origin.function);
    let (code, message, remedy): (_, String, Option<String>) = match &origin.cause {
        Cause::VisibleFunction if function == "main" => {
            ("program-input", "it comes from the command line".into(), None)
        }
        Cause::VisibleFunction => (
            "visible-function",
            "it is a parameter of a function that other modules can call".into(),
            Some("link the callers in as IR, and do not export it; `opt` needs `--whole-program`".into()),
        ),
        Cause::AddressTaken => {
            ("address-taken", "it is a parameter of a function that is called through pointers".into(), None)
        }
        Cause::CallersDiffer => (
            "callers-differ",
            "it is a parameter of a function that has no clone for the constants it is passed".into(),
            Some(format!("see the decisions on that function, or pass {}", always(function))),
        ),
        Cause::FrozenFunction => {
            ("frozen-function", "its function is optnone or naked".into(), Some(USE_OPTIMIZATION.into()))
        }
        Cause::VisibleVariable(name) => (
            "visible-variable",
            format!("it depends on `{}`, which other modules can write", readable(name)),
            Some("make it constant, or do not export it; `opt` needs `--whole-program`".into()),
        ),
        Cause::ForeignVariable(name) => (
            "foreign-variable",
            format!("it depends on `{}`, which another module defines or may replace", readable(name)),
            Some("link its definition in as IR; `opt` needs `--whole-program`".into()),
        ),
        Cause::WrittenVariable(name) => (
            "written-variable",
            format!("it depends on `{}`, which is written, or whose address escapes", readable(name)),
            Some("make the variable constant".into()),
        ),
        Cause::Memory => (
            "memory",
            "it is loaded from an object that has escaped, or from a field that is not constant".into(),
            Some("pass the value itself as an argument".into()),
        ),
        Cause::VolatileOrAtomic => ("volatile-or-atomic", "it is read as volatile or atomic".into(), None),
        Cause::StackAddress => (
            "stack-address",
            "it is the address of a stack object whose contents are not known".into(),
            Some(KEEP_PRIVATE.into()),
        ),
        Cause::OpaqueResult(name) if is_allocator(name) => (
            "heap-address",
            format!("it is the address of a heap object, from `{}`", readable(name)),
            Some(KEEP_PRIVATE.into()),
        ),
        Cause::OpaqueResult(name) => (
            "opaque-result",
            format!("it is the result of `{}`, whose body is not in this module", readable(name)),
            Some(format!(
                "if it returns a fresh object, pass `--allocator={}`; if a constant, link its definition in",
                argument(name)
            )),
        ),
        Cause::UnsharedResult(name) => (
            "unshared-result",
            format!(
                "it is the result of `{}`, which may be replaced, or is optnone or noipa",
                readable(name)
            ),
            Some("remove the attribute, or do not export it; `opt` needs `--whole-program`".into()),
        ),
        Cause::MismatchedCall(name) => (
            "mismatched-call",
            format!("the call's type or convention is not that of `{}`", readable(name)),
            Some("call the function with the prototype that it is defined with".into()),
        ),
        Cause::VaryingResult(name) => (
            "varying-result",
            format!("it is the result of `{}`, which is not constant", readable(name)),
            None,
        ),
        Cause::IndirectResult => ("indirect-result", "it is the result of an indirect call".into(), None),
        Cause::Merge(constants) => (
            "merge",
            format!("control flow picks one of {}", constants.iter().format(", ")),
            Some("make a call on each path".into()),
        ),
        Cause::Loop => ("loop", "it changes in a loop or a recursion".into(), None),
        Cause::NotFolded => (
            "not-folded",
            "it is undefined, or depends on the thread, the layout or the float mode".into(),
            None,
        ),
        Cause::Computed => ("computed", "it is computed at run time".into(), None),
    };
    Reason { code, message, remedy }
}
