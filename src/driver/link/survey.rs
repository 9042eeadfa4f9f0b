//! The first run of lld, which merges the IR and tells which files the link is made of.

use std::fs;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::archive::{self, Member};
use super::code::{Code, FatObjects, Ir};
use super::linker::{self, Linker};
use super::obstacle::Obstacle;
use super::trace::{Trace, logged_file, opened_in};
use crate::driver::interrupt::Scratch;

#[derive(Debug)]
pub(super) struct Survey {
    /// Every file that lld read, spelled as lld does.
    pub opened: IndexSet<String>,
    /// The archives from which it took a member.
    pub archives: IndexMap<String, Vec<Member>>,
    /// In the order of loading, which is that of sections and so of constructors.
    pub loaded: Vec<Loaded>,
    pub fat_objects: FatObjects,
}

#[derive(Debug)]
pub(super) struct Loaded {
    pub path: String,
    /// Its place in the archive, if `path` is one.
    pub member: Option<usize>,
    pub code: Code,
}

impl Survey {
    /// Writes the merged module to `module`. `None` if lld loads nothing, as with `--version`.
    pub fn take(linker: &Linker, module: &Path, scratch: &Scratch) -> Result<Option<Self>, Obstacle> {
        let trace = merge(linker, module, [], scratch)?;
        if trace.loaded.is_empty() {
            return Ok(None);
        }
        let paths = trace.loaded.iter().filter(|(_, member)| member.is_some()).map(|(path, _)| path).unique();
        let archives =
            paths.map(|path| archive::read(path).map(|members| (path.clone(), members))).try_collect()?;
        let mut survey =
            Self { opened: trace.opened, archives, loaded: Vec::new(), fat_objects: fat_objects(linker) };
        let places = match survey.places_by_name(&trace.loaded) {
            Some(places) => places,
            None => survey.places_by_number(linker, module, scratch)?,
        };
        survey.loaded = places.into_iter().map(|(path, member)| survey.load(path, member)).try_collect()?;
        survey.check(linker)?;
        Ok(Some(survey))
    }

    /// `None` if a name fits several members.
    fn places_by_name(&self, loaded: &[(String, Option<String>)]) -> Option<Vec<(String, Option<usize>)>> {
        let members = self.archives.iter().flat_map(|(path, members)| {
            members.iter().enumerate().map(move |(place, member)| ((path, &member.name), place))
        });
        let places = members.into_group_map();
        let place_of = |path, name| places.get(&(path, name))?.iter().copied().exactly_one().ok();
        let places = loaded.iter().map(|(path, name)| match name {
            Some(name) => Some((path.clone(), Some(place_of(path, name)?))),
            None => Some((path.clone(), None)),
        });
        places.collect()
    }

    /// Merges again, from copies of the archives whose members are named by their places.
    fn places_by_number(
        &self,
        linker: &Linker,
        module: &Path,
        scratch: &Scratch,
    ) -> Result<Vec<(String, Option<usize>)>, Obstacle> {
        let mut remaps = Vec::new();
        for (path, members) in &self.archives {
            let names = (0..members.len()).map(|place| place.to_string()).collect_vec();
            let numbered = names.iter().zip(members).map(|(name, member)| (&**name, &*member.bytes));
            remaps.push(linker::remap(path, &archive::write(path, numbered, scratch)?));
        }
        // The trace still has the paths of the originals.
        let places =
            merge(linker, module, remaps, scratch)?.loaded.into_iter().map(|(path, name)| match name {
                Some(name) => {
                    let count = self.archives.get(&path)?.len();
                    Some((path, Some(name.parse().ok().filter(|&place| place < count)?)))
                }
                None => Some((path, None)),
            });
        places.collect::<Option<_>>().ok_or(Obstacle::OddName)
    }

    fn load(&self, path: String, member: Option<usize>) -> Result<Loaded, Obstacle> {
        let code = match member {
            Some(place) => Code::of(&self.archives[&path][place].bytes, self.fat_objects),
            None => {
                Code::of(&fs::read(&path).map_err(|error| Obstacle::file(&path, error))?, self.fat_objects)
            }
        };
        Ok(Loaded { code: code.map_err(|error| Obstacle::file(&path, error))?, path, member })
    }

    fn name_of(&self, Loaded { path, member, .. }: &Loaded) -> String {
        member.map_or_else(|| path.clone(), |place| format!("{path}({})", self.archives[path][place].name))
    }

    /// Whether the merged module is all of the IR, and the second run can match the first.
    fn check(&self, linker: &Linker) -> Result<(), Obstacle> {
        let excludes_archives = linker.has("exclude-libs");
        let mut has_ir = false;
        for loaded in &self.loaded {
            if loaded.code == Code::Other && loaded.member.is_some() {
                return Err(Obstacle::file(self.name_of(loaded), "it is neither IR nor an ELF object"));
            }
            let Code::Ir(ir) = loaded.code else { continue };
            has_ir = true;
            check_version(&self.name_of(loaded), ir, linker)?;
            if ir.is_thin {
                return Err(Obstacle::Thin(self.name_of(loaded)));
            }
            if excludes_archives && loaded.member.is_some() {
                return Err(Obstacle::ExcludedIr(self.name_of(loaded)));
            }
        }
        if !has_ir {
            return Err(Obstacle::NoIr);
        }
        self.check_scripts()
    }

    /// A pattern for the sections of an archive must also match a copy in another folder.
    fn check_scripts(&self) -> Result<(), Obstacle> {
        let loaded: IndexSet<_> = self.loaded.iter().map(|loaded| &loaded.path).collect();
        for script in self.opened.iter().filter(|path| !loaded.contains(path) && !archive::is_archive(path)) {
            let Some(text) = fs::read_to_string(script).ok().filter(|text| text.contains("SECTIONS")) else {
                continue;
            };
            for name in self.archives.keys().map(|path| archive::file_name(path)) {
                let mut before = text.match_indices(name).map(|(start, _)| &text[..start]);
                if before.any(|before| !before.ends_with('*') && !before.ends_with("*/")) {
                    return Err(Obstacle::ScriptNamesArchive {
                        script: script.clone(),
                        archive: name.to_owned(),
                    });
                }
            }
        }
        Ok(())
    }
}

fn fat_objects(linker: &Linker) -> FatObjects {
    match linker.args.iter().rfind(|arg| arg.starts_with('-') && arg.ends_with("-fat-lto-objects")) {
        Some(arg) if !arg.contains("-no-") => FatObjects::Ir,
        _ => FatObjects::Native,
    }
}

/// LLVM reads older bitcode, but promises nothing for newer.
fn check_version(file: &str, ir: Ir, linker: &Linker) -> Result<(), Obstacle> {
    match ir.producer.filter(|&producer| producer > linker.version) {
        Some(producer) => Err(Obstacle::NewerObject { file: file.to_owned(), producer, lld: linker.version }),
        None => Ok(()),
    }
}

/// For a run that failed, and so may not have traced the file that stopped it.
fn check_versions(opened: &IndexSet<String>, linker: &Linker) -> Result<(), Obstacle> {
    let check = |name: &str, bytes: &[u8]| match Code::of(bytes, fat_objects(linker)) {
        Ok(Code::Ir(ir)) => check_version(name, ir, linker),
        _ => Ok(()),
    };
    opened.iter().try_for_each(|path| match archive::is_archive(path) {
        true => (archive::read(path).iter().flatten())
            .try_for_each(|member| check(&format!("{path}({})", member.name), &member.bytes)),
        false => check(path, &fs::read(path).unwrap_or_default()),
    })
}

fn merge(
    linker: &Linker,
    module: &Path,
    remaps: impl IntoIterator<Item = String>,
    scratch: &Scratch,
) -> Result<Trace, Obstacle> {
    // The user's own passes run once, in the second run.
    let mut args = linker.args_without(&["load-pass-plugin", "lto-newpm-passes"]);
    args.extend(remaps);
    // Each partition would write its part of the module over that of the last.
    let flags = ["--lto-O0", "--lto-emit-llvm", "--lto-partitions=1", "--trace", "--verbose", "-o"];
    args.extend(flags.map(str::to_owned));
    args.push(super::word_of(module)?);
    match linker.run(&args, scratch) {
        Ok(printed) => Trace::read(&printed),
        Err(Obstacle::Step { command, messages }) => {
            check_versions(&opened_in(&messages), linker)?;
            let messages = String::from_utf8_lossy(&messages);
            let errors = messages.split_inclusive('\n').filter(|line| logged_file(line.trim_end()).is_none());
            Err(Obstacle::Step { command, messages: errors.collect::<String>().into() })
        }
        Err(other) => Err(other),
    }
}
