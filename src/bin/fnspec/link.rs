//! `fnspec link`.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use fnspec::{Hint, Pass};

use crate::args::JobArgs;
use crate::cache::{self, CacheArgs};
use crate::driver::interrupt::Scratch;
use crate::driver::link::{self, Outcome, Stage};
use crate::driver::linker::{Obstacle, Preemption};
use crate::driver::specialize::{self, AbsentNames, Request};
use crate::driver::tool::{Invocation, Printed, ToolFailure};
use crate::pipeline::PipelineArgs;
use crate::reports::ReportArgs;
use crate::terminal::{self, Terminal};
use crate::{Failure, options_of};

#[derive(Debug, clap::Args)]
#[command(mut_arg("passes", |arg| arg.help("The passes to run, separated by commas [default: all but hoist]")))]
#[command(mut_arg("whole_program", |arg| arg.hide(true)), mut_arg("exports", |arg| arg.hide(true)))]
pub struct LinkArgs {
    /// The compiler and its arguments; the options of fnspec come before it
    #[arg(value_names = ["CC", "ARGS"], required = true, num_args = 1.., trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    jobs: JobArgs,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    terminal: Terminal,
    #[command(flatten, next_help_heading = "Options of the passes")]
    pipeline: PipelineArgs,
}

pub fn link(args: LinkArgs) -> Result<ExitCode, Failure> {
    // To hide more than the linker did would break the program.
    if args.pipeline.whole_program {
        let message =
            "error: leave out `--whole-program`: the linker knows which symbols are used from outside";
        return Err(Failure::Usage(message.to_owned()));
    }
    let command = Invocation::new(&args.command[0]).args(&args.command[1..]);
    let outcome = if link::may_link(&command) { stand_in(&command, args)? } else { Outcome::Untouched(None) };
    let warn = |obstacle: &Obstacle| terminal::warn(format_args!("linking without fnspec: {obstacle}"));
    match outcome {
        Outcome::Specialized(printed) => show(&printed),
        Outcome::Untouched(obstacle) => {
            obstacle.inspect(warn);
            return Ok(link::pass_through(&command)?);
        }
        Outcome::Unspecialized { obstacle, output } => {
            warn(&obstacle);
            return Ok(link::run_as_given(&command, &output)?);
        }
        Outcome::Plain { obstacle, printed } => {
            warn(&obstacle);
            show(&printed);
        }
        Outcome::Failed(failure) => {
            if let ToolFailure::Failed { printed, .. } = &failure {
                let _ = io::stdout().write_all(&printed.output);
            }
            return Err(failure.into());
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[deny(unused_variables)]
fn stand_in(command: &Invocation, args: LinkArgs) -> Result<Outcome, Failure> {
    // No `..` here: a new flag must reach the `Request`, which is keyed, or be known not to change the result.
    let LinkArgs { command: _, jobs, reports, cache, terminal, mut pipeline } = args;
    // On code that LLVM has already optimized, hoisting gains nothing and disturbs the allocation of registers.
    pipeline.omit_by_default(Pass::Hoist);
    let scratch = match Scratch::new() {
        Ok(scratch) => scratch,
        Err(error) => {
            return Ok(Outcome::Untouched(Some(Obstacle::file(std::env::temp_dir().display(), error))));
        }
    };
    let progress = terminal.progress("link");
    let enter = |stage| {
        progress.stage(match stage {
            Stage::Merge => "1/4 merge the objects",
            Stage::Specialize => "2/4 specialize",
            Stage::Assemble => "3/4 write bitcode",
            Stage::Link => "4/4 generate code and link",
        });
    };
    let opened = OnceCell::new();
    let open_cache = || opened.get_or_init(|| cache.open()).as_ref();
    let outcome = link::run(command, jobs.threads(), enter, open_cache, &scratch, |text, line| {
        let (output, mut options) = (line.output(), options_of(pipeline)?);
        // The linker has marked `dso_local` what no other library or program can override.
        options.semantic_interposition = line.preemption() == Preemption::All;
        reports.check_apart_from(Some(output), "output")?;
        let request = Request {
            text,
            name: format!("<the merged module of {}>", output.display()),
            options,
            absent_names: AbsentNames::Warn,
            reports: reports.formats(),
            threads: jobs.threads(),
        };
        let specialized = specialize::run(request, open_cache())?;
        progress.pause(|| specialized.warnings.iter().for_each(terminal::warn));
        // That advice is for a module that no linker has seen.
        let hint = specialized.hint.as_deref().filter(|hint| *hint != Hint::NotWholeProgram.to_string());
        // The reports come first, so that a failure leaves the output as it was.
        reports.save(&specialized)?;
        progress.pause(|| terminal.sum_up(&specialized.summary, hint.map(terminal::advice_for_a_build)));
        Ok(specialized.text)
    });
    progress.pause(|| cache::close(opened.into_inner().flatten()));
    outcome
}

fn show(printed: &Printed) {
    let _ = io::stdout().write_all(&printed.output);
    let _ = io::stderr().write_all(&printed.messages);
}
