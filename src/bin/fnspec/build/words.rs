//! Parts the words of `fnspec build` into fnspec's own, which clap reads, and those written as for clang.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};

use crate::driver::build::{Syntax, as_operand};
use crate::driver::response::ResponseFiles;

/// Gives the words for `command`: its own, then `--`, then the inputs and clang's flags in their order.
pub fn separate(command: &clap::Command, words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let words = expand_response_files(command, words)?;
    let flags = words.iter().take_while(|&word| word != "--");
    let foreign = flags.filter(|word| !is_own(command, &word.to_string_lossy()));
    let syntax = Syntax::learn(compiler_in(&words), foreign);
    let (mut words, mut own, mut for_clang) = (words.into_iter(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--" {
            for_clang.extend(words.by_ref().map(|file| as_operand(file.as_ref()).into()));
        } else if text == "-###" {
            own.push("--dry-run".into());
        } else if let Some(name) = option_with_separate_value(command, &text) {
            // Joined, so that the value may start with a dash.
            let joined = words.next().map(|value| [format!("--{name}=").into(), value].into_iter().collect());
            own.push(joined.unwrap_or(word));
        } else if is_own(command, &text) || text.starts_with("--") && !syntax.is_flag(&text) {
            // A misspelled option gets a suggestion from clap.
            own.push(word);
        } else if let Some(joined) = text.strip_prefix("-working-directory") {
            let folder =
                if joined.is_empty() { words.next() } else { Some(joined.trim_start_matches('=').into()) };
            let folder = folder.ok_or("`-working-directory` needs a value")?;
            std::env::set_current_dir(&folder)
                .map_err(|error| format!("cannot enter {}: {error}", folder.display()))?;
        } else {
            for_clang.push(word);
            for_clang.extend(words.by_ref().take(syntax.values_of(&text)));
        }
    }
    Ok([own, vec!["--".into()], for_clang].concat())
}

/// After `--`, and as the value of a flag that is known to have one, `@FILE` stands for itself.
fn expand_response_files(command: &clap::Command, words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let (mut words, mut expanded, mut files) = (VecDeque::from(words), Vec::new(), ResponseFiles::default());
    while let Some(word) = words.pop_front() {
        let text = word.to_string_lossy().into_owned();
        let unreadable = |error| format!("cannot read the response file {text}: {error}");
        if let Some(more) = files.read(&text).map_err(unreadable)? {
            more.into_iter().rev().for_each(|word| words.push_front(word.into()));
            continue;
        }
        let literal = match option_with_separate_value(command, &text) {
            _ if text == "--" => words.len(),
            Some(_) => 1,
            None => Syntax::default().values_of(&text),
        };
        expanded.push(word);
        expanded.extend(words.drain(..literal.min(words.len())));
    }
    Ok(expanded)
}

/// The value of `--cc`, which is needed before clap can read the rest.
fn compiler_in(words: &[OsString]) -> Option<&OsStr> {
    words.iter().enumerate().find_map(|(place, word)| match word.to_str()?.strip_prefix("--cc")? {
        "" => words.get(place + 1).map(OsString::as_os_str),
        joined => joined.strip_prefix('=').map(OsStr::new),
    })
}

/// The long name of the option.
fn option_with_separate_value<'a>(command: &'a clap::Command, word: &str) -> Option<&'a str> {
    let word = if word == "-target" { "--target" } else { word };
    let is_spelled = |option: &&clap::Arg| {
        option.get_long().is_some_and(|long| word == format!("--{long}"))
            || option.get_short().is_some_and(|short| word == format!("-{short}"))
    };
    command.get_arguments().find(is_spelled).filter(|option| option.get_action().takes_values())?.get_long()
}

fn is_own(command: &clap::Command, word: &str) -> bool {
    match word.strip_prefix("--").and_then(|long| long.split('=').next()) {
        Some(name) => name == "help" || command.get_arguments().any(|option| option.get_long() == Some(name)),
        None => {
            matches!(word, "-h" | "-q" | "-v" | "-###" | "-target")
                || word.starts_with("-o")
                || word.starts_with("-j")
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Args;
    use itertools::Itertools;

    use super::*;
    use crate::build::BuildArgs;

    fn separated(line: &str) -> Result<String, String> {
        let command = BuildArgs::augment_args(clap::Command::new("build"));
        let words = separate(&command, line.split(' ').map(Into::into).collect())?;
        Ok(words.iter().map(|word| word.display()).join(" "))
    }

    #[test]
    fn a_value_stays_with_its_flag() {
        assert_eq!(
            separated("a.c -o -x -Xlinker --export -I -q --force -target t --std=c99 -j2 -### -- -o @b")
                .unwrap(),
            "--output=-x --force --target=t -j2 --dry-run -- a.c -Xlinker --export -I -q --std=c99 ./-o ./@b"
        );
    }

    #[test]
    fn a_response_file_is_read_as_it_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let word = format!("@{}", file.path().display());
        std::fs::write(&file, "\u{feff}-O2\t'a b.c'\r\n--force\r\n").unwrap();
        assert_eq!(separated(&format!("{word} @absent.c")).unwrap(), "--force -- -O2 a b.c @absent.c");
        assert_eq!(separated(&format!("--export {word}")).unwrap(), format!("--export={word} --"));
        std::fs::write(&file, &word).unwrap();
        assert!(separated(&word).unwrap_err().contains("leads back to itself"));
    }
}
