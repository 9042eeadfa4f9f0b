//! The ways to build a program of the suite.

use std::path::PathBuf;
use std::process::Command;

use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize};

use super::compile::{Compilation, Mode};
use super::program::{FOLDER, Program, Sources};
use crate::reuse;
use crate::section::Bench;
use crate::tool::{self, Result};

pub const PROFDATA: &str = "llvm-profdata-22";

/// The argument with which a driver makes its training run.
const TRAIN: &str = "train";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Build {
    /// The baseline.
    Lto,
    Fnspec,
    /// `fnspec` with a profile of its own.
    Trained,
    /// The compiler's own profile-guided optimization.
    Pgo,
}

impl Build {
    pub const ALL: [Self; 4] = [Self::Lto, Self::Fnspec, Self::Trained, Self::Pgo];

    fn name(self) -> &'static str {
        match self {
            Self::Lto => "lto",
            Self::Fnspec => "fnspec",
            Self::Trained => "trained",
            Self::Pgo => "pgo",
        }
    }

    /// Returns the binary. It is built again only if its commands, sources or tools have changed.
    pub fn run(self, bench: &Bench, program: &Program, sources: &Sources) -> Result<PathBuf> {
        let folder = program.work_folder(bench)?.join(self.name());
        let compilation = Compilation { bench, program, sources, folder: &folder };
        let commands = self.commands(&compilation)?;

        // Without the path of the checkout, so that several can share the peers' builds.
        let steps = commands.iter().map(|command| format!("{command:?}\n").replace(FOLDER, "."));
        let recipe = chain(super::compiler_versions()?, steps).join("\n");
        let files = sources.files.iter().map(|file| sources.root.join(file));
        let fnspec = self.uses_fnspec().then(|| bench.fnspec.clone());
        let inputs = chain!(files, sources.dependencies.iter().cloned(), fnspec).collect_vec();

        reuse::unless_made(&folder, &inputs, &recipe, || {
            // Old profiles would be merged with the new, and cargo does not notice a new fnspec.
            reuse::clear(&folder)?;
            commands.iter().try_for_each(|command| tool::refuse_fallback(&tool::diagnostics(command)?))
        })?;
        Ok(compilation.binary())
    }

    fn uses_fnspec(self) -> bool {
        match self {
            Self::Fnspec | Self::Trained => true,
            Self::Lto | Self::Pgo => false,
        }
    }

    fn commands(self, compilation: &Compilation) -> Result<Vec<Command>> {
        match self {
            Self::Lto => compilation.commands(Mode::Plain),
            Self::Fnspec => compilation.commands(Mode::Fnspec(&[])),
            Self::Trained => {
                let profiles = compilation.folder.join("profiles");
                let profiles = profiles.to_str().ok_or("the folder for the builds is not UTF-8")?;
                let mut train = Command::new(compilation.binary());
                train.arg(TRAIN);
                let instrument = compilation.commands(Mode::Fnspec(&["--profile-generate", profiles]))?;
                // The objects stay, so the last command is enough.
                let relink = compilation.commands(Mode::Fnspec(&["--profile-use", profiles]))?.pop();
                Ok(chain!(instrument, [train], relink).collect())
            }
            Self::Pgo => {
                let [raw, merged] = ["profiles", "merged.profdata"].map(|name| compilation.folder.join(name));
                let (mut train, mut merge) = (Command::new(compilation.binary()), Command::new(PROFDATA));
                train.arg(TRAIN);
                merge.arg("merge").arg(&raw).arg("-o").arg(&merged);
                let instrument = compilation.commands(Mode::ProfileGenerate(&raw))?;
                let optimize = compilation.commands(Mode::ProfileUse(&merged))?;
                Ok(chain!(instrument, [train, merge], optimize).collect())
            }
        }
    }
}
