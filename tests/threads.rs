//! The library starts threads only when asked. One test in a binary of its own, so that no other starts any.

#![cfg(target_os = "linux")]

#[path = "../benches/support/generated.rs"]
mod generated;

use std::num::NonZeroUsize;

use fnspec::{CheckOptions, Datum, Ending, Entry, Interpreter, Module, Options, Verdict};

const MAIN: &str = "
define i64 @main() {
  %items = alloca i64
  store i64 5, ptr %items
  %result = call i64 @entry.7(ptr %items, i64 1)
  ret i64 %result
}";

fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

/// How many threads there are after each stage. Those of a module last as long as it does.
fn counts_while_working(mut module: Module) -> Vec<usize> {
    let mut counts = vec![thread_count()];
    module.verify().unwrap();
    counts.push(thread_count());
    module.optimize(&Options::default()).unwrap();
    counts.push(thread_count());
    module.write(std::io::sink()).unwrap();
    module.write_formatted(std::io::sink()).unwrap();
    counts.push(thread_count());
    let interpreter = Interpreter::default();
    assert_eq!(interpreter.run(&module, &Entry::main()).ending, Ending::Returned(Some(Datum::Int(0))));
    assert!(matches!(interpreter.check(&module, &module, &CheckOptions::default()), Verdict::Agree(_)));
    counts.push(thread_count());
    counts
}

#[test]
fn threads_start_only_when_asked_for() {
    let text = generated::module(300) + MAIN;
    let before = thread_count();
    let with_threads = |threads| Module::parse_with_threads(&*text, NonZeroUsize::new(threads).unwrap());
    assert_eq!(counts_while_working(Module::parse(&*text).unwrap()), [before; 5]);
    assert_eq!(counts_while_working(with_threads(1).unwrap()), [before; 5]);
    // The caller is one of the three.
    assert_eq!(counts_while_working(with_threads(3).unwrap()), [before + 2; 5]);
}
