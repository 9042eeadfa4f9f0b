//! Why a link is left as it is, and the remedy.

use std::fmt::Display;

use crate::driver::llvm::LlvmError;
use crate::driver::tool::{Invocation, ToolFailure};

/// The oldest lld that has `--lto-emit-llvm`.
pub(super) const OLDEST_LLD: u32 = 19;

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "`{0}` is not clang\nhelp: compile and link with clang and `-flto`; name it first, before any argument"
    )]
    NotClang(String),
    #[error(
        "clang {0} finds no lld for an ELF target\n\
         help: install it (on Debian, `apt install lld-{0}`), and remove any `--ld-path` that names another linker"
    )]
    NoLld(u32),
    #[error("clang {0} is too old\nhelp: use clang and lld {OLDEST_LLD} or later")]
    TooOld(u32),
    #[error(
        "the linker is LLD {lld}, but the compiler is clang {clang}\n\
         help: link with clang {lld}, or install LLD {clang} (on Debian, `apt install lld-{clang}`)"
    )]
    LinkerVersion { lld: u32, clang: u32 },
    #[error(
        "{file} was made by LLVM {producer}, which is newer than the linker's LLVM {lld}\n\
         help: link with clang and lld {producer}, or compile with LLVM {lld}; `rustc -vV` shows the LLVM of rustc"
    )]
    NewerObject { file: String, producer: u32, lld: u32 },
    #[error(
        "{0} was compiled for ThinLTO, which merges nothing\n\
         help: compile everything with `-flto=full`; with cargo, set `lto = \"fat\"` in the profile"
    )]
    Thin(String),
    #[error(
        "no input holds LLVM IR\n\
         help: compile with `-flto` and rebuild the objects; with cargo, add `-Clinker-plugin-lto`"
    )]
    NoIr,
    #[error(
        "`--exclude-libs` cannot hide the symbols of {0} once it is merged\n\
         help: hide them with a version script or `-fvisibility=hidden` instead"
    )]
    ExcludedIr(String),
    #[error("the command has its own `--remap-inputs`\nhelp: name the files that are meant instead")]
    Remapped,
    #[error(
        "the linker script {script} names `{archive}` by its path, and the link would use a copy\n\
         help: write it as `*{archive}`"
    )]
    ScriptNamesArchive { script: String, archive: String },
    #[error("a path or an argument has a line break, or is not UTF-8\nhelp: rename it")]
    OddName,
    #[error("cannot use {file}: {cause}")]
    File { file: String, cause: String },
    /// A step that the plain command may yet get through.
    #[error("this step failed:\n{}{command}", String::from_utf8_lossy(messages))]
    Step { command: Invocation, messages: Vec<u8> },
    #[error("{}", .0.to_string().trim_start_matches("error: "))]
    Llvm(#[from] LlvmError),
}

impl Obstacle {
    pub(super) fn file(file: impl Display, cause: impl Display) -> Self {
        Self::File { file: file.to_string(), cause: cause.to_string() }
    }

    /// Whether the plain command has failed with the same first error, which is then the user's own.
    pub(super) fn is_repeated_by(&self, plain: &ToolFailure) -> bool {
        let Self::Step { messages, .. } = self else { return false };
        let messages = String::from_utf8_lossy(messages);
        let first = messages.lines().find_map(|line| line.split_once("error: "));
        first.is_some_and(|(_, error)| String::from_utf8_lossy(plain.messages()).contains(error))
    }
}

impl From<ToolFailure> for Obstacle {
    fn from(failure: ToolFailure) -> Self {
        match failure {
            ToolFailure::Failed { command, messages, .. } => Self::Step { command, messages },
            start => Self::Llvm(start.into()),
        }
    }
}
