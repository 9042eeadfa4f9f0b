//! What the specializer decided, as data.

use std::fmt;

use crate::cost::limits;
use crate::support::SharedString;

/// What became of one signature: a function and the constants that some calls pass it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The function's name, without its `@`.
    pub function: SharedString,
    /// The constants, ordered by parameter.
    pub bindings: Vec<Binding>,
    /// The calls that have this signature.
    pub sites: Vec<CallSite>,
    /// `None` if the signature was declined before it was tried.
    pub estimate: Option<Estimate>,
    /// `None` if the signature was declined before it was tried.
    pub folded: Option<Folded>,
    /// Whether there is a clone, and if not, why.
    pub outcome: Outcome,
}

impl Decision {
    /// The name of the clone, if there is one.
    pub fn clone_name(&self) -> Option<&str> {
        if let Outcome::Cloned { name } = &self.outcome { Some(name) } else { None }
    }
}

/// A parameter, or a place that is reached from it, and its constant.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The position of the parameter, from 0.
    pub parameter: u32,
    /// Empty for the parameter itself. Else its steps: `.N` takes a member of an aggregate, and `[N]`
    /// loads from `N` bytes past a pointer. Without a data layout, the bytes are those of x86-64.
    /// Where two signatures of a function would look alike, all its fields are `[START..END]`, and a number
    /// that depends on a missing layout is given for each possible one, as in `8|8|4|4`.
    pub place: String,
    /// The constant, as LLVM writes it. For a pointer to an object it is `not null`, or says which
    /// other parameter or place points into the same object.
    pub value: SharedString,
}

/// A call in the input.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallSite {
    /// The function or clone that holds the call.
    pub caller: SharedString,
    /// Where the call starts in the input, in bytes; 0 if it was not read from text.
    pub offset: u32,
    /// Empty without [`Options::explain`](crate::Options::explain).
    pub location: Location,
}

/// Where a call or a function is, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The line in the input, from 1.
    pub line: Option<u32>,
    /// The place that debug information gives.
    pub source: Option<SourceLocation>,
}

/// A place in the source that the input was compiled from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLocation {
    /// As the compiler was given it.
    pub file: SharedString,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: Option<u32>,
}

/// What becomes known in a function under a signature.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Folded {
    /// The target of each call that becomes direct.
    pub direct_calls: Vec<SharedString>,
    /// Branches and switches that go one way.
    pub branches: u32,
    /// Divisions whose divisor becomes known.
    pub divisors: u32,
    /// Loads whose result becomes known.
    pub loads: u32,
    /// Loops whose number of trips becomes known and small, so that the back end can unroll them.
    pub trip_counts: u32,
    /// Calls of `memcpy`, `memmove` and `memset` whose length becomes known and small.
    pub lengths: u32,
    /// Trips of loops that get code of their own, since constant data steers them.
    pub states: u32,
    /// Other results that become known.
    pub values: u32,
    /// Instructions that can no longer run.
    pub unreachable: u32,
    /// Where in the input the `switch`es and computed `goto`s start that unfolding has resolved.
    pub(crate) dispatches: Vec<u32>,
}

/// What a clone would save and cost. Time is in instructions, weighted by the loops around them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// The time that each call saves, in the function and in those it passes the constants to.
    pub saved_per_call: u64,
    /// The time that each call takes without the clone.
    pub time_per_call: u64,
    /// The time saved over all the calls.
    pub benefit: u64,
    /// The instructions in the clone, and in those that it needs in turn.
    pub cost: u64,
}

/// Whether a signature has a clone.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The calls go to a clone.
    #[non_exhaustive]
    Cloned {
        /// The clone's name, without its `@`. Signatures whose clones were merged have the same one.
        name: String,
    },
    /// The function names a constant program itself, and its own body was unfolded for that.
    Unfolded,
    /// A clone was planned, but in the end no live call needed it.
    Superseded,
    /// The calls keep their callee, or share a clone that binds less.
    Declined(Declined),
}

/// Why a signature has no clone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Declined {
    /// The linker may pick another definition, so this body proves nothing.
    Interposable,
    /// The function is `optnone` or `naked`.
    Frozen,
    /// Every call is in a function that is `optnone` or `naked`.
    CallerFrozen,
    /// The function is `noipa`.
    NoIpa,
    /// The function is `noduplicate`, or holds a call that is.
    NoDuplicate,
    /// A `blockaddress` names one of the function's blocks.
    BlockAddressTaken,
    /// The function calls `llvm.localescape`.
    LocalEscape,
    /// The function is a coroutine that has not been split.
    Coroutine,
    /// Inline assembly in the function defines a symbol, which a copy would define again.
    AssemblyLabel,
    /// The function uses a local symbol of a comdat, which the linker may discard.
    ComdatLocal,
    /// The function is in a named section, whose contents the program may walk or count on.
    NamedSection,
    /// The function gets a hook, as from `-finstrument-functions`, that would see a clone's address.
    Instrumented,
    /// [`Options::never`](crate::Options::never) or the attribute `"fnspec"="never"` says so.
    Never,
    /// The function is `minsize` or `optsize`.
    OptimizedForSize,
    /// Every call is `minsize`, or in a function that is.
    CallerOptimizedForSize,
    /// The function is `alwaysinline`, and passes the constants to nothing that gains.
    AlwaysInlined,
    /// The function is so small that the back end will inline it, and then fold the same.
    Inlined,
    /// A recursion changes the constants, and a chain of clones would be too long or gain too little.
    ChangingConstants,
    /// Too few instructions would be saved in each call.
    SmallGain,
    /// The time saved does not pay for the code.
    CostExceedsBenefit,
    /// The function has as many clones as it may.
    #[non_exhaustive]
    TooManyClones {
        /// The most clones of one function.
        limit: u32,
    },
    /// The clone would cost more instructions than the module has left to spend.
    #[non_exhaustive]
    OverBudget {
        /// The instructions left.
        remaining: u64,
        /// The growth, in percent, that has room for it and for all that was offered before it.
        needed_percent: u64,
    },
    /// Constant data steers a loop through too many states to give each its own code.
    TooManyStates,
    /// The function may interpret constant data, but the steps for finding its state ran out.
    NoStateFound,
    /// The function may interpret constant data, but holds something that cannot be copied for each state.
    #[non_exhaustive]
    CannotUnfold {
        /// What that is, in words.
        cause: &'static str,
    },
    /// The call may pass a program to an interpreter, but was not unfolded, as other programs of that interpreter gained nothing.
    OutOfPatience,
    /// The function's other signatures had used up the work that it is allowed.
    OutOfWork,
    /// The function has more trained values than are tried.
    TooManyValues,
    /// With a clone, a recursion would take more stack than LLVM leaves it. Other calls may still have one.
    DeepensStack,
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Interposable => "the linker may replace the function with different code",
            Self::Frozen => "the function is optnone or naked",
            Self::CallerFrozen => "the calls are in functions that are optnone or naked",
            Self::NoIpa => "the function is noipa",
            Self::NoDuplicate => "the function is noduplicate, or holds a call that is",
            Self::BlockAddressTaken => "the address of one of the function's blocks is taken",
            Self::LocalEscape => "the function calls llvm.localescape",
            Self::Coroutine => "the function is a coroutine that has not been split",
            Self::AssemblyLabel => "inline assembly in the function defines a symbol",
            Self::ComdatLocal => "the function uses a local symbol of a comdat",
            Self::NamedSection => "the function is in a named section",
            Self::Instrumented => {
                "the function has a hook or a patchable entry, which knows it by its address"
            }
            Self::Never => "the function is marked never to be cloned",
            Self::OptimizedForSize => "the function is minsize or optsize",
            Self::CallerOptimizedForSize => "the calls are minsize",
            Self::AlwaysInlined => "the function is alwaysinline, so the inliner gets the same",
            Self::Inlined => "the function is small, so the inliner gets the same",
            Self::ChangingConstants => "a recursion changes the constants, and no short chain of clones pays",
            Self::SmallGain => "too little would be saved in each call",
            Self::CostExceedsBenefit => "the time saved does not pay for the code",
            Self::TooManyClones { limit } => {
                return write!(f, "the function has reached the limit on its clones, which is {limit}");
            }
            Self::OverBudget { remaining, .. } => {
                return write!(f, "the module may grow by only {remaining} more instructions");
            }
            Self::TooManyStates => "constant data steers a loop through too many states to unfold it",
            Self::NoStateFound => {
                let (first, then) = (limits::STEPS_TO_A_FETCH.get(), limits::STEPS_TO_EXPLORE.get());
                return write!(f, "no state of an interpreter was found in {first} steps, or {then} more after reading constant data");
            }
            Self::CannotUnfold { cause } => return write!(f, "its loops cannot be unfolded, as it has {cause}"),
            Self::OutOfPatience => "unfolding was not tried, as other programs of this interpreter gained nothing",
            Self::OutOfWork => "the function's other signatures had used up its budget of work",
            Self::TooManyValues => "only the hottest of a function's trained values are tried",
            Self::DeepensStack => "with a clone, a recursion would take more stack than LLVM leaves it",
        })
    }
}
