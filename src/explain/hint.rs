//! The one broad cause for which nothing was specialized, if there is one.

use std::fmt;

use crate::ir::{AttrKind, Module, Op, Value};
use crate::specialize::{Decision, Declined, Outcome};

/// Why no function was specialized. Its text gives the remedy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Most functions are `optnone`, as clang makes them without `-O`.
    OptNone,
    /// The functions that are passed constants are `optsize` or `minsize`.
    OptimizedForSize,
    /// Other modules could call the functions and write the variables.
    NotWholeProgram,
    /// The module is still to be instrumented for gcov, so no pass ran.
    Gcov,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OptNone => {
                "the functions are marked `optnone`, as plain `clang -S -emit-llvm` marks them, and so must stay \
                 as they are; compile with `-O2 -Xclang -disable-llvm-passes`"
            }
            Self::OptimizedForSize => {
                "the functions are marked `optsize` or `minsize`; compile with `-O2` in place of `-Os` or `-Oz`, \
                 or pass `--always NAME` or `--force`"
            }
            Self::NotWholeProgram => {
                "other modules could call the functions and write the variables; if this is the whole program, \
                 pass `--whole-program`, with `--export NAME` for whatever its runtime uses by name"
            }
            Self::Gcov => {
                "gcov reports the functions and lines that it finds, so they must stay as they are; compile \
                 without `--coverage`, or with `-fprofile-instr-generate -fcoverage-mapping`"
            }
        })
    }
}

/// The cause that the input shows by itself. Needs the symbols made internal, and no pass run.
pub(crate) fn census(module: &Module, whole_program: bool) -> Option<Hint> {
    let context = &module.context;
    let count = module.bodies.len();
    let optnone = module.bodies.keys().filter(|&it| context.has_attr(it, AttrKind::OptNone)).count();
    if 2 * optnone > count {
        return Some(Hint::OptNone);
    }
    let visible = module.bodies.keys().filter(|&it| !context[it].linkage.is_local()).count();
    (!whole_program && 2 * visible > count && could_gain_from_hiding(module)).then_some(Hint::NotWholeProgram)
}

/// Whether a call passes a constant to a visible function, or a load may read a visible table of addresses.
fn could_gain_from_hiding(module: &Module) -> bool {
    let context = &module.context;
    let is_visible = |global| !context[global].is_declaration() && !context[global].linkage.is_local();
    let has_table = module.globals().any(|global| {
        is_visible(global) && context[global].as_variable().is_some_and(|variable| !variable.constant)
    });
    module.bodies.values().flat_map(|body| body.insts()).any(|(_, inst)| match inst.named_callee(context) {
        Some(callee) => is_visible(callee) && inst.args().iter().any(|arg| matches!(arg, Value::Const(_))),
        None => has_table && matches!(inst.op, Op::Call(_)) && inst.operands[0].as_const().is_none(),
    })
}

/// `None` if there is a clone.
pub(crate) fn broad_cause(census: Option<Hint>, decisions: &[Decision]) -> Option<Hint> {
    let for_size = |decision: &Decision| {
        matches!(
            decision.outcome,
            Outcome::Declined(Declined::OptimizedForSize | Declined::CallerOptimizedForSize)
        )
    };
    if decisions.iter().any(|decision| matches!(decision.outcome, Outcome::Cloned { .. } | Outcome::Unfolded))
    {
        None
    } else if 2 * decisions.iter().filter(|it| for_size(it)).count() > decisions.len() {
        Some(Hint::OptimizedForSize)
    } else {
        census
    }
}
