//! What the linker says of a link is about the user's own files.

use crate::project::{Project, announcing};

/// Has an archive with IR, with a member that is used, and with one that only code generation calls.
fn with_archive() -> Project {
    let project = Project::compiled();
    let code = "void used(void); volatile __int128 a = 9, b = 7;
                __attribute__((destructor)) void end(void) { used(); a = a / b; }";
    announcing(&project, "user", "-flto", code);
    announcing(&project, "used", "-ffunction-sections", "void used(void) {} void unused(void) {}");
    announcing(&project, "divide", "", "__int128 __divti3(__int128 a, __int128 b) { return 1; }");
    project.run("llvm-ar-22 rc libmixed.a used.o divide.o fold.o");
    project
}

const INPUTS: &str = "main.o user.o libmixed.a -static-libgcc";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn reports_on_the_inputs_are_those_of_the_plain_link() {
    let project = with_archive();
    for (option, part) in [
        ("--why-extract=-", "libmixed.a(divide.o)\t__divti3"),
        ("--print-archive-stats=-", "3\t3\tlibmixed.a"),
        ("--trace", "libmixed.a(fold.o)"),
        ("-y,fold,--trace-symbol=used", "libmixed.a(fold.o): definition of fold"),
        ("--verbose", "libmixed.a"),
    ] {
        let said = project.compare_by(&format!("{INPUTS} -Wl,{option} > said 2>&1"), "cat said");
        assert!(said.contains(part), "{option}: {said}");
    }
    project.compare_by(&format!("{INPUTS} -Wl,--reproduce=link.tar"), "tar tf link.tar | sort");
    let warning = project.compare_by("libmixed.a main.o -Wl,--warn-backrefs 2> said", "cat said");
    assert!(warning.contains("backward reference detected: fold in main.o"), "{warning}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn reports_on_the_output_name_the_real_archives() {
    let project = with_archive();
    for compiler in ["$CC", "clang-22 -O2 -flto"] {
        for option in ["-Map=said", "-M > said", "--cref > said", "--print-gc-sections > said 2>&1"] {
            let args = format!("{INPUTS} -Wl,--gc-sections,{option}");
            let names =
                project.compare_with(compiler, &args, "grep -o \"[^ ']*libmixed.a(used.o)\" said | sort -u");
            assert_eq!(names, "libmixed.a(used.o)\n", "{compiler} {option}");
        }
    }
}
