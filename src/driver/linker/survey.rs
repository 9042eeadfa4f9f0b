//! The run of the linker that merges the IR and tells which files the link is made of.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use object::{Object, ObjectSymbol};

use super::archive::{self, Member};
use super::code::{Code, FatObjects};
use super::line::{Format, LinkerOption};
use super::obstacle::Obstacle;
use super::program::{Family, Linker};
use super::reports;
use super::trace::{self, Trace, Traced};
use crate::driver::interrupt::Scratch;
use crate::driver::tool::Printed;

#[derive(Debug)]
pub struct Survey {
    /// Every file that the linker read, spelled as it does.
    pub opened: IndexSet<String>,
    /// The archives from which it took a member.
    pub archives: IndexMap<String, Vec<Member>>,
    /// In the order of loading, which is that of sections and so of constructors.
    pub loaded: Vec<Loaded>,
    pub fat_objects: FatObjects,
    /// Of resolving the symbols and merging the modules.
    pub warnings: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Loaded {
    pub path: String,
    /// Its place in the archive, if `path` is one.
    pub member: Option<usize>,
    pub code: Code,
}

impl Survey {
    /// Writes the merged module to `module`. `None` if the linker loads nothing, as with `--version`.
    pub(super) fn take(linker: &Linker, module: &Path, scratch: &Scratch) -> Result<Option<Self>, Obstacle> {
        let printed = merge(linker, module, Vec::new(), scratch)?;
        let Trace { opened, loaded } = Trace::read(linker, &printed)?;
        if loaded.is_empty() {
            return Ok(None);
        }
        let paths = loaded.iter().filter(|it| it.member.is_some()).map(|it| &it.path).unique();
        let archives =
            paths.map(|path| archive::read(path).map(|members| (path.clone(), members))).try_collect()?;
        let (fat_objects, warnings) = (fat_objects(linker), trace::without_log(&printed.messages));
        let mut survey = Self { opened, archives, loaded: Vec::new(), fat_objects, warnings };
        let places = match (survey.places_by_name(&loaded, linker.family), linker.family) {
            (Some(places), _) => places,
            (None, Family::Lld) => survey.places_by_number(linker, module, scratch)?,
            (None, Family::Gnu) => return Err(Obstacle::OddName),
        };
        let blobs = blobs(linker, &loaded)?;
        for (Traced { path, .. }, member) in loaded.into_iter().zip(places) {
            let mut file = Loaded { path, member, code: Code::Other };
            if !blobs.contains(&file.path) {
                let code = Code::of(&survey.bytes_of(&file)?, fat_objects);
                file.code = code.map_err(|error| Obstacle::file(survey.name_of(&file), error))?;
                check_version(&survey.name_of(&file), file.code, linker)?;
            }
            survey.loaded.push(file);
        }
        Ok(Some(survey))
    }

    /// For each of `loaded`, its place in its archive. `None` if that is not clear.
    ///
    /// GNU ld cannot be asked which of several members with one name it took. They are counted off in order,
    /// which is right if it took them all; see [`Self::uncertain_members`].
    fn places_by_name(&self, loaded: &[Traced], family: Family) -> Option<Vec<Option<usize>>> {
        let members = self.archives.iter().flat_map(|(path, members)| {
            members.iter().enumerate().rev().map(move |(place, member)| ((path, &member.name), place))
        });
        let mut places = members.into_group_map();
        let places = loaded.iter().map(|Traced { path, member }| {
            let Some(name) = member else { return Some(None) };
            let places = places.get_mut(&(path, name))?;
            match places[..] {
                [only] => Some(Some(only)),
                _ => places.pop().filter(|_| family == Family::Gnu).map(Some),
            }
        });
        places.collect()
    }

    /// The loaded members for whose name, as GNU ld has traced it, the archive also has one that is not loaded.
    pub fn uncertain_members(&self) -> Vec<&Loaded> {
        let spare = self.archives.iter().flat_map(|(path, members)| {
            self.spare_among(path, members).map(move |member| (path, &member.name))
        });
        let spare: BTreeSet<_> = spare.collect();
        let has_twin = |file: &&Loaded| {
            file.member
                .is_some_and(|place| spare.contains(&(&file.path, &self.archives[&file.path][place].name)))
        };
        self.loaded.iter().filter(has_twin).collect()
    }

    /// The members of an archive that the linker has not taken.
    pub fn spare_members(&self, path: &str) -> Result<Vec<Member>, Obstacle> {
        match self.archives.get(path) {
            Some(members) => Ok(self.spare_among(path, members).cloned().collect()),
            None => archive::read(path),
        }
    }

    fn spare_among<'a>(
        &self,
        path: &str,
        members: &'a [Member],
    ) -> impl Iterator<Item = &'a Member> + use<'a> {
        let loaded = self.loaded.iter().filter(|file| file.path == path);
        let loaded: BTreeSet<_> = loaded.filter_map(|file| file.member).collect();
        members.iter().enumerate().filter(move |(place, _)| !loaded.contains(place)).map(|(_, member)| member)
    }

    /// Merges again, from copies of the archives whose members are named by their places.
    fn places_by_number(
        &self,
        linker: &Linker,
        module: &Path,
        scratch: &Scratch,
    ) -> Result<Vec<Option<usize>>, Obstacle> {
        let mut remaps = Vec::new();
        for (path, members) in &self.archives {
            let names = (0..members.len()).map(|place| place.to_string()).collect_vec();
            let numbered = names.iter().zip(members).map(|(name, member)| (&**name, &*member.bytes));
            remaps.push(super::remap(path, &archive::write(path, numbered, scratch)?));
        }
        // The trace still has the paths of the originals.
        let loaded = Trace::read(linker, &merge(linker, module, remaps, scratch)?)?.loaded;
        let places = loaded.into_iter().map(|Traced { path, member }| {
            let Some(name) = member else { return Some(None) };
            let count = self.archives.get(&path)?.len();
            name.parse().ok().filter(|&place| place < count).map(Some)
        });
        places.collect::<Option<_>>().ok_or(Obstacle::OddName)
    }

    pub fn bytes_of(&self, Loaded { path, member, .. }: &Loaded) -> Result<Vec<u8>, Obstacle> {
        match member {
            Some(place) => Ok(self.archives[path][*place].bytes.clone()),
            None => fs::read(path).map_err(|error| Obstacle::file(path, error)),
        }
    }

    pub fn name_of(&self, Loaded { path, member, .. }: &Loaded) -> String {
        member.map_or_else(|| path.clone(), |place| format!("{path}({})", self.archives[path][place].name))
    }

    /// Some of the symbols that the native objects and members define.
    pub(super) fn native_definitions(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Obstacle> {
        let mut names = Vec::new();
        for file in self.loaded.iter().filter(|file| file.code == Code::Native) {
            let bytes = self.bytes_of(file)?;
            let object =
                object::File::parse(&*bytes).map_err(|error| Obstacle::file(self.name_of(file), error))?;
            let defined = object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
            names.extend(
                defined
                    .filter_map(|symbol| symbol.name().ok())
                    .filter(|name| is_wanted(name))
                    .map(str::to_owned),
            );
        }
        Ok(names)
    }

    /// The archives that the linker searched, whether or not it took a member.
    pub fn searched_archives(&self) -> impl Iterator<Item = &String> {
        let is_blob = |path: &String| self.loaded.iter().any(|it| it.member.is_none() && it.path == *path);
        self.opened.iter().filter(move |path| archive::is_archive(path) && !is_blob(path))
    }
}

/// The files that the link takes as data.
fn blobs(linker: &Linker, loaded: &[Traced]) -> Result<BTreeSet<String>, Obstacle> {
    let in_format = |wanted| {
        let args = linker.line.with_formats().filter(move |&(_, format)| format == wanted);
        args.map(|(arg, _)| arg.to_owned()).filter(|arg| loaded.iter().any(|file| file.path == *arg))
    };
    let blobs: BTreeSet<_> = in_format(Format::Binary).collect();
    if blobs.is_empty() {
        return Ok(blobs);
    }
    match in_format(Format::Detected).find(|arg| blobs.contains(arg)) {
        Some(both) => Err(Obstacle::file(both, "it is linked both as data and as code; give one use a copy")),
        None => Ok(blobs),
    }
}

fn fat_objects(linker: &Linker) -> FatObjects {
    let last = linker.line.args.iter().rfind(|arg| arg.starts_with('-') && arg.ends_with("-fat-lto-objects"));
    let takes_ir = match linker.family {
        Family::Lld => last.is_some_and(|arg| !arg.contains("-no-")),
        Family::Gnu => linker.line.has("plugin"),
    };
    if takes_ir { FatObjects::Ir } else { FatObjects::Native }
}

/// LLVM reads older bitcode, but promises nothing for newer.
fn check_version(file: &str, code: Code, linker: &Linker) -> Result<(), Obstacle> {
    let Code::Ir(ir) = code else { return Ok(()) };
    match ir.producer.filter(|&producer| producer > linker.version) {
        Some(producer) => {
            Err(Obstacle::NewerObject { file: file.to_owned(), producer, linker: linker.version })
        }
        None => Ok(()),
    }
}

/// For a run that failed, and so may not have traced the file that stopped it.
fn check_versions(opened: &IndexSet<String>, linker: &Linker) -> Result<(), Obstacle> {
    let check = |name: &str, bytes: &[u8]| {
        check_version(name, Code::of(bytes, fat_objects(linker)).unwrap_or(Code::Other), linker)
    };
    opened.iter().try_for_each(|path| match archive::is_archive(path) {
        true => (archive::read(path).iter().flatten())
            .try_for_each(|member| check(&format!("{path}({})", member.name), &member.bytes)),
        false => check(path, &fs::read(path).unwrap_or_default()),
    })
}

pub(super) fn merge(
    linker: &Linker,
    module: &Path,
    remaps: Vec<String>,
    scratch: &Scratch,
) -> Result<Printed, Obstacle> {
    // The user's own passes, cache, build farm and reports belong to the run that makes the output.
    let passes = ["load-pass-plugin", "lto-newpm-passes", "thinlto-cache-dir", "thinlto-distributor"]
        .map(LinkerOption::Valued);
    let later = [reports::ON_INPUTS, reports::ON_OUTPUT, &[reports::DEPENDENCY_FILE], &passes].concat();
    let mut args = linker.line.without(&later).args;
    let stop: &[&str] = match linker.family {
        // Each partition would write its part of the module over that of the last.
        // So would each module of ThinLTO, and no name has a line break.
        // What is made of the module is verified later.
        Family::Lld => &[
            "--lto-O0",
            "--lto-emit-llvm",
            "--lto-partitions=1",
            "--thinlto-single-module=\n",
            "--disable-verify",
        ],
        // Dead code leaves its declarations behind, and for those GNU ld keeps an `--as-needed` library.
        Family::Gnu if linker.line.has("plugin") => {
            &["-plugin-opt=emit-llvm", "-plugin-opt=-compute-dead=false"]
        }
        Family::Gnu => &[],
    };
    args.extend(remaps);
    args.extend([stop, &Trace::options(linker.family), &["-o"]].concat().into_iter().map(str::to_owned));
    args.push(super::word_of(module)?);
    match linker.line.run(&args, scratch) {
        Err(Obstacle::Step { command, printed }) => {
            check_versions(&trace::opened_in(linker.family, &printed), linker)?;
            let messages = trace::without_log(&printed.messages);
            Err(Obstacle::Step { command, printed: Printed { output: Vec::new(), messages } })
        }
        result => result,
    }
}
