//! The programs that come out.

use std::process::Command;

use crate::project::{MAIN, Project, UTIL, expect};

#[test]
#[ignore = "needs LLVM 22"]
fn the_program_is_that_of_the_chain_by_hand() {
    let project = Project::new();
    assert_eq!(project.build("main.c util.c -O2 -o prog --report r.json").stderr, "");
    assert_eq!(project.tool("./prog"), "30 1024\n");
    assert!(project.text("r.json").contains("fold.spec."));

    project.tool("clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm main.c util.c");
    project.tool("llvm-link-22 -S main.ll util.ll -o all.ll");
    project.tool(&format!("'{}' opt --whole-program all.ll -o fast.ll", env!("CARGO_BIN_EXE_fnspec")));
    project.tool("clang-22 -O2 fast.ll -o by-hand");
    assert!(project.read("prog") == project.read("by-hand"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_kind_of_input_goes_into_one_program() {
    let project = Project::new();
    let main = r#"
        #include <stdexcept>
        #include <cstdio>
        extern "C" int c(), text(), bitcode(), object(), archive();
        extern "C" int used_by_object() { return 4; }
        int main() {
            try { throw std::runtime_error("thrown"); } catch (std::exception &error) { std::puts(error.what()); }
            std::printf("%d %d %d %d %d\n", c(), text(), bitcode(), object(), archive());
        }"#;
    project.write("main.cpp", main).write("c.c", "int c(void) { int class = ONE; return class; }");
    project.write("text.ll", "\u{feff}define i32 @text() {\r\n\tret i32 2\r\n}");
    project.write("b.ll", "define i32 @bitcode() { ret i32 3 }").tool("llvm-as-22 b.ll");
    project.write("o.c", "int used_by_object(void); int object(void) { return used_by_object(); }");
    project.write("a.c", "int archive(void) { return 5; }").tool("clang-22 -c o.c a.c");
    project.tool("llvm-ar-22 rc libfive.a a.o");
    project.build("main.cpp c.c text.ll b.bc o.o -L. -lfive -D ONE=1 -std=c99 -std=c++17 -O1 -q");
    assert_eq!(project.tool("./a.out"), "thrown\n1 2 3 4 5\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn symbols_stay_visible_unless_the_program_is_whole() {
    let project = Project::new();
    project.write("other.c", "int other;").tool("clang-22 -c other.c");
    for (flags, is_visible) in [
        ("-lm", false),
        ("-fuse-ld=lld other.o", false),
        ("-fuse-ld=gold", true),
        ("-fuse-ld=gold --whole-program", false),
        ("--export fold", true),
        ("-Wl,--export-dynamic", true),
        ("-shared -fPIC", true),
        ("--emit obj", true),
        ("--emit obj --whole-program", false),
    ] {
        project.build(&format!("main.c util.c -O1 -o out {flags}"));
        assert_eq!(project.tool("llvm-nm-22 out").contains(" T fold\n"), is_visible, "{flags}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_whole_program_keeps_the_variables_that_only_the_linker_gathers() {
    let project = Project::new();
    let main = r#"
        int printf(const char *, ...);
        int first __attribute__((section("table"))) = 1, second __attribute__((section("table"))) = 2;
        extern int __start_table[], __stop_table[];
        static void start(void) { printf("started "); }
        void (*starter)(void) __attribute__((section(".init_array"))) = start;
        int main(void) { printf("%d", (int)(__stop_table - __start_table)); }"#;
    project.write("main.c", main).build("main.c -O2");
    assert_eq!(project.tool("./a.out"), "started 2");
}

#[test]
#[ignore = "needs LLVM 22"]
fn outputs_share_one_specialization_and_one_code_generation() {
    let project = Project::new();
    let args = "main.c util.c -O2 -g --force --emit exe,ir --emit asm,obj -o prog";
    let jobs = project.build(&format!("{args} '-###'")).stdout;
    let actions: Vec<_> = jobs.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(actions, ["compile", "compile", "link-ir", "specialize", "codegen", "assemble", "link"]);
    assert_eq!((project.list("").len(), project.entries().len()), (2, 0));

    project.wrap_clang("echo \"$@\" >> log");
    project.build(&format!("{args} --cc ./cc --cache-dir="));
    assert_eq!(project.text("log").matches(" -x ir ").count(), 1);
    assert!(["prog.ll", "prog.s"].iter().all(|name| project.text(name).contains("fold.spec.")));
    // The sources share one line table, which must still tell them apart.
    let listing = project.tool("llvm-objdump-22 --line-numbers prog");
    assert!(listing.contains("/main.c:6\n") && listing.contains("/util.c:3\n"), "{listing}");
    assert_eq!(project.tool("./prog"), "30 1024\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn without_optimization_the_program_is_built_and_the_remedy_given() {
    let project = Project::new();
    assert!(project.build("main.c util.c").stderr.ends_with("compile with `-O2`\n"));
    assert_eq!(project.tool("./a.out"), "30 1024\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn odd_names_stay_names() {
    let project = Project::new();
    project.write("-o.c", MAIN).write("a b;$(c)#.c", UTIL).write("@x.ll", "").write("x.ll", "--version");
    // As in clang, `#` starts no comment in a response file.
    project.write("#.c", "int hash;").write("words", "\u{feff}-O1 #.c --export hash\r\n");
    let args = "@words -o '-p q' -- -o.c 'a b;$(c)#.c' @x.ll";
    project.build(args);
    assert_eq!(project.tool("'./-p q'"), "30 1024\n");
    assert!(project.tool("llvm-nm-22 './-p q'").contains(" B hash\n"));
    assert_eq!(project.ran(args), "link");
    assert!(project.write("@main.c", MAIN).fail("-- @main.c", 1).contains("rename either file"));
}

#[test]
#[ignore = "needs LLVM 14"]
fn an_old_clang_finds_its_own_llvm_link() {
    let project = Project::new();
    let args = "main.c util.c -O2 -g --cc clang-14 --emit asm,exe";
    project.build(args);
    assert_eq!((project.tool("./a.out"), project.ran(args)), ("30 1024\n".into(), "link".into()));
}

#[test]
#[ignore = "needs LLVM 22 and libclang-rt-22-dev"]
fn address_sanitizer_instruments_once_and_catches_an_overflow() {
    let project = Project::new();
    let main = "void *malloc(unsigned long); int get(int *, int);
                int main(int argc, char **argv) { int *volatile p = malloc(16); return get(p, argc + 3); }";
    project.write("main.c", main).write("util.c", "int get(int *p, int i) { return p[i]; }");
    project.build("main.c util.c -O1 -g -fsanitize=address,undefined -fno-sanitize=undefined");
    let mut program = Command::new(project.path("a.out"));
    assert!(expect(program.env("ASAN_OPTIONS", "symbolize=0"), 1).stderr.contains("heap-buffer-overflow"));

    project.build("util.c -O1 -fsanitize=address --emit ir,asm");
    assert!(!project.text("a.ll").contains("__asan_"));
    let calls = project.text("a.s");
    let count = |name| calls.lines().filter(|line| line.contains("call") && line.contains(name)).count();
    assert_eq!((count("__asan_report_load4"), count("__asan_init")), (1, 1));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_link_map_goes_to_standard_output() {
    let said = Project::new().build("main.c util.c -O2 -Wl,-M");
    assert!(said.stdout.contains("LOAD fnspec.o") && said.stderr.is_empty(), "{}", said.stderr);
}

#[test]
#[ignore = "needs LLVM 14"]
fn an_old_clang_specializes_and_assumes_nothing() {
    let project = Project::new();
    project.build("main.c util.c -O2 --cc clang-14 --force --report r.json");
    assert!(
        project.tool("llvm-nm-22 a.out").contains(" T fold\n")
            && project.text("r.json").contains("fold.spec.")
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_source_that_is_kept_apart_is_in_the_object_but_fits_no_text() {
    let project = Project::new();
    for name in ["a", "b"] {
        let code = format!("__asm__(\"label: ret\"); int {name}(void) {{ return 1; }}");
        project.write(format!("{name}.c"), code);
    }
    let said = project.build("a.c b.c -O1 --emit obj --always b").stderr;
    assert!(said.starts_with("warning: b.c is built unspecialized: assembly names `label`"), "{said}");
    let symbols = project.tool("llvm-nm-22 a.o");
    assert!(symbols.contains(" T a\n") && symbols.contains(" T b\n"), "{symbols}");
    assert!(project.fail("a.c b.c --emit ir", 1).contains("b.c cannot be part of one module"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_object_for_a_shared_library_has_no_clone_of_what_it_exports() {
    let project = Project::new();
    for (flags, has_clones) in [("", true), ("-fPIC", false), ("-fPIC -fvisibility=hidden", true)] {
        let ir = project.build(&format!("main.c util.c -O2 --force --emit ir -o - {flags}")).stdout;
        assert_eq!(ir.contains("fold.spec."), has_clones, "{flags}");
    }
}
