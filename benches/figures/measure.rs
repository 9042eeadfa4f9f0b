//! What a run of a program costs, and the size of its code.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::reuse;
use crate::tool::{self, Result};

pub const SIZE: &str = "llvm-size-22";
pub const VALGRIND: &str = "valgrind";
/// GNU's. Our own child would start with our peak as its own.
pub const TIME: &str = "time";

/// Keeps a ratio finite when a run is too short for the clock.
const LEAST_SECONDS: f64 = 1e-4;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Seconds {
    pub wall: f64,
    pub user: f64,
    /// In user mode and in the kernel, on all threads.
    pub processor: f64,
}

impl Seconds {
    pub const UNMEASURED: Self = Self { wall: f64::INFINITY, user: f64::INFINITY, processor: f64::INFINITY };

    /// Times the processes that `run` waits for, and keeps the least of each time. No other thread may start one.
    pub fn keep_least<T>(&mut self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let ([user_before, system_before], start) = (seconds_of_children()?, Instant::now());
        let result = run()?;
        let (wall, [user, system]) = (start.elapsed().as_secs_f64(), seconds_of_children()?);
        let (user, system) = ((user - user_before).max(LEAST_SECONDS), system - system_before);
        self.wall = self.wall.min(wall);
        self.user = self.user.min(user);
        self.processor = self.processor.min(user + system);
        Ok(result)
    }
}

/// Runs a command once, and returns its peak resident size in MiB.
pub fn peak_memory(command: &Command) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    tool::output(tool::under(Command::new(TIME).args(["-f", "KiB %M", "-o"]).arg(report.path()), command))?;
    Ok(number_after("KiB", &fs::read_to_string(report.path())?)? / 1024.0)
}

/// The instructions that a program executes, with at most one argument. It must print `expected`.
pub fn instructions(binary: &Path, argument: Option<&str>, expected: &str) -> Result<f64> {
    let counts = binary.with_added_extension(argument.unwrap_or_default()).with_added_extension("counts");
    reuse::unless_made(&counts, &[binary], expected, || {
        let mut file_flag = OsString::from("--cachegrind-out-file=");
        file_flag.push(&counts);
        let flags = ["-q", "--tool=cachegrind", "--cache-sim=no"];
        let mut valgrind = Command::new(VALGRIND);
        tool::expect_output(valgrind.args(flags).arg(file_flag).arg(binary).args(argument), expected)
    })?;
    number_after("summary:", &fs::read_to_string(counts)?)
}

pub fn text_bytes(binary: &Path) -> Result<f64> {
    number_after(".text", &tool::output(Command::new(SIZE).arg("--format=sysv").arg(binary))?)
}

/// The second word of the line whose first is `label`.
fn number_after(label: &str, text: &str) -> Result<f64> {
    let number = text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|&first| first == label).and(words.next())
    });
    Ok(number.ok_or_else(|| format!("no line starts with `{label}`"))?.parse()?)
}

/// In user mode, and in the kernel.
#[cfg(unix)]
fn seconds_of_children() -> Result<[f64; 2]> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok([usage.user_time(), usage.system_time()].map(|time| time.num_microseconds() as f64 / 1e6))
}

#[cfg(not(unix))]
fn seconds_of_children() -> Result<[f64; 2]> {
    Err("timing needs a Unix".into())
}
