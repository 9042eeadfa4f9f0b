//! `fnspec run`.

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use fnspec::{Datum, Ending, Entry, OptimizeError, Options, Place, RecorderError, Streams};
use itertools::Itertools;

use crate::args::InputArgs;
use crate::machine::MachineArgs;
use crate::timings::Timings;
use crate::{Failure, load, name_of, profiles, terminal};

// As a shell and `timeout` use them, so that few programs pick them for themselves.
const OVER_A_LIMIT: u8 = 124;
const UNDEFINED_BEHAVIOUR: u8 = 125;
const UNSUPPORTED: u8 = 126;
const MISSING: u8 = 127;
const ABORTED: u8 = 134;

const BAD_USAGE: u8 = 2;
const MAX_PLACES: usize = 20;

#[derive(Debug, clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    input: InputArgs,

    /// Call this function in place of `main`, and print its result
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,

    /// Write a profile of the run into this folder
    #[arg(long, value_name = "DIR")]
    profile_generate: Option<PathBuf>,

    /// Record nothing of this function
    #[arg(long, value_name = "NAME", requires = "profile_generate")]
    profile_exclude: Vec<String>,

    #[command(flatten)]
    machine: MachineArgs,

    /// The arguments of the program; with --entry, a number for each parameter
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<OsString>,
}

pub fn run(args: &RunArgs) -> Result<ExitCode, Failure> {
    let entry = match args.entry() {
        Ok(entry) => entry,
        Err(text) => return Ok(fail(BAD_USAGE, format!("the argument {text:?} is no number"))),
    };
    let mut module = load(&args.input, &mut Timings::start())?;
    if args.profile_generate.is_some() {
        let mut options = Options::default();
        (options.profile_generate, options.profile_exclude) =
            (args.profile_generate.clone(), args.profile_exclude.clone());
        match module.optimize(&options) {
            Ok(_) | Err(OptimizeError::Recorder(RecorderError::Instrumented)) => {}
            Err(error) => return Err(Failure::optimizing(&name_of(args.input.path(), "<stdin>"), error)),
        }
    }
    let runtimes = args.machine.load_runtimes(args.input.threads())?;

    let stdout = io::stdout().lock();
    // A terminal gets each line at once, as it does from C.
    let mut output = BufWriter::with_capacity(if stdout.is_terminal() { 0 } else { 1 << 13 }, stdout);
    let (mut input, mut error) = (io::stdin().lock(), io::stderr());
    let streams = Streams::new(&mut input, &mut output, &mut error);
    let run = args.machine.interpreter(&runtimes).run_with(&module, &entry, streams);
    if let Some((folder, profile)) = args.profile_generate.as_ref().zip(run.profile.as_ref())
        && let Err(error) = profiles::write(folder, profile)
    {
        terminal::warn(format_args!("cannot write a profile into {}: {error}", folder.display()));
    }
    let printed = match &run.ending {
        Ending::Returned(Some(result)) if args.entry.is_some() => writeln!(output, "{result}"),
        _ => Ok(()),
    };
    let unwritten = |error| Failure::Write { file: name_of(None, "<stdout>"), error };
    printed.and_then(|()| output.flush()).map_err(unwritten)?;

    let (status, advice) = match run.ending {
        Ending::Returned(Some(Datum::Int(status))) if args.entry.is_none() => {
            return Ok((status as u8).into());
        }
        Ending::Returned(Some(Datum::Undefined)) if args.entry.is_none() => {
            return Ok(fail(
                UNDEFINED_BEHAVIOUR,
                "undefined behaviour: `main` returns an undefined value".into(),
            ));
        }
        Ending::Returned(_) | Ending::Io(io::ErrorKind::BrokenPipe) => return Ok(ExitCode::SUCCESS),
        Ending::Exited(status) => return Ok((status as u8).into()),
        Ending::Aborted => (ABORTED, None),
        Ending::UndefinedBehaviour(_) => (UNDEFINED_BEHAVIOUR, None),
        Ending::OutOfFuel => (OVER_A_LIMIT, Some("`--fuel` raises the limit")),
        Ending::TooDeep => (OVER_A_LIMIT, Some("`--max-depth` raises the limit")),
        Ending::OutOfMemory => (OVER_A_LIMIT, Some("`--max-memory` raises the limit")),
        Ending::Unsupported(_) => (UNSUPPORTED, None),
        Ending::Missing(_) => (MISSING, Some("`--link RUNTIME.ll` adds definitions")),
        Ending::BadEntry(_) => (BAD_USAGE, None),
        _ => (1, None),
    };
    let places = run.stack.iter().take(MAX_PLACES).map(|place| args.describe(place));
    let omitted = run.stack.len().saturating_sub(MAX_PLACES);
    let omitted = (omitted > 0).then(|| format!("  and {omitted} more"));
    let note = advice.map(|advice| format!("note: {advice}"));
    Ok(fail(status, [run.ending.to_string()].into_iter().chain(places).chain(omitted).chain(note).join("\n")))
}

impl RunArgs {
    /// Fails with an argument that is no number.
    fn entry(&self) -> Result<Entry, &OsString> {
        Ok(match &self.entry {
            None => {
                Entry::Main { args: self.args.iter().map(|arg| arg.as_encoded_bytes().to_vec()).collect() }
            }
            Some(name) => {
                let args =
                    self.args.iter().map(|arg| arg.to_str().and_then(number).ok_or(arg)).try_collect()?;
                Entry::Function { name: name.clone(), args }
            }
        })
    }

    fn describe(&self, place: &Place) -> String {
        let path = match place.module {
            0 => self.input.path(),
            linked => Some(self.machine.runtimes[linked - 1].as_path()),
        };
        let line = place.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!(
            "  {}{line}: in @{}: {}",
            name_of(path, "<stdin>"),
            place.function.escape_debug(),
            place.instruction
        )
    }
}

fn number(text: &str) -> Option<Datum> {
    let unsigned = match text.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    match (unsigned, text.parse::<i128>()) {
        (Ok(bits), _) => Some(Datum::Int(bits as i128)),
        (_, Ok(value)) => Some(Datum::Int(value)),
        _ => text.parse().ok().map(Datum::Float),
    }
}

fn fail(status: u8, message: String) -> ExitCode {
    // If the stream fails, nobody can be told.
    let _ = writeln!(io::stderr(), "error: {message}");
    status.into()
}
