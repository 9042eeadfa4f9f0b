//! The arguments of GNU ld's second run.
//!
//! GNU ld searches a library only for what the files before it need, so the line keeps its order:
//!
//! - The module stands where the plain link puts the code of all IR: after the last object before the first IR.
//! - The native members that were loaded stand before their archives, in the order of loading.
//! - An archive stays, for the calls that code generation adds, but is never linked whole. Nothing draws its
//!   IR in again, since the module defines whatever is used of that.
//! - An archive that some of the IR used to follow goes to the end, or it would be searched for what that needs.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::stand_ins::StandIns;
use crate::driver::linker::{Code, Line, Loaded, Obstacle, Survey, archive};

/// The value of these may look like an input, or be part of one.
const TAKE_A_NAME: [&str; 6] = ["-l", "-o", "-h", "-soname", "--soname", "--exclude-libs"];

/// An input or an option of the line.
struct Operand<'a> {
    words: &'a [String],
    /// The object or the archive that it leads to.
    path: Option<&'a String>,
    /// What the linker loaded when it got here.
    loads: Vec<&'a Loaded>,
}

pub(super) fn arguments(
    line: &Line,
    survey: &Survey,
    modules: Vec<String>,
    stand_ins: &mut StandIns<'_>,
) -> Result<Vec<String>, Obstacle> {
    let archives: BTreeSet<_> = survey.searched_archives().collect();
    let operands = operands(line, survey, &archives)?;
    let is_archive = |operand: &Operand<'_>| operand.path.is_some_and(|path| archives.contains(path));
    let has_ir = |operand: &Operand<'_>| operand.loads.iter().any(|file| file.code.is_ir());
    let (first_ir, last_ir) =
        operands.iter().positions(has_ir).minmax().into_option().ok_or(Obstacle::NoIr)?;
    let last_object = operands[..first_ir].iter().rposition(|it| it.path.is_some() && !is_archive(it));
    let place =
        if is_archive(&operands[first_ir]) { last_object.map_or(0, |last| last + 1) } else { first_ir };

    let uncertain = survey.uncertain_members();
    let (mut args, mut at_the_end) = (Vec::new(), Vec::new());
    for (position, operand) in operands.iter().enumerate() {
        if position == place {
            args.extend(modules.iter().cloned());
        }
        let Some(path) = operand.path.filter(|_| is_archive(operand)) else {
            args.extend(operand.words.iter().filter(|_| !has_ir(operand)).cloned());
            continue;
        };
        let native =
            operand.loads.iter().filter(|file| file.code == Code::Native && !uncertain.contains(*file));
        for (path, files) in &native.chunk_by(|file| &file.path) {
            let members = files.filter_map(|file| Some(&survey.archives[path][file.member?]));
            args.extend(stand_ins.whole_archive(path, members)?);
        }
        // Which of two members with one name was loaded, only the archive itself can tell again.
        let is_passed =
            (place..last_ir).contains(&position) && !uncertain.iter().any(|file| file.path == *path);
        let words = [&["--push-state", "--no-whole-archive"].map(str::to_owned), operand.words].concat();
        if is_passed {
            // `-l` might find a shared library there.
            at_the_end.push(path.clone());
        } else {
            args.extend(words.into_iter().chain(["--pop-state".to_owned()]));
        }
    }
    args.push("--no-whole-archive".to_owned());
    args.extend(at_the_end);
    Ok(args)
}

fn operands<'a>(
    line: &'a Line,
    survey: &'a Survey,
    archives: &BTreeSet<&'a String>,
) -> Result<Vec<Operand<'a>>, Obstacle> {
    let is_code = |file: &&Loaded| file.code.is_ir() || file.code == Code::Native;
    let objects = survey.loaded.iter().filter(is_code).map(|file| &file.path);
    let mut spellings: BTreeMap<_, _> = objects.map(|path| (path.clone(), path)).collect();
    for &path in archives {
        let name = archive::file_name(path);
        let stem = name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a"));
        for library in [format!(":{name}")].into_iter().chain(stem.map(str::to_owned)) {
            spellings.extend(["-l", "--library="].map(|option| (format!("{option}{library}"), path)));
        }
        spellings.insert(path.clone(), path);
    }
    let (mut operands, mut rest) = (Vec::new(), &line.args[..]);
    while let Some(word) = rest.first() {
        let words;
        (words, rest) =
            rest.split_at(if TAKE_A_NAME.contains(&word.as_str()) { rest.len().min(2) } else { 1 });
        operands.push(Operand { words, path: spellings.get(&words.concat()).copied(), loads: Vec::new() });
    }

    // What only a script names, it will draw in again. That must not be IR.
    let named: BTreeSet<_> = operands.iter().filter_map(|operand| operand.path).collect();
    let files =
        survey.loaded.iter().filter(is_code).filter(|file| file.code.is_ir() || named.contains(&file.path));
    let (mut files, mut passed) = (files.peekable(), BTreeSet::new());
    for operand in &mut operands {
        match operand.path {
            Some(path) if archives.contains(path) => {
                // In a group, or named again, an earlier archive is searched once more.
                passed.insert(path);
                operand.loads.extend(files.peeking_take_while(|file| passed.contains(&file.path)));
            }
            Some(path) => operand.loads.extend(files.next_if(|file| file.path == *path)),
            None => {}
        }
    }
    files.next().map_or(Ok(operands), |file| Err(Obstacle::Unplaced(survey.name_of(file))))
}
