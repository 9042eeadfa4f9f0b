//! Turns the specialized program into the bitcode of the second run. So it gets the optimization and the code
//! generation that the command asks for.

use std::num::NonZeroUsize;

use fnspec::Origin;
use rayon::prelude::*;

use crate::driver::cache::{Cache, Entry, KeyBuilder};
use crate::driver::interrupt::Scratch;
use crate::driver::linker::{self, Family, Linker, Obstacle};
use crate::driver::llvm::{Clang, Tool};

pub(super) enum Assembler {
    /// One module, for full LTO.
    Full(Tool),
    /// Partitions, each with the summary and the hash that ThinLTO needs.
    Thin { opt: Tool, origins: Vec<Origin> },
}

pub(super) struct Bitcode {
    pub path: String,
    /// Its place among the loaded files with IR, which gives it a name in the linker's reports.
    pub origin: usize,
}

impl Assembler {
    pub fn find(origins: Option<Vec<Origin>>, clang: &Clang, scratch: &Scratch) -> Result<Self, Obstacle> {
        Ok(match origins {
            None => Self::Full(clang.companion("llvm-as", scratch)?),
            Some(origins) => Self::Thin { opt: clang.companion("opt", scratch)?, origins },
        })
    }

    /// The files go into `folder`.
    pub fn run(
        &self,
        text: Vec<u8>,
        linker: &Linker,
        threads: NonZeroUsize,
        cache: Option<&Cache>,
        folder: &Scratch,
    ) -> Result<Vec<Bitcode>, Obstacle> {
        // Verifying is a quarter of the time, and lld does it again. The plug-in of GNU ld does not.
        let is_verified_later = linker.family == Family::Lld
            && !linker.line.args.iter().any(|arg| arg.ends_with("disable-verify"));
        let (opt, origins) = match self {
            Self::Full(tool) => {
                let flags: &[_] = if is_verified_later { &["--disable-verify"] } else { &[] };
                let job = Job { tool, flags, name: "specialized", text };
                return Ok(vec![Bitcode { path: job.run(folder)?, origin: 0 }]);
            }
            Self::Thin { opt, origins } => (opt, origins),
        };
        let mut flags = vec!["--thinlto-bc"];
        if is_verified_later {
            flags.extend(["--disable-verify", "--disable-upgrade-debug-info"]);
        }
        let partitions = fnspec::partition(text, origins, threads)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build();
        let pool = pool.map_err(|error| Obstacle::file("threads", error))?;
        let jobs = partitions.into_par_iter().with_max_len(1).enumerate().map(|(number, partition)| {
            let job =
                Job { tool: opt, flags: &flags, name: &format!("partition{number}"), text: partition.text };
            let path = match cache {
                Some(cache) => job.run_cached(cache, folder)?,
                None => job.run(folder)?,
            };
            Ok(Bitcode { path, origin: partition.origin.unwrap_or(0) })
        });
        pool.install(|| jobs.collect())
    }
}

/// The assembling of one module.
struct Job<'a> {
    tool: &'a Tool,
    flags: &'a [&'a str],
    /// Of the files. The bitcode does not depend on it.
    name: &'a str,
    text: Vec<u8>,
}

impl Job<'_> {
    /// Gives the path of the bitcode.
    fn run(self, folder: &Scratch) -> Result<String, Obstacle> {
        let source = linker::write(folder, &format!("{}.ll", self.name), &self.text)?;
        let path = format!("{source}.bc");
        drop(self.text);
        self.tool.invocation().args(self.flags).args([&source, "-o", &path]).run(folder)?;
        Ok(path)
    }

    /// An edit leaves most partitions as they were.
    fn run_cached(self, cache: &Cache, folder: &Scratch) -> Result<String, Obstacle> {
        let key = KeyBuilder::new("bitcode").field("tool", &self.tool.identity).list("flags", self.flags);
        let key = key.field("text", &self.text).finish();
        if let Some(bitcode) = cache.get(&key).and_then(|mut entry| entry.parts.pop()) {
            return linker::write(folder, &format!("{}.ll.bc", self.name), &bitcode);
        }
        let path = self.run(folder)?;
        let bitcode = std::fs::read(&path).map_err(|error| Obstacle::file(&path, error))?;
        cache.put(&key, &Entry { parts: vec![bitcode] });
        Ok(path)
    }
}
