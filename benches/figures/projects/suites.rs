//! Whether a project's own tests give the same results with `fnspec`, trained or not, as without.

use std::fs;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::project::{self, Build, PROJECTS, Project};
use crate::reuse;
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, Result};

pub struct Suites;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    lines: usize,
}

impl Section for Suites {
    type Row = Row;

    const NAME: &str = "suites";
    const CAPTION: &str = "Projects whose tests give the same results through `fnspec link`, trained or not";
    const RUNS: usize = 1;
    const COLUMNS: &[Column<Row>] = &[Column::amount("Lines of results", 0, |row| row.lines as f64)];

    fn programs() -> Result<Vec<String>> {
        Ok(PROJECTS.iter().map(|project| project.name.to_owned()).collect())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        Ok(vec![tool::llvm_version()?])
    }

    fn measure(bench: &Bench, names: &[String], _: usize) -> Vec<Result<Row>> {
        names.iter().map(|name| compare(bench, Project::named(name))).collect()
    }
}

fn compare(bench: &Bench, project: &Project) -> Result<Row> {
    let expected = results(bench, project, Build::Thin)?;
    if expected.is_empty() {
        return Err("the tests printed no results".into());
    }
    for build in [Build::Fnspec, Build::Trained] {
        let found = results(bench, project, build)?;
        if let Some(lines) = expected.lines().zip_longest(found.lines()).find(|it| it.left() != it.right()) {
            return Err(format!("the results of the plain build and of {build:?} differ: {lines:?}").into());
        }
    }
    Ok(Row { lines: expected.lines().count() })
}

fn results(bench: &Bench, project: &Project, build: Build) -> Result<String> {
    let folder = project.built(bench, build)?;
    // Within the build, so that a new one is tested again.
    let file = folder.join("test-results");
    reuse::unless_made(&file, &[reuse::stamp(&folder)], project.test, || {
        Ok(fs::write(&file, tool::output_without_limit(&mut project::script(&folder, project.test))?)?)
    })?;
    Ok(fs::read_to_string(file)?)
}
