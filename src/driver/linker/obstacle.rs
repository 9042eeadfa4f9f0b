//! Why the linker cannot be asked or a link is left as it is, and the remedy.

use std::fmt::Display;

use super::bitcode::Unmergeable;
use crate::driver::llvm::LlvmError;
use crate::driver::tool::{Invocation, Printed, ToolFailure};

/// The oldest whose lld has `--lto-emit-llvm`.
pub(super) const OLDEST_LLVM: u32 = 19;

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "`{0}` is not clang\nhelp: compile and link with clang and `-flto`; name it first, before any argument"
    )]
    NotClang(String),
    #[error(
        "the linker `{program}` cannot be asked what is visible\n\
         help: for an ELF target, link with `-fuse-ld=lld` (on Debian, `apt install lld-{clang}`)"
    )]
    OtherLinker { program: String, clang: u32 },
    #[error("clang {0} is too old\nhelp: use clang {OLDEST_LLVM} or later")]
    TooOld(u32),
    #[error(
        "the linker is LLD {lld}, but the compiler is clang {clang}\n\
         help: link with clang {lld}, or install LLD {clang} (on Debian, `apt install lld-{clang}`)"
    )]
    LinkerVersion { lld: u32, clang: u32 },
    #[error(
        "{file} was made by LLVM {producer}, which is newer than the linker's LLVM {linker}\n\
         help: link with clang and lld {producer}, or compile with LLVM {linker}; `rustc -vV` shows the LLVM of rustc"
    )]
    NewerObject { file: String, producer: u32, linker: u32 },
    #[error(
        "{0} was compiled for ThinLTO, which only lld can be made to merge\nhelp: link with `-fuse-ld=lld`"
    )]
    ThinWithGnuLd(String),
    #[error(
        "with `--{0}`, another step would build the objects as they are\n\
         help: let lld run the jobs, here or through `--thinlto-distributor`"
    )]
    ThinOption(&'static str),
    #[error(
        "`-r` would leave the partitions for ThinLTO to a later link\nhelp: give the objects to that link, or use `-flto=full`"
    )]
    ThinRelocatable,
    /// With what the linker has said.
    #[error(
        "the objects for ThinLTO cannot be merged:\n{0}help: compile them with the same flags, or the odd one without `-flto`"
    )]
    Conflict(String),
    #[error("{file} cannot be merged with objects for ThinLTO: {cause}\nhelp: compile it without `-flto`")]
    Unmergeable { file: String, cause: Unmergeable },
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
    #[error("{0}\nhelp: compile the files that have it without `-flto`")]
    Partition(#[from] fnspec::PartitionError),
    #[error("the command has its own `--remap-inputs`\nhelp: name the files that are meant instead")]
    Remapped,
    #[error(
        "the linker script {script} names `{archive}` by its path, and the link would use a copy\n\
         help: write it as `*{archive}`"
    )]
    ScriptNamesArchive { script: String, archive: String },
    #[error("the linker script {0} sets the format of its inputs\nhelp: use `-b binary` on the command line")]
    ScriptSetsFormat(String),
    #[error(
        "GNU ld cannot be made to take another file in place of {0}\n\
         help: name it on the command line and not in a script, or link with `-fuse-ld=lld`"
    )]
    Unplaced(String),
    #[error("{0} can be read only once\nhelp: name a regular file")]
    Stream(String),
    #[error("a path or an argument has a line break, or is not UTF-8\nhelp: rename it")]
    OddName,
    #[error("cannot use {file}: {cause}")]
    File { file: String, cause: String },
    /// A step that the plain command may yet get through.
    #[error("this step failed:\n{}{command}", String::from_utf8_lossy(&printed.messages))]
    Step { command: Invocation, printed: Printed },
    #[error("{}", .0.to_string().trim_start_matches("error: "))]
    Llvm(#[from] LlvmError),
}

impl Obstacle {
    pub fn file(file: impl Display, cause: impl Display) -> Self {
        Self::File { file: file.to_string(), cause: cause.to_string() }
    }
}

impl From<ToolFailure> for Obstacle {
    fn from(failure: ToolFailure) -> Self {
        match failure {
            ToolFailure::Failed { command, printed, .. } => Self::Step { command, printed },
            start => Self::Llvm(start.into()),
        }
    }
}
