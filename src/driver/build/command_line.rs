//! The part of the command line that is written as for clang: inputs and flags, in order.

use std::ffi::OsString;
use std::path::Path;

use super::flags::{self, Flag};
use super::input::{Dialect, Input, Language};
use super::syntax::Syntax;

#[derive(Debug, Clone, Default)]
pub struct CommandLine {
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Item {
    Flag(Flag),
    Input(Input),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandLineError {
    #[error("error: `{0}` needs a value")]
    NoValue(String),
    #[error("error: `build` cannot take `{flag}`\nhelp: {help}")]
    Refused { flag: String, help: &'static str },
    #[error("error: `-x` takes `c`, `c++`, `cpp-output`, `c++-cpp-output`, `ir` or `none`, not `{0}`")]
    Language(String),
    #[error("error: `build` does not read standard input; name a file")]
    StandardInput,
    #[error("error: {0} is a header; name the sources that include it")]
    Header(String),
}

impl CommandLine {
    pub fn parse(
        words: impl IntoIterator<Item = OsString>,
        syntax: &Syntax,
    ) -> Result<Self, CommandLineError> {
        let (mut words, mut items, mut language) = (words.into_iter(), Vec::new(), None);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            if text == "-" {
                return Err(CommandLineError::StandardInput);
            }
            if !text.starts_with('-') {
                let input = Input::new(Path::new(&word), language);
                if input.is_header() {
                    return Err(CommandLineError::Header(text));
                }
                items.push(Item::Input(input));
                continue;
            }
            if let Some(help) = flags::objection(&text) {
                return Err(CommandLineError::Refused { flag: text, help });
            }
            let count = syntax.values_of(&text);
            let values: Vec<_> = words.by_ref().take(count).collect();
            if values.len() < count {
                return Err(CommandLineError::NoValue(text));
            }
            let flag = Flag::new(word, values);
            match flag.text().strip_prefix("-x") {
                Some(name) => language = language_named(name)?,
                None => items.push(Item::Flag(flag)),
            }
        }
        Ok(Self { items })
    }

    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.items.iter().filter_map(|item| if let Item::Flag(flag) = item { Some(flag) } else { None })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.items.iter().filter_map(|item| if let Item::Input(input) = item { Some(input) } else { None })
    }

    pub fn has(&self, dialect: Dialect) -> bool {
        self.inputs().any(|input| input.language.dialect() == Some(dialect))
    }

    #[cfg(test)]
    pub fn of(line: &str) -> Self {
        Self::parse(line.split_whitespace().map(Into::into), &Syntax::default()).unwrap()
    }
}

fn language_named(name: &str) -> Result<Option<Language>, CommandLineError> {
    match name {
        "c" => Ok(Some(Language::Source(Dialect::C))),
        "c++" => Ok(Some(Language::Source(Dialect::Cxx))),
        "cpp-output" => Ok(Some(Language::Preprocessed(Dialect::C))),
        "c++-cpp-output" => Ok(Some(Language::Preprocessed(Dialect::Cxx))),
        "ir" => Ok(Some(Language::Ir)),
        "none" => Ok(None),
        _ => Err(CommandLineError::Language(name.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_value_of_a_flag_is_no_input() {
        let line = CommandLine::of("-I inc -include x.h a.c -D N -Xlinker -c -l m b.o -mllvm -x");
        assert_eq!(line.inputs().map(|input| input.path.display()).join(" "), "a.c b.o");
    }

    #[test]
    fn the_spellings_of_a_pass_through_option_are_one() {
        for spelling in ["--plugin-opt=-a=1", "--plugin-opt -a=1", "-plugin-opt=-a=1", "-mllvm=-a=1"] {
            assert_eq!(CommandLine::of(spelling).items, CommandLine::of("-mllvm -a=1").items, "{spelling}");
        }
    }

    #[test]
    fn a_language_holds_until_the_next() {
        let line = CommandLine::of("-x c++ a.c -xir b -x none c.c d.bc libe.so.1");
        let [c, cxx] = [Dialect::C, Dialect::Cxx].map(Language::Source);
        let languages = line.inputs().map(|input| input.language).collect_vec();
        assert_eq!(languages, [cxx, Language::Ir, c, Language::Ir, Language::Foreign]);
    }

    #[test]
    fn what_cannot_work_is_refused() {
        for (word, cause) in [
            ("-I", "needs a value"),
            ("-c", "--emit"),
            ("-MMD", "beside each object"),
            ("-fsanitize=null,cfi-icall", "link-time optimization"),
            ("-fsanitize=dataflow", "list of functions"),
            ("-xfortran", "not `fortran`"),
            ("-", "standard input"),
            ("a.h", "is a header"),
        ] {
            let error = CommandLine::parse([word.into()], &Syntax::default()).unwrap_err().to_string();
            assert!(error.contains(cause), "{word}: {error}");
        }
    }
}
