//! A sanitizer turns one long initializer into thousands of branches with much in common.

use std::fmt::Write;

use crate::folder::{Folder, lossy};

const ENTRIES: usize = 5_000;

const START: &str = r#"
extern "C" int printf(const char *, ...);
struct Entry { int key, value; };

static void fill(Entry *table, int base) {
"#;

/// The sum in the last entry overflows, so that the sanitizer has something to say.
const END: &str = r#"}

int main(int argc, char **) {
    static Entry table[ENTRIES];
    fill(table, 2147483647 - (ENTRIES - 1) + argc);
    unsigned digest = 0;
    for (Entry entry : table) digest = digest * 31 + (entry.key ? entry.key : entry.value);
    printf("%u\n", digest);
}
"#;

#[test]
#[ignore = "needs clang-22 and its sanitizer runtime"]
fn a_sanitized_table_prints_the_same_after_hoisting() {
    let folder = Folder::new("sanitizer");
    let mut source = format!("#define ENTRIES {ENTRIES}{START}");
    for index in 0..ENTRIES {
        writeln!(source, "    table[{index}].value = base + {index};").expect("a string has room");
    }
    folder.write("table.cpp", &(source + END));
    let clang = "clang++-22 -fsanitize=undefined";
    folder.succeed(&format!("{clang} -Xclang -disable-O0-optnone -S -emit-llvm table.cpp -o before.ll"));
    folder.hoist(22, "before", "after");
    let [before, after] =
        ["before.ll", "after.ll"].map(|file| folder.read(file).matches(" = ptrtoint ").count());
    assert!(after + ENTRIES <= before, "{after} of the checks' {before} casts are left");

    let [before, after] = ["before.ll", "after.bc"].map(|file| {
        folder.succeed(&format!("{clang} {file} -o table"));
        let run = folder.run("./table");
        assert!(run.status.success(), "{file}: {run:?}");
        (lossy(&run.stdout), lossy(&run.stderr))
    });
    assert!(!before.0.is_empty() && before.1.contains("signed integer overflow"), "{before:?}");
    assert_eq!(before, after);
}
