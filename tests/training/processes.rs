//! The recorder in real processes, however they are linked and however they end.

use std::io::{BufRead, BufReader};
use std::process::{Output, Stdio};

use fnspec::Profile;

use crate::image::Image;
use crate::profiles::TRAINING;
use crate::project::Project;

/// Has `plain` and `recording`, which writes into `runs/new`.
fn linked(flags: &str) -> Project {
    let project = Project::new();
    project.write("processes.c", include_str!("processes.c")).run(&format!(
        "clang-22 -O2 -flto -c processes.c
         $CC processes.o -pthread {flags} -o plain
         fnspec link --profile-generate runs/new $CC processes.o -pthread {flags} -o recording"
    ));
    project
}

/// Both programs must do the same. Gives the calls of `work` in each profile that is left.
#[track_caller]
fn calls(project: &Project, how: &str) -> Vec<u64> {
    project.run("rm -rf runs");
    let [plain, recording] = ["plain", "recording"].map(|it| project.output(&format!("exec ./{it} {how}")));
    assert!(plain.stdout.starts_with(b"errno 0, "), "{plain:?}");
    assert_eq!(recording, plain, "{how}");
    let calls = |bytes: &Vec<u8>| {
        assert!(Profile::parse(bytes).is_ok(), "{how}");
        Image::read(bytes).calls("work").unwrap()
    };
    project.profiles("runs/new").iter().map(calls).collect()
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_process_leaves_a_whole_profile_however_it_goes_on() {
    let project = linked("");
    for how in ["return", "_exit", "thread-exit", "handler-exit", "kill"] {
        assert_eq!(calls(&project, how), [1_000], "{how}");
    }
    assert_eq!(calls(&project, "atexit"), [2_000]);
    assert_eq!(calls(&project, "chdir"), [2_000]);
    assert_eq!(calls(&project, "exec"), [1_000, 1_000]);
    // What came before the fork counts once.
    assert_eq!(calls(&project, "fork"), [3_000]);

    // Threads may lose each other's counts.
    assert!(matches!(calls(&project, "threads")[..], [1_001..=5_000]));
    project.run("fnspec link --profile-use runs/new $CC processes.o -pthread -o trained");
    assert_eq!(project.run("./trained threads"), project.run("./plain threads"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_server_has_a_profile_while_it_runs_and_after_it_is_killed() {
    let project = linked("");
    let mut command = project.start(project.path("recording"));
    let mut server = command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(server.stdout.take().unwrap()).lines().take(2).count(), 2);
    let while_running = project.image("runs/new").calls("work");
    server.kill().unwrap();
    assert_eq!(server.wait().unwrap().code(), None);
    assert_eq!([while_running, project.image("runs/new").calls("work")], [Some(1_000); 2]);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_static_program_records() {
    let project = linked("-static");
    assert_eq!(calls(&project, "fork"), [3_000]);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_profile_that_cannot_be_written_only_costs_a_warning() {
    let project = linked("");
    for (obstacle, cause) in [("ulimit -f 1", "File too large"), ("touch runs", "Not a directory")] {
        let [plain, recording] =
            ["plain", "recording"].map(|it| project.output(&format!("{obstacle}; ./{it} fork")));
        let warning = format!("fnspec: warning: cannot write a profile into runs/new: {cause}\n");
        assert!(plain.status.success() && plain.stdout.starts_with(b"errno 0, "), "{plain:?}");
        assert_eq!(recording, Output { stderr: warning.into(), ..plain });
        assert!(project.list("runs/new").is_empty());
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_library_and_its_program_each_leave_a_profile() {
    let project = Project::new();
    let link = |library: &str, program: &str| {
        project.run(&format!(
            "fnspec link {library} $CC -shared fold.o -o libfold.so
             fnspec link {program} $CC main.o -L. -lfold '-Wl,-rpath,$ORIGIN' -o prog; ./prog"
        ))
    };
    let plain = project.run("clang-22 -O2 -flto -fPIC -c main.c fold.c; $CC main.o fold.o -o plain; ./plain");
    assert_eq!(link("--profile-generate library", "--profile-generate program"), plain);
    let (library, program) = (project.image("library"), project.image("program"));
    assert_eq!((library.calls("fold"), library.calls("add")), (Some(2), None));
    assert_eq!((program.calls("fold"), program.calls("add")), (None, Some(1_000)));
    assert_eq!(link("--profile-use library", "--profile-use program"), plain);
}

#[test]
#[ignore = "needs clang-22"]
fn runs_at_different_addresses_leave_the_same_profile() {
    let project = Project::new();
    // Its instructions are addresses of code, and point to each other.
    let threaded = r#"
        #include <stdio.h>
        #include <stdlib.h>
        struct op { void *label; struct op *target; };
        static unsigned twice(unsigned x) { return 2 * x + 1; }
        static unsigned (*volatile step)(unsigned) = twice;
        int main(int argc, char **argv) {
            static void *const labels[] = { &&add, &&call, &&again, &&halt };
            struct op *code = calloc(16, sizeof *code), *pc = code;
            for (int i = 0; argv[1][i]; i++) code[i] = (struct op){ labels[argv[1][i] - '0'], code };
            unsigned sum = 0, left = 500;
            goto *pc->label;
            add: sum += left; goto *(++pc)->label;
            call: sum = step(sum); goto *(++pc)->label;
            again: pc = --left ? pc->target : pc + 1; goto *pc->label;
            halt: printf("%u\n", sum);
        }"#;
    project.write("threaded.c", threaded);
    let build = "fnspec build -q --cc clang-22 -O2 -fPIE -pie threaded.c";
    let printed = project.run(&format!(
        "{build} --profile-generate runs -o recording; ./recording 010023; mv runs first; ./recording 010023"
    ));
    let is_random = std::fs::read_to_string("/proc/sys/kernel/randomize_va_space").unwrap().trim() != "0";
    assert!(!is_random || project.image("first").symbols != project.image("runs").symbols);
    assert!(
        project.image("runs").slots.iter().any(|slot| slot.kind == crate::image::FETCH && slot.is_address)
    );
    assert_eq!(project.parsed("first"), project.parsed("runs"));
    let script = format!(
        "{build} --profile-use first --profile-use runs -o trained; ./trained 010023; ./trained 010023"
    );
    assert_eq!(project.run(&script), printed);
    assert_eq!(project.run("./trained 1101023"), project.run("./recording 1101023"));
}

#[test]
#[ignore = "needs clang-22"]
fn tables_that_overflow_are_warned_of() {
    let project = Project::with_machine();
    let build = "fnspec build --cc clang-22 -O2 machine.c";
    project.run(&format!(
        "{build} -q --profile-generate runs -o recording; ./recording {TRAINING}; mv runs small"
    ));
    project.run(&format!("./recording '[{}]p' 10", "idx".repeat(3_000)));
    assert_eq!(project.only_profile("runs").len(), project.only_profile("small").len());
    assert_eq!(project.image("small").dropped, 0);
    // Each instruction of the loop is seen, and those past the quota are dropped.
    assert_eq!(project.image("runs").dropped, 9_001 - 4_096);
    let said = project.messages(&format!("{build} --profile-use runs -o trained"), 0);
    assert!(said.contains("its tables overflowed"), "{said}");
    project.assert_same_guests("./recording", "./trained");
}
