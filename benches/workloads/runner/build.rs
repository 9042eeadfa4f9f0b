//! The four ways to build a workload.

use std::fs;
use std::path::{Path, PathBuf};

use crate::tool::{Failure, command, output};
use crate::workload::{Language, Source, Workload};

pub const CLANG: &str = "clang-22";
const CLANG_CXX: &str = "clang++-22";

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
}

#[derive(Debug)]
pub struct Toolchain {
    gcc: PathBuf,
    gxx: PathBuf,
    fnspec: PathBuf,
}

impl Toolchain {
    pub fn new(gcc: PathBuf, gxx: Option<PathBuf>, fnspec: PathBuf) -> Self {
        let name = gcc.file_name().unwrap_or_default().to_string_lossy();
        let sibling = name.rsplit_once("gcc").map(|(before, after)| format!("{before}g++{after}"));
        let gxx = gxx.unwrap_or_else(|| gcc.with_file_name(sibling.as_deref().unwrap_or("g++")));
        Self { gcc, gxx, fnspec }
    }

    pub fn gcc_version(&self) -> Result<String, Failure> {
        Ok(output(command(&self.gcc).arg("-dumpversion"))?.trim().to_owned())
    }

    pub fn build(&self, workload: &Workload, build: Build, binary: &Path) -> Result<(), Failure> {
        let Workload { generic, limit, .. } = workload;
        let (clang, gcc, flags): (_, _, &[_]) = match generic.language {
            Language::C => (Path::new(CLANG), &self.gcc, &[]),
            Language::Cxx => (Path::new(CLANG_CXX), &self.gxx, &["-std=c++20"]),
        };
        match build {
            Build::Clang => build_peer(clang, flags, generic, binary),
            Build::Gcc => build_peer(gcc, flags, generic, binary),
            // A C program that was specialized with templates still needs no C++ runtime.
            Build::Limit if limit.language != generic.language => {
                build_peer(clang, &["-std=c++20", "-fno-exceptions"], limit, binary)
            }
            Build::Limit => build_peer(clang, flags, limit, binary),
            Build::Fnspec => self.specialize(clang, flags, generic, binary),
        }
    }

    /// Leaves the IR from before and after fnspec beside the binary.
    fn specialize(
        &self,
        clang: &Path,
        flags: &[&str],
        source: &Source,
        binary: &Path,
    ) -> Result<(), Failure> {
        let [before, after] = ["in.ll", "out.ll"].map(|extension| binary.with_added_extension(extension));
        let front_end = ["-O3", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
        output(command(clang).args(front_end).args(flags).arg(&source.path).arg("-o").arg(&before))?;
        output(command(&self.fnspec).args(["opt", "--whole-program"]).arg(&before).arg("-o").arg(&after))?;
        compile(clang, &[], &after, binary)
    }
}

/// Does nothing if the same compiler has built the binary from the same text.
fn build_peer(compiler: &Path, flags: &[&str], source: &Source, binary: &Path) -> Result<(), Failure> {
    let version = output(command(compiler).arg("--version"))?;
    let recipe = format!("{version}{flags:?}\n{}", fs::read_to_string(&source.path)?);
    let stamp = binary.with_added_extension("recipe");
    if binary.exists() && fs::read_to_string(&stamp).is_ok_and(|last| last == recipe) {
        return Ok(());
    }
    // A build that is cut short must not pass for the last one.
    fs::write(&stamp, "")?;
    compile(compiler, flags, &source.path, binary)?;
    Ok(fs::write(stamp, recipe)?)
}

fn compile(compiler: &Path, flags: &[&str], input: &Path, binary: &Path) -> Result<(), Failure> {
    output(command(compiler).arg("-O3").args(flags).arg(input).arg("-o").arg(binary).arg("-lm")).map(drop)
}
