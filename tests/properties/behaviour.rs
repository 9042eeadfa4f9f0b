//! Runs programs in the reference interpreter.

use fnspec::{CheckOptions, Ending, Entry, Interpreter, Module, Run, Verdict};

use crate::runner::{Checked, failure, require};

/// Every generated program must run to its end.
pub fn run(module: &Module) -> Checked<Run> {
    let run = Interpreter::default().run(module, &Entry::main());
    require(
        matches!(run.ending, Ending::Returned(_) | Ending::Exited(_)),
        "the program runs to its end",
        || run.to_string(),
    )?;
    Ok(run)
}

/// Compares `main` and each exported function. They agree only if `main` runs to its end in both.
pub fn compare(before: &Module, after: &Module, seed: u64) -> Checked {
    let mut options = CheckOptions::default();
    (options.seed, options.inputs) = (seed, 2);
    match Interpreter::default().check(before, after, &options) {
        Verdict::Agree(_) => Ok(()),
        verdict => Err(failure("behaviour is preserved", format!("{verdict}\n{after}"))),
    }
}
