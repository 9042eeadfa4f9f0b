//! The figures beside those of the baseline, as text and as JSON.

use std::fmt;

use serde_json::{Map, Value, json};

use crate::build::{Build, CLANG};

#[derive(Debug, Clone, Copy)]
pub struct Figures {
    pub cost: f64,
    pub text_bytes: u64,
}

#[derive(Debug, Clone, Copy)]
struct Ratios {
    /// The baseline's cost over this one's.
    speed: f64,
    /// This one's size over the baseline's.
    size: f64,
}

#[derive(Debug)]
struct Row {
    name: String,
    /// For each of [`Build::ALL`]; `None` if it failed.
    figures: [Option<Figures>; Build::ALL.len()],
}

#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<Row>,
}

impl Row {
    fn ratios(&self, build: Build) -> Option<Ratios> {
        let (baseline, own) = (self.figures[Build::Clang as usize]?, self.figures[build as usize]?);
        Some(Ratios {
            speed: baseline.cost / own.cost,
            size: own.text_bytes as f64 / baseline.text_bytes as f64,
        })
    }
}

impl Table {
    /// The builds of one workload must come together.
    pub fn add(&mut self, name: &str, build: Build, figures: Option<Figures>) {
        if self.rows.last().is_none_or(|row| row.name != name) {
            self.rows.push(Row { name: name.to_owned(), figures: Default::default() });
        }
        self.rows.last_mut().expect("there is a row by now").figures[build as usize] = figures;
    }

    /// `None` if any workload failed, since a mean of the others would not compare.
    fn geometric_mean(&self, build: Build) -> Option<Ratios> {
        let all: Vec<_> = self.rows.iter().map(|row| row.ratios(build)).collect::<Option<_>>()?;
        let mean =
            |of: fn(&Ratios) -> f64| (all.iter().map(|it| of(it).ln()).sum::<f64>() / all.len() as f64).exp();
        Some(Ratios { speed: mean(|it| it.speed), size: mean(|it| it.size) })
    }

    pub fn json(&self, gcc_version: &str, errors: &[String]) -> Value {
        let programs = self.rows.iter().map(|row| {
            let builds = by_build(|build| {
                let (Figures { cost, text_bytes }, ratios) = (row.figures[build as usize]?, row.ratios(build)?);
                Some(json!({"cost": cost, "text_bytes": text_bytes, "speedup": ratios.speed, "size_ratio": ratios.size}))
            });
            (row.name.clone(), builds)
        });
        let means = by_build(|build| {
            self.geometric_mean(build).map(|it| json!({"speedup": it.speed, "size_ratio": it.size}))
        });
        json!({"gcc_version": gcc_version, "programs": Map::from_iter(programs), "geomean": means, "errors": errors})
    }
}

fn by_build(value: impl Fn(Build) -> Option<Value>) -> Value {
    Build::ALL.into_iter().filter_map(|build| Some((build.name(), value(build)?))).collect()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.rows.iter().map(|row| row.name.len()).fold("program".len(), usize::max);
        let mut line = |label: &str, baseline: Option<String>, cell: &dyn Fn(Build) -> Option<String>| {
            write!(f, "{label:<width$}")?;
            for cell in [baseline].into_iter().chain(Build::ALL[1..].iter().map(|&build| cell(build))) {
                write!(f, "{:>17}", cell.as_deref().unwrap_or("failed"))?;
            }
            writeln!(f)
        };
        let ratios = |Ratios { speed, size }| format!("{speed:.2}x {size:6.2}");
        line("", Some(format!("{CLANG} -O3")), &|build| Some(build.name().to_owned()))?;
        line("program", Some("cost   .text".to_owned()), &|_| Some("speed  .text".to_owned()))?;
        for row in &self.rows {
            let baseline =
                row.figures[Build::Clang as usize].map(|it| format!("{:.3} {:7}", it.cost, it.text_bytes));
            line(&row.name, baseline, &|build| row.ratios(build).map(ratios))?;
        }
        line("geomean", Some(String::new()), &|build| self.geometric_mean(build).map(ratios))
    }
}
