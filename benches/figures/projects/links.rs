//! What a link through `fnspec` costs in time and memory, beside the plain link of the same objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize};

use super::project::{self, Build, CPYTHON};
use crate::corpus::{self, Program};
use crate::measure::{self, Seconds};
use crate::reuse;
use crate::section::{Bench, Section};
use crate::table::Column;
use crate::tool::{self, CLANG, Result};

pub struct Links;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    thin: Pair,
    full: Pair,
    /// With ThinLTO and the caches of the first link, after each of some edits to one function.
    again: Vec<Pair>,
}

impl Row {
    /// The times of the links after an edit over that of the first, from the least up.
    fn relinks(&self, side: fn(&Pair) -> Cost) -> Vec<f64> {
        let ratios = self.again.iter().map(|pair| side(pair).seconds.wall / side(&self.thin).seconds.wall);
        ratios.sorted_by(f64::total_cmp).collect()
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Pair {
    plain: Cost,
    fnspec: Cost,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Cost {
    seconds: Seconds,
    mebibytes: f64,
}

impl Section for Links {
    type Row = Row;

    const NAME: &str = "links";
    const CAPTION: &str = "A link through `fnspec`, over the plain one";
    const RUNS: usize = 2;
    const COLUMNS: &[Column<Row>] = &[
        Column::amount("Thin: plain, seconds", 1, |row| row.thin.plain.seconds.wall),
        Column::ratio("Thin: time", 2, |row| row.thin.fnspec.seconds.wall / row.thin.plain.seconds.wall),
        Column::ratio("Thin: memory", 2, |row| row.thin.fnspec.mebibytes / row.full.plain.mebibytes),
        Column::amount("Full: plain, seconds", 1, |row| row.full.plain.seconds.wall),
        Column::ratio("Full: time", 2, |row| row.full.fnspec.seconds.wall / row.full.plain.seconds.wall),
        Column::ratio("Full: memory", 2, |row| row.full.fnspec.mebibytes / row.full.plain.mebibytes),
        Column::ratio("Again, median: plain", 2, |row| row.relinks(|it| it.plain)[row.again.len() / 2]),
        Column::ratio("Again, median: `fnspec`", 2, |row| row.relinks(|it| it.fnspec)[row.again.len() / 2]),
        Column::ratio("Again, worst: plain", 2, |row| row.relinks(|it| it.plain)[row.again.len() - 1]),
        Column::ratio("Again, worst: `fnspec`", 2, |row| row.relinks(|it| it.fnspec)[row.again.len() - 1]),
    ];

    fn programs() -> Result<Vec<String>> {
        Ok(vec!["sqlite".to_owned(), CPYTHON.name.to_owned()])
    }

    fn peers(_: &Bench) -> Result<Vec<String>> {
        Ok(vec![tool::llvm_version()?])
    }

    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Row>> {
        let measure = |name: &String| {
            let [thin, full] = [Lto::Thin, Lto::Full]
                .map(|lto| if name == CPYTHON.name { cpython(bench, lto) } else { sqlite(bench, lto) });
            time_links(bench, &thin?, &full?, runs)
        };
        names.iter().map(measure).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Lto {
    Thin,
    Full,
}

impl Lto {
    fn flag(self) -> &'static str {
        match self {
            Self::Thin => "-flto=thin",
            Self::Full => "-flto=full",
        }
    }
}

/// Compiled objects, and how to link them.
struct Objects {
    folder: PathBuf,
    /// Clang's arguments.
    link: Vec<String>,
    /// The same for each edit, with one object compiled from the edited source.
    edited: Vec<Vec<String>>,
}

/// A change to one function.
struct Edit<'a> {
    source: &'a str,
    old: &'a str,
    new: &'a str,
}

/// In a type whose functions nearly every file inlines, in the compiler, and in a built-in module.
const CPYTHON_EDITS: [Edit<'_>; 3] = [
    Edit { source: "Objects/listobject.c", old: "(newsize >> 3)", new: "(newsize >> 2)" },
    Edit { source: "Python/compile.c", old: "DEFAULT_BLOCK_SIZE 16", new: "DEFAULT_BLOCK_SIZE 32" },
    Edit {
        source: "Modules/_collectionsmodule.c",
        old: "&& n > deque->maxlen",
        new: "&& n >= deque->maxlen",
    },
];

impl Edit<'_> {
    /// Clang reads the edited text under the source's own name, and the source stays as it is.
    fn compile(&self, clang: &mut Command, root: &Path, folder: &Path) -> Result<String> {
        let source = root.join(self.source);
        let text = fs::read_to_string(&source)?;
        if !text.contains(self.old) {
            return Err(format!("{} has no `{}` to edit", source.display(), self.old).into());
        }
        let name = source.file_stem().unwrap_or_default().display();
        let [copy, object] = ["c", "o"].map(|kind| folder.join(format!("edited-{name}.{kind}")));
        fs::write(&copy, text.replacen(self.old, self.new, 1))?;
        let remap = format!("{};{}", source.display(), copy.display());
        tool::output(clang.args(["-Xclang", "-remap-file", "-Xclang", &remap, "-o"]).arg(&object))?;
        Ok(object.display().to_string())
    }
}

fn sqlite(bench: &Bench, lto: Lto) -> Result<Objects> {
    let program = Program::named("sqlite");
    let corpus::Sources { root, files, mut flags } = program.sources()?;
    flags.push(lto.flag().to_owned());
    let folder = bench.folder(&format!("projects/sqlite/{lto:?}"))?;
    let compile = |file: &Path| {
        let mut clang = Command::new(CLANG);
        clang.current_dir(&root).args(&flags).arg("-c").arg(file);
        clang
    };
    let [library, driver] = files.as_slice() else { return Err("SQLite is no longer one file".into()) };
    let objects = ["library.o", "driver.o"].map(|name| folder.join(name).display().to_string());
    for (file, object) in [library, driver].into_iter().zip(&objects) {
        reuse::make(object.as_ref(), &[root.join(file)], &[compile(file).args(["-o", object])])?;
    }
    let edit = Edit { source: &driver.to_string_lossy(), old: "rows++", new: "rows += 2" };
    let edited = edit.compile(&mut compile(driver), &root, &folder)?;
    let link = chain!(flags.clone(), ["-fuse-ld=lld".to_owned()], objects.clone(), program.link_flags()?)
        .collect_vec();
    Ok(Objects { folder, edited: vec![replaced(&link, &objects[1], &edited)?], link })
}

fn cpython(bench: &Bench, lto: Lto) -> Result<Objects> {
    let mut folder = CPYTHON.built(bench, Build::Thin)?;
    // The sources that the build generates stay as they are.
    let make = format!(
        "make -o _bootstrap_python -o Programs/_freeze_module CFLAGS_NODIST={0} LDFLAGS_NODIST={0}",
        lto.flag()
    );
    if lto == Lto::Full {
        let (thin, compile) =
            (folder.clone(), format!("find . -name '*.o' -delete; {make} Programs/python.o libpython3.11.a"));
        folder.set_file_name("Full");
        reuse::unless_made(&folder, &[thin.join("python")], &compile, || {
            project::copy(&thin, &folder)?;
            tool::output(&project::script(&folder, &compile)).map(drop)
        })?;
    }
    // What it would pass to clang, if those sources were newer.
    let newer = CPYTHON_EDITS.iter().map(|edit| format!("-W {}", edit.source)).join(" ");
    let commands = tool::output(&project::script(&folder, &format!("{make} -n {newer} python")))?;
    let arguments = |product: &str| -> Result<Vec<String>> {
        let command = commands.lines().find(|line| line.contains(&format!(" -o {product}")));
        let command = command.ok_or_else(|| format!("make shows no command for `{product}`"))?;
        Ok(command.split_whitespace().skip(1).map(str::to_owned).collect())
    };
    let link = arguments("python ")?;
    let after = |edit: &Edit| -> Result<Vec<String>> {
        let object = edit.source.replace(".c", ".o");
        let mut clang = Command::new(CLANG);
        let edited = edit.compile(clang.current_dir(&folder).args(arguments(&object)?), &folder, &folder)?;
        replaced(&link, &object, &edited)
    };
    let edited = CPYTHON_EDITS.iter().filter(|_| lto == Lto::Thin).map(after).try_collect()?;
    Ok(Objects { folder, edited, link })
}

fn replaced(words: &[String], old: &str, new: &str) -> Result<Vec<String>> {
    let place =
        words.iter().position(|word| word == old).ok_or_else(|| format!("the link does not name {old}"))?;
    let mut words = words.to_vec();
    words[place] = new.to_owned();
    Ok(words)
}

fn time_links(bench: &Bench, thin: &Objects, full: &Objects, runs: usize) -> Result<Row> {
    let cost = Cost { seconds: Seconds::UNMEASURED, mebibytes: 0.0 };
    let pair = Pair { plain: cost, fnspec: cost };
    let mut row = Row { thin: pair, full: pair, again: vec![pair; thin.edited.len()] };
    for _ in 0..runs {
        let scratch = tempfile::tempdir_in(bench.folder("projects")?)?;
        let links = chain!(
            [(&thin.folder, &thin.link, &mut row.thin)],
            thin.edited.iter().zip(&mut row.again).map(|(link, pair)| (&thin.folder, link, pair)),
            [(&full.folder, &full.link, &mut row.full)]
        );
        for (folder, arguments, Pair { plain, fnspec }) in links {
            let mut link = bench.fnspec(&["link", CLANG]);
            link.env("FNSPEC_CACHE_DIR", scratch.path().join("cache"));
            let commands = [("plain", Command::new(CLANG), plain), ("fnspec", link, fnspec)];
            for (name, mut command, cost) in commands {
                let cache = format!("-Wl,--thinlto-cache-dir={}", scratch.path().join(name).display());
                command
                    .current_dir(folder)
                    .args(arguments)
                    .args([&cache, "-o"])
                    .arg(scratch.path().join("program"));
                let (diagnostics, peak) =
                    cost.seconds.keep_least(|| measure::peak_memory_of_all(&mut command))?;
                tool::refuse_fallback(&diagnostics)?;
                cost.mebibytes = cost.mebibytes.max(peak);
            }
        }
    }
    Ok(row)
}
