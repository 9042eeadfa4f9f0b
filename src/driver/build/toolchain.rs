//! The targets of a build, each with the flags that hold for it.

use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use itertools::Itertools;

use super::command_line::{CommandLine, Item};
use super::error::BuildError;
use super::flags::{self, Flag, Role};
use super::syntax::Syntax;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;

/// A triple as clang normalizes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Triple(String);

/// A triple as the user spelled it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target(String);

/// `TRIPLE=FLAG`.
#[derive(Debug, Clone)]
pub struct TargetArg {
    target: Target,
    word: String,
}

#[derive(Debug)]
pub struct Toolchain {
    pub triple: Triple,
    /// The common line, and then the target's own flags.
    pub line: CommandLine,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // It becomes part of the names of files.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
        match text.starts_with(|letter: char| letter.is_ascii_alphabetic()) && text.chars().all(is_plain) {
            true => Ok(Self(text.to_owned())),
            false => Err("expected a triple, such as aarch64-linux-gnu"),
        }
    }
}

impl FromStr for TargetArg {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(_, word)| !word.is_empty());
        let (target, word) =
            parts.ok_or("expected TRIPLE=FLAG, such as aarch64-linux-gnu=-mcpu=cortex-a72")?;
        Ok(Self { target: target.parse()?, word: word.to_owned() })
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Toolchain {
    /// One for each distinct target, in order, or else one for clang's own.
    pub fn select(
        clang: &Clang,
        common: &CommandLine,
        targets: &[Target],
        target_args: &[TargetArg],
        scratch: &Scratch,
    ) -> Result<Vec<Self>, BuildError> {
        let mut triples = IndexMap::new();
        for target in targets.iter().chain(target_args.iter().map(|arg| &arg.target)).unique() {
            let question = clang.tool.invocation().arg(format!("--target={}", target.0));
            let answer = question.arg("-print-target-triple").run(scratch)?.output;
            triples.insert(target, Triple(String::from_utf8_lossy(&answer).trim().to_owned()));
        }
        let mut own: IndexMap<_, Vec<OsString>> =
            targets.iter().map(|target| (triples[target].clone(), Vec::new())).collect();
        if own.is_empty() {
            own.insert(Triple(clang.triple.clone()), Vec::new());
        }
        for TargetArg { target, word } in target_args {
            let Some(words) = own.get_mut(&triples[target]) else {
                let (triple, targets) = (triples[target].to_string(), own.keys().join(", "));
                return Err(BuildError::NoSuchTarget { triple, targets });
            };
            words.push(word.into());
        }
        let syntax = Syntax::learn(Some(clang.tool.path.as_os_str()), own.values().flatten());
        let toolchain = |(triple, words)| {
            let items = [common.items.clone(), CommandLine::parse(words, &syntax)?.items].concat();
            Ok(Self { triple, line: CommandLine { items } })
        };
        own.into_iter().map(toolchain).collect()
    }

    /// Takes out the sanitizers that clang does not support for this target, and names them. Whatever else
    /// is wrong with the flags is left for the jobs to report.
    pub fn drop_unsupported_sanitizers(&mut self, clang: &Clang, scratch: &Scratch) -> Vec<String> {
        let mut dropped = Vec::new();
        // Clang names only one of the flags that ask for a sanitizer, so it is asked until it names none.
        while self.line.flags().any(|flag| flag.role == Role::Sanitize) {
            let flags = self.clang_flags(|role| role != Role::Link, &["-###", "-c", "-x", "c", "-"]);
            let answer = match clang.tool.invocation().args(flags).run(scratch) {
                Ok(printed) => printed.messages,
                Err(failure) => failure.messages().to_vec(),
            };
            let removed = self.remove_sanitizers(&unsupported_sanitizers(&String::from_utf8_lossy(&answer)));
            if removed.is_empty() {
                break;
            }
            dropped.extend(removed);
        }
        dropped.into_iter().unique().collect()
    }

    fn remove_sanitizers(&mut self, names: &[&str]) -> Vec<String> {
        let mut removed = Vec::new();
        self.line.items.retain_mut(|item| {
            let Item::Flag(flag @ Flag { role: Role::Sanitize, .. }) = item else { return true };
            let text = flag.text();
            let (gone, kept): (Vec<_>, Vec<_>) =
                flags::sanitizers_in(&text).partition(|name| names.contains(name));
            removed.extend(gone.into_iter().map(str::to_owned));
            flag.words = vec![format!("-fsanitize={}", kept.join(",")).into()];
            !kept.is_empty()
        });
        removed
    }

    #[cfg(test)]
    pub fn of(triple: &str, line: &str) -> Self {
        Self { triple: Triple(triple.to_owned()), line: CommandLine::of(line) }
    }
}

fn unsupported_sanitizers(messages: &str) -> Vec<&str> {
    let lists = messages.lines().filter_map(|line| {
        Some(line.split_once("unsupported option '-fsanitize=")?.1.split_once("' for target")?.0)
    });
    lists.flat_map(|list| list.split(',')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sanitizers_that_the_target_lacks_are_removed() {
        let messages = "clang: error: unsupported argument 'bogus' to option '-fsanitize='\n\
                        clang: error: unsupported option '-fsanitize=memory,thread' for target 'wasm32'\n";
        let mut toolchain =
            Toolchain::of("t", "-fsanitize=memory,bogus,null -fsanitize=thread -fno-sanitize=null");
        assert_eq!(toolchain.remove_sanitizers(&unsupported_sanitizers(messages)), ["memory", "thread"]);
        assert_eq!(
            toolchain.line.flags().map(Flag::text).join(" "),
            "-fsanitize=bogus,null -fno-sanitize=null"
        );
    }
}
