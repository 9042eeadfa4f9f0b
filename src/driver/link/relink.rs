//! The second run of lld: the user's command line, with the specialized module in place of all IR.
//!
//! The symbols must resolve as they did in the first run, although the module has lost the references
//! that drew members out of archives, and is one file where there were many. So each object and archive on the line is
//! remapped to nothing, and comes back in this order:
//!
//! 1. The module. It holds only the definitions that won, so its weak ones must win again.
//! 2. The native objects and members that were loaded, in that order. lld puts the code of the module
//!    after them, wherever it is named.
//! 3. The line itself, with its options, scripts and shared libraries.
//! 4. The native members that were not loaded, for the calls that code generation adds.

use std::collections::BTreeSet;
use std::fs;

use itertools::Itertools;

use super::archive;
use super::code::Code;
use super::linker::{self, Linker};
use super::obstacle::Obstacle;
use super::survey::Survey;
use crate::driver::interrupt::{self, Scratch};
use crate::driver::tool::Printed;

pub(super) fn run(
    linker: &Linker,
    survey: &Survey,
    module: String,
    scratch: &Scratch,
) -> Result<Printed, Obstacle> {
    let archives = survey.opened.iter().filter(|path| archive::is_archive(path)).collect_vec();
    let objects = survey.loaded.iter().filter(|loaded| loaded.code != Code::Other).map(|loaded| &loaded.path);
    let mut args = vec![module];
    args.extend(
        objects.chain(archives.iter().copied()).unique().map(|path| linker::remap(path, "/dev/null")),
    );
    args.extend(loaded_native_code(survey, scratch)?);
    args.extend(linker.args_without(&["dependency-file"]));
    // The first run has checked the version script, whose local symbols may be gone now.
    // A mapped output has a temporary name, which an interrupt would leave.
    let flags = ["--undefined-version", "--no-mmap-output-file", "--format=elf", "--no-whole-archive"];
    args.extend(flags.map(str::to_owned));
    for path in archives {
        args.push(rest_of(path, survey, scratch)?);
    }
    interrupt::writing(linker.output(), || {
        let printed = linker.run(&args, scratch)?;
        write_dependencies(linker, survey).map(|()| printed)
    })
}

fn loaded_native_code(survey: &Survey, scratch: &Scratch) -> Result<Vec<String>, Obstacle> {
    let mut args = Vec::new();
    let native = survey.loaded.iter().filter(|loaded| loaded.code == Code::Native);
    for (number, (path, group)) in native.chunk_by(|loaded| &loaded.path).into_iter().enumerate() {
        if let Some(members) = survey.archives.get(path) {
            let members = group.filter_map(|loaded| loaded.member).map(|place| &members[place]);
            let copy = archive::write(path, members.map(|member| (&*member.name, &*member.bytes)), scratch)?;
            args.extend(["--whole-archive".to_owned(), copy, "--no-whole-archive".to_owned()]);
        } else if path.contains('=') {
            args.extend(group.map(|_| respelled(path)));
        } else {
            // Through an alias the object keeps its exact name, which a linker script may match.
            let alias = super::word_of(&scratch.path().join(format!("{number}.o")))?;
            args.push(linker::remap(&alias, path));
            args.extend(group.map(|_| alias.clone()));
        }
    }
    Ok(args)
}

/// An archive of the members that the link has not used yet.
fn rest_of(path: &str, survey: &Survey, scratch: &Scratch) -> Result<String, Obstacle> {
    let Some(members) = survey.archives.get(path) else { return Ok(respelled(path)) };
    let loaded = survey.loaded.iter().filter(|loaded| loaded.path == path);
    let loaded: BTreeSet<_> = loaded.filter_map(|loaded| loaded.member).collect();
    // lld has already loaded each member with IR that code generation could call.
    let rest = members.iter().enumerate().filter(|(place, member)| {
        !loaded.contains(place) && matches!(Code::of(&member.bytes, survey.fat_objects), Ok(Code::Native))
    });
    archive::write(path, rest.map(|(_, member)| (&*member.name, &*member.bytes)), scratch)
}

/// The same file, by a name that is not remapped.
fn respelled(path: &str) -> String {
    if path.starts_with('/') { format!("/./.{path}") } else { format!("././{path}") }
}

/// lld would list the temporary files, and the build would link again each time.
fn write_dependencies(linker: &Linker, survey: &Survey) -> Result<(), Obstacle> {
    let Some(file) = linker.value_of("dependency-file") else { return Ok(()) };
    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let inputs = survey.opened.iter().map(|path| escape(path)).collect_vec();
    let target = escape(&linker.output().to_string_lossy());
    let text = format!("{target}: \\\n {}\n\n{}:\n", inputs.join(" \\\n "), inputs.join(":\n\n"));
    let _postponed = interrupt::postpone();
    fs::write(file, text).map_err(|error| Obstacle::file(file, error))
}
