//! Recursions that run only because LLVM makes loops of them, or keeps their frames small.

use crate::folder::{Folder, clones};

#[test]
#[ignore = "needs clang-22"]
fn deep_recursions_still_fit_the_stack() {
    let folder = Folder::new("stack");
    folder.write("deep.c", include_str!("stack.c"));
    for clang in ["clang-22 -O2", "clang-22 -O3 -g"] {
        let run = |file: &str| {
            folder.succeed(&format!("{clang} {file} -o deep"));
            folder.succeed("prlimit --stack=8388608 ./deep")
        };
        let expected = run("deep.c");
        folder.succeed(&format!("{clang} -Xclang -disable-llvm-passes -S -emit-llvm deep.c -o before.ll"));
        for flags in ["", "--whole-program", "--whole-program --force"] {
            folder.succeed(&format!("fnspec opt {flags} before.ll -o after.ll"));
            assert!(clones(&folder.read("after.ll")).count() > 0, "nothing is cloned with `{flags}`");
            assert_eq!(run("after.ll"), expected, "{clang}, with `{flags}`");
        }
    }
}
