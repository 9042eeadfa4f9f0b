//! Without `-fuse-ld`, the program is what GNU ld makes.

use crate::project::{Project, announcing};

const CLANG: &str = "clang-22 -O2 -flto";
const OBSERVE: &str = "./out; llvm-readelf-22 -p .comment out | grep -c LLD || true";

#[test]
#[ignore = "needs clang-22"]
fn mixed_archives_keep_their_members_and_the_order_of_constructors() {
    let project = Project::compiled();
    // Only dead code draws these in.
    announcing(&project, "user", "-flto", "void second(void), ir(void); void dead(void) { second(); ir(); }");
    announcing(&project, "first", "", "void first(void) {}");
    announcing(&project, "second", "", "void second(void) {}");
    announcing(&project, "ir", "-flto", "void first(void); void ir(void) { first(); }");
    announcing(&project, "spare_native", "", "");
    announcing(&project, "spare_ir", "-flto", "");
    announcing(&project, "loose", "", "");
    let members = "first.o second.o spare_native.o ir.o fold.o spare_ir.o";
    project.run(&format!(
        "mkdir lib; llvm-ar-22 rc libmixed.a {members}; llvm-ar-22 rcT lib/libthin.a {members}"
    ));
    project.run(
        "llvm-ar-22 rc libmain.a loose.o main.o; clang-22 -O2 -flto -ffat-lto-objects -c fold.c -o fat.o",
    );
    for args in [
        "main.o user.o libmixed.a loose.o",
        "loose.o main.o user.o -Llib -lthin",
        "main.o user.o -static -L. -l mixed",
        "-Wl,--whole-archive libmain.a libmixed.a -Wl,--no-whole-archive",
        "main.o fat.o loose.o",
    ] {
        let printed = project.compare_with(CLANG, args, OBSERVE);
        assert!(printed.contains("499501 ") && printed.ends_with("\n0\n"), "{args}: {printed}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn an_archive_is_not_searched_for_the_ir_that_follows_it() {
    let project = Project::compiled();
    let code = "int rand(void); __attribute__((destructor)) void end(void) { rand(); }";
    announcing(&project, "late", "-flto", code);
    announcing(&project, "own_rand", "", "int rand(void) { return 4; }");
    project.run("llvm-ar-22 rc librand.a own_rand.o; llvm-ar-22 rc liblate.a late.o fold.o");
    assert!(!project.compare_with(CLANG, "main.o librand.a liblate.a", OBSERVE).contains("own_rand"));
}

#[test]
#[ignore = "needs clang-22"]
fn members_of_one_name_are_not_mistaken() {
    let project = Project::compiled();
    announcing(
        &project,
        "user",
        "-flto",
        "void b(void); __attribute__((destructor)) void end(void) { b(); }",
    );
    announcing(&project, "a", "", "void a(void) {}");
    announcing(&project, "b", "", "void b(void) {}");
    project.run("for name in a b; do cp $name.o same.o; llvm-ar-22 qc libsame.a same.o; done");
    assert!(project.compare_with(CLANG, "main.o fold.o user.o libsame.a", OBSERVE).starts_with("user\nb\n4"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn where_gnu_ld_cannot_read_the_objects_lld_stands_in_with_its_defaults() {
    let project = Project::compiled();
    let sum = r#"int printf(const char *, ...);
        extern int __start_items[] __attribute__((weak)), __stop_items[] __attribute__((weak));
        __attribute__((destructor)) void end(void) { printf("%d\n", (int)(__stop_items - __start_items)); }"#;
    project
        .write("sum.c", sum)
        .write("item.c", r#"__attribute__((section("items"), used)) static int item;"#);
    // Without `-flto`, clang gives GNU ld no plug-in.
    project.run("fnspec link clang-22 -O2 main.o fold.o sum.c item.c -Wl,--gc-sections -o out");
    assert!(project.run(OBSERVE).ends_with("\n1\n1\n") && project.has_clones("out"));
    project.messages("fnspec link clang-22 -fuse-ld=bfd main.o fold.o -o out", 1);
}

#[test]
#[ignore = "needs clang-22"]
fn the_dependency_file_names_the_real_inputs_and_the_scripts() {
    let project = Project::compiled();
    project.write("versions", "{ local: *; };").run("llvm-ar-22 rc libfold.a fold.o");
    let args = "main.o libfold.a -Wl,--version-script=versions,--dependency-file=deps";
    let list = project.compare_with(CLANG, args, "grep '^[a-z].*:$' deps | sort -u");
    assert_eq!(list, "libfold.a:\nmain.o:\nversions:\n");
    assert!(!project.text("deps").contains("fnspec-"));
}
