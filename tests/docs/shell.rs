//! Runs the steps of a page in one shell, and compares what each prints.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use regex::Regex;

use crate::page::{Page, Step, script_name};

/// What the pages call by a plain name, and Debian with a version.
const LLVM_TOOLS: [&str; 8] = ["clang", "clang++", "opt", "llc", "lli", "llvm-as", "llvm-dis", "llvm-link"];

const MARKER: &str = "\n=== end of step, status ";

/// `cargo run` starts what was built for this test.
const PRELUDE: &str = r#"
exec 2>&1
cargo() (
    [ "$1" = run ] || { echo "only \`cargo run\` belongs in a console block"; exit 127; }
    program=fnspec
    while [ $# -gt 0 ] && [ "$1" != -- ]; do
        if [ "$1" = --example ]; then program=$EXAMPLES/$2; fi
        shift
    done
    if [ $# -gt 0 ]; then shift; fi
    command -v "$program" >/dev/null || { echo "run \`cargo build --examples\` first"; exit 127; }
    exec "$program" "$@"
)
"#;

/// Returns a message for each step that does not do what the page shows, starting with its line.
pub fn run(page: &Page, steps: &[&Step]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let [work, bin, scripts] = ["work", "bin", "scripts"].map(|name| folder.path().join(name));
    [&work, &bin, &scripts].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    crate::COPIED.iter().for_each(|name| copy_folder(name, &work));
    write_scripts(page, &scripts);

    let fnspec = Path::new(env!("CARGO_BIN_EXE_fnspec"));
    let path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap()).collect();
    symlink(fnspec, bin.join("fnspec")).unwrap();
    for tool in LLVM_TOOLS {
        if let Some(found) =
            path.iter().map(|folder| folder.join(format!("{tool}-22"))).find(|file| file.exists())
        {
            symlink(found, bin.join(tool)).unwrap();
        }
    }

    // The status is set again, for a following `echo $?`.
    let framed =
        |step: &&Step| format!("{}\nstatus=$?; echo \"{MARKER}$status\"; (exit $status)\n", step.command);
    let output = Command::new("sh")
        .arg("-c")
        .arg(PRELUDE.to_owned() + &steps.iter().map(framed).collect::<String>())
        .current_dir(&work)
        .env("PATH", env::join_paths([bin].into_iter().chain(path)).unwrap())
        .env("EXAMPLES", fnspec.with_file_name("examples"))
        .env("SCRIPTS", scripts)
        .env_remove("FNSPEC_CACHE_DIR")
        .env("NO_COLOR", "1")
        .env("LC_ALL", "C")
        .output()
        .unwrap();

    let transcript = String::from_utf8_lossy(&output.stdout);
    let (mut rest, mut failures) = (&*transcript, Vec::new());
    for (position, step) in steps.iter().enumerate() {
        let place = format!("{}: `{}`", step.line, step.command);
        let Some((printed, after)) = rest.split_once(MARKER) else {
            failures.push(format!("{place} ended the shell:\n{rest}"));
            break;
        };
        let status;
        (status, rest) = after.split_once('\n').unwrap();
        let shows_status = step.command.contains("$?")
            || steps.get(position + 1).is_some_and(|next| next.command.contains("$?"));
        let shows_output = step.output.as_deref().is_some_and(|shown| !matches!(shown.trim(), "" | "..."));
        if status != "0" && !shows_status && !shows_output {
            failures.push(format!("{place} failed with status {status}:\n{printed}"));
        } else if step.output.as_deref().is_some_and(|shown| !matches(shown, printed)) {
            failures.push(format!("{place} prints something else:\n{printed}"));
        }
    }
    failures
}

pub fn write_scripts(page: &Page, folder: &Path) {
    for (line, code) in &page.scripts {
        fs::write(folder.join(script_name(*line)), code).unwrap();
    }
}

/// Not `snapbox`, whose `...` ends at the first line that fits, and so refuses output that matches.
fn matches(shown: &str, printed: &str) -> bool {
    let pattern = |line: &str| match line {
        "..." => "(?:.*\n)*".to_owned(),
        _ => regex::escape(line).replace(&regex::escape("[..]"), ".*") + "\n",
    };
    // A page cannot show how many newlines end an output.
    let pattern: String = shown.trim_end_matches('\n').lines().map(pattern).collect();
    let printed: String = printed.trim_end_matches('\n').lines().flat_map(|line| [line, "\n"]).collect();
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&printed)
}

fn copy_folder(name: &str, to: &Path) {
    let root = Path::new(crate::ROOT);
    if !root.join(name).exists() {
        return;
    }
    for entry in walkdir::WalkDir::new(root.join(name)) {
        let from = entry.unwrap().into_path();
        let copy = to.join(from.strip_prefix(root).unwrap());
        if from.is_dir() { fs::create_dir(copy) } else { fs::copy(&from, copy).map(drop) }.unwrap();
    }
}
