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
    Tool { printed: Printed, is_reused: bool },
    Merged(Merged),
    Specialized(Specialized),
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
            Self::Tool { printed, .. } | Self::Merged(Merged { printed, .. }) => &printed.output,
            Self::Specialized(specialized) => &specialized.text,
        }
    }

    pub fn messages(&self) -> &[u8] {
        match self {
            Self::Tool { printed, .. } | Self::Merged(Merged { printed, .. }) => &printed.messages,
            Self::Specialized(_) => &[],
        }
    }

    pub fn is_reused(&self) -> bool {
        let (Self::Tool { is_reused, .. }
        | Self::Merged(Merged { is_reused, .. })
        | Self::Specialized(Specialized { is_reused, .. })) = self;
        *is_reused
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
        let (printed, is_reused) = match work {
            Work::Merge(merge) => return merge.run(&products, self).map(Outcome::Merged),
            Work::Specialize => return self.specialize(products[0], needs[0].composition()),
            Work::Call(call) => self.reuse_or_call(call, &products)?,
            Work::CallAndGather(call, gather) => {
                let (mut printed, is_reused) = self.reuse_or_call(call, &products[..1])?;
                if needs[1].composition().has_part_apart() {
                    let gathered = run_link(gather, &[(OBJECT, &printed.output)], needs[1].composition())?;
                    printed.output = gathered.output;
                    printed.messages.extend(gathered.messages);
                }
                (printed, is_reused)
            }
            Work::Link { link, compile } => {
                (self.link(link, compile, products[0], needs[1].composition())?, false)
            }
        };
        Ok(Outcome::Tool { printed, is_reused })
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
    ) -> Result<Printed, JobError> {
        let (lost, module) = (composition.lost_references(object), (OBJECT, object));
        if !lost.is_empty()
            && let Ok((references, _)) = self.reuse_or_call(compile, &[lost.as_bytes()])
            && let Ok(linked) = run_link(link, &[module, ("references.o", &references.output)], composition)
        {
            return Ok(linked);
        }
        // Clang too deletes some code, so a member that only such code wants need not be one that links.
        run_link(link, &[module], composition)
    }

    /// Also says whether the result came from the cache.
    pub fn reuse_or_call(&self, call: &ToolCall, needs: &[&[u8]]) -> Result<(Printed, bool), JobError> {
        let scratch = Scratch::new()?;
        let slot = self.cache.map(|cache| (cache, self.keys.of(call, needs, &scratch)));
        let (mut printed, is_reused) = match slot {
            Some((cache, Ok(key))) => match cache.get(&key.key).and_then(from_entry) {
                Some(printed) => (printed, true),
                None => {
                    let Printed { output, messages } = run_tool(call, needs, &scratch)?;
                    let entry = Entry { parts: vec![output, messages] };
                    if key.is_current() {
                        cache.put(&key.key, &entry);
                    }
                    (from_entry(entry).expect("it has both parts"), false)
                }
            },
            Some((_, Err(Unkeyed::Drained(text)))) => {
                (run_tool(&call.on_preprocessed(), &[&text], &scratch)?, false)
            }
            Some((_, Err(Unkeyed::Unlisted))) | None => (run_tool(call, needs, &scratch)?, false),
        };
        printed.messages = name_piped(&printed.messages, call);
        Ok((printed, is_reused))
    }
}

/// Links the module's objects and those of the sources that were kept apart, each in its place.
fn run_link(link: &Link, own: &[(&str, &[u8])], composition: &Composition) -> Result<Printed, JobError> {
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

fn from_entry(entry: Entry) -> Option<Printed> {
    let [output, messages] = entry.parts.try_into().ok()?;
    Some(Printed { output, messages })
}

/// Gives the product as the output, and messages that name no temporary folder.
fn run_tool(call: &ToolCall, needs: &[&[u8]], scratch: &Scratch) -> Result<Printed, JobError> {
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
    let (output, messages) = match &call.destination {
        Destination::StandardOutput => (output, messages),
        // A linker that is asked for a map or a trace prints it to standard output.
        Destination::File(name) => (fs::read(folder.join(name))?, [output, messages].concat()),
    };
    Ok(Printed { output, messages: without_folder(&messages) })
}

fn name_piped(messages: &[u8], call: &ToolCall) -> Vec<u8> {
    match call.piped_name() {
        Some(name) => replace(messages, b"<stdin>", name.as_os_str().as_encoded_bytes()),
        None => messages.to_vec(),
    }
}
