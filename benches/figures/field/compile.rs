//! The commands that compile and link a program once, with full link-time optimization.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::program::{DRIVERS, Language, Program, Sources};
use crate::section::Bench;
use crate::tool::{self, CLANG, CLANG_CXX, Result};

/// Naming it keeps rustc's flags away from build scripts.
const TARGET: &str = "x86_64-unknown-linux-gnu";

/// What a compilation adds to the baseline's.
#[derive(Debug, Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    /// Instruments the program, which then writes raw profiles to this folder.
    ProfileGenerate(&'a Path),
    ProfileUse(&'a Path),
    /// `fnspec link` stands in for clang, with these options.
    Fnspec(&'a [&'a str]),
}

pub struct Compilation<'a> {
    pub bench: &'a Bench,
    pub program: &'a Program,
    pub sources: &'a Sources,
    /// For everything that the commands write.
    pub folder: &'a Path,
}

impl Compilation<'_> {
    pub fn binary(&self) -> PathBuf {
        match self.program.language {
            Language::C | Language::Cxx => self.folder.join(&self.program.name),
            Language::Rust => self.folder.join(TARGET).join("release").join(&self.program.name),
        }
    }

    pub fn commands(&self, mode: Mode) -> Result<Vec<Command>> {
        Ok(match self.program.language {
            Language::C => self.with_clang(CLANG, mode),
            Language::Cxx => self.with_clang(CLANG_CXX, mode),
            Language::Rust => vec![self.with_cargo(mode)?],
        })
    }

    fn with_clang(&self, clang: &str, mode: Mode) -> Vec<Command> {
        let start = || {
            let mut command = self.driver(clang, mode);
            command.current_dir(&self.sources.root).args(["-O2", "-flto", "-w"]);
            command.args(mode.profile_option().map(|option| format!("-f{option}")));
            command
        };
        let (mut commands, mut link) = (Vec::new(), start());
        for (number, file) in self.sources.files.iter().enumerate() {
            let (mut compile, object) = (start(), self.folder.join(format!("{number}.o")));
            compile.args(&self.program.flags).args(["-I", DRIVERS, "-c"]).arg(file).arg("-o").arg(&object);
            commands.push(compile);
            link.arg(object);
        }
        link.args(["-fuse-ld=lld", "-lm", "-o"]).arg(self.binary());
        commands.push(link);
        commands
    }

    fn with_cargo(&self, mode: Mode) -> Result<Command> {
        let flags = match mode.profile_option() {
            // rustc does the link-time optimization itself, since lld crashes on its objects if they have a profile.
            Some(option) => vec![format!("-C{option}")],
            None => vec![
                "-Clinker-plugin-lto".to_owned(),
                format!("-Clinker={}", self.script_for(&self.driver(CLANG, mode))?.display()),
                "-Clink-arg=-fuse-ld=lld".to_owned(),
                // Otherwise rustc hides the warning that a link was not specialized.
                "-Wlinker-messages".to_owned(),
            ],
        };
        let (mut cargo, name) = (tool::cargo(), &self.program.name);
        cargo.current_dir(&self.sources.root).args(["build", "--quiet", "--locked", "--release"]);
        cargo.args(["--bin", name, "--features", name, "--target", TARGET, "--target-dir"]).arg(self.folder);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env_remove("FNSPEC_CACHE_DIR");
        Ok(cargo)
    }

    fn driver(&self, clang: &str, mode: Mode) -> Command {
        match mode {
            Mode::Fnspec(options) => self.bench.fnspec(&[&["link"], options, &[clang]].concat()),
            Mode::Plain | Mode::ProfileGenerate(_) | Mode::ProfileUse(_) => Command::new(clang),
        }
    }

    /// `-Clinker` takes no arguments. The script is named for its text, so that cargo links again if that changes.
    fn script_for(&self, linker: &Command) -> Result<PathBuf> {
        let words = [linker.get_program()].into_iter().chain(linker.get_args());
        let words: Option<Vec<_>> = words.map(|word| word.to_str()).collect();
        let words = shlex::try_join(words.ok_or("the linker's command is not UTF-8")?)?;
        let text = format!("#!/bin/sh\nexec {words} \"$@\"\n");
        let script = self.folder.with_file_name(format!("linker-{}", blake3::hash(text.as_bytes())));
        fs::write(&script, text)?;
        tool::output(Command::new("chmod").arg("+x").arg(&script))?;
        Ok(script)
    }
}

impl Mode<'_> {
    /// It follows clang's `-f` and rustc's `-C` alike.
    fn profile_option(self) -> Option<String> {
        match self {
            Self::ProfileGenerate(folder) => Some(format!("profile-generate={}", folder.display())),
            Self::ProfileUse(profile) => Some(format!("profile-use={}", profile.display())),
            Self::Plain | Self::Fnspec(_) => None,
        }
    }
}
