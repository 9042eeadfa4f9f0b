//! `fnspec opt` and `fnspec explain`.

use std::io::{self, Write};
use std::mem::ManuallyDrop;

use clap::builder::PossibleValuesParser;
use fnspec::{Event, Module, OptimizeError, Options, Pass, Report, Step};

use crate::args::{InputArgs, OutputArgs};
use crate::cache::{self, CacheArgs};
use crate::driver::cache::Cache;
use crate::driver::specialize::{self, AbsentNames, Request};
use crate::pipeline::PipelineArgs;
use crate::reports::ReportArgs;
use crate::terminal::{self, Progress, Terminal};
use crate::timings::{TimingFormat, Timings};
use crate::{Failure, name_of, options_of, parse, save, save_from};

#[derive(Debug, clap::Args)]
pub struct OptArgs {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    terminal: Terminal,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten, next_help_heading = "Options of the passes")]
    pipeline: PipelineArgs,

    /// Print the module to standard error after this pass, or step of `specialize`
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = dump_points())]
    print_after: Vec<String>,

    /// Print the time that each stage took to standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    time_passes: Option<TimingFormat>,
}

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    input: InputArgs,
    /// A symbol, a demangled name or a glob [default: all functions, in brief]
    function: Option<String>,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    terminal: Terminal,
    #[command(flatten, next_help_heading = "Options of the passes")]
    pipeline: PipelineArgs,
}

#[deny(unused_variables)]
fn dump_points() -> PossibleValuesParser {
    PossibleValuesParser::new(
        Pass::ALL
            .iter()
            .chain(Pass::OPTIONAL)
            .map(|pass| pass.name())
            .chain(Step::ALL.iter().map(|step| step.name())),
    )
}

pub fn opt(args: OptArgs) -> Result<(), Failure> {
    // No `..` here: a new flag must reach the `Request`, which is keyed, or be known not to change the result.
    let OptArgs { input, output, reports, terminal, cache, pipeline, print_after, time_passes } = args;
    reports.check_apart_from(input.path(), "input")?;
    reports.check_apart_from(output.path(), "output")?;
    let mut options = options_of(pipeline)?;
    // Whoever asks to watch the passes wants them to run.
    let is_watching = !print_after.is_empty() || time_passes.is_some();
    if !is_watching && let Some(cache) = cache.open() {
        let outcome = opt_cached(&input, &output, &reports, terminal, options, &cache);
        cache::close(Some(cache));
        return outcome;
    }

    // With no entry to fill, the output is streamed and never held whole.
    options.explain = !reports.formats().is_empty();
    let mut timings = Timings::start();
    let (module, report) = optimize(&input, &options, terminal, &print_after, &mut timings)?;
    // The reports come first, so that a failure leaves the output as it was.
    if options.explain {
        reports.write(&report, &name_of(input.path(), "<stdin>"))?;
        timings.finish("report");
    }
    save_from(input.path(), &output, |out| module.write(out))?;
    timings.finish("print");
    terminal.conclude(&report);
    if let Some(format) = time_passes {
        let _ = timings.write(format, io::stderr().lock());
    }
    Ok(())
}

fn opt_cached(
    input: &InputArgs,
    output: &OutputArgs,
    reports: &ReportArgs,
    terminal: Terminal,
    options: Options,
    cache: &Cache,
) -> Result<(), Failure> {
    let (name, text) = crate::read(input.path(), &mut Timings::start())?;
    let request = Request {
        text,
        name,
        options,
        absent_names: AbsentNames::Fail,
        reports: reports.formats(),
        threads: input.threads(),
    };
    let progress = terminal.progress("specialize");
    let specialized = specialize::run(request, Some(cache))?;
    drop(progress);
    specialized.warnings.iter().for_each(terminal::warn);
    reports.save(&specialized)?;
    save_from(input.path(), output, |out| out.write_all(&specialized.text))?;
    terminal.sum_up(&specialized.summary, specialized.hint.as_ref());
    Ok(())
}

pub fn explain(args: ExplainArgs) -> Result<(), Failure> {
    args.reports.check_apart_from(args.input.path(), "input")?;
    let mut options = options_of(args.pipeline)?;
    options.explain = true;
    let (_, report) = optimize(&args.input, &options, args.terminal, &[], &mut Timings::start())?;
    let text = report.explanation(args.function.as_deref()).map_err(OptimizeError::from)?;
    args.reports.write(&report, &name_of(args.input.path(), "<stdin>"))?;
    save(&OutputArgs::default(), |out| write!(out, "{text}"))
}

fn optimize(
    input: &InputArgs,
    options: &Options,
    terminal: Terminal,
    print_after: &[String],
    timings: &mut Timings,
) -> Result<(ManuallyDrop<Module>, Report), Failure> {
    // Progress starts after reading, since someone may be typing the input.
    let (file, text) = crate::read(input.path(), timings)?;
    let progress = terminal.progress("parse");
    let mut module = parse(text, &file, input.threads(), timings)?;
    let mut upcoming = options.passes.iter();
    let mut announce = |progress: &Progress| upcoming.next().map(|pass| progress.stage(pass.name()));
    announce(&progress);
    let report = module.optimize_traced(options, |event| {
        let (name, module) = match event {
            Event::Working(step) => return timings.enter(step),
            Event::StepEnds(step, module) => (step.name(), module),
            Event::PassEnds(pass, module) => {
                timings.finish(pass.name());
                announce(&progress);
                (pass.name(), module)
            }
            _ => return,
        };
        if print_after.iter().any(|wanted| wanted == name) {
            let print =
                || writeln!(io::stderr(), "; after {name}").and_then(|()| module.write(io::stderr().lock()));
            let _ = timings.pause(|| progress.pause(print));
        }
    });
    drop(progress);
    let report = report.map_err(|error| Failure::optimizing(&file, error))?;
    report.unmatched_allocators.iter().for_each(terminal::warn);
    report.requested.iter().filter_map(fnspec::Specialized::warning).for_each(terminal::warn);
    report.profile.iter().filter(|fit| !fit.is_whole()).for_each(terminal::warn);
    Ok((module, report))
}
