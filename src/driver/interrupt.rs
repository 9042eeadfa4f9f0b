//! Ends an interrupted command with no tool running, and no partial or temporary file left.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockReadGuard, Weak};
use std::time::SystemTime;

use shared_child::SharedChild;
use tempfile::TempDir;

/// Read by whatever must not be cut short, and written by the handler.
static GATE: RwLock<()> = RwLock::new(());
static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { tools: Vec::new(), folders: Vec::new(), outputs: Vec::new() });

struct Leftovers {
    tools: Vec<Weak<SharedChild>>,
    folders: Vec<PathBuf>,
    outputs: Vec<Output>,
}

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until the result is dropped. A thread holds one at most.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    static HANDLER: Once = Once::new();
    // Without a handler the command still works, and an interrupt ends it as it would any other.
    HANDLER.call_once(|| drop(ctrlc::set_handler(clean_up_and_exit)));
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

fn clean_up_and_exit() {
    let _closed = GATE.write();
    let leftovers = leftovers();
    for tool in leftovers.tools.iter().filter_map(Weak::upgrade) {
        let _ = tool.kill().and_then(|()| tool.wait());
    }
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    leftovers.outputs.iter().for_each(Output::remove_if_touched);
    let _ = writeln!(io::stderr(), "error: interrupted");
    std::process::exit(1);
}

/// Starts a process that an interrupt ends.
pub(super) fn spawn(command: &mut Command) -> io::Result<Arc<SharedChild>> {
    let _postponed = postpone();
    let child = Arc::new(SharedChild::spawn(command)?);
    let tools = &mut leftovers().tools;
    tools.retain(|tool| tool.strong_count() > 0);
    tools.push(Arc::downgrade(&child));
    Ok(child)
}

/// A temporary folder, which goes when this is dropped or the command is interrupted.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let _postponed = postpone();
        let folder = tempfile::Builder::new().prefix("fnspec-").tempdir()?;
        leftovers().folders.push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Makes a file in the folder.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let (_postponed, path) = (postpone(), self.path().join(name));
        std::fs::write(&path, bytes).map(|()| path)
    }
}

/// A file that a tool is about to write in place.
struct Output {
    path: PathBuf,
    modified: Option<SystemTime>,
}

impl Output {
    fn modified(path: &Path) -> Option<SystemTime> {
        std::fs::metadata(path).ok().filter(|file| file.is_file())?.modified().ok()
    }

    fn remove_if_touched(&self) {
        if Self::modified(&self.path) != self.modified {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

/// If `write` fails or is interrupted after it has touched the file, the file goes.
pub fn writing<T, E>(path: &Path, write: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    leftovers().outputs.push(Output { path: path.to_owned(), modified: Output::modified(path) });
    let result = write();
    for output in leftovers().outputs.extract_if(.., |output| output.path == path) {
        if result.is_err() {
            output.remove_if_touched();
        }
    }
    result
}
