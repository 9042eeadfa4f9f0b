//! What stands between the sources of a link, where the linker has not said.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::super::job::{Link, Slot};
use super::hazard::Neighbour;
use super::symbols::Symbols;
use crate::driver::linker::{Line, archive};

/// Any member of an archive is taken to be linked.
pub(super) fn by_reading(link: &Link, line: Option<&Line>) -> Vec<Neighbour> {
    let is_source = |slot: &Slot| matches!(slot, Slot::Source);
    let end = link.slots.iter().rposition(is_source).map_or(0, |last| last + 1);
    let (mut order, mut sources) = (Vec::new(), 0..);
    for slot in link.slots[..end].iter().skip_while(|slot| !is_source(slot)) {
        match slot {
            Slot::Flag(_) => {}
            Slot::Source => order.extend(sources.next().map(Neighbour::Source)),
            Slot::Input(word) => {
                let name = word.display().to_string();
                order.push(match symbols_of(word, line) {
                    Some(symbols) => Neighbour::Object { name, symbols },
                    None => Neighbour::Unknown { name },
                });
            }
        }
    }
    order
}

fn symbols_of(input: &OsStr, line: Option<&Line>) -> Option<Symbols> {
    let path = match input.to_str()?.strip_prefix("-l") {
        None => PathBuf::from(input),
        Some(name) => {
            let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
            let folders = line?.args.iter().filter_map(|arg| arg.strip_prefix("-L"));
            let found = folders.map(|folder| Path::new(folder).join(&file)).find(|path| path.is_file());
            // Otherwise it is a shared library or the C library's script, and has no place among the objects.
            let Some(path) = found.filter(|path| path.to_str().is_some_and(archive::is_archive)) else {
                return Some(Symbols::default());
            };
            path
        }
    };
    if !archive::is_archive(path.to_str()?) {
        return Symbols::of_object(&fs::read(path).ok()?);
    }
    let mut symbols = Symbols::default();
    for member in archive::read(path.to_str()?).ok()? {
        symbols.absorb(&Symbols::of_object(&member.bytes)?);
    }
    Some(symbols)
}
