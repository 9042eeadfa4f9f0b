//! One case, with one linker.

use std::process::Output;

use itertools::Itertools;

use crate::case::{Case, Linker};
use crate::folder::{FNSPEC, Folder, text};

/// What a program's file tells the system: its exports, its libraries, its stack, and who linked it.
/// The dynamic linker is loaded whether or not it is listed.
const HEADERS: &str = "nm -D --defined-only --format=posix out 2>&1 | cut -d' ' -f1,2
    readelf -W -d out | grep -E 'NEEDED|SONAME|PATH|FLAGS' | grep -v ld-linux | cut -d'(' -f2 || true
    readelf -W -l out | awk '$1 == \"GNU_STACK\" { print $7 }'
    readelf -W -p .comment out 2>&1 | grep -c LLD || true";

/// What can be seen of a program.
#[derive(Debug, PartialEq, Eq)]
struct Behaviour {
    printed: String,
    headers: String,
}

struct Built {
    behaviour: Behaviour,
    messages: String,
    has_clones: bool,
}

pub fn run(case: &Case, linker: Linker) {
    let folder = Folder::empty();
    for file in &case.files {
        folder.write(&file.name, &file.text);
    }
    shell(&folder, &case.prepare.join("\n"));
    let clang = if case.inputs.contains(".cpp") { "clang++-22" } else { "clang-22" };
    let choice =
        if linker == Linker::Default { String::new() } else { format!("-fuse-ld={}", linker.name()) };
    let line = format!("-O2 {choice} {} {} -o out", case.inputs, case.flags.join(" "));
    let must_clone = case.has_clones && linker != Linker::Gold;

    let plain = build(&folder, case, &format!("{clang} {line}"));
    if let Some(expected) = &case.prints {
        assert_eq!(plain.behaviour.printed.split_whitespace().join(" "), *expected, "by clang alone");
    }
    let built = build(&folder, case, &format!("\"$FNSPEC\" build -q --cc clang-22 {line}"));
    assert_eq!(built.behaviour, plain.behaviour, "by `fnspec build`");
    let warnings = built.messages.lines().filter_map(|line| line.split_once(" is built unspecialized"));
    let apart = warnings.map(|(start, _)| start.trim_start_matches("warning: ")).collect_vec();
    assert_eq!(apart, case.apart, "{}", built.messages);
    assert!(built.has_clones || !must_clone, "`fnspec build` has made no clone");

    // With gold, `link` only passes the command on.
    if case.suits_lto && linker != Linker::Gold {
        let plain = build(&folder, case, &format!("{clang} -flto {line}"));
        let linked = build(&folder, case, &format!("\"$FNSPEC\" link -q {clang} -flto {line}"));
        assert_eq!(linked.behaviour, plain.behaviour, "by `fnspec link`");
        assert!(!linked.messages.contains("linking without fnspec"), "{}", linked.messages);
        assert!(linked.has_clones || !must_clone, "`fnspec link` has made no clone");
    }
    if case.suits_lto && linker == Linker::Lld {
        let plain = build(&folder, case, &format!("{clang} -flto=thin {line}"));
        let linked = build(&folder, case, &format!("\"$FNSPEC\" link -q {clang} -flto=thin {line}"));
        assert_eq!(linked.behaviour, plain.behaviour, "by `fnspec link`, with ThinLTO");
        // What `build` keeps apart, or the assembler reads first, may need the objects as they are.
        if case.apart.is_empty() && !linked.messages.contains("it has assembly at its top level") {
            assert!(!linked.messages.contains("linking without fnspec"), "{}", linked.messages);
            assert!(linked.has_clones || !must_clone, "`fnspec link` has made no clone with ThinLTO");
        }
    }
}

fn build(folder: &Folder, case: &Case, command: &str) -> Built {
    let messages = text(&shell(folder, &format!("rm -f out; {command}")).stderr);
    let observe = if case.observe.is_empty() { "./out".to_owned() } else { case.observe.join("\n") };
    let printed = |script: &str| text(&shell(folder, script).stdout);
    Built {
        behaviour: Behaviour { printed: printed(&observe), headers: printed(HEADERS) },
        messages,
        has_clones: printed("nm out").contains(".spec."),
    }
}

fn shell(folder: &Folder, script: &str) -> Output {
    let output = folder.start("bash").args(["-ec", script]).env("FNSPEC", FNSPEC).output().unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}\n{}{}",
        output.status,
        text(&output.stdout),
        text(&output.stderr)
    );
    output
}
