//! The speed and size of the workloads as built by clang, by GCC, by hand and through fnspec.
//!
//! `docs/performance.md` describes the method.

mod build;
mod measure;
mod table;
mod tool;
mod workload;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::build::{Build, Toolchain};
use crate::measure::Cost;
use crate::table::{Figures, Table};
use crate::tool::Failure;
use crate::workload::Workload;

/// Builds each workload in four ways, checks what it prints, and compares speed and size with `clang -O3`.
///
/// Exits with 1 if a build fails or a program misbehaves, and with 2 for bad usage.
#[derive(Debug, Parser)]
#[command(name = "workloads", bin_name = "cargo bench --bench workloads --")]
struct Args {
    /// The workloads to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The GCC to compare with
    #[arg(long, value_name = "PATH", default_value = "gcc")]
    gcc: PathBuf,
    /// Its C++ driver [default: the g++ beside it]
    #[arg(long, value_name = "PATH")]
    gxx: Option<PathBuf>,
    /// Another build of fnspec to measure
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_fnspec"), hide_default_value = true)]
    fnspec: PathBuf,
    /// Count executed instructions once, with valgrind, in place of timing
    #[arg(long)]
    count: bool,
    /// How often to time each program
    #[arg(long, value_name = "N", default_value = "10", conflicts_with = "count")]
    runs: NonZeroUsize,
    /// Where to build, and to find the peers of an earlier run [default: target/tmp/workloads]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

/// One build of one workload.
struct Program<'a> {
    workload: &'a Workload,
    build: Build,
    binary: PathBuf,
    /// With the least cost so far.
    figures: Result<Figures, Failure>,
}

fn main() -> ExitCode {
    // Only `cargo bench` passes this. `cargo test --all-targets` starts the target too.
    if !std::env::args_os().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    match compare(Args::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(failure) => Args::command().error(ErrorKind::InvalidValue, failure).exit(),
    }
}

/// Returns whether every program was built and printed what it should.
fn compare(args: Args) -> Result<bool, Failure> {
    let workloads = workload::select(&args.names)?;
    let toolchain = Toolchain::new(args.gcc, args.gxx, args.fnspec);
    let gcc_version = toolchain.gcc_version()?;
    let (cost, runs) = if args.count { (Cost::Instructions, 1) } else { (Cost::UserTime, args.runs.get()) };
    cost.check_tools()?;
    let out = args.out.unwrap_or_else(|| PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("workloads"));
    fs::create_dir_all(&out).map_err(|error| format!("cannot make {}: {error}", out.display()))?;
    let out = std::path::absolute(out)?;

    let mut programs = Vec::new();
    for workload in &workloads {
        for build in Build::ALL {
            let binary = out.join(format!("{}.{}", workload.name, build.name()));
            let size = toolchain.build(workload, build, &binary).and_then(|()| measure::text_bytes(&binary));
            let figures = size.map(|text_bytes| Figures { cost: f64::INFINITY, text_bytes });
            programs.push(Program { workload, build, binary, figures });
        }
    }
    // Each round visits every program, so that a busy spell cannot spoil all the runs of one.
    for _ in 0..runs {
        for program in &mut programs {
            let Ok(figures) = &mut program.figures else { continue };
            match cost.of_run(&program.binary, &program.workload.expected) {
                Ok(cost) => figures.cost = figures.cost.min(cost),
                Err(failure) => program.figures = Err(failure),
            }
        }
    }

    let (mut table, mut errors) = (Table::default(), Vec::new());
    for Program { workload, build, figures, .. } in programs {
        let note = |failure| errors.push(format!("{} ({}): {failure}", workload.name, build.name()));
        table.add(&workload.name, build, figures.map_err(note).ok());
    }
    if args.json {
        println!("{:#}", table.json(&gcc_version, &errors));
    } else {
        println!("{table}\nGCC {gcc_version}; cost is {}", cost.unit(runs));
    }
    errors.iter().for_each(|error| eprintln!("error: {error}"));
    Ok(errors.is_empty())
}
