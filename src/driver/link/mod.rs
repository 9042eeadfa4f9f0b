//! Stands in for the compiler at the link step of a build that uses `-flto`.
//!
//! The command's linker runs twice. The first run is the [question](super::linker), which gives the merged
//! module and the files that were loaded. The second links the specialized module with exactly the native
//! ones. Where that cannot be done, the user's own command runs.

mod assemble;
mod fitness;
mod passing;
mod relink;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub use passing::{may_link, pass_through, run_as_given};

use self::assemble::Assembler;
use super::cache::Cache;
use super::interrupt::{self, Scratch};
use super::linker::{self, Answer, Jobs, Line, Linker, Obstacle};
use super::llvm::Clang;
use super::tool::{Invocation, Printed, ToolFailure};

pub enum Outcome {
    Specialized(Printed),
    /// Nothing has been done: the command is for [`pass_through`]. Without an obstacle, it links nothing.
    Untouched(Option<Obstacle>),
    /// The same, but it is known which file it writes: the command is for [`run_as_given`].
    Unspecialized {
        obstacle: Obstacle,
        output: PathBuf,
    },
    /// A step has failed, and the command as it was given has succeeded.
    Plain {
        obstacle: Obstacle,
        printed: Printed,
    },
    /// The command fails as it was given, too. The old output is in place.
    Failed(ToolFailure),
}

/// What a link is busy with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Merge,
    Specialize,
    Assemble,
    Link,
}

/// `specialize` takes the text of the merged module, and the linker's command line. Only a command that gets so far
/// asks for the `cache`.
pub fn run<'c, E>(
    command: &Invocation,
    threads: NonZeroUsize,
    enter: impl Fn(Stage),
    cache: impl FnOnce() -> Option<&'c Cache>,
    scratch: &Scratch,
    specialize: impl FnOnce(Vec<u8>, &Line) -> Result<Vec<u8>, E>,
) -> Result<Outcome, E> {
    let (clang, jobs) = match list_jobs(command, scratch) {
        Ok(Some(listed)) => listed,
        // Clang refuses the command, and will say so itself.
        Ok(None) | Err(Obstacle::Step { .. }) => return Ok(Outcome::Untouched(None)),
        Err(obstacle) => return Ok(Outcome::Untouched(Some(obstacle))),
    };
    let output = jobs.link.output().to_owned();
    enter(Stage::Merge);
    let linked = match merge(command, jobs, &clang, scratch) {
        Ok(None) => return Ok(Outcome::Untouched(None)),
        Ok(Some(Merged { answer, text, assembler })) => {
            enter(Stage::Specialize);
            let text = specialize(text, &answer.linker.line)?;
            enter(Stage::Assemble);
            shared_folder(&answer.linker.line).and_then(|shared| {
                let modules = assembler.run(
                    text,
                    &answer.linker,
                    threads,
                    cache(),
                    shared.as_ref().unwrap_or(scratch),
                )?;
                enter(Stage::Link);
                relink::run(answer, modules, scratch)
            })
        }
        Err(obstacle) => Err(obstacle),
    };
    Ok(match linked {
        Ok(printed) => Outcome::Specialized(printed),
        Err(obstacle @ Obstacle::Step { .. }) => retry_plainly(command, &output, obstacle, scratch),
        Err(obstacle) => Outcome::Unspecialized { obstacle, output },
    })
}

fn list_jobs(command: &Invocation, scratch: &Scratch) -> Result<Option<(Clang, Jobs)>, Obstacle> {
    let Some(clang) = passing::linking_clang(command, scratch)? else { return Ok(None) };
    Ok(Some((clang, Jobs::list(command, scratch)?)))
}

/// Only the command as it was given can tell whether the failure is the user's own.
fn retry_plainly(command: &Invocation, output: &Path, obstacle: Obstacle, scratch: &Scratch) -> Outcome {
    match interrupt::writing(output, scratch, || command.run_with_children(scratch)) {
        Ok(Ok(printed)) => Outcome::Plain { obstacle, printed },
        Ok(Err(failure)) => Outcome::Failed(failure),
        Err(_) => Outcome::Untouched(Some(obstacle)),
    }
}

/// A link that waits for its specialized module.
struct Merged {
    answer: Answer,
    text: Vec<u8>,
    assembler: Assembler,
}

/// `None` if the command turns out to link nothing.
fn merge(
    command: &Invocation,
    jobs: Jobs,
    clang: &Clang,
    scratch: &Scratch,
) -> Result<Option<Merged>, Obstacle> {
    let linker = Linker::identify(jobs.link.clone(), clang, scratch)?;
    let Some(mut answer) = linker::ask(linker, command, jobs, clang, scratch)? else { return Ok(None) };
    fitness::check(&answer.linker, &answer.survey)?;
    let assembler = Assembler::find(answer.merge_thin(scratch)?, clang, scratch)?;
    let text = disassemble(&answer.module, clang, scratch)?;
    Ok(Some(Merged { answer, text, assembler }))
}

fn disassemble(module: &Path, clang: &Clang, scratch: &Scratch) -> Result<Vec<u8>, Obstacle> {
    let bitcode = std::fs::read(module).map_err(|error| Obstacle::file(module.display(), error))?;
    let has_debug_info = memchr::memmem::find(&bitcode, b"Debug Info Version").is_some();
    drop(bitcode);
    // To print the address of a block that has no name, LLVM numbers all metadata anew. On CPython that takes 24 seconds.
    let disassembler = match has_debug_info {
        true => clang.companion("opt", scratch)?.invocation().args([
            "-S",
            "--disable-verify",
            "--disable-auto-upgrade-debug-info",
            "--passes=instnamer",
        ]),
        false => clang.companion("llvm-dis", scratch)?.invocation(),
    };
    let mut text = disassembler.arg(module).args(["-o", "-"]).run(scratch)?.output;
    // The temporary name in this comment would give each run a cache key of its own.
    if text.starts_with(b"; ModuleID") {
        text.drain(..memchr::memchr(b'\n', &text).map_or(0, |end| end + 1));
    }
    Ok(text)
}

/// A build farm must reach the partitions, as it does the files that lld writes for it beside the output.
fn shared_folder(line: &Line) -> Result<Option<Scratch>, Obstacle> {
    let beside = || Scratch::within(&line.output().with_file_name("."));
    let folder = line.has("thinlto-distributor").then(beside).transpose();
    folder.map_err(|error| Obstacle::file(line.output().display(), error))
}
