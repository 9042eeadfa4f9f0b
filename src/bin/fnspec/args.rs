//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser};
use fnspec::Pass;

use crate::check::CheckArgs;
use crate::pipeline::{PipelineArgs, pass_parser};
use crate::run::RunArgs;
use crate::timings::TimingFormat;

/// Specializes the functions in LLVM textual IR for the constants they are called with
#[derive(Debug, Parser)]
#[command(name = "fnspec", version)]
pub enum Command {
    /// Run the passes on a module
    Opt(OptArgs),
    /// Print every function anew, changing nothing
    Fmt {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Check that a module is valid
    Verify(InputArgs),
    /// Interpret `main`, or another function
    Run(RunArgs),
    /// Run two modules and compare what they do
    Check(CheckArgs),
}

#[derive(Debug, Args)]
pub struct OptArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub pipeline: PipelineArgs,

    /// Print the module to standard error after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser())]
    pub print_after: Vec<Pass>,

    /// Print the time that each stage took to standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    pub time_passes: Option<TimingFormat>,
}

#[derive(Debug, Args)]
pub struct InputArgs {
    /// The .ll file to read [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,

    #[command(flatten)]
    jobs: JobArgs,
}

#[derive(Debug, Args)]
pub struct JobArgs {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Debug, Args)]
pub struct OutputArgs {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl InputArgs {
    /// `None` for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.input.as_deref().and_then(unless_dash)
    }

    pub fn threads(&self) -> NonZeroUsize {
        self.jobs.threads()
    }
}

impl JobArgs {
    pub fn threads(&self) -> NonZeroUsize {
        let wanted = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        wanted.min(NonZeroUsize::new(most_threads())).unwrap_or(NonZeroUsize::MIN)
    }
}

/// A thread reserves 72 MiB of address space for its stack and glibc's arena, whether or not it uses
/// them. Under `ulimit -v`, most of the space must be left for the module.
fn most_threads() -> usize {
    const MOST: u64 = 256;
    #[cfg(unix)]
    if let Ok(bytes) = rlimit::Resource::AS.get_soft() {
        return MOST.min(bytes / (256 << 20)) as usize;
    }
    MOST as usize
}

impl OutputArgs {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().and_then(unless_dash)
    }
}

pub fn unless_dash(path: &Path) -> Option<&Path> {
    Some(path).filter(|path| *path != "-")
}
