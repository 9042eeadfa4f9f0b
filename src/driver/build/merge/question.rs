//! Asks the linker about the final link, with each source in it as an object for link-time optimization.

use std::path::Path;

use itertools::Itertools;

use super::super::execute::Executor;
use super::super::job::{Destination, Link, Operands, ToolCall};
use super::Merge;
use super::environment::Openness;
use super::hazard::Neighbour;
use super::symbols::{Name, Names, Strength, Symbols};
use crate::driver::interrupt::Scratch;
use crate::driver::linker::{
    self, Answer, Binding, Code, Family, Jobs, Linker, Obstacle, Resolution, archive,
};
use crate::driver::tool::Invocation;

pub(super) struct Question<'a> {
    pub merge: &'a Merge,
    pub modules: &'a [&'a [u8]],
    pub symbols: &'a [Symbols],
    pub executor: &'a Executor<'a>,
}

pub(super) struct Listed {
    command: Invocation,
    pub jobs: Jobs,
    /// Of the sources' objects.
    paths: Vec<String>,
}

/// The linker's answer.
pub(super) struct Visibility {
    pub resolution: Resolution,
    /// The symbols of code that the linker has not weighed, but that may yet become part of the program.
    unweighed: Names,
    /// For each member and `--as-needed` library that is linked only if something refers to it, what it defines.
    pub on_demand: Vec<Names>,
}

impl Visibility {
    pub fn hides(&self, name: &Name) -> bool {
        self.resolution.binding_of(name) == Binding::Local && !self.unweighed.contains(name)
    }
}

impl Question<'_> {
    pub fn list_jobs(&self, link: &Link, scratch: &Scratch) -> Result<Listed, Obstacle> {
        let names = self.merge.sources.iter().map(|source| source.object_name()).collect_vec();
        // Clang lists no job for an input that does not exist.
        let paths = names.iter().map(|name| linker::write(scratch, name, &[])).try_collect()?;
        let command =
            link.call(names.into_iter().map(|name| vec![name])).invocation(scratch.path()).arg("-flto");
        Ok(Listed { jobs: Jobs::list(&command, scratch)?, command, paths })
    }

    /// Also gives the order in which the linker loads the sources and the rest.
    pub fn put(&self, listed: Listed, scratch: &Scratch) -> Result<(Visibility, Vec<Neighbour>), Openness> {
        let (Listed { command, jobs, paths }, clang) = (listed, &self.merge.clang);
        let linker = Linker::identify(jobs.link.clone(), clang, scratch)?;
        if linker.family != Family::Lld && !linker.is_default() {
            return Err(Openness::ChosenLinker(linker.line.program));
        }
        // lld may answer in its place.
        let gnu_line = (linker.family == Family::Gnu).then(|| linker.line.clone());
        self.write_bitcode(scratch)?;
        let mut answer = linker::ask(linker, &command, jobs, clang, scratch)?.ok_or(Obstacle::NoIr)?;
        let resolution = answer.take_resolution(clang, scratch)?;
        let mut visibility = Visibility { resolution, unweighed: Names::new(), on_demand: Vec::new() };
        let mut order = read_loaded(&answer, &paths, &mut visibility.on_demand, scratch)?;
        // Where a weak definition has lost, LLVM keeps an internal copy for its alias, which may take its name.
        let definitions =
            self.symbols.iter().filter(|source| source.has_alias).flat_map(|source| &source.definitions);
        visibility.unweighed.extend(
            definitions.filter(|(_, it)| it.strength == Strength::Weak).map(|(name, _)| name.clone()),
        );
        // LLVM's passes add calls, such as `puts` for `printf`, and so any member may yet be drawn in.
        for (path, spare) in spare_members(&answer)? {
            visibility.unweighed.extend(self.shared_with(&spare));
            if gnu_line.is_some() {
                let archive = Neighbour::Archive { name: path.clone(), spare };
                if let Some(place) = first_source_after(path, &order, &answer, &paths) {
                    order.insert(place, archive);
                }
            }
        }
        if let Some(line) = gnu_line.filter(|line| !line.makes_library()) {
            let libraries = linker::indirect_libraries(&line, &answer.survey, scratch)?;
            for symbols in libraries.iter().filter_map(|library| Symbols::of_object(library)) {
                visibility.unweighed.extend(self.shared_with(&symbols));
            }
        }
        Ok((visibility, order))
    }

    fn write_bitcode(&self, scratch: &Scratch) -> Result<(), Obstacle> {
        let call = ToolCall {
            tool: self.merge.clang.companion("llvm-as", scratch)?.into(),
            flags: Vec::new(),
            operands: Operands::Modules(vec!["module.ll".to_owned()]),
            destination: Destination::StandardOutput,
        };
        for (source, &module) in self.merge.sources.iter().zip(self.modules) {
            let assembled = self.executor.reuse_or_call(&call, &[&without_bodies(module)]);
            let bitcode = assembled.map_err(|error| Obstacle::file(source.path.display(), error))?.product;
            linker::write(scratch, &source.object_name(), &bitcode)?;
        }
        Ok(())
    }

    /// The symbols that the sources define and that other code has too.
    fn shared_with(&self, other: &Symbols) -> impl Iterator<Item = Name> {
        self.symbols
            .iter()
            .flat_map(|source| source.definitions.keys())
            .filter(|name| other.has(name))
            .cloned()
    }
}

/// The linker reads only the symbols, and merges these sooner. Needs the text as clang prints it.
fn without_bodies(module: &[u8]) -> Vec<u8> {
    // With a summary, the linker would drop what is dead, and so not say how it has resolved that.
    let mut lines = module.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"^"));
    // A block whose address is taken must stay.
    if memchr::memmem::find(module, b"blockaddress(").is_some() {
        return lines.flatten().copied().collect();
    }
    let mut text = Vec::new();
    while let Some(line) = lines.next() {
        text.extend(line);
        if line.starts_with(b"define ") && lines.any(|line| line.starts_with(b"}")) {
            text.extend(b"  unreachable\n}\n");
        }
    }
    text
}

/// `paths` are those of the sources' objects.
fn read_loaded(
    Answer { survey, linker, .. }: &Answer,
    paths: &[String],
    on_demand: &mut Vec<Names>,
    scratch: &Scratch,
) -> Result<Vec<Neighbour>, Openness> {
    let (mut order, drops_libraries) = (Vec::new(), linker.line.has_own_as_needed());
    for file in &survey.loaded {
        let name = survey.name_of(file);
        let symbols = || survey.bytes_of(file).map(|bytes| Symbols::of_object(&bytes).unwrap_or_default());
        match (file.code, paths.iter().position(|path| *path == file.path)) {
            (Code::Ir(_), Some(source)) => order.push(Neighbour::Source(source)),
            // The linker does not count the uses in one module as uses from outside another.
            (Code::Ir(_), None) => return Err(Openness::ForeignIr(name)),
            (Code::Native, _) => {
                let symbols = symbols()?;
                on_demand.extend(file.member.map(|_| symbols.definitions.keys().cloned().collect()));
                let is_temporary = Path::new(&name).starts_with(scratch.path());
                let name = if is_temporary { archive::file_name(&name).to_owned() } else { name };
                order.push(Neighbour::Object { name, symbols });
            }
            (Code::SharedLibrary, _) if drops_libraries => {
                on_demand.push(symbols()?.definitions.into_keys().collect())
            }
            (Code::SharedLibrary | Code::Other, _) => {}
        }
    }
    // After `--start-lib` or `-b binary`, a source is not simply an object.
    match order.iter().filter(|it| matches!(it, Neighbour::Source(_))).count() == paths.len() {
        true => Ok(order),
        false => Err(Obstacle::NoIr.into()),
    }
}

/// For each archive, the symbols of the members that the linker has not taken.
fn spare_members(Answer { survey, .. }: &Answer) -> Result<Vec<(&String, Symbols)>, Obstacle> {
    let mut archives = Vec::new();
    for path in survey.searched_archives() {
        let mut spare = Symbols::default();
        for member in survey.spare_members(path)? {
            spare.absorb(&Symbols::of_object(&member.bytes).unwrap_or_default());
        }
        archives.push((path, spare));
    }
    Ok(archives)
}

/// The place in `order` of the first source that the linker has opened after this file.
fn first_source_after(file: &str, order: &[Neighbour], answer: &Answer, paths: &[String]) -> Option<usize> {
    let turn_of = |path: &str| answer.survey.opened.get_index_of(path);
    order.iter().position(|it| matches!(*it, Neighbour::Source(at) if turn_of(&paths[at]) > turn_of(file)))
}
