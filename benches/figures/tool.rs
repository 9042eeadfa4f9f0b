//! Runs other programs.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, iter};

use itertools::Itertools;

/// The error says why a build or a run gave no figure.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

pub const CLANG: &str = "clang-22";
pub const CLANG_CXX: &str = "clang++-22";
pub const OPT: &str = "opt-22";

/// The flags with which clang writes its IR as text, before any pass.
pub const FRONT_END_ONLY: [&str; 4] = ["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];

/// A miscompiled program may never end.
const TIME_LIMIT_SECONDS: &str = "600";

/// The status with which `timeout` says that the time was up.
const TIMED_OUT: i32 = 124;

pub fn find(program: impl AsRef<OsStr>) -> Result<PathBuf> {
    let program = program.as_ref();
    which::which(program).map_err(|_| format!("cannot find `{}`", program.display()).into())
}

/// The first line that the program prints about itself.
pub fn version(program: impl AsRef<OsStr>) -> Result<String> {
    let text = output(Command::new(find(program)?).arg("--version"))?;
    Ok(text.lines().next().unwrap_or_default().to_owned())
}

pub fn llvm_version() -> Result<String> {
    Ok(format!("LLVM {}", output(Command::new(find(CLANG)?).arg("-dumpversion"))?.trim()))
}

/// Has `wrapper` start `command`, in the folder and the environment of `command`.
pub fn under<'a>(wrapper: &'a mut Command, command: &Command) -> &'a mut Command {
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapper.env(name, value),
            None => wrapper.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        wrapper.current_dir(folder);
    }
    wrapper.arg(command.get_program()).args(command.get_args())
}

/// The cargo that started the benchmark.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// Runs a command that must succeed within the time limit, and returns its standard output.
pub fn output(command: &Command) -> Result<String> {
    succeeded(command, &run_with_limit(command)?)
}

/// As [`output`], but returns standard error.
pub fn diagnostics(command: &Command) -> Result<String> {
    diagnostics_of(command, &run_with_limit(command)?)
}

/// Fails if `fnspec link` has warned that it left the link to clang. The figures would then be the baseline's.
pub fn refuse_fallback(diagnostics: &str) -> Result<()> {
    match diagnostics.lines().find(|line| line.contains("linking without fnspec")) {
        Some(warning) => Err(format!("the link fell back to plain clang: {warning}").into()),
        None => Ok(()),
    }
}

pub fn diagnostics_without_limit(command: &mut Command) -> Result<String> {
    let ended = run(command)?;
    diagnostics_of(command, &ended)
}

fn diagnostics_of(command: &Command, ended: &Output) -> Result<String> {
    succeeded(command, ended)?;
    Ok(String::from_utf8_lossy(&ended.stderr).into_owned())
}

/// Runs a command that is known to end. It spares the millisecond that the time limit costs.
pub fn output_without_limit(command: &mut Command) -> Result<String> {
    let ended = run(command)?;
    succeeded(command, &ended)
}

pub fn expect_output(command: &Command, expected: &str) -> Result<()> {
    let printed = output(command)?;
    if printed != expected {
        return Err(format!("`{}` printed {printed:?}, not {expected:?}", words(command)).into());
    }
    Ok(())
}

fn run_with_limit(command: &Command) -> Result<Output> {
    let ended = run(under(Command::new("timeout").args(["--foreground", TIME_LIMIT_SECONDS]), command))?;
    if ended.status.code() == Some(TIMED_OUT) {
        return Err(format!("`{}` ran for over {TIME_LIMIT_SECONDS} seconds", words(command)).into());
    }
    Ok(ended)
}

fn run(command: &mut Command) -> Result<Output> {
    let ended = command.stdin(Stdio::null()).output();
    Ok(ended.map_err(|error| format!("cannot run `{}`: {error}", command.get_program().display()))?)
}

fn succeeded(command: &Command, ended: &Output) -> Result<String> {
    if !ended.status.success() {
        let stderr = String::from_utf8_lossy(&ended.stderr);
        return Err(format!("`{}` ended with {}\n{stderr}", words(command), ended.status).trim_end().into());
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}

fn words(command: &Command) -> String {
    iter::once(command.get_program()).chain(command.get_args()).map(OsStr::display).join(" ")
}
