//! Whether the merged module is all of the IR, and the linker's second run can match its first.

use std::fs;

use itertools::Itertools;

use crate::driver::linker::{Code, Linker, Obstacle, Survey, archive};

pub(super) fn check(linker: &Linker, survey: &Survey) -> Result<(), Obstacle> {
    let line = &linker.line;
    if line.has("remap-inputs") || line.has("remap-inputs-file") {
        return Err(Obstacle::Remapped);
    }
    let excludes_archives = line.has("exclude-libs");
    for file in &survey.loaded {
        let name = || survey.name_of(file);
        match file.code {
            Code::Ir(_) if excludes_archives && file.member.is_some() => {
                return Err(Obstacle::ExcludedIr(name()));
            }
            Code::SharedLibrary | Code::Other if file.member.is_some() => {
                return Err(Obstacle::file(name(), "it is neither IR nor an ELF object"));
            }
            _ => {}
        }
    }
    if !survey.loaded.iter().any(|file| file.code.is_ir()) {
        return Err(Obstacle::NoIr);
    }
    let is_code = |path: &str| survey.loaded.iter().any(|file| file.path == path && file.code != Code::Other);
    let opened =
        survey.opened.iter().map(String::as_str).filter(|path| !is_code(path) && !archive::is_archive(path));
    // GNU ld does not trace the script of `-T`.
    let named = line.values_of("script").chain(line.values_of("T"));
    let joined = line.args.iter().filter_map(|arg| arg.strip_prefix("-T"));
    opened.chain(named).chain(joined).unique().try_for_each(|script| check_script(script, survey))
}

fn check_script(script: &str, survey: &Survey) -> Result<(), Obstacle> {
    let Ok(text) = fs::read_to_string(script) else { return Ok(()) };
    if text.split_whitespace().join("").contains("TARGET(binary") {
        return Err(Obstacle::ScriptSetsFormat(script.to_owned()));
    }
    // A pattern for the sections of an archive must also match a copy in another folder.
    for name in
        survey.archives.keys().map(|path| archive::file_name(path)).filter(|_| text.contains("SECTIONS"))
    {
        let mut before = text.match_indices(name).map(|(start, _)| &text[..start]);
        if before.any(|before| !before.ends_with('*') && !before.ends_with("*/")) {
            return Err(Obstacle::ScriptNamesArchive { script: script.to_owned(), archive: name.to_owned() });
        }
    }
    Ok(())
}
