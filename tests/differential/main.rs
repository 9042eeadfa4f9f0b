//! Builds small programs with clang alone, with `fnspec build` and with `fnspec link`, and compares what they
//! do. `build` must match clang without link-time optimization, and `link` the command that it wraps.

mod case;
#[path = "../common/folder.rs"]
mod folder;
mod trial;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use case::{Case, Linker};
use itertools::Itertools;
use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential");
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let mut cases = Vec::new();
    for path in fs::read_dir(root.join("cases")).unwrap().map(|entry| entry.unwrap().path()).sorted() {
        cases.push((path.file_stem().unwrap().display().to_string(), Case::parse(&read(&path))));
    }
    let program = read(&root.join("program.case"));
    for row in read(&root.join("flags.txt")).lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let (flags, settings) = row.split_once(" | ").unwrap_or((row, ""));
        let settings = settings.replace(" | ", "\n");
        cases
            .push((format!("flags {flags}"), Case::parse(&format!("flags: {flags}\n{settings}\n{program}"))));
    }
    let mut trials = Vec::new();
    for (name, case) in cases {
        for linker in case.linkers.clone() {
            let case = case.clone();
            let trial = Trial::test(format!("{name} with {}", Linker::name(linker)), move || {
                trial::run(&case, linker);
                Ok(())
            });
            trials.push(trial.with_kind("needs LLVM 22 on x86-64 Linux").with_ignored_flag(true));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
