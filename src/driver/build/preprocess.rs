//! Preprocesses sources for their keys.
//!
//! This is nearly all the work of a build that has nothing to do, and starting clang takes twice as long as
//! preprocessing a usual source. So one clang takes several.

use std::collections::HashMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use memchr::memmem;

use super::dependencies;
use super::job::{Job, Operands};
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Tool;

/// Clang repeats the rules of all earlier sources after each, so its output grows with the square of this.
const MAX_BATCH: usize = 8;

const RULE_TARGET: &str = "fnspec-rule";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Preprocessed {
    pub text: blake3::Hash,
    /// Those that the preprocessor read.
    pub files: Vec<PathBuf>,
    /// The text itself, if one of them is a pipe or a device, which would not give it again.
    pub drained: Option<Vec<u8>>,
}

pub struct Preprocessor<'a> {
    /// By flags and source.
    places: HashMap<(&'a [OsString], &'a Path), BatchMember<'a>>,
}

/// A batch, and a position in it.
type BatchMember<'a> = (Arc<Batch<'a>>, usize);

struct Batch<'a> {
    sources: Vec<&'a Path>,
    /// The first job to need them runs clang, and the others wait.
    results: OnceLock<Option<Vec<Preprocessed>>>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(jobs: &'a [Job], threads: NonZeroUsize) -> Self {
        let sources = jobs.iter().filter_map(|job| job.call()).filter_map(|call| match &call.operands {
            Operands::Source(path) => Some((&*call.flags, &**path)),
            _ => None,
        });
        let mut places = HashMap::new();
        for (flags, alike) in sources.into_group_map() {
            // Neighbours run at the same time, so they are dealt to different batches.
            for hand in alike.chunks(threads.get() * MAX_BATCH) {
                for first in 0..threads.get().min(hand.len()) {
                    let sources = hand[first..].iter().copied().step_by(threads.get()).collect();
                    let batch = Arc::new(Batch { sources, results: OnceLock::new() });
                    places.extend(
                        batch.sources.iter().zip(0..).map(|(&it, at)| ((flags, it), (batch.clone(), at))),
                    );
                }
            }
        }
        Self { places }
    }

    /// `None` if the source has an error.
    pub fn get(
        &self,
        clang: &Tool,
        flags: &[OsString],
        source: &Path,
        scratch: &Scratch,
    ) -> Option<Preprocessed> {
        let (batch, position) = self.places.get(&(flags, source))?;
        match batch.results.get_or_init(|| run(clang, flags, &batch.sources, scratch)) {
            Some(results) => Some(results[*position].clone()),
            // The error may be in another source.
            None => run(clang, flags, &[source], scratch)?.pop(),
        }
    }
}

fn run(clang: &Tool, flags: &[OsString], sources: &[&Path], scratch: &Scratch) -> Option<Vec<Preprocessed>> {
    let (last, others) = sources.split_last()?;
    // The driver has nothing to do for `-E` on text that is preprocessed, though a compilation reads it as any.
    let language = flags.last()?.to_str()?;
    let language = if language.starts_with("c++") { "c++" } else { "c" };
    let command = clang.invocation().args(flags).args([
        "-x",
        language,
        "-E",
        "-w",
        "-MD",
        "-MT",
        RULE_TARGET,
        "-MF",
        "-",
    ]);
    // The driver would start a process for each source that it knew of.
    let command = command.args(others.iter().flat_map(|&source| [Path::new("-Xclang"), source])).arg(last);
    parse(&command.run_on(Stdio::inherit(), scratch).ok()?.output)
        .filter(|results| results.len() == sources.len())
}

/// Each text is followed by rules, of which the first is its own.
fn parse(mut output: &[u8]) -> Option<Vec<Preprocessed>> {
    let (start, mut results) = (format!("\n{RULE_TARGET}:"), Vec::new());
    while let Some(end) = memmem::find(output, start.as_bytes()) {
        let (text, rule);
        (text, output) = output.split_at(end);
        (rule, output) = split_rule(output)?;
        while output.starts_with(start.as_bytes()) {
            (_, output) = split_rule(output)?;
        }
        let files = dependencies::prerequisites(str::from_utf8(rule).ok()?);
        let is_stream = |file: &PathBuf| file.starts_with("/dev/stdin") || file.exists() && !file.is_file();
        let drained = files.iter().any(is_stream).then(|| text.to_vec());
        results.push(Preprocessed { text: blake3::hash(text.trim_ascii_start()), files, drained });
    }
    Some(results)
}

/// Needs text that starts with a line break, and leaves the one that ends the rule to the rest.
fn split_rule(text: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr_iter(b'\n', text).skip(1).find(|&at| text[at - 1] != b'\\').map(|end| text.split_at(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_in_a_batch_reads_as_it_does_alone() {
        let (a, b) = ("int a;\nfnspec-rule: a.c \\\n  a.h\n", "int b;\nfnspec-rule: b.c\n");
        let batch = format!("{a}{b}fnspec-rule: a.c \\\n  a.h b.c\n");
        let alone = [a, b].map(|output| parse(output.as_bytes()).unwrap()).concat();
        assert_eq!(parse(batch.as_bytes()).unwrap(), alone);
        assert_eq!(alone[0].files, ["a.c", "a.h"].map(PathBuf::from));
    }
}
