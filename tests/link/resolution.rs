//! The link is made of the same parts, in the same order, as without `fnspec`.

use crate::project::{Project, announcing};

/// Lists each dynamic symbol with its type, binding and version.
const EXPORTS: &str = "llvm-nm-22 -D --format=posix out | cut -d' ' -f1,2";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn mixed_archives_keep_their_members_and_the_order_of_constructors() {
    let project = Project::compiled();
    // Only dead code draws these in, and not in the order of the archive.
    announcing(&project, "user", "-flto", "void second(void), ir(void); void dead(void) { second(); ir(); }");
    announcing(&project, "first", "", "void first(void) {}");
    announcing(&project, "second", "", "void second(void) {}");
    announcing(&project, "ir", "-flto", "void first(void); void ir(void) { first(); }");
    announcing(&project, "spare_native_object", "", "");
    announcing(&project, "spare_ir", "-flto", "");
    announcing(&project, "loose", "", "");
    let members = "first.o second.o spare_native_object.o ir.o fold.o spare_ir.o";
    project.run(&format!(
        "mkdir lib; llvm-ar-22 rc libmixed.a {members}; llvm-ar-22 rcT lib/libthin.a {members}"
    ));
    project.write("libscript.so", "GROUP(libmixed.a)");
    for library in ["libmixed.a", "-Llib -lthin", "-L. -lscript", "-static -L. -lmixed"] {
        let printed = project.compare(&format!("main.o user.o {library} loose.o"));
        assert!(printed.starts_with("second\nfirst\nloose\nuser\nir\n499501 "), "{printed}");
    }
    project.compare(&format!("main.o user.o -Wl,--start-lib {members} -Wl,--end-lib loose.o"));
    let whole = project.compare("main.o -Wl,--whole-archive libmixed.a -Wl,--no-whole-archive");
    assert_eq!(whole.matches("spare").count(), 2, "{whole}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn members_of_one_name_are_told_apart() {
    let project = Project::compiled();
    announcing(&project, "user", "-flto", "void c(void), d(void); void dead(void) { c(); d(); }");
    announcing(&project, "a", "", "void a(void) {}");
    announcing(&project, "b", "", "void b(void) {}");
    announcing(&project, "c", "", "void a(void); void c(void) { a(); }");
    announcing(&project, "d", "-flto", "void d(void) {}");
    project.run("for name in a b c d fold; do cp $name.o same.o; llvm-ar-22 qc libsame.a same.o; done");
    assert!(project.compare("main.o user.o libsame.a").starts_with("c\na\nuser\nd\n"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_same_definitions_win() {
    let project = Project::compiled();
    let says = |name: &str, place: &str| format!("void {name}(void) {{ puts(\"{name} in {place}\"); }}");
    let weak = |name, place| format!("__attribute__((weak)) {}", says(name, place));
    let calls =
        "void x(void), y(void), z(void); __attribute__((destructor)) void end(void) { x(); y(); z(); }";
    announcing(&project, "early", "", &weak("x", "native"));
    announcing(&project, "ir", "-flto", &(weak("x", "ir") + &weak("y", "ir") + calls));
    announcing(&project, "late", "", &weak("y", "native"));
    announcing(&project, "member", "", &says("z", "archive"));
    announcing(&project, "shared", "-fPIC", &says("z", "library"));
    project.run("llvm-ar-22 rc libz.a member.o; $CC -shared shared.o -o libz.so");
    let printed = project.compare("main.o fold.o early.o libz.a ./libz.so ir.o late.o");
    assert!(printed.ends_with("x in native\ny in ir\nz in library\n"), "{printed}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn calls_that_code_generation_adds_find_their_members() {
    let project = Project::compiled();
    let code = "volatile __int128 a = 100, b = 7;
                __attribute__((destructor)) void end(void) { a = a / b; a = a % b; }";
    announcing(&project, "wide", "-flto", code);
    let helper = |name| format!("__int128 {name}(__int128 a, __int128 b) {{ puts(\"{name}\"); return 1; }}");
    announcing(&project, "divide", "", &helper("__divti3"));
    announcing(&project, "remainder", "-flto", &helper("__modti3"));
    project.run("llvm-ar-22 rc libhelp.a divide.o remainder.o fold.o");
    // Without this the compiler's shared library has both.
    assert!(project.compare("main.o wide.o libhelp.a -static-libgcc").ends_with("__divti3\n__modti3\n"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_same_symbols_are_exported() {
    let project = Project::new();
    project.write("api.c", "int api(void) { return 1; } int secret(void) { return 2; }");
    project.write("versions", "V1 { global: api; main; local: secret; *; };");
    project.run("clang-22 -O2 -flto -fPIC -c main.c fold.c api.c");
    let exports = project.compare_by("main.o fold.o api.o -shared -Wl,--version-script=versions", EXPORTS);
    assert!(exports.contains("api@@V1 T") && !exports.contains("secret"), "{exports}");
    assert!(project.compare_by("main.o fold.o api.o -rdynamic", EXPORTS).contains("secret T"));
    project.compare_by("main.o fold.o api.o -Xlinker -E -Wl,--gc-sections", EXPORTS);
    project.compare_by("main.c fold.c api.c -r", "clang-22 out -o prog; ./prog; llvm-nm-22 -gj out");
    // Under `-fPIC` the object may become part of a library, whose `fold` a program may override.
    project.run("fnspec link $CC main.o fold.o api.o -r -o out");
    assert!(!project.has_clones("out"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn wrapped_symbols_stay_wrapped() {
    let project = Project::compiled();
    announcing(&project, "real", "-flto", "void greet(void) { puts(\"real\"); }");
    let wrapper = "void __real_greet(void); void __wrap_greet(void) { puts(\"wrapper\"); __real_greet(); }";
    announcing(&project, "wrap", "-flto", wrapper);
    announcing(
        &project,
        "user",
        "-flto",
        "void greet(void); __attribute__((destructor)) void end(void) { greet(); }",
    );
    project.run("llvm-ar-22 rc libreal.a real.o wrap.o");
    assert!(project.compare("main.o fold.o user.o libreal.a -Wl,--wrap=greet").ends_with("wrapper\nreal\n"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn any_spelling_of_the_command_works() {
    let project = Project::compiled();
    announcing(&project, "native", "", "");
    project.write("outer.rsp", "main.o\r\n-Wl,@inner.rsp");
    project.write("inner.rsp", "'fold.o'");
    project.compare("@outer.rsp");
    project.compare("-Wl,--lto-partitions=2 -g main.c fold.c");
    project.compare("-ffat-lto-objects main.c fold.c");
    project.run(
        r#"mkdir 'a=(b) [c]'; cp main.o native.o 'a=(b) [c]'; llvm-ar-22 rc 'a=(b) [c]/$x;"y".a' fold.o
           cp fold.o ./-o; cp native.o ./@x"#,
    );
    assert!(project.compare("a=*/*").starts_with("native\n"));
    assert!(project.compare("main.o ./-o ./@x").starts_with("native\n"));
    project.run("fnspec link $CC main.o fold.o -o unused -Wl,-o,real; ./real");
    assert!(project.has_clones("real") && !project.path("unused").exists());
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn code_generation_gets_the_options_of_the_link() {
    let project = Project::compiled();
    let passes = |flags: &str| {
        project.messages(&format!("fnspec link $CC {flags} -Wl,--lto-debug-pass-manager main.o fold.o"), 0)
    };
    assert!(passes("-O3").contains("InlinerPass") && !passes("-O0").contains("InlinerPass"));
    let alignments = "llvm-nm-22 out | grep ' main$' | cut -c14-16";
    assert_eq!(project.compare_by("main.o fold.o -Wl,-mllvm,-align-all-functions=12", alignments), "000\n");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_dependency_file_names_the_real_inputs() {
    let project = Project::compiled();
    project.run("llvm-ar-22 rc 'lib fold.a' fold.o");
    let list = project.compare_by("main.o 'lib fold.a' -Wl,--dependency-file=deps", "grep -v '^ \\?/' deps");
    assert!(list.starts_with("out: \\\n main.o \\\n lib\\ fold.a \\\n"), "{list}");
    assert!(!project.run("cat deps").contains("fnspec-"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn cxx_keeps_its_exceptions_and_inline_variables() {
    let project = Project::compiled();
    let shared = r#"extern "C" int puts(const char *); inline int once = puts("once");"#;
    project.write("a.cpp", format!("{shared} void raise_it() {{ throw once; }}"));
    let catcher =
        r#"void raise_it(); int b = [] { try { raise_it(); } catch (int) { puts("caught"); } return 0; }();"#;
    project.write("b.cpp", format!("{shared} {catcher}"));
    project.run("clang-22 -O2 -flto -c a.cpp; clang-22 -O2 -c b.cpp");
    for objects in ["a.o b.o", "b.o a.o"] {
        let printed = project.compare(&format!("--driver-mode=g++ main.o fold.o {objects}"));
        assert!(printed.contains("caught\n") && printed.matches("once").count() == 1, "{printed}");
    }
}
