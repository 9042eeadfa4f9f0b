//! What fnspec does to real programs, most of which were tuned by hand and have little to gain.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::corpus::{self, Program};
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, CLANG, OPT, Result};
use crate::{measure, reuse};

const LLC: &str = "llc-22";

pub struct Quality;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    without: Figures,
    with: Figures,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Figures {
    instructions: f64,
    text_bytes: f64,
}

impl Section for Quality {
    type Row = Row;

    const NAME: &str = "quality";
    const CAPTION: &str = "The corpus with `fnspec`, over the same without it";
    const RUNS: usize = 1;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Without: instructions, billions", 2, |row| row.without.instructions / 1e9),
        Column::amount("Without: `.text`, kB", 0, |row| row.without.text_bytes / 1e3),
        Column::ratio("Instructions", 3, |row| row.with.instructions / row.without.instructions),
        Column::ratio("`.text`", 3, |row| row.with.text_bytes / row.without.text_bytes),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(corpus::names())
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        for program in [OPT, LLC, measure::SIZE, measure::VALGRIND] {
            tool::find(program)?;
        }
        Ok(vec![tool::llvm_version()?])
    }

    fn measure(bench: &Bench, names: &[String], _: usize) -> Vec<Result<Row>> {
        names.par_iter().map(|name| compare(bench, Program::named(name))).collect()
    }
}

fn compare(bench: &Bench, program: &Program) -> Result<Row> {
    let before = program.module(bench)?;
    let after = before.with_extension("fnspec.ll");
    tool::output(bench.fnspec(&["opt", "--whole-program"]).arg(&before).arg("-o").arg(&after))?;
    let (without, with) = rayon::join(|| figures(program, &before), || figures(program, &after));
    Ok(Row { without: without?, with: with? })
}

/// LLVM too is told that the module is the whole program, so that only specialization makes a difference.
fn figures(program: &Program, module: &Path) -> Result<Figures> {
    let [optimized, object, binary] = ["bc", "o", "exe"].map(|extension| module.with_extension(extension));
    let [mut opt, mut llc, mut link] = [OPT, LLC, CLANG].map(Command::new);
    opt.args(["-internalize-public-api-list=main", "-passes=internalize,default<O3>"]);
    opt.arg(module).arg("-o").arg(&optimized);
    llc.args(["-O3", "-relocation-model=pic", "-filetype=obj"]).arg(&optimized).arg("-o").arg(&object);
    // Older versions of valgrind give up on DWARF 5.
    link.arg(&object).arg("-Wl,--strip-debug").args(program.link_flags()?).arg("-o").arg(&binary);
    reuse::make(&binary, &[module], &[&opt, &llc, &link])?;
    let instructions = measure::instructions(&binary, None, &program.expected()?)?;
    Ok(Figures { instructions, text_bytes: measure::text_bytes(&binary)? })
}
