//! The arguments of lld's second run.
//!
//! lld searches every archive for every symbol, so a file's place on the line decides little. Each object and
//! archive there is remapped to nothing, and comes back in this order:
//!
//! 1. The module, or its partitions. It holds only the definitions that won, so its weak ones must win again.
//! 2. The native objects and members that were loaded, in that order. lld puts the code of the module
//!    after them, wherever it is named.
//! 3. The line itself, with its options, scripts and shared libraries.
//! 4. The native members that were not loaded, for the calls that code generation adds.

use itertools::Itertools;

use super::stand_ins::StandIns;
use crate::driver::linker::archive::Member;
use crate::driver::linker::{self, Code, Line, Obstacle, Survey};

pub(super) fn arguments(
    line: &Line,
    survey: &Survey,
    modules: Vec<String>,
    stand_ins: &mut StandIns<'_>,
) -> Result<Vec<String>, Obstacle> {
    let archives = survey.searched_archives().collect_vec();
    let objects = survey.loaded.iter().filter(|file| file.code.is_ir() || file.code == Code::Native);
    let replaced = objects.map(|file| &file.path).chain(archives.iter().copied()).unique();
    let mut args = modules;
    args.extend(replaced.map(|path| linker::remap(path, "/dev/null")));
    args.extend(loaded_native_code(survey, stand_ins)?);
    args.extend(line.args.iter().cloned());
    // The first run has checked the version script, whose local symbols may be gone now.
    // A mapped output has a temporary name, which an interrupt would leave.
    let flags = ["--undefined-version", "--no-mmap-output-file", "--format=elf", "--no-whole-archive"];
    args.extend(flags.map(str::to_owned));
    for path in archives {
        args.push(rest_of(path, survey, stand_ins)?);
    }
    Ok(args)
}

fn loaded_native_code(survey: &Survey, stand_ins: &mut StandIns<'_>) -> Result<Vec<String>, Obstacle> {
    let mut args = Vec::new();
    let native = survey.loaded.iter().filter(|loaded| loaded.code == Code::Native);
    for (number, (path, group)) in native.chunk_by(|loaded| &loaded.path).into_iter().enumerate() {
        if let Some(members) = survey.archives.get(path) {
            let members = group.filter_map(|loaded| loaded.member).map(|place| &members[place]);
            args.extend(stand_ins.whole_archive(path, members)?);
        } else if path.contains('=') {
            args.extend(group.map(|_| stand_ins.respelled(path)));
        } else {
            // Through an alias the object keeps its exact name, which a linker script may match.
            let alias = linker::word_of(&stand_ins.scratch.path().join(format!("{number}.o")))?;
            args.push(linker::remap(&alias, path));
            args.extend(group.map(|_| alias.clone()));
        }
    }
    Ok(args)
}

/// An archive of the members that the link has not used yet.
fn rest_of(path: &str, survey: &Survey, stand_ins: &mut StandIns<'_>) -> Result<String, Obstacle> {
    if !survey.archives.contains_key(path) {
        return Ok(stand_ins.respelled(path));
    }
    // lld has already loaded each member with IR that code generation could call.
    let is_native =
        |member: &&Member| matches!(Code::of(&member.bytes, survey.fat_objects), Ok(Code::Native));
    stand_ins.archive(path, survey.spare_members(path)?.iter().filter(is_native))
}
