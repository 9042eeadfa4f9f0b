//! A sanitizer turns one long initializer into thousands of branches with much in common.

use itertools::Itertools;

use crate::folder::{Folder, lossy};

const ENTRIES: u64 = 5_000;
/// One entry in so many has two arms that start with the same checked sum.
const CHOICE_EVERY: u64 = 100;

/// The last sum overflows, so that the sanitizer has something to say.
const MAIN: &str = r#"
extern "C" int printf(const char *, ...);

int main(int argc, char **) {
    static int table[ENTRIES];
    fill(table, 2147483647 - (ENTRIES - 1) + argc, argc > 1);
    unsigned digest = 0;
    for (int entry : table) digest = digest * 31 + entry;
    printf("%u\n", digest);
}
"#;

#[test]
#[ignore = "needs clang-22 and its sanitizer runtime"]
fn a_sanitized_table_prints_the_same_after_hoisting() {
    let entry = |index| match (index + 1) % CHOICE_EVERY {
        0 => format!("    table[{index}] = flip ? ~(base + {index}) : base + {index};\n"),
        _ => format!("    table[{index}] = {index};\n"),
    };
    let entries = (0..ENTRIES).map(entry).join("");
    let fill = format!("static void fill(int *table, int base, bool flip) {{\n{entries}}}\n");
    let folder = Folder::new("sanitizer");
    folder.write("table.cpp", &format!("#define ENTRIES {ENTRIES}\n{fill}{MAIN}"));
    let clang = "clang++-22 -fsanitize=undefined";
    folder.succeed(&format!("{clang} -Xclang -disable-O0-optnone -S -emit-llvm table.cpp -o before.ll"));
    let hoisted = folder.hoist(22, "before", "after");
    assert!(hoisted >= ENTRIES / CHOICE_EVERY, "only {hoisted} instructions are hoisted");

    let [before, after] = ["before.ll", "after.bc"].map(|file| {
        folder.succeed(&format!("{clang} {file} -o table"));
        let run = folder.run("./table");
        assert!(run.status.success(), "{file}: {run:?}");
        (lossy(&run.stdout), lossy(&run.stderr))
    });
    assert!(!before.0.is_empty() && before.1.contains("signed integer overflow"), "{before:?}");
    assert_eq!(before, after);
}
