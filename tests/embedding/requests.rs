//! `Module::specialize`, and `--request`.

use std::process::Command;

use fnspec::{Argument, Declined, Field, Module, Options, Refusal, Request};

use crate::{assembler, definition, interpreter, parse, result_of};

const COLLATZ: &str = include_str!("../../examples/tutorial/collatz.asm");

const APPLY: &str = "
@calls = internal global i32 0
define internal i32 @double(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @apply(ptr %f, i32 %x, double %scale) {
  %y = call i32 %f(i32 %x)
  %calls = load i32, ptr @calls
  %factor = fptosi double %scale to i32
  %scaled = mul i32 %y, %factor
  %sum = add i32 %scaled, %calls
  ret i32 %sum
}
define i32 @count() {
  store i32 100, ptr @calls
  %r = call i32 @apply(ptr @double, i32 1, double 1.0)
  ret i32 %r
}
";

fn with_test(module: &Module, test: &str) -> Module {
    parse(&format!("{module}\n{test}"))
}

fn double() -> Argument {
    Argument::Function("double".into())
}

#[test]
fn the_original_and_its_calls_stay_and_a_variable_is_not_taken_for_constant() {
    let mut module = parse(APPLY);
    let clone = module.specialize("apply", &[double(), Argument::Unknown, Argument::Float(3.0)]).unwrap();
    assert!(module.to_string().starts_with(APPLY.trim_end()));
    assert!(definition(&module, &clone.name).contains("call i32 @double("));
    let test = format!(
        "define i32 @test() {{\n call i32 @count()\n %r = call i32 @{}(ptr @double, i32 7, double 3.0)\n ret i32 %r\n}}",
        clone.name
    );
    assert_eq!(result_of(&with_test(&module, &test), "test"), 142);
}

#[test]
fn equal_requests_share_a_clone_and_others_do_not() {
    let mut module = parse(APPLY);
    let mut ask = |number| {
        module.specialize("apply", &[double(), Argument::Int(number), Argument::Unknown]).unwrap().name
    };
    let names = [1, 2, 1].map(&mut ask);
    assert!(names[0] == names[2] && names[0] != names[1]);
    assert_eq!(module.to_string().matches("define ").count(), 5);
}

#[test]
fn an_interpreter_loses_its_dispatch_and_its_stack() {
    let (mut module, code) = (interpreter::build().unwrap(), assembler::assemble(COLLATZ).unwrap());
    let clone = module.specialize("run", &[Argument::Bytes(code.clone()), Argument::Unknown]).unwrap();
    let text = definition(&module, &clone.name);
    assert!(
        clone.limit.is_none() && ["switch", "alloca", "load", "store"].iter().all(|it| !text.contains(it)),
        "{text}"
    );
    let bytes: Vec<_> = code.iter().map(|byte| format!("i8 {byte}")).collect();
    let test = format!(
        "@code = global [{} x i8] [{}]\ndefine i64 @test() {{\n %r = call i64 @{}(ptr @code, i64 10)\n ret i64 %r\n}}",
        code.len(),
        bytes.join(", "),
        clone.name
    );
    assert_eq!(result_of(&with_test(&module, &test), "test"), 67);
}

#[test]
fn the_clone_still_has_the_pointer_that_it_is_passed() {
    let mut module = parse(
        "@known = global [2 x i8] c\"\\01\\07\"
         define i64 @f(ptr %bytes) {
           %skip = load i8, ptr %bytes
           %at = getelementptr i8, ptr %bytes, i8 %skip
           %is.it = icmp eq ptr %at, getelementptr (i8, ptr @known, i64 1)
           %r = zext i1 %is.it to i64
           ret i64 %r
         }",
    );
    let name = module.specialize("f", &[Argument::Bytes(vec![1, 7])]).unwrap().name;
    assert!(!definition(&module, &name).contains("load"));
    let test = format!("define i64 @test() {{\n %r = call i64 @{name}(ptr @known)\n ret i64 %r\n}}");
    assert_eq!(result_of(&with_test(&module, &test), "test"), 1);
}

const PLAN: &str = "target triple = \"x86_64-pc-linux-gnu\"
define internal i32 @double(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @run(ptr %plan) {
  %f = load ptr, ptr %plan
  %at.count = getelementptr i8, ptr %plan, i64 8
  %count = load i32, ptr %at.count
  %at.open = getelementptr i8, ptr %plan, i64 12
  %open = load i32, ptr %at.open
  %at.table = getelementptr i8, ptr %plan, i64 16
  %table = load ptr, ptr %at.table
  %entry = load i32, ptr %table
  %quotient = udiv i32 %open, %count
  %sum = add i32 %quotient, %entry
  %r = call i32 %f(i32 %sum)
  ret i32 %r
}
";

#[test]
fn the_known_fields_of_a_record_fold_and_the_others_are_loaded() {
    let mut module = parse(PLAN);
    let fields = vec![
        Field::int(8, 32, 5),
        Field::pointer(0, double()),
        Field::pointer(16, Argument::Bytes(vec![1, 1, 0, 0])),
    ];
    let name = module.specialize("run", &[Argument::Record(fields)]).unwrap().name;
    let text = definition(&module, &name);
    assert!(
        ["%open = load", "udiv i32 %open, 5", "%quotient, 257", "@double("]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
}

#[test]
fn a_named_state_unfolds_what_inference_leaves() {
    const POWER: &str = "define i64 @power(i64 %x, i32 %n) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %n, %entry ], [ %less, %again ]
  %product = phi i64 [ 1, %entry ], [ %more, %again ]
  %is.done = icmp eq i32 %left, 0
  br i1 %is.done, label %done, label %again
again:
  %more = mul i64 %product, %x
  %less = sub i32 %left, 1
  br label %loop
done:
  ret i64 %product
}
";
    let (mut module, mut request) =
        (parse(POWER), Request::new("power", &[Argument::Unknown, Argument::Int(5)]));
    let plain = module.request(&request).unwrap().name;
    request.state.push("left".into());
    let unfolded = module.request(&request).unwrap().name;
    assert!(
        definition(&module, &plain).contains("phi") && !definition(&module, &unfolded).contains("phi"),
        "{module}"
    );
    let test = format!("define i64 @test() {{\n %r = call i64 @{unfolded}(i64 3, i32 5)\n ret i64 %r\n}}");
    assert_eq!(result_of(&with_test(&module, &test), "test"), 243);
}

#[test]
fn a_refusal_has_its_cause_and_changes_nothing() {
    let text = format!(
        "{APPLY}define weak void @weak() {{\n  ret void\n}}\ndefine void @variadic(...) {{\n  ret void\n}}\n"
    );
    let mut module = parse(&text);
    let unknown = || Argument::Unknown;
    let named = |name: &str, state: &[&str]| {
        let mut request = Request::new("double", &[Argument::Int(1)]);
        (request.name, request.state) = (Some(name.into()), state.iter().map(|&it| it.into()).collect());
        request
    };
    let overlapping = Argument::Record(vec![Field::int(0, 32, 1), Field::int(2, 8, 1)]);
    for (request, message) in [
        (Request::new("aply", &[]), "the module defines no function `aply`; did you mean `apply`?"),
        (Request::new("apply", &[]), "the function has 3 parameters, and the request 0 arguments"),
        (
            Request::new("double", &[Argument::Int(1 << 32)]),
            "argument 0 is 4294967296, where `i32` is needed",
        ),
        (
            Request::new("double", &[Argument::Bytes(vec![])]),
            "argument 0 is a pointer, where `i32` is needed",
        ),
        (
            Request::new("apply", &[Argument::Function("calls".into()), unknown(), unknown()]),
            "argument 0 names `calls`, which is no function",
        ),
        (
            Request::new("apply", &[overlapping, unknown(), unknown()]),
            "argument 0 has fields that overlap at byte 2",
        ),
        (Request::new("variadic", &[]), "the function is variadic"),
        (named("count", &[]), "the clone cannot be named `count`"),
        (named("free", &["pc"]), "the function has no value `%pc`"),
    ] {
        let refusal = module.request(&request).unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{refusal}");
    }
    assert_eq!(module.specialize("weak", &[]), Err(Refusal::Declined(Declined::Interposable)));
    assert_eq!(module.to_string(), text);
}

#[test]
fn a_request_defines_a_declaration_and_outlasts_the_whole_program() {
    let mut module =
        parse(&format!("{APPLY}declare i32 @six(i32)\ndefine i32 @main() {{\n  ret i32 0\n}}\n"));
    let mut options = Options::default();
    options.whole_program = true;
    options.requests.push(Request::new("double", &[Argument::Int(3)]));
    options.requests[0].name = Some("six".into());
    assert_eq!(module.optimize(&options).unwrap().requested[0].name, "six");
    assert!(definition(&module, "six").contains("ret i32 6"), "{module}");
}

#[test]
fn the_command_takes_bytes_from_a_file_and_keys_its_cache_on_them() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("plan.ll"), PLAN).unwrap();
    let run = |request: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fnspec"));
        command
            .current_dir(&folder)
            .args(["opt", "plan.ll", "--cache-dir", "cache", "--request", request])
            .output()
            .unwrap()
    };
    for byte in [9, 10] {
        std::fs::write(folder.path().join("table"), [byte, 0, 0, 0]).unwrap();
        let output = run("fast=run({0: ptr @double, 8: i32 0x5, 16: ptr file:table})");
        let text = definition(&parse(&crate::folder::text(&output.stdout)), "fast");
        assert!(text.contains("udiv i32 %open, 5") && text.contains(&format!("%quotient, {byte}")), "{text}");
    }
    for (request, status, message) in [
        ("run(file:absent)", 2, "cannot read absent"),
        ("run", 2, "FUNCTION(ARGUMENT"),
        ("run(3)", 1, "cannot specialize `run`"),
    ] {
        let output = run(request);
        assert!(
            output.status.code() == Some(status) && crate::folder::text(&output.stderr).contains(message),
            "{output:?}"
        );
    }
}

#[test]
fn a_fulfilled_request_is_not_reported_as_nothing_specialized() {
    let text = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\ndefine i32 @main() {\n  %r = call i32 @f(i32 1)\n  ret i32 %r\n}\n";
    let mut options = Options::default();
    assert!(parse(text).optimize(&options).unwrap().hint.is_some());
    options.requests.push(Request::new("f", &[Argument::Int(2)]));
    assert_eq!(parse(text).optimize(&options).unwrap().hint, None);
}

#[test]
fn the_refusal_of_unoptimized_code_names_the_remedy() {
    let mut module = parse("define void @f() noinline optnone {\n  ret void\n}\n");
    assert!(module.specialize("f", &[]).unwrap_err().to_string().contains("`-O1`"));
}

#[test]
fn a_demangled_name_is_refused_with_its_symbol() {
    let mut module = parse("define void @_Z3runv() {\n  ret void\n}\n");
    assert!(module.specialize("run", &[]).unwrap_err().to_string().ends_with("did you mean `_Z3runv`?"));
}
