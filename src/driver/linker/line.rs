//! The command line that clang would give the linker.

use std::path::Path;

use super::obstacle::Obstacle;
use crate::driver::files;
use crate::driver::interrupt::Scratch;
use crate::driver::response::ResponseFiles;
use crate::driver::tool::{Invocation, Printed};

#[derive(Debug, Clone)]
pub struct Line {
    pub program: String,
    /// With the contents of each response file in its place.
    pub args: Vec<String>,
}

/// An option of the linker, by its name without dashes.
#[derive(Debug, Clone, Copy)]
pub enum LinkerOption {
    /// Any value is joined on with `=`.
    Switch(&'static str),
    /// The value may also be the next word.
    Valued(&'static str),
}

impl Line {
    /// `job` is the program, and then its arguments.
    pub(super) fn new(mut job: Vec<String>) -> Result<Self, Obstacle> {
        let (program, mut args, mut files) = (job.remove(0), Vec::new(), ResponseFiles::default());
        job.reverse();
        // Clang has read its own response files, but not those after `-Wl,`.
        while let Some(arg) = job.pop() {
            if let Some(stream) = files::pipe_among(&[&arg]) {
                return Err(Obstacle::Stream(stream.to_owned()));
            }
            match files.read(&arg).map_err(|error| Obstacle::file(&arg, error))? {
                Some(words) => job.extend(words.into_iter().rev()),
                None => args.push(arg),
            }
        }
        Ok(Self { program, args })
    }

    /// Whether the option is given, with one dash or two.
    pub fn has(&self, option: &str) -> bool {
        self.args.iter().any(|arg| is_option(arg, option))
    }

    /// The values of an option, in order.
    pub fn values_of(&self, option: &str) -> impl Iterator<Item = &str> {
        (0..self.args.len()).filter_map(move |place| self.value_at(place, option))
    }

    fn value_at(&self, place: usize, option: &str) -> Option<&str> {
        let arg = Some(&self.args[place]).filter(|arg| is_option(arg, option))?;
        arg.split_once('=').map(|(_, value)| value).or(self.args.get(place + 1).map(String::as_str))
    }

    /// Whether the output is, or may become part of, a shared library.
    pub fn makes_library(&self) -> bool {
        ["shared", "Bshareable", "r", "relocatable"].iter().any(|option| self.has(option))
    }

    /// Which of the symbols that the output exports a program may override, for the output's own code too.
    pub fn preemption(&self) -> Preemption {
        let lists = ["dynamic-list", "export-dynamic-symbol"];
        let has_exceptions =
            self.args.iter().any(|arg| lists.iter().any(|it| arg.trim_start_matches('-').starts_with(it)));
        let mut options =
            self.args.iter().filter(|arg| arg.starts_with('-')).map(|arg| arg.trim_start_matches('-'));
        match options.rfind(|option| option.starts_with("Bsymbolic") || *option == "Bno-symbolic") {
            _ if !self.makes_library() => Preemption::None,
            _ if has_exceptions || !self.has("shared") => Preemption::All,
            Some("Bsymbolic") => Preemption::None,
            Some("Bsymbolic-functions") => Preemption::Variables,
            _ => Preemption::All,
        }
    }

    /// Whether `--as-needed` holds for more than the one library around which clang puts it.
    pub fn has_own_as_needed(&self) -> bool {
        let is_own = |place: usize| {
            let library = self.args.get(place + 1).map(String::as_str);
            is_option(&self.args[place], "as-needed") && !matches!(library, Some("-lgcc_s" | "-lunwind"))
        };
        (0..self.args.len()).any(is_own)
    }

    /// The last `-o` wins, and `-Wl,` can add one after clang's.
    pub fn output(&self) -> &Path {
        const OTHERS: [&str; 5] =
            ["-oformat", "-omagic", "-opt-remarks-", "-optimize-bb-jumps", "-orphan-handling"];
        let named = self.args.iter().enumerate().rev().find_map(|(place, arg)| match arg.as_str() {
            "-o" | "--output" => self.args.get(place + 1).map(String::as_str),
            _ if OTHERS.iter().any(|other| arg.starts_with(other)) => None,
            _ => arg.strip_prefix("--output=").or_else(|| arg.strip_prefix("-o")),
        });
        Path::new(named.unwrap_or("a.out"))
    }

    /// Each argument, and whether `-b binary` is in force there. A file is then data, whatever it holds.
    pub fn with_formats(&self) -> impl Iterator<Item = (&str, Format)> {
        let mut format = Format::Detected;
        self.args.iter().enumerate().map(move |(place, arg)| {
            let joined = (arg == "-bbinary").then_some("binary").or(arg.strip_prefix("-belf"));
            if let Some(name) = self.value_at(place, "b").or(self.value_at(place, "format")).or(joined) {
                format = if name == "binary" { Format::Binary } else { Format::Detected };
            }
            (arg.as_str(), format)
        })
    }

    /// The line less these options and their values.
    pub fn without(&self, options: &[LinkerOption]) -> Self {
        let (mut kept, mut args) = (Vec::new(), self.args.iter());
        while let Some(arg) = args.next() {
            match options.iter().find(|option| option.is_spelled(arg)) {
                None => kept.push(arg.clone()),
                Some(LinkerOption::Valued(name)) if arg.trim_start_matches('-') == *name => drop(args.next()),
                Some(_) => {}
            }
        }
        Self { program: self.program.clone(), args: kept }
    }

    /// Runs the same program on other arguments. They go through a file, since a link can have more than
    /// the system allows.
    pub fn run(&self, args: &[String], scratch: &Scratch) -> Result<Printed, Obstacle> {
        let quoted =
            args.iter().map(|arg| format!("\"{}\"\n", arg.replace('\\', r"\\").replace('"', "\\\"")));
        let file = super::write(scratch, "arguments", quoted.collect::<String>().as_bytes())?;
        let result = Invocation::new(&self.program).arg(format!("@{file}")).run(scratch);
        result.map_err(|failure| match failure.into() {
            Obstacle::Step { printed, .. } => {
                Obstacle::Step { command: Invocation::new(&self.program).args(args), printed }
            }
            other => other,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preemption {
    None,
    Variables,
    All,
}

/// How the linker takes a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Detected,
    Binary,
}

impl LinkerOption {
    pub fn is_spelled(self, arg: &str) -> bool {
        match self {
            // The value of a short option may follow its letter.
            Self::Valued(letter) if letter.len() == 1 => {
                arg.strip_prefix('-').is_some_and(|rest| rest.starts_with(letter))
            }
            Self::Switch(name) | Self::Valued(name) => is_option(arg, name),
        }
    }
}

fn is_option(arg: &str, option: &str) -> bool {
    let name = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-'));
    name.and_then(|name| name.split('=').next()) == Some(option)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn line(args: &str) -> Line {
        Line { program: String::new(), args: args.split(' ').map(str::to_owned).collect() }
    }

    #[test]
    fn the_last_output_wins_in_any_spelling() {
        for (args, output) in [
            ("-o a -o b", "b"),
            ("-o a -ob", "b"),
            ("-o a --output=b", "b"),
            ("-o a -oformat=binary -orphan-handling=warn", "a"),
        ] {
            assert_eq!(line(args).output(), output, "{args}");
        }
    }

    #[test]
    fn an_option_goes_with_its_value_in_any_spelling() {
        let options = [LinkerOption::Valued("y"), LinkerOption::Valued("Map"), LinkerOption::Switch("t")];
        assert_eq!(line("-y f a -yg -Map m --Map=n -t b -tt").without(&options).args, ["a", "b", "-tt"]);
    }

    #[test]
    fn a_format_holds_until_the_next() {
        let line = line("a.o -b binary b.o --format=elf c.o -format binary d.o -belf64-x86-64 e.o");
        let blobs =
            line.with_formats().filter(|&(arg, format)| format == Format::Binary && arg.ends_with(".o"));
        assert_eq!(blobs.map(|(arg, _)| arg).join(" "), "b.o d.o");
    }
}
