//! The keys of the jobs that run a tool.
//!
//! Flags alone do not say what clang will do: `-march=native`, configuration files and environment variables
//! add to them. So a key holds the command that clang's driver makes of the flags, as `-###` prints it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use self::Unkeyed::Unlisted;
use super::dependencies;
use super::job::{Destination, Job, Operands, ToolCall};
use super::preprocess::{Preprocessed, Preprocessor};
use crate::driver::cache::{Key, KeyBuilder};
use crate::driver::files;
use crate::driver::interrupt::Scratch;
use crate::driver::llvm::{self, Tool};

/// Makes keys, and shares among the jobs of one build what is the same for many.
pub struct Keys<'a> {
    preprocessor: Preprocessor<'a>,
    resolved: Mutex<HashMap<Vec<OsString>, Arc<Resolution>>>,
    digests: Mutex<HashMap<PathBuf, blake3::Hash>>,
}

/// The first job to need it asks clang, and the others wait.
type Resolution = OnceLock<Option<Resolved>>;

/// What clang's driver makes of some flags.
#[derive(Clone)]
struct Resolved {
    command: String,
    files: Vec<PathBuf>,
}

pub struct JobKey {
    pub key: Key,
    /// Those that the tool reads for itself, as they were when the key was made.
    files: Vec<(PathBuf, blake3::Hash)>,
}

/// Why a job has no key.
pub enum Unkeyed {
    /// It reads what cannot be listed, or it is bound to fail.
    Unlisted,
    /// Preprocessing has emptied a pipe that the source includes. Only this text is left of it.
    Drained(Vec<u8>),
}

impl<'a> Keys<'a> {
    pub fn new(jobs: &'a [Job], threads: NonZeroUsize) -> Self {
        Self {
            preprocessor: Preprocessor::new(jobs, threads),
            resolved: Mutex::default(),
            digests: Mutex::default(),
        }
    }

    /// `needs` are the products that the job reads.
    pub fn of(&self, call: &ToolCall, needs: &[&[u8]], scratch: &Scratch) -> Result<JobKey, Unkeyed> {
        // No `..` in this function: a new field must be keyed, or be known not to change the result.
        let ToolCall { tool, flags, operands, destination } = call;
        let mut key = KeyBuilder::new("tool")
            .field("tool", &tool.identity)
            .list("flags", flags.iter().map(|flag| flag.as_encoded_bytes()))
            .list("needs", needs);
        if let Destination::File(name) = destination {
            key = key.field("destination", bytes_of(name));
        }
        let (key, mut files) = match operands {
            Operands::Source(path) => {
                // This comes first, since a flag may name a pipe.
                self.resolve(tool, flags, scratch).ok_or(Unlisted)?;
                // Warnings and debug information also depend on what preprocessing drops: comments, macros
                // and columns. So every file that it read is keyed too.
                let preprocessed = self.preprocessor.get(tool, flags, path, scratch).ok_or(Unlisted)?;
                let Preprocessed { text, files, drained } = preprocessed;
                if let Some(text) = drained {
                    return Err(Unkeyed::Drained(text));
                }
                let directory = std::env::current_dir().map_err(|_| Unlisted)?;
                let key = key.field("source", bytes_of(path)).field("directory", bytes_of(&directory));
                (key.field("preprocessed", text.as_bytes()), files)
            }
            // The name only goes into messages, after they have left the cache.
            Operands::Ir { path: _, contents } => (key.field("ir", &contents.0), Vec::new()),
            // The search path counts only when the assembler reads files.
            Operands::Piped { name: _, search: _ } => match dependencies::assembler_reads_files(needs[0]) {
                true => return Err(Unlisted),
                false => (key, Vec::new()),
            },
            Operands::Modules(names) => {
                return Ok(JobKey { key: key.list("modules", names).finish(), files: Vec::new() });
            }
            // The linker finds libraries and start-up files for itself.
            Operands::Objects(_) => return Err(Unlisted),
        };
        let resolved = self.resolve(tool, flags, scratch).ok_or(Unlisted)?;
        files.extend(resolved.files);
        let with_digest = |path: PathBuf| Some((path.clone(), self.digest(path)?));
        let files: Vec<_> = files.into_iter().map(with_digest).collect::<Option<_>>().ok_or(Unlisted)?;
        let key = key
            .field("resolved", resolved.command)
            .list("paths", files.iter().map(|(path, _)| bytes_of(path)))
            .list("contents", files.iter().map(|(_, digest)| digest.as_bytes()));
        Ok(JobKey { key: key.finish(), files })
    }

    fn resolve(&self, clang: &Tool, flags: &[OsString], scratch: &Scratch) -> Option<Resolved> {
        let cell = self.resolved.lock().ok()?.entry(flags.to_vec()).or_default().clone();
        cell.get_or_init(|| resolve(clang, flags, scratch)).clone()
    }

    fn digest(&self, path: PathBuf) -> Option<blake3::Hash> {
        if let Some(&known) = self.digests.lock().ok()?.get(&path) {
            return Some(known);
        }
        let digest = digest_of(&path)?;
        self.digests.lock().ok()?.insert(path, digest);
        Some(digest)
    }
}

impl JobKey {
    /// False if a file was saved while the job ran, so that the result may be of other text than the key.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, digest)| digest_of(path) == Some(*digest))
    }
}

fn resolve(clang: &Tool, flags: &[OsString], scratch: &Scratch) -> Option<Resolved> {
    let printed = clang.invocation().args(flags).args(["-###", "-", "-o", "-"]).run(scratch).ok()?;
    let command = String::from_utf8(printed.messages).ok()?;
    // With a second command, another program has a part in the result.
    let [words] = <[_; 1]>::try_from(llvm::listed_commands(&command)?).ok()?;
    let [_, mode, words @ ..] = &words[..] else { return None };
    let is_closed =
        mode.starts_with("-cc1") && !dependencies::reads_modules(words) && files::pipe_among(words).is_none();
    is_closed.then(|| Resolved { files: dependencies::files_among(words), command })
}

fn digest_of(path: &Path) -> Option<blake3::Hash> {
    Some(blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize())
}

fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
