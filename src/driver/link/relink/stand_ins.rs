//! The files that stand in for the user's in the second run, and the names that its reports must show.

use std::fs;

use crate::driver::interrupt::{self, Scratch};
use crate::driver::linker::archive::{self, Member};
use crate::driver::linker::{Line, Obstacle};
use crate::driver::tool::{self, Printed};

pub(super) struct StandIns<'a> {
    pub scratch: &'a Scratch,
    names: Vec<StandIn>,
}

struct StandIn {
    path: String,
    original: String,
}

impl<'a> StandIns<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, names: Vec::new() }
    }

    /// An archive of some members of another.
    pub fn archive<'m>(
        &mut self,
        original: &str,
        members: impl Iterator<Item = &'m Member>,
    ) -> Result<String, Obstacle> {
        let copy = archive::write(original, members.map(|it| (&*it.name, &*it.bytes)), self.scratch)?;
        Ok(self.add(copy, original))
    }

    /// The arguments that link these members, in this order.
    pub fn whole_archive<'m>(
        &mut self,
        original: &str,
        members: impl Iterator<Item = &'m Member>,
    ) -> Result<[String; 4], Obstacle> {
        Ok(["--push-state", "--whole-archive", &self.archive(original, members)?, "--pop-state"]
            .map(str::to_owned))
    }

    /// The same file, by another name.
    pub fn respelled(&mut self, path: &str) -> String {
        self.add(if path.starts_with('/') { format!("/./.{path}") } else { format!("././{path}") }, path)
    }

    pub fn add(&mut self, path: String, original: &str) -> String {
        self.names.push(StandIn { path: path.clone(), original: original.to_owned() });
        path
    }

    /// Puts the user's names into what the linker has printed, and into the reports that it has written.
    pub fn restore_names(&self, line: &Line, printed: Printed) -> Result<Printed, Obstacle> {
        let restore = |text: Vec<u8>| {
            let names = self.names.iter();
            names.fold(text, |text, it| tool::replace(&text, it.path.as_bytes(), it.original.as_bytes()))
        };
        let removed_sections = line.args.iter().filter_map(|arg| arg.split_once("-print-gc-sections="));
        for file in line.values_of("Map").chain(removed_sections.map(|(_, file)| file)) {
            if fs::symlink_metadata(file).is_ok_and(|file| file.is_file()) {
                let _postponed = interrupt::postpone();
                let rewritten = fs::read(file).and_then(|text| fs::write(file, restore(text)));
                rewritten.map_err(|error| Obstacle::file(file, error))?;
            }
        }
        Ok(Printed { output: restore(printed.output), messages: restore(printed.messages) })
    }
}
