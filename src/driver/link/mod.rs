//! Stands in for the compiler at the link step of a build that uses `-flto`.
//!
//! lld runs twice, on the command line that clang would give it. The first run resolves the symbols,
//! and writes the merged module and a trace of the files that it loaded. The second links the
//! specialized module with exactly the native ones. Where that cannot be done, the user's own command runs.

mod archive;
mod code;
mod compiler;
mod linker;
mod obstacle;
mod relink;
mod survey;
mod trace;

use std::io;
use std::path::Path;

pub use compiler::{may_link, pass_through};
pub use obstacle::Obstacle;

use super::interrupt::Scratch;
use super::llvm::{Clang, Tool};
use super::tool::{Invocation, Printed, ToolFailure};
use linker::Linker;
use survey::Survey;

pub enum Outcome {
    /// Nothing has been done: the command is for [`pass_through`].
    NoLink,
    Specialized(Printed),
    /// The command ran as it was given.
    Plain {
        /// `None` if the command's own failure says it all.
        obstacle: Option<Box<Obstacle>>,
        result: Result<Printed, ToolFailure>,
    },
}

/// A link that waits for its specialized module.
struct Merged {
    linker: Linker,
    survey: Survey,
    assembler: Tool,
    /// What the compiler has said so far.
    printed: Printed,
}

/// `specialize` takes the text of the merged module and the path of the link's output.
pub fn run<E>(
    command: &Invocation,
    scratch: &Scratch,
    specialize: impl FnOnce(Vec<u8>, &Path) -> Result<Vec<u8>, E>,
) -> Result<Outcome, E> {
    let linked = match merge(command, scratch) {
        Ok(None) => return Ok(Outcome::NoLink),
        Ok(Some((merged, text))) => {
            let text = specialize(text, merged.linker.output())?;
            merged.link(&text, scratch)
        }
        Err(obstacle) => Err(obstacle),
    };
    Ok(linked.map_or_else(|obstacle| link_plainly(command, obstacle, scratch), Outcome::Specialized))
}

fn link_plainly(command: &Invocation, obstacle: Obstacle, scratch: &Scratch) -> Outcome {
    let result = command.run(scratch);
    let is_repeated = result.as_ref().is_err_and(|failure| obstacle.is_repeated_by(failure));
    Outcome::Plain { obstacle: (!is_repeated).then(|| Box::new(obstacle)), result }
}

/// `None` if the command turns out to link nothing.
fn merge(command: &Invocation, scratch: &Scratch) -> Result<Option<(Merged, Vec<u8>)>, Obstacle> {
    let Some(clang) = compiler::linking_clang(command, scratch)? else { return Ok(None) };
    let jobs = compiler::Jobs::list(command, &clang, scratch)?;
    let linker = Linker::new(jobs.link, &clang, scratch)?;
    let mut printed = Printed { output: Vec::new(), messages: jobs.messages };
    for job in &jobs.compiles {
        append(&mut printed, job.run(scratch)?);
    }
    let module = scratch.path().join("merged.bc");
    let Some(survey) = Survey::take(&linker, &module, scratch)? else { return Ok(None) };
    let text = disassemble(&module, &clang, scratch)?;
    let assembler = clang.companion("llvm-as", scratch)?;
    Ok(Some((Merged { linker, survey, assembler, printed }, text)))
}

fn disassemble(module: &Path, clang: &Clang, scratch: &Scratch) -> Result<Vec<u8>, Obstacle> {
    let disassembler = clang.companion("llvm-dis", scratch)?;
    let mut text = disassembler.invocation().arg(module).args(["-o", "-"]).run(scratch)?.output;
    // The temporary name in this comment would give each run a cache key of its own.
    if text.starts_with(b"; ModuleID") {
        text.drain(..memchr::memchr(b'\n', &text).map_or(0, |end| end + 1));
    }
    Ok(text)
}

impl Merged {
    fn link(mut self, text: &[u8], scratch: &Scratch) -> Result<Printed, Obstacle> {
        let source = write(scratch, "specialized.ll", text)?;
        // As bitcode, the module gets the optimization and code generation that the command asks for.
        let module = format!("{source}.bc");
        self.assembler.invocation().args([&source, "-o", &module]).run(scratch)?;
        append(&mut self.printed, relink::run(&self.linker, &self.survey, module, scratch)?);
        Ok(self.printed)
    }
}

fn append(printed: &mut Printed, more: Printed) {
    printed.output.extend(more.output);
    printed.messages.extend(more.messages);
}

/// Makes a temporary file, and gives its path as an argument for lld.
fn write(scratch: &Scratch, name: &str, bytes: &[u8]) -> Result<String, Obstacle> {
    let failed = |error: io::Error| Obstacle::file(scratch.path().join(name).display(), error);
    word_of(&scratch.write(name, bytes).map_err(failed)?)
}

fn word_of(path: &Path) -> Result<String, Obstacle> {
    path.to_str().map(str::to_owned).ok_or(Obstacle::OddName)
}
