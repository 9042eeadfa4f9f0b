//! Fetches a program's sources, and makes one module of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use wildmatch::WildMatch;

use super::{FOLDER, FrontEnd, Program};
use crate::section::Bench;
use crate::tool::{self, FRONT_END_ONLY, Result};
use crate::{package, reuse};

#[derive(Debug)]
pub struct Sources {
    /// Where to compile: flags and files are relative to it.
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    pub flags: Vec<String>,
}

impl Program {
    /// For a program in C or C++.
    pub fn sources(&self) -> Result<Sources> {
        let root = self.package.map_or(Ok(FOLDER.into()), super::fetch)?;
        let mut files = package::files(&root, self.sources)?;
        files.push(Path::new(FOLDER).join(self.driver));
        // The size of the module must not depend on where the sources are.
        let maps =
            [root.as_path(), Path::new(FOLDER)].map(|it| format!("-ffile-prefix-map={}=.", it.display()));
        let flags = ["-O2", "-w"].iter().chain(self.flags).map(|&flag| flag.to_owned()).chain(maps).collect();
        Ok(Sources { root, files, flags })
    }

    /// The whole program as its front end emits it, before any pass.
    pub fn module(&self, bench: &Bench) -> Result<PathBuf> {
        let module = bench.folder("corpus")?.join(self.name).with_extension("ll");
        // The lock file stands for the headers of the packages.
        let inputs = [self.driver, "driver.h", "Cargo.lock"].map(|file| Path::new(FOLDER).join(file));
        match self.front_end {
            FrontEnd::Rustc => {
                let mut rustc = Command::new("rustc");
                rustc.current_dir(FOLDER).args([self.driver, "--edition=2021", "-Copt-level=2"]);
                rustc
                    .args(["--emit=llvm-ir", "-Cno-prepopulate-passes", "-Ccodegen-units=1", "-o"])
                    .arg(&module);
                reuse::make(&module, &inputs, &[&rustc])?;
            }
            FrontEnd::Clang { version } => {
                let Sources { root, files, flags } = self.sources()?;
                let parts = bench.folder(&format!("corpus/{}.parts", self.name))?;
                let mut link = Command::new(format!("llvm-link-{version}"));
                link.args(["-S", "-o"]).arg(&module);
                let compile = |(number, file)| {
                    let part = parts.join(format!("{number}.ll"));
                    link.arg(&part);
                    let mut clang = Command::new(format!("clang-{version}"));
                    clang.current_dir(&root).args(&flags).args(FRONT_END_ONLY).arg(file).arg("-o").arg(part);
                    clang
                };
                let compiles = files.iter().enumerate().map(compile).collect_vec();
                reuse::make(&module, &inputs, &compiles.iter().chain([&link]).collect_vec())?;
            }
        }
        Ok(module)
    }

    /// What clang needs to link the module.
    pub fn link_flags(&self) -> Result<Vec<String>> {
        let FrontEnd::Rustc = self.front_end else {
            return Ok(self.libraries.iter().map(|&flag| flag.to_owned()).collect());
        };
        // The shared libstd, unlike the rlib, holds the allocator shim that rustc adds only when it links.
        let folder = tool::output(Command::new("rustc").current_dir(FOLDER).arg("--print=target-libdir"))?;
        let folder = folder.trim();
        let mut names = fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let std = names.find(|name| WildMatch::new("libstd-*.so").matches(name));
        let std = std.ok_or_else(|| format!("there is no shared libstd in {folder}"))?;
        Ok(vec![format!("{folder}/{std}"), format!("-Wl,-rpath,{folder}")])
    }
}
