//! A folder of results, each named by a digest of what it was made from.
//!
//! Processes share it without locks. An entry appears by a rename and its bytes never change, so whatever
//! another process does, a reader gets a whole entry or a miss.

mod entry;
mod folder;
mod key;
mod policy;
mod prune;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

pub use entry::Entry;
pub use folder::{Folder, Tally};
pub use key::{Key, KeyBuilder};
pub use policy::Policy;

use super::interrupt;

#[derive(Debug)]
pub struct Cache {
    folder: Folder,
    policy: Policy,
    /// A digest of this program. Without one, nothing is read or written.
    identity: Option<blake3::Hash>,
    first_trouble: OnceLock<CacheWarning>,
}

/// The cache never fails a command.
#[derive(Debug, thiserror::Error)]
pub enum CacheWarning {
    #[error("cannot write to the cache {}: {error}", folder.display())]
    Unwritable { folder: PathBuf, error: io::Error },
    #[error("the cache is off, since fnspec cannot read its own file to tell its results from others: {0}")]
    NoIdentity(io::Error),
}

impl Cache {
    /// The folder is made when the first entry is.
    pub fn open(folder: Folder, policy: Policy) -> Self {
        let (identity, first_trouble) = match own_digest() {
            Ok(digest) => (Some(digest), OnceLock::new()),
            Err(error) => (None, CacheWarning::NoIdentity(error).into()),
        };
        Self { folder, policy, identity, first_trouble }
    }

    /// A hit counts as a use. An entry that is damaged or cannot be read is a miss.
    pub fn get(&self, key: &Key) -> Option<Entry> {
        let key = self.qualify(key)?;
        let path = Some(self.folder.entry_path(&key)).filter(|path| !folder::is_foreign(path))?;
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let entry = Entry::decode(&key, &bytes)?;
        if file.set_modified(SystemTime::now()).is_err() {
            // Only its owner may date a file, but whoever shares the folder may replace it.
            let _ = self.write(&key, &entry);
        }
        Some(entry)
    }

    /// Postpones interrupts, so the caller must not.
    pub fn put(&self, key: &Key, entry: &Entry) {
        if let Some(key) = self.qualify(key) {
            self.note(self.write(&key, entry));
        }
    }

    /// Prunes if it is time to, and gives the first thing that went wrong since `open`.
    pub fn finish(self) -> Option<CacheWarning> {
        if self.folder.is_due(&self.policy) {
            self.note(self.folder.prune(&self.policy).map(drop));
        }
        self.first_trouble.into_inner()
    }

    fn qualify(&self, key: &Key) -> Option<Key> {
        let qualified = KeyBuilder::new("entry")
            .field("version", entry::VERSION.to_le_bytes())
            .field("fnspec", self.identity?.as_bytes())
            .field("job", key.0.as_bytes());
        Some(qualified.finish())
    }

    fn write(&self, key: &Key, entry: &Entry) -> io::Result<()> {
        let _postponed = interrupt::postpone();
        let draft = self.folder.new_draft(key)?;
        // No `fsync`: the checksum catches what a power cut leaves.
        let mut out = BufWriter::new(draft.as_file());
        entry.encode(key, &mut out).and_then(|()| out.flush())?;
        drop(out);
        folder::publish(draft, &self.folder.entry_path(key))
    }

    fn note(&self, outcome: io::Result<()>) {
        if let Err(error) = outcome {
            let _ =
                self.first_trouble.set(CacheWarning::Unwritable { folder: self.folder.path().into(), error });
        }
    }
}

/// Of the contents, not the version: two builds of one version may differ, and two copies of one do not.
fn own_digest() -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(std::env::current_exe()?)?)?.finalize())
}
