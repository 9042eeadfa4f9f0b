//! Finds the workloads: each `NAME.c` or `NAME.cpp` that has a `NAME.expected`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::tool::Result;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/workloads");

#[derive(Debug)]
pub struct Workload {
    pub name: String,
    pub generic: Source,
    /// The same program, specialized by hand.
    pub limit: Source,
    pub expected: String,
}

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub fn names() -> Result<Vec<String>> {
    let files: Vec<_> = fs::read_dir(FOLDER)?.try_collect()?;
    let names = files
        .iter()
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".expected")?.to_owned()));
    Ok(names.sorted().collect())
}

impl Workload {
    pub fn read(name: &str) -> Result<Self> {
        let folder = Path::new(FOLDER);
        Ok(Self {
            name: name.to_owned(),
            generic: Source::find(&folder.join(name))?,
            limit: Source::find(&folder.join("limit").join(name))?,
            expected: fs::read_to_string(folder.join(name).with_extension("expected"))?,
        })
    }
}

impl Source {
    fn find(stem: &Path) -> Result<Self> {
        [("c", Language::C), ("cpp", Language::Cxx)]
            .into_iter()
            .map(|(extension, language)| Self { path: stem.with_extension(extension), language })
            .find(|source| source.path.exists())
            .ok_or_else(|| format!("there is no {}.c or .cpp", stem.display()).into())
    }
}
