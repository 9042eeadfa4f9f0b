//! The speed and size of real libraries and interpreters, unedited, through `fnspec link` and with PGO.

mod build;
mod compile;
mod program;

use std::collections::BTreeMap;
use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::build::Build;
use self::program::{Program, Sources};
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, Result};
use crate::{measure, package};

pub struct Field;

/// What a driver is measured on. No build is trained on either.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    /// The scripts, patterns and settings of the training run, on other data.
    Test,
    /// Scripts, patterns and settings that training never saw.
    Other,
}

impl Input {
    const ALL: [Self; 2] = [Self::Test, Self::Other];

    fn argument(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Other => "other",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row(BTreeMap<Build, Figures>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Figures {
    instructions: BTreeMap<Input, f64>,
    text_bytes: f64,
}

impl Row {
    fn instructions(&self, build: Build, input: Input) -> f64 {
        self.0[&build].instructions[&input]
    }

    pub fn speed(&self, build: Build, input: Input) -> f64 {
        self.instructions(Build::Lto, input) / self.instructions(build, input)
    }

    pub fn size(&self, build: Build) -> f64 {
        self.0[&build].text_bytes / self.0[&Build::Lto].text_bytes
    }
}

impl Section for Field {
    type Row = Row;

    const NAME: &str = "field";
    const CAPTION: &str = "Real programs: speed by executed instructions, and size, over `-O2` with LTO";
    const RUNS: usize = 1;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Baseline, millions", 0, |row| row.instructions(Build::Lto, Input::Test) / 1e6),
        Column::speedup("`fnspec`: test", 2, |row| row.speed(Build::Fnspec, Input::Test)),
        Column::speedup("`fnspec`: other", 2, |row| row.speed(Build::Fnspec, Input::Other)),
        Column::ratio("`fnspec`: size", 2, |row| row.size(Build::Fnspec)),
        Column::speedup("Trained: test", 2, |row| row.speed(Build::Trained, Input::Test)),
        Column::speedup("Trained: other", 2, |row| row.speed(Build::Trained, Input::Other)),
        Column::ratio("Trained: size", 2, |row| row.size(Build::Trained)),
        Column::speedup("PGO: test", 2, |row| row.speed(Build::Pgo, Input::Test)),
        Column::speedup("PGO: other", 2, |row| row.speed(Build::Pgo, Input::Other)),
        Column::ratio("PGO: size", 2, |row| row.size(Build::Pgo)),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(program::all()?.into_iter().map(|program| program.name).collect())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        for program in ["ld.lld-22", build::PROFDATA, measure::SIZE, measure::VALGRIND, package::APT] {
            tool::find(program)?;
        }
        compiler_versions()
    }

    fn measure(bench: &Bench, names: &[String], _: usize) -> Vec<Result<Row>> {
        let download = |name: &String| -> Result<_> {
            let program = Program::named(name)?;
            Ok((program.sources(bench)?, program))
        };
        // One at a time, since apt locks its lists.
        let downloads = names.iter().map(download).collect_vec();
        downloads
            .into_par_iter()
            .map(|download| download.and_then(|(sources, program)| compare(bench, &program, &sources)))
            .collect()
    }
}

fn compiler_versions() -> Result<Vec<String>> {
    Ok(vec![tool::llvm_version()?, tool::version("rustc")?])
}

/// Fails unless every build prints what the baseline does.
fn compare(bench: &Bench, program: &Program, sources: &Sources) -> Result<Row> {
    let baseline = Build::Lto.run(bench, program, sources)?;
    let mut expected = Vec::new();
    for input in Input::ALL {
        expected.push((input, tool::output(Command::new(&baseline).arg(input.argument()))?));
    }
    let figures = |build: Build| {
        let binary = build.run(bench, program, sources)?;
        let mut instructions = BTreeMap::new();
        for (input, output) in &expected {
            instructions.insert(*input, measure::instructions(&binary, Some(input.argument()), output)?);
        }
        Ok((build, Figures { instructions, text_bytes: measure::text_bytes(&binary)? }))
    };
    // Gathers every result, so that a failure of fnspec does not cut the peers' builds short.
    let all: Vec<Result<_>> = Build::ALL.into_par_iter().map(figures).collect();
    all.into_iter().try_collect().map(Row)
}
