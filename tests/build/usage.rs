//! What is refused before any tool is needed.

use crate::project::Project;

#[test]
fn bad_usage_has_status_2_and_names_the_cause() {
    let project = Project::new();
    for (args, cause) in [
        ("", "<INPUT|FLAG>"),
        ("-O2 a.o", "no input is C, C++ or LLVM IR"),
        ("main.c -c", "--emit"),
        ("main.c -I", "`-I` needs a value"),
        ("main.c --forc", "'--force'"),
        ("main.c --emit bc", "ir, asm, obj, exe"),
        ("main.c --target ../x", "expected a triple"),
        ("main.c --target-arg -O2", "expected TRIPLE=FLAG"),
    ] {
        let message = project.fail(args, 2);
        assert!(message.contains(cause), "{args}: {message}");
    }
}

#[test]
fn a_missing_tool_is_named_with_what_to_install() {
    let project = Project::new();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_fnspec"));
    command.args(["build", "main.c"]).current_dir(project.path("")).env("PATH", project.path(""));
    command.env_remove("FNSPEC_CACHE_DIR");
    assert!(project.finish(&mut command, 1).stderr.contains("apt install clang llvm"));
    assert!(project.fail("main.c --cc absent-cc", 1).contains("cannot find the compiler `absent-cc`"));

    project.wrap_clang("printf 'clang version 99.0.0\\nTarget: t\\n'; exit");
    assert!(project.fail("main.c --cc ./cc", 1).contains("apt install llvm-99"));

    project.wrap_clang("echo 'libLLVM.so is missing' >&2; exit 127");
    assert!(
        project.fail("main.c --cc ./cc", 1).starts_with("libLLVM.so is missing\nerror: this command failed")
    );
}
