//! Why a build cannot start, and why a job fails.

use std::io;
use std::path::PathBuf;

use super::command_line::CommandLineError;
use crate::driver::llvm::LlvmError;
use crate::driver::specialize::SpecializeError;
use crate::driver::tool::ToolFailure;

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    CommandLine(#[from] CommandLineError),
    #[error(
        "error: no input is C, C++ or LLVM IR\nhelp: to specialize objects built with `-flto`, use `fnspec link`"
    )]
    NothingToBuild,
    #[error("error: `--target-arg` names {triple}, which is not among the targets: {targets}")]
    NoSuchTarget { triple: String, targets: String },
    #[error("error: cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("error: cannot make a temporary folder: {0}")]
    Scratch(io::Error),
    #[error(transparent)]
    Llvm(#[from] LlvmError),
    #[error(transparent)]
    Tool(#[from] ToolFailure),
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("error: cannot use a temporary file: {0}")]
    Scratch(#[from] io::Error),
    #[error("error: this command failed ({status}):\n{command}")]
    Failed { command: String, status: String, messages: Vec<u8> },
    #[error(
        "error: {source_path} cannot be part of one module with the other sources: {hazard}\n\
         help: IR and assembly hold one module; build it by itself, or emit only `obj` or `exe`"
    )]
    NotOneModule { source_path: String, hazard: String },
    #[error(transparent)]
    Specialize(#[from] SpecializeError),
}

impl BuildError {
    /// Whether the command line is at fault, whatever the files and tools.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::CommandLine(_) | Self::NothingToBuild | Self::NoSuchTarget { .. })
    }
}
