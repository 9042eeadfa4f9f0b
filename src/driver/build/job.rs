//! One action for one toolchain, and the command that carries it out.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{Dialect, Ir, Language};
use super::merge::Merge;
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
    pub work: Work,
}

pub enum Work {
    /// Reads the product of the first job that it needs, if there is one.
    Call(ToolCall),
    Merge(Box<Merge>),
    Specialize,
    /// The same as a call, and then a link of its object with those of the sources that were kept apart.
    CallAndGather(ToolCall, Link),
    Link {
        link: Link,
        /// Compiles C from standard input.
        compile: ToolCall,
    },
}

/// A link in which it is not yet known which objects stand for the sources.
#[derive(Clone)]
pub struct Link {
    pub clang: Arc<Tool>,
    pub slots: Vec<Slot>,
    /// Of the output.
    pub name: PathBuf,
}

#[derive(Clone)]
pub enum Slot {
    Flag(OsString),
    /// An object, a library or assembly.
    Input(OsString),
    Source,
}

/// A run of a tool, in terms that do not depend on where its temporary files are.
#[derive(Clone)]
pub struct ToolCall {
    pub tool: Arc<Tool>,
    pub flags: Vec<OsString>,
    pub operands: Operands,
    pub destination: Destination,
}

#[derive(Clone)]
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
    /// The words of a link, with the needed objects among them in order.
    Objects(Vec<Word>),
}

#[derive(Clone)]
pub enum Word {
    Given(OsString),
    /// A temporary file of this name.
    Object(String),
}

#[derive(Clone)]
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

impl Job {
    pub fn call(&self) -> Option<&ToolCall> {
        if let Work::Call(call) | Work::CallAndGather(call, _) = &self.work { Some(call) } else { None }
    }

    /// What it will do, if every source joins the module.
    pub fn describe(&self) -> String {
        match &self.work {
            Work::Call(call) | Work::CallAndGather(call, _) => call.to_string(),
            Work::Merge(merge) => merge.llvm_link.to_string(),
            Work::Specialize => "fnspec's own passes".to_owned(),
            Work::Link { link, .. } => link.call([vec![OBJECT.to_owned()]]).to_string(),
        }
    }
}

impl Link {
    /// `objects` has, for each source, the names of the objects that take its place.
    pub fn call(&self, objects: impl IntoIterator<Item = Vec<String>>) -> ToolCall {
        let mut objects = objects.into_iter();
        let words = self.slots.iter().flat_map(|slot| match slot {
            Slot::Flag(word) | Slot::Input(word) => vec![Word::Given(word.clone())],
            Slot::Source => objects.next().into_iter().flatten().map(Word::Object).collect(),
        });
        ToolCall {
            tool: self.clang.clone(),
            flags: Vec::new(),
            operands: Operands::Objects(words.collect()),
            destination: Destination::File(self.name.clone()),
        }
    }
}

impl Word {
    pub fn object(&self) -> Option<&String> {
        if let Self::Object(name) = self { Some(name) } else { None }
    }
}

impl ToolCall {
    /// The compilation of a source, from the text that the preprocessor has made of it.
    pub fn on_preprocessed(&self) -> Self {
        let is_cxx =
            self.flags.last().is_some_and(|language| language == Language::Source(Dialect::Cxx).name());
        let language = Language::Preprocessed(if is_cxx { Dialect::Cxx } else { Dialect::C });
        let flags = self.flags.iter().cloned().chain(["-x", language.name()].map(Into::into)).collect();
        Self { flags, operands: Operands::Piped { name: "<stdin>", search: Vec::new() }, ..self.clone() }
    }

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
            Operands::Objects(words) => start.args(words.iter().map(|word| match word {
                Word::Given(word) => word.clone(),
                Word::Object(name) => folder.join(name).into(),
            })),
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
            Operands::Source(_) | Operands::Modules(_) | Operands::Objects(_) => None,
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
        match self.call().map(|call| &call.operands) {
            Some(Operands::Source(path) | Operands::Ir { path, .. }) => {
                write!(f, " {}", Invocation::new(path))
            }
            _ => Ok(()),
        }
    }
}
