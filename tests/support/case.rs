//! What a test file asks for, and what the library makes of it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::Parser;
use fnspec::{InputError, Module, OptimizeError, Options};
use libtest_mimic::Failed;
use regex::Regex;

use super::pipeline::PipelineArgs;

pub struct Case {
    pub path: PathBuf,
    pub text: Vec<u8>,
    /// Never empty. Each must meet all of the expectations.
    pub jobs: Vec<Job>,
    /// Each with its line.
    pub expectations: Vec<(usize, Expectation)>,
    /// The versions that must read the input.
    pub llvm_versions: Vec<u32>,
    /// What the interpreter does in place of printing the `.expected` file.
    pub obstacle: Option<String>,
}

pub enum Expectation {
    Check(String),
    CheckNext(String),
    CheckNot(String),
    Count(usize, String),
    Clones(usize),
    Unchanged,
    Error { line: Option<usize>, column: Option<usize>, text: String },
}

#[derive(Debug, Clone)]
pub enum Job {
    Opt(Box<Options>),
    Fmt,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Optimize(#[from] OptimizeError),
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct OptionsLine {
    #[command(flatten)]
    pipeline: PipelineArgs,
}

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\u{feff}?\s*;\s*(?:(unchanged)\s*$|([\w-]+):(.*))").unwrap());
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:(\d+)(?::(\d+))?:?(?:\s+|$))?(.*)").unwrap());
/// Directives with a slip in them, which must not pass for prose.
static MISSPELT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(check.*|(option|command|count|clone|error|llvm|run)s?|unchanged)$").unwrap()
});

impl Case {
    pub fn read(path: &Path) -> Result<Self, Failed> {
        let text = std::fs::read(path)?;
        let lines = String::from_utf8_lossy(&text).into_owned();
        let (jobs, expectations, llvm_versions, obstacle) = Default::default();
        let mut case = Self { path: path.to_owned(), text, jobs, expectations, llvm_versions, obstacle };
        for (number, line) in (1..).zip(lines.lines()) {
            let Some(parts) = DIRECTIVE.captures(line) else { continue };
            let added = match parts.get(1) {
                Some(_) => Ok(Some(Expectation::Unchanged)),
                None => case.directive(&parts[2], parts[3].trim()),
            };
            let added = added.map_err(|error| format!("line {number}: {}", error.message().unwrap_or("")))?;
            case.expectations.extend(added.map(|expectation| (number, expectation)));
        }
        if case.expectations.is_empty()
            && case.llvm_versions.is_empty()
            && case.companion("expected").is_none()
        {
            return Err("the test expects nothing".into());
        }
        if case.obstacle.is_some() && case.companion("expected").is_none() {
            return Err("a `run` line needs an `.expected` file".into());
        }
        if case.jobs.is_empty() {
            case.jobs.push(Job::Opt(Box::default()));
        }
        Ok(case)
    }

    /// Takes in a setting, or returns an expectation.
    fn directive(&mut self, name: &str, value: &str) -> Result<Option<Expectation>, Failed> {
        match name {
            "options" => {
                let line = OptionsLine::try_parse_from(value.split_whitespace())?;
                self.jobs.push(Job::Opt(Box::new(line.pipeline.into_options())));
            }
            "command" if value == "fmt" => self.jobs.push(Job::Fmt),
            "llvm" => {
                self.llvm_versions = value.split_whitespace().map(str::parse).collect::<Result<_, _>>()?
            }
            "run" if !value.is_empty() => self.obstacle = Some(value.into()),
            "check" => return Ok(Some(Expectation::Check(value.into()))),
            "check-next" => return Ok(Some(Expectation::CheckNext(value.into()))),
            "check-not" => return Ok(Some(Expectation::CheckNot(value.into()))),
            "clones" => return Ok(Some(Expectation::Clones(value.parse()?))),
            "count" => {
                let (count, text) = value.split_once(' ').ok_or("expected `count: N TEXT`")?;
                return Ok(Some(Expectation::Count(count.parse()?, text.trim().into())));
            }
            "error" => {
                let parts = PLACE.captures(value).expect("every part is optional");
                let number = |group| parts.get(group).map(|digits| digits.as_str().parse()).transpose();
                let (line, column) = (number(1)?, number(2)?);
                return Ok(Some(Expectation::Error { line, column, text: parts[3].into() }));
            }
            _ if MISSPELT.is_match(name) => return Err(format!("`{name}: {value}` is no directive").into()),
            _ => {}
        }
        Ok(None)
    }

    /// The file beside the test with this extension, if there is one.
    pub fn companion(&self, extension: &str) -> Option<PathBuf> {
        Some(self.path.with_extension(extension)).filter(|path| path.is_file())
    }

    pub fn expects_error(&self) -> bool {
        self.expectations.iter().any(|(_, expectation)| matches!(expectation, Expectation::Error { .. }))
    }

    /// The test's own jobs, then those whose output must be right for any valid input.
    pub fn jobs_and_variants(&self) -> Vec<Job> {
        let forced = self.jobs.iter().map(|job| {
            let mut options = if let Job::Opt(options) = job { options.clone() } else { Box::default() };
            options.force = true;
            Job::Opt(options)
        });
        self.jobs.iter().cloned().chain(forced).chain([Job::Fmt]).collect()
    }
}

impl Job {
    pub fn run(&self, text: &[u8], threads: usize) -> Result<Vec<u8>, Refusal> {
        let threads = NonZeroUsize::new(threads).expect("there is a thread");
        let mut module = Module::parse_with_threads(text.to_vec(), threads)?;
        module.verify()?;
        let mut output = Vec::new();
        let written = match self {
            Self::Fmt => module.write_formatted(&mut output),
            Self::Opt(options) => {
                let mut options = options.clone();
                options.verify_each = true;
                module.optimize(&options)?;
                module.write(&mut output)
            }
        };
        written.expect("a vector takes any write");
        Ok(output)
    }
}
