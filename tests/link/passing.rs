//! What is not a link is the compiler's alone.

use crate::project::Project;

#[test]
fn arguments_streams_and_status_pass_through() {
    let project = Project::new();
    let script = r#"echo in | fnspec link sh -c 'cat; printf "[%s]" "$@"; echo err >&2; exit 7' sh --help -q -- 'a b;c' ''"#;
    let output = project.output(script);
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "in\n[--help][-q][--][a b;c][]");
    assert_eq!((&*output.stderr, output.status.code()), (&b"err\n"[..], Some(7)));
}

#[test]
fn ignored_signals_pass_through() {
    let project = Project::new();
    for trap in ["", "trap '' PIPE HUP;"] {
        let ignored = |wrapper| project.run(&format!("{trap} {wrapper} grep SigIgn /proc/self/status"));
        assert_eq!(ignored("fnspec link"), ignored(""), "{trap}");
    }
}

#[test]
fn a_missing_compiler_is_named() {
    assert!(Project::new().messages("fnspec link no-such-cc a.o -o a", 1).contains("cannot run no-such-cc"));
}

#[test]
fn only_the_linker_may_hide_symbols() {
    assert!(Project::new().messages("fnspec link --whole-program true", 2).contains("the linker knows"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn commands_that_link_nothing_are_unchanged() {
    let project = Project::new();
    project.write("compile.rsp", "-Werror -c fold.c");
    project.write("conftest.c", "int main(void) { return 0; }");
    project.write("bad.c", "int x = ;");
    for args in [
        "",
        "--version",
        "-v",
        "-print-prog-name=ld",
        "-dumpmachine",
        "-E main.c",
        "-M main.c",
        "-S fold.c -o -",
        "-c bad.c",
        "-fsyntax-only bad.c",
        "@compile.rsp",
        "absent.o -o out",
        "-fuse-ld=lld -Wl,--version",
        "conftest.c -o conftest",
        "-x c - -o out < conftest.c",
    ] {
        let plain = project.output(&format!("clang-22 {args}"));
        assert_eq!(project.output(&format!("fnspec link clang-22 {args}")), plain, "{args}");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_link_that_is_passed_on_keeps_its_streams_and_status() {
    let project = Project::new();
    project
        .write("linker", "#!/bin/sh\n[ $1 = --version ] && exit\ncat; echo err >&2; exit 7\n")
        .run("chmod +x linker");
    let command = "clang-22 --ld-path=./linker main.c fold.c";
    let plain = project.output(&format!("echo in | {command}"));
    let passed = project.output(&format!("echo in | fnspec link {command}"));
    assert_eq!((passed.status, &passed.stdout), (plain.status, &plain.stdout));
    assert!(plain.stdout == b"in\n" && passed.stderr.ends_with(&plain.stderr), "{passed:?}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_named_pipe_is_read_only_by_the_compiler() {
    let project = Project::new();
    project.run("mkfifo words; echo '-c fold.c' > words & fnspec link clang-22 @words; test -e fold.o");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_link_that_names_the_library_of_cxx_is_specialized() {
    Project::compiled().compare("main.o fold.o -lstdc++");
}
