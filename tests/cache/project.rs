//! A folder with an input and a cache, and the command run in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, SystemTime};

use crate::folder::Folder;
pub use crate::folder::{FNSPEC, text};

pub const SAMPLE: &str = include_str!("../../ir-samples/two_operators.ll");
pub const STAMP: &str = "cache/fnspec-pruned.stamp";

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Hit,
    Miss,
}

/// Holds `in.ll`. Its commands have `cache` as `FNSPEC_CACHE_DIR`.
pub type Project = Folder;

impl Project {
    pub fn new() -> Self {
        Self::with(SAMPLE)
    }

    pub fn set_age(&self, name: impl AsRef<Path>, age: Duration) {
        File::open(self.path(name)).unwrap().set_modified(SystemTime::now() - age).unwrap();
    }

    pub fn command_of(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = self.start(program.as_ref());
        command.args(args.split_whitespace()).env("FNSPEC_CACHE_DIR", "cache");
        command
    }

    pub fn command(&self, args: &str) -> Command {
        self.command_of(FNSPEC, args)
    }

    #[track_caller]
    pub fn run(&self, args: &str, status: i32) -> Output {
        let output = self.command(args).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{args}: {}", text(&output.stderr));
        output
    }

    /// Standard output, of a command that has nothing else to say.
    #[track_caller]
    pub fn succeed(&self, args: &str) -> String {
        let output = self.run(args, 0);
        assert_eq!(text(&output.stderr), "", "{args}");
        text(&output.stdout)
    }

    /// Runs `opt` without the cache and with it, and checks that both say and write the same.
    #[track_caller]
    pub fn opt(&self, args: &str) -> Lookup {
        let observe = |flags| {
            let output = self.run(&format!("opt {args} {flags}"), 0);
            let take = |name| {
                let bytes = fs::read(self.path(name)).ok()?;
                fs::remove_file(self.path(name)).unwrap();
                Some(bytes)
            };
            (output, ["out.ll", "r.json", "r.html", "other.json"].map(take))
        };
        let before = self.inodes();
        assert_eq!(observe("--cache-dir="), observe(""), "{args}");
        assert!(!self.entries().is_empty(), "{args}");
        // A miss writes a new file.
        if self.inodes() == before { Lookup::Hit } else { Lookup::Miss }
    }

    /// The names of all that the cache's folder holds, in order.
    pub fn listing(&self) -> Vec<String> {
        self.list("cache").into_iter().map(|name| format!("cache/{name}")).collect()
    }

    pub fn entries(&self) -> Vec<String> {
        self.listing().into_iter().filter(|name| name.len() == entry_name(0).len()).collect()
    }

    fn inodes(&self) -> BTreeMap<String, u64> {
        let inode = |name: &str| fs::symlink_metadata(self.path(name)).unwrap().ino();
        self.entries().into_iter().map(|name| (name.clone(), inode(&name))).collect()
    }
}

pub fn entry_name(number: u64) -> String {
    format!("cache/fnspec-{number:064x}")
}
