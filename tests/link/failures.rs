//! A failure or an interrupt exits with 1, and leaves the old output and no temporary file.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::project::{CC, Project};

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_failure_shows_the_message_once_and_then_the_command() {
    let project = Project::compiled();
    project.write("bad.c", "int x = ;");
    for (args, message) in [
        ("main.o", "undefined symbol: fold"),
        ("main.o fold.o fold.o", "duplicate symbol: fold"),
        ("main.o fold.o -labsent", "unable to find library -labsent"),
        ("main.o bad.c", "expected expression"),
    ] {
        project.write("out", "old");
        let messages = project.messages(&format!("fnspec link $CC {args} -o out"), 1);
        assert_eq!(messages.matches(message).count(), 1, "{messages}");
        assert!(messages.ends_with(&format!("\n{CC} {args} -o out\n")), "{messages}");
        assert_eq!(project.text("out"), "old");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_bad_option_stops_before_the_output_is_written() {
    let project = Project::compiled();
    project.write("out.json", "old");
    for (option, message) in [
        ("--export @absent", "absent"),
        ("--report no/folder.json", "cannot write no/folder.json"),
        ("--report out.json", "names the output"),
    ] {
        let messages = project.messages(&format!("fnspec link {option} $CC main.o fold.o -o out.json"), 1);
        assert!(messages.contains(message), "{messages}");
        assert_eq!(project.run("cat out.json"), "old");
    }
}

/// A project whose `./ld.lld` runs `second` in place of lld's second run.
fn with_second_run(second: &str) -> Project {
    let project = Project::compiled();
    let is_second = "case $1 in @*) grep -q remap-inputs \"${1#@}\";; *) false;; esac";
    project.write("ld.lld", format!("#!/bin/sh\nif {is_second}; then {second}; fi\nexec ld.lld-22 \"$@\"\n"));
    project.run("chmod +x ld.lld");
    project
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_step_that_fails_only_with_fnspec_is_shown_and_the_plain_link_is_made() {
    let project = with_second_run("echo part > out; echo 'error: planted' >&2; exit 1");
    let messages = project.messages("fnspec link $CC --ld-path=./ld.lld main.o fold.o -o out", 0);
    assert!(messages.contains("this step failed:\nerror: planted\n./ld.lld "), "{messages}");
    assert!(project.run("./out").starts_with("499501 "));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn an_interrupt_ends_the_linker_and_removes_what_it_wrote() {
    let project = with_second_run("echo part > out; echo $$ > id; mv id started; exec sleep 60");
    for signal in [Signal::INT, Signal::TERM] {
        let link = start(&project, "exec fnspec link $CC --ld-path=./ld.lld main.o fold.o -o out");
        kill_process(Pid::from_child(&link), signal).unwrap();
        let output = link.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(1), &b"error: interrupted\n"[..]));
        let linker = project.run("cat started; rm started").trim().parse().unwrap();
        assert!(test_kill_process(Pid::from_raw(linker).unwrap()).is_err());
        assert!(!project.path("out").exists());
        project.assert_no_temporary_file();
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn an_interrupt_puts_the_old_output_back_with_its_date() {
    let project = with_second_run("rm out; echo part > out; touch started; exec sleep 60");
    let observe = "cat out; stat -c '%a %y' out";
    let before = project.run(&format!("echo old > out; chmod 751 out; touch -d 2001-02-03 out; {observe}"));
    let link = start(&project, "exec fnspec link $CC --ld-path=./ld.lld main.o fold.o -o out");
    kill_process(Pid::from_child(&link), Signal::TERM).unwrap();
    assert_eq!(link.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(project.run(observe), before);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let project = with_second_run("touch started; until [ -e sent ]; do sleep 0.01; done; kill -HUP $$");
    let link =
        start(&project, "trap '' HUP INT; exec fnspec link $CC --ld-path=./ld.lld main.o fold.o -o out");
    for signal in [Signal::HUP, Signal::INT] {
        kill_process(Pid::from_child(&link), signal).unwrap();
    }
    project.write("sent", "");
    let output = link.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    assert!(project.has_clones("out"));
}

#[test]
#[ignore = "needs clang-22"]
fn a_link_that_fails_without_fnspec_leaves_the_old_output() {
    let project = Project::compiled();
    for command in ["clang-22 -flto -fuse-ld=gold main.o", "clang-22 main.c", "clang-22 -flto main.o"] {
        let messages = project.write("out", "old").messages(&format!("fnspec link {command} -o out"), 1);
        assert_eq!(
            (messages.matches("undefined reference").count() > 0, &*project.text("out")),
            (true, "old")
        );
    }
}

/// Returns once the script has made the file `started`.
fn start(project: &Project, script: &str) -> Child {
    let link = project.shell(script).stderr(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while !project.path("started").exists() {
        assert!(Instant::now() < deadline, "the second run never started");
        std::thread::sleep(Duration::from_millis(10));
    }
    link
}
