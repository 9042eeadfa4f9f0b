//! Ends an interrupted command with no tool running, no temporary file left, and the old output in place.

mod backup;
mod signals;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockReadGuard, Weak};

use backup::Backup;
use shared_child::SharedChild;
pub(super) use signals::pass_on_ignored_signals;
use tempfile::TempDir;

/// Read by whatever must not be cut short, and written by the handler.
static GATE: RwLock<()> = RwLock::new(());
static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { tools: Vec::new(), folders: Vec::new(), backup: None, is_committed: false });

struct Leftovers {
    tools: Vec<(Weak<SharedChild>, Process)>,
    folders: Vec<PathBuf>,
    /// Of the output that a tool is writing.
    backup: Option<Backup>,
    /// Whether the new output is in place.
    is_committed: bool,
}

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until this is dropped. A thread holds one at most.
pub struct Postponed {
    _gate: RwLockReadGuard<'static, ()>,
}

pub fn postpone() -> Postponed {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| signals::on_interrupt(clean_up));
    Postponed { _gate: GATE.read().unwrap_or_else(PoisonError::into_inner) }
}

impl Postponed {
    /// Says that the new output is in place. Status 1 promises the old one, so from now on an interrupt
    /// ends the command as the signal itself would.
    pub fn commit(self) {
        leftovers().is_committed = true;
    }
}

/// Returns only if the command has committed.
fn clean_up() {
    // Never opened again, so that the command does nothing more.
    std::mem::forget(GATE.write());
    let leftovers = leftovers();
    for (tool, process) in &leftovers.tools {
        let Some(tool) = tool.upgrade() else { continue };
        if *process == Process::Group {
            signals::kill_group(&tool);
        }
        let _ = tool.kill().and_then(|()| tool.wait());
    }
    if let Some(backup) = &leftovers.backup {
        backup.restore();
    }
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    if !leftovers.is_committed {
        let _ = writeln!(io::stderr(), "error: interrupted");
        std::process::exit(1);
    }
}

/// What an interrupt ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Process {
    Single,
    /// Also what the process has started.
    Group,
}

pub(super) fn spawn(command: &mut Command, process: Process) -> io::Result<Arc<SharedChild>> {
    let _postponed = postpone();
    if process == Process::Group {
        signals::start_group(command);
    }
    let child = Arc::new(SharedChild::spawn(command)?);
    let tools = &mut leftovers().tools;
    tools.retain(|(tool, _)| tool.strong_count() > 0);
    tools.push((Arc::downgrade(&child), process));
    Ok(child)
}

/// A temporary folder, which goes when this is dropped or the command is interrupted.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(parent: &Path) -> io::Result<Self> {
        let _postponed = postpone();
        let folder = tempfile::Builder::new().prefix("fnspec-").tempdir_in(parent)?;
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

/// Runs `write`, in which tools write the command's output in place. If it fails or is interrupted, what
/// was at `path` comes back. The outer error says that no copy of that could be made.
pub fn writing<T, E>(
    path: &Path,
    scratch: &Scratch,
    write: impl FnOnce() -> Result<T, E>,
) -> io::Result<Result<T, E>> {
    let postponed = postpone();
    leftovers().backup = Some(Backup::take(path, scratch.path())?);
    drop(postponed);
    let result = write();
    let postponed = postpone();
    let backup = leftovers().backup.take().expect("only one output is written at a time");
    match result {
        Ok(_) => postponed.commit(),
        Err(_) => backup.restore(),
    }
    Ok(result)
}
