//! Finds clang, and the other tools of the same LLVM.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::interrupt::Scratch;
use super::tool::{Invocation, ToolFailure};

/// The versions whose text fnspec reads.
const VERSIONS: std::ops::RangeInclusive<u32> = 14..=23;

#[derive(Debug, thiserror::Error)]
pub enum LlvmError {
    #[error(
        "error: there is no clang on the PATH\n\
         help: install clang and LLVM (on Debian, `apt install clang llvm`), or name the compiler with `--cc`"
    )]
    NoClang,
    #[error("error: cannot find the compiler `{}`\nhelp: install it, or give its path", .0.display())]
    NoSuchCompiler(PathBuf),
    #[error("error: `{}` is not clang, and only clang can build LLVM IR", .0.display())]
    NotClang(PathBuf),
    #[error(
        "error: cannot find the `{tool}` of LLVM {version}, beside {} or on the PATH\n\
         help: install it (on Debian, `apt install llvm-{version}`)",
        clang.display()
    )]
    NoCompanion { tool: &'static str, version: u32, clang: PathBuf },
    #[error(transparent)]
    Tool(#[from] ToolFailure),
}

/// A program on this machine.
#[derive(Debug, Clone)]
pub struct Tool {
    pub path: PathBuf,
    /// Changes when the tool does: what it says of its version, and the size and age of its file.
    pub identity: String,
    /// The major version of its LLVM.
    pub version: u32,
}

#[derive(Debug, Clone)]
pub struct Clang {
    pub tool: Tool,
    /// The target that it builds for unless told otherwise.
    pub triple: String,
}

impl Tool {
    /// `None` unless `--version` prints `marker` and then a version. Also gives all that it printed.
    fn probe(path: PathBuf, marker: &str, scratch: &Scratch) -> Result<Option<(Self, String)>, ToolFailure> {
        let printed = Invocation::new(&path).arg("--version").run(scratch)?;
        let text = String::from_utf8_lossy(&printed.output).into_owned();
        let version = text.split_once(marker).and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let file = std::fs::metadata(&path).ok().map(|file| {
            (
                file.len(),
                file.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()),
            )
        });
        let identity = format!("{file:?}\n{text}");
        Ok(version.map(|version| (Self { path, identity, version }, text)))
    }

    pub fn invocation(&self) -> Invocation {
        Invocation::new(&self.path)
    }
}

/// The commands in what `clang -###` has printed. `None` if a word has a line break.
pub fn listed_commands(listing: &str) -> Option<Vec<Vec<String>>> {
    listing.lines().filter(|line| line.starts_with(" \"")).map(shlex::split).collect()
}

impl Clang {
    /// The compiler that the user named, or else `clang`, or else the newest `clang-N`.
    pub fn locate(named: Option<&OsStr>) -> Result<PathBuf, LlvmError> {
        match named {
            Some(name) => which::which(name).map_err(|_| LlvmError::NoSuchCompiler(name.into())),
            None => {
                let versioned = VERSIONS.rev().map(|version| format!("clang-{version}"));
                let mut names = ["clang".to_owned()].into_iter().chain(versioned);
                names.find_map(|name| which::which(name).ok()).ok_or(LlvmError::NoClang)
            }
        }
    }

    /// The same, once it has said that it is clang.
    pub fn find(named: Option<&OsStr>, scratch: &Scratch) -> Result<Self, LlvmError> {
        let path = Self::locate(named)?;
        let found = Tool::probe(path.clone(), "clang version ", scratch)?.and_then(|(tool, text)| {
            let triple = text.lines().find_map(|line| line.strip_prefix("Target: "))?.to_owned();
            Some(Self { tool, triple })
        });
        found.ok_or(LlvmError::NotClang(path))
    }

    /// A tool such as `llvm-link`, of this clang's version.
    pub fn companion(&self, tool: &'static str, scratch: &Scratch) -> Result<Tool, LlvmError> {
        let Tool { path, version, .. } = &self.tool;
        let real = std::fs::canonicalize(path).ok();
        let beside = real.as_deref().and_then(Path::parent).map(|folder| folder.join(tool));
        let names = beside.into_iter().chain([format!("{tool}-{version}").into(), tool.into()]);
        for candidate in names.filter_map(|name| which::which(name).ok()) {
            match Tool::probe(candidate, "LLVM version ", scratch)? {
                Some((found, _)) if found.version == *version => return Ok(found),
                _ => {}
            }
        }
        Err(LlvmError::NoCompanion { tool, version: *version, clang: path.clone() })
    }
}
