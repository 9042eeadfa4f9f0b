//! The arguments of GNU ld's second run.
//!
//! GNU ld searches a library only for what the files before it need, so everything keeps its place:
//!
//! - The module stands where the plain link puts the code of all IR: after the last object before the first IR.
//! - The native members that were loaded stand before their archive, in that order.
//! - An archive stays, for the calls that code generation adds, but is never linked whole. Nothing draws its
//!   IR in again, since the module defines whatever is used of that.

use itertools::Itertools;

use super::stand_ins::StandIns;
use crate::driver::linker::{Code, Line, Loaded, Obstacle, Survey, archive};

pub(super) fn arguments(
    line: &Line,
    survey: &Survey,
    module: String,
    stand_ins: &mut StandIns<'_>,
) -> Result<Vec<String>, Obstacle> {
    let is_moved = |file: &&Loaded| file.code.is_ir() || file.member.is_some();
    let mut unplaced = survey.loaded.iter().filter(is_moved).collect_vec();
    let (mut args, mut module, mut words) = (Vec::new(), Some(module), line.args.iter());
    let mut after_last_object = 0;
    while let Some(word) = words.next() {
        // The value of these may look like an input, or be part of one.
        let is_valued = ["-l", "-o", "-h", "-soname", "--soname", "--exclude-libs"].contains(&word.as_str());
        let words = [word].into_iter().chain(is_valued.then(|| words.next()).flatten()).collect_vec();
        let operand = words.iter().join("");
        let files = unplaced.extract_if(.., |file| names(&operand, file)).collect_vec();
        if files.iter().any(|file| file.code.is_ir())
            && let Some(module) = module.take()
        {
            args.insert(if files[0].member.is_some() { after_last_object } else { args.len() }, module);
        }
        match files.first() {
            None => args.extend(words.into_iter().cloned()),
            Some(Loaded { path, member: Some(_), .. }) => {
                // Which of two members with one name was loaded, only the archive itself can tell again.
                let certain =
                    files.iter().filter(|file| file.code == Code::Native && survey.is_certain(file));
                let members = certain.filter_map(|file| Some(&survey.archives[path][file.member?]));
                args.extend(stand_ins.whole_archive(path, members)?);
                args.extend(searched(words.into_iter().cloned()));
            }
            Some(_) => {}
        }
        if survey
            .loaded
            .iter()
            .any(|file| file.path == operand && file.member.is_none() && file.code == Code::Native)
        {
            after_last_object = args.len();
        }
    }
    // A script has named these, and will draw the native ones in again.
    match unplaced.into_iter().find(|file| file.code.is_ir()) {
        Some(file) => Err(Obstacle::Unplaced(survey.name_of(file))),
        None => Ok(args),
    }
}

/// The words of an archive, so that it is searched whether or not `--whole-archive` is in force.
fn searched(words: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let before = ["--push-state", "--no-whole-archive"].map(str::to_owned);
    before.into_iter().chain(words).chain(["--pop-state".to_owned()])
}

/// Whether the operand leads the linker to this file.
fn names(operand: &str, file: &Loaded) -> bool {
    let name = archive::file_name(&file.path);
    match operand.strip_prefix("-l").or(operand.strip_prefix("--library=")) {
        Some(library) => match library.strip_prefix(':') {
            Some(exact) => archive::file_name(exact) == name,
            None => name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a")) == Some(library),
        },
        None => operand == file.path,
    }
}
