//! Random C programs without undefined behaviour must print the same checksum after `opt`.

use regex::Regex;

use crate::campaign::{self, Tally};
use crate::folder::{Folder, clones, lossy};

/// Csmith's programs end at once or next to never.
const BASELINE_SECONDS: u32 = 1;

/// The lengths of these tables, and the period of native builds, share no factor, so all mixes occur.
const SHAPES: [&str; 3] = [
    "--max-funcs 10 --max-block-depth 3 --max-array-dim 2 --max-array-len-per-dim 4",
    "--max-funcs 12 --max-block-depth 2 --max-expr-complexity 5 --max-array-len-per-dim 3 --no-volatiles",
    "--max-funcs 6 --max-array-len-per-dim 4 --inline-function",
];
const FRONT_ENDS: [(u32, &str); 7] = [
    (22, "-O2 -Xclang -disable-llvm-passes"),
    (22, "-O2 -Xclang -disable-llvm-passes -g"),
    (22, "-O2 -Xclang -disable-llvm-passes"),
    (22, "-O1 -fno-inline-functions"),
    (14, "-O2 -Xclang -disable-llvm-passes"),
    (22, "-O1 -fno-inline-functions -g"),
    (14, "-O2 -Xclang -disable-llvm-passes -g"),
];
const NATIVE_EVERY: u64 = 5;
const FUEL: u64 = 500_000;

#[test]
#[ignore = "needs Csmith and LLVM"]
fn csmith_programs_keep_their_checksum() {
    let tally = campaign::run("csmith", 14, compare);
    tally.assert_share("compared", 60);
    tally.assert_share("interpreted", 50);
    tally.assert_share("with clones", 50);
    tally.assert_share("with clones of generated functions", 20);
    tally.assert_share("with hoisting", 30);
}

fn compare(seed: u64, folder: &Folder, tally: &mut Tally) {
    let shape = SHAPES[seed as usize % SHAPES.len()];
    let (llvm, flags) = FRONT_ENDS[seed as usize % FRONT_ENDS.len()];
    folder.succeed(&format!("csmith --seed {seed} --no-argc {shape} -o program.c"));
    folder.succeed(&format!(
        "clang-{llvm} -w -I/usr/include/csmith {flags} -S -emit-llvm program.c -o before.ll"
    ));
    folder.succeed("fnspec opt --force --whole-program --verify-each before.ll -o after.ll");
    folder.assemble(llvm, "after");
    // Most generated functions have one caller, and are cloned only if others may call them too.
    folder.write("open.ll", &folder.read("before.ll").replace("define internal ", "define dso_local "));
    folder.succeed("fnspec opt --force --verify-each open.ll -o open-after.ll");
    folder.assemble(llvm, "open-after");
    let hoisted = folder.hoist(llvm, "before", "hoisted");

    let lli = format!("lli-{llvm} -O0 -jit-kind=mcjit");
    let Some(baseline) = folder.run_within(BASELINE_SECONDS, &format!("{lli} before.ll")) else {
        return tally.note("too slow to compare");
    };
    // Clang may take an endless loop without side effects to be unreachable.
    if !baseline.status.success() {
        return tally.note("crashes before `opt`");
    }
    let checksum = lossy(&baseline.stdout);
    assert!(checksum.starts_with("checksum = "), "no baseline: {baseline:?}");
    for stem in ["after", "open-after", "hoisted"] {
        assert_eq!(folder.succeed(&format!("{lli} {stem}.bc")), checksum, "{stem}.ll under lli");
        // An optimizer acts on wrong attributes and on new undefined behaviour, which plain code may hide.
        if seed.is_multiple_of(NATIVE_EVERY) {
            folder.succeed(&format!("clang-{llvm} -w -O2 {stem}.bc -o {stem}"));
            assert_eq!(folder.succeed(&format!("./{stem}")), checksum, "{stem}.ll built at -O2");
        }
    }
    tally.note("compared");
    interpret(folder, &checksum, tally);

    if hoisted > 0 {
        tally.note("with hoisting");
    }
    if clones(&folder.read("after.ll")).next().is_some() {
        tally.note("with clones");
    }
    if clones(&folder.read("open-after.ll")).any(|name| name.starts_with("func_")) {
        tally.note("with clones of generated functions");
    }
}

/// The output of `opt` is run too, since only the interpreter sees new undefined behaviour that does no harm.
fn interpret(folder: &Folder, checksum: &str, tally: &mut Tally) {
    for file in ["before.ll", "after.ll", "open-after.ll", "hoisted.ll"] {
        let run = folder.run(&format!("fnspec run --fuel {FUEL} {file}"));
        match run.status.code() {
            Some(0) => assert_eq!(lossy(&run.stdout), checksum, "{file} in the interpreter"),
            Some(124) => return tally.note("over a limit of the interpreter"),
            Some(125) if file == "before.ll" && is_misaligned(folder) => return tally.note("misaligned"),
            Some(126) => return tally.note("unsupported by the interpreter"),
            _ => panic!("{file} in the interpreter: {}\n{}", run.status, lossy(&run.stderr)),
        }
    }
    tally.note("interpreted");
}

/// Csmith takes the address of members of packed structs, so some programs do have undefined behaviour.
/// The sanitizer for alignment does not look at `++` and `--`, so each load and store gets a check too.
fn is_misaligned(folder: &Folder) -> bool {
    let sanitize = "-fsanitize=alignment -fsanitize-trap=alignment";
    folder.succeed(&format!(
        "clang-22 -w -I/usr/include/csmith {sanitize} -S -emit-llvm program.c -o sanitized.ll"
    ));
    // Unoptimized, the program may never get past a loop that clang has removed.
    traps_on_alignment(folder, "sanitized.ll") || traps_on_alignment(folder, "before.ll")
}

fn traps_on_alignment(folder: &Folder, file: &str) -> bool {
    // The interpreter aligns every object to 16. Anywhere else, a packed member may be aligned by luck.
    let object = Regex::new(r"(?m)^(@.*|.* = alloca .*), align [1248]\b").unwrap();
    let access =
        Regex::new(r"(?m)^.* (?:load|store) .*, ptr (%\d+|getelementptr [a-z ]*\([^()]*\)), align (\d+)")
            .unwrap();
    let text = folder.read(file);
    let text = object.replace_all(&text, "$1, align 16");
    let text = access.replace_all(&text, "  call void @check(ptr $1, i64 $2)\n$0");
    folder.write("checked.ll", &format!("{text}\ndeclare void @check(ptr, i64)\n"));
    folder.write("check.c", "void check(void *at, long align) { if ((long)at % align) __builtin_trap(); }");
    folder.succeed("clang-22 -w checked.ll check.c -o checked");
    folder.run_within(BASELINE_SECONDS, "./checked").is_some_and(|run| !run.status.success())
}
