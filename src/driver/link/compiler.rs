//! What a compiler's command would do. Clang is asked, since only it knows all of its flags.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::obstacle::{OLDEST_LLD, Obstacle};
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::{self, Clang, LlvmError};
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
}

/// The test programs of autoconf and CMake, which judge a flag by whether anything is printed.
fn is_probe(arg: &OsStr) -> bool {
    let stem = Path::new(arg).file_stem().unwrap_or_default();
    arg == "/dev/null" || stem == "conftest" || stem.as_encoded_bytes().starts_with(b"cmTC_")
}

/// Becomes the command, so that streams, signals and the exit status are its own.
pub fn pass_through(command: &Invocation) -> Result<ExitCode, ToolFailure> {
    let mut process = Command::new(&command.program);
    process.args(&command.args);
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(&mut process));
    #[cfg(not(unix))]
    let status = process.status().map(|status| ExitCode::from(status.code().unwrap_or(1) as u8));
    status.map_err(|error| ToolFailure::Start { command: command.clone(), error })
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
    let phases = Invocation::new(&command.program).arg("-ccc-print-phases").args(&command.args).run(scratch);
    let links = phases.is_ok_and(|phases| String::from_utf8_lossy(&phases.messages).contains(": linker, {"));
    Ok(links.then_some(clang))
}

/// What clang would run, if it linked with lld.
pub(super) struct Jobs {
    /// For the sources on the command line. The objects go to the scratch folder.
    pub compiles: Vec<Invocation>,
    /// The program, and then its arguments.
    pub link: Vec<String>,
    /// What clang itself would have said.
    pub messages: Vec<u8>,
}

impl Jobs {
    pub fn list(command: &Invocation, clang: &Clang, scratch: &Scratch) -> Result<Self, Obstacle> {
        let version = clang.tool.version;
        if version < OLDEST_LLD {
            return Err(Obstacle::TooOld(version));
        }
        let end = command.args.iter().position(|arg| arg == "--").unwrap_or(command.args.len());
        let (flags, files) = command.args.split_at(end);
        let query = Invocation::new(&command.program).args(flags).args(["-fuse-ld=lld", "-###"]).args(files);
        let listing = query.run(scratch).map_err(|failure| {
            match String::from_utf8_lossy(failure.messages()).contains("invalid linker name") {
                true => Obstacle::NoLld(version),
                false => failure.into(),
            }
        })?;
        let listing = String::from_utf8(listing.messages).map_err(|_| Obstacle::OddName)?;
        let mut jobs = llvm::listed_commands(&listing).ok_or(Obstacle::OddName)?;
        let is_verbose = flags.iter().any(|flag| flag == "-v");
        let said = listing.split_inclusive('\n').filter(|line| is_verbose || is_warning(line));
        Ok(Self {
            link: jobs.pop().ok_or(Obstacle::NoLld(version))?,
            compiles: jobs.iter().map(|job| Invocation::new(&job[0]).args(&job[1..])).collect(),
            messages: said.collect::<String>().into(),
        })
    }
}

fn is_warning(line: &str) -> bool {
    !line.starts_with(' ') && (line.contains("warning: ") || line.contains("note: "))
}
