//! The odd types and control flow of `llvm-stress` must survive `fmt`, cloning and folding.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::campaign::{self, Tally};
use crate::folder::{Folder, clones, lossy};

const SIZES: [u32; 5] = [20, 50, 100, 200, 400];
const FUEL: u64 = 10_000;
const INCONCLUSIVE: i32 = 3;

/// The generated function takes three pointers, an `i32`, an `i64` and an `i8`.
const CALLERS: &str = "
@first = global [256 x i8] zeroinitializer, align 256
@second = global [256 x i8] zeroinitializer, align 256
@third = global [256 x i8] zeroinitializer, align 256

define void @zeros() {
  call void @CALLEE(ptr @first, ptr @first, ptr @first, i32 0, i64 0, i8 0)
  ret void
}

define void @bounds() {
  call void @CALLEE(ptr @first, ptr @second, ptr @third, i32 -2147483648, i64 -1, i8 127)
  ret void
}

define void @partly_known(i64 %unknown) {
  call void @CALLEE(ptr @second, ptr @third, ptr @second, i32 1, i64 %unknown, i8 3)
  ret void
}
";

const LOOP_BOUND: &str = "
@turns = internal global i32 0

define internal i1 @has_fuel() {
  %turns = load i32, ptr @turns
  %more = add i32 %turns, 1
  store i32 %more, ptr @turns
  %has_fuel = icmp ult i32 %turns, 8
  ret i1 %has_fuel
}
";

#[test]
#[ignore = "needs LLVM"]
fn stress_modules_stay_valid_and_behave_the_same() {
    let tally = campaign::run("stress", 25, compare);
    tally.assert_share("with clones", 90);
    tally.assert_share("agree when tamed", 40);
}

fn compare(seed: u64, folder: &Folder, tally: &mut Tally) {
    let size = SIZES[seed as usize % SIZES.len()];
    let module = folder.succeed(&format!("llvm-stress-22 -seed {seed} -size {size}"));
    let callers = CALLERS.replace("CALLEE", &format!("autogen_SD{seed}"));
    folder.write("raw.ll", &format!("{module}{callers}"));
    folder.write("tame.ll", &format!("{}{callers}{LOOP_BOUND}", tame(&module)));

    folder.succeed("fnspec fmt raw.ll -o formatted.ll");
    let is_same = as_llvm_prints(folder, "raw.ll") == as_llvm_prints(folder, "formatted.ll");
    assert!(is_same, "`fmt` wrote another module");

    for (stem, agrees) in [("raw", "agree as generated"), ("tame", "agree when tamed")] {
        folder.succeed(&format!("fnspec opt --force --verify-each {stem}.ll -o {stem}-after.ll"));
        folder.assemble(22, &format!("{stem}-after"));
        let check = folder.run(&format!("fnspec check --fuel {FUEL} --inputs 4 {stem}.ll {stem}-after.ll"));
        match check.status.code() {
            Some(0) => tally.note(agrees),
            Some(INCONCLUSIVE) => {}
            _ => panic!("{stem}.ll: {}\n{}{}", check.status, lossy(&check.stdout), lossy(&check.stderr)),
        }
    }
    if clones(&folder.read("raw-after.ll")).next().is_some() {
        tally.note("with clones");
    }
}

/// Comments hold the name of the file and the order of predecessors, which are no part of a module.
fn as_llvm_prints(folder: &Folder, file: &str) -> String {
    let text = folder.succeed(&format!("opt-22 -S {file}"));
    text.lines().map(|line| line.split_once(';').map_or(line, |(code, _)| code).trim_end()).join("\n")
}

/// As generated, nearly every function loops for ever or has undefined behaviour, so no run of it can be
/// compared. This removes the common causes.
fn tame(module: &str) -> String {
    const RULES: [(&str, &str); 7] = [
        // Slots are read before they are written, and as any type.
        (
            r"(%\w+) = alloca .*",
            "$1 = alloca [256 x i8], align 256\n  store [256 x i8] zeroinitializer, ptr $1",
        ),
        (
            r"(%\w+) = ((?:extract|insert)element <(\d+) x .*), i32 (\S+)\n",
            "$1.lane = urem i32 $4, $3\n  $1 = $2, i32 $1.lane\n",
        ),
        (r"i32 poison", "i32 0"),
        (r"x i32> poison", "x i32> zeroinitializer"),
        (
            r"(%\w+) = ([su](?:div|rem)) (<\d+ x (i\d+)>) (<.*?>|\S+), (.*)",
            "$1.odd = or $3 $6, splat ($4 1)\n  $1 = $2 $3 $5, $1.odd",
        ),
        (r"(%\w+) = ([su](?:div|rem)) (i\d+) (\S+), (.*)", "$1.odd = or $3 $5, 1\n  $1 = $2 $3 $4, $1.odd"),
        // The first target closes a loop, and the second is a block that no other branch has second.
        (
            r"br i1 (\S+), label (%\w+), label (%\w+)",
            "$3.fuel = call i1 @has_fuel()\n  $3.again = select i1 $3.fuel, i1 $1, i1 false\n  \
             br i1 $3.again, label $2, label $3",
        ),
    ];
    static PATTERNS: LazyLock<[Regex; RULES.len()]> =
        LazyLock::new(|| RULES.map(|(pattern, _)| Regex::new(pattern).expect("the pattern is valid")));
    let rules = PATTERNS.iter().zip(RULES);
    rules.fold(module.to_owned(), |text, (pattern, (_, new))| pattern.replace_all(&text, new).into_owned())
}
