//! Objects for ThinLTO: merging them, the partitions that go back to lld, and its cache.

use crate::project::{Project, announcing};

pub const THIN: &str = "clang-22 -O2 -flto=thin -fuse-ld=lld";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn thin_objects_are_specialized_alone_mixed_or_in_archives() {
    let project = Project::compiled();
    project.run(
        "clang-22 -O2 -flto=thin -c main.c -o thin_main.o; clang-22 -O2 -flto=thin -c fold.c -o thin_fold.o
         clang-22 -O2 -flto=thin -ffat-lto-objects -c fold.c -o fat.o
         llvm-ar-22 rc libfold.a thin_fold.o; llvm-ar-22 rcT libindex.a thin_fold.o",
    );
    for inputs in [
        "main.c fold.c",
        "-g main.c fold.c",
        "thin_main.o thin_fold.o -Wl,--fatal-warnings,--thinlto-jobs=1",
        "main.o thin_fold.o",
        "thin_main.o fold.o",
        "thin_main.o -L. -lfold",
        "main.o libindex.a",
        "thin_main.o fat.o -ffat-lto-objects",
    ] {
        project.compare_with(THIN, inputs, "./out");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn constructors_run_in_the_order_of_the_plain_link() {
    let project = Project::compiled();
    for (name, flags) in [("a", "-flto=thin"), ("b", "-flto"), ("c", ""), ("d", "-flto=thin"), ("e", "-flto")]
    {
        announcing(&project, name, flags, "");
    }
    let printed = project.compare_with(THIN, "d.o e.o main.o c.o a.o b.o fold.o", "./out");
    assert!(printed.starts_with("c\ne\nb\nd\na\n"), "{printed}");
}

/// Each has an internal function and a string, whose names clash with those of the others.
fn write_part(project: &Project, number: usize, extra: &str) {
    let text = format!(
        "int printf(const char *, ...);
         struct item {{ long size; char tag[{number} + 1]; }} item{number};
         __attribute__((noinline)) static void show(struct item *it) {{ printf(\"part {number}: %ld\\n\", it->size++); }}
         __attribute__((noinline)) void part{number}(void) {{ {extra} show(&item{number}); show(&item{number}); }}
         __attribute__((constructor)) static void start(void) {{ part{number}(); }}"
    );
    project.write(format!("part{number}.c"), text);
    project.run(&format!("clang-22 -O2 -g -flto=thin -c part{number}.c"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn an_edit_leaves_the_other_partitions_in_the_cache() {
    let project = Project::new();
    project.run("clang-22 -O2 -g -flto=thin -c main.c fold.c");
    (0..6).for_each(|number| write_part(&project, number, ""));
    let link = || -> usize {
        project
            .run(&format!("fnspec link {THIN} part?.o main.o fold.o -Wl,--thinlto-cache-dir=cache -o out"));
        assert!(project.has_clones("out"));
        project.run("ls cache | grep -c llvmcache-").trim().parse().unwrap()
    };
    let first = link();
    assert!(first >= 7 && link() == first, "{first} entries");
    // The new string moves the number on the name of each later one.
    write_part(&project, 0, "printf(\"%s %d\\n\", \"edited\", 1);");
    let added = link() - first;
    assert!((1..=2).contains(&added), "{added} of {first} partitions were built again");
    assert!(project.run("./out").starts_with("edited 1\npart 0: 0\n"));
    assert_eq!(project.run("llvm-dwarfdump-22 --verify --quiet out; llvm-dwarfdump-22 --name item3 out | grep -c DW_AT_location"), "1\n");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn what_cannot_be_merged_is_named_and_linked_plainly() {
    let project = Project::new();
    project.write("top.c", "__asm__(\".text\\nlabel: nop\");");
    project.write("split.cpp", "struct A { virtual int f(); }; int A::f() { return 1; }");
    for (args, cause) in [
        ("top.c", "assembly at its top level"),
        ("-fwhole-program-vtables -fno-rtti split.cpp", "split in two"),
        ("-Wl,--thinlto-emit-index-files", "`--thinlto-emit-index-files`"),
        ("-fuse-ld=bfd", "`-fuse-ld=lld`"),
    ] {
        project.run("clang-22 -O2 -flto=thin -c main.c fold.c");
        let warning = project.messages(&format!("fnspec link {THIN} main.o fold.o {args} -o out"), 0);
        assert!(
            warning.starts_with("warning: linking without fnspec: ") && warning.contains(cause),
            "{warning}"
        );
        assert!(project.run("./out").starts_with("499501 ") && !project.has_clones("out"));
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-remarkutil-22"]
fn llvm_reads_the_remarks() {
    let project = Project::new();
    project.run(&format!("fnspec link --report remarks.yaml {THIN} -g main.c fold.c -o out"));
    let read = project.run(
        "llvm-remarkutil-22 yaml2bitstream remarks.yaml -o bits; llvm-remarkutil-22 bitstream2yaml bits",
    );
    let cloned =
        read.split("--- ").filter(|it| it.starts_with("!Passed") && it.contains("fold is cloned for"));
    assert_eq!(
        cloned.filter(|it| it.contains("main.c, Line: 6,") && it.contains("Function:        main")).count(),
        2,
        "{read}"
    );
}
