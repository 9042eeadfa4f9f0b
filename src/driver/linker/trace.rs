//! Reads what a linker prints when it traces its inputs.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;

use super::archive;
use super::obstacle::Obstacle;
use super::program::{Family, Linker};
use crate::driver::tool::Printed;

/// What one run has printed.
pub(super) struct Trace {
    pub opened: IndexSet<String>,
    pub loaded: Vec<Traced>,
}

#[derive(Clone)]
pub(super) struct Traced {
    pub path: String,
    /// Its name, if `path` is an archive.
    pub member: Option<String>,
}

impl Trace {
    /// The options that make the linker print what [`Self::read`] needs.
    pub fn options(family: Family) -> [&'static str; 2] {
        match family {
            Family::Lld => ["--trace", "--verbose"],
            Family::Gnu => ["-t", "-t"],
        }
    }

    pub fn read(linker: &Linker, printed: &Printed) -> Result<Self, Obstacle> {
        let (opened, output) = (opened_in(linker.family, printed), str::from_utf8(&printed.output));
        let loaded = match (linker.family, output.map_err(|_| Obstacle::OddName)?) {
            (Family::Lld, output) => loaded_by_lld(output)?,
            (Family::Gnu, output) => loaded_by_gnu_ld(output, linker)?,
        };
        Ok(Self { opened, loaded })
    }
}

pub(super) fn opened_in(family: Family, printed: &Printed) -> IndexSet<String> {
    let (output, log) =
        (String::from_utf8_lossy(&printed.output), String::from_utf8_lossy(&printed.messages));
    match family {
        Family::Lld => log.lines().filter_map(logged_file).map(str::to_owned).collect(),
        Family::Gnu => output.lines().filter(|line| Path::new(line).is_file()).map(str::to_owned).collect(),
    }
}

/// The warnings and errors among the messages.
pub(super) fn without_log(messages: &[u8]) -> Vec<u8> {
    /// The question itself has asked for that.
    const NOTHING_COMPILED: &[u8] = b"warning: [ThinLTO] No module compiled\n";
    let is_said = |line: &&[u8]| {
        *line != NOTHING_COMPILED && logged_file(String::from_utf8_lossy(line).trim_end()).is_none()
    };
    messages.split_inclusive(|&byte| byte == b'\n').filter(is_said).flatten().copied().collect()
}

/// `--verbose` logs each file as `ld.lld: PATH`.
fn logged_file(line: &str) -> Option<&str> {
    line.split_once(": ").map(|(_, path)| path).filter(|path| Path::new(path).is_file())
}

fn loaded_by_lld(trace: &str) -> Result<Vec<Traced>, Obstacle> {
    // Help or a version can come between; a file that is not recognized must not.
    let lines = trace.lines().take_while(|line| !line.starts_with("OVERVIEW: "));
    let lines = lines.filter(|line| !line.contains("(compatible with GNU"));
    lines.map(|line| Traced::parse(line).ok_or(Obstacle::OddName)).collect()
}

/// GNU ld also lists an archive each time that it searches it, and a thin archive's member as a file.
fn loaded_by_gnu_ld(trace: &str, linker: &Linker) -> Result<Vec<Traced>, Obstacle> {
    let (mut loaded, mut thin_members) = (Vec::new(), BTreeMap::new());
    for traced in trace.lines().filter_map(Traced::parse) {
        if traced.member.is_none() && archive::is_archive(&traced.path) {
            for (file, name) in archive::files_of_thin(&traced.path)? {
                thin_members.insert(file, Traced { path: traced.path.clone(), member: Some(name) });
            }
        } else {
            let member = thin_members.get(Path::new(&traced.path));
            loaded
                .push(member.filter(|_| !linker.line.args.contains(&traced.path)).cloned().unwrap_or(traced));
        }
    }
    Ok(loaded)
}

impl Traced {
    /// A line is `PATH`, `PATH(MEMBER)` or `(PATH)MEMBER`, and a path may have parentheses of its own.
    fn parse(line: &str) -> Option<Self> {
        if Path::new(line).is_file() {
            return Some(Self { path: line.to_owned(), member: None });
        }
        let split = |text: Option<&'_ str>, at: char| {
            let text = text?;
            let mut splits = text.match_indices(at).map(|(start, _)| (&text[..start], &text[start + 1..]));
            let (path, name) = splits.find(|(path, _)| archive::is_archive(path))?;
            Some(Self { path: path.to_owned(), member: Some(name.to_owned()) })
        };
        split(line.strip_suffix(')'), '(').or_else(|| split(line.strip_prefix('('), ')'))
    }
}
