//! Projects that know nothing of `fnspec`, built by the recipes of `docs/existing-builds.md`.

use crate::project::Project;

#[test]
#[ignore = "needs clang-22, lld-22 and make"]
fn a_makefile_with_a_static_archive_gains_clones() {
    let project = Project::new();
    let rules = "prog: main.o libfold.a\n\t$(CC) $(LDFLAGS) main.o -L. -lfold -o $@\n\
                 libfold.a: fold.o\n\t$(AR) rcs $@ $^\n";
    project.write("Makefile", rules);
    let before = project.run("make -s CC=clang-22 CFLAGS=-O2; ./prog");
    assert!(!project.has_clones("prog"));
    for make in [
        "make -sB CC='fnspec link clang-22' CFLAGS='-O2 -flto' AR=llvm-ar-22",
        "CC='fnspec link clang-22 -flto' CFLAGS=-O2 make -sB",
        "make -sB CC='fnspec link --passes promote,propagate,specialize,hoist,shrink clang-22' AR=llvm-ar-22 \
           CFLAGS='-O2 -flto -Xclang -disable-llvm-passes' \
           LDFLAGS=\"-O2 -flto -fuse-ld=lld '-Wl,--lto-newpm-passes=default<O2>'\"",
    ] {
        assert_eq!(project.run(&format!("rm prog; {make}; ./prog")), before, "{make}");
        assert!(project.has_clones("prog"), "{make}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22, cmake and make"]
fn a_cmake_project_gains_clones() {
    let project = Project::new();
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(demo C)\nadd_library(fold STATIC fold.c)\n\
         add_executable(prog main.c)\ntarget_link_libraries(prog fold)\n",
    );
    let before = project.run("clang-22 -O2 main.c fold.c -o plain; ./plain");
    project.run(
        "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_FLAGS=-flto \
           -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld '-DCMAKE_C_LINKER_LAUNCHER=fnspec;link'
         cmake --build build",
    );
    assert_eq!(project.run("build/prog"), before);
    assert!(project.has_clones("build/prog"));
}

#[test]
#[ignore = "needs clang-22, and a rustc with LLVM 22"]
fn a_cargo_project_gains_clones() {
    let project = Project::new();
    let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    project.write("Cargo.toml", &(package("prog") + "[dependencies]\nfold.path = \"fold\"\n[workspace]\n"));
    project.write("fold/Cargo.toml", package("fold"));
    project.write(
        "fold/src/lib.rs",
        "#[inline(never)] pub fn fold(step: fn(u64, u64) -> u64, n: u64) -> u64 { (0..n).fold(1, step) }",
    );
    project.write(
        "src/main.rs",
        r#"fn main() {
            let n = std::env::args().count() as u64 * 1000;
            println!("{} {}", fold::fold(|a, b| a + b, n), fold::fold(|a, b| (a * 31 ^ b) % 1000003, n));
            std::panic::set_hook(Box::new(|_| println!("hook")));
            println!("{}", std::panic::catch_unwind(|| fold::fold(|a, b| a / b, n)).is_err());
        }"#,
    );
    project.write("fnspec-clang", "#!/bin/sh\nexec fnspec link clang-22 \"$@\"\n");
    project.run("chmod +x fnspec-clang");
    let cargo = "cargo run -q --release --target-dir target --target x86_64-unknown-linux-gnu"
        .replace("x86_64", std::env::consts::ARCH);
    let flags = "RUSTFLAGS=\"-Clinker-plugin-lto -Clinker=$PWD/fnspec-clang -Clink-arg=-fuse-ld=lld -Wlinker-messages\"";
    let program = format!("target/{}-unknown-linux-gnu/release/prog", std::env::consts::ARCH);

    let printed = ["thin", "fat"].map(|lto| {
        let printed = project.run(&format!("CARGO_PROFILE_RELEASE_LTO={lto} {flags} {cargo}"));
        let symbols = project.run(&format!("llvm-nm-22 {program}"));
        assert!(symbols.lines().any(|line| line.contains("4fold") && line.contains(".spec.")), "{lto}");
        printed
    });
    assert!(printed[0] == printed[1] && printed[0].ends_with("hook\ntrue\n"), "{printed:?}");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_second_link_hits_the_cache_and_gives_the_same_bytes() {
    let project = Project::new();
    project.run(
        "fnspec link --report uncached.json $CC -g main.c fold.c -o uncached
         for round in 1 2; do fnspec link --cache-dir cache --report cached.json $CC -g main.c fold.c -o cached; done
         cmp uncached cached; cmp uncached.json cached.json; grep -q fold.spec cached.json",
    );
    assert!(project.run("fnspec cache stats --cache-dir cache").starts_with("entries     1\n"));
    project.run("fnspec link --never fold $CC main.c fold.c -o never");
    assert!(!project.has_clones("never"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_link_hoists_only_if_asked() {
    let project = Project::new();
    project.write(
        "arms.c",
        "void left(long), right(long);
         void arms(int c, long x, long y) { if (c) left(x / y); else right(x / y); }",
    );
    project.run("clang-22 -O2 -flto -fPIC -Xclang -disable-llvm-passes -c arms.c");
    let hoisted = |flags: &str| {
        project.run(&format!("fnspec link {flags} --report report.json $CC -shared arms.o -o arms.so"));
        let report: serde_json::Value = serde_json::from_str(&project.run("cat report.json")).unwrap();
        report["summary"]["hoisted_instructions"].as_u64().unwrap()
    };
    assert_eq!(hoisted(""), 0);
    assert_eq!(hoisted("--passes promote,hoist"), 1);
}
