//! What `run` and `check` share: the runtime and the limits of the interpreter.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use fnspec::{Interpreter, Limits, Module};

use crate::timings::Timings;
use crate::{Failure, load_file};

#[derive(Debug, clap::Args)]
pub struct MachineArgs {
    /// A module that defines functions and variables that the program only declares
    #[arg(long = "link", value_name = "RUNTIME")]
    pub runtimes: Vec<PathBuf>,

    /// The most steps that one run may take
    #[arg(long, value_name = "N", default_value_t = Limits::default().fuel)]
    fuel: u64,

    /// How deep calls may nest
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth)]
    max_depth: u32,

    /// How much memory the program may hold, such as 64MiB
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().memory))]
    max_memory: ByteSize,
}

impl MachineArgs {
    pub fn load_runtimes(&self, threads: NonZeroUsize) -> Result<Vec<ManuallyDrop<Module>>, Failure> {
        self.runtimes.iter().map(|path| load_file(Some(path), threads, &mut Timings::start())).collect()
    }

    pub fn interpreter<'a>(&self, runtimes: &'a [ManuallyDrop<Module>]) -> Interpreter<'a> {
        let mut limits = Limits::default();
        limits.fuel = self.fuel;
        limits.call_depth = self.max_depth;
        limits.memory = self.max_memory.as_u64();
        let mut interpreter = Interpreter::default();
        interpreter.limits(limits);
        for runtime in runtimes {
            interpreter.link(runtime);
        }
        interpreter
    }
}
