//! The job that runs the passes on a module, and the key under which its result is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::num::NonZeroUsize;

use fnspec::{InputError, Module, OptimizeError, Options, Report};
use itertools::Itertools;

use super::cache::{Cache, Entry, Key, KeyBuilder};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportFormat {
    Json,
    Html,
    Remarks,
}

#[derive(Debug)]
pub struct Request {
    pub text: Vec<u8>,
    /// What errors and the HTML report call the input.
    pub name: String,
    /// `explain` is ignored: it follows from `reports`.
    pub options: Options,
    pub absent_names: AbsentNames,
    pub reports: BTreeSet<ReportFormat>,
    pub threads: NonZeroUsize,
}

/// What it means if an option names a symbol that the module does not define.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AbsentNames {
    Fail,
    /// The module is not all that the user wrote. Clang may have inlined the function, or it is in native code.
    Warn,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Specialized {
    pub text: Vec<u8>,
    /// One line on what was done.
    pub summary: String,
    /// Why nothing was specialized, and the remedy.
    pub hint: Option<String>,
    /// One for each format that was asked for.
    pub reports: BTreeMap<ReportFormat, Vec<u8>>,
    pub warnings: Vec<String>,
    /// Whether it came from the cache.
    pub is_reused: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SpecializeError {
    #[error("{}", error.render(name, true))]
    Input { name: String, error: InputError },
    #[error("error: {0}")]
    Optimize(OptimizeError),
}

impl ReportFormat {
    /// `name` is that of the input.
    pub fn write(self, report: &Report, name: &str, out: impl Write) -> io::Result<()> {
        match self {
            Self::Json => report.write_json(out),
            Self::Html => report.write_html(out, name),
            Self::Remarks => report.write_remarks(out),
        }
    }
}

pub fn run(mut request: Request, cache: Option<&Cache>) -> Result<Specialized, SpecializeError> {
    request.options.explain = !request.reports.is_empty();
    let Some(cache) = cache else { return specialize(request) };
    let (key, formats) = (request.key(), request.reports.clone());
    if let Some(hit) = cache.get(&key).and_then(|entry| Specialized::from_entry(entry, &formats)) {
        return Ok(Specialized { is_reused: true, ..hit });
    }
    let entry = specialize(request)?.into_entry();
    cache.put(&key, &entry);
    Ok(Specialized::from_entry(entry, &formats).expect("an entry holds all of a result"))
}

impl Request {
    fn key(&self) -> Key {
        // No `..` here: a new field must be keyed, or be known not to change the result.
        let Self { text, name, options, absent_names, reports, threads: _ } = self;
        let shown_name = reports.contains(&ReportFormat::Html).then_some(name);
        KeyBuilder::new("specialize")
            .field("text", text)
            .list("name", shown_name)
            .field("options", options.cache_key())
            .field("absent names", [*absent_names as u8])
            .list("reports", reports.iter().map(|&format| [format as u8]))
            .finish()
    }
}

fn specialize(request: Request) -> Result<Specialized, SpecializeError> {
    let Request { text, name, mut options, absent_names, reports, threads } = request;
    let invalid = |error| SpecializeError::Input { name: name.clone(), error };
    // The result is seldom much longer, and a vector that grows is copied.
    let mut result = Vec::with_capacity(text.len() + text.len() / 8);
    let mut module = Module::parse_with_threads(text, threads).map_err(invalid)?;
    let mut warnings = Vec::new();
    let report = loop {
        match module.optimize(&options) {
            Ok(report) => break report,
            Err(OptimizeError::Invalid(error)) => return Err(invalid(error)),
            // Such an error leaves the module unchanged.
            Err(error) if absent_names == AbsentNames::Warn && forget_name(&mut options, &error) => warnings
                .push(format!(
                    "{error}\nnote: the name is ignored; clang may have inlined it, or it is not in LLVM IR"
                )),
            Err(error) => return Err(SpecializeError::Optimize(error)),
        }
    };
    warnings.extend(report.unmatched_allocators.iter().map(ToString::to_string));
    warnings.extend(report.requested.iter().filter_map(fnspec::Specialized::warning));
    warnings.extend(report.profile.iter().filter(|fit| !fit.is_whole()).map(ToString::to_string));
    let render = |format: ReportFormat| (format, bytes_of(|out| format.write(&report, &name, out)));
    module.write(&mut result).expect("a vector takes any write");
    Ok(Specialized {
        text: result,
        summary: report.to_string(),
        hint: report.hint.map(|hint| hint.to_string()),
        reports: reports.into_iter().map(render).collect(),
        warnings,
        is_reused: false,
    })
}

/// Takes out of the options the name that `error` is about, if there is one.
fn forget_name(options: &mut Options, error: &OptimizeError) -> bool {
    let (name, lists) = match error {
        OptimizeError::UnknownFunction(unknown) => {
            (&unknown.name, vec![&mut options.always, &mut options.never, &mut options.profile_exclude])
        }
        OptimizeError::UnmatchedExport { pattern, .. } => (pattern, vec![&mut options.exports]),
        _ => return false,
    };
    lists.into_iter().map(|list| list.extract_if(.., |other| other == name).count()).sum::<usize>() > 0
}

fn bytes_of(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("a vector takes any write");
    bytes
}

impl Specialized {
    fn into_entry(self) -> Entry {
        let Self { text, summary, hint, reports, warnings, is_reused: _ } = self;
        let fixed = [text, summary.into(), hint.unwrap_or_default().into()];
        let warnings = warnings.into_iter().map(String::into_bytes);
        Entry { parts: fixed.into_iter().chain(reports.into_values()).chain(warnings).collect() }
    }

    fn from_entry(entry: Entry, formats: &BTreeSet<ReportFormat>) -> Option<Self> {
        let mut parts = entry.parts.into_iter();
        let [text, summary, hint] = parts.next_array()?;
        Some(Self {
            text,
            summary: String::from_utf8(summary).ok()?,
            hint: Some(String::from_utf8(hint).ok()?).filter(|hint| !hint.is_empty()),
            reports: formats.iter().map(|&format| Some((format, parts.next()?))).collect::<Option<_>>()?,
            warnings: parts.map(String::from_utf8).try_collect().ok()?,
            is_reused: false,
        })
    }
}
