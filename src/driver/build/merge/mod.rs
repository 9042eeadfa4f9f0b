//! Decides which sources become one module, and what the passes may assume of it.
//!
//! The program must do what it does when each source is an object of its own. A source that would mean
//! something else beside the others is therefore kept apart, and compiled as clang would compile it.

mod assembly;
mod constructors;
mod environment;
mod hazard;
mod inlining;
mod neighbours;
mod question;
mod references;
mod retained;
mod symbols;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use self::environment::Environment;
pub use self::environment::Openness;
use self::hazard::Hazard;
use self::question::Question;
use self::retained::{MergedSource, Retained};
use self::symbols::{Names, Symbols};
use super::error::JobError;
use super::execute::{Executor, ToolRun};
use super::job::{Link, Operands, ToolCall};
use crate::driver::llvm::Clang;
use crate::driver::specialize::SpecializeError;
use crate::driver::tool;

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
    pub retained: Retained,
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
    /// Its product is the module.
    pub run: ToolRun,
    pub composition: Box<Composition>,
}

impl Merge {
    /// `modules` has the text of each source.
    pub fn run(&self, modules: &[&[u8]], executor: &Executor<'_>) -> Result<Merged, JobError> {
        let read = |(source, text): (&Source, &&[u8])| {
            let name = format!("<the IR of {}>", source.path.display());
            Symbols::of_module(text, executor.threads).map_err(|error| SpecializeError::Input { name, error })
        };
        let symbols: Vec<_> = self.sources.iter().zip(modules).map(read).try_collect()?;
        let environment =
            Environment::learn(&Question { merge: self, modules, symbols: &symbols, executor })?;
        let mut refused = BTreeMap::new();
        let (apart, mut run) = loop {
            let apart = hazard::find(&self.sources, &symbols, &environment, &refused);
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
                    self.build_apart(source, modules[position], hazard, &mut run.messages, executor)?
                }
                None if host == Some(position) => Part::Host,
                None => Part::Merged,
            });
        }
        Ok(Merged { run, composition: self.compose(parts, modules, &symbols, environment).into() })
    }

    fn compose(
        &self,
        parts: Vec<Part>,
        modules: &[&[u8]],
        symbols: &[Symbols],
        environment: Environment,
    ) -> Composition {
        let (mut merged, mut apart) = (Symbols::default(), Symbols::default());
        for (part, symbols) in parts.iter().zip(symbols) {
            if part.is_apart() { &mut apart } else { &mut merged }.absorb(symbols);
        }
        let exports = merged
            .definitions
            .iter()
            .filter(|(name, it)| apart.has(name) || environment.is_known_to_see(name, it));
        let exports = exports.map(|(_, it)| String::from_utf8_lossy(&it.name_in_ir).into_owned()).collect();
        let is_foreign = |&name: &_| [&merged, &apart].iter().all(|it| !it.definitions.contains_key(name));
        let sources = parts.iter().positions(|part| !part.is_apart()).map(|source| MergedSource {
            module: modules[source].to_vec(),
            imports: symbols[source].imports.iter().filter(is_foreign).cloned().collect(),
        });
        let Environment { openness, is_preemptible, visibility, .. } = environment;
        let on_demand = visibility.map(|visibility| visibility.on_demand);
        let retained = Retained { generate: self.generate.clone(), sources: sources.collect(), on_demand };
        Composition { parts, exports, openness, is_preemptible, retained }
    }

    fn link_modules(
        &self,
        modules: &[&[u8]],
        symbols: &[Symbols],
        apart: &BTreeMap<usize, Hazard>,
        executor: &Executor<'_>,
    ) -> Result<ToolRun, JobError> {
        let merged = (0..modules.len()).filter(|source| !apart.contains_key(source)).collect_vec();
        if merged.is_empty() {
            let lines = modules[0].split_inclusive(|&byte| byte == b'\n');
            let product = lines.filter(|line| line.starts_with(b"target ")).flatten().copied().collect();
            return Ok(ToolRun { product, ..ToolRun::default() });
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
        messages: &mut Vec<u8>,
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
        messages.extend(format!("warning: {path} {fate}: {hazard}\n").into_bytes());
        let run = executor.reuse_or_call(&self.generate, &[module])?;
        messages.extend(run.messages);
        Ok(Part::Apart { name: source.object_name(), object: run.product })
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

impl Part {
    fn is_apart(&self) -> bool {
        matches!(self, Self::Apart { .. })
    }
}

impl Composition {
    pub fn has_part_apart(&self) -> bool {
        self.parts.iter().any(Part::is_apart)
    }
}
