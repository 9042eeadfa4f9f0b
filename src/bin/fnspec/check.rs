//! `fnspec check`.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use fnspec::{CheckOptions, Module, Verdict};

use crate::args::{JobArgs, unless_dash};
use crate::machine::MachineArgs;
use crate::pipeline::PipelineArgs;
use crate::terminal::{self, Terminal};
use crate::timings::Timings;
use crate::{Failure, load_file, name_of, options_of, parse, read};

const INCONCLUSIVE: u8 = 3;

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// The original module
    before: PathBuf,

    /// The module to compare it with [default: what `opt` makes of BEFORE]
    #[arg(conflicts_with = "PipelineArgs")]
    after: Option<PathBuf>,

    #[command(flatten)]
    jobs: JobArgs,

    #[command(flatten)]
    machine: MachineArgs,

    #[command(flatten)]
    terminal: Terminal,

    /// Picks the inputs of the exported functions
    #[arg(long, value_name = "N", default_value_t = CheckOptions::default().seed)]
    seed: u64,

    /// How many inputs to try on each exported function
    #[arg(long, value_name = "N", default_value_t = CheckOptions::default().inputs)]
    inputs: u32,

    /// What `main` reads from standard input [default: nothing]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,

    /// The arguments of the program
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<OsString>,

    #[command(flatten, next_help_heading = "Options of the passes, without AFTER")]
    pipeline: PipelineArgs,
}

pub fn check(args: CheckArgs) -> Result<ExitCode, Failure> {
    let mut options = CheckOptions::default();
    options.seed = args.seed;
    options.inputs = args.inputs;
    options.whole_program = args.pipeline.whole_program;
    options.args = args.args.into_iter().map(OsString::into_encoded_bytes).collect();
    if let Some(path) = &args.stdin {
        // Not `files::read`: the program must get a byte-order mark too.
        options.input =
            std::fs::read(path).map_err(|error| Failure::Read { file: path.display().to_string(), error })?;
    }

    let (path, threads) = (unless_dash(&args.before), args.jobs.threads());
    let (file, text) = read(path, &mut Timings::start())?;
    let parse = |text, file: &str| parse(text, file, threads, &mut Timings::start());
    let before = parse(text.clone(), &file)?;
    let after = match args.after {
        Some(path) => load_file(unless_dash(&path), threads, &mut Timings::start())?,
        // The printed text is what a user ships, so that is what is checked.
        None => parse(
            optimize(&mut *parse(text, &file)?, &file, args.pipeline)?,
            &format!("<{file}, optimized>"),
        )?,
    };
    let runtimes = args.machine.load_runtimes(threads)?;

    let progress = args.terminal.progress("check");
    let verdict = args.machine.interpreter(&runtimes).check(&before, &after, &options);
    drop(progress);
    match writeln!(io::stdout(), "{verdict}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Write { file: name_of(None, "<stdout>"), error })
        }
        // A reader that left early must not turn a difference into success.
        _ => Ok(match verdict {
            Verdict::Agree(_) => ExitCode::SUCCESS,
            Verdict::Differ(_) => ExitCode::FAILURE,
            _ => INCONCLUSIVE.into(),
        }),
    }
}

fn optimize(module: &mut Module, file: &str, pipeline: PipelineArgs) -> Result<Vec<u8>, Failure> {
    let report = module.optimize(&options_of(pipeline)?).map_err(|error| Failure::optimizing(file, error))?;
    report.unmatched_allocators.iter().for_each(terminal::warn);
    let mut text = Vec::new();
    module.write(&mut text).expect("a vector takes any write");
    Ok(text)
}
