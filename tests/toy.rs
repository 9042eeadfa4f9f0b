//! The example compiler in `examples/toy/`.

#[path = "../examples/toy/compiler/mod.rs"]
mod compiler;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use compiler::compile;
use fnspec::{CheckOptions, Datum, Ending, Entry, Interpreter, Module, Run, Verdict};

const HIGHER_ORDER: &str = include_str!("../examples/toy/programs/higher_order.toy");

/// The name, the source and the expected output of each sample.
fn samples() -> Vec<(String, String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/toy/programs");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let samples: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "toy"))
        .map(|path| {
            let read = |extension| fs::read_to_string(path.with_extension(extension)).unwrap();
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            (name, read("toy"), read("expected").replace("\r\n", "\n"))
        })
        .collect();
    assert!(samples.len() >= 4);
    samples
}

fn interpret(source: &str, specialize: bool) -> Run {
    Interpreter::default().run(&compile(source, specialize).unwrap(), &Entry::main())
}

fn error_of(source: &str) -> String {
    compile(source, true).expect_err("the program is refused").to_string()
}

#[test]
fn each_sample_prints_the_same_with_and_without_specialization() {
    for (name, source, expected) in samples() {
        let [plain, specialized] = [false, true].map(|specialize| compile(&source, specialize).unwrap());
        for module in [&plain, &specialized] {
            let run = Interpreter::default().run(module, &Entry::main());
            assert_eq!(run.ending, Ending::Returned(Some(Datum::Int(0))), "{name}: {run}");
            assert_eq!(String::from_utf8_lossy(&run.output), expected, "{name}");
        }
        let verdict = Interpreter::default().check(&plain, &specialized, &CheckOptions::default());
        assert!(matches!(verdict, Verdict::Agree(_)), "{name}: {verdict:?}");
    }
}

#[test]
fn higher_order_code_takes_fewer_steps_and_makes_no_indirect_call() {
    let [plain, specialized] = [false, true].map(|specialize| interpret(HIGHER_ORDER, specialize).steps);
    assert!(specialized < plain, "{specialized} steps, and {plain} without clones");
    let is_indirect = |line: &&str| line.contains(" call ") && !line.contains('@');
    let [before, after] = [false, true].map(|specialize| {
        compile(HIGHER_ORDER, specialize).unwrap().to_string().lines().filter(is_indirect).count()
    });
    assert!(before > 0 && after == 0, "{before} indirect calls became {after}");
}

#[test]
fn the_samples_take_a_third_fewer_steps() {
    let ratio = |(_, source, _): &(_, String, _)| {
        interpret(source, true).steps as f64 / interpret(source, false).steps as f64
    };
    let ratios: Vec<_> = samples().iter().map(ratio).collect();
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    assert!(mean <= 2.0 / 3.0, "{ratios:?}");
}

#[test]
fn a_lambda_that_goes_to_map_or_fold_is_never_allocated() {
    let capturing = format!(
        "{HIGHER_ORDER}\nfn shift(by: int, xs: list) -> list {{ map(fn(x: int) -> int {{ x + by }}, xs) }} print shift(largest, shift(1, near));"
    );
    // A closure's record is the only object that holds an address of code.
    let closures = |source: &str, specialize| {
        compile(source, specialize).unwrap().to_string().matches("store ptr @lambda").count()
    };
    assert_eq!([closures(HIGHER_ORDER, true), closures(&capturing, true)], [0, 0]);
    assert!(closures(&capturing, false) > 0);
    assert_eq!(interpret(&capturing, true).output, interpret(&capturing, false).output);
}

#[test]
fn a_bad_program_is_refused_with_its_line_and_column() {
    for (source, expected) in [
        ("print 1 $ 2;", "1:9: unexpected character '$'"),
        ("print 1", "1:8: expected `;`, found the end of the file"),
        ("# é\nlet é = ;", "2:9: expected an expression, found `;`"),
        ("1;", "1:1: expected `fn`, `let` or `print`, found `1`"),
        ("let if = 1;", "1:5: expected a name, found `if`"),
        ("fn f(x: text) -> int { 1 }", "1:9: expected a type, found `text`"),
        ("print 9223372036854775808;", "1:7: this number is too large"),
        ("print x;", "1:7: `x` is not defined"),
        ("print { let x = 1; x } + x;", "1:26: `x` is not defined"),
        ("print match [] { [] => x, x :: y => x };", "1:24: `x` is not defined"),
        ("let x = 1;\nfn f() -> int { x }", "2:17: `x` is not defined"),
        ("fn f() -> int { 1 }\nfn f() -> int { 2 }", "2:4: `f` is already defined"),
        ("print 1 + [];", "1:11: expected `int`, found `list`"),
        ("print 1 :: 2;", "1:12: expected `list`, found `int`"),
        ("print [true];", "1:8: expected `int`, found `bool`"),
        ("print if 1 { 2 } else { 3 };", "1:10: expected `bool`, found `int`"),
        ("print if true { 2 } else { [] };", "1:28: expected `int`, found `list`"),
        ("print match 1 { [] => 0, x :: y => x };", "1:13: expected `list`, found `int`"),
        ("fn f() -> int {\n  true\n}", "2:3: expected `int`, found `bool`"),
        ("print 1(2);", "1:7: expected a function, found `int`"),
        ("fn f(x: int) -> int { f() }", "1:23: expected 1 argument, found 0"),
        (
            "fn f(g: fn() -> int) -> int { f(f) }",
            "1:33: expected `fn() -> int`, found `fn(fn() -> int) -> int`",
        ),
        ("print fn() -> int { 1 };", "1:7: a function cannot be printed"),
    ] {
        assert_eq!(error_of(source), expected, "{source}");
    }
}

#[test]
fn deep_nesting_is_an_error_and_not_a_crash() {
    for unit in ["(", "-", "[", "{", "1 + ", "1 :: ", "f(", "fn() -> int { ", "if true { 1 } else "] {
        assert!(error_of(&format!("print {}", unit.repeat(10_000))).contains("levels deep"), "{unit}");
    }
    assert!(error_of(&format!("fn f() -> {}", "fn() -> ".repeat(10_000))).contains("levels deep"));
    let nested = format!("print {}1{};", "fn() -> int { ".repeat(95), " }()".repeat(95));
    assert_eq!(interpret(&nested, true).output, b"1\n");
}

#[test]
fn no_prefix_of_a_sample_panics() {
    let source = include_str!("../examples/toy/programs/closures.toy");
    let refused = (0..source.len()).filter(|&end| compile(&source[..end], false).is_err()).count();
    assert!(refused > source.len() / 2);
}

#[test]
fn a_file_may_be_saved_in_any_usual_way() {
    let saved = format!("\u{feff}{}", HIGHER_ORDER.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(interpret(&saved, true).output, interpret(HIGHER_ORDER, true).output);
    assert_eq!(error_of("# A comment ends at a bare CR.\rprint y;\r"), "2:7: `y` is not defined");
    assert_eq!(error_of("\u{feff}print 1;\r\nprint y;\r\n"), "2:7: `y` is not defined");
}

#[test]
fn a_program_may_use_the_names_of_c() {
    let source = "fn main() -> int { exit(1) } fn exit(printf: int) -> int { printf + 1 } print main();";
    assert_eq!(interpret(source, true).output, b"2\n");
}

const DIVIDES_BY_ZERO: &str = "print 1; print 1 / 0; print 2;";

#[test]
fn division_by_zero_ends_the_program() {
    let run = interpret(DIVIDES_BY_ZERO, true);
    assert_eq!((run.ending, &run.output[..]), (Ending::Exited(1), &b"1\n"[..]));
}

fn run_natively(name: &str, module: &Module, level: &str) -> Output {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("toy-{name}"));
    let text = program.with_extension("ll");
    fs::write(&text, module.to_string()).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args([level, "-Wno-override-module", "-o"]).args([&program, &text]);
    assert!(clang.status().expect("clang-22 is installed").success(), "{name}");
    Command::new(program).output().unwrap()
}

#[test]
#[ignore = "needs clang-22"]
fn each_sample_prints_the_same_natively() {
    for (name, source, expected) in samples() {
        for (specialize, level) in [(false, "-O0"), (true, "-O0"), (true, "-O2")] {
            let output = run_natively(&name, &compile(&source, specialize).unwrap(), level);
            assert!(output.status.success(), "{name} {level}: {output:?}");
            assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{name} {level}");
        }
    }
    let output = run_natively("zero", &compile(DIVIDES_BY_ZERO, true).unwrap(), "-O2");
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b"error: division by zero\n"[..]));
}
