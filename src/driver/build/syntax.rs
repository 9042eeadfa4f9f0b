//! Which words are clang's flags, and how many of the next words each takes. Clang is asked, since only it
//! knows them all.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use itertools::Itertools;

use super::flags;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;
use crate::driver::tool::Invocation;

/// No flag of clang takes more than `-sectcreate` does.
const MAX_VALUES: usize = 3;

/// For each flag that clang knows, the number of its values.
#[derive(Debug, Default)]
pub struct Syntax(BTreeMap<String, usize>);

impl Syntax {
    /// Learns the flags among `words`. Without a clang it learns none, and the build fails later for that.
    pub fn learn<'a>(compiler: Option<&OsStr>, words: impl IntoIterator<Item = &'a OsString>) -> Self {
        let words = words.into_iter().filter_map(|word| word.to_str());
        // No `-W` or `-O` has a value, and `-Wfatal-errors` would cut the answer short.
        let is_plain =
            |word: &str| matches!(word, "-" | "--") || word.starts_with("-W") || word.starts_with("-O");
        let asked = words.filter(|word| word.starts_with('-') && !is_plain(word) && !flags::is_listed(word));
        let asked = asked.unique().collect_vec();
        if asked.is_empty() {
            return Self::default();
        }
        let (Ok(clang), Ok(scratch)) = (Clang::locate(compiler), Scratch::new()) else {
            return Self::default();
        };
        // A flag such as `--version` ends the run, and must not spoil the answer for the others.
        let singly = || asked.iter().filter_map(|flag| ask(&clang, &[flag], &scratch)).flatten().collect();
        Self(ask(&clang, &asked, &scratch).unwrap_or_else(singly))
    }

    /// How many of the next words belong to this one.
    pub fn values_of(&self, word: &str) -> usize {
        if flags::takes_value(word) { 1 } else { self.0.get(word).copied().unwrap_or(0) }
    }

    pub fn is_flag(&self, word: &str) -> bool {
        flags::is_listed(word) || self.0.contains_key(word)
    }
}

/// Follows each flag with files that do not exist. Clang misses those that the flag has not taken.
fn ask(clang: &Path, flags: &[&str], scratch: &Scratch) -> Option<BTreeMap<String, usize>> {
    let absent = |flag: usize| (0..=MAX_VALUES).map(move |value| format!("fnspec-absent-{flag}-{value}"));
    let words = flags.iter().zip(0..).flat_map(|(&flag, at)| [flag.to_owned()].into_iter().chain(absent(at)));
    let failure = Invocation::new(clang).arg("-###").args(words).run(scratch).err()?;
    let messages = String::from_utf8_lossy(failure.messages());
    let mut known = BTreeMap::new();
    for (&flag, at) in flags.iter().zip(0..) {
        let values = absent(at).position(|file| messages.contains(&format!("or directory: '{file}'")))?;
        let refusals = ["unknown argument: ", "unknown argument ", "unsupported option "];
        if !refusals.iter().any(|refusal| messages.contains(&format!("{refusal}'{flag}'"))) || values > 0 {
            known.insert(flag.to_owned(), values);
        }
    }
    Some(known)
}
