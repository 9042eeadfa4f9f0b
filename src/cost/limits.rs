//! The table of limits. Each counts work or size, never seconds, and none depends on the size of the module.
//!
//! Past a limit the code is correct and less specialized.

use std::fmt;

/// A bound on what is followed, tried or made. It displays as its value and unit, for `explain`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Limit {
    value: u64,
    /// What is added for each instruction of the function that it is about.
    per_instruction: u64,
    unit: &'static str,
}

impl Limit {
    pub(crate) const fn new(value: u64, unit: &'static str) -> Self {
        Self { value, per_instruction: 0, unit }
    }

    const fn plus(self, per_instruction: u64) -> Self {
        Self { per_instruction, ..self }
    }

    /// For a function of this many instructions.
    pub(crate) const fn for_size(self, size: u64) -> u64 {
        self.value + self.per_instruction * size
    }

    pub(crate) const fn get(self) -> u64 {
        self.value
    }

    /// For comparing with a length.
    pub(crate) const fn count(self) -> usize {
        self.value as usize
    }

    /// For comparing with an estimate.
    pub(crate) const fn real(self) -> f64 {
        self.value as f64
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.value, self.unit)?;
        match self.per_instruction {
            0 => Ok(()),
            each => write!(f, ", and {each} for each instruction of the function"),
        }
    }
}

// What pays. Time is in machine instructions.

/// The prices are rough, so a smaller gain may as well be a loss.
pub(crate) const LEAST_GAIN: Limit = Limit::new(8, "instructions saved in each call");
/// Code takes room in the caches, and time to compile.
pub(crate) const LEAST_RETURN: Limit = Limit::new(3, "instructions saved for each one added");
/// Guesses compound down the call graph, so that nearly all of a large program looks hot. See
/// [`Savings::benefit`](super::Savings::benefit).
pub(crate) const TRUSTED_CALLS: Limit = Limit::new(150, "calls that count towards a benefit");
/// The dispatch that unfolding removes is no guess. Formats that were expected to save a fifth of a call saved 27%.
pub(crate) const TRUSTED_RUNS_OF_A_PROGRAM: Limit = Limit::new(75, "calls that count for any unfolding");
/// That holds only for an interpreter with so few. SQLite's formatter has hundreds, nearly all for errors.
pub(crate) const FEW_PROGRAMS: Limit = Limit::new(32, "programs of one interpreter");
/// Sharing a clone is worth a small part of the gain.
pub(crate) const KEPT_GAIN: Limit =
    Limit::new(80, "percent of its gain that a signature keeps in a shared clone");

/// Above this, any change sends LLVM's register allocator down another path.
pub(crate) const LARGE_FUNCTION: Limit = Limit::new(1_000, "instructions in a large function");
/// It is taken off the gain. Two clones of an HTTP parser, each expected to save 7%, saved 2% and lost 8%.
pub(crate) const NOISE_OF_A_LARGE_FUNCTION: Limit = Limit::new(10, "percent of the time of a large function");

// Growth. Options replace these.

/// The one limit that depends on the module's size.
pub(crate) const GROWTH: Limit = Limit::new(5, "percent of growth");
/// For `--force` and `--always`.
pub(crate) const FORCED_GROWTH: Limit = Limit::new(100, "percent of growth");
/// An unfolded interpreter is as large as its program, however small the module is.
pub(crate) const LEAST_GROWTH: Limit = Limit::new(30_000, "instructions of growth");
/// A function with more signatures than this is seldom hot under all of them.
pub(crate) const CLONES: Limit = Limit::new(8, "clones of one function");
/// They leave no function behind. A runtime's `apply` needs one for each closure and each number of arguments.
pub(crate) const INLINED_CLONES: Limit = Limit::new(64, "clones of one function that LLVM will inline");
/// Room for two chains.
pub(crate) const CHAINED_CLONES: Limit = Limit::new(32, "clones of a recursive function");
/// A tree walker has a clone for each node.
pub(crate) const UNFOLDED_CLONES: Limit = Limit::new(1_024, "unfolded clones of one function");

// What LLVM is taken to do, at `-O2`.

/// Its threshold of 225, at 5 for each instruction. What it has inlined counts, and what is free does not.
pub(crate) const INLINED_SIZE: Limit = Limit::new(45, "instructions in an inlined function");
/// It unrolls more, but the gain for each trip shrinks.
pub(crate) const UNROLLED_TRIPS: Limit = Limit::new(16, "trips of an unrolled loop");
/// Its threshold for unrolling fully.
pub(crate) const UNROLLED_SIZE: Limit = Limit::new(300, "instructions in an unrolled loop");
/// Eight vector moves on x86-64.
pub(crate) const SHORT_COPY: Limit = Limit::new(128, "bytes in a copy that needs no call");

// Frequencies.

/// Enough that an inner loop outweighs the code around it. A recursion counts as a loop.
pub(crate) const GUESSED_TRIPS: Limit = Limit::new(12, "trips of a loop with no known count");
/// Such loops copy a few digits or bytes. With the usual guess, one call of a formatter seemed twenty times as long as it is.
pub(crate) const TRIPS_IN_A_HANDLER: Limit =
    Limit::new(2, "trips of a loop within one instruction of a program");
/// A loop may end before its counter does.
pub(crate) const COUNTED_TRIPS: Limit = Limit::new(1_000, "trips of a counted loop");
/// As if from one loop.
pub(crate) const UNSEEN_CALLS: Limit = Limit::new(12, "calls from outside the module or through pointers");
/// About what LLVM takes `llvm.expect` to mean.
pub(crate) const ODDS_OF_AN_ERROR: Limit =
    Limit::new(1_000, "runs of a branch for each that leads to an error");
/// Guesses compound, and must stay finite.
pub(crate) const RUNS_IN_ONE_CALL: Limit = Limit::new(1_000_000, "runs of a block in one call");
/// The same.
pub(crate) const CALLS_IN_ONE_RUN: Limit = Limit::new(10_000_000, "calls of a function");
/// The same.
pub(crate) const TIME_OF_ONE_CALL: Limit = Limit::new(1_000_000_000_000, "instructions in one call");
/// Counters and their tests come early among a header's phis and a value's uses.
pub(crate) const COUNTER_CANDIDATES: Limit = Limit::new(16, "phis and uses searched for a loop's counter");
/// Enough for a cast and two outer loops.
pub(crate) const STEPS_TO_A_BOUND: Limit = Limit::new(3, "casts and outer counters behind a loop's bound");

// Proposing clones.

/// Every function may have a few small signatures tried, so that a refusal can give its figures.
pub(crate) const FREE_TRIALS: Limit = Limit::new(150, "steps for the trials of one function");
/// The first signatures of a function tell whether its constants matter.
pub(crate) const BARREN_TRIALS: Limit = Limit::new(2, "trials that gain nothing");
/// More is at stake where the constants could save more.
pub(crate) const TRIAL_STEPS_AT_STAKE: Limit =
    Limit::new(1, "steps for each instruction that a call could save");
/// For callbacks, for `--always`, and however much is at stake.
pub(crate) const MOST_TRIALS: Limit = Limit::new(40_000, "steps for the trials of one function");
/// Each call whose result becomes known may start another solve of its caller.
pub(crate) const STEPS_TO_REFINE: Limit = Limit::new(50_000, "steps to solve one function again").plus(16);
/// Longer recursions gain as much from one clone as from a chain.
pub(crate) const CHAIN_LINKS: Limit = Limit::new(16, "clones in one chain");
/// Keeps grouping linear.
pub(crate) const COMPARED_GROUPS: Limit = Limit::new(8, "groups that a signature is compared with");
/// Keeps costing linear. Those further down are judged on their own.
pub(crate) const NEEDED_CLONES: Limit = Limit::new(1_024, "clones paid for with one that needs them");
/// Keeps the search for what a parameter decides linear.
pub(crate) const DEMAND_VALUES: Limit = Limit::new(256, "values followed from one parameter");
/// The same.
pub(crate) const DEMAND_PARAMETERS: Limit = Limit::new(16, "parameters that one is followed into");

// Proposing guards.

/// Each costs a copy of the call, and perhaps a clone.
pub(crate) const CHOICE_CONSTANTS: Limit = Limit::new(4, "constants that a call is split for");
/// Keeps the search linear.
pub(crate) const CHOICE_OPERANDS: Limit = Limit::new(48, "operands of the merges behind one value");
/// A split pays only through the clones that follow, so it needs a margin: about one division in a loop.
pub(crate) const LEAST_SPLIT_GAIN: Limit = Limit::new(100, "instructions that a split argument could save");
/// Each costs a clone. `--force` allows twice as many.
pub(crate) const ARGUMENT_TARGETS: Limit = Limit::new(2, "targets that an argument is tested for");
/// One test then stands for several.
pub(crate) const REPEATED_CALLS: Limit = Limit::new(4, "calls of an argument that is tested by the caller");
/// Without a profile, each function that reaches a call is taken to be as likely as any other.
pub(crate) const TARGET_WEIGHT: Limit = Limit::new(100, "as the weight of a likely target");
/// Where the search may have missed a store, and nothing hints at another target.
pub(crate) const DOUBT_WEIGHT: Limit = Limit::new(25, "as the weight of unknown targets");
/// With fewer, a profile says little.
pub(crate) const PROFILED_CALLS: Limit = Limit::new(100, "profiled calls of a target");
/// Casts chain without limit, and in dead code even in a circle.
pub(crate) const CASTS_OF_A_TARGET: Limit = Limit::new(8, "casts between a function pointer and its call");

// Unfolding. Its steps are counted for each interpreter.

/// A few short programs, or one long one. Each program that pays starts the count again.
pub(crate) const BARREN_STEPS: Limit = Limit::new(5_000, "steps for programs that do not pay");
/// Once some have paid, a few that fail say little of the rest.
pub(crate) const BARREN_STEPS_AFTER_A_GAIN: Limit = Limit::new(150_000, "steps for programs that do not pay");
/// About ten seconds.
pub(crate) const STEPS_FOR_AN_INTERPRETER: Limit = Limit::new(10_000_000, "steps for one interpreter");
/// Enough for the most states.
pub(crate) const STEPS_FOR_A_FAMILY: Limit = Limit::new(1_500_000, "steps for one program");
/// After this, a family grows only while its members gain.
pub(crate) const STEPS_ON_TRUST: Limit = Limit::new(20_000, "steps before a family must gain");
/// A larger tree would take too much of the growth.
pub(crate) const FAMILY_SIZE: Limit = Limit::new(256, "clones for one program");
/// Fewer are a first trip that is peeled off.
pub(crate) const LEAST_STATES: Limit = Limit::new(3, "states of an interpreter");
/// A call that runs less often is on the way to an error.
pub(crate) const RAREST_CALL: Limit = Limit::new(20, "runs of the program for one call");
/// An interpreter soon reads its program.
pub(crate) const STEPS_TO_A_FETCH: Limit = Limit::new(1_500, "steps before constant data is read").plus(1);
/// Enough for the first trip, which shows what the next fetch depends on.
pub(crate) const STEPS_TO_EXPLORE: Limit = Limit::new(2_000, "steps after constant data is read").plus(1);
/// Enough to go round the dispatch a few times, with its helpers.
pub(crate) const STEPS_FOR_A_ROUND: Limit = Limit::new(12_000, "steps for a round of unfolding").plus(4);
/// A round that reads on through the program earns more. One that only counts earns none.
pub(crate) const STEPS_PER_FETCH: Limit = Limit::new(2_000, "steps for each part of a program that is read");
/// LLVM takes too long on a larger function.
pub(crate) const STATES: Limit = Limit::new(16_384, "states of one function");
/// Each finds another level of state, such as a return address.
pub(crate) const UNFOLDING_ROUNDS: Limit = Limit::new(8, "rounds of unfolding");
/// A machine has few registers that steer it.
pub(crate) const GLOBAL_COUNTERS: Limit = Limit::new(16, "counters in variables");
/// The same, with those in objects.
pub(crate) const GUESSES: Limit = Limit::new(24, "guesses in one state");
/// A chain of tests for more takes longer than the dispatch that it saves.
pub(crate) const RETURN_POINTS: Limit = Limit::new(64, "return points of a guest that calls itself");
/// Each is unfolded in the same function.
pub(crate) const PROGRAMS_IN_A_VARIABLE: Limit = Limit::new(8, "programs that one variable is tested for");
/// What LLVM takes the odds to be while the dispatch is still a loop.
pub(crate) const ODDS_OF_GOING_ON: Limit =
    Limit::new(31, "branches that stay in a program for each that leaves it");
/// The weight that `llvm.expect` gives.
pub(crate) const ODDS_OF_A_GUESS: Limit = Limit::new(2_000, "right guesses of a state for each wrong one");
/// A smaller mask folds a counter into a table that it goes round and round.
pub(crate) const LEAST_ADDRESS_MASK: Limit = Limit::new(255, "as the mask of a program counter");
/// Enough for a handler that calls a decoder that calls a fetch.
pub(crate) const INLINED_HELPERS: Limit = Limit::new(6, "nested helpers in an unfolded body");
/// Further down, what gets a string mostly compares or copies it. Small helpers, and wrappers on the way to the first large one, do not count.
pub(crate) const NESTED_READERS: Limit = Limit::new(2, "nested helpers that change no state");
/// Small enough that copies in each state cost little.
pub(crate) const OBJECT_HELPER: Limit = Limit::new(60, "instructions in a helper that gets an object");
/// Much of such a helper folds.
pub(crate) const DECIDED_HELPER: Limit =
    Limit::new(150, "instructions in a helper that gets something known");
/// Such a helper is a part of the interpreter.
pub(crate) const STATE_HELPER: Limit = Limit::new(5_000, "instructions in a helper that gets the state");
/// Keeps the search for a machine's variables cheap.
pub(crate) const SEARCHED_FOR_ACCESSES: Limit = Limit::new(1_000, "instructions searched for a variable");
/// Keeps the search for interpreters cheap.
pub(crate) const READING_DEPTH: Limit = Limit::new(5, "calls that data is followed through");
/// The same.
pub(crate) const READING_USES: Limit = Limit::new(400, "uses that data is followed through");
/// A larger one that picks a string seldom does so for an interpreter, and takes long to solve.
pub(crate) const CHOOSING_CALLER: Limit = Limit::new(60, "instructions in a caller that picks a program");
/// An index is a counter, widened, masked and scaled.
pub(crate) const STEPS_TO_A_COUNTER: Limit = Limit::new(4, "operations between a counter and an address");
/// Enough for a callback inside a fetch inside a step.
pub(crate) const FETCH_DEPTH: Limit = Limit::new(3, "calls through which a fetch is seen");

/// As in LLVM.
pub(crate) const ROTATED_SIZE: Limit = Limit::new(16, "instructions in the header of a loop that is rotated");

// Requests, the pass `inline`, and the JIT.

/// Each scalar is a value of its own.
#[cfg(feature = "jit")]
pub(crate) const JIT_SCALARS: Limit = Limit::new(1_024, "members");
/// Cranelift's frames and offsets have 32 bits.
#[cfg(feature = "jit")]
pub(crate) const JIT_VARIABLE: Limit = Limit::new(1 << 30, "bytes in one variable");
/// Their checks recurse.
pub(crate) const PROMISED_DEPTH: Limit = Limit::new(200, "records inside each other");
/// Later passes, and a back end's allocation of registers, slow down in a huge function.
pub(crate) const INLINED_GROWTH: Limit = Limit::new(5_000, "instructions that are inlined into one function");

// Recording a profile.

/// With fewer, a `switch` is mostly a comparison with a few characters or codes.
pub(crate) const DISPATCH_TARGETS: Limit = Limit::new(4, "targets of a `switch` that dispatches");
/// A function that may have a clone for each node of a tree.
pub(crate) const STEP_SIZE: Limit = Limit::new(1_500, "instructions in one step of an interpreter");
/// Sizes and counts that are worth a test are small, and keys are large.
pub(crate) const RECORDED_NUMBER: Limit = Limit::new(65_536, "as a size or a count that is recorded");
/// Later ones are kept at each power of two.
pub(crate) const KEPT_VALUES: Limit = Limit::new(8, "values of one probe that are all kept");
/// After these one in sixteen is recorded, which keeps an instrumented interpreter within a few times its speed.
pub(crate) const UNSAMPLED_EVENTS: Limit = Limit::new(4_096, "events of one probe that are all recorded");
/// Text that a lexer reads once or twice is no program.
pub(crate) const WARM: Limit = Limit::new(4, "runs of a guest instruction before it is recorded");
/// Each takes a few slots.
pub(crate) const GUEST_INSTRUCTIONS: Limit = Limit::new(4_096, "guest instructions of one interpreter");
/// Past that number, only hot ones are recorded.
pub(crate) const WARM_PAST_QUOTA: Limit =
    Limit::new(2_048, "runs of a guest instruction before it is recorded");
/// Two megabytes, which stay in the process. The recorder needs twice a prime.
pub(crate) const WATCHED_ADDRESSES: Limit = Limit::new(2 * 16_381, "addresses of guest instructions");
/// Six megabytes. A small program gets fewer.
pub(crate) const PROFILE_SLOTS: Limit = Limit::new(1 << 17, "kinds of event in one profile");

// Using a profile.

/// With counts, nearly all that ever runs would pay for itself, so a gain is weighed against the whole run.
/// At twenty times this, an HTTP parser triples in size to gain 1%.
pub(crate) const RUN_FOR_A_RETURN: Limit =
    Limit::new(150_000, "instructions of the training run for each that one added instruction must save");
/// At 2,000 LLVM neglects the general loop, and unseen queries and patterns lose a further 5%.
pub(crate) const ODDS_OF_A_TRACE: Limit =
    Limit::new(100, "tests of a trained value that pass for each that fails");
/// The hottest come first. With no limit, a function of 4,000 divisions takes 18 seconds.
pub(crate) const TRIED_VALUES: Limit = Limit::new(32, "trained values of one function that may get a test");
/// LLVM's own sinking stops at 30.
pub(crate) const SUNK_COPIES: Limit = Limit::new(30, "blocks that each get a copy of a cold computation");
/// Each passes counts on through one more level of clones.
pub(crate) const COUNTING_ROUNDS: Limit = Limit::new(24, "rounds of sharing counts among clones");

// The stack. These bound how much deeper it may get, and no option lifts them.

/// A recursion that takes stack takes at most this many times as much.
pub(crate) const FRAMES_FOR_ONE: Limit = Limit::new(8, "frames of clones for one frame of a recursion");
/// As on x86-64. With more, a tail call may need a frame.
pub(crate) const REGISTER_ARGUMENTS: Limit = Limit::new(6, "arguments in registers");
/// About what a frame takes anyway.
pub(crate) const FIXED_ARRAY: Limit =
    Limit::new(256, "bytes of a variable-length array fixed in a recursion");
/// A page. One helper may take a quarter of it, as the parser of a format's field does.
pub(crate) const HELPER_SLOTS: Limit = Limit::new(4_096, "bytes of slots from inlined helpers");
/// About what a frame takes anyway. One helper may take a quarter of it.
pub(crate) const HELPER_SLOTS_IN_RECURSION: Limit =
    Limit::new(256, "bytes of slots from helpers in a recursion");
/// Beyond that, a call is taken to be in tail position, which is the safe side.
pub(crate) const STEPS_TO_A_RETURN: Limit = Limit::new(16, "instructions between a tail call and its return");

// Queries. A step is one instruction, solved once.

/// A lost callback costs most, and few queries have one.
pub(crate) const STEPS_FOR_CALLBACKS: Limit =
    Limit::new(10_000, "steps for calls that pass callbacks").plus(6);
/// Unoptimized C++ and Rust build an object through hundreds of wrappers.
pub(crate) const STEPS_FOR_HELPERS: Limit = Limit::new(2_000, "steps for calls of small functions").plus(4);
/// Enough for a constructor, an initializer and a few users of a record.
pub(crate) const STEPS_FOR_CONSTANTS: Limit = Limit::new(600, "steps for calls that pass constants").plus(2);
/// An object of which nothing is known yet is mostly a buffer, or a place for a result.
pub(crate) const STEPS_FOR_EFFECTS: Limit =
    Limit::new(300, "steps for calls that pass unknown objects").plus(1);
/// Enough to solve a callee three times over. After that it is told only of callbacks, since numbers keep changing.
pub(crate) const STEPS_WITH_NUMBERS: Limit = Limit::new(400, "steps for one callee's numbers").plus(3);
/// Settles all but deeply nested loops. A walk that takes more starts again without memory.
pub(crate) const STEPS_OF_ONE_WALK: Limit = Limit::new(2_000, "steps for one walk").plus(24);
/// Setting a walk up takes about as long as this.
pub(crate) const STEPS_TO_START: Limit = Limit::new(10, "steps to start a walk");
/// Walks nest on the native stack. Deeper ones wait for their turn.
pub(crate) const NESTED_WALKS: Limit = Limit::new(10, "nested walks");
/// Queries nest on the native stack too. The summaries of a few levels of helpers are those that many share.
pub(crate) const NESTED_QUERIES: Limit = Limit::new(6, "levels of calls below a shared summary");
/// A recursion that has not settled by then is taken to do anything.
pub(crate) const SUMMARY_RISES: Limit = Limit::new(24, "changes to one summary");
/// A larger function seldom returns a constant.
pub(crate) const WALKED_FOR_RESULT: Limit =
    Limit::new(200, "instructions in a callee that is solved for its result");
/// A table of callbacks names a function near its start.
pub(crate) const INITIALIZER_PARTS: Limit = Limit::new(32, "parts of an initializer searched for a callback");

// Evaluating calls on constants.

/// Enough for a table's size or a short hash, and under a millisecond.
pub(crate) const EVALUATION_OF_ONE_CALL: Limit = Limit::new(10_000, "instructions run for one call");
/// Twenty such calls.
pub(crate) const EVALUATION_OF_ONE_QUERY: Limit =
    Limit::new(200_000, "instructions run for one function's calls");
/// A callee that has run this far without a result is not run again for the same query.
pub(crate) const WASTED_EVALUATION: Limit = Limit::new(200, "instructions run in vain");
/// Evaluated calls nest on the native stack.
pub(crate) const EVALUATION_DEPTH: Limit = Limit::new(100, "nested evaluated calls");
/// Outside a recursion, helpers are shallow.
pub(crate) const EVALUATED_HELPERS: Limit = Limit::new(16, "nested evaluated calls of different functions");

// Evaluating start-up code.

/// Enough for the plan of a transform of 4,096 points, and about ten milliseconds.
pub(crate) const START_UP_STEPS: Limit = Limit::new(200_000, "steps for one call of start-up code");
/// Enough for a few large calls, and for a constructor of a node at each instruction.
pub(crate) const START_UP_OF_ONE_QUERY: Limit =
    Limit::new(600_000, "steps for one function's start-up code").plus(64);
/// Each doubles the paths that follow. Tests for null and for errors do not count.
pub(crate) const UNDECIDED_BRANCHES: Limit = Limit::new(8, "branches on unknown values in start-up code");
/// Enough for a parser that descends through a formula. The calls nest on the native stack.
pub(crate) const NESTED_START_UP: Limit = Limit::new(32, "nested calls in start-up code");
/// Each access searches them.
pub(crate) const EVALUATED_FIELDS: Limit = Limit::new(1_024, "known fields in start-up code");

// Numbers.

/// As many as a call is split for.
pub(crate) const POSSIBLE_VALUES: Limit = Limit::new(4, "possible values of an integer");
/// Enough for two fields that are widened, shifted and packed into a word.
pub(crate) const INSTRUCTIONS_BEHIND_A_NUMBER: Limit = Limit::new(6, "instructions searched for known bits");
/// Enough for both ends of a range, and a jump.
pub(crate) const BRANCHES_BEHIND_A_NUMBER: Limit = Limit::new(3, "branches searched for a range");

// Explanations.

/// Keeps explaining linear in the module. The context of a function's first call does not count.
pub(crate) const CONTEXTS_OF_ONE_FUNCTION: Limit = Limit::new(4, "entry states explained for one function");
/// Each explanation of an argument looks through them.
pub(crate) const DECIDING_READS: Limit = Limit::new(48, "reads of one function searched for a loss");
/// Scopes nest without limit, and an invalid one may hold itself.
pub(crate) const SCOPE_DEPTH: Limit = Limit::new(256, "nested scopes searched for a file");
/// Keeps the work for one argument constant.
pub(crate) const SEARCHED_CALLEES: Limit = Limit::new(6, "callees searched for a read of one argument");
/// Each trail is short, so that explaining all calls takes linear time.
pub(crate) const TRAIL_STEPS: Limit = Limit::new(48, "values on the trail of one explanation");
/// A structure may have thousands. The rest go by a digest.
pub(crate) const SHOWN_FIELDS: Limit = Limit::new(32, "bindings shown of one signature");
/// They fit on a line.
pub(crate) const SHOWN_CONSTANTS: Limit = Limit::new(4, "constants shown of one merge");
/// Enough to show a pattern, in the view of all functions.
pub(crate) const BRIEF_ITEMS: Limit = Limit::new(3, "items of each list in the overview");
/// So few fit on a few screens, so that none is left out.
pub(crate) const FUNCTIONS_ALL_SHOWN: Limit = Limit::new(20, "functions in an overview that omits none");

// Pointers.

/// Front ends nest a few casts and steps. Longer chains are rare, and in dead code may be circles.
pub(crate) const ADDRESS_CHAIN: Limit = Limit::new(8, "casts and steps");
/// With more candidates than this, none is likely.
pub(crate) const CALLEE_SET_SIZE: Limit = Limit::new(8, "functions");
/// A pointer with few targets has few origins. This is enough for a setter with hundreds of callers.
pub(crate) const CALLEE_SEARCH_STEPS: Limit = Limit::new(1_000, "steps");
/// A name that many stores share gets more, so that unrelated stores do not use up its steps.
pub(crate) const CALLEE_STEPS_PER_STORE: Limit = Limit::new(32, "steps for each store");
/// One global may hold many vtables, and does not say where each ends.
pub(crate) const VTABLE_SLOTS: Limit = Limit::new(256, "slots past an address point");
/// Small enough that no sum of two wraps round, even with 32-bit pointers.
pub(crate) const FARTHEST_OFFSET: Limit = Limit::new(1 << 29, "bytes");
/// Enough for a table that is handed to a small function, however many others are.
pub(crate) const TABLE_PROOF_BASE: Limit = Limit::new(512, "steps");
/// Enough for the objects of about a hundred allocation sites to pass through each instruction.
pub(crate) const TABLE_PROOF_PER_INSTRUCTION: Limit = Limit::new(256, "steps for each instruction");
/// There are far more allocations than tables, so their proofs get less.
pub(crate) const FIELD_PROOF_PER_INSTRUCTION: Limit = Limit::new(24, "steps for each instruction");
/// Enough for a constructor that calls `xcalloc`, which calls `calloc`.
pub(crate) const ALLOCATION_WRAPPERS: Limit =
    Limit::new(3, "calls between an allocation and its constructor");
/// Each is compared with each field. Further ones are taken to run at any time.
pub(crate) const OWN_WRITERS: Limit = Limit::new(64, "writes in one constructor");
/// Keeps the search for the order of writes linear.
pub(crate) const CONSTRUCTOR_BLOCKS: Limit = Limit::new(128, "blocks between an allocation and a write");
/// Enough for a constructor and its helpers.
pub(crate) const SEARCHED_FOR_ASSIGNMENTS: Limit =
    Limit::new(256, "instructions searched for a store to a variable");
/// Start-up code is a small part of a program.
pub(crate) const SEARCHED_FOR_EARLY_LOADS: Limit =
    Limit::new(4_096, "names searched for a load ahead of a store");
/// A variable that moves by less goes through text or an array.
pub(crate) const LEAST_BUMP: Limit = Limit::new(16, "bytes in an object of a bump allocator");
/// Every allocator aligns to 8 bytes on a 64-bit target.
pub(crate) const TAG_MASK: Limit = Limit::new(7, "as the mask of a pointer's tag");
/// A proof that takes longer has spread over the whole program, and seldom succeeds.
pub(crate) const TABLE_PROOF_STEPS: Limit = Limit::new(1 << 20, "steps");
/// Small enough not to wrap round under any pointer width.
pub(crate) const POINTS_TO_OFFSET: Limit = Limit::new(1 << 15, "bytes");
/// A shorter array is no program for an interpreter, and not worth a proof.
pub(crate) const LEAST_PROGRAM_LENGTH: Limit = Limit::new(4, "items");
/// So that many tables that name one large variable cost no more than their own size.
pub(crate) const NESTED_TABLE_SEARCH: Limit = Limit::new(64, "constants");

// Promotion.

/// Each round costs a walk over the body, and sees through one more level of pointers to slots.
pub(crate) const PROMOTION_ROUNDS: Limit = Limit::new(8, "rounds");
/// Each new edge costs a search of the target's phis.
pub(crate) const SHORT_CIRCUIT_PHI_WIDTH: Limit = Limit::new(64, "entries");
/// Typedefs and qualifiers are looked through for a size, and metadata may form a cycle.
pub(crate) const DEBUG_TYPE_CHAIN: Limit = Limit::new(16, "derived types");
/// Each piece may need a phi at every join, so a slot with more is cheaper in memory.
pub(crate) const PIECES_PER_SLOT: Limit = Limit::new(32, "pieces");
/// One copy from or to memory that stays is cheaper than more accesses in its place.
pub(crate) const ACCESSES_PER_SPLIT_COPY: Limit = Limit::new(8, "loads or stores");
/// Bytes with no type are copied as one integer, which should fit a register.
pub(crate) const UNTYPED_PIECE_SIZE: Limit = Limit::new(8, "bytes");
/// A load or store of an aggregate becomes one for each scalar, so this bounds the growth.
pub(crate) const SCALARS_PER_SPLIT_ACCESS: Limit = Limit::new(16, "scalars");
/// With no layout, each offset is found by counting the scalars before it. An array counts as one element.
pub(crate) const SCALARS_PER_SLOT_WITHOUT_LAYOUT: Limit = Limit::new(64, "scalars");
/// Bounds the recursion into nested types.
pub(crate) const SPLIT_TYPE_DEPTH: Limit = Limit::new(16, "levels");

// Objects.

/// Enough for what is passed and returned in registers. Nested members count too.
pub(crate) const TRACKED_MEMBERS: Limit = Limit::new(24, "members of an aggregate value");
/// Enough for a closure and its environment, or a small tree. An entry is hashed and compared for each call.
pub(crate) const DESCRIBED_OBJECTS: Limit = Limit::new(12, "objects passed to one call");
/// Fewer numbers are a record's settings, not a program.
pub(crate) const FIELDS_OF_A_TABLE: Limit = Limit::new(4, "distinct numbers that make an object a table");
/// Twice the fields of a store, so that a log is cheap to copy and to join.
pub(crate) const LOGGED_WRITES: Limit = Limit::new(256, "writes remembered for an explanation");
/// Keeps a store cheap to copy.
pub(crate) const KNOWN_FIELDS: Limit = Limit::new(128, "known fields at one point");
/// A set of objects is one `u128`.
pub(crate) const FOLLOWED_OBJECTS: Limit = Limit::new(u128::BITS as u64, "objects in one function");
/// The widest scalar that a front end loads.
pub(crate) const PIECED_BYTES: Limit = Limit::new(16, "bytes in a load that spans several fields");
/// Enough for a handle and its buffers. Each takes one of the caller's objects.
pub(crate) const RETURNED_OBJECTS: Limit = Limit::new(6, "new objects handed back by one call");
/// A signature that binds more fields is shared by no other call.
pub(crate) const NOTED_READS: Limit = Limit::new(64, "fields that one call is seen to read");
/// Enough for a record, while a cleared buffer does not crowd other fields out.
pub(crate) const FILLED_BYTES: Limit = Limit::new(192, "bytes remembered of one fill");
/// More than of a fill, since the global may be a program.
pub(crate) const COPIED_BYTES: Limit = Limit::new(512, "bytes remembered of one copy from a global");
/// A constructor returns its object, or a phi of that and null.
pub(crate) const VALUES_BEHIND_A_RESULT: Limit =
    Limit::new(8, "values searched for an allocation that is returned");

/// LLVM packs neighbouring fields into vectors of at most 256 bits.
pub(crate) const FIELDS_IN_A_VECTOR: Limit = Limit::new(4, "lanes of a vector that are followed as fields");
/// Two trees that differ have little in common below their first levels.
pub(crate) const JOINED_RECORDS: Limit = Limit::new(128, "records compared in one join");
/// A variable that is set in more places is state, and not a definition.
pub(crate) const ASSIGNMENTS: Limit = Limit::new(4, "stores to a variable that is followed");
/// Each finds the definitions that use those of the round before, as a class uses its parent.
pub(crate) const VARIABLE_ROUNDS: Limit = Limit::new(4, "rounds of solving for variables");

// Other passes.

/// Up to this many sets of features are compared in pairs. With more, each is taken to need what another lacks.
pub(crate) const FEATURE_SETS: Limit = Limit::new(64, "sets of target features");
/// LLVM's own limit for a function that calls itself.
pub(crate) const INLINED_FRAME: Limit = Limit::new(1024, "bytes of slots inlined into a recursion");
/// Each round walks the module, and trims the functions whose address only a removed argument took.
pub(crate) const TRIM_ROUNDS: Limit = Limit::new(3, "rounds");

/// A closure with a few captured values. A larger object is cheaper to pass by its address.
pub(crate) const UNBOXED_BYTES: Limit = Limit::new(128, "bytes in a box");
/// Each takes a register.
pub(crate) const UNBOXED_FIELDS: Limit = Limit::new(4, "fields of a box that are passed as values");
/// What most targets return in registers. With more, a tail call needs a frame.
pub(crate) const RETURNED_FIELDS: Limit = Limit::new(2, "fields of a box that are returned as values");

// Hoisting.

/// The branches that one block gives arguments to. `a && b` has two for its other side, and more are rare.
pub(crate) const HOIST_FRONTIER_WIDTH: Limit = Limit::new(8, "branches");
/// Keeps the search for one value linear in its copies. Nested branches and switches need two for each.
pub(crate) const CHI_ARGUMENTS_PER_COPY: Limit = Limit::new(16, "arguments");
/// Each branch searches the joins after it for a copy that runs either way, which must not take quadratic time.
pub(crate) const HOIST_JOINS_SEARCHED: Limit = Limit::new(8, "joins");
/// A load looks back past writes to other places, which in a long block must not take quadratic time.
pub(crate) const WRITES_SKIPPED_BY_LOAD: Limit = Limit::new(16, "writes");
/// A rising store is compared with the reads that it passes, which must not take quadratic time.
pub(crate) const READS_PER_HOISTED_STORE: Limit = Limit::new(16, "reads");
