//! Other people's projects, built by their own build systems.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::package;
use crate::reuse;
use crate::section::Bench;
use crate::tool::{self, CLANG, CLANG_CXX, Result};

/// Each script runs in the unpacked sources, with the compilers in `$CC` and `$CXX`.
#[derive(Debug)]
pub struct Project {
    pub name: &'static str,
    /// Debian's source package.
    package: &'static str,
    configure: &'static str,
    build: &'static str,
    /// Links the program again with another `$CC`. A small project is built afresh instead.
    relink: Option<&'static str>,
    train: &'static str,
    /// Prints the results, and nothing that differs between runs.
    pub test: &'static str,
}

pub const CPYTHON: Project = Project {
    name: "cpython",
    package: "python3.11",
    configure: r#"./configure --with-lto=thin $PGO LDFLAGS="-fuse-ld=lld -Wl,--thinlto-cache-dir=$PWD/lto-cache" \
        LLVM_AR="$(command -v llvm-ar-22)" LLVM_PROFDATA="$(command -v llvm-profdata-22)""#,
    // That variable is for an interpreter that runs only during the build.
    build: "make CONFIGURE_LDFLAGS_NOLTO='-flto -O0'",
    relink: Some(r#"rm python; make LINKCC="$CC" python"#),
    // The task of its own profile-guided build, which also goes on after a failed test.
    train: "./python -m test --pgo || true",
    // Left out are the tests that open connections or look up hosts, and one that builds another CPython with GCC.
    test: r"./python -m test -j4 --timeout 900 -i test_freeze_simple_script -x $(ls Lib/test | sed 's/\.py$//' | grep -E \
        '^test_(async(hat|io|ore)|(ftp|http|imap|nntp|pop|telnet|url)lib|httpservers|logging|multiprocessing|nis|pydoc|robotparser|smtp|socket|ssl|support|syslog|timeout|uuid|wsgiref|.*xmlrpc)') |
        grep -Eo '\] test_\w+ (passed|skipped|failed|crashed|timed out|run no tests)' | sort",
};

pub const PROJECTS: &[Project] = &[
    CPYTHON,
    Project {
        name: "http_parser",
        package: "http-parser",
        configure: "",
        build: "make test_fast CFLAGS=-flto=thin LDFLAGS=-fuse-ld=lld",
        relink: None,
        train: "./test_fast",
        test: "./test_fast",
    },
    Project {
        name: "muparser",
        package: "muparser",
        configure: r#"CXXFLAGS=-flto=thin LDFLAGS=-fuse-ld=lld cmake -B out -DCMAKE_BUILD_TYPE=Release \
            -DCMAKE_AR="$(command -v llvm-ar-22)" -DCMAKE_RANLIB="$(command -v llvm-ranlib-22)" \
            -DBUILD_SHARED_LIBS=OFF -DENABLE_OPENMP=OFF -DENABLE_SAMPLES=OFF"#,
        build: "cmake --build out",
        relink: None,
        train: "out/t_ParserTest",
        test: "out/t_ParserTest",
    },
    Project {
        name: "pcre",
        package: "pcre3",
        configure: r#"./configure AR=llvm-ar-22 RANLIB=llvm-ranlib-22 NM=llvm-nm-22 CFLAGS="-O2 -flto=thin" LDFLAGS=-fuse-ld=lld \
            --disable-shared --disable-cpp --enable-utf --enable-unicode-properties"#,
        build: "make",
        relink: None,
        train: "./RunTest 1",
        test: "./RunTest; ./RunGrepTest",
    },
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    /// The baseline: clang alone, with ThinLTO.
    Thin,
    Fnspec,
    Trained,
    /// CPython's own profile-guided build.
    Pgo,
}

impl Project {
    pub fn named(name: &str) -> &'static Self {
        PROJECTS.iter().find(|project| project.name == name).expect("only the projects' names are asked for")
    }

    /// Returns the folder that has the sources and the products. It is built again only if its recipe has changed.
    pub fn built(&self, bench: &Bench, build: Build) -> Result<PathBuf> {
        let folder = bench.folder(&format!("projects/{}", self.name))?.join(format!("{build:?}"));
        let relink = self.relink.filter(|_| build == Build::Trained).unwrap_or_default();
        let recipe =
            format!("{:?} {}{relink}", [self.configure, self.build, self.train], tool::llvm_version()?);
        let fnspec = matches!(build, Build::Fnspec | Build::Trained).then_some(&bench.fnspec);
        reuse::unless_made(&folder, fnspec.as_slice(), &recipe, || {
            let link = format!("{} link", bench.fnspec.display());
            let afresh = |wrapper: &str| self.build_afresh(bench, build, wrapper, &folder);
            match build {
                Build::Thin | Build::Pgo => afresh(""),
                Build::Fnspec => afresh(&link),
                Build::Trained => {
                    let profiles = folder.with_extension("profiles");
                    reuse::clear(&profiles)?;
                    if self.relink.is_some() {
                        copy(&self.built(bench, Build::Fnspec)?, &folder)?;
                    }
                    let rebuild = |option: &str| {
                        let wrapper = format!("{link} {option} {}", profiles.display());
                        self.relink
                            .map_or_else(|| afresh(&wrapper), |text| run(&folder, text, build, &wrapper))
                    };
                    rebuild("--profile-generate")?;
                    tool::output_without_limit(&mut script(&folder, self.train))?;
                    rebuild("--profile-use")
                }
            }
        })?;
        Ok(folder)
    }

    fn build_afresh(&self, bench: &Bench, build: Build, wrapper: &str, folder: &Path) -> Result<()> {
        reuse::clear(folder)?;
        // Debian's patches leave `configure` out of date.
        package::upstream_from_debian(bench, self.package, folder)?;
        run(folder, &format!("{}\n{}", self.configure, self.build), build, wrapper)
    }
}

/// Runs a script that builds, with `wrapper` ahead of each compiler.
fn run(folder: &Path, text: &str, build: Build, wrapper: &str) -> Result<()> {
    let mut shell = script(folder, text);
    for (name, clang) in [("CC", CLANG), ("CXX", CLANG_CXX)] {
        shell.env(name, format!("{wrapper} {clang}").trim());
    }
    shell.env("PGO", if build == Build::Pgo { "--enable-optimizations" } else { "" });
    tool::refuse_fallback(&tool::diagnostics_without_limit(&mut shell)?)
}

/// With the files' dates, so that `make` sees nothing to do.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    reuse::clear(to)?;
    tool::output(Command::new("cp").arg("-a").arg(from.join(".")).arg(to)).map(drop)
}

pub fn script(folder: &Path, text: &str) -> Command {
    let mut shell = Command::new("sh");
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    shell.current_dir(folder).env("MAKEFLAGS", format!("-j{jobs}")).env_remove("FNSPEC_CACHE_DIR");
    shell.args(["-ec", text]);
    shell
}
