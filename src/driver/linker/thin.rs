//! Has lld merge the objects that were compiled for ThinLTO, from copies that it takes for those of full LTO.

use std::collections::BTreeMap;

use fnspec::Origin;
use itertools::Itertools;

use super::bitcode::{Mergeable, Scope};
use super::{Answer, Code, Family, Loaded, Obstacle, archive, survey};
use crate::driver::interrupt::Scratch;
use crate::driver::tool;

/// With these, a later step of the build needs the user's own objects.
const FOR_LATER_STEPS: [&str; 4] =
    ["thinlto-index-only", "thinlto-emit-index-files", "thinlto-emit-imports-files", "thinlto-single-module"];

impl Answer {
    /// Makes the module that of all the IR. Gives an origin for each loaded file with IR, or `None` if none is for ThinLTO.
    pub fn merge_thin(&mut self, scratch: &Scratch) -> Result<Option<Vec<Origin>>, Obstacle> {
        let (survey, linker) = (&self.survey, &self.linker);
        let Some(thin) = survey.loaded.iter().find(|file| matches!(file.code, Code::Ir(ir) if ir.is_thin))
        else {
            return Ok(None);
        };
        if linker.family == Family::Gnu {
            return Err(Obstacle::ThinWithGnuLd(survey.name_of(thin)));
        }
        let is_given =
            |option: &&str| linker.line.args.iter().any(|arg| arg.starts_with('-') && arg.contains(option));
        if let Some(option) = FOR_LATER_STEPS.into_iter().find(is_given) {
            return Err(Obstacle::ThinOption(option));
        }
        // Its promoted symbols could clash with those of another such object, and its comdats may yet lose.
        if linker.line.has("r") || linker.line.has("relocatable") {
            return Err(Obstacle::ThinRelocatable);
        }

        let (mut files, mut copies, mut archives) = (Vec::new(), Vec::new(), BTreeMap::new());
        for file @ Loaded { path, member, .. } in survey.loaded.iter().filter(|file| file.code.is_ir()) {
            let mut bytes = survey.bytes_of(file)?;
            let stream = Code::stream_in(&bytes, survey.fat_objects).expect("it holds IR");
            let made = Mergeable::make(&mut bytes[stream]);
            files.push(made.map_err(|cause| Obstacle::Unmergeable { file: survey.name_of(file), cause })?);
            match *member {
                Some(place) => {
                    archives.entry(path).or_insert_with(|| survey.archives[path].clone())[place].bytes = bytes
                }
                None => {
                    copies.push((path, super::write(scratch, &format!("full{}.o", files.len()), &bytes)?))
                }
            }
        }
        for (path, members) in archives {
            let members = members.iter().map(|it| (&*it.name, &*it.bytes));
            copies.push((path, archive::write(path, members, scratch)?));
        }
        // The user has heard the warnings of resolving. Those of merging are not about the link that was asked for.
        let remaps = copies.iter().map(|(path, copy)| super::remap(path, copy)).collect();
        match survey::merge(linker, &self.module, remaps, scratch) {
            Ok(_) => Ok(Some(origins(files))),
            Err(Obstacle::Step { printed, .. }) => {
                let restore = |text: Vec<u8>, (path, copy): &(&String, String)| {
                    tool::replace(&text, copy.as_bytes(), path.as_bytes())
                };
                Err(Obstacle::Conflict(
                    String::from_utf8_lossy(&copies.iter().fold(printed.messages, restore)).into(),
                ))
            }
            Err(other) => Err(other),
        }
    }
}

fn origins(files: Vec<Mergeable>) -> Vec<Origin> {
    let counts = files.iter().flat_map(|file| &file.symbols).counts_by(|it| it.name.clone());
    let origin = |file: Mergeable| {
        let mut origin = Origin { name: file.source_name, symbols: Vec::new(), clashing: Vec::new() };
        for symbol in file.symbols {
            match (symbol.scope, counts[&symbol.name]) {
                (Scope::Global, _) | (Scope::Internal, 1) => origin.symbols.push(symbol.name),
                // A private name is only a number, which a partition gives anew.
                (Scope::Declared, _) | (Scope::Private, 1) => {}
                (Scope::Internal | Scope::Private, _) => origin.clashing.push(symbol.name),
            }
        }
        origin
    };
    files.into_iter().map(origin).collect()
}
