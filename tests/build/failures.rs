//! Failed jobs and interrupts.

use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::project::Project;

#[test]
#[ignore = "needs LLVM 22"]
fn each_failed_job_shows_its_message_and_command_and_is_not_kept() {
    let project = Project::new();
    project
        .write("main.c", "int x = ;")
        .write("bad.ll", "define void @f() {\n  ret i8 %y\n}")
        .write("prog", "old");
    let message = project.fail("main.c bad.ll -o prog", 1);
    assert!(message.contains("main.c:1:9: error: ") && message.contains("bad.ll:2:"), "{message}");
    let commands: Vec<_> = message.lines().filter(|line| line.contains("clang-22 --target=")).collect();
    assert!(
        matches!(commands[..], [c, ir] if c.ends_with(" main.c -o -") && ir.ends_with(" < bad.ll")),
        "{message}"
    );
    assert_eq!((project.text("prog"), project.entries().len()), ("old".into(), 0));
}

#[test]
#[ignore = "needs LLVM 22"]
fn no_output_is_written_unless_all_can_be() {
    let project = Project::new();
    assert!(
        project.fail("main.c --emit ir,obj,exe --report r.json", 1).contains("undefined reference to `fold'")
    );
    assert!(project.fail("main.c util.c --report r.json -o absent/p", 1).contains("cannot write absent/p"));
    assert!(project.fail("util.c", 1).contains("undefined reference to `main'"));
    assert!(project.fail("main.c absent.c", 1).contains("cannot read absent.c"));
    assert_eq!(project.list(""), ["main.c", "util.c"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_output_never_replaces_an_input_or_another_output() {
    let project = Project::new();
    project.write("p.ll", "");
    std::os::unix::fs::symlink("util.c", project.path("link")).unwrap();
    for output in ["-o ./main.c", "-o link", "p.ll --emit ir,exe -o p"] {
        assert!(project.fail(&format!("main.c util.c {output}"), 2).contains("would replace the input"));
    }
    assert!(project.fail("main.c -o r.json --report r.json", 2).contains("two outputs"));
    for output in ["-", "../tmp/", ".", "/dev/null"] {
        assert!(
            project.fail(&format!("main.c --emit ir,asm '-###' -o {output}"), 2).contains("only one output")
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_executable_replaces_a_plain_file_and_can_be_run() {
    let project = Project::new();
    project.write("prog", "old").build("main.c util.c -O1 -o prog");
    assert_eq!(project.tool("./prog"), "30 1024\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_interrupt_ends_the_tools_and_leaves_nothing() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::new();
        project.wrap_clang(
            "case \"$*\" in *'- -o '*.o) echo $$ > ../id; mv ../id ../pid; exec sleep 600;; esac",
        );
        let before = project.list("");
        let mut command = project.command("main.c util.c -O1 --cc ./cc --emit ir,exe");
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let start = Instant::now();
        while !project.path("../pid").exists() {
            assert!(start.elapsed() < Duration::from_secs(300), "code generation never started");
            thread::sleep(Duration::from_millis(10));
        }
        let entries = project.entries();
        kill_process(Pid::from_child(&child), signal).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(1), &b"error: interrupted\n"[..]));
        assert!(!Path::new("/proc").join(project.text("../pid").trim()).exists());
        assert_eq!((project.list(""), project.list("../tmp"), project.entries()), (before, vec![], entries));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let project = Project::new();
    project.wrap_clang("kill -HUP $PPID");
    project.tool(&format!("nohup '{}' build main.c util.c -O1 --cc ./cc", crate::folder::FNSPEC));
    assert_eq!(project.tool("./a.out"), "30 1024\n");
}
