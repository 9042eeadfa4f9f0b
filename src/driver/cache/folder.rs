//! The files of a cache. Their names say which are ours; the folder may hold anything else.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use super::Key;

const PREFIX: &str = "fnspec-";
const DRAFT_SUFFIX: &str = ".tmp";
const DRAFT_LETTERS: usize = 8;
/// Its age is the time since the last pruning.
const STAMP: &str = "fnspec-pruned.stamp";

#[derive(Debug)]
pub struct Folder(PathBuf);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Entry,
    /// An entry that is being written, or was when its process was killed.
    Draft,
}

/// One of our files. The least recently used comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Item {
    pub used: SystemTime,
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub entries: Vec<Item>,
    pub drafts: Vec<Item>,
}

/// An amount of entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub entries: usize,
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Stats {
    pub total: Tally,
    /// When the entry that would go first was last used.
    pub oldest_use: Option<SystemTime>,
}

impl Tally {
    pub(super) fn of(items: &[Item]) -> Self {
        Self { entries: items.len(), bytes: items.iter().map(|item| item.bytes).sum() }
    }
}

impl Role {
    fn of(name: &str) -> Option<Self> {
        let (digest, rest) = name.strip_prefix(PREFIX)?.split_at_checked(2 * blake3::OUT_LEN)?;
        if !digest.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
            return None;
        }
        if rest.is_empty() {
            return Some(Self::Entry);
        }
        let random = rest.strip_prefix('.')?.strip_suffix(DRAFT_SUFFIX)?;
        (random.len() == DRAFT_LETTERS && random.bytes().all(|letter| letter.is_ascii_alphanumeric()))
            .then_some(Self::Draft)
    }
}

impl Folder {
    /// It need not exist.
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn stats(&self) -> io::Result<Stats> {
        let entries = self.list()?.entries;
        Ok(Stats { total: Tally::of(&entries), oldest_use: entries.iter().map(|item| item.used).min() })
    }

    /// Removes all of our files, and says how many were entries.
    pub fn clear(&self) -> io::Result<Tally> {
        let Listing { entries, drafts } = self.list()?;
        remove(entries.iter().chain(&drafts))?;
        if self.since_pruned().is_some() {
            unless_gone(fs::remove_file(self.0.join(STAMP)))?;
        }
        Ok(Tally::of(&entries))
    }

    pub(super) fn entry_path(&self, key: &Key) -> PathBuf {
        self.0.join(format!("{PREFIX}{}", key.0))
    }

    pub(super) fn new_draft(&self, key: &Key) -> io::Result<NamedTempFile> {
        match fs::create_dir_all(&self.0) {
            // A file is in the way. The next step says so more clearly.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            other => other?,
        }
        // Opened as any new file is, since the crate's own default would keep it from other users.
        tempfile::Builder::new()
            .prefix(&format!("{PREFIX}{}.", key.0))
            .rand_bytes(DRAFT_LETTERS)
            .suffix(DRAFT_SUFFIX)
            .make_in(&self.0, |path| File::create_new(path))
    }

    /// Other processes may add and remove files meanwhile.
    pub(super) fn list(&self) -> io::Result<Listing> {
        let mut listing = Listing::default();
        for file in unless_gone(fs::read_dir(&self.0))?.into_iter().flatten() {
            let file = file?;
            let Some(role) = file.file_name().to_str().and_then(Role::of) else { continue };
            let Some(facts) = unless_gone(file.metadata())?.filter(fs::Metadata::is_file) else { continue };
            let item = Item { used: facts.modified()?, path: file.path(), bytes: facts.len() };
            match role {
                Role::Entry => listing.entries.push(item),
                Role::Draft => listing.drafts.push(item),
            }
        }
        Ok(listing)
    }

    /// `None` if it never was. A stamp from the future, after the clock was set back, counts as very old.
    pub(super) fn since_pruned(&self) -> Option<Duration> {
        let stamp = fs::symlink_metadata(self.0.join(STAMP)).ok().filter(fs::Metadata::is_file)?;
        Some(stamp.modified().ok()?.elapsed().unwrap_or(Duration::MAX))
    }

    pub(super) fn stamp(&self) -> io::Result<()> {
        // Any name will do for the draft.
        publish(self.new_draft(&Key(blake3::hash(&[])))?, &self.0.join(STAMP))
    }
}

/// Renames, so a reader sees the old file or the new one, and any user of the folder can replace it.
pub(super) fn publish(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    if is_foreign(path) {
        return Ok(());
    }
    // By the clock that dates a hit: the one that dates a write can lag behind it.
    draft.as_file().set_modified(SystemTime::now())?;
    // If the draft has gone, someone has cleared the cache.
    unless_gone(draft.persist(path).map_err(io::Error::from)).map(drop)
}

/// A link, a folder or a pipe is not ours, whatever its name.
pub(super) fn is_foreign(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| !file.is_file())
}

/// Removes all that it can, and gives the first failure.
pub(super) fn remove<'a>(items: impl IntoIterator<Item = &'a Item>) -> io::Result<()> {
    let mut outcome = Ok(());
    for item in items {
        outcome = outcome.and(unless_gone(fs::remove_file(&item.path)).map(drop));
    }
    outcome
}

fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
