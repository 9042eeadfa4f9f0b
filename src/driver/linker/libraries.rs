//! The shared libraries that GNU ld reads because another needs them.
//!
//! It exports the symbols of a program that these use or define. But it reads them only after it has told
//! the plug-in what is visible, and lld never reads them.

use std::collections::BTreeSet;
use std::fs;

use itertools::Itertools;
use object::elf::{DT_NEEDED, DT_SONAME, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, FileKind};

use super::code::Code;
use super::line::{Line, LinkerOption};
use super::obstacle::Obstacle;
use super::reports;
use super::survey::Survey;
use crate::driver::interrupt::Scratch;

/// The contents of each. `line` is that of GNU ld, which knows where to find them.
pub fn indirect_libraries(line: &Line, survey: &Survey, scratch: &Scratch) -> Result<Vec<Vec<u8>>, Obstacle> {
    let direct = survey.loaded.iter().filter(|file| file.code == Code::SharedLibrary);
    let direct = direct.unique_by(|file| &file.path).collect_vec();
    let mut names = Names::default();
    for library in &direct {
        names
            .add(&survey.bytes_of(library)?)
            .ok_or_else(|| Obstacle::file(&library.path, "it is damaged"))?;
    }
    if names.needed.is_subset(&names.present) {
        return Ok(Vec::new());
    }
    // The same link less its IR, which fails, but not before the libraries have been read.
    let is_ir = |arg: &String| survey.loaded.iter().any(|file| file.code.is_ir() && file.path == *arg);
    let plugin = ["plugin", "plugin-opt"].map(LinkerOption::Valued);
    let quiet = line.without(&[reports::ON_INPUTS, reports::ON_OUTPUT, &plugin].concat());
    let [list, output] = ["libraries", "probe"].map(|name| super::word_of(&scratch.path().join(name)));
    let (list, mut args) = (list?, direct.iter().map(|file| file.path.clone()).collect_vec());
    args.insert(0, "--no-as-needed".to_owned());
    args.extend(quiet.args.into_iter().filter(|arg| !is_ir(arg)));
    args.extend(["--noinhibit-exec", "--dependency-file", &list, "-o", &output?].map(str::to_owned));
    let probed = line.run(&args, scratch);
    let Ok(rules) = fs::read_to_string(&list) else {
        return Err(probed.err().unwrap_or_else(|| Obstacle::file(&list, "the linker has not written it")));
    };
    let files = reports::dependencies_in(&rules).filter(|&path| !survey.opened.contains(path));
    files.map(|path| fs::read(path).map_err(|error| Obstacle::file(path, error))).collect()
}

/// From the dynamic sections of some libraries.
#[derive(Default)]
struct Names {
    present: BTreeSet<Vec<u8>>,
    needed: BTreeSet<Vec<u8>>,
}

impl Names {
    fn add(&mut self, library: &[u8]) -> Option<()> {
        match FileKind::parse(library).ok()? {
            FileKind::Elf32 => self.add_elf::<FileHeader32<Endianness>>(library),
            _ => self.add_elf::<FileHeader64<Endianness>>(library),
        }
    }

    fn add_elf<Header: FileHeader>(&mut self, library: &[u8]) -> Option<()> {
        let header = Header::parse(library).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, library).ok()?;
        let (entries, link) = sections.dynamic(endian, library).ok()??;
        let strings = sections.strings(endian, library, link).ok()?;
        for entry in entries {
            let names = match entry.tag(endian) {
                DT_NEEDED => &mut self.needed,
                DT_SONAME => &mut self.present,
                _ => continue,
            };
            names.insert(entry.string(endian, strings).ok()?.to_vec());
        }
        Some(())
    }
}
