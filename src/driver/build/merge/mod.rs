//! Decides which sources become one module, and what the passes may assume of it.
//!
//! The program must do what it does when each source is an object of its own. A source that would mean
//! something else beside the others is therefore kept apart, and compiled as clang would compile it.

mod assembly;
mod constructors;
mod hazard;
mod inlining;
mod outside;
mod references;
mod symbols;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use self::hazard::Hazard;
pub use self::outside::Openness;
use self::outside::Outside;
use self::symbols::{Name, Names, Symbols};
use super::error::JobError;
use super::execute::Executor;
use super::job::{Link, Operands, ToolCall};
use crate::driver::llvm::Clang;
use crate::driver::specialize::SpecializeError;
use crate::driver::tool::{self, Printed};

/// The job `link-ir`.
pub struct Merge {
    pub clang: Clang,
    pub sources: Vec<Source>,
    /// Of all the sources.
    pub llvm_link: ToolCall,
    /// Makes the object of a source that is kept apart.
    pub generate: ToolCall,
    pub outputs: Outputs,
}

pub struct Source {
    pub path: PathBuf,
    /// The name of its temporary files, which tells the user what a tool's message is about.
    pub stem: String,
}

/// What becomes of the module.
pub enum Outputs {
    /// Only an executable, so that the linker knows every use of its symbols.
    Program(Link),
    ProgramAndMore(Link),
    Object {
        is_pic: bool,
    },
    /// IR or assembly, which can hold only one module.
    Text {
        is_pic: bool,
    },
}

/// What the program is made of.
pub struct Composition {
    /// One for each source.
    pub parts: Vec<Part>,
    /// The definitions of the module that something outside it uses, as far as that is known.
    pub exports: Vec<String>,
    /// Why there may be more of those.
    pub openness: Option<Openness>,
    /// Whether a program may override the symbols that the module exports.
    pub is_preemptible: bool,
    /// What the sources refer to, and a library may define.
    imports: Names,
}

pub enum Part {
    /// The module's object takes the place of this source.
    Host,
    Merged,
    Apart {
        name: String,
        object: Vec<u8>,
    },
}

pub struct Merged {
    /// The output is the module.
    pub printed: Printed,
    pub is_reused: bool,
    pub composition: Composition,
}

impl Merge {
    /// `modules` has the text of each source.
    pub fn run(&self, modules: &[&[u8]], executor: &Executor<'_>) -> Result<Merged, JobError> {
        let read = |(source, text): (&Source, &&[u8])| {
            let name = format!("<the IR of {}>", source.path.display());
            Symbols::of_module(text, executor.threads).map_err(|error| SpecializeError::Input { name, error })
        };
        let symbols: Vec<_> = self.sources.iter().zip(modules).map(read).try_collect()?;
        let outside = Outside::ask(self, modules, &symbols, executor)?;
        let mut refused = BTreeMap::new();
        let (apart, (mut printed, is_reused)) = loop {
            let apart = hazard::find(&symbols, &outside, &refused);
            match self.link_modules(modules, &symbols, &apart, executor) {
                Ok(linked) => break (apart, linked),
                Err(error) => refused.extend([self.blame(&error, &apart).ok_or(error)?]),
            }
        };
        let host = (0..modules.len()).find(|source| !apart.contains_key(source));
        let mut parts = Vec::new();
        for (position, source) in self.sources.iter().enumerate() {
            parts.push(match apart.get(&position) {
                Some(hazard) => {
                    self.build_apart(source, modules[position], hazard, &mut printed, executor)?
                }
                None if host == Some(position) => Part::Host,
                None => Part::Merged,
            });
        }
        Ok(Merged { printed, is_reused, composition: Composition::new(parts, &symbols, outside) })
    }

    fn link_modules(
        &self,
        modules: &[&[u8]],
        symbols: &[Symbols],
        apart: &BTreeMap<usize, Hazard>,
        executor: &Executor<'_>,
    ) -> Result<(Printed, bool), JobError> {
        let merged = (0..modules.len()).filter(|source| !apart.contains_key(source)).collect_vec();
        if merged.is_empty() {
            let lines = modules[0].split_inclusive(|&byte| byte == b'\n');
            let output = lines.filter(|line| line.starts_with(b"target ")).flatten().copied().collect();
            return Ok((Printed { output, messages: Vec::new() }, false));
        }
        let defined: Names =
            merged.iter().flat_map(|&source| symbols[source].definitions.keys()).cloned().collect();
        let prepare = |&source: &usize| {
            keep_coverage_names(&constructors::pin(modules[source], &symbols[source].constructors, &defined))
        };
        let texts = merged.iter().map(prepare).collect_vec();
        let names = merged.iter().map(|&source| self.sources[source].module_name()).collect();
        let call = ToolCall { operands: Operands::Modules(names), ..self.llvm_link.clone() };
        executor.reuse_or_call(&call, &texts.iter().map(|text| &**text).collect_vec())
    }

    /// The module that `llvm-link` has refused for its flags, such as the size of `wchar_t`.
    fn blame(&self, error: &JobError, apart: &BTreeMap<usize, Hazard>) -> Option<(usize, Hazard)> {
        let JobError::Failed { messages, .. } = error else { return None };
        let messages = String::from_utf8_lossy(messages);
        let (_, conflict) = messages.split_once("error: linking module flags '")?;
        let is_named =
            |source: &Source| conflict.split([' ', '\'', ',']).any(|word| word == source.module_name());
        let source = self.sources.iter().rposition(is_named).filter(|source| !apart.contains_key(source))?;
        Some((source, Hazard::ModuleFlag(conflict.split('\'').next()?.to_owned())))
    }

    fn build_apart(
        &self,
        source: &Source,
        module: &[u8],
        hazard: &Hazard,
        printed: &mut Printed,
        executor: &Executor<'_>,
    ) -> Result<Part, JobError> {
        let path = source.path.display();
        let fate = match self.outputs {
            Outputs::Text { .. } => {
                return Err(JobError::NotOneModule {
                    source_path: path.to_string(),
                    hazard: hazard.to_string(),
                });
            }
            Outputs::ProgramAndMore(_) => "is built unspecialized, and only into the executable",
            Outputs::Program(_) | Outputs::Object { .. } => "is built unspecialized",
        };
        printed.messages.extend(format!("warning: {path} {fate}: {hazard}\n").into_bytes());
        let (Printed { output, messages }, _) = executor.reuse_or_call(&self.generate, &[module])?;
        printed.messages.extend(messages);
        Ok(Part::Apart { name: source.object_name(), object: output })
    }
}

/// Source coverage lists a source's unused functions in a local array that nothing refers to, and which
/// `llvm-link` would therefore drop. It joins those that are `appending`.
fn keep_coverage_names(text: &[u8]) -> Vec<u8> {
    tool::replace(text, b"\n@__llvm_coverage_names = internal ", b"\n@__llvm_coverage_names = appending ")
}

impl Source {
    pub fn module_name(&self) -> String {
        format!("{}.ll", self.stem)
    }

    fn object_name(&self) -> String {
        format!("{}.o", self.stem)
    }
}

impl Composition {
    fn new(parts: Vec<Part>, symbols: &[Symbols], outside: Outside) -> Self {
        let (mut merged, mut apart) = (Symbols::default(), Symbols::default());
        for (part, symbols) in parts.iter().zip(symbols) {
            if matches!(part, Part::Apart { .. }) { &mut apart } else { &mut merged }.absorb(symbols);
        }
        let is_used = |name| apart.has(name) || outside.is_known_to_see(name);
        let is_defined = |name| merged.definitions.contains_key(name) || apart.definitions.contains_key(name);
        let is_foreign = |&name: &_| !is_defined(name) && outside.may_draw_in(name);
        let exports = merged.definitions.iter().filter(|(name, _)| is_used(name));
        Self {
            parts,
            exports: exports.map(|(_, it)| String::from_utf8_lossy(&it.name_in_ir).into_owned()).collect(),
            is_preemptible: outside.is_library,
            imports: merged.imports.iter().filter(is_foreign).cloned().collect(),
            openness: outside.openness,
        }
    }

    pub fn has_part_apart(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Apart { .. }))
    }

    /// C that refers to the symbols to which the sources did, and the module's object no longer does. A
    /// reference brings in a member of an archive or a library, whose constructors still have to run.
    pub fn lost_references(&self, object: &[u8]) -> String {
        let Some(kept) = Symbols::of_object(object) else { return String::new() };
        let is_plain =
            |name: &&Name| name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
        let lost = self.imports.iter().filter(|name| !kept.has(name)).filter(is_plain);
        lost.map(|name| format!("__asm__(\".globl {}\");\n", name.escape_ascii())).collect()
    }
}
