//! Carries out one job, or takes its result from the cache.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::process::Stdio;
use std::sync::Arc;

use fnspec::Options;
use itertools::Itertools;

use super::error::JobError;
use super::job::{Destination, Job, Link, OBJECT, Operands, ToolCall, Word, Work};
use super::key::{Keys, Unkeyed};
use super::merge::{Composition, Merged, Part};
use crate::driver::cache::{Cache, Entry};
use crate::driver::interrupt::Scratch;
use crate::driver::specialize::{self, AbsentNames, ReportFormat, Request, Specialized};
use crate::driver::tool::{Printed, ToolFailure, replace};

/// All that a job gives, whether it ran or not.
pub enum Outcome {
    Tool(ToolRun),
    Merged(Merged),
    Specialized(Specialized),
}

#[derive(Default)]
pub struct ToolRun {
    pub product: Vec<u8>,
    pub messages: Vec<u8>,
    /// What a linker has printed to standard output, such as a map. No job that is cached prints any.
    pub listing: Vec<u8>,
    pub is_reused: bool,
}

pub struct Executor<'a> {
    pub options: Options,
    pub reports: &'a BTreeSet<ReportFormat>,
    pub threads: NonZeroUsize,
    pub cache: Option<&'a Cache>,
    pub keys: Keys<'a>,
}

impl Outcome {
    pub fn product(&self) -> &[u8] {
        match self {
            Self::Tool(run) | Self::Merged(Merged { run, .. }) => &run.product,
            Self::Specialized(specialized) => &specialized.text,
        }
    }

    pub fn messages(&self) -> &[u8] {
        if let Self::Tool(run) | Self::Merged(Merged { run, .. }) = self { &run.messages } else { &[] }
    }

    pub fn listing(&self) -> &[u8] {
        if let Self::Tool(run) = self { &run.listing } else { &[] }
    }

    pub fn is_reused(&self) -> bool {
        match self {
            Self::Tool(run) | Self::Merged(Merged { run, .. }) => run.is_reused,
            Self::Specialized(specialized) => specialized.is_reused,
        }
    }

    /// Needs the outcome of `link-ir`.
    pub fn composition(&self) -> &Composition {
        let Self::Merged(merged) = self else { unreachable!("only `link-ir` composes the program") };
        &merged.composition
    }
}

impl Executor<'_> {
    /// `needs` are the outcomes of the jobs that this one needs.
    pub fn run(&self, job: &Job, needs: &[Arc<Outcome>]) -> Result<Outcome, JobError> {
        // The action and the triple are only labels: the flags have both.
        let Job { action: _, triple: _, needs: _, work } = job;
        let products = needs.iter().map(|need| need.product()).collect_vec();
        // A job that needs the composition has `link-ir` as the last of its needs.
        let composition = || needs.last().expect("the job has needs").composition();
        match work {
            Work::Merge(merge) => merge.run(&products, self).map(Outcome::Merged),
            Work::Specialize => self.specialize(products[0], composition()),
            Work::Call(call) => self.reuse_or_call(call, &products).map(Outcome::Tool),
            Work::CallAndGather(call, gather) => {
                let mut run = self.reuse_or_call(call, &products[..1])?;
                if composition().has_part_apart() {
                    let gathered = run_link(gather, &[(OBJECT, &run.product)], composition())?;
                    run.product = gathered.product;
                    run.messages.extend(gathered.messages);
                }
                Ok(Outcome::Tool(run))
            }
            Work::Link { link, compile } => {
                self.link(link, compile, products[0], composition()).map(Outcome::Tool)
            }
        }
    }

    fn specialize(&self, text: &[u8], composition: &Composition) -> Result<Outcome, JobError> {
        let mut options = self.options.clone();
        // With nothing exported, the link is bound to fail or to drop it all, and says so best itself.
        options.whole_program |= composition.openness.is_none() && !composition.exports.is_empty();
        if options.whole_program {
            options.exports.extend(composition.exports.iter().cloned());
        }
        options.semantic_interposition = composition.is_preemptible;
        let request = Request {
            text: text.to_vec(),
            name: "<linked IR>".to_owned(),
            options,
            absent_names: if composition.has_part_apart() { AbsentNames::Warn } else { AbsentNames::Fail },
            reports: self.reports.clone(),
            threads: self.threads,
        };
        Ok(Outcome::Specialized(specialize::run(request, self.cache)?))
    }

    fn link(
        &self,
        link: &Link,
        compile: &ToolCall,
        object: &[u8],
        composition: &Composition,
    ) -> Result<ToolRun, JobError> {
        let (lost, module) = (composition.retained.lost_references(object, self)?, (OBJECT, object));
        if lost.is_empty() {
            return run_link(link, &[module], composition);
        }
        let references = self.reuse_or_call(compile, &[lost.as_bytes()])?.product;
        run_link(link, &[module, ("references.o", &references)], composition)
    }

    pub fn reuse_or_call(&self, call: &ToolCall, needs: &[&[u8]]) -> Result<ToolRun, JobError> {
        let scratch = Scratch::new()?;
        let slot = self.cache.map(|cache| (cache, self.keys.of(call, needs, &scratch)));
        let run = match slot {
            Some((cache, Ok(key))) => match cache.get(&key.key).and_then(from_entry) {
                Some(run) => ToolRun { is_reused: true, ..run },
                None => {
                    let ToolRun { product, messages, .. } = run_tool(call, needs, &scratch)?;
                    let entry = Entry { parts: vec![product, messages] };
                    if key.is_current() {
                        cache.put(&key.key, &entry);
                    }
                    from_entry(entry).expect("it has both parts")
                }
            },
            Some((_, Err(Unkeyed::Drained(text)))) => run_tool(&call.on_preprocessed(), &[&text], &scratch)?,
            Some((_, Err(Unkeyed::Unlisted))) | None => run_tool(call, needs, &scratch)?,
        };
        Ok(ToolRun { messages: name_piped(&run.messages, call), ..run })
    }
}

/// Links the module's objects and those of the sources that were kept apart, each in its place.
fn run_link(link: &Link, own: &[(&str, &[u8])], composition: &Composition) -> Result<ToolRun, JobError> {
    let objects_of = |part| match part {
        &Part::Host => own.to_vec(),
        Part::Merged => Vec::new(),
        Part::Apart { name, object } => vec![(name.as_str(), object.as_slice())],
    };
    let objects = composition.parts.iter().map(objects_of).collect_vec();
    let names = objects.iter().map(|objects| objects.iter().map(|&(name, _)| name.to_owned()).collect());
    let contents = objects.iter().flatten().map(|&(_, object)| object).collect_vec();
    run_tool(&link.call(names), &contents, &Scratch::new()?)
}

fn from_entry(entry: Entry) -> Option<ToolRun> {
    let [product, messages] = entry.parts.try_into().ok()?;
    Some(ToolRun { product, messages, ..ToolRun::default() })
}

/// What it gives names no temporary folder.
fn run_tool(call: &ToolCall, needs: &[&[u8]], scratch: &Scratch) -> Result<ToolRun, JobError> {
    let piped = |bytes| scratch.write("input", bytes).and_then(File::open).map(Stdio::from);
    let write_all = |names: Vec<&String>| {
        let mut files = names.into_iter().zip_eq(needs);
        files.try_for_each(|(name, bytes)| scratch.write(name, bytes).map(drop)).map(|()| Stdio::null())
    };
    let input = match &call.operands {
        // A source may include `/dev/stdin`.
        Operands::Source(_) => Stdio::inherit(),
        Operands::Ir { contents, .. } => piped(&contents.0)?,
        Operands::Piped { .. } => piped(needs[0])?,
        Operands::Modules(names) => write_all(names.iter().collect())?,
        Operands::Objects(words) => write_all(words.iter().filter_map(Word::object).collect())?,
    };
    let folder = scratch.path().join("");
    let without_folder = |messages: &[u8]| replace(messages, folder.as_os_str().as_encoded_bytes(), b"");
    let Printed { output, messages } =
        call.invocation(&folder).run_on(input, scratch).map_err(|failure| {
            let messages = name_piped(&without_folder(failure.messages()), call);
            let status = match failure {
                ToolFailure::Start { error, .. } => error.to_string(),
                ToolFailure::Failed { status, .. } => status.to_string(),
            };
            JobError::Failed { command: call.to_string(), status, messages }
        })?;
    let (product, listing, messages) = match (&call.destination, &call.operands) {
        (Destination::StandardOutput, _) => (output, Vec::new(), messages),
        (Destination::File(name), Operands::Objects(_)) => (fs::read(folder.join(name))?, output, messages),
        (Destination::File(name), _) => {
            (fs::read(folder.join(name))?, Vec::new(), [output, messages].concat())
        }
    };
    Ok(ToolRun {
        product,
        messages: without_folder(&messages),
        listing: without_folder(&listing),
        is_reused: false,
    })
}

fn name_piped(messages: &[u8], call: &ToolCall) -> Vec<u8> {
    match call.piped_name() {
        Some(name) => replace(messages, b"<stdin>", name.as_os_str().as_encoded_bytes()),
        None => messages.to_vec(),
    }
}
