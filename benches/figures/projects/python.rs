//! What CPython gains from `fnspec`, beside its own profile-guided build.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::project::{self, Build, CPYTHON};
use crate::measure::{self, VALGRIND};
use crate::reuse;
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, Result};

/// Tools of the standard library, each with the file that it reads. Training runs none of these commands.
const TOOLS: [(&str, &str); 3] =
    [("ast", "Lib/argparse.py"), ("lib2to3", "Lib/json/decoder.py"), ("tokenize", "Lib/_pydecimal.py")];

pub struct Python;

/// Executed instructions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    plain: f64,
    fnspec: f64,
    trained: f64,
    pgo: f64,
}

impl Section for Python {
    type Row = Row;

    const NAME: &str = "python";
    const CAPTION: &str = "Speed of CPython, by executed instructions";
    const RUNS: usize = 1;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Baseline, millions", 0, |row| row.plain / 1e6),
        Column::speedup("`fnspec`", 2, |row| row.plain / row.fnspec),
        Column::speedup("Trained", 2, |row| row.plain / row.trained),
        Column::speedup("PGO", 2, |row| row.plain / row.pgo),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(TOOLS.map(|(name, _)| name.to_owned()).into())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        Ok(vec![tool::llvm_version()?, tool::version(VALGRIND)?])
    }

    fn measure(bench: &Bench, names: &[String], _: usize) -> Vec<Result<Row>> {
        let chosen = TOOLS.iter().filter(|(name, _)| names.iter().any(|it| it == name));
        chosen.map(|(name, input)| count(bench, name, input)).collect()
    }
}

fn count(bench: &Bench, module: &str, input: &str) -> Result<Row> {
    let command = |build| -> Result<Command> {
        let folder = stripped(&CPYTHON.built(bench, build)?)?;
        let mut python = Command::new(folder.join("python"));
        python.current_dir(folder).env("PYTHONHASHSEED", "0").args(["-m", module, input]);
        // Or else a build that has run its tests would have compiled modules, and the others none.
        python.env("PYTHONDONTWRITEBYTECODE", "");
        Ok(python)
    };
    let expected = tool::output(&command(Build::Thin)?)?;
    let instructions = |build| {
        let python = command(build)?;
        // This run also leaves the modules compiled.
        tool::expect_output(&python, &expected)?;
        measure::instructions_of(&python, &expected)
    };
    Ok(Row {
        plain: instructions(Build::Thin)?,
        fnspec: instructions(Build::Fnspec)?,
        trained: instructions(Build::Trained)?,
        pgo: instructions(Build::Pgo)?,
    })
}

/// A copy of a build without its debug information, which Debian 12's valgrind cannot read.
fn stripped(folder: &Path) -> Result<PathBuf> {
    let (copy, strip) =
        (folder.with_extension("stripped"), "llvm-strip-22 --strip-debug python build/*/*.so");
    reuse::unless_made(&copy, &[folder.join("python")], strip, || {
        project::copy(folder, &copy)?;
        tool::output(&project::script(&copy, strip)).map(drop)
    })?;
    Ok(copy)
}
