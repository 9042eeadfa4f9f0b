//! Measures every figure of `docs/performance.md`, which describes the method, and draws its chart.

mod chart;
mod corpus;
mod field;
#[path = "../support/generated.rs"]
mod generated;
mod measure;
mod package;
mod pass;
mod projects;
mod quality;
mod rebuild;
mod results;
mod reuse;
mod scaling;
mod section;
mod statistic;
mod table;
mod tool;
mod workloads;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, ValueEnum};
use itertools::Itertools;

use crate::results::Results;
use crate::section::{Bench, Section};
use crate::tool::Result;

/// Measures fnspec beside its peers, checks what each program prints, and prints Markdown tables.
///
/// Exits with 1 if a build fails or a program misbehaves, and with 2 for bad usage or a missing tool.
#[derive(Debug, Parser)]
#[command(name = "figures", bin_name = "cargo bench --bench figures --")]
struct Args {
    /// What to measure [default: all]
    #[arg(value_name = "SECTION")]
    sections: Vec<Choice>,
    /// Measure only these programs
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// How often to time each command [default: the section's own number]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// The GCC to compare with
    #[arg(long, value_name = "PATH", default_value = "gcc")]
    gcc: PathBuf,
    /// Its C++ driver [default: the g++ beside it]
    #[arg(long, value_name = "PATH")]
    gxx: Option<PathBuf>,
    /// Another build of fnspec to measure
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_fnspec"), hide_default_value = true)]
    fnspec: PathBuf,
    /// Where to keep builds and results [default: target/tmp/figures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Measure nothing, and show the results of earlier runs
    #[arg(long, conflicts_with = "runs")]
    saved: bool,
    /// Where to draw the chart, once `field` is complete [default: docs/performance.svg]
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
    /// Print a line of JSON in place of each table
    #[arg(long)]
    json: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Choice {
    /// Real libraries and interpreters through `fnspec link`, against profile-guided optimization
    Field,
    /// The workloads by executed instructions, against GCC and specialization by hand
    Counts,
    /// The same by time
    Times,
    /// Speed and memory of the pass on the corpus, against opt
    Pass,
    /// The same on a module of about 100 lines
    Startup,
    /// Executed instructions and code size of the corpus, with and without fnspec
    Quality,
    /// A second `fnspec build` of Lua against the first
    Rebuild,
    /// Time and memory for ten times the input
    Scaling,
    /// Time and memory of a link of SQLite and of CPython, against the plain link
    Links,
    /// Whether four projects' own tests give the same results through `fnspec link`
    Suites,
    /// Executed instructions of CPython, against its own profile-guided build
    Python,
}

/// A [`Section`] without its type of row.
trait Runnable {
    fn programs(&self) -> Result<Vec<String>>;

    /// Returns whether no program failed.
    fn run(&self, bench: &Bench, args: &Args) -> Result<bool>;
}

impl Choice {
    fn section(self) -> &'static dyn Runnable {
        match self {
            Self::Field => &field::Field,
            Self::Counts => &workloads::Counts,
            Self::Times => &workloads::Times,
            Self::Pass => &pass::Pass,
            Self::Startup => &pass::Startup,
            Self::Quality => &quality::Quality,
            Self::Rebuild => &rebuild::Rebuild,
            Self::Scaling => &scaling::Scaling,
            Self::Links => &projects::Links,
            Self::Suites => &projects::Suites,
            Self::Python => &projects::Python,
        }
    }
}

impl<S: Section> Runnable for S {
    fn programs(&self) -> Result<Vec<String>> {
        S::programs()
    }

    fn run(&self, bench: &Bench, args: &Args) -> Result<bool> {
        let mut names = S::programs()?;
        names.retain(|name| args.only.is_empty() || args.only.contains(name));
        if names.is_empty() {
            return Ok(true);
        }
        let results = if args.saved {
            let Some(saved) = Results::<S>::saved(bench) else {
                eprintln!("note: `{}` has not been measured", S::NAME);
                return Ok(true);
            };
            saved.of(&names)
        } else {
            eprintln!("measuring `{}`", S::NAME);
            Results::<S>::measure(bench, &names, args.runs.map_or(S::RUNS, NonZeroUsize::get))?
        };
        println!("{}", if args.json { results.json() } else { results.markdown() });
        for (name, failure) in results.failures() {
            eprintln!("error: {name}: {failure}");
        }
        Ok(results.failures().next().is_none())
    }
}

fn main() -> ExitCode {
    // Only `cargo bench` passes this. `cargo test --all-targets` starts the target too.
    if !std::env::args_os().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run(&Args::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(failure) => Args::command().error(ErrorKind::InvalidValue, failure).exit(),
    }
}

/// Returns whether no program failed.
fn run(args: &Args) -> Result<bool> {
    let chosen = if args.sections.is_empty() { Choice::value_variants() } else { &args.sections };
    let known: Vec<_> = chosen.iter().map(|choice| choice.section().programs()).flatten_ok().try_collect()?;
    if let Some(name) = args.only.iter().find(|name| !known.contains(name)) {
        let known = known.iter().unique().join(", ");
        return Err(format!("there is no program `{name}`; choose from {known}").into());
    }

    let out = args.out.clone().unwrap_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("figures"));
    let bench = Bench {
        fnspec: path::absolute(tool::find(&args.fnspec)?)?,
        gcc: args.gcc.clone(),
        gxx: args.gxx.clone().unwrap_or_else(|| gxx_beside(&args.gcc)),
        out: path::absolute(out)?,
    };
    let mut passed = true;
    for choice in chosen {
        passed &= choice.section().run(&bench, args)?;
    }

    if chosen.contains(&Choice::Field)
        && let Some(chart) = chart::of_saved_results(&bench)
    {
        let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/performance.svg");
        let path = args.chart.as_ref().unwrap_or(&default);
        fs::write(path, chart).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        eprintln!("drew {}", path.display());
    }
    Ok(passed)
}

fn gxx_beside(gcc: &Path) -> PathBuf {
    let name = gcc.file_name().unwrap_or_default().to_string_lossy();
    let sibling = name.rsplit_once("gcc").map(|(before, after)| format!("{before}g++{after}"));
    gcc.with_file_name(sibling.as_deref().unwrap_or("g++"))
}
