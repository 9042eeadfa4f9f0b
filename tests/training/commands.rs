//! Each command records a profile, and gains from one.

use fnspec::{Module, Options, TrainedKind};

use crate::profiles::{MACHINE, TRAINING};
use crate::project::Project;

#[test]
fn a_run_without_llvm_trains_opt() {
    let project = Project::trained();
    project
        .run("fnspec opt -q machine.ll -o plain.ll; fnspec opt -q machine.ll --profile-use runs -o out.ll");
    project.assert_is_machine("out.ll");
    assert!(project.is_traced("out.ll") && !project.is_traced("plain.ll"));
    for part in ["function_entry_count", "branch_weights", "ProfileSummary"] {
        assert!(project.text("out.ll").contains(part), "{part}");
    }
}

#[test]
fn recording_in_run_changes_no_output() {
    let project = Project::with_machine();
    project.assert_same_guests("fnspec run machine.ll --", "fnspec run machine.ll --profile-generate a/b --");
    assert_eq!(project.list("a/b").len(), 3);
}

#[test]
fn run_writes_only_into_the_folder_on_its_own_command_line() {
    let project = Project::trained();
    project.run("fnspec opt -q machine.ll --profile-generate named-in-module -o recording.ll");
    project.assert_is_machine("recording.ll");
    project.run(&format!("fnspec run recording.ll --profile-generate again -- {TRAINING}"));
    assert!(!project.path("named-in-module").exists());
    assert_eq!(project.parsed("again"), project.parsed("runs"));
}

#[test]
fn run_warns_of_a_folder_that_it_cannot_write() {
    let project = Project::with_machine();
    let said = project.messages("fnspec run machine.ll --profile-generate machine.c/runs -- iip 1 > out", 0);
    assert!(said.contains("cannot write a profile into machine.c/runs"), "{said}");
    assert_eq!(project.text("out"), "2\n");
}

#[test]
fn a_module_is_not_instrumented_twice() {
    let project = Project::with_machine();
    let script = "fnspec opt -q machine.ll --profile-generate runs | fnspec opt --profile-generate runs";
    assert!(project.messages(script, 1).contains("already records a profile"));
}

#[test]
fn a_module_that_cannot_hold_the_recorder_is_refused() {
    let project = Project::new();
    for (line, reason) in [
        ("target triple = \"x86_64-pc-windows-msvc\"", "needs a 64-bit target"),
        ("target datalayout = \"p:32:32\"", "needs a 64-bit target"),
        ("target datalayout = \"P1\"", "in address space 0"),
        ("target datalayout = \"G1\"", "in address space 0"),
        ("target datalayout = \"A5\"", "in address space 0"),
        ("@close = global i32 0", "needs `close` from the C library"),
    ] {
        project.write("in.ll", format!("{line}\ndefine i32 @main() {{\n  ret i32 0\n}}\n"));
        let said = project.messages("fnspec opt in.ll --profile-generate runs", 1);
        assert!(said.contains(reason), "{line}: {said}");
    }
}

#[test]
fn the_report_has_the_instructions_that_were_taken_from_the_profile() {
    let (mut module, mut options) = (Module::parse(MACHINE).unwrap(), Options::default());
    options.profile_use = Some(Project::trained().parsed("runs").into());
    let report = module.optimize(&options).unwrap();
    let instructions = report.trained.iter().filter(|it| it.kind == TrainedKind::Instruction);
    let mut words: Vec<_> = instructions.flat_map(|it| &it.values).map(|it| it.to_string()).collect();
    words.sort();
    assert_eq!(words, ["100", "105", "120", "93"]);
}

#[test]
fn the_cache_keys_on_the_contents_of_the_profile() {
    let project = Project::trained();
    project.run("fnspec run machine.ll --profile-generate others -- 'i[xxdd]p' 300");
    let opt = |flags| project.run(&format!("fnspec opt -q machine.ll {flags}"));
    let entries = || project.list("cache").iter().filter(|name| !name.contains('.')).count();
    let (first, second) = (opt("--profile-use runs"), opt("--profile-use others"));
    assert_ne!(first, second);

    project.run("cp runs/* one; cp runs/* renamed");
    assert_eq!((opt("--profile-use one --cache-dir cache"), entries()), (first.clone(), 1));
    assert_eq!((opt("--profile-use renamed --cache-dir cache"), entries()), (first, 1));
    project.run("cp others/* one; touch -r renamed one");
    assert_eq!((opt("--profile-use one --cache-dir cache"), entries()), (second, 2));
}

#[test]
fn a_hit_in_the_cache_still_warns_of_a_stale_profile() {
    let project = Project::trained();
    project.write("other.ll", "define i32 @main() {\n  ret i32 0\n}\n");
    for _ in 0..2 {
        let said = project.messages("fnspec opt other.ll --profile-use runs --cache-dir cache", 0);
        assert!(said.contains("100% of the profile no longer matches"), "{said}");
    }
}

/// The bytes of `run`, which grows with each guest instruction that has a copy.
fn size_of_run(project: &Project, file: &str) -> u64 {
    let symbols = project.run(&format!("llvm-nm-22 --format=posix --radix=d {file}"));
    let line = symbols.lines().find(|line| line.starts_with("run ")).unwrap();
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_relink_is_enough_to_record_and_to_specialize() {
    let project = Project::with_machine();
    project.run(&format!(
        "clang-22 -O2 -flto -c machine.c
         fnspec link $CC machine.o -o plain
         fnspec link --profile-generate runs $CC machine.o -o recording
         ./recording {TRAINING}
         fnspec link --profile-use runs $CC machine.o -o trained"
    ));
    assert_eq!(project.image("runs").calls("run"), Some(1));
    assert!(size_of_run(&project, "trained") > size_of_run(&project, "plain"));
    project.assert_same_guests("./plain", "./recording");
    project.assert_same_guests("./plain", "./trained");
    assert!(!project.run("llvm-nm-22 trained").contains("fnspec.profile"));
}

#[test]
#[ignore = "needs clang-22"]
fn build_records_and_specializes_and_its_cache_follows_the_profile() {
    let project = Project::with_machine();
    let build = "fnspec build -q --cc clang-22 --cache-dir cache -O2 -g machine.c";
    project.run(&format!(
        "{build} -o plain
         {build} --profile-generate runs -o recording
         ./recording {TRAINING}
         {build} --profile-use runs -o trained
         rm runs/*; ./recording 'i[xxddxiddxi]p' 300
         {build} --profile-use runs -o retrained"
    ));
    let [plain, trained, retrained] = ["plain", "trained", "retrained"].map(|it| size_of_run(&project, it));
    assert!(plain < trained && trained < retrained, "{plain}, {trained} and {retrained}");
    for program in ["./recording", "./trained", "./retrained"] {
        project.assert_same_guests("./plain", program);
    }
}

#[test]
#[ignore = "needs clang-14"]
fn a_module_with_typed_pointers_records_and_specializes() {
    let project = Project::with_machine();
    project.run(&format!(
        "clang-14 -O1 -S -emit-llvm machine.c -o typed.ll; clang-14 typed.ll -o plain
         fnspec opt -q typed.ll --profile-generate runs -o recording.ll; clang-14 recording.ll -o recording
         ./recording {TRAINING}
         fnspec opt -q typed.ll --profile-use runs -o trained.ll; clang-14 trained.ll -o trained"
    ));
    assert!(project.text("typed.ll").contains("i8*"));
    assert!(size_of_run(&project, "trained") > size_of_run(&project, "plain"));
    project.assert_same_guests("./plain", "./trained");
}
