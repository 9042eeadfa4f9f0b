//! The words for why an operand is not constant, and for what would change that.

use itertools::Itertools;

use super::document::Reason;
use super::wording::{USE_OPTIMIZATION, argument, make_exact, original_of, readable, whole_program};
use crate::explain::{Cause, Details, Inexact, LossKind, Origin};

const DECLARE_CONSTANT: &str = "if nothing writes it, declare it constant";

/// The reason for an operand. It tells of the loss behind it too, and then takes that one's remedy.
pub(super) fn of_operand(origin: &Origin, details: Option<&Details>) -> Reason {
    let mut reason = cause(origin, "it", details);
    if let Some(loss) = origin.loss.as_deref().filter(|loss| loss.cause != origin.cause) {
        let Reason { message, remedy, .. } = of_loss(loss, details);
        reason.message = format!("{}; {message}", reason.message);
        reason.remedy = remedy;
    }
    if let Some(allocator) = &origin.allocator {
        let (name, word) = (readable(allocator), argument(allocator));
        reason.remedy = Some(format!("if `{name}` always returns a fresh object, pass `--allocator={word}`"));
    }
    reason
}

pub(super) fn of_loss(loss: &Origin, details: Option<&Details>) -> Reason {
    cause(loss, "the pointer", details)
}

/// `subject` is what the message calls the value at the end of the trail.
fn cause(origin: &Origin, subject: &str, details: Option<&Details>) -> Reason {
    let function = original_of(&origin.function).unwrap_or(&origin.function);
    let quoted = |symbol: &str| format!("`{}`", readable(symbol));
    let (code, predicate, remedy): (_, String, Option<String>) = match &origin.cause {
        &Cause::Lost { kind, is_inherited, ref name } => {
            return lost(kind, is_inherited, name.as_ref().map(|name| name.as_str()));
        }
        &Cause::PassedToInexact { ref name, why, is_inherited } => {
            let reason = lost(LossKind::PassedToInexact, is_inherited, Some(name));
            let message = format!("{}, {}", reason.message, inexact(why));
            return Reason { message, remedy: Some(remedy_for_inexact(name, why, details)), ..reason };
        }
        Cause::UnboundField => {
            let message = "the field is constant at a call that has no clone for it".into();
            return Reason { code: "unbound-field", message, remedy: None };
        }
        Cause::LateField => {
            let message = "the field is constant, but only in the code that this run has written".into();
            return Reason {
                code: "late-field",
                message,
                remedy: Some("run `opt` again on its output".into()),
            };
        }
        Cause::UnrecognizedAllocator(name) => {
            let message = format!(
                "{} is not taken for an allocator, as its prototype is not the library's or builtins are off",
                quoted(name)
            );
            let remedy = "declare it as the library does, with a result that is `noalias`".into();
            return Reason { code: "unrecognized-allocator", message, remedy: Some(remedy) };
        }
        Cause::MismatchedCall(name) => {
            let message = format!("the call's type or convention is not that of {}", quoted(name));
            let remedy = "call the function with the prototype that it is defined with".into();
            return Reason { code: "mismatched-call", message, remedy: Some(remedy) };
        }
        Cause::VisibleFunction if function == "main" => {
            ("program-input", "comes from the command line".into(), None)
        }
        Cause::VisibleFunction => (
            "visible-function",
            "is a parameter of a function that other modules can call".into(),
            Some("link its callers in as IR".into()),
        ),
        Cause::AddressTaken => {
            ("address-taken", "is a parameter of a function that is called through pointers".into(), None)
        }
        Cause::CallersDiffer => (
            "callers-differ",
            "is a parameter of a function that has no clone for the constants it is passed".into(),
            Some(format!("see the decisions on {}", quoted(function))),
        ),
        Cause::FrozenFunction => (
            "frozen-function",
            "is in a function that is optnone or naked".into(),
            Some(USE_OPTIMIZATION.into()),
        ),
        Cause::VisibleVariable(name) => (
            "visible-variable",
            format!("depends on {}, which other modules can write", quoted(name)),
            Some(match whole_program(details, name) {
                Some(option) => format!("{DECLARE_CONSTANT}; or, {option}"),
                None => DECLARE_CONSTANT.into(),
            }),
        ),
        Cause::ForeignVariable(name) => (
            "foreign-variable",
            format!("depends on {}, which another module defines or may replace", quoted(name)),
            whole_program(details, name)
                .or(Some("if it is constant, link its one definition in as IR".into())),
        ),
        Cause::WrittenVariable(name) => {
            ("written-variable", format!("depends on {}, which the program writes", quoted(name)), None)
        }
        Cause::EscapedVariable(name) => (
            "written-variable",
            format!("depends on {}, which may be written through a pointer", quoted(name)),
            Some(DECLARE_CONSTANT.into()),
        ),
        Cause::Memory => ("memory", "is loaded from memory".into(), None),
        Cause::VolatileOrAtomic => ("volatile-or-atomic", "is read as volatile or atomic".into(), None),
        Cause::StackAddress => ("stack-address", "is the address of a stack object".into(), None),
        Cause::HeapAddress(name) => {
            ("heap-address", format!("is the address of a heap object, from {}", quoted(name)), None)
        }
        Cause::OpaqueResult(name) => (
            "opaque-result",
            format!("is the result of {}, whose body is not in this module", quoted(name)),
            None,
        ),
        &Cause::UnsharedResult(ref name, why) => (
            "unshared-result",
            format!("is the result of {}, {}", quoted(name), inexact(why)),
            Some(remedy_for_inexact(name, why, details)),
        ),
        Cause::VaryingResult(name) if origin.loss.is_some() => {
            ("varying-result", format!("is the result of {}", quoted(name)), None)
        }
        Cause::VaryingResult(name) => {
            ("varying-result", format!("is the result of {}, which is not constant", quoted(name)), None)
        }
        Cause::IndirectResult => ("indirect-result", "is the result of an indirect call".into(), None),
        Cause::Merge(constants) => (
            "merge",
            format!("is one of {}, as control flow picks", constants.iter().format(", ")),
            Some("make a call on each path".into()),
        ),
        Cause::Loop => ("loop", "changes in a loop or a recursion".into(), None),
        Cause::NotFolded => (
            "not-folded",
            "is undefined, or depends on the thread, the layout or the float mode".into(),
            None,
        ),
        Cause::Computed => ("computed", "is computed at run time".into(), None),
    };
    Reason { code, message: format!("{subject} {predicate}"), remedy }
}

fn inexact(why: Inexact) -> &'static str {
    match why {
        Inexact::Linkage => "which the linker may replace",
        Inexact::Attribute => "which is optnone, naked, noipa or a coroutine",
    }
}

fn remedy_for_inexact(function: &str, why: Inexact, details: Option<&Details>) -> String {
    match why {
        Inexact::Linkage => make_exact(details, function),
        Inexact::Attribute => "remove the attribute".into(),
    }
}

/// `name` is the global that the losing instruction calls or stores to.
fn lost(kind: LossKind, is_inherited: bool, name: Option<&str>) -> Reason {
    let object = if is_inherited { "an object that points to the object" } else { "the object" };
    let named = |unnamed: &str| name.map_or(unnamed.into(), |name| format!("`{}`", readable(name)));
    let callee = named("a function");
    let pass_a_copy = name
        .is_some_and(|name| !name.starts_with("llvm."))
        .then_some("pass that call a copy, or only the fields that it needs");
    let (code, message, remedy) = match kind {
        LossKind::StoredInGlobal => (
            "stored-in-global",
            format!("the address of {object} is stored in {}", named("a global")),
            Some("keep the address in local variables and arguments"),
        ),
        LossKind::StoredInUnknownMemory => (
            "stored-in-unknown-memory",
            format!("the address of {object} is stored in memory that is not followed"),
            None,
        ),
        LossKind::StoredAtUnknownOffset => (
            "stored-at-unknown-offset",
            format!("the address of {object} is stored at an offset that is not constant"),
            None,
        ),
        LossKind::PassedToDeclaration => (
            "passed-to-declaration",
            format!("{object} is passed to {callee}, whose body is not in this module"),
            pass_a_copy,
        ),
        LossKind::PassedToInexact => {
            ("passed-to-inexact", format!("{object} is passed to {callee}"), pass_a_copy)
        }
        LossKind::PassedAsVariadic => (
            "passed-as-variadic",
            format!("{object} is passed to {callee} as a variadic argument"),
            Some("pass it as a named parameter"),
        ),
        LossKind::PassedToUnknownTarget => (
            "passed-to-unknown-target",
            format!("{object} is passed to a call whose target is not known"),
            None,
        ),
        LossKind::UsedAsInteger => {
            ("used-as-integer", format!("the address of {object} is used as an integer"), None)
        }
        LossKind::UnfollowedOperation => (
            "unfollowed-operation",
            format!("the address of {object} goes through an operation that is not followed"),
            None,
        ),
        LossKind::Merged => {
            ("merged-pointer", format!("the address of {object} merges with another pointer"), None)
        }
        LossKind::Overwritten => ("overwritten", "the field is written with a run-time value".into(), None),
        LossKind::CopiedFromUnknown => {
            ("copied-from-unknown", "the field is copied from memory that is not known".into(), None)
        }
        LossKind::WrittenAtUnknownOffset => (
            "written-at-unknown-offset",
            format!("{object} is written at an offset, or for a length, that is not constant"),
            Some("if that write is to an array in the object, give the array an object of its own"),
        ),
        LossKind::ReadAtUnknownOffset => {
            ("read-at-unknown-offset", format!("{object} is read at an offset that is not constant"), None)
        }
        LossKind::Reinterpreted => (
            "reinterpreted",
            format!("a field of {object} is accessed with another size or type than it was written with"),
            None,
        ),
        LossKind::PathsDisagree => (
            "paths-disagree",
            "the field is written on one path, and on another with a different value or not at all".into(),
            None,
        ),
        LossKind::Uninitialized => {
            ("uninitialized", "the field is not initialized with a constant".into(), None)
        }
        LossKind::VolatileOrAtomic => {
            ("volatile-or-atomic", format!("{object} is used by a volatile or atomic access"), None)
        }
        LossKind::Unwinding => (
            "unwinding",
            format!("{object} is passed to {callee}, which writes memory and may then unwind"),
            None,
        ),
        LossKind::InCallee => {
            ("lost-in-callee", format!("{object} is lost where paths meet in {callee}"), None)
        }
        LossKind::ReturnsTwice => (
            "returns-twice",
            format!("no object is followed in a function that calls {callee}, which returns twice"),
            Some("move that call to a function that does not use the object"),
        ),
        LossKind::UnfollowedFunction => (
            "unfollowed-function",
            "no object is followed in a function that is optnone, a coroutine or `null_pointer_is_valid`"
                .into(),
            None,
        ),
        LossKind::Limit(limit) => ("limit", format!("the solver has reached its limit of {limit}"), None),
    };
    Reason { code, message, remedy: remedy.map(Into::into) }
}
