//! The report as it is published. These types are the JSON format, so a field is never renamed or removed.

use super::deferred::Deferred;
use crate::support::SharedString;

pub(super) const VERSION: u32 = 1;

/// Declares types that are serialized, and that the schema is derived from.
macro_rules! published {
    ($($item:item)*) => {$(
        #[derive(Debug)]
        #[cfg_attr(feature = "reports", derive(serde::Serialize))]
        #[cfg_attr(all(test, feature = "reports"), derive(schemars::JsonSchema))]
        #[cfg_attr(not(feature = "reports"), allow(dead_code, reason = "the text shows only some fields"))]
        $item
    )*};
}

published! {
    /// What fnspec decided about a module. Names are without their `@`.
    pub(super) struct Document<'a> {
        /// The version of this format. New fields and codes may appear without a new version.
        pub(super) version: u32,
        pub(super) summary: Summary,
        /// The broad cause, if nothing was specialized.
        pub(super) hint: Option<Hint>,
        /// How well the profile fits, if one was used.
        #[cfg_attr(feature = "reports", serde(default, skip_serializing_if = "Option::is_none"))]
        pub(super) profile: Option<Profile>,
        /// Each function of the input about which there is something to say, in the input's order.
        pub(super) functions: Vec<Function<'a>>,
        /// The symbols that `--whole-program` made internal.
        pub(super) internalized: &'a [String],
        /// The internal functions and variables that nothing needed any more.
        pub(super) deleted: &'a [String],
    }

    pub(super) struct Summary {
        pub(super) clones: usize,
        /// The functions that have a clone.
        pub(super) specialized_functions: usize,
        /// The calls whose signature has a clone.
        pub(super) specialized_calls: usize,
        /// The signatures that have no clone.
        pub(super) declined: usize,
        /// The calls that test for likely targets, and keep the general call for any other.
        pub(super) guarded_calls: usize,
        /// The calls that have a copy for each constant of a `select` or `phi`.
        pub(super) split_calls: usize,
        /// The instructions that were moved up to a branch, each for two or more copies.
        pub(super) hoisted_instructions: usize,
        /// The instructions that were deleted because another computes the same value.
        pub(super) duplicates_removed: usize,
        pub(super) instructions_before: Option<usize>,
        pub(super) instructions_after: Option<usize>,
    }

    pub(super) struct Profile {
        /// The processes that were recorded.
        pub(super) runs: u64,
        /// The functions that ran in them, and are in the module as they were then.
        pub(super) matched_functions: usize,
        /// Those that ran, and have changed or are not in the module.
        pub(super) stale_functions: usize,
        /// Their share of all that was counted, rounded up.
        pub(super) stale_percent: u32,
        /// The events that the recorder's tables had no room for.
        pub(super) dropped_events: u64,
    }

    /// Values from a profile that are now in the program.
    pub(super) struct Trained<'a> {
        /// The instruction that gives the value. For a parameter, the function.
        pub(super) site: Site<'a>,
        /// With the code `value`, `callee`, `instruction` or `operand`.
        pub(super) kind: Reason,
        /// The constants, as LLVM writes them.
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Vec<String>"))]
        pub(super) values: &'a [SharedString],
        /// How many copies of the code behind the tests there are.
        pub(super) copies: usize,
        /// The limit that has kept it from having more.
        pub(super) limit: Option<Reason>,
    }

    pub(super) struct Hint {
        pub(super) code: &'static str,
        /// The cause and the remedy.
        pub(super) message: String,
    }

    pub(super) struct Function<'a> {
        pub(super) name: &'a str,
        pub(super) demangled: Option<String>,
        pub(super) location: Location<'a>,
        /// The constants that all calls agree on, which need no clone.
        pub(super) propagated: Vec<Binding<'a>>,
        /// One for each signature that a call has.
        pub(super) decisions: Vec<Decision<'a>>,
        /// The calls in the function, or in its clones, that were guarded or split.
        pub(super) guards: Vec<Guard<'a>>,
        /// What it, or its clones, took from a profile.
        #[cfg_attr(feature = "reports", serde(default, skip_serializing_if = "Vec::is_empty"))]
        pub(super) trained: Vec<Trained<'a>>,
        /// Parameters that are passed constants, but decide nothing.
        pub(super) ignored_parameters: Vec<Parameter<'a>>,
        /// Arguments that could decide something, but are not constant.
        pub(super) unknown_arguments: Vec<Unknown<'a>>,
        /// The calls in the function, or in its clones, that stay indirect, and those that name it but do not fit it.
        pub(super) unknown_targets: Vec<Unknown<'a>>,
        /// Its loops that dispatch on memory, once for each function or clone that has them unfolded.
        #[cfg_attr(feature = "reports", serde(default, skip_serializing_if = "Vec::is_empty"))]
        pub(super) unfolded_loops: Vec<Site<'a>>,
        /// Those that still dispatch, in it or in its clones, each with why its program is not known.
        #[cfg_attr(feature = "reports", serde(default, skip_serializing_if = "Vec::is_empty"))]
        pub(super) dispatching_loops: Vec<Unknown<'a>>,
    }

    pub(super) struct Location<'a> {
        /// The line in the input, from 1.
        pub(super) line: Option<u32>,
        /// The place that debug information gives.
        pub(super) source: Option<Source<'a>>,
    }

    pub(super) struct Source<'a> {
        pub(super) file: &'a str,
        pub(super) line: u32,
        pub(super) column: Option<u32>,
    }

    pub(super) struct Parameter<'a> {
        /// From 0, in the function as the input has it.
        pub(super) position: u32,
        /// From debug information, or else from the IR.
        pub(super) name: Option<&'a str>,
    }

    pub(super) struct Binding<'a> {
        pub(super) parameter: Parameter<'a>,
        /// Empty for the parameter itself. `.N` takes a member, and `[N]` loads from N bytes past a pointer.
        pub(super) place: &'a str,
        /// The constant, as LLVM writes it, or what is known of a pointer to an object.
        pub(super) value: &'a str,
    }

    /// What became of one signature.
    pub(super) struct Decision<'a> {
        pub(super) bindings: Vec<Binding<'a>>,
        /// The name of the clone, if there is one.
        pub(super) clone: Option<&'a str>,
        /// Why there is none. Both are null for a function that was unfolded in place.
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Option<Reason>"))]
        pub(super) refusal: Option<Deferred<'a, Reason>>,
        pub(super) sites: Vec<Site<'a>>,
        /// Null if the signature was refused before it was tried.
        pub(super) estimate: Option<Estimate>,
        /// What folds under the signature. Null if it was not tried.
        pub(super) folded: Option<Folded<'a>>,
    }

    pub(super) struct Reason {
        /// Stays the same between releases, unlike the wording.
        pub(super) code: &'static str,
        pub(super) message: String,
        /// What would change it.
        pub(super) remedy: Option<String>,
    }

    /// A call that has a copy for each of a few constants, behind a test.
    pub(super) struct Guard<'a> {
        pub(super) site: Site<'a>,
        /// Null if the target of the call is what is tested.
        pub(super) argument: Option<Argument<'a>>,
        /// The constants, as LLVM writes them, in the order of the tests.
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Vec<String>"))]
        pub(super) values: &'a [SharedString],
        /// Where they come from. With the code `choice` the call was split, and with any other guarded.
        pub(super) evidence: Reason,
    }

    pub(super) struct Argument<'a> {
        /// The function that is called.
        pub(super) callee: &'a str,
        /// From 0.
        pub(super) position: u32,
    }

    /// A call.
    pub(super) struct Site<'a> {
        /// The function or clone that holds it.
        pub(super) caller: &'a str,
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Option<String>"))]
        pub(super) demangled: Deferred<'a, Option<String>>,
        pub(super) location: Location<'a>,
    }

    /// Time is in instructions, weighted by how often they are expected to run.
    pub(super) struct Estimate {
        pub(super) saved_per_call: u64,
        /// Without the clone.
        pub(super) time_per_call: u64,
        /// The time saved over all calls.
        pub(super) benefit: u64,
        /// The instructions in the clone, and in those that it needs in turn.
        pub(super) cost: u64,
    }

    pub(super) struct Folded<'a> {
        /// The target of each call that becomes direct.
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Vec<String>"))]
        pub(super) direct_calls: &'a [SharedString],
        pub(super) branches: u32,
        /// Divisions whose divisor becomes known.
        pub(super) divisors: u32,
        pub(super) loads: u32,
        /// Loops whose number of trips becomes known and small.
        pub(super) trip_counts: u32,
        /// Copies and fills whose length becomes known and small.
        pub(super) lengths: u32,
        /// Trips of loops that get code of their own, since constant data steers them.
        pub(super) states: u32,
        /// Other results that become known.
        pub(super) values: u32,
        /// Instructions that can no longer run.
        pub(super) unreachable: u32,
    }

    /// An operand of a call that is not constant, and where it stopped being one.
    pub(super) struct Unknown<'a> {
        /// Null for the target of the call, and for the program of a loop.
        pub(super) parameter: Option<Parameter<'a>>,
        pub(super) site: Site<'a>,
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Reason"))]
        pub(super) reason: Deferred<'a, Reason>,
        /// The function in which the value arises.
        pub(super) origin: Site<'a>,
        /// The instruction, parameter or constant there.
        pub(super) code: &'a str,
        /// For what is in memory, or points there: where the object or the field was lost, if that is known.
        pub(super) loss: Option<Loss<'a>>,
    }

    /// The instruction at which an object or a field stopped being known.
    pub(super) struct Loss<'a> {
        #[cfg_attr(all(test, feature = "reports"), schemars(with = "Reason"))]
        pub(super) reason: Deferred<'a, Reason>,
        /// The function that holds the instruction.
        pub(super) origin: Site<'a>,
        /// The instruction, or else a parameter, a constant or the name of the function.
        pub(super) code: &'a str,
    }
}
