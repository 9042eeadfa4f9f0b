//! A link that cannot be specialized says why and what to do, and is made as it was asked for.

use crate::project::Project;

/// Links with `command`, which must give a working program without clones.
fn check_warning(project: &Project, command: &str, parts: &[&str]) {
    let warning = project.messages(&format!("rm -f out; fnspec link {command} -o out"), 0);
    assert!(warning.starts_with("warning: linking without fnspec: "), "{warning}");
    assert!(parts.iter().all(|part| warning.contains(part)), "{warning}");
    assert!(project.run("./out").starts_with("499501 ") && !project.has_clones("out"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn objects_without_ir_are_named() {
    let project = Project::new();
    project.run("clang-22 -O2 -c main.c fold.c");
    check_warning(&project, "clang-22 main.o fold.o", &["no input holds LLVM IR", "compile with `-flto`"]);
    check_warning(&project, "gcc main.o fold.o", &["`gcc` is not clang"]);
    check_warning(&project, "clang-14 main.o fold.o", &["clang 14 is too old", "19 or later"]);
}

#[test]
#[ignore = "needs clang-22"]
fn a_linker_that_cannot_be_asked_is_named_and_used() {
    let project = Project::compiled();
    for choice in ["-fuse-ld=gold", "--ld-path=ld.gold"] {
        check_warning(
            &project,
            &format!("clang-22 -flto {choice} main.o fold.o"),
            &["ld.gold", "-fuse-ld=lld"],
        );
        project.run("llvm-readelf-22 -n out | grep -q GOLD_VERSION");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_name_that_clang_has_inlined_away_is_a_warning() {
    let project = Project::compiled();
    project.write("gone.c", "static int gone(int x) { return x + 1; } int api(int x) { return gone(x); }");
    // The second time, the warning comes from the cache.
    for option in ["--always gone", "--always gone", "--never gone"] {
        let command = format!("fnspec link --cache-dir cache {option} $CC main.o fold.o gone.c -o out");
        let warning = project.messages(&command, 0);
        assert!(warning.starts_with("warning: the module defines no function `gone`"), "{warning}");
        assert!(project.has_clones("out"));
    }
}

#[test]
#[ignore = "needs clang 14, 22 and 23, and lld-22"]
fn versions_that_do_not_match_are_named() {
    let project = Project::compiled();
    project.run(
        "clang-14 -O2 -flto -c fold.c -o old.o
         ${FNSPEC_CLANG_23:-clang-23} -O2 -flto -c fold.c -o new.o; llvm-ar-22 rcS libnew.a new.o",
    );
    project.compare("main.o old.o");
    for (input, name) in [("new.o", "new.o"), ("libnew.a", "libnew.a(new.o)")] {
        let plain = project.output(&format!("$CC main.o {input}")).status.code().unwrap();
        let messages = project.messages(&format!("fnspec link $CC main.o {input}"), plain);
        assert!(messages.contains(&format!("{name} was made by LLVM 23")), "{messages}");
        assert!(messages.contains("link with clang and lld 23, or compile with LLVM 22"), "{messages}");
    }
    let newer =
        "${FNSPEC_CLANG_23:-clang-23} --target=$(clang-22 -dumpmachine) --sysroot=/ --gcc-toolchain=/usr";
    let command = format!("{newer} --ld-path=$(command -v ld.lld-22) main.o fold.o");
    check_warning(&project, &command, &["the linker is LLD 22, but the compiler is clang 23"]);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn options_that_depend_on_the_original_files_are_named() {
    let project = Project::compiled();
    project.run("llvm-ar-22 rc libfold.a fold.o");
    let script = |pattern| format!("SECTIONS {{ .fast : {{ {pattern}:*(.fast) }} }} INSERT AFTER .text;");
    project.write("exact.ld", script("libfold.a"));
    project.write("glob.ld", script("*libfold.a"));
    check_warning(&project, "$CC main.o libfold.a -T exact.ld", &["exact.ld", "write it as `*libfold.a`"]);
    project.compare("main.o libfold.a -T glob.ld");
    check_warning(&project, "$CC main.o libfold.a -Wl,--exclude-libs,ALL", &["libfold.a(fold.o)"]);
    check_warning(&project, "$CC main.o -Wl,--remap-inputs=x.o=fold.o,x.o", &["--remap-inputs"]);
    let piped = "echo '{ global: *; };' | fnspec link $CC main.o fold.o -Wl,--version-script=/dev/stdin";
    assert!(project.messages(piped, 0).contains("/dev/stdin can be read only once"));
    project.run("cp fold.o 'two\nlines.o'");
    check_warning(&project, "$CC main.o two*", &["line break"]);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn without_optimization_the_remedy_is_one_that_suits_a_link() {
    let note = Project::new().messages("fnspec link clang-22 -flto main.c fold.c", 0);
    assert!(note.ends_with("compile with `-O2`\n"), "{note}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_compilers_warnings_appear_once() {
    let project = Project::compiled();
    project.write("warns.c", "#warning careful\n");
    let messages = project.messages("fnspec link $CC main.o fold.o warns.c -fpeel-loops", 0);
    assert_eq!(messages, project.messages("$CC main.o fold.o warns.c -fpeel-loops", 0));
    assert_eq!(messages.matches("warning: ").count(), 2, "{messages}");
}
