//! File tests, as `docs/testing.md` describes them. Both `files` and `llvm` run them.

#![allow(dead_code, reason = "each of the two runners uses a part")]

pub mod case;
pub mod pattern;
#[path = "../../src/bin/fnspec/pipeline.rs"]
mod pipeline;

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use case::Case;

/// One trial for each `.ll` file under `tests/files`, named by its path.
pub fn trials(check: fn(&Case) -> Result<(), Failed>) -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.expect("the test files can be listed").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "ll"))
        .map(|path| {
            let name = path.strip_prefix(&root).expect("the file is under the root").display().to_string();
            Trial::test(name, move || check(&Case::read(&path)?))
        })
        .collect()
}
