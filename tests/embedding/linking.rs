//! `Module::link`, and copies of a module.

use std::process::Command;

use fnspec::{LinkError, Module, Options};

use crate::{interpreter, parse, result_of};

fn link(first: &str, second: &str) -> Result<Module, LinkError> {
    let mut module = parse(first);
    let linked = module.link(&parse(second));
    assert!(linked.is_ok() || module.to_string() == first, "a failed link changes nothing");
    linked.map(|()| module)
}

fn returning(linkage: &str, name: &str, value: i32) -> String {
    format!("define {linkage} i32 @{name}() {{\n  ret i32 {value}\n}}\n")
}

#[test]
fn a_copy_prints_the_same_and_changes_alone() {
    let module = interpreter::build().unwrap();
    let mut copy = module.clone();
    assert_eq!(copy.to_string(), module.to_string());
    copy.link(&parse(&returning("", "one", 1))).unwrap();
    assert!(copy.to_string().contains("@one") && !module.to_string().contains("@one"));
}

#[test]
fn the_stronger_definition_wins_in_either_order() {
    let (declared, weak, strong) = ("declare i32 @f()\n", returning("weak", "f", 1), returning("", "f", 2));
    let borrowed = returning("available_externally", "f", 3);
    for (loser, winner, result) in
        [(declared, &weak, 1), (&weak, &strong, 2), (&borrowed, &weak, 1), (declared, &borrowed, 3)]
    {
        assert_eq!(result_of(&link(loser, winner).unwrap(), "f"), result);
        assert_eq!(result_of(&link(winner, loser).unwrap(), "f"), result);
    }
    assert_eq!(link(&strong, &strong).unwrap_err(), LinkError::DefinedTwice("f".into()));
    assert_eq!(link(&strong, "@f = external global i32").unwrap_err(), LinkError::Mismatch("f".into()));
}

#[test]
fn internal_names_numbers_and_structs_that_clash_stay_apart() {
    let side = |name: &str, field: &str, value: i32| {
        format!(
            "%pair = type {{ {field}, i32 }}
             @0 = internal global %pair {{ {field} 0, i32 {value} }}
             define internal i32 @get() #0 {{
               %at = getelementptr %pair, ptr @0, i32 0, i32 1
               %value = load i32, ptr %at, !note !0
               ret i32 %value
             }}
             define i32 @{name}() {{
               %r = call i32 @get()
               ret i32 %r
             }}
             attributes #0 = {{ \"side\"=\"{name}\" }}
             !0 = !{{!\"{name}\"}}\n"
        )
    };
    let module = link(&side("first", "i8", 1), &side("second", "i64", 2)).unwrap();
    assert_eq!([result_of(&module, "first"), result_of(&module, "second")], [1, 2]);
    let text = module.to_string();
    assert!(text.contains("#1 = { \"side\"=\"second\"") && text.contains("!note !1"), "{text}");
}

#[test]
fn the_constructors_of_both_run() {
    let side = |add: i32, total: &str| {
        format!(
            "@total = {total}
             @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 1, ptr @start, ptr null }}]
             define internal void @start() {{
               %old = load i32, ptr @total
               %new = add i32 %old, {add}
               store i32 %new, ptr @total
               ret void
             }}\n"
        )
    };
    let reader = "define i32 @read() {\n %r = load i32, ptr @total\n ret i32 %r\n}\n";
    assert_eq!(
        result_of(
            &link(&(side(1, "global i32 0") + reader), &side(10, "external global i32")).unwrap(),
            "read"
        ),
        11
    );
}

#[test]
fn modules_for_other_targets_are_refused() {
    let flag = |size| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"wchar_size\", i32 {size}}}\n");
    for (first, second, what) in [
        ("target triple = \"a\"\n", "target triple = \"b\"\n", "`target triple`"),
        ("declare void @f(ptr)\n", "declare void @g(i8*)\n", "pointers"),
        (&flag(2), &flag(4), "`wchar_size`"),
    ] {
        assert!(link(first, second).unwrap_err().to_string().contains(what), "{what}");
    }
    assert!(
        link("declare void @f()\n", "target triple = \"b\"\n")
            .unwrap()
            .to_string()
            .starts_with("target triple")
    );
}

#[test]
#[ignore = "needs clang-22"]
fn two_modules_from_clang_make_the_program_that_their_objects_do() {
    let folder = tempfile::tempdir().unwrap();
    let shared = "#include <cstdio>\n#include <vector>\nstatic int own = std::puts(\"started\");\ninline int &count() { static int it; return it; }\n";
    let sources = [
        (
            "a",
            "struct S { int x; }; int other(); int main() { std::vector<S> v(2); count() += v.size(); other(); std::printf(\"%d\\n\", count()); }",
        ),
        (
            "b",
            "namespace { struct S { double x[3]; }; } int other() { std::vector<int> v(5); S s{}; return count() += v.size() + s.x[2] + !own; }",
        ),
    ];
    let run = |script: &str| {
        let output = Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        output.stdout
    };
    let [mut first, second] = sources.map(|(name, source)| {
        std::fs::write(folder.path().join(format!("{name}.cpp")), format!("{shared}{source}")).unwrap();
        Module::parse(run(&format!("clang++-22 -g -S -emit-llvm {name}.cpp -o -"))).unwrap()
    });
    first.link(&second).unwrap();
    std::fs::write(folder.path().join("both.ll"), first.to_string()).unwrap();
    assert_eq!(run("llvm-as-22 both.ll; clang++-22 -g both.bc -o both; ./both"), b"started\nstarted\n7\n");
}

#[test]
fn an_empty_or_unknown_target_gives_way() {
    let target = |triple, layout| format!("target triple = \"{triple}\"\ntarget datalayout = \"{layout}\"\n");
    let (llvmlite, clang) =
        (target("unknown-unknown-unknown", ""), target("x86_64-pc-linux-gnu", "e-i64:64"));
    let rustc = target("x86_64-unknown-linux-gnu", "e-i64:64");
    for (first, second) in [(&llvmlite, &clang), (&clang, &llvmlite), (&clang, &rustc)] {
        assert_eq!(link(first, second).unwrap().to_string(), clang);
    }
    assert!(link(&clang, &target("x86_64-pc-windows-gnu", "e-i64:64")).is_err());
}

#[test]
fn a_function_that_takes_the_name_of_another_does_not_get_its_clones() {
    for is_removed_first in [false, true] {
        let mut module = parse(&returning("internal", "f", 1));
        let old = module.specialize("f", &[]).unwrap();
        if is_removed_first {
            module.optimize(&Options::default()).unwrap();
        }
        module.link(&parse(&returning("", "f", 2))).unwrap();
        let new = module.specialize("f", &[]).unwrap();
        assert_eq!([&old, &new].map(|clone| result_of(&module, &clone.name)), [1, 2]);
        module.link(&parse(&returning("internal", "f", 3))).unwrap();
        assert_eq!(module.specialize("f", &[]).unwrap().name, new.name);
    }
}
