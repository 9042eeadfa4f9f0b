//! Has real LLVM judge the output of each file test. Run with `cargo test --test llvm -- --ignored`.

mod support;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed};
use regex::bytes::Regex;

use support::case::{Case, Job};

/// The first that reads a test builds it.
const VERSIONS: [Llvm; 3] = [Llvm(22), Llvm(14), Llvm(23)];

/// A miscompiled program may never end.
const PROGRAM_SECONDS: &str = "20";

fn main() -> ExitCode {
    let trials = support::trials(check).into_iter().map(|trial| trial.with_ignored_flag(true));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn check(case: &Case) -> Result<(), Failed> {
    if case.expects_error() {
        return check_refusal(case);
    }
    let mut readers = Vec::new();
    for llvm in VERSIONS {
        let reading = llvm.read(&case.path)?;
        if reading.status.success() {
            readers.push((llvm, reading));
        } else if case.llvm_versions.contains(&llvm.0) {
            return Err(format!("LLVM {} rejects the input: {}", llvm.0, lossy(&reading.stderr)).into());
        }
    }
    if readers.is_empty() && case.llvm_versions.is_empty() {
        return Err("no LLVM here reads the input, and no `; llvm:` line names one that does".into());
    }

    let folder = tempfile::tempdir()?;
    let (file, mut seen) = (folder.path().join("output.ll"), Vec::new());
    for job in case.jobs_and_variants() {
        let output = job.run(&case.text, 1)?;
        if seen.contains(&output) {
            continue;
        }
        fs::write(&file, &output)?;
        check_output(case, &job, &readers, &file)
            .map_err(|failure| format!("{job:?}: {}", failure.message().unwrap_or_default()))?;
        seen.push(output);
    }
    Ok(())
}

/// What is refused as invalid must be invalid for LLVM too, unless an `; llvm:` line says that it reads it.
fn check_refusal(case: &Case) -> Result<(), Failed> {
    let is_invalid = Job::Fmt.run(&case.text, 1).is_err();
    let mut read_by_all = true;
    for llvm in VERSIONS {
        read_by_all &= llvm.read(&case.path)?.status.success();
    }
    if is_invalid && read_by_all && case.llvm_versions.is_empty() {
        return Err("the input is refused, but every LLVM reads it".into());
    }
    Ok(())
}

fn check_output(case: &Case, job: &Job, readers: &[(Llvm, Output)], file: &Path) -> Result<(), Failed> {
    for (llvm, before) in readers {
        let after = llvm.read(file)?;
        if !after.status.success() || (before.stderr.is_empty() && !after.stderr.is_empty()) {
            return Err(format!("LLVM {} says: {}", llvm.0, lossy(&after.stderr)).into());
        }
        if matches!(job, Job::Fmt) && before.stdout != after.stdout {
            let (before, after) = (llvm.module_text(before, file)?, llvm.module_text(&after, file)?);
            if before != after {
                let change = before.lines().zip(after.lines()).find(|(before, after)| before != after);
                return Err(format!("LLVM {} reads another module: {change:#?}", llvm.0).into());
            }
        }
    }
    // What `fmt` wrote has just been shown to be the same module.
    if let (Job::Opt(_), Some(expected)) = (job, case.companion("expected")) {
        let (llvm, _) = readers.first().ok_or("no LLVM here can build the test")?;
        let expected = fs::read(expected)?;
        for level in ["-O0", "-O2"] {
            let printed = build_and_run(case, *llvm, level, file)?;
            if printed != expected {
                let (printed, expected) = (lossy(&printed), lossy(&expected));
                return Err(format!("at {level} the program prints\n{printed}\nand not\n{expected}").into());
            }
        }
    }
    Ok(())
}

fn build_and_run(case: &Case, llvm: Llvm, level: &str, file: &Path) -> Result<Vec<u8>, Failed> {
    let (object, program) = (file.with_extension("o"), file.with_extension("exe"));
    succeed(llvm.clang().args([level, "-w", "-fPIE", "-c"]).arg(file).arg("-o").arg(&object))?;
    // The companion comes first, so that the linker prefers its definitions.
    let mut linker = Command::new("clang++-22");
    linker.args(case.companion("link.cpp"));
    if let Some(companion) = case.companion("link.c") {
        linker.args(["-x", "c"]).arg(companion).args(["-x", "none"]);
    }
    succeed(linker.arg(&object).args(["-pthread", "-o"]).arg(&program))?;
    succeed(Command::new("timeout").arg(PROGRAM_SECONDS).arg(&program))
}

/// A major version.
#[derive(Clone, Copy)]
struct Llvm(u32);

impl Llvm {
    fn clang(self) -> Command {
        let default = || OsString::from(format!("clang-{}", self.0));
        Command::new(std::env::var_os(format!("FNSPEC_CLANG_{}", self.0)).unwrap_or_else(default))
    }

    /// Of LLVM 23 only clang is needed.
    fn has_assembler(self) -> bool {
        self.0 < 23
    }

    /// Parses and verifies a file.
    fn read(self, file: &Path) -> Result<Output, Failed> {
        let mut command = self.clang();
        if self.has_assembler() {
            command = Command::new(format!("llvm-as-{}", self.0));
        } else {
            command.args([
                "-x",
                "ir",
                "-S",
                "-emit-llvm",
                "-Wno-override-module",
                "-fverify-intermediate-code",
            ]);
            command.args(["-Xclang", "-disable-llvm-passes"]);
        }
        run(command.args(["-", "-o", "-"]).stdin(fs::File::open(file)?))
    }

    /// What [`Self::read`] read, as LLVM prints it. The order of predecessors is no part of a module.
    fn module_text(self, reading: &Output, beside: &Path) -> Result<String, Failed> {
        let mut text = reading.stdout.clone();
        if self.has_assembler() {
            let bitcode = beside.with_extension("bc");
            fs::write(&bitcode, text)?;
            text = succeed(Command::new(format!("llvm-dis-{}", self.0)).arg(bitcode).args(["-o", "-"]))?;
        }
        Ok(lossy(&Regex::new(r"(?m) *; preds = .*$")?.replace_all(&text, b"")))
    }
}

/// Fails only if the tool is missing.
fn run(command: &mut Command) -> Result<Output, Failed> {
    command.output().map_err(|error| {
        format!("cannot run {}: {error}; see docs/testing.md", command.get_program().display()).into()
    })
}

fn succeed(command: &mut Command) -> Result<Vec<u8>, Failed> {
    let output = run(command)?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{}", output.status, lossy(&output.stderr)).into());
    }
    Ok(output.stdout)
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
