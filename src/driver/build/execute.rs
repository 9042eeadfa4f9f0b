//! Carries out one job, or takes its result from the cache.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::process::Stdio;

use fnspec::{OptimizeError, Options};
use itertools::Itertools;
use memchr::memmem;

use super::error::JobError;
use super::job::{Destination, Job, OBJECT, Operands, ToolCall};
use super::key::Keys;
use crate::driver::cache::{Cache, Entry};
use crate::driver::interrupt::Scratch;
use crate::driver::specialize::{self, ReportFormat, Request, SpecializeError, Specialized};
use crate::driver::tool::{Printed, ToolFailure};

/// All that a job gives, whether it ran or not.
pub enum Outcome {
    Tool { printed: Printed, is_reused: bool },
    Specialized(Specialized),
}

pub struct Executor<'a> {
    pub options: Options,
    /// Whether the plan found the program whole, whatever the options say.
    pub is_whole: bool,
    pub reports: &'a BTreeSet<ReportFormat>,
    pub threads: NonZeroUsize,
    pub cache: Option<&'a Cache>,
    pub keys: Keys<'a>,
}

impl Outcome {
    pub fn product(&self) -> &[u8] {
        match self {
            Self::Tool { printed, .. } => &printed.output,
            Self::Specialized(specialized) => &specialized.text,
        }
    }

    pub fn messages(&self) -> &[u8] {
        match self {
            Self::Tool { printed, .. } => &printed.messages,
            Self::Specialized(_) => &[],
        }
    }

    pub fn is_reused(&self) -> bool {
        let (Self::Tool { is_reused, .. } | Self::Specialized(Specialized { is_reused, .. })) = self;
        *is_reused
    }
}

impl Executor<'_> {
    /// `needs` are the products that the job reads.
    pub fn run(&self, job: &Job, needs: &[&[u8]]) -> Result<Outcome, JobError> {
        // The action and the triple are only labels: the flags have both.
        let Job { action: _, triple: _, needs: _, call } = job;
        let Some(call) = call else { return self.specialize(needs[0]) };
        let (Printed { output, messages }, is_reused) = self.reuse_or_call(call, needs)?;
        Ok(Outcome::Tool { printed: Printed { output, messages: name_piped(&messages, call) }, is_reused })
    }

    fn specialize(&self, text: &[u8]) -> Result<Outcome, JobError> {
        let mut options = self.options.clone();
        options.whole_program |= self.is_whole;
        let request = Request {
            text: text.to_vec(),
            name: "<linked IR>".to_owned(),
            options,
            reports: self.reports.clone(),
            threads: self.threads,
        };
        match specialize::run(request, self.cache) {
            // The passes would name a flag that the user did not give.
            Err(SpecializeError::Optimize(OptimizeError::NoEntryPoint)) if self.is_whole => {
                Err(JobError::NoMain)
            }
            result => Ok(Outcome::Specialized(result?)),
        }
    }

    fn reuse_or_call(&self, call: &ToolCall, needs: &[&[u8]]) -> Result<(Printed, bool), JobError> {
        let scratch = Scratch::new()?;
        let slot = self.cache.and_then(|cache| Some((cache, self.keys.of(call, needs, &scratch)?)));
        let Some((cache, key)) = slot else { return Ok((run_tool(call, needs, &scratch)?, false)) };
        if let Some(printed) = cache.get(&key.key).and_then(from_entry) {
            return Ok((printed, true));
        }
        let Printed { output, messages } = run_tool(call, needs, &scratch)?;
        let entry = Entry { parts: vec![output, messages] };
        if key.is_current() {
            cache.put(&key.key, &entry);
        }
        Ok((from_entry(entry).expect("it has both parts"), false))
    }
}

fn from_entry(entry: Entry) -> Option<Printed> {
    let [output, messages] = entry.parts.try_into().ok()?;
    Some(Printed { output, messages })
}

/// Gives the product as the output, and messages that name no temporary folder.
fn run_tool(call: &ToolCall, needs: &[&[u8]], scratch: &Scratch) -> Result<Printed, JobError> {
    let piped = |bytes| scratch.write("input", bytes).and_then(File::open).map(Stdio::from);
    let input = match &call.operands {
        Operands::Source(_) => Stdio::null(),
        Operands::Ir { contents, .. } => piped(&contents.0)?,
        Operands::Piped { .. } => piped(needs[0])?,
        Operands::Modules(names) => {
            names
                .iter()
                .zip_eq(needs)
                .try_for_each(|(name, module)| scratch.write(name, module).map(drop))?;
            Stdio::null()
        }
        Operands::Object { .. } => scratch.write(OBJECT, needs[0]).map(|_| Stdio::null())?,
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

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::new(), 0);
    for at in memmem::find_iter(text, old) {
        replaced.extend([&text[copied..at], new].concat());
        copied = at + old.len();
    }
    [&replaced, &text[copied..]].concat()
}
