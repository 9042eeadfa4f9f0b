//! Reads `benches/field/programs.toml`, and gets each program's sources ready to compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::section::Bench;
use crate::tool::{self, Result};
use crate::{corpus, package, reuse};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/field");
pub const DRIVERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/field/drivers");

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Its `main` is in the file of this name in `drivers/`.
    pub name: String,
    pub language: Language,
    /// Where a library in C or C++ comes from. Those in Rust are in `benches/field/Cargo.toml`.
    package: Option<Package>,
    /// A shell script that runs once in a Debian package. `$DRIVERS` is the drivers' folder.
    #[serde(default)]
    prepare: String,
    /// Patterns of the paths in the package to compile.
    #[serde(default)]
    files: Vec<String>,
    /// Patterns of those among them to leave out.
    #[serde(default)]
    exclude: Vec<String>,
    /// For clang, which runs in the package.
    #[serde(default)]
    pub flags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    #[serde(rename = "c++")]
    Cxx,
    Rust,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Package {
    /// A dependency in `benches/corpus/Cargo.toml`.
    Corpus(String),
    /// A source package.
    Debian(String),
}

#[derive(Debug)]
pub struct Sources {
    /// Where to compile: flags and files are relative to it.
    pub root: PathBuf,
    /// The library's, then the driver.
    pub files: Vec<PathBuf>,
    /// What else a build reads that an edit of the suite may change.
    pub dependencies: Vec<PathBuf>,
}

pub fn all() -> Result<Vec<Program>> {
    #[derive(Deserialize)]
    struct Suite {
        program: Vec<Program>,
    }
    let path = Path::new(FOLDER).join("programs.toml");
    let suite = toml::from_str::<Suite>(&fs::read_to_string(&path)?);
    Ok(suite.map_err(|error| format!("{}: {error}", path.display()))?.program)
}

impl Program {
    pub fn named(name: &str) -> Result<Self> {
        let found = all()?.into_iter().find(|program| program.name == name);
        Ok(found.ok_or_else(|| format!("there is no program `{name}`"))?)
    }

    /// Holds its package, and a folder for each build.
    pub fn work_folder(&self, bench: &Bench) -> Result<PathBuf> {
        bench.folder(&format!("field/{}", self.name))
    }

    /// Downloads them if need be. One thread at a time may call this.
    pub fn sources(&self, bench: &Bench) -> Result<Sources> {
        let root = match &self.package {
            None => FOLDER.into(),
            Some(Package::Corpus(name)) => corpus::fetch(name)?,
            Some(Package::Debian(name)) => self.prepared(bench, name)?,
        };
        let (extension, dependencies): (_, &[_]) = match self.language {
            Language::C => ("c", &["drivers/field.h"]),
            Language::Cxx => ("cpp", &["drivers/field.h"]),
            Language::Rust => ("rs", &["drivers/field.rs", "Cargo.toml", "Cargo.lock"]),
        };
        let (mut files, excluded) =
            (package::files(&root, &self.files)?, package::files(&root, &self.exclude)?);
        files.retain(|file| !excluded.contains(file));
        files.push(Path::new(DRIVERS).join(&self.name).with_extension(extension));
        let mut dependencies: Vec<_> = dependencies.iter().map(|file| Path::new(FOLDER).join(file)).collect();
        if let Some(Package::Debian(_)) = self.package {
            // It stands for the headers that `prepare` writes.
            dependencies.push(reuse::stamp(&root));
        }
        Ok(Sources { root, files, dependencies })
    }

    fn prepared(&self, bench: &Bench, package: &str) -> Result<PathBuf> {
        let root = self.work_folder(bench)?.join("package");
        let schemas = package::files(Path::new(DRIVERS), &["*.proto"])?;
        let schemas: Vec<_> = schemas.iter().map(|file| Path::new(DRIVERS).join(file)).collect();
        reuse::unless_made(&root, &schemas, &format!("{package}\n{}\n", self.prepare), || {
            reuse::clear(&root)?;
            package::from_debian(bench, package, &root)?;
            let mut shell = Command::new("sh");
            shell.current_dir(&root).env("DRIVERS", DRIVERS).args(["-ec", &self.prepare]);
            tool::output(&shell).map(drop)
        })?;
        Ok(root)
    }
}
