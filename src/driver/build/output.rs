//! The files that a build writes, and their names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::{Itertools, iproduct};

use super::toolchain::{Toolchain, Triple};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Emit {
    Ir,
    Asm,
    Obj,
    Exe,
}

#[derive(Debug)]
pub struct Output {
    pub emit: Emit,
    /// A position among the toolchains.
    pub toolchain: usize,
    pub path: PathBuf,
}

impl Emit {
    pub const ALL: [Self; 4] = [Self::Ir, Self::Asm, Self::Obj, Self::Exe];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ir => "ir",
            Self::Asm => "asm",
            Self::Obj => "obj",
            Self::Exe => "exe",
        }
    }
}

/// One output for each kind and target. A sole output has exactly the name that was asked for.
pub fn name_outputs(named: Option<&Path>, emits: &[Emit], toolchains: &[Toolchain]) -> Vec<Output> {
    let wanted = iproduct!(0..toolchains.len(), emits.iter().copied().sorted().dedup()).collect_vec();
    let output = |&(toolchain, emit): &(usize, Emit)| {
        let triple = (toolchains.len() > 1).then_some(&toolchains[toolchain].triple);
        let path = match named {
            Some(path) if wanted.len() == 1 => path.to_owned(),
            _ => derive(named.unwrap_or(Path::new("a.out")), emit, triple),
        };
        Output { emit, toolchain, path }
    };
    wanted.iter().map(output).collect()
}

fn derive(named: &Path, emit: Emit, triple: Option<&Triple>) -> PathBuf {
    let extension = named.extension().and_then(|extension| extension.to_str());
    let (stem, for_executable) = match extension {
        Some("ll" | "s" | "o") => (named.with_extension(""), None),
        Some("out" | "exe" | "so" | "wasm") => (named.with_extension(""), extension),
        _ => (named.to_owned(), None),
    };
    let extension = match emit {
        Emit::Ir => Some("ll"),
        Emit::Asm => Some("s"),
        Emit::Obj => Some("o"),
        Emit::Exe => for_executable,
    };
    join(stem, triple, extension)
}

/// The name of one target's report among several.
pub fn name_report(named: &Path, triple: &Triple) -> PathBuf {
    join(named.with_extension(""), Some(triple), named.extension().and_then(|extension| extension.to_str()))
}

fn join(stem: PathBuf, triple: Option<&Triple>, extension: Option<&str>) -> PathBuf {
    let mut name = OsString::from(stem);
    name.extend(triple.map(|triple| OsString::from(format!("-{triple}"))));
    name.extend(extension.map(|extension| OsString::from(format!(".{extension}"))));
    name.into()
}

#[cfg(test)]
mod tests {
    use super::Emit::*;
    use super::*;

    fn names(named: Option<&str>, emits: &[Emit], triples: &[&str]) -> String {
        let toolchains = triples.iter().map(|triple| Toolchain::of(triple, "")).collect_vec();
        name_outputs(named.map(Path::new), emits, &toolchains).iter().map(|it| it.path.display()).join(" ")
    }

    #[test]
    fn a_sole_output_keeps_its_name() {
        assert_eq!(names(Some("x.y"), &[Obj, Obj], &["t"]), "x.y");
        assert_eq!(names(None, &[Exe], &["t"]), "a.out");
        assert_eq!(names(None, &[Asm], &["t"]), "a.s");
    }

    #[test]
    fn several_outputs_differ_by_extension_and_triple() {
        assert_eq!(names(Some("d/p-1.2"), &Emit::ALL, &["t"]), "d/p-1.2.ll d/p-1.2.s d/p-1.2.o d/p-1.2");
        assert_eq!(names(Some("p.o"), &[Exe, Obj], &["t", "u1.0"]), "p-t.o p-t p-u1.0.o p-u1.0");
        assert_eq!(names(Some("p.exe"), &[Exe, Ir], &["t"]), "p.ll p.exe");
    }
}
