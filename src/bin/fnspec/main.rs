//! The `fnspec` command: arguments, files and terminal output around the library.

mod args;
mod files;

use std::io::{self, ErrorKind, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use fnspec::{InputError, Module};

use args::{Command, InputArgs, OutputArgs};

/// Why the command exits with status 1.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{}", error.render(file, true))]
    Input { file: String, error: InputError },
    #[error("error: cannot read {file}: {error}")]
    Read { file: String, error: io::Error },
    #[error("error: cannot write {file}: {error}")]
    Write { file: String, error: io::Error },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(Failure::Write { error, .. }) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            // The stream drops the colours unless it is a terminal. If it fails, nobody can be told.
            let _ = writeln!(anstream::stderr(), "{failure}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Fmt { input, output } => {
            let module = load(&input)?;
            save(&output, |out| module.write_formatted(out))
        }
        Command::Verify(input) => load(&input).map(drop),
    }
}

/// Reads, parses and verifies. The module is never freed: the process ends sooner without that.
fn load(input: &InputArgs) -> Result<ManuallyDrop<Module>, Failure> {
    let file = || name_of(input.path(), "<stdin>");
    let invalid = |error| Failure::Input { file: file(), error };
    let text = files::read(input.path()).map_err(|error| Failure::Read { file: file(), error })?;
    let module = ManuallyDrop::new(Module::parse_with_threads(text, input.threads()).map_err(invalid)?);
    module.verify().map_err(invalid)?;
    Ok(module)
}

fn save(output: &OutputArgs, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    files::write(output.path(), print)
        .map_err(|error| Failure::Write { file: name_of(output.path(), "<stdout>"), error })
}

fn name_of(path: Option<&Path>, stream: &str) -> String {
    path.map_or_else(|| stream.to_owned(), |path| path.display().to_string())
}
