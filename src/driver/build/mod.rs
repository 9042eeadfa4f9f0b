//! From sources to programs, through a graph of jobs that the cache can skip.
//!
//! A [`Plan`] holds all that is decided before a job runs. Running it gives every product in memory, and
//! writes no output.

mod command_line;
mod dependencies;
mod diagnostics;
mod error;
mod execute;
mod flags;
mod graph;
mod input;
mod job;
mod job_flags;
mod key;
mod merge;
mod output;
mod plan;
mod preprocess;
mod run;
mod schedule;
mod syntax;
mod toolchain;

pub use error::BuildError;
pub use execute::Outcome;
pub use input::as_operand;
pub use job::Job;
pub use output::{Emit, name_report};
pub use plan::{Plan, Wanted};
pub use run::Listener;
pub use syntax::Syntax;
pub use toolchain::{Target, TargetArg};
