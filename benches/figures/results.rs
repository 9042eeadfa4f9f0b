//! The rows of one section and how they were got, kept as JSON so that sections can run at different times.

use std::path::PathBuf;
use std::{fs, thread};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::section::{Bench, Section};
use crate::statistic::Statistic;
use crate::table;
use crate::tool::Result;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Results<S: Section> {
    pub setup: Setup,
    /// In the order of [`Section::programs`].
    rows: Vec<(String, Result<S::Row, String>)>,
}

/// Rows belong in one table only if all of this was the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub peers: Vec<String>,
    machine: String,
    runs: usize,
    fnspec_hash: String,
}

impl<S: Section> Results<S> {
    /// Measures these programs, and saves their rows among those that the same setup gave before.
    pub fn measure(bench: &Bench, names: &[String], runs: usize) -> Result<Self> {
        let fnspec_hash = blake3::hash(&fs::read(&bench.fnspec)?).to_string();
        let setup = Setup { peers: S::peers(bench)?, machine: machine()?, runs, fnspec_hash };
        let path = Self::path(bench)?;
        let rows = S::measure(bench, names, runs).into_iter().map(|row| row.map_err(|it| it.to_string()));
        let mut all = Self { setup, rows: names.iter().cloned().zip_eq(rows).collect() };

        let earlier = Self::saved(bench).filter(|saved| saved.setup == all.setup);
        let earlier = earlier.into_iter().flat_map(|saved| saved.rows);
        all.rows.extend(earlier.filter(|(name, _)| !names.contains(name)));
        let all = all.of(&S::programs()?);
        fs::write(path, serde_json::to_string_pretty(&all)?)?;
        Ok(all.of(names))
    }

    pub fn saved(bench: &Bench) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(bench).ok()?).ok()?).ok()
    }

    fn path(bench: &Bench) -> Result<PathBuf> {
        Ok(bench.folder("results")?.join(S::NAME).with_extension("json"))
    }

    /// Only the rows of these programs, in this order.
    pub fn of(&self, names: &[String]) -> Self {
        let rows = names.iter().filter_map(|name| self.rows.iter().find(|row| &row.0 == name));
        Self { setup: self.setup.clone(), rows: rows.cloned().collect() }
    }

    /// `None` unless every program was measured, and none failed.
    pub fn complete_rows(&self) -> Option<Vec<(&str, &S::Row)>> {
        let is_complete = self.rows.iter().map(|(name, _)| name).eq(&S::programs().ok()?);
        self.named_rows().map(|(name, row)| Some((name, row?))).collect::<Option<_>>().filter(|_| is_complete)
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, &String)> {
        self.rows.iter().filter_map(|(name, row)| Some((name.as_str(), row.as_ref().err()?)))
    }

    fn named_rows(&self) -> impl Iterator<Item = (&str, Option<&S::Row>)> {
        self.rows.iter().map(|(name, row)| (name.as_str(), row.as_ref().ok()))
    }

    pub fn markdown(&self) -> String {
        let Setup { peers, machine, runs, .. } = &self.setup;
        let least = (*runs > 1).then(|| format!("least of {runs} runs"));
        let setup = [machine].into_iter().chain(peers).chain(&least).join("; ");
        let table = table::markdown(S::COLUMNS, &self.named_rows().collect_vec());
        format!("### {}\n\n{table}\nMeasured with {setup}.\n", S::CAPTION)
    }

    pub fn json(&self) -> String {
        let programs: Map<_, _> =
            self.named_rows().map(|(name, row)| (name.to_owned(), json!(row))).collect();
        let rows = self.named_rows().collect_vec();
        let summaries = |statistic| -> Map<_, _> {
            let columns = S::COLUMNS.iter();
            columns
                .filter_map(|column| {
                    Some((column.title.to_owned(), json!(column.summary(statistic, &rows)?)))
                })
                .collect()
        };
        let errors = self.failures().map(|(name, failure)| format!("{name}: {failure}")).collect_vec();
        json!({
            "section": S::NAME,
            "setup": self.setup,
            "programs": programs,
            "means": summaries(Statistic::GeometricMean),
            "medians": summaries(Statistic::Median),
            "worst_cases": summaries(Statistic::WorstCase),
            "errors": errors,
        })
        .to_string()
    }
}

fn machine() -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    Ok(format!("{} cores of {model}", thread::available_parallelism()?))
}
