//! The four ways to build a workload.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::source::{Language, Workload};
use crate::reuse;
use crate::section::Bench;
use crate::tool::{self, CLANG, CLANG_CXX, FRONT_END_ONLY, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    /// The baseline.
    Clang,
    Gcc,
    /// Specialized by hand.
    Limit,
    Fnspec,
}

impl Build {
    pub const ALL: [Self; 4] = [Self::Clang, Self::Gcc, Self::Limit, Self::Fnspec];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Gcc => "gcc",
            Self::Limit => "limit",
            Self::Fnspec => "fnspec",
        }
    }

    /// Returns the program. The IR from before and after fnspec is left beside it.
    pub fn run(self, bench: &Bench, workload: &Workload) -> Result<PathBuf> {
        let Workload { name, generic, limit, .. } = workload;
        let binary = bench.folder("workloads")?.join(name).with_extension(self.name());
        let (clang, gcc, flags): (_, _, &[_]) = match generic.language {
            Language::C => (Path::new(CLANG), &bench.gcc, &[]),
            Language::Cxx => (Path::new(CLANG_CXX), &bench.gxx, &["-std=c++20"]),
        };
        match self {
            Self::Clang => compile(clang, flags, &generic.path, &binary)?,
            Self::Gcc => compile(gcc, flags, &generic.path, &binary)?,
            // A C program that was specialized with templates still needs no C++ runtime.
            Self::Limit if limit.language != generic.language => {
                compile(clang, &["-std=c++20", "-fno-exceptions"], &limit.path, &binary)?;
            }
            Self::Limit => compile(clang, flags, &limit.path, &binary)?,
            Self::Fnspec => {
                let [before, after] = ["in.ll", "out.ll"].map(|it| binary.with_added_extension(it));
                compile(clang, &[flags, &FRONT_END_ONLY].concat(), &generic.path, &before)?;
                tool::output(bench.fnspec(&["opt", "--whole-program"]).arg(&before).arg("-o").arg(&after))?;
                compile(clang, &[], &after, &binary)?;
            }
        }
        Ok(binary)
    }
}

fn compile(compiler: &Path, flags: &[&str], input: &Path, product: &Path) -> Result<()> {
    let mut command = Command::new(compiler);
    command.arg("-O3").args(flags).arg(input).arg("-o").arg(product).arg("-lm");
    reuse::make(product, &[input], &[&command])
}
