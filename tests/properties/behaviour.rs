//! Runs programs in the reference interpreter.

use fnspec::{CheckOptions, Ending, Entry, Interpreter, Module, Run, Verdict};

use crate::runner::{Checked, failure, require};

/// The interpreter cannot return twice. These do as well for a program that answers a `longjmp` by
/// exiting with its value, as the generated ones do.
const JUMPS: &str = "declare void @exit(i32)
define i32 @_setjmp(ptr %buffer) {
  ret i32 0
}
define void @longjmp(ptr %buffer, i32 %status) {
  call void @exit(i32 %status)
  unreachable
}";

fn jumps() -> Module {
    Module::parse(JUMPS).expect("the runtime is valid")
}

/// Runs `main`, however that ends.
pub fn attempt(module: &Module) -> Run {
    attempt_with(module, &[])
}

pub fn attempt_with(module: &Module, args: &[Vec<u8>]) -> Run {
    let runtime = jumps();
    Interpreter::default().link(&runtime).run(module, &Entry::Main { args: args.to_vec() })
}

/// The exit status, if the program ran to its end. A return from `main` counts as 0.
pub fn status(run: &Run) -> Option<i32> {
    match run.ending {
        Ending::Returned(_) => Some(0),
        Ending::Exited(status) => Some(status),
        _ => None,
    }
}

/// Every generated program must run to its end.
pub fn run(module: &Module) -> Checked<Run> {
    let run = attempt(module);
    require(status(&run).is_some(), "the program runs to its end", || run.to_string())?;
    Ok(run)
}

/// Compares `main` and each exported function. They agree only if `main` runs to its end in both.
pub fn compare(before: &Module, after: &Module, seed: u64) -> Checked {
    compare_with(before, after, seed, &[])
}

pub fn compare_with(before: &Module, after: &Module, seed: u64, args: &[Vec<u8>]) -> Checked {
    let mut options = CheckOptions::default();
    (options.seed, options.inputs, options.args) = (seed, 2, args.to_vec());
    let runtime = jumps();
    match Interpreter::default().link(&runtime).check(before, after, &options) {
        Verdict::Agree(_) => Ok(()),
        verdict => Err(failure("behaviour is preserved", format!("{verdict}\n{after}"))),
    }
}
