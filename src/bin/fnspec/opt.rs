//! `fnspec opt` and `fnspec explain`.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use fnspec::{Module, OptimizeError, Options, Pass, Report};

use crate::args::{InputArgs, OutputArgs};
use crate::pipeline::{PipelineArgs, pass_parser};
use crate::terminal::{Progress, Terminal};
use crate::timings::{TimingFormat, Timings};
use crate::{Failure, files, name_of, options_of, parse, save};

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
    #[command(flatten, next_help_heading = "Options of the passes")]
    pipeline: PipelineArgs,

    /// Print the module to standard error after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser())]
    print_after: Vec<Pass>,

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

#[derive(Debug, clap::Args)]
struct ReportArgs {
    /// Write the decisions to a .json or .html file; may be repeated
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(ReportFile::new))]
    files: Vec<ReportFile>,
}

#[derive(Debug, Clone)]
enum ReportFile {
    Json(PathBuf),
    Html(PathBuf),
}

impl ReportFile {
    fn new(path: PathBuf) -> Result<Self, &'static str> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => Ok(Self::Json(path)),
            Some(extension) if extension == "html" || extension == "htm" => Ok(Self::Html(path)),
            _ => Err("the name must end in .json or .html, which picks the format"),
        }
    }

    fn path(&self) -> &Path {
        let (Self::Json(path) | Self::Html(path)) = self;
        path
    }
}

impl ReportArgs {
    /// `role` says what the file at `path` is for.
    fn check_apart_from(&self, path: Option<&Path>, role: &'static str) -> Result<(), Failure> {
        let mut reports = self.files.iter().map(ReportFile::path);
        match reports.find(|report| path.is_some_and(|path| files::is_same(report, path))) {
            Some(report) => Err(Failure::ReportClash { file: report.display().to_string(), role }),
            None => Ok(()),
        }
    }

    fn write(&self, report: &Report, input: &InputArgs) -> Result<(), Failure> {
        self.files.iter().try_for_each(|file| {
            let path = file.path();
            let written = files::write(Some(path), |out| match file {
                ReportFile::Json(_) => report.write_json(out),
                ReportFile::Html(_) => report.write_html(out, &name_of(input.path(), "<stdin>")),
            });
            written.map_err(|error| Failure::Write { file: path.display().to_string(), error })
        })
    }
}

pub fn opt(args: OptArgs) -> Result<(), Failure> {
    args.reports.check_apart_from(args.input.path(), "input")?;
    args.reports.check_apart_from(args.output.path(), "output")?;
    let mut options = options_of(args.pipeline)?;
    options.explain = !args.reports.files.is_empty();
    let mut timings = Timings::start();
    let (module, report) = optimize(&args.input, &options, args.terminal, &args.print_after, &mut timings)?;
    // The reports come first, so that a failure leaves the output as it was.
    if options.explain {
        args.reports.write(&report, &args.input)?;
        timings.finish("report");
    }
    save(&args.output, |out| module.write(out))?;
    timings.finish("print");
    args.terminal.conclude(&report);
    if let Some(format) = args.time_passes {
        let _ = timings.write(format, io::stderr().lock());
    }
    Ok(())
}

pub fn explain(args: ExplainArgs) -> Result<(), Failure> {
    args.reports.check_apart_from(args.input.path(), "input")?;
    let mut options = options_of(args.pipeline)?;
    options.explain = true;
    let (_, report) = optimize(&args.input, &options, args.terminal, &[], &mut Timings::start())?;
    let text = report.explain(args.function.as_deref()).map_err(OptimizeError::from)?;
    args.reports.write(&report, &args.input)?;
    save(&OutputArgs::default(), |out| out.write_all(text.as_bytes()))
}

fn optimize(
    input: &InputArgs,
    options: &Options,
    terminal: Terminal,
    print_after: &[Pass],
    timings: &mut Timings,
) -> Result<(ManuallyDrop<Module>, Report), Failure> {
    // Progress starts after reading, since someone may be typing the input.
    let (file, text) = crate::read(input.path(), timings)?;
    let progress = terminal.progress("parse");
    let mut module = parse(text, &file, input.threads(), timings)?;
    let mut upcoming = options.passes.iter();
    let mut announce = |progress: &Progress| upcoming.next().map(|pass| progress.stage(pass.name()));
    announce(&progress);
    let report = module.optimize_observed(options, |pass, module| {
        timings.finish(pass.name());
        if print_after.contains(&pass) {
            let print =
                || writeln!(io::stderr(), "; after {pass}").and_then(|()| module.write(io::stderr().lock()));
            let _ = progress.pause(print);
            timings.restart();
        }
        announce(&progress);
    });
    Ok((module, report.map_err(|error| Failure::optimizing(&file, error))?))
}
