//! One action for one toolchain, and the command that carries it out.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::Ir;
use super::toolchain::Triple;
use crate::driver::llvm::Tool;
use crate::driver::tool::Invocation;

/// A position in the list of jobs.
pub type JobId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Compile,
    LinkIr,
    Specialize,
    Generate,
    Assemble,
    Link,
}

pub struct Job {
    pub action: Action,
    pub triple: Triple,
    /// Earlier jobs, whose products it reads.
    pub needs: Vec<JobId>,
    /// `None` for fnspec's own work.
    pub call: Option<ToolCall>,
}

/// A run of a tool, in terms that do not depend on where its temporary files are.
pub struct ToolCall {
    pub tool: Arc<Tool>,
    pub flags: Vec<OsString>,
    pub operands: Operands,
    pub destination: Destination,
}

pub enum Operands {
    Source(PathBuf),
    /// An input, on standard input.
    Ir {
        path: PathBuf,
        contents: Arc<Ir>,
    },
    /// The needed product, on standard input so that no temporary name gets into the result. `search` has
    /// the folders in which the assembler looks for files.
    Piped {
        name: &'static str,
        search: Vec<OsString>,
    },
    /// The needed products, under these names.
    Modules(Vec<String>),
    /// The needed object, and the words after it.
    Object {
        rest: Vec<OsString>,
    },
}

pub enum Destination {
    StandardOutput,
    /// A temporary file of this name.
    File(PathBuf),
}

pub const OBJECT: &str = "fnspec.o";

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compile => "compile",
            Self::LinkIr => "link-ir",
            Self::Specialize => "specialize",
            Self::Generate => "codegen",
            Self::Assemble => "assemble",
            Self::Link => "link",
        }
    }
}

impl ToolCall {
    /// `folder` holds the temporary files.
    pub fn invocation(&self, folder: &Path) -> Invocation {
        let start = self.tool.invocation().args(&self.flags);
        let with_operands = match &self.operands {
            Operands::Source(path) => start.arg(path),
            Operands::Ir { .. } => start.arg("-"),
            Operands::Piped { search, .. } => {
                // The driver keeps `-I` from the back end when the input is IR.
                let forward = |flag| [OsString::from("-Xclang"), OsString::clone(flag)];
                start.args(search).args(search.iter().flat_map(forward)).arg("-")
            }
            Operands::Modules(names) => start.args(names.iter().map(|name| folder.join(name))),
            Operands::Object { rest } => start.arg(folder.join(OBJECT)).args(rest),
        };
        match &self.destination {
            Destination::StandardOutput => with_operands.args(["-o", "-"]),
            Destination::File(name) => with_operands.arg("-o").arg(folder.join(name)),
        }
    }

    /// What messages call standard input.
    pub fn piped_name(&self) -> Option<&Path> {
        match &self.operands {
            Operands::Ir { path, .. } => Some(path),
            Operands::Piped { name, .. } => Some(Path::new(name)),
            Operands::Source(_) | Operands::Modules(_) | Operands::Object { .. } => None,
        }
    }
}

/// The command on one line, with bare names for the temporary files.
impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.invocation(Path::new("")))?;
        self.piped_name().map_or(Ok(()), |name| write!(f, " < {}", Invocation::new(name)))
    }
}

/// The action, the target, and the input if there is one.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.action.name(), self.triple)?;
        match self.call.as_ref().map(|call| &call.operands) {
            Some(Operands::Source(path) | Operands::Ir { path, .. }) => {
                write!(f, " {}", Invocation::new(path))
            }
            _ => Ok(()),
        }
    }
}
