//! The second run of the linker: the user's command line, with the specialized module in place of all IR.
//!
//! The symbols must resolve as they did in the first run, although the module has lost the references that
//! drew members out of archives, and is one file where there were many. So the native members that were
//! loaded come back in copies of their archives, which are linked whole.

mod gnu;
mod lld;
mod stand_ins;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use stand_ins::StandIns;

use super::assemble::Bitcode;
use crate::driver::interrupt::{self, Scratch};
use crate::driver::linker::{Answer, Family, Line, Linker, Obstacle, Survey, reports};
use crate::driver::tool::Printed;

pub(super) fn run(answer: Answer, modules: Vec<Bitcode>, scratch: &Scratch) -> Result<Printed, Obstacle> {
    let Answer { linker, survey, mut printed, .. } = answer;
    let (line, mut stand_ins) = (&linker.line, StandIns::new(scratch));
    let quiet = line.without(reports::ON_INPUTS);
    let origins = survey.loaded.iter().filter(|file| file.code.is_ir()).collect_vec();
    let modules =
        modules.into_iter().map(|it| stand_ins.add(it.path, &survey.name_of(origins[it.origin]))).collect();
    let args = match linker.family {
        Family::Lld => lld::arguments(&quiet, &survey, modules, &mut stand_ins)?,
        Family::Gnu => gnu::arguments(&quiet, &survey, modules, &mut stand_ins)?,
    };
    let link = || {
        let on_inputs = report_on_inputs(line, &survey, scratch)?;
        let last = stand_ins.restore_names(line, line.run(&args, scratch)?)?;
        let messages = without_repeats(&last.messages, &on_inputs.messages);
        printed.append(on_inputs);
        printed.append(Printed { output: last.output, messages });
        write_dependencies(&linker, &survey, scratch).map(|()| printed)
    };
    let output = line.output();
    interrupt::writing(output, scratch, link).map_err(|error| Obstacle::file(output.display(), error))?
}

/// What the linker has to say of the user's own files. If it is asked about them, only the plain link has
/// the whole answer, with the members that code generation draws in.
fn report_on_inputs(line: &Line, survey: &Survey, scratch: &Scratch) -> Result<Printed, Obstacle> {
    match line.without(reports::ON_INPUTS).args == line.args {
        true => Ok(Printed { output: Vec::new(), messages: survey.warnings.clone() }),
        false => line.run(&line.without(reports::ON_OUTPUT).args, scratch),
    }
}

fn without_repeats(messages: &[u8], earlier: &[u8]) -> Vec<u8> {
    let is_end = |byte: &u8| *byte == b'\n';
    let said: BTreeSet<_> = earlier.split_inclusive(is_end).collect();
    messages.split_inclusive(is_end).filter(|line| !said.contains(line)).flatten().copied().collect()
}

/// The linker has listed the temporary files, for which the build would link again each time.
fn write_dependencies(linker: &Linker, survey: &Survey, scratch: &Scratch) -> Result<(), Obstacle> {
    let line = &linker.line;
    let Some(file) = line.values_of("dependency-file").last() else { return Ok(()) };
    // GNU ld does not trace its scripts.
    let listed = fs::read_to_string(file).ok().filter(|_| linker.family == Family::Gnu).unwrap_or_default();
    let untraced =
        reports::dependencies_in(&listed).filter(|path| !Path::new(path).starts_with(scratch.path()));
    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let inputs = survey.opened.iter().map(String::as_str).chain(untraced).unique().map(escape).collect_vec();
    let target = escape(&line.output().to_string_lossy());
    let text = format!("{target}: \\\n {}\n\n{}:\n", inputs.join(" \\\n "), inputs.join(":\n\n"));
    let _postponed = interrupt::postpone();
    fs::write(file, text).map_err(|error| Obstacle::file(file, error))
}
