//! A copy of a file that a linker is about to replace. A linker removes or overwrites its output long
//! before it knows whether it will succeed, and it records the output's name, so it cannot be given another.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(super) struct Backup {
    path: PathBuf,
    before: Before,
}

enum Before {
    Nothing,
    File {
        copy: PathBuf,
        link: Option<PathBuf>,
        modified: SystemTime,
    },
    /// A device, or a link that leads nowhere.
    Other,
}

impl Backup {
    /// The copy goes to `folder`.
    pub fn take(path: &Path, folder: &Path) -> io::Result<Self> {
        let before = match fs::symlink_metadata(path).map(|_| fs::metadata(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Before::Nothing,
            Ok(Ok(file)) if file.is_file() => {
                let copy = folder.join("old-output");
                fs::copy(path, &copy)?;
                Before::File { copy, link: fs::read_link(path).ok(), modified: file.modified()? }
            }
            _ => Before::Other,
        };
        Ok(Self { path: path.to_owned(), before })
    }

    /// If that fails, the output goes, so that no part of one is taken for the whole.
    pub fn restore(&self) {
        let is_restored = match &self.before {
            Before::Nothing => false,
            Before::File { copy, link, modified } => self.put_back(copy, link.as_deref(), *modified).is_ok(),
            Before::Other => true,
        };
        if !is_restored {
            let _ = fs::remove_file(&self.path);
        }
    }

    fn put_back(&self, copy: &Path, link: Option<&Path>, modified: SystemTime) -> io::Result<()> {
        #[cfg(unix)]
        if let Some(target) = link.filter(|_| !self.path.is_symlink()) {
            let _ = fs::remove_file(&self.path);
            std::os::unix::fs::symlink(target, &self.path)?;
        }
        let is_untouched = |file: Metadata| file.modified().is_ok_and(|now| now == modified);
        if fs::metadata(&self.path).is_ok_and(is_untouched) {
            return Ok(());
        }
        fs::copy(copy, &self.path)?;
        // With a new date, `make` would take the old program for the new one.
        File::open(&self.path)?.set_modified(modified)
    }
}
