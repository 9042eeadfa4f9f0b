//! `fnspec build`.

mod outputs;
mod words;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use fnspec::Hint;
use itertools::Itertools;

use crate::args::{JobArgs, OutputArgs};
use crate::cache::{self, CacheArgs};
use crate::driver::build::{BuildError, Emit, Job, Listener, Outcome, Plan, Target, TargetArg, Wanted};
use crate::pipeline::PipelineArgs;
use crate::reports::ReportArgs;
use crate::terminal::{self, Progress, Terminal};
use crate::{Failure, options_of, save};

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// C, C++, .ll and .bc files, objects and libraries, and clang's flags: -O2, -g, -I, -D, -l and so on
    #[arg(value_name = "INPUT|FLAG", required = true, value_hint = ValueHint::FilePath)]
    words: Vec<OsString>,

    /// The file to write, from which several outputs derive their names [default: a.out]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// What to write, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "exe", value_parser = emit_parser())]
    emit: Vec<Emit>,

    /// Build for this target; may be repeated [default: clang's own]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<Target>,

    /// Add a flag for one target; may be repeated
    #[arg(long, value_name = "TRIPLE=FLAG")]
    target_arg: Vec<TargetArg>,

    /// The clang to use [default: `clang`, or the newest `clang-N`]
    #[arg(long, value_name = "CLANG", value_hint = ValueHint::CommandName)]
    cc: Option<OsString>,

    /// Print the jobs, one a line, and run none; also spelled -###
    #[arg(long)]
    dry_run: bool,

    /// Say of each job whether it ran or came from the cache
    #[arg(short, long)]
    verbose: bool,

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

fn emit_parser() -> impl TypedValueParser<Value = Emit> {
    PossibleValuesParser::new(Emit::ALL.map(Emit::name))
        .map(|name| Emit::ALL.into_iter().find(|emit| emit.name() == name).expect("it is a possible value"))
}

/// The whole command line, rearranged so that clap can read it if the command is `build`.
pub fn rearrange(mut words: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    if words.get(1).is_some_and(|command| command == "build") {
        let command = BuildArgs::augment_args(clap::Command::new("build"));
        let rest = words::separate(&command, words.split_off(2)).map_err(usage)?;
        words.extend(rest);
    }
    Ok(words)
}

fn usage(message: String) -> Failure {
    Failure::Usage(format!("error: {message}"))
}

#[deny(unused_variables)]
pub fn build(args: BuildArgs) -> Result<ExitCode, Failure> {
    // No `..` here. What can change a result goes into `Wanted`, `Options` or the formats, and so into keys.
    let BuildArgs {
        words,
        output,
        emit,
        target,
        target_arg,
        cc,
        dry_run,
        verbose,
        jobs,
        reports,
        cache,
        terminal,
        pipeline,
    } = args;
    let options = options_of(pipeline)?;
    let no_stem = output.clone().filter(|path| !outputs::is_stem(path));
    let wanted =
        Wanted { words, output, emits: emit, targets: target, target_args: target_arg, compiler: cc };
    let plan = Plan::new(wanted).map_err(refusal)?;
    if let Some(path) = no_stem.filter(|_| plan.outputs.len() > 1) {
        return Err(usage(format!(
            "`-o {}` takes only one output; several need a file's name",
            path.display()
        )));
    }
    let files = outputs::list(&plan, &reports).map_err(usage)?;
    plan.warnings.iter().for_each(terminal::warn);
    if dry_run {
        let print = |out: &mut dyn Write| {
            plan.graph.jobs.iter().try_for_each(|job| writeln!(out, "{job}: {}", job.describe()))
        };
        return save(&OutputArgs::default(), print).map(|()| ExitCode::SUCCESS);
    }

    let cache = cache.open();
    let screen = Screen { progress: terminal.progress("build"), total: plan.graph.jobs.len(), verbose };
    let outcomes = plan.run(options, &reports.formats(), jobs.threads(), cache.as_ref(), &screen);
    drop(screen);
    cache::close(cache);
    let Some(outcomes) = outcomes else { return Ok(ExitCode::FAILURE) };
    outputs::write(&files, &outcomes)?;
    conclude(&plan, &outcomes, terminal);
    Ok(ExitCode::SUCCESS)
}

fn refusal(error: BuildError) -> Failure {
    match error.is_usage() {
        true => Failure::Usage(error.to_string()),
        false => Failure::Build(error),
    }
}

fn conclude(plan: &Plan, outcomes: &[Arc<Outcome>], terminal: Terminal) {
    let mut advised = Vec::new();
    for (job, triple) in plan.graph.specializations() {
        let Outcome::Specialized(specialized) = &*outcomes[job] else { continue };
        let target = if plan.toolchains.len() > 1 { format!("{triple}: ") } else { String::new() };
        let hint = specialized.hint.as_deref().filter(|hint| !advised.contains(hint));
        advised.extend(hint);
        specialized.warnings.iter().for_each(terminal::warn);
        let merged = &outcomes[plan.graph.jobs[job].needs[0]];
        terminal.sum_up(format!("{target}{}", specialized.summary), hint.map(|hint| advice(hint, merged)));
    }
}

fn advice(hint: &str, merged: &Outcome) -> String {
    match &merged.composition().openness {
        Some(cause) if hint == Hint::NotWholeProgram.to_string() => format!("{cause}, so {hint}"),
        _ => terminal::advice_for_a_build(hint).to_owned(),
    }
}

struct Screen {
    progress: Progress,
    total: usize,
    verbose: bool,
}

impl Listener for Screen {
    fn progress(&self, ended: usize, running: &[&Job]) {
        let job = running.iter().take(1).join("");
        self.progress.stage(&format!("[{ended}/{}] {job}", self.total));
    }

    fn succeeded(&self, job: &Job, outcome: &Outcome) {
        if !outcome.listing().is_empty() {
            let _ = self.progress.pause(|| io::stdout().write_all(outcome.listing()));
        }
        if self.verbose {
            self.diagnostics(
                format!("{} {job}\n", if outcome.is_reused() { "cached" } else { "ran" }).as_bytes(),
            );
        }
    }

    fn diagnostics(&self, text: &[u8]) {
        if !text.is_empty() {
            let _ = self.progress.pause(|| io::stderr().write_all(text));
        }
    }
}
