//! Several targets in one command.

use crate::project::Project;

const BOTH: &str = "main.c util.c -O1 --emit obj --target x86_64-linux-gnu --target aarch64-linux-gnu -o p";

#[test]
#[ignore = "needs LLVM 22"]
fn two_spellings_of_a_target_give_the_jobs_of_one() {
    let project = Project::new();
    let jobs = |targets| project.build(&format!("main.c util.c '-###' {targets}")).stdout;
    let one = jobs("--target x86_64-linux-gnu");
    assert_eq!(jobs("--target=x86_64-unknown-linux-gnu -target x86_64-linux-gnu"), one);
    assert_eq!(one.lines().count(), 6);
}

#[test]
#[ignore = "needs LLVM 22"]
fn one_command_makes_objects_for_two_machines() {
    let project = Project::new();
    project.write("runtime.ll", "define i32 @runtime() { ret i32 1 }");
    let own = "--target-arg aarch64-unknown-linux-gnu=-Dfold=arm_fold";
    assert_eq!(project.build(&format!("{BOTH} runtime.ll {own} --report r.json -q")).stderr, "");
    for (triple, machine, symbol) in [("x86_64", 62, " T fold\n"), ("aarch64", 183, " T arm_fold\n")] {
        let name = format!("p-{triple}-unknown-linux-gnu.o");
        assert_eq!(project.read(&name)[18], machine, "the ELF header of {name}");
        assert!(project.tool(&format!("llvm-nm-22 {name}")).contains(symbol), "{name}");
        assert!(project.text(format!("r-{triple}-unknown-linux-gnu.json")).contains(symbol[3..].trim()));
    }
    assert!(project.fail(&format!("{BOTH} --target-arg wasm32=-O2"), 2).contains("not among the targets"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_bad_sanitizer_is_reported_once() {
    let message = Project::new().fail(&format!("{BOTH} -fsanitize=bogus,wrong"), 1);
    for once in ["argument 'bogus'", "argument 'wrong'", "this command failed"] {
        assert_eq!(message.matches(once).count(), 1, "{message}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_sanitizer_is_dropped_only_for_the_target_that_lacks_it() {
    let project = Project::new();
    let args = "main.c util.c -O1 -q --emit asm --target wasm32 --target x86_64-linux-gnu -fsanitize=memory";
    let said = project.build(&format!("{args} -fsanitize=memory,integer-divide-by-zero"));
    assert_eq!(said.stderr, "warning: wasm32 does not support `-fsanitize=memory`, so it is built without\n");
    assert!(project.text("a-x86_64-unknown-linux-gnu.s").contains("__msan_"));
    assert!(!project.text("a-wasm32.s").contains("__msan_"));
    assert_eq!(project.build(&format!("{args} -fno-sanitize=memory '-###'")).stderr, "");
}

#[test]
#[ignore = "needs LLVM 22"]
fn shared_warnings_appear_once_and_different_ones_all_appear() {
    let project = Project::new();
    project.write("a.h", "#warning shared\n#ifdef __aarch64__\n#warning only arm\n#endif\n");
    project.write("main.c", "#include \"a.h\"\n#warning in main\n").write("util.c", "\n#include \"a.h\"\n");
    let said = project.build(BOTH).stderr;
    for once in ["warning: shared", "warning: only arm", "warning: in main"] {
        assert_eq!(said.matches(once).count(), 1, "{said}");
    }
    assert_eq!(project.build(BOTH).stderr, said);
}
