//! What a caller can ask of the pipeline, and what it gets back.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;

use super::{Refusal, Request, Specialized, UnknownFunction, UnmatchedAllocator};
use crate::explain::{Details, Hint};
use crate::profile::{Profile, ProfileFit, RecorderError};
use crate::specialize::{Decision, Guard, Trained};
use crate::text::InputError;

/// A step of the pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Turns stack slots into SSA values.
    Promote,
    /// Propagates constants through the module, folds known branches and deletes dead code.
    Propagate,
    /// Clones functions for the constants that they are called with. It needs [`Pass::Propagate`]
    /// just before it, and runs that itself if the list does not.
    Specialize,
    /// Keeps one copy of each value that is computed twice, or on every path from a branch.
    Hoist,
    /// Removes unused parameters and results, merges equal clones and deletes what nothing leads to.
    Shrink,
    /// Inlines small functions and those that are called once, and removes the allocations that this leaves needless.
    /// It is for a back end that does not optimize, and is not among the defaults. It runs the other passes that it needs.
    Inline,
}

impl Pass {
    /// The passes of the default pipeline, in order.
    pub const ALL: &[Self] = &[Self::Promote, Self::Propagate, Self::Specialize, Self::Hoist, Self::Shrink];

    /// The others, which follow those if they are wanted.
    pub const OPTIONAL: &[Self] = &[Self::Inline];

    /// The name that `--passes` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Promote => "promote",
            Self::Propagate => "propagate",
            Self::Specialize => "specialize",
            Self::Hoist => "hoist",
            Self::Shrink => "shrink",
            Self::Inline => "inline",
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Pass {
    type Err = UnknownPass;

    fn from_str(name: &str) -> Result<Self, UnknownPass> {
        Self::ALL
            .iter()
            .chain(Self::OPTIONAL)
            .copied()
            .find(|pass| pass.name() == name)
            .ok_or_else(|| UnknownPass(name.to_owned()))
    }
}

/// A name that no [`Pass`] has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no pass `{name}`; the passes are {all}", name = .0, all = Pass::ALL.iter().chain(Pass::OPTIONAL).format(", "))]
pub struct UnknownPass(String);

/// How to optimize a module. Start from [`Options::default`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The passes to run, in order.
    pub passes: Vec<Pass>,
    /// Specialize wherever it is legal, whether or not it pays. The limits still hold.
    pub force: bool,
    /// Nothing outside uses the module's symbols, except `main`, the exports and those of the runtime.
    pub whole_program: bool,
    /// The definitions that stay visible: names, or globs with `*` and `?`.
    pub exports: Vec<String>,
    /// The functions to clone whether or not it pays: symbols, demangled names or globs.
    pub always: Vec<String>,
    /// The functions never to clone, named alike. This wins over `always` and `force`.
    pub never: Vec<String>,
    /// The functions that return a fresh object, named alike; one that is absent is only reported. The
    /// runtime may move objects and update pointers to them, but never changes a stored integer or function
    /// address.
    pub allocators: Vec<String>,
    /// The most clones of one function. The default is 8, or 32 for a recursion on a changing constant.
    pub max_clones: Option<u32>,
    /// The most that all clones may add, in percent of the module's instructions.
    ///
    /// The default is 5%, or 100% with `force`, and at least 30,000 instructions.
    pub max_growth: Option<u32>,
    /// The variables that one store in the module writes, by their name, before any load. Named as for `always`.
    pub written_once: Vec<String>,
    /// The functions that neither keep nor write through any pointer that they are passed as a fixed argument.
    pub borrowers: Vec<String>,
    /// Clones to make before the passes run. They count as exports.
    pub requests: Vec<Request>,
    /// Instead of running the passes, make the program record a profile into this folder.
    pub profile_generate: Option<PathBuf>,
    /// Specialize for what training runs have seen, behind tests.
    pub profile_use: Option<Arc<Profile>>,
    /// The functions of which nothing is recorded or used, named as for `always`.
    pub profile_exclude: Vec<String>,
    /// Also gather locations, the code of the clones, and why arguments are not constant. It takes
    /// time, and changes no decision.
    pub explain: bool,
    /// Verify the module after each pass.
    pub verify_each: bool,
    /// As the module flag `SemanticInterposition`, which would also keep LLVM from inlining. It is for the
    /// command, which knows when it makes a shared library, and no part of the API.
    #[doc(hidden)]
    pub semantic_interposition: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            passes: Pass::ALL.to_vec(),
            force: false,
            whole_program: false,
            exports: Vec::new(),
            always: Vec::new(),
            never: Vec::new(),
            allocators: Vec::new(),
            written_once: Vec::new(),
            borrowers: Vec::new(),
            requests: Vec::new(),
            profile_generate: None,
            profile_use: None,
            profile_exclude: Vec::new(),
            explain: false,
            max_clones: None,
            max_growth: None,
            verify_each: false,
            semantic_interposition: false,
        }
    }
}

impl Options {
    /// Differs between any two sets of options that could give different results. It is for the command's
    /// cache, and no part of the API.
    #[doc(hidden)]
    #[deny(unused_variables)]
    pub fn cache_key(&self) -> String {
        // No `..` here: a new option must be keyed, or be known not to change the result.
        let Self {
            passes,
            force,
            whole_program,
            exports,
            always,
            never,
            allocators,
            max_clones,
            max_growth,
            written_once,
            borrowers,
            requests,
            profile_generate,
            profile_use,
            profile_exclude,
            explain,
            // It changes no output, but a result that was not verified must not stand for one that was.
            verify_each,
            semantic_interposition,
        } = self;
        let (names, limits) = (
            [exports, always, never, allocators, profile_exclude, written_once, borrowers],
            [max_clones, max_growth],
        );
        format!(
            "{:?}",
            (
                passes,
                [force, whole_program, explain, verify_each, semantic_interposition],
                names,
                limits,
                requests,
                profile_generate,
                profile_use
            )
        )
    }
}

/// What optimizing did. Names are without their `@`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// One for each signature that a call has, ordered by function and then by constants.
    pub decisions: Vec<Decision>,
    /// The calls that were split before the clones were planned, and then those guarded afterwards.
    pub guards: Vec<Guard>,
    /// The symbols that `whole_program` made internal.
    pub internalized: Vec<String>,
    /// The internal functions and variables that nothing needed any more.
    pub deleted: Vec<String>,
    /// The instructions that were moved up to a branch, each for two or more copies.
    pub hoisted: usize,
    /// The instructions that were deleted because another computes the same value.
    pub duplicates: usize,
    /// How many times the benefit of a signature was worked out.
    pub trials: usize,
    /// The broad cause, if nothing was specialized and there is one.
    pub hint: Option<Hint>,
    /// The names in [`Options::allocators`] that match no function.
    pub unmatched_allocators: Vec<UnmatchedAllocator>,
    /// How well [`Options::profile_use`] fits the module.
    pub profile: Option<ProfileFit>,
    /// Every value that was taken from it.
    pub trained: Vec<Trained>,
    /// One for each of [`Options::requests`].
    pub requested: Vec<Specialized>,
    /// How many calls [`Pass::Inline`] has inlined.
    pub inlined: usize,
    pub(crate) details: Option<Details>,
}

/// Why a module could not be optimized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptimizeError {
    /// The module is not valid. It is unchanged.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// A whole program would have nothing left to run. The module is unchanged.
    #[error(
        "--whole-program needs a definition of `main`, or an --export for each symbol that is used from outside"
    )]
    NoEntryPoint,
    /// An export names no definition. The module is unchanged.
    #[error("--export `{pattern}` matches no function or variable that the module defines")]
    #[non_exhaustive]
    UnmatchedExport {
        /// The name or glob.
        pattern: String,
    },
    /// `always` or `never` names no function. The module is unchanged.
    #[error(transparent)]
    UnknownFunction(#[from] UnknownFunction),
    /// `written_once` or `borrowers` names nothing of its kind. The module is unchanged.
    #[error("the promise for `{}` matches no variable or function of the module", crate::support::names::printable(.pattern))]
    #[non_exhaustive]
    UnmatchedPromise {
        /// As it was given.
        pattern: String,
    },
    /// One of the `requests` was refused. The module has the promises, and the clones for those before it.
    #[error("cannot specialize `{}`: {refusal}", crate::support::names::printable(.function))]
    #[non_exhaustive]
    Refused {
        /// The function that it names.
        function: String,
        /// The cause.
        refusal: Refusal,
    },
    /// The module cannot record a profile. It is unchanged.
    #[error(transparent)]
    Recorder(#[from] RecorderError),
    /// `verify_each` caught a bug in fnspec.
    #[error("the pass `{pass}` left the module invalid, which is a bug in fnspec: {error}")]
    #[non_exhaustive]
    Broken {
        /// The pass that ran last.
        pass: Pass,
        /// The rule that the module breaks.
        error: InputError,
    },
}
