//! The `fnspec` command: arguments and terminal output around the driver and the library.

mod args;
mod build;
mod cache;
mod check;
// It is no part of the library, whose API must be kept for good.
#[path = "../../driver/mod.rs"]
mod driver;
mod link;
mod machine;
mod manual;
mod opt;
mod pipeline;
mod profiles;
mod reports;
mod run;
mod terminal;
mod timings;

use std::io::{self, ErrorKind, Write};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use fnspec::{InputError, Module, OptimizeError, Options};

use args::{Command, InputArgs, OutputArgs};
use driver::files;
use pipeline::PipelineArgs;
use timings::Timings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why the command exits with status 1, or with 2 for bad usage.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{}", error.render(file, true))]
    Input { file: String, error: InputError },
    #[error("error: cannot read {file}: {error}")]
    Read { file: String, error: io::Error },
    #[error("error: cannot read {file}: {error}\nnote: `--export @FILE` reads a list; a name takes no `@`")]
    ReadExports { file: String, error: io::Error },
    #[error("error: cannot use {file}: {error}")]
    Profile { file: String, error: fnspec::ProfileError },
    #[error(
        "error: there is no profile in {0}\nhelp: build with `--profile-generate {0}`, and run the program"
    )]
    NoProfile(String),
    #[error("error: cannot write {file}: {error}")]
    Write { file: String, error: io::Error },
    #[error("error: `--report {file}` names the {role}; give the report a file of its own")]
    ReportClash { file: String, role: &'static str },
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Build(driver::build::BuildError),
    #[error("error: {0}")]
    Optimize(#[from] OptimizeError),
    #[error(transparent)]
    Specialize(#[from] driver::specialize::SpecializeError),
    #[error(transparent)]
    Tool(#[from] driver::tool::ToolFailure),
}

impl Failure {
    fn optimizing(file: &str, error: OptimizeError) -> Self {
        match error {
            OptimizeError::Invalid(error) => Self::Input { file: file.to_owned(), error },
            other => other.into(),
        }
    }
}

fn main() -> ExitCode {
    match build::rearrange(std::env::args_os().collect()).map(Command::parse_from).and_then(dispatch) {
        Ok(status) => status,
        // The reader has all that it wants.
        Err(Failure::Write { error, .. }) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            // The stream drops the colours unless it is a terminal. If it fails, nobody can be told.
            let _ = writeln!(anstream::stderr(), "{failure}");
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn dispatch(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Opt(args) => opt::opt(args)?,
        Command::Explain(args) => opt::explain(args)?,
        Command::Fmt { input, output } => {
            let module = load(&input, &mut Timings::start())?;
            save_from(input.path(), &output, |out| module.write_formatted(out))?;
        }
        Command::Verify(input) => load(&input, &mut Timings::start()).map(drop)?,
        Command::Run(args) => return run::run(&args),
        Command::Check(args) => return check::check(args),
        Command::Build(args) => return build::build(args),
        Command::Link(args) => return link::link(args),
        Command::Cache(command) => cache::cache(&command)?,
        Command::Completions { shell } => {
            save(&OutputArgs::default(), |out| manual::completions(shell, out))?
        }
        Command::Man => save(&OutputArgs::default(), manual::man_page)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn options_of(pipeline: PipelineArgs) -> Result<Options, Failure> {
    let profile = profiles::read(&pipeline.profile_use)?;
    let mut options = pipeline.into_options();
    options.profile_use = profile.map(Into::into);
    options.exports = expand_exports(&options.exports)?;
    Ok(options)
}

/// Replaces each `@FILE` with the lines of the file.
fn expand_exports(arguments: &[String]) -> Result<Vec<String>, Failure> {
    let mut exports = Vec::new();
    for argument in arguments {
        let Some(file) = argument.strip_prefix('@') else {
            exports.push(argument.clone());
            continue;
        };
        let list = files::read(Some(file.as_ref()))
            .map_err(|error| Failure::ReadExports { file: file.to_owned(), error })?;
        let list = String::from_utf8_lossy(&list);
        exports.extend(list.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned));
    }
    Ok(exports)
}

fn load(input: &InputArgs, timings: &mut Timings) -> Result<ManuallyDrop<Module>, Failure> {
    load_file(input.path(), input.threads(), timings)
}

fn load_file(
    path: Option<&Path>,
    threads: NonZeroUsize,
    timings: &mut Timings,
) -> Result<ManuallyDrop<Module>, Failure> {
    let (file, text) = read(path, timings)?;
    parse(text, &file, threads, timings)
}

/// The input's name for messages, and its text.
fn read(path: Option<&Path>, timings: &mut Timings) -> Result<(String, Vec<u8>), Failure> {
    let file = name_of(path, "<stdin>");
    let text = files::read(path).map_err(|error| Failure::Read { file: file.clone(), error })?;
    timings.finish("read");
    Ok((file, text))
}

/// Parses and verifies. The module is never freed: the process ends sooner without that.
fn parse(
    text: Vec<u8>,
    file: &str,
    threads: NonZeroUsize,
    timings: &mut Timings,
) -> Result<ManuallyDrop<Module>, Failure> {
    let invalid = |error| Failure::Input { file: file.to_owned(), error };
    let module = ManuallyDrop::new(Module::parse_with_threads(text, threads).map_err(invalid)?);
    timings.finish("parse");
    module.verify().map_err(invalid)?;
    timings.finish("verify");
    Ok(module)
}

fn save(output: &OutputArgs, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    save_from(None, output, print)
}

/// `input` may be the same file.
fn save_from(
    input: Option<&Path>,
    output: &OutputArgs,
    print: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let is_input = input.zip(output.path()).is_some_and(|(input, output)| files::is_same(input, output));
    files::write(output.path(), if is_input { files::Role::OnlyCopy } else { files::Role::Output }, print)
        .map_err(|error| Failure::Write { file: name_of(output.path(), "<stdout>"), error })
}

fn name_of(path: Option<&Path>, stream: &str) -> String {
    path.map_or_else(|| stream.to_owned(), |path| path.display().to_string())
}
