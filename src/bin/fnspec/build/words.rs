//! Parts the words of `fnspec build` into fnspec's own, which clap reads, and those written as for clang.

use std::collections::VecDeque;
use std::ffi::OsString;

use crate::driver::build::{as_operand, flags};
use crate::driver::response::ResponseFiles;

/// Gives the words for `command`: its own, then `--`, then the inputs and clang's flags in their order.
pub fn separate(command: &clap::Command, words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let (mut words, mut own, mut for_clang) = (VecDeque::from(words), Vec::new(), Vec::new());
    let mut response_files = ResponseFiles::default();
    while let Some(word) = words.pop_front() {
        let text = word.to_string_lossy().into_owned();
        let unreadable = |error| format!("cannot read the response file {text}: {error}");
        if text == "--" {
            for_clang.extend(words.drain(..).map(|file| as_operand(file.as_ref()).into()));
        } else if let Some(more) = response_files.read(&text).map_err(unreadable)? {
            more.into_iter().rev().for_each(|word| words.push_front(word.into()));
        } else if text == "-###" {
            own.push("--dry-run".into());
        } else if let Some(name) = option_with_separate_value(command, &text) {
            // Joined, so that the value may start with a dash.
            let joined =
                words.pop_front().map(|value| [format!("--{name}=").into(), value].into_iter().collect());
            own.push(joined.unwrap_or(word));
        } else if is_own(&text) {
            own.push(word);
        } else {
            for_clang.push(word);
            for_clang.extend(flags::takes_value(&text).then(|| words.pop_front()).flatten());
        }
    }
    Ok([own, vec!["--".into()], for_clang].concat())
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

fn is_own(word: &str) -> bool {
    match word.starts_with("--") {
        true => !flags::is_long_flag(word),
        false => matches!(word, "-h" | "-q" | "-v") || word.starts_with("-o") || word.starts_with("-j"),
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
            separated("a.c -o -x -Xlinker --export -I -q --force -target t --sysroot=/ -j2 -### -- -o @b")
                .unwrap(),
            "--output=-x --force --target=t -j2 --dry-run -- a.c -Xlinker --export -I -q --sysroot=/ ./-o ./@b"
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
