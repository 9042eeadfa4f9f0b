//! What a run of a program costs, and the size of its code.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::tool::{Failure, command, output};

const SIZE: &str = "llvm-size-22";

/// Keeps a ratio finite when a run is too short for the clock.
const LEAST_SECONDS: f64 = 1e-4;

#[derive(Debug, Clone, Copy)]
pub enum Cost {
    UserTime,
    Instructions,
}

impl Cost {
    /// Fails before anything is built if a measurement could not be made.
    pub fn check_tools(self) -> Result<(), Failure> {
        output(command(SIZE).arg("--version"))?;
        match self {
            Self::UserTime => user_seconds_of_children().map(drop),
            Self::Instructions => output(command("valgrind").arg("--version")).map(drop),
        }
    }

    pub fn unit(self, runs: usize) -> String {
        match self {
            Self::UserTime => format!("least user seconds of {runs} run(s)"),
            Self::Instructions => "billions of instructions".to_owned(),
        }
    }

    /// Runs a program once, which must print `expected`.
    pub fn of_run(self, binary: &Path, expected: &str) -> Result<f64, Failure> {
        match self {
            Self::UserTime => {
                let before = user_seconds_of_children()?;
                run(&mut command(binary), expected)?;
                Ok((user_seconds_of_children()? - before).max(LEAST_SECONDS))
            }
            Self::Instructions => {
                let counts = binary.with_added_extension("counts");
                let mut file_flag = OsString::from("--cachegrind-out-file=");
                file_flag.push(&counts);
                let flags = ["-q", "--tool=cachegrind", "--cache-sim=no"];
                run(command("valgrind").args(flags).arg(file_flag).arg(binary), expected)?;
                Ok(number_after("summary:", &fs::read_to_string(counts)?)? as f64 / 1e9)
            }
        }
    }
}

pub fn text_bytes(binary: &Path) -> Result<u64, Failure> {
    number_after(".text", &output(command(SIZE).arg("--format=sysv").arg(binary))?)
}

fn run(command: &mut Command, expected: &str) -> Result<(), Failure> {
    let printed = output(command)?;
    if printed == expected { Ok(()) } else { Err(format!("it printed {printed:?}, not {expected:?}").into()) }
}

/// The second word of the line whose first is `label`.
fn number_after(label: &str, text: &str) -> Result<u64, Failure> {
    let number = text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|&first| first == label).and(words.next())
    });
    Ok(number.ok_or_else(|| format!("no line starts with `{label}`"))?.parse()?)
}

#[cfg(unix)]
fn user_seconds_of_children() -> Result<f64, Failure> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    Ok(getrusage(UsageWho::RUSAGE_CHILDREN)?.user_time().num_microseconds() as f64 / 1e6)
}

#[cfg(not(unix))]
fn user_seconds_of_children() -> Result<f64, Failure> {
    Err("timing needs a Unix".into())
}
