//! All that is decided before a job runs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use itertools::Itertools;

use super::command_line::CommandLine;
use super::error::BuildError;
use super::graph::{Graph, Tools};
use super::input::{Input, Ir, Language};
use super::output::{Emit, Output, name_outputs};
use super::syntax::Syntax;
use super::toolchain::{Target, TargetArg, Toolchain, Triple};
use crate::driver::files;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::Clang;

#[derive(Debug)]
pub struct Wanted {
    /// The inputs and clang's flags.
    pub words: Vec<OsString>,
    pub output: Option<PathBuf>,
    pub emits: Vec<Emit>,
    pub targets: Vec<Target>,
    pub target_args: Vec<TargetArg>,
    pub compiler: Option<OsString>,
}

pub struct Plan {
    pub toolchains: Vec<Toolchain>,
    pub outputs: Vec<Output>,
    pub graph: Graph,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{triple} does not support `-fsanitize={}`, so it is built without", names.join(","))]
    Unsupported { triple: Triple, names: Vec<String> },
    #[error("{} is not used, since only an executable takes objects and libraries", .0.display())]
    UnusedInput(PathBuf),
}

impl Plan {
    /// Asks the tools about themselves, and writes nothing.
    #[deny(unused_variables)]
    pub fn new(wanted: Wanted) -> Result<Self, BuildError> {
        // No `..` here. An option changes a result only through the jobs, all of which their keys cover.
        let Wanted { words, output, emits, targets, target_args, compiler } = wanted;
        let syntax = Syntax::learn(compiler.as_deref(), &words);
        let line = CommandLine::parse(words, &syntax)?;
        if line.inputs().all(|input| input.language == Language::Foreign) {
            return Err(BuildError::NothingToBuild);
        }
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        let clang = Clang::find(compiler.as_deref(), &scratch)?;
        let llvm_link = clang.companion("llvm-link", &scratch)?;

        let mut toolchains = Toolchain::select(&clang, &line, &targets, &target_args, &scratch)?;
        let mut warnings = Vec::new();
        for toolchain in &mut toolchains {
            let names = toolchain.drop_unsupported_sanitizers(&clang, &scratch);
            if !names.is_empty() {
                warnings.push(Warning::Unsupported { triple: toolchain.triple.clone(), names });
            }
        }

        let mut ir = BTreeMap::new();
        for input in toolchains.iter().flat_map(|toolchain| toolchain.line.inputs()).sorted().dedup() {
            let contents =
                examine(input).map_err(|error| BuildError::Read { path: input.path.clone(), error })?;
            ir.extend(contents.map(|contents| (input.path.clone(), Arc::new(contents))));
            if input.language == Language::Foreign && !emits.contains(&Emit::Exe) {
                warnings.push(Warning::UnusedInput(input.path.clone()));
            }
        }

        let outputs = name_outputs(output.as_deref(), &emits, &toolchains);
        let tools = Tools { clang, llvm_link: llvm_link.into() };
        let graph = Graph::new(&tools, &toolchains, &ir, &outputs);
        Ok(Self { toolchains, outputs, graph, warnings })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.toolchains.iter().flat_map(|toolchain| toolchain.line.inputs())
    }
}

/// Reads an input in IR. Of another, it only checks that tools can read it, and more than once.
fn examine(input: &Input) -> io::Result<Option<Ir>> {
    match input.language {
        Language::Ir => files::read(Some(&input.path)).map(Ir).map(Some),
        Language::Source(_) | Language::Preprocessed(_) if let Some(other) = input.mistaken_for() => {
            Err(io::Error::other(format!(
                "clang would take its name for a request to read flags from {other}; rename either file"
            )))
        }
        _ if fs::metadata(&input.path)?.is_file() => Ok(None),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
