//! What a run of a program costs, and the size of its code.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use serde::{Deserialize, Serialize};

use crate::reuse;
use crate::tool::{self, Result};

pub const SIZE: &str = "llvm-size-22";
pub const VALGRIND: &str = "valgrind";
/// GNU's. Our own child would start with our peak as its own.
pub const TIME: &str = "time";

const SAMPLING_PERIOD: Duration = Duration::from_millis(50);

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

/// Runs a command once. Returns its diagnostics, and the peak of the resident sizes of all its processes together, in MiB.
pub fn peak_memory_of_all(command: &mut Command) -> Result<(String, f64)> {
    let mut diagnostics = tempfile::NamedTempFile::new()?;
    let mut child = command.stdin(Stdio::null()).stderr(diagnostics.reopen()?).spawn()?;
    let mut peak = 0.0;
    let status = loop {
        peak = resident_kibibytes(&child.id().to_string()).max(peak);
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(SAMPLING_PERIOD),
        }
    };
    let diagnostics = io::read_to_string(&mut diagnostics)?;
    if !status.success() {
        return Err(format!("{command:?} ended with {status}\n{diagnostics}").into());
    }
    Ok((diagnostics, peak / 1024.0))
}

/// Of a process and its descendants. One that has just ended counts nothing.
fn resident_kibibytes(process: &str) -> f64 {
    let folder = Path::new("/proc").join(process);
    let read = |file| fs::read_to_string(file).unwrap_or_default();
    let threads = fs::read_dir(folder.join("task")).into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    let own = number_after("VmRSS:", &read(folder.join("status"))).unwrap_or_default();
    own + children.split_whitespace().map(resident_kibibytes).sum::<f64>()
}

/// The instructions that a program executes, with at most one argument. It must print `expected`.
pub fn instructions(binary: &Path, argument: Option<&str>, expected: &str) -> Result<f64> {
    let counts = binary.with_added_extension(argument.unwrap_or_default()).with_added_extension("counts");
    let count = || count_instructions(Command::new(binary).args(argument), expected, &counts);
    reuse::unless_made(&counts, &[binary], expected, count)?;
    number_after("summary:", &fs::read_to_string(counts)?)
}

/// The same for any command, counted anew each time.
pub fn instructions_of(command: &Command, expected: &str) -> Result<f64> {
    let counts = tempfile::NamedTempFile::new()?;
    count_instructions(command, expected, counts.path())?;
    number_after("summary:", &fs::read_to_string(counts)?)
}

fn count_instructions(command: &Command, expected: &str, counts: &Path) -> Result<()> {
    let mut file_flag = OsString::from("--cachegrind-out-file=");
    file_flag.push(counts);
    let mut valgrind = Command::new(VALGRIND);
    valgrind.args(["-q", "--tool=cachegrind", "--cache-sim=no"]).arg(file_flag);
    tool::expect_output(tool::under(&mut valgrind, command), expected)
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
