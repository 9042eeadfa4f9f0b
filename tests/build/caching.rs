//! What makes a job run again, and what does not.

use std::fs;
use std::io::Write;

use crate::project::{Project, UTIL};

const OBJECT: &str = "util.c -O1 --emit obj";
const EVERY_JOB: &str = "util.c link-ir specialize codegen";

#[test]
#[ignore = "needs LLVM 22"]
fn a_hit_gives_back_the_same_outputs_warnings_and_reports() {
    let project = Project::new();
    project.write("util.c", format!("{UTIL}static int unused;\n"));
    let args = "main.c util.c -O2 -g -Wall --emit ir,asm,obj,exe -o p --report p.json --report p.html";
    let result = |more| {
        let said = project.build(&format!("{args} {more}")).stderr;
        let names = ["p.ll", "p.s", "p.o", "p", "p.json", "p.html"];
        let files = names.map(|name| project.read(name));
        names.iter().for_each(|name| fs::remove_file(project.path(name)).unwrap());
        (said, files)
    };
    let uncached = result("--cache-dir= -j1");
    assert!(uncached.0.contains("unused variable") && project.entries().is_empty());
    assert!(result("") == uncached && result("") == uncached);
    assert_eq!(project.ran(args), "link");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_rebuild_stops_at_the_first_output_that_is_the_same() {
    let project = Project::new();
    assert_eq!(project.ran(OBJECT), EVERY_JOB);
    assert_eq!(project.write("util.c", UTIL).ran(&format!("{OBJECT} -o other.o -j1")), "");
    assert_eq!(project.write("util.c", format!("// Folds.\n{UTIL}")).ran(OBJECT), "util.c");
    assert_eq!(project.ran(&format!("{OBJECT} -DUNUSED -Iabsent")), "util.c");
    assert_eq!(project.ran(&format!("{OBJECT} --max-clones 3")), "specialize");
    assert_eq!(project.write("util.c", UTIL.replace("= 0", "= 1")).ran(OBJECT), EVERY_JOB);
}

#[test]
#[ignore = "needs LLVM 14 and 22"]
fn the_key_of_a_source_does_not_depend_on_those_beside_it() {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        project.write(format!("{name}.c"), format!("#include \"once.h\"\nint {name} = N + __COUNTER__;"));
    }
    for clang in ["clang-14", "clang-22"] {
        let args = |more| format!("--cc {clang} --emit ir {more}");
        project.write("once.h", "#pragma once\n#define N 1\n").build(&args("-j3 a.c b.c c.c"));
        assert_eq!(project.ran(&args("-j1 a.c b.c c.c")), "");
        project.write("broken.c", "#include \"absent.h\"");
        assert_eq!(project.fail(&args("-j1 -v c.c broken.c a.c"), 1).matches("cached compile").count(), 2);
        project.write("once.h", "#pragma once\n#define N 1 // A comment.\n");
        assert_eq!(project.ran(&args("-j1 a.c b.c c.c")), "a.c b.c c.c");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn pass_through_options_are_keyed_in_order() {
    let project = Project::new();
    let entries_after = |options: &[&str], spelling: &str| {
        let options: String = options.iter().map(|option| format!(" {spelling}{option}")).collect();
        project.build(&format!("{OBJECT}{options}"));
        project.entries().len()
    };
    let (a, b) = ("-inline-threshold=10", "-unroll-threshold=10");
    let counts = [&[a][..], &[a, b], &[b, a]].map(|options| entries_after(options, "-mllvm "));
    // Each adds a compilation and a code generation.
    assert_eq!(counts, [4, 6, 8]);
    assert_eq!([entries_after(&[a, b], "-mllvm "), entries_after(&[a, b], "--plugin-opt=")], [8, 8]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn what_preprocessing_drops_still_reaches_the_warnings() {
    let project = Project::new();
    project.write("util.c", "#include \"a.h\"\n");
    for comment in ["first", "other"] {
        let said = project
            .write("a.h", format!("static int unused; // {comment}\nint f() {{}} // {comment}"))
            .build(OBJECT);
        assert!(said.stderr.contains(comment), "{}", said.stderr);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn files_that_are_not_in_the_text_still_reach_the_program() {
    let project = Project::new();
    let main = r#"
        __asm__(".data\nblob: .incbin \"blob\"\n.byte 0\n.text");
        extern char blob[];
        char embedded[] = {
        #embed "embedded"
        , 0};
        int printf(const char *, ...);
        int main(void) { printf("%s %s", blob, embedded); }"#;
    project.write("main.c", main);
    for (blob, embedded) in [("a", "b"), ("c", "b"), ("c", "d")] {
        project.write("data/blob", blob).write("embedded", embedded).build("main.c -O1 -w -I data");
        assert_eq!(project.tool("./a.out"), format!("{blob} {embedded}"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_that_a_flag_names_is_keyed_by_its_contents() {
    let project = Project::new();
    // Only code generation reads this list, and the IR is the same for both.
    let args = "util.c -O1 --emit asm -fsanitize-coverage=func,trace-pc -fsanitize-coverage-ignorelist=list";
    for (function, is_traced) in [("other", true), ("fold", false)] {
        project.write("list", format!("fun:{function}\n")).build(args);
        assert_eq!(project.text("a.s").contains("__sanitizer_cov_trace_pc"), is_traced);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_environment_and_a_header_that_comes_to_hide_another_are_seen() {
    let project = Project::new();
    project.write("util.c", "#include <n.h>\nint n = N;\n");
    project.write("one/n.h", "#define N 111").write("two/n.h", "#define N 222");
    let ir = |variables: &[(&str, &str)]| {
        let mut command = project.command("util.c -Ifirst --emit ir -o -");
        project.finish(command.envs(variables.iter().copied()), 0).stdout
    };
    assert!(ir(&[("CPATH", "one")]).contains("i32 111") && ir(&[("CPATH", "two")]).contains("i32 222"));
    assert!(ir(&[("CPATH", "two"), ("CCC_OVERRIDE_OPTIONS", "#+-fvisibility=hidden")]).contains("hidden"));
    project.write("first/n.h", "#define N 333");
    assert!(ir(&[("CPATH", "two")]).contains("i32 333"));
}

#[test]
#[ignore = "needs LLVM 22 on x86-64"]
fn the_native_machine_and_the_compiler_are_keyed() {
    let project = Project::new();
    // The same flags and the same compiler, on what seems to be another machine.
    project.wrap_clang("export CCC_OVERRIDE_OPTIONS=\"#s/=native/=$MACHINE/\"");
    project.write("f.ll", "define float @f(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}\n");
    let build_on = |machine| {
        let mut command = project.command("f.ll -O1 -march=native --cc ./cc --emit asm -v");
        (project.finish(command.env("MACHINE", machine), 0).ran(), project.text("a.s").contains("vaddss"))
    };
    assert!(!build_on("nehalem").1);
    assert_eq!(build_on("haswell"), ("f.ll codegen".into(), true));
    build_on("native");
    assert_eq!(build_on("native").0, "");
    project.wrap_clang("");
    assert_eq!(build_on("native").0, "f.ll codegen");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_working_directory_is_keyed_for_sources_only() {
    let project = Project::new();
    for folder in ["one", "two"] {
        project.write(format!("{folder}/util.c"), UTIL).write(format!("{folder}/f.ll"), "@f = global i8 0");
    }
    let ran_in = |folder| {
        project
            .finish(project.command(&format!("f.ll {OBJECT} -v")).current_dir(project.path(folder)), 0)
            .ran()
    };
    assert_eq!([ran_in("one"), ran_in("two")], [&format!("f.ll {EVERY_JOB}"), "util.c"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_source_that_is_saved_while_it_compiles_is_not_kept() {
    let project = Project::new();
    project.wrap_clang("case \"$*\" in *'util.c -o -') [ -e next.c ] && mv next.c util.c;; esac");
    project.write("util.c", "int before;").write("next.c", "int after;");
    let args = "util.c --cc ./cc --emit ir -o -";
    assert!(project.build(args).stdout.contains("@after"));
    assert!(project.write("util.c", "int before;").build(args).stdout.contains("@before"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_unwritable_cache_is_one_warning() {
    let project = Project::new();
    let said = project.build("main.c util.c -O1 --cache-dir main.c/cache").stderr;
    assert!(said.starts_with("warning: cannot write to the cache") && said.lines().count() == 1, "{said}");
    assert_eq!(project.tool("./a.out"), "30 1024\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_header_that_can_be_read_only_once_reaches_the_program() {
    let project = Project::new();
    let main = "int printf(const char *, ...);\n#ifndef V\n#define V 0\n#endif\nint main(void) { printf(\"%d\", V); }";
    project.write("main.c", main).write("including.c", format!("#include \"/dev/stdin\"\n{main}"));
    for args in ["main.c -include /dev/stdin", "including.c"] {
        for value in ["5", "6"] {
            let (reader, mut writer) = std::io::pipe().unwrap();
            writeln!(writer, "#define V {value}").unwrap();
            drop(writer);
            project.finish(project.command(args).stdin(reader), 0);
            assert_eq!(project.tool("./a.out"), value, "{args}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_linker_is_asked_again_though_no_source_has_changed() {
    let project = Project::new();
    project.write(
        "main.c",
        "int hook(void) { return 7; } int other(void); int main(void) { return other() != 7; }",
    );
    for other in ["int other(void) { return 7; }", "int hook(void); int other(void) { return hook(); }"] {
        project.write("other.c", other).tool("clang-22 -c other.c");
        project.build("main.c other.o -O1");
        project.tool("./a.out");
    }
}
