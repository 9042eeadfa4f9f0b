//! What the cache saves when `fnspec build` runs again on the same sources.

use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::corpus::{self, Program};
use crate::measure::Seconds;
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, CLANG, Result};

pub struct Rebuild;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    first: Seconds,
    second: Seconds,
}

impl Section for Rebuild {
    type Row = Row;

    const NAME: &str = "rebuild";
    const CAPTION: &str = "A second `fnspec build`, over the first";
    const RUNS: usize = 3;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("First, seconds", 2, |row| row.first.wall),
        Column::amount("Second, seconds", 2, |row| row.second.wall),
        Column::ratio("Wall time", 3, |row| row.second.wall / row.first.wall),
        Column::ratio("Processor time", 3, |row| row.second.processor / row.first.processor),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(vec!["lua".to_owned()])
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        Ok(vec![tool::llvm_version()?])
    }

    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Row>> {
        names.iter().map(|name| build_twice(bench, Program::named(name), runs)).collect()
    }
}

fn build_twice(bench: &Bench, program: &Program, runs: usize) -> Result<Row> {
    let corpus::Sources { root, files, flags } = program.sources()?;
    let mut row = Row { first: Seconds::UNMEASURED, second: Seconds::UNMEASURED };
    for _ in 0..runs {
        let folder = tempfile::tempdir_in(bench.folder("rebuild")?)?;
        for (name, least) in [("first", &mut row.first), ("second", &mut row.second)] {
            let binary = folder.path().join(name);
            let mut build = bench.fnspec(&["build", "--cc", CLANG, "--cache-dir"]);
            build.current_dir(&root).arg(folder.path().join("cache")).arg("-o").arg(&binary);
            build.args(&flags).args(&files).args(program.link_flags()?);
            least.keep_least(|| tool::output(&build))?;
            tool::expect_output(&Command::new(binary), &program.expected()?)?;
        }
    }
    Ok(row)
}
