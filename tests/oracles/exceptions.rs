//! An interpreter whose helpers really throw, which the reference interpreter cannot do.

use serde_json::Value;

use crate::folder::Folder;

#[test]
#[ignore = "needs clang++-22"]
fn exceptions_pass_through_an_unfolded_interpreter() {
    let folder = Folder::new("exceptions");
    folder.write("machine.cpp", include_str!("exceptions.cpp"));
    let run = |file: &str| {
        folder.succeed(&format!("clang++-22 -O2 {file} -o machine"));
        folder.succeed("./machine")
    };
    let expected = run("machine.cpp");
    for ending in ["halted", "int", "char", "double"] {
        assert!(expected.lines().any(|line| line.ends_with(ending)), "no run ends with `{ending}`");
    }
    for (flags, is_optimized) in [("-Xclang -disable-llvm-passes", false), ("", true)] {
        folder.succeed(&format!("clang++-22 -O2 {flags} -S -emit-llvm machine.cpp -o before.ll"));
        folder.succeed("fnspec opt --whole-program --verify-each --report report.json before.ll -o after.ll");
        folder.assemble(22, "after");
        assert_eq!(run("after.ll"), expected, "with `{flags}`");
        let states = states_of_programs(&folder.read("report.json"));
        assert!(states.len() == 2 && states.iter().sum::<u64>() >= 11, "{states:?} with `{flags}`");
        // The front end's cleanups meet in shared blocks, so the general loop takes over after a `catch`.
        if is_optimized {
            assert!(!folder.read("after.ll").contains(" switch "), "a dispatch is left");
        }
    }
}

fn states_of_programs(report: &str) -> Vec<u64> {
    let report: Value = serde_json::from_str(report).expect("it is JSON");
    let functions = report["functions"].as_array().expect("the report lists functions");
    let decisions = functions.iter().filter_map(|function| function["decisions"].as_array()).flatten();
    let clones = decisions.filter(|decision| decision["clone"].is_string());
    clones.filter_map(|decision| decision["folded"]["states"].as_u64().filter(|&it| it > 0)).collect()
}
