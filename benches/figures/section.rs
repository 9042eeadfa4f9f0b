//! What each table of figures must say about itself, and what it is given.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::table::Column;
use crate::tool::Result;

pub trait Section {
    /// What is measured of one program. The columns derive the ratios.
    type Row: Clone + Serialize + DeserializeOwned + 'static;

    const NAME: &str;
    const CAPTION: &str;
    /// How often each command is run, unless the user says.
    const RUNS: usize;
    const COLUMNS: &[Column<Self::Row>];

    fn programs() -> Result<Vec<String>>;

    /// The names and versions of the peers. Fails if a tool is missing, before anything is built.
    fn peers(bench: &Bench) -> Result<Vec<String>>;

    /// A row for each of `names`, which are among [`Self::programs`].
    fn measure(bench: &Bench, names: &[String], runs: usize) -> Vec<Result<Self::Row>>;
}

#[derive(Debug)]
pub struct Bench {
    pub fnspec: PathBuf,
    pub gcc: PathBuf,
    pub gxx: PathBuf,
    pub out: PathBuf,
}

impl Bench {
    /// Makes a folder for builds or results.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.out.join(name);
        fs::create_dir_all(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        Ok(folder)
    }

    /// The build of fnspec that is measured, with no cache unless `args` name one.
    pub fn fnspec(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.fnspec);
        command.args(args).env_remove("FNSPEC_CACHE_DIR");
        command
    }
}
