//! Runs other programs.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use itertools::Itertools;

/// Why a build or a run gave no figure.
pub type Failure = Box<dyn std::error::Error>;

/// A miscompiled program may never end.
const TIME_LIMIT_SECONDS: &str = "300";

/// The status with which `timeout` says that the time was up.
const TIMED_OUT: i32 = 124;

/// A command that is stopped at the time limit.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--foreground", TIME_LIMIT_SECONDS]).arg(program).stdin(Stdio::null());
    command.env_remove("FNSPEC_CACHE_DIR");
    command
}

/// Runs a [`command`] that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String, Failure> {
    let ended = command.output().map_err(|error| format!("cannot run `timeout`: {error}"))?;
    let words = command.get_args().skip(2).map(OsStr::display).join(" ");
    match ended.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&ended.stdout).into_owned()),
        Some(TIMED_OUT) => Err(format!("`{words}` ran for over {TIME_LIMIT_SECONDS} seconds").into()),
        _ => {
            let stderr = String::from_utf8_lossy(&ended.stderr);
            Err(format!("`{words}` ended with {}\n{stderr}", ended.status).trim_end().into())
        }
    }
}
