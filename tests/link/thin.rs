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
fn only_the_partitions_that_an_edit_reaches_are_assembled_again() {
    let project = Project::new();
    project.run("clang-22 -O2 -g -flto=thin -c main.c fold.c");
    (0..6).for_each(|number| write_part(&project, number, ""));
    let link = || -> usize {
        project.run(&format!(
            "fnspec link {THIN} part?.o main.o fold.o -o uncached
             fnspec link --cache-dir kept {THIN} part?.o main.o fold.o -o out
             cmp uncached out"
        ));
        project.run("ls kept | grep -vc stamp").trim().parse().unwrap()
    };
    let first = link();
    assert!(first >= 8 && link() == first, "{first} entries");
    write_part(&project, 0, "printf(\"%s %d\\n\", \"edited\", 1);");
    // One entry is that of the passes.
    let added = link() - first - 1;
    assert!((1..=2).contains(&added), "{added} of {first} partitions were assembled again");
    assert!(project.run("./out").starts_with("edited 1\npart 0: 0\n"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_function_that_allocates_stays_with_its_file() {
    // An attribute of `malloc` spells its name, as assembly might.
    let project = Project::new();
    for number in 0..3 {
        let text = format!(
            "void *malloc(unsigned long), *kept{number};
             __attribute__((noinline)) void part{number}(void) {{ kept{number} = malloc({number} + 8); }}"
        );
        project.write(format!("part{number}.c"), text);
    }
    project.write(
        "all.c",
        "void part0(void), part1(void), part2(void); int main(void) { part0(); part1(); part2(); }",
    );
    project.run(&format!("fnspec link {THIN} -rdynamic part?.c all.c -o out -Wl,-Map=map; ./out"));
    let files = project.run("grep ':(.text.part' map | sed 's/.* //; s/:(.*//' | sort -u | wc -l");
    assert_eq!(files.trim(), "3");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn blocks_get_names_only_beside_debug_information() {
    // Without names, LLVM numbers all metadata anew for each label that it prints.
    let project = Project::new();
    project.write(
        "labels.c",
        "int puts(const char *);
         __attribute__((noinline)) static void show(void **it) { puts(*it ? \"label\" : \"\"); }
         int main(int n, char **v) {
             static void *labels[] = { &&none, &&some, &&some };
             show(&labels[n]); goto *labels[n];
             none: return puts(\"none\");
             some: return puts(\"some\") < 0;
         }",
    );
    for (flag, has_names) in [("-g", true), ("", false)] {
        project.run(&format!("rm -rf kept; fnspec link --cache-dir kept {THIN} {flag} labels.c -o out"));
        assert_eq!(project.run("./out"), "label\nsome\n");
        let labels = project.run("grep -aoh 'blockaddress(@main, %.' kept/fnspec-* | sort -u");
        assert_eq!(labels.lines().all(|it| it.ends_with('b')), has_names, "{labels}");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_clone_takes_its_variables_along_but_not_the_types_of_its_file() {
    let project = Project::new();
    project.write(
        "apply.c",
        "enum colour { RED = 7 };
         int (*kept)(int);
         __attribute__((noinline)) int other(int x) { return kept ? kept(x) : RED; }
         __attribute__((noinline)) int apply(int (*f)(int), int x) {
             static volatile int calls;
             for (int i = 0; i < 1000; i++) x = f(x);
             return x + calls++;
         }",
    );
    project.write(
        "user.c",
        "int apply(int (*)(int), int), other(int);
         static int calls(int x) { return x ^ x >> 3; }
         static int down(int x) { return x ^ x >> 2; }
         int main(int n, char **v) { return apply(calls, n) + apply(down, n) + other(n) != 10; }",
    );
    project
        .run(&format!("fnspec link {THIN} -g -Wl,--export-dynamic-symbol=kept user.c apply.c -o out; ./out"));
    assert!(project.has_clones("out"));
    let count = |name: &str, part: &str| {
        project.run(&format!("llvm-dwarfdump-22 --name {name} out | grep -c {part}"))
    };
    assert_eq!([count("RED", "DW_TAG_enumerator"), count("calls", "DW_OP_addr")], ["1\n", "1\n"]);
    project.run("llvm-dwarfdump-22 --verify --quiet out");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn what_cannot_be_merged_is_named_and_linked_plainly() {
    let project = Project::new();
    project.write("top.c", "__asm__(\".text\\nlabel: nop\");");
    project.write("split.cpp", "struct A { virtual int f(); }; int A::f() { return 1; }");
    project.write(
        "wide.c",
        "int puts(const char *); __attribute__((destructor)) static void end(void) { puts(\"\"); }",
    );
    project.run("clang-22 -O2 -flto=thin -fshort-wchar -c wide.c");
    for (args, cause) in [
        ("top.c", "assembly at its top level"),
        ("-fwhole-program-vtables -fno-rtti split.cpp", "split in two"),
        ("-Wl,--thinlto-emit-index-files", "`--thinlto-emit-index-files`"),
        ("wide.o", "wide.o"),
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

/// Gives what the program of these sources prints, which must be the same with `fnspec`, and its warnings.
fn outcome(extension: &str, sources: &[&str]) -> (String, String) {
    let project = Project::new();
    for (number, source) in sources.iter().enumerate() {
        let linkage = if extension == "cpp" { "extern \"C\"" } else { "" };
        project.write(
            format!("s{number}.{extension}"),
            format!("{linkage} int printf(const char *, ...);\n{source}"),
        );
    }
    project.run(&format!("clang-22 -w -O2 -flto=thin -c s?.{extension}"));
    let plain = project.run(&format!("{THIN} s?.o -lstdc++ -lm -o out; ./out; rm out"));
    let warnings = project.messages(&format!("fnspec link -q {THIN} s?.o -lstdc++ -lm -o out"), 0);
    assert_eq!(project.run("./out"), plain);
    (plain, warnings)
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn an_inline_variable_is_initialized_before_the_variables_that_follow_it() {
    let first = r#"int a = printf("a "); extern int copy; int main() { printf("%d", copy); }"#;
    let second = r#"inline int config = printf("config "); int copy = (printf("copy "), config);"#;
    assert_eq!(outcome("cpp", &[first, second]), ("a config copy 7".into(), String::new()));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_static_does_not_take_the_library_calls_of_a_clone() {
    let first = r#"
        __attribute__((noinline)) static double floor(double x) { return x + 100; }
        double sum(double (*)(double), double);
        static double half(double x) { return x / 2; }
        static double same(double x) { return x; }
        int main(int n, char **v) { printf("%g %g %g", floor(n), sum(half, n + 2), sum(same, n + 0.5)); }"#;
    let second = "__attribute__((noinline)) double sum(double (*f)(double), double x) {
        double total = 0;
        for (int i = 0; i < 1000 * x; i++) total += __builtin_floor(f(x));
        return total;
    }";
    assert_eq!(outcome("c", &[first, second]), ("101 3000 1500".into(), String::new()));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_section_whose_order_would_change_is_linked_plainly() {
    let walk = r#"
        __attribute__((used, section("tab"))) static const int one = 1;
        extern int __start_tab[], __stop_tab[];
        void add(void);
        int main(void) { add(); for (int *p = __start_tab; p < __stop_tab; p++) printf("%d ", *p); }"#;
    let last = r#"__attribute__((used, section("tab"))) static const int three = 3;"#;
    for middle in [
        r#"__attribute__((used, retain, section("tab"))) static const int two = 2; void add(void) {}"#,
        r#"__attribute__((noinline)) void add(void) { asm volatile(".pushsection tab,\"a\"\n.long 2\n.popsection"); }"#,
    ] {
        let (printed, warning) = outcome("c", &[walk, middle, last]);
        assert!(printed == "1 2 3 " && warning.contains("the section `tab`"), "{printed}\n{warning}");
    }
    let start =
        |name| format!("__attribute__((constructor)) static void start(void) {{ printf(\"{name} \"); }}");
    let listed = r#"
        static void start(void) { printf("b "); }
        __attribute__((used, section(".init_array"))) static void (*entry)(void) = start;
        int main(void) {}"#;
    assert_eq!(outcome("c", &[&start("a"), listed, &start("c")]).0, "a b c ");
}
