//! A folder for the files of one case, and the tools that run in it.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs, thread};

use tempfile::TempDir;

// What `timeout` exits with.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

/// Removed when dropped, unless the case failed. A failure is a panic.
pub struct Folder {
    case: String,
    directory: TempDir,
}

impl Folder {
    pub fn new(case: &str) -> Self {
        let directory = TempDir::with_prefix_in(format!("{case}-"), env!("CARGO_TARGET_TMPDIR"));
        Self { case: case.to_owned(), directory: directory.expect("a folder can be made") }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.directory.path().join(file)).expect("the file can be read")
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.directory.path().join(file), text).expect("the file can be written");
    }

    /// Runs a command line of plain words. `None` if it takes too long.
    pub fn run_within(&self, seconds: u32, line: &str) -> Option<Output> {
        let mut words = line.split_whitespace();
        let program = words.next().expect("a command line names a program");
        let mut command = Command::new("timeout");
        command.args(["--verbose", &seconds.to_string()]).env_remove("FNSPEC_CACHE_DIR");
        command.arg(if program == "fnspec" { fnspec() } else { program.into() });
        let output = command.args(words).current_dir(&self.directory).output().expect("`timeout` runs");
        // `fnspec run` uses the same numbers.
        let status = output.status.code().filter(|_| lossy(&output.stderr).contains("timeout: "));
        assert!(status != Some(NOT_FOUND), "cannot run {program}; see docs/testing.md");
        (status != Some(TIMED_OUT)).then_some(output)
    }

    pub fn run(&self, line: &str) -> Output {
        self.run_within(300, line).unwrap_or_else(|| panic!("`{line}` does not end"))
    }

    /// The standard output of a command that must succeed.
    pub fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "`{line}`: {}\n{}", output.status, lossy(&output.stderr));
        lossy(&output.stdout)
    }

    /// A warning counts as a failure, since LLVM only warns of broken debug information.
    pub fn assemble(&self, llvm: u32, stem: &str) {
        let output = self.run(&format!("llvm-as-{llvm} {stem}.ll -o {stem}.bc"));
        let is_accepted = output.status.success() && output.stderr.is_empty();
        assert!(is_accepted, "LLVM {llvm} says of {stem}.ll: {}", lossy(&output.stderr));
    }

    /// Runs `promote` and `hoist`, assembles the result, and returns how many instructions were hoisted.
    pub fn hoist(&self, llvm: u32, from: &str, to: &str) -> u64 {
        let flags = "--passes promote,hoist --verify-each --report report.json";
        self.succeed(&format!("fnspec opt {flags} {from}.ll -o {to}.ll"));
        self.assemble(llvm, to);
        let report: serde_json::Value = serde_json::from_str(&self.read("report.json")).expect("it is JSON");
        report["summary"]["hoisted_instructions"].as_u64().expect("the report has the count")
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if thread::panicking() {
            self.directory.disable_cleanup(true);
            eprintln!("{} failed; its files are in {}", self.case, self.directory.path().display());
        }
    }
}

fn fnspec() -> OsString {
    let path = env::var_os("FNSPEC_COMMAND").unwrap_or_else(|| env!("CARGO_BIN_EXE_fnspec").into());
    Path::new(&path).canonicalize().expect("FNSPEC_COMMAND is the path of a file").into()
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The names of the clones that a module defines.
pub fn clones(module: &str) -> impl Iterator<Item = &str> {
    let headers = module.lines().filter(|line| line.starts_with("define "));
    let names = headers.filter_map(|header| Some(header.split_once('@')?.1.split_once('(')?.0));
    names.filter(|name| name.contains(".spec."))
}
