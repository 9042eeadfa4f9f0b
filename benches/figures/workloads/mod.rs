//! The speed and size of the workloads as built by clang, by GCC, by hand and through fnspec.

mod build;
mod source;

use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::build::Build;
use self::source::Workload;
use crate::measure::{self, Seconds};
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, Result};

pub struct Counts;
pub struct Times;

/// The figures for each of [`Build::ALL`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row(Vec<Figures>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Figures {
    build: String,
    /// Instructions or seconds.
    cost: f64,
    text_bytes: f64,
}

impl Row {
    fn of(&self, build: Build) -> &Figures {
        &self.0[build as usize]
    }

    fn speed(&self, build: Build) -> f64 {
        self.of(Build::Clang).cost / self.of(build).cost
    }

    fn size(&self, build: Build) -> f64 {
        self.of(build).text_bytes / self.of(Build::Clang).text_bytes
    }
}

const GCC_SPEED: Column<Row> = Column::speedup("GCC", 2, |row| row.speed(Build::Gcc));
const FNSPEC_SPEED: Column<Row> = Column::speedup("`fnspec`", 2, |row| row.speed(Build::Fnspec));
const LIMIT_SPEED: Column<Row> = Column::speedup("By hand", 2, |row| row.speed(Build::Limit));

impl Section for Counts {
    type Row = Row;

    const NAME: &str = "counts";
    const CAPTION: &str = "Speed by executed instructions, and size, over `clang -O3`";
    const RUNS: usize = 1;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("clang, billions", 2, |row| row.of(Build::Clang).cost / 1e9),
        GCC_SPEED,
        FNSPEC_SPEED,
        LIMIT_SPEED,
        Column::ratio("Size: GCC", 2, |row| row.size(Build::Gcc)),
        Column::ratio("Size: `fnspec`", 2, |row| row.size(Build::Fnspec)),
        Column::ratio("Size: by hand", 2, |row| row.size(Build::Limit)),
    ];

    fn programs() -> Result<Vec<String>> {
        source::names()
    }

    fn peers(bench: &Bench) -> Result<Vec<String>> {
        tool::find(measure::VALGRIND)?;
        Times::peers(bench)
    }

    fn measure(bench: &Bench, names: &[String], _: usize) -> Vec<Result<Row>> {
        let count = |built: Built| {
            let counts = built.binaries.par_iter().map(|it| measure::instructions(it, None, &built.expected));
            built.row(counts.collect::<Result<Vec<_>>>()?)
        };
        names.par_iter().map(|name| count(Built::new(bench, name)?)).collect()
    }
}

impl Section for Times {
    type Row = Row;

    const NAME: &str = "times";
    const CAPTION: &str = "Speed by time, over `clang -O3`";
    const RUNS: usize = 10;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("clang, seconds", 2, |row| row.of(Build::Clang).cost),
        GCC_SPEED,
        FNSPEC_SPEED,
        LIMIT_SPEED,
    ];

    fn programs() -> Result<Vec<String>> {
        source::names()
    }

    fn peers(bench: &Bench) -> Result<Vec<String>> {
        tool::find(measure::SIZE)?;
        let gcc = tool::output(Command::new(tool::find(&bench.gcc)?).arg("-dumpfullversion"))?;
        Ok(vec![tool::llvm_version()?, format!("GCC {}", gcc.trim())])
    }

    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Row>> {
        let untimed = |built| (built, [Seconds::UNMEASURED; Build::ALL.len()]);
        let mut all: Vec<_> = names.par_iter().map(|name| Built::new(bench, name).map(untimed)).collect();
        // Each round visits every program, so that a busy spell cannot spoil all the runs of one.
        for _ in 0..runs {
            for workload in &mut all {
                let Ok((built, least)) = workload else { continue };
                let round = built.binaries.iter().zip(least).try_for_each(|(binary, least)| {
                    least.keep_least(|| tool::expect_output(&Command::new(binary), &built.expected))
                });
                if let Err(failure) = round {
                    *workload = Err(failure);
                }
            }
        }
        all.into_iter().map(|it| it.and_then(|(built, least)| built.row(least.map(|it| it.user)))).collect()
    }
}

struct Built {
    /// For each of [`Build::ALL`].
    binaries: Vec<PathBuf>,
    expected: String,
}

impl Built {
    fn new(bench: &Bench, name: &str) -> Result<Self> {
        let workload = Workload::read(name)?;
        let binaries = Build::ALL.iter().map(|build| build.run(bench, &workload)).try_collect()?;
        Ok(Self { binaries, expected: workload.expected })
    }

    fn row(&self, costs: impl IntoIterator<Item = f64>) -> Result<Row> {
        let figures = itertools::izip!(Build::ALL, &self.binaries, costs).map(|(build, binary, cost)| {
            Ok(Figures { build: build.name().to_owned(), cost, text_bytes: measure::text_bytes(binary)? })
        });
        figures.collect::<Result<_>>().map(Row)
    }
}
