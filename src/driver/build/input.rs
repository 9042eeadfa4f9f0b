//! The files that a build starts from.

use std::path::{Path, PathBuf};

use memchr::memmem;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    C,
    Cxx,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Source(Dialect),
    Preprocessed(Dialect),
    /// Text or bitcode.
    Ir,
    /// An object, a library, assembly or a linker script, for the final link.
    Foreign,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    /// No tool takes this for a flag or a response file.
    pub path: PathBuf,
    pub language: Language,
}

impl Language {
    pub fn dialect(self) -> Option<Dialect> {
        if let Self::Source(dialect) | Self::Preprocessed(dialect) = self { Some(dialect) } else { None }
    }

    /// As `-x` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source(Dialect::C) => "c",
            Self::Source(Dialect::Cxx) => "c++",
            Self::Preprocessed(Dialect::C) => "cpp-output",
            Self::Preprocessed(Dialect::Cxx) => "c++-cpp-output",
            Self::Ir => "ir",
            Self::Foreign => "none",
        }
    }
}

impl Input {
    /// Without a language, the extension decides.
    pub fn new(path: &Path, language: Option<Language>) -> Self {
        let language = language.unwrap_or(match extension_of(path) {
            "c" => Language::Source(Dialect::C),
            "C" | "cc" | "CC" | "cp" | "cpp" | "CPP" | "cxx" | "CXX" | "c++" | "C++" => {
                Language::Source(Dialect::Cxx)
            }
            "i" => Language::Preprocessed(Dialect::C),
            "ii" => Language::Preprocessed(Dialect::Cxx),
            "ll" | "bc" => Language::Ir,
            _ => Language::Foreign,
        });
        Self { path: as_operand(path), language }
    }

    pub fn is_header(&self) -> bool {
        self.language == Language::Foreign
            && matches!(extension_of(&self.path), "h" | "H" | "hh" | "hpp" | "hxx")
    }

    /// Clang hands the bare name of a source on to itself, and so takes `./@a.c` for the response file `a.c`.
    pub fn mistaken_for(&self) -> Option<&str> {
        self.path.file_name()?.to_str()?.strip_prefix('@').filter(|other| Path::new(other).exists())
    }

    /// Whether the final link has to compile or assemble it.
    pub fn is_foreign_source(&self) -> bool {
        self.language == Language::Foreign
            && matches!(extension_of(&self.path), "s" | "S" | "sx" | "m" | "mm")
    }
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or("")
}

/// The same file, named so that it cannot be a flag or a response file.
pub fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// The contents of an input in IR. They are read once, so a job's key and its result are of the same bytes.
pub struct Ir(pub Vec<u8>);

impl Ir {
    /// Whether it was made for some target, so that building it for another deserves clang's warning.
    pub fn has_triple(&self) -> bool {
        const START: &[u8] = b"target triple = \"";
        let triple = memmem::find(&self.0, START).map(|at| &self.0[at + START.len()..]);
        self.0.starts_with(b"BC")
            || triple.is_some_and(|it| !it.starts_with(b"\"") && !it.starts_with(b"unknown"))
    }
}
