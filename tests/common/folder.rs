//! A temporary folder, and commands that run in it. Each test target adds the methods that only it needs.

#![allow(dead_code, reason = "each test target uses a part")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

pub const FNSPEC: &str = env!("CARGO_BIN_EXE_fnspec");

/// Its parent is temporary too, for what a listing of the folder must not show.
pub struct Folder {
    parent: TempDir,
}

impl Folder {
    pub fn empty() -> Self {
        let folder = Self { parent: tempfile::tempdir().unwrap() };
        fs::create_dir(folder.path("")).unwrap();
        folder
    }

    /// Holds `in.ll`.
    pub fn with(input: impl AsRef<[u8]>) -> Self {
        let folder = Self::empty();
        folder.write("in.ll", input);
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.beside("work").join(name)
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.parent.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&name)).unwrap_or_else(|error| panic!("{}: {error}", name.as_ref().display()))
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        text(&self.read(name))
    }

    /// Sorted, and empty if there is no such folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().display().to_string()).sorted().collect()
    }

    /// Runs in the folder, whatever the user's own settings for the cache and for colours.
    pub fn start(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_remove("FNSPEC_CACHE_DIR").env_remove("CLICOLOR_FORCE");
        command
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
