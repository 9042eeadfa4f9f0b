//! The files that `fnspec build` writes: all of them, or none.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::args::unless_dash;
use crate::driver::build::{Emit, Outcome, Plan, name_report};
use crate::driver::files::{self, Draft, Mode};
use crate::driver::interrupt;
use crate::driver::specialize::ReportFormat;
use crate::reports::ReportArgs;
use crate::{Failure, name_of};

pub struct OutputFile {
    path: PathBuf,
    /// The job whose outcome it holds.
    job: usize,
    contents: Contents,
}

enum Contents {
    Product(Mode),
    Report(ReportFormat),
}

/// Whether the names of several outputs can derive from this one. `-`, `/dev/null` and `out/` have no stem.
pub fn is_stem(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    let ends_in_name = path.file_name().is_some_and(|name| text.ends_with(name.as_encoded_bytes()));
    ends_in_name && unless_dash(path).is_some() && (path.is_dir() || !files::is_stream(path))
}

/// Fails with a message if writing one would destroy an input or another.
pub fn list(plan: &Plan, reports: &ReportArgs) -> Result<Vec<OutputFile>, String> {
    let mut outputs = Vec::new();
    for (job, triple) in plan.graph.specializations() {
        outputs.extend(reports.files().map(|(path, format)| {
            let path = if plan.toolchains.len() > 1 { name_report(path, triple) } else { path.to_owned() };
            OutputFile { path, job, contents: Contents::Report(format) }
        }));
    }
    for (output, &job) in plan.outputs.iter().zip(&plan.graph.producers) {
        let mode = if output.emit == Emit::Exe { Mode::Executable } else { Mode::Plain };
        outputs.push(OutputFile { path: output.path.clone(), job, contents: Contents::Product(mode) });
    }
    for (position, OutputFile { path, .. }) in outputs.iter().enumerate() {
        if let Some(input) = plan.inputs().find(|input| files::is_same(path, &input.path)) {
            let (output, input) = (path.display(), input.path.display());
            return Err(format!(
                "the output {output} would replace the input {input}; give `-o` another name"
            ));
        }
        if outputs[..position].iter().any(|other| files::is_same(path, &other.path)) {
            return Err(format!("two outputs would be written to {}", path.display()));
        }
    }
    Ok(outputs)
}

/// No file is replaced until every one has been written beside its place.
pub fn write(outputs: &[OutputFile], outcomes: &[Arc<Outcome>]) -> Result<(), Failure> {
    let failed = |path: Option<&Path>, error| Failure::Write { file: name_of(path, "<stdout>"), error };
    let (streams, regular): (Vec<_>, Vec<_>) =
        outputs.iter().partition(|output| unless_dash(&output.path).is_none_or(files::is_stream));
    // A stream may block for ever, so an interrupt must not wait for it.
    for output in streams {
        let path = unless_dash(&output.path);
        let print = |out: &mut dyn Write| out.write_all(output.bytes(outcomes)).and_then(|()| out.flush());
        match files::write(path, files::Role::Early, print) {
            // A reader that has left must not keep the other files from being written.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(failed(path, error)),
            _ => {}
        }
    }
    let postponed = interrupt::postpone();
    let draft = |output: &&OutputFile| {
        let mode = if let Contents::Product(mode) = output.contents { mode } else { Mode::Plain };
        Draft::new(&output.path, mode, |out| out.write_all(output.bytes(outcomes)))
            .map_err(|error| failed(Some(&output.path), error))
    };
    let drafts: Vec<_> = regular.iter().map(draft).try_collect()?;
    (drafts.into_iter().zip(regular))
        .try_for_each(|(draft, output)| draft.publish().map_err(|error| failed(Some(&output.path), error)))?;
    postponed.commit();
    Ok(())
}

impl OutputFile {
    fn bytes<'a>(&self, outcomes: &'a [Arc<Outcome>]) -> &'a [u8] {
        match (&self.contents, &*outcomes[self.job]) {
            (Contents::Product(_), outcome) => outcome.product(),
            (Contents::Report(format), Outcome::Specialized(specialized)) => &specialized.reports[format],
            (Contents::Report(_), _) => unreachable!("only specializing makes a report"),
        }
    }
}
