//! A folder with sources, in which to run the command.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::folder::{FNSPEC, Folder, text};

/// With `UTIL`, prints 30 and 1024. Only the two together show which function `fold` calls.
pub const MAIN: &str = r#"
int printf(const char *, ...);
int fold(int (*step)(int, int), int start, int count);
static int add(int total, int i) { return total + i * i; }
static int twice(int total, int i) { return total * 2; }
int main(int argc, char **argv) { printf("%d %d\n", fold(add, 0, argc + 4), fold(twice, 1, argc + 9)); }
"#;

pub const UTIL: &str = "
int fold(int (*step)(int, int), int start, int count) {
    for (int i = 0; i < count; i++) start = step(start, i);
    return start;
}
";

/// Has `cache` and `tmp` beside it.
pub type Project = Folder;

pub struct Said {
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// Holds `main.c` and `util.c`.
    pub fn new() -> Self {
        let project = Self::empty();
        fs::create_dir(project.beside("tmp")).unwrap();
        project.write("main.c", MAIN).write("util.c", UTIL);
        project
    }

    /// A compiler named `./cc`, which runs `script` and then clang.
    pub fn wrap_clang(&self, script: &str) {
        // Another thread's child could inherit a file that is open here, and a file so held cannot be run.
        self.write("cc.txt", format!("#!/bin/sh\n{script}\nexec clang-22 \"$@\"\n")).tool("cp cc.txt cc");
        fs::set_permissions(self.path("cc"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        let names = self.list("../cache").into_iter().filter(|name| !name.contains('.'));
        names.map(|name| self.path("../cache").join(name)).collect()
    }

    /// With the cache on. The compiler is `clang-22` unless `args` name another.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.start(FNSPEC);
        command.arg("build").args((!args.contains("--cc")).then_some("--cc=clang-22"));
        command.args(shlex::split(args).unwrap());
        command.env("TMPDIR", self.beside("tmp")).env("FNSPEC_CACHE_DIR", self.beside("cache"));
        command
    }

    /// Also checks that no temporary file is left or spoken of.
    #[track_caller]
    pub fn finish(&self, command: &mut Command, status: i32) -> Said {
        let said = expect(command, status);
        assert_eq!(self.list("../tmp"), [""; 0]);
        assert!(!said.stderr.contains(self.beside("tmp").to_str().unwrap()), "{}", said.stderr);
        said
    }

    #[track_caller]
    pub fn build(&self, args: &str) -> Said {
        self.finish(&mut self.command(args), 0)
    }

    /// Standard error.
    #[track_caller]
    pub fn fail(&self, args: &str, status: i32) -> String {
        self.finish(&mut self.command(args), status).stderr
    }

    /// The jobs that were not taken from the cache.
    #[track_caller]
    pub fn ran(&self, args: &str) -> String {
        self.build(&format!("-v {args}")).ran()
    }

    /// Runs another program in the folder, and gives its standard output.
    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        let mut command = self.start(&words[0]);
        expect(command.args(&words[1..]), 0).stdout
    }
}

impl Said {
    /// The actions that `-v` says ran, with the input in place of `compile`.
    pub fn ran(&self) -> String {
        let jobs = self.stderr.lines().filter_map(|line| line.strip_prefix("ran "));
        let names = jobs.map(|job| job.split(' ').nth(2).or(job.split(' ').next()).unwrap());
        names.collect::<Vec<_>>().join(" ")
    }
}

#[track_caller]
pub fn expect(command: &mut Command, expected: i32) -> Said {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [stdout, stderr].map(|bytes| text(&bytes));
    assert_eq!(status.code(), Some(expected), "{command:?}\n{stderr}");
    Said { stdout, stderr }
}
