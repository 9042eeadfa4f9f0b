//! Asks the linker what a link is made of, for `build` and for `link`.
//!
//! The linker runs on the command line that clang would give it, and stops once it has resolved the symbols
//! and merged the IR. In the merged module, whatever nothing outside can use is internal. It is the
//! command's own linker that answers, so no rule of resolution is written here.

pub mod archive;
mod bitcode;
mod code;
mod jobs;
mod libraries;
mod line;
mod obstacle;
mod program;
pub mod reports;
mod resolution;
mod survey;
mod thin;
mod trace;

use std::io;
use std::path::{Path, PathBuf};

pub use code::Code;
use itertools::Itertools;
pub use jobs::Jobs;
pub use libraries::indirect_libraries;
pub use line::{Line, Preemption};
pub use obstacle::Obstacle;
pub use program::{Family, Linker};
pub use resolution::{Binding, Resolution};
pub use survey::{Loaded, Survey};

use super::interrupt::Scratch;
use super::llvm::Clang;
use super::tool::{Invocation, Printed};

/// Where lld has a default of its own, these give it that of GNU ld.
const AS_GNU_LD: [&str; 2] =
    ["-fuse-ld=lld", "-Wl,-z,nostart-stop-gc,--no-dependent-libraries,--fortran-common,--undefined-version"];

pub struct Answer {
    pub linker: Linker,
    pub survey: Survey,
    /// The merged bitcode, if the link has any IR.
    pub module: PathBuf,
    /// What the compiler has said so far.
    pub printed: Printed,
    /// Of `module`, if that has been read.
    resolution: Option<Resolution>,
}

impl Answer {
    pub fn take_resolution(&mut self, clang: &Clang, scratch: &Scratch) -> Result<Resolution, Obstacle> {
        self.resolution.take().map_or_else(|| Resolution::read(&self.module, clang, scratch), Ok)
    }
}

/// `linker` and `jobs` are those of `command`. `None` if the linker loads nothing, as with `--version`.
pub fn ask(
    linker: Linker,
    command: &Invocation,
    jobs: Jobs,
    clang: &Clang,
    scratch: &Scratch,
) -> Result<Option<Answer>, Obstacle> {
    let is_default = linker.is_default();
    match survey(linker, jobs.compile(scratch)?, clang, scratch) {
        // GNU ld reads IR only through a plug-in, which many installations lack.
        Err(failure @ Obstacle::Step { .. }) if is_default => {
            ask_lld_instead(command, clang, scratch).ok().flatten().ok_or(failure).map(Some)
        }
        answer => answer,
    }
}

fn ask_lld_instead(
    command: &Invocation,
    clang: &Clang,
    scratch: &Scratch,
) -> Result<Option<Answer>, Obstacle> {
    // Ahead of the user's flags, so that a linker or a setting of theirs wins.
    let jobs = Jobs::list(&Invocation::new(&command.program).args(AS_GNU_LD).args(&command.args), scratch)?;
    match Linker::identify(jobs.link.clone(), clang, scratch)? {
        linker if linker.family == Family::Lld => survey(linker, jobs.compile(scratch)?, clang, scratch),
        _ => Ok(None),
    }
}

fn survey(
    mut linker: Linker,
    printed: Printed,
    clang: &Clang,
    scratch: &Scratch,
) -> Result<Option<Answer>, Obstacle> {
    let module = scratch.path().join("merged.bc");
    let Some(mut survey) = Survey::take(&linker, &module, scratch)? else { return Ok(None) };
    let mut known = None;
    // GNU ld hides a definition even if it overrides a native one, which would then win in the end.
    if linker.family == Family::Gnu && survey.loaded.iter().any(|file| file.code.is_ir()) {
        let resolution = Resolution::read(&module, clang, scratch)?;
        let overridden =
            survey.native_definitions(|name| resolution.binding_of(name.as_bytes()) == Binding::Local)?;
        if overridden.is_empty() {
            known = Some(resolution);
        } else {
            linker.line.args.extend(overridden.iter().map(|name| format!("--undefined={name}")));
            survey = Survey::take(&linker, &module, scratch)?.unwrap_or(survey);
        }
    }
    Ok(Some(Answer { linker, survey, module, printed, resolution: known }))
}

/// Makes a temporary file, and gives its path as an argument for the linker.
pub fn write(scratch: &Scratch, name: &str, bytes: &[u8]) -> Result<String, Obstacle> {
    let failed = |error: io::Error| Obstacle::file(scratch.path().join(name).display(), error);
    word_of(&scratch.write(name, bytes).map_err(failed)?)
}

pub fn word_of(path: &Path) -> Result<String, Obstacle> {
    path.to_str().map(str::to_owned).ok_or(Obstacle::OddName)
}

/// The option that makes lld read `to` wherever it would read `from`. It allows neither an `=`.
pub fn remap(from: &str, to: &str) -> String {
    if !from.contains(['?', '*', '[', '=']) {
        return format!("--remap-inputs={from}={to}");
    }
    let glob = from.chars().format_with("", |letter, write| match letter {
        '=' => write(&'?'),
        '?' | '*' | '[' | '{' | '\\' => write(&format_args!("\\{letter}")),
        _ => write(&letter),
    });
    format!("--remap-inputs={glob}={to}")
}
