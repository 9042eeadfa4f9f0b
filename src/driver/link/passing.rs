//! Tells a link from the commands that are the compiler's alone.

use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;

use crate::driver::files;
use crate::driver::interrupt::{self, Scratch};
use crate::driver::linker::Obstacle;
use crate::driver::llvm::{Clang, LlvmError};
use crate::driver::tool::{Invocation, ToolFailure};

/// False for the common commands that link nothing, which thus pay for no question to clang.
pub fn may_link(command: &Invocation) -> bool {
    let mut previous = OsStr::new("");
    command.args.iter().all(|arg| {
        let is_value = previous == "-o" || previous.as_encoded_bytes().starts_with(b"-X");
        let stops = !is_value && ["-c", "-S", "-E", "-M", "-MM", "-###"].iter().any(|flag| arg == flag);
        previous = arg;
        !stops && !is_stream(arg) && !is_probe(arg)
    })
}

/// A stream can be read only once.
fn is_stream(arg: &OsStr) -> bool {
    let name = arg.to_string_lossy();
    let name = name.strip_prefix('@').unwrap_or(&name);
    name == "-"
        || ["/dev/stdin", "/dev/stdout", "/dev/fd/", "/proc/self/fd/"]
            .iter()
            .any(|start| name.starts_with(start))
        || files::is_pipe(name)
}

/// The test programs of autoconf and CMake, which judge a flag by whether anything is printed.
fn is_probe(arg: &OsStr) -> bool {
    let stem = Path::new(arg).file_stem().unwrap_or_default();
    arg == "/dev/null" || stem == "conftest" || stem.as_encoded_bytes().starts_with(b"cmTC_")
}

/// Becomes the command, so that streams, signals and the exit status are its own.
pub fn pass_through(command: &Invocation) -> Result<ExitCode, ToolFailure> {
    let mut process = command.command();
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(&mut process));
    #[cfg(not(unix))]
    let status = process.status().map(|status| ExitCode::from(status.code().unwrap_or(1) as u8));
    status.map_err(|error| ToolFailure::Start { command: command.clone(), error })
}

/// As [`pass_through`], but if the command fails or is interrupted, the old `output` comes back.
pub fn run_as_given(command: &Invocation, output: &Path) -> Result<ExitCode, ToolFailure> {
    let run = || match command.run_in_the_open() {
        Ok(status) if status.success() => Ok(()),
        failed => Err(failed),
    };
    match Scratch::new().and_then(|scratch| interrupt::writing(output, &scratch, run)) {
        Ok(Ok(())) => Ok(ExitCode::SUCCESS),
        Ok(Err(failed)) => {
            failed.map(|status| status.code().map_or(ExitCode::FAILURE, |code| (code as u8).into()))
        }
        Err(_) => pass_through(command),
    }
}

/// `None` if the command links nothing, or is so wrong that it will say so itself.
pub(super) fn linking_clang(command: &Invocation, scratch: &Scratch) -> Result<Option<Clang>, Obstacle> {
    let clang = match Clang::find(Some(&command.program), scratch) {
        Ok(clang) => clang,
        Err(LlvmError::NotClang(_)) if command.args.iter().any(|arg| arg == "-o") => {
            return Err(Obstacle::NotClang(command.program.display().to_string()));
        }
        Err(_) => return Ok(None),
    };
    // `-ccc-print-phases` crashes on `-lstdc++`.
    let tools = Invocation::new(&command.program).arg("-ccc-print-bindings").args(&command.args).run(scratch);
    let links =
        tools.is_ok_and(|tools| String::from_utf8_lossy(&tools.messages).contains("Linker\", inputs: "));
    Ok(links.then_some(clang))
}
