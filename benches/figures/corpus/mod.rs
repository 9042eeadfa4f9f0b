//! Real programs: each is a driver in `benches/corpus/`, most with a library whose sources cargo fetches.

mod build;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::build::Sources;
use crate::package;
use crate::tool::Result;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/corpus");

#[derive(Debug)]
pub struct Program {
    name: &'static str,
    /// The file with `main`. Beside it, with the extension `expected`, is what it prints.
    driver: &'static str,
    front_end: FrontEnd,
    /// The dependency in `benches/corpus/Cargo.toml` that ships the library.
    package: Option<&'static str>,
    /// Patterns of paths in the package.
    sources: &'static [&'static str],
    flags: &'static [&'static str],
    libraries: &'static [&'static str],
}

#[derive(Debug, Clone, Copy)]
enum FrontEnd {
    Clang { version: u8 },
    Rustc,
}

const PLAIN: Program = Program {
    name: "",
    driver: "",
    front_end: FrontEnd::Clang { version: 22 },
    package: None,
    sources: &[],
    flags: &[],
    libraries: &[],
};

const LUA: Program = Program {
    name: "lua",
    driver: "lua.c",
    package: Some("lua-src"),
    sources: &["lua-5.4.9/*.c"],
    flags: &[LUA_HEADERS, LUA_POSIX, LUA_SEED, LUA_PIVOT],
    libraries: &["-lm"],
    ..PLAIN
};

const LUA_HEADERS: &str = "-Ilua-5.4.9";
const LUA_POSIX: &str = "-DLUA_USE_POSIX";
// Lua would take these two from the clock and from addresses, and no count would repeat.
const LUA_SEED: &str = "-Dluai_makeseed(L)=12345u";
const LUA_PIVOT: &str = "-Dl_randomizePivot()=~0u";

const PROGRAMS: &[Program] = &[
    Program {
        name: "sqlite",
        driver: "sqlite.c",
        package: Some("libsqlite3-sys"),
        sources: &["sqlite3/sqlite3.c"],
        flags: &["-Isqlite3", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"],
        libraries: &["-lm"],
        ..PLAIN
    },
    LUA,
    Program { name: "lua-g", flags: &[LUA_HEADERS, LUA_POSIX, LUA_SEED, LUA_PIVOT, "-g"], ..LUA },
    Program { name: "lua-14", front_end: FrontEnd::Clang { version: 14 }, ..LUA },
    Program {
        name: "zstd",
        driver: "zstd.c",
        package: Some("zstd-sys"),
        sources: &["zstd/lib/common/*.c", "zstd/lib/compress/*.c", "zstd/lib/decompress/*.c"],
        flags: &["-Izstd/lib", "-DZSTD_DISABLE_ASM", "-DZSTD_LEGACY_SUPPORT=0"],
        ..PLAIN
    },
    Program {
        name: "zlib",
        driver: "zlib.c",
        package: Some("libz-sys"),
        // All but `gz*.c`, which work on files.
        sources: &[
            "src/zlib/*32.c",
            "src/zlib/*compr*.c",
            "src/zlib/inf*.c",
            "src/zlib/deflate.c",
            "src/zlib/trees.c",
            "src/zlib/zutil.c",
        ],
        flags: &["-Isrc/zlib"],
        ..PLAIN
    },
    Program {
        name: "bzip2",
        driver: "bzip2.c",
        package: Some("bzip2-sys"),
        sources: &["*/blocksort.c", "*/bzlib.c", "*/*compress.c", "*/*table.c", "*/huffman.c"],
        flags: &["-Ibzip2-1.0.8"],
        ..PLAIN
    },
    Program {
        name: "cxx",
        driver: "cxx.cpp",
        flags: &["-std=c++17"],
        libraries: &["-lstdc++", "-lm"],
        ..PLAIN
    },
    Program { name: "rust", driver: "rust.rs", front_end: FrontEnd::Rustc, ..PLAIN },
];

pub fn names() -> Vec<String> {
    PROGRAMS.iter().map(|program| program.name.to_owned()).collect()
}

/// The folder of a dependency in `benches/corpus/Cargo.toml`.
pub fn fetch(name: &str) -> Result<PathBuf> {
    package::from_cargo(name, Path::new(FOLDER))
}

impl Program {
    pub fn named(name: &str) -> &'static Self {
        PROGRAMS
            .iter()
            .find(|program| program.name == name)
            .expect("only the names of the corpus are asked for")
    }

    pub fn expected(&self) -> Result<String> {
        Ok(fs::read_to_string(Path::new(FOLDER).join(self.driver).with_extension("expected"))?)
    }
}
