//! The speed and memory of `fnspec opt` beside LLVM's `opt` doing the same job, from text to text.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::corpus::{self, Program};
use crate::generated;
use crate::measure::{self, Seconds};
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, OPT, Result};

/// The passes of LLVM that promote, propagate and specialize.
const SAME_JOB: &str = "function(mem2reg),ipsccp<func-spec>,globaldce";

/// Of [`generated::module`], for about 100 lines.
const SMALL_GROUPS: usize = 2;

pub struct Pass;
pub struct Startup;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    bytes: usize,
    lines: usize,
    opt: Cost,
    fnspec: Cost,
    one_thread: Cost,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Cost {
    seconds: Seconds,
    peak_mib: f64,
}

impl Row {
    fn speed(&self) -> f64 {
        self.opt.seconds.wall / self.fnspec.seconds.wall
    }

    fn speed_on_one_thread(&self) -> f64 {
        self.opt.seconds.wall / self.one_thread.seconds.wall
    }
}

const OPT_TIME: Column<Row> = Column::amount("`opt`, ms", 1, |row| row.opt.seconds.wall * 1e3);
const FNSPEC_TIME: Column<Row> = Column::amount("`fnspec`, ms", 1, |row| row.fnspec.seconds.wall * 1e3);
const SPEED: Column<Row> = Column::speedup("Speed", 1, Row::speed);
const MEMORY: Column<Row> = Column::ratio("Memory", 2, |row| row.fnspec.peak_mib / row.opt.peak_mib);

impl Section for Pass {
    type Row = Row;

    const NAME: &str = "pass";
    const CAPTION: &str = "Speed and memory of the pass, over `opt`";
    const RUNS: usize = 7;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Input, MB", 1, |row| row.bytes as f64 / 1e6),
        OPT_TIME,
        FNSPEC_TIME,
        SPEED,
        Column::speedup("With `-j 1`", 1, Row::speed_on_one_thread),
        MEMORY,
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(corpus::names())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        tool::find(measure::TIME)?;
        tool::find(OPT)?;
        Ok(vec![tool::llvm_version()?])
    }

    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Row>> {
        let modules: Vec<_> = names.par_iter().map(|name| Program::named(name).module(bench)).collect();
        let passes = format!("-passes=internalize,{SAME_JOB}");
        let opt_flags = ["-internalize-public-api-list=main", &passes];
        modules
            .into_iter()
            .map(|module| race(bench, &module?, &opt_flags, &["--whole-program"], runs))
            .collect()
    }
}

impl Section for Startup {
    type Row = Row;

    const NAME: &str = "startup";
    const CAPTION: &str = "The whole process on a small module, over `opt`";
    const RUNS: usize = 100;
    const COLUMNS: &[Column<Row>] =
        &[Column::amount("Lines", 0, |row| row.lines as f64), OPT_TIME, FNSPEC_TIME, SPEED, MEMORY];

    fn programs() -> Result<Vec<String>> {
        Ok(vec!["small".to_owned()])
    }

    fn peers(bench: &Bench) -> Result<Vec<String>> {
        Pass::peers(bench)
    }

    fn measure(bench: &Bench, _: &[String], runs: usize) -> Vec<Result<Row>> {
        vec![bench.folder("startup").and_then(|folder| {
            let module = folder.join("small.ll");
            fs::write(&module, generated::module(SMALL_GROUPS))?;
            race(bench, &module, &[&format!("-passes={SAME_JOB}")], &[], runs)
        })]
    }
}

fn race(bench: &Bench, module: &Path, opt_flags: &[&str], fnspec_flags: &[&str], runs: usize) -> Result<Row> {
    let out = module.with_extension("raced.ll");
    let mut commands = [Command::new(OPT), bench.fnspec(&["opt"]), bench.fnspec(&["opt", "-j", "1"])];
    for (command, flags) in
        commands.iter_mut().zip([&[&["-S"], opt_flags].concat(), fnspec_flags, fnspec_flags])
    {
        command.args(flags).arg(module).arg("-o").arg(&out);
    }
    // This run also warms the file cache, and shows that the command ends.
    let first = |command| {
        measure::peak_memory(command).map(|peak_mib| Cost { seconds: Seconds::UNMEASURED, peak_mib })
    };
    let mut costs: Vec<_> = commands.iter().map(first).try_collect()?;
    // Interleaved, so that a busy spell hits all alike.
    for _ in 0..runs {
        for (command, cost) in commands.iter_mut().zip(&mut costs) {
            // Otherwise each would pay to drop what the other wrote.
            fs::remove_file(&out)?;
            cost.seconds.keep_least(|| tool::output_without_limit(command))?;
        }
    }
    let text = fs::read_to_string(module)?;
    Ok(Row {
        bytes: text.len(),
        lines: text.lines().count(),
        opt: costs[0],
        fnspec: costs[1],
        one_thread: costs[2],
    })
}
