//! Reads what lld prints under `--trace` and `--verbose`.

use std::path::Path;

use indexmap::IndexSet;

use super::archive;
use super::obstacle::Obstacle;
use crate::driver::tool::Printed;

/// What one run has printed.
pub(super) struct Trace {
    pub opened: IndexSet<String>,
    /// A path, and the name of a member if it is an archive's.
    pub loaded: Vec<(String, Option<String>)>,
}

impl Trace {
    pub fn read(printed: &Printed) -> Result<Self, Obstacle> {
        Ok(Self { opened: opened_in(&printed.messages), loaded: loaded_in(&printed.output)? })
    }
}

pub(super) fn opened_in(log: &[u8]) -> IndexSet<String> {
    String::from_utf8_lossy(log).lines().filter_map(logged_file).map(str::to_owned).collect()
}

/// `--verbose` logs each file as `ld.lld: PATH`.
pub(super) fn logged_file(line: &str) -> Option<&str> {
    line.split_once(": ").map(|(_, path)| path).filter(|path| Path::new(path).is_file())
}

/// `--trace` prints `PATH` or `PATH(MEMBER)`, and a path may have parentheses of its own.
fn loaded_in(trace: &[u8]) -> Result<Vec<(String, Option<String>)>, Obstacle> {
    let trace = str::from_utf8(trace).map_err(|_| Obstacle::OddName)?;
    // Help, a version or a traced symbol can come between; a file that is not recognized must not.
    let lines = trace.lines().take_while(|line| !line.starts_with("OVERVIEW: "));
    let mut loaded = Vec::new();
    for line in lines {
        let mut splits = line.match_indices('(').map(|(start, _)| line.split_at(start));
        let member = splits.find(|(path, _)| archive::is_archive(path));
        if Path::new(line).is_file() {
            loaded.push((line.to_owned(), None));
        } else if [": reference to ", " definition of ", "(compatible with GNU"]
            .iter()
            .any(|aid| line.contains(aid))
        {
            continue;
        } else {
            let (path, name) = member.ok_or(Obstacle::OddName)?;
            let name = name[1..].strip_suffix(')').ok_or(Obstacle::OddName)?;
            loaded.push((path.to_owned(), Some(name.to_owned())));
        }
    }
    Ok(loaded)
}
