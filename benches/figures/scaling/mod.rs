//! Whether time and memory grow faster than the input.

mod shapes;

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::shapes::{SHAPES, Shape};
use crate::measure::{self, Seconds};
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, Result};

const FACTOR: usize = 10;

pub struct Scaling;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    large_bytes: u64,
    default: Growth,
    forced: Growth,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Growth {
    small: Cost,
    large: Cost,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Cost {
    seconds: Seconds,
    peak_mib: f64,
}

impl Growth {
    fn time(&self) -> f64 {
        self.large.seconds.processor / self.small.seconds.processor
    }

    fn memory(&self) -> f64 {
        self.large.peak_mib / self.small.peak_mib
    }
}

impl Section for Scaling {
    type Row = Row;

    const NAME: &str = "scaling";
    const CAPTION: &str = "Processor time and memory for ten times the input";
    const RUNS: usize = 3;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Larger input, MB", 1, |row| row.large_bytes as f64 / 1e6),
        Column::amount("Its seconds", 2, |row| row.default.large.seconds.processor),
        Column::ratio("Time", 1, |row| row.default.time()),
        Column::ratio("Memory", 1, |row| row.default.memory()),
        Column::ratio("Time with `--force`", 1, |row| row.forced.time()),
        Column::ratio("Memory with `--force`", 1, |row| row.forced.memory()),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(SHAPES.iter().map(|shape| shape.name.to_owned()).collect())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        tool::find(measure::TIME).map(|_| Vec::new())
    }

    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Row>> {
        let chosen = SHAPES.iter().filter(|shape| names.iter().any(|name| name == shape.name));
        chosen.map(|shape| grow(bench, shape, runs)).collect()
    }
}

fn grow(bench: &Bench, shape: &Shape, runs: usize) -> Result<Row> {
    let folder = bench.folder("scaling")?;
    let write = |size| {
        let path = folder.join(format!("{}-{size}.ll", shape.name));
        fs::write(&path, (shape.module)(size)).map(|()| path)
    };
    let (small, large) = (write(shape.size)?, write(FACTOR * shape.size)?);
    let growth = |args: &[&str]| -> Result<_> {
        Ok(Growth { small: cost(bench, args, &small, runs)?, large: cost(bench, args, &large, runs)? })
    };
    let large_bytes = large.metadata()?.len();
    Ok(Row { large_bytes, default: growth(&["opt"])?, forced: growth(&["opt", "--force"])? })
}

fn cost(bench: &Bench, args: &[&str], module: &Path, runs: usize) -> Result<Cost> {
    let out = module.with_file_name("out.ll");
    let mut command = bench.fnspec(args);
    command.arg(module).arg("-o").arg(&out);
    let mut cost = Cost { seconds: Seconds::UNMEASURED, peak_mib: measure::peak_memory(&command)? };
    for _ in 0..runs {
        // Otherwise a small module would pay to drop the output of a large one.
        fs::remove_file(&out)?;
        cost.seconds.keep_least(|| tool::output_without_limit(&mut command))?;
    }
    Ok(cost)
}
