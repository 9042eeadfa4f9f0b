//! The interpreter as a library: results, undefined behaviour, limits, host functions and linking.

#[path = "common/valid.rs"]
mod valid;

use std::cell::RefCell;
use std::io::{self, Cursor};

use fnspec::{Datum, Ending, Entry, HostError, Interpreter, Limits, Run, Streams};
use itertools::Itertools;

use valid::parse;

const PRELUDE: &str = r#"
@constant = constant i32 1
@text = global [4 x i8] c"abc\00"
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memset(ptr, i32, i64)
declare i64 @strlen(ptr)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @sscanf(ptr, ptr, ...)
declare i32 @abs(i32)
declare double @sqrt(double)
declare i32 @atexit(ptr)
declare void @exit(i32)
declare void @_exit(i32)
declare void @abort()
declare void @qsort(ptr, i64, i64, ptr)
declare void @llvm.assume(i1)
declare void @llvm.lifetime.end.p0(i64, ptr)
define ptr @dangling() { %slot = alloca i32  ret ptr %slot }
define void @takes_noundef(i32 noundef %x) { ret void }
define void @takes_nonnull(ptr noundef nonnull %p) { ret void }
define void @say_bye() { call i32 @putchar(i32 98)  ret void }
"#;

/// `main` calls `f` on line 2, and the body of `f` starts on line 6. Its lines are split at `|`.
fn program(body: &str) -> String {
    let body = body.split('|').map(str::trim).join("\n");
    format!(
        "define i32 @main() {{\ncall void @f()\nret i32 0\n}}\ndefine void @f() {{\n{body}\nret void\n}}{PRELUDE}"
    )
}

/// A program that prints with this format and these arguments.
fn printing(format: &str, args: &str) -> String {
    let call = program(&format!("call i32 (ptr, ...) @printf(ptr @format{args})"));
    format!("{call}@format = constant [{} x i8] c\"{format}\\00\"", format.len() + 1)
}

#[track_caller]
fn run(text: &str) -> Run {
    Interpreter::default().run(&parse(text), &Entry::main())
}

fn run_limited(text: &str, set: impl FnOnce(&mut Limits)) -> Run {
    let mut limits = Limits::default();
    set(&mut limits);
    Interpreter::default().limits(limits).run(&parse(text), &Entry::main())
}

#[track_caller]
fn output(run: Run) -> String {
    assert!(matches!(run.ending, Ending::Returned(_)), "{run}");
    String::from_utf8(run.output).unwrap()
}

#[track_caller]
fn result(run: Run) -> String {
    let Ending::Returned(Some(result)) = &run.ending else { panic!("{run}") };
    result.to_string()
}

/// Each body must stop at its last line, for a reason that holds the text.
macro_rules! undefined {
    ($($name:ident: $word:literal, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            super::check_undefined($word, $body);
        }
    )*};
}

fn check_undefined(word: &str, body: &str) {
    let run = run(&program(body));
    assert!(matches!(&run.ending, Ending::UndefinedBehaviour(reason) if reason.contains(word)), "{run}");
    let stack = run.stack.iter().map(|place| (place.function.as_str(), place.line)).collect_vec();
    assert_eq!(stack, [("f", Some(6 + body.matches('|').count())), ("main", Some(2))], "{run}");
    let last_line = body.rsplit('|').next().unwrap().trim();
    assert!(last_line.starts_with(&run.stack[0].instruction), "{run}");
    assert_eq!(run.stack[1].instruction, "call void @f()");
}

mod undefined {
    undefined! {
        division_by_zero: "division by zero", "%x = udiv i32 1, 0";
        remainder_by_zero: "division by zero", "%x = srem i32 1, 0";
        division_overflow: "least integer", "%x = sdiv i8 -128, -1";
        division_by_poison: "poison", "%x = udiv i32 1, poison";
        unreachable: "`unreachable`", "unreachable";
        false_assumption: "assumption", "call void @llvm.assume(i1 false)";
        branch_on_overflow: "poison",
            "%x = add nsw i8 127, 1 | %c = icmp eq i8 %x, 0 | br i1 %c, label %a, label %a  a:";
        branch_on_wide_shift: "poison", "%x = shl i8 1, 8 | switch i8 %x, label %a [ ]  a:";
        branch_on_fresh_memory: "undefined value",
            "%p = alloca i8 | %x = load i8, ptr %p | switch i8 %x, label %a [ i8 0, label %a ]  a:";
        null_load: "null pointer", "%x = load i8, ptr null";
        poison_address: "poison", "store i8 0, ptr poison";
        load_past_the_end: "out of bounds", "%p = alloca i16 | %x = load i32, ptr %p, align 1";
        store_before_the_start: "out of bounds",
            "%p = getelementptr i8, ptr @text, i64 -1 | store i8 0, ptr %p";
        neighbour_through_the_wrong_pointer: "out of bounds",
            "%a = alloca i8 | %b = alloca i8 | %i = ptrtoint ptr %a to i64 | %j = ptrtoint ptr %b to i64
            | %d = sub i64 %j, %i | %p = getelementptr i8, ptr %a, i64 %d | store i8 0, ptr %p";
        inbounds_left_and_reentered: "poison is used as",
            "%far = getelementptr inbounds i8, ptr @text, i64 9 | %p = getelementptr i8, ptr %far, i64 -9
            | store i8 0, ptr %p";
        misaligned_store: "not aligned",
            "%a = alloca i64, align 8 | %p = getelementptr i8, ptr %a, i64 1 | store i32 0, ptr %p, align 4";
        store_to_a_constant: "constant", "store i32 2, ptr @constant";
        use_after_return: "returned", "%p = call ptr @dangling() | store i32 0, ptr %p";
        use_after_lifetime: "lifetime",
            "%p = alloca i8 | call void @llvm.lifetime.end.p0(i64 1, ptr %p) | store i8 0, ptr %p";
        use_after_free: "freed",
            "%p = call ptr @malloc(i64 1) | call void @free(ptr %p) | store i8 0, ptr %p";
        use_after_realloc: "freed",
            "%p = call ptr @malloc(i64 1) | %q = call ptr @realloc(ptr %p, i64 1) | store i8 0, ptr %p";
        double_free: "twice",
            "%p = call ptr @malloc(i64 1) | call void @free(ptr %p) | call void @free(ptr %p)";
        free_of_a_global: "start of a heap object", "call void @free(ptr @text)";
        free_of_an_inner_pointer: "start of a heap object",
            "%p = call ptr @malloc(i64 2) | %q = getelementptr i8, ptr %p, i64 1 | call void @free(ptr %q)";
        overlapping_copy: "overlap",
            "%p = getelementptr i8, ptr @text, i64 1 | %r = call ptr @memcpy(ptr %p, ptr @text, i64 2)";
        unterminated_string: "out of bounds",
            "store i32 -1, ptr @text, align 1 | %n = call i64 @strlen(ptr @text)";
        call_of_null: "null pointer", "call void null()";
        call_of_data: "not to a function", "call void @text()";
        undef_for_noundef: "`noundef`", "call void @takes_noundef(i32 undef)";
        null_for_nonnull: "`noundef`", "call void @takes_nonnull(ptr null)";
        poison_to_the_library: "poison", "%r = call i32 @putchar(i32 poison)";
        too_few_arguments: "`putchar` takes 1 argument, not 0", "%r = call i32 @putchar()";
        too_many_arguments: "`putchar` takes 1 argument, not 2", "%r = call i32 @putchar(i32 1, i32 2)";
        integer_for_a_string: "integer is used as a pointer", "%n = call i64 @strlen(i32 1)";
        float_for_a_double: "`sqrt` is given a float for a double",
            "%r = call double @sqrt(float 1.000000e+00)";
        abs_overflow: "`abs` overflows", "%r = call i32 @abs(i32 -2147483648)";
    }
}

#[test]
fn poison_and_undef_are_harmless_until_used() {
    let body =
        "%p = alloca i32 | %x = load i32, ptr %p | %y = add nsw i32 2147483647, 1 | store i32 %y, ptr %p
        | %known = and i32 %x, 0 | %picked = select i1 true, i32 %known, i32 %y | %c = or i32 %picked, 65
        | %frozen = freeze i32 %y | switch i32 %frozen, label %a [] a: | call i32 @putchar(i32 %c)";
    assert_eq!(output(run(&program(body))), "A");
}

#[test]
fn a_format_must_fit_its_arguments() {
    for (format, args) in [
        ("%d", ""),
        ("%d", ", double 1.0"),
        ("%d", ", i32 undef"),
        ("%ld", ", i32 -1"),
        ("%f", ", i64 1"),
        ("%f", ", float 1.0"),
        ("%Lf", ", double 1.0"),
        ("%s", ", i32 1"),
        ("%n", ", ptr @constant"),
        ("%5", ""),
    ] {
        let run = run(&printing(format, args));
        assert!(matches!(run.ending, Ending::UndefinedBehaviour(_)), "{format}{args}: {run}");
    }
}

#[test]
fn printf_prints_as_glibc_does() {
    for (format, args, expected) in [
        ("%5d|%-5x|%+05ld", ", i32 -3, i32 255, i64 7", "   -3|ff   |+0007"),
        ("%.2s|%c|%%|%p", ", ptr @text, i8 65, ptr null", "ab|A|%|(nil)"),
        ("%.0f %.0f %.1e", ", double 0.5, double 1.5, double 99.9", "0 2 1.0e+02"),
        ("%g %g %a", ", double 100000.0, double 1000000.0, double -0.0", "100000 1e+06 -0x0p+0"),
        ("%f %F", ", double 0xFFF8000000000000, double 0x7FF0000000000000", "-nan INF"),
        ("%La %.1Lf", ", x86_fp80 0xK3FFF8000000000000000, x86_fp80 0xK4000A000000000000000", "0x8p-3 2.5"),
        // As toy compilers pass them.
        ("%d %d %ld", ", i1 true, i64 4294967298, i32 3", "1 2 3"),
    ] {
        assert_eq!(output(run(&printing(format, args))), expected);
    }
}

#[test]
fn the_library_may_be_declared_loosely() {
    let text = "declare i8* @calloc(i32, i32)  declare void @putchar(i8)  declare i64 @abs(i64)
        define i64 @main() {
          %p = call i8* @calloc(i32 2, i32 2)
          %zero = load i8, i8* %p
          %c = add i8 %zero, 48
          call void @putchar(i8 %c)
          %r = call i64 @abs(i64 -5)
          ret i64 %r
        }";
    assert_eq!((output(run(text)), result(run(text))), ("0".into(), "5".into()));
}

#[test]
fn what_is_not_supported_is_named() {
    for (text, name) in [
        (printing("%ls", ", ptr @text"), "%ls"),
        (printing("%1$d", ", i32 1"), "%1$"),
        (printing("%99999999999d", ", i32 1"), "%99999999999"),
        (
            program("call i32 (ptr, ptr, ...) @sscanf(ptr @number, ptr @format, ptr @text)")
                + r#"@number = constant [3 x i8] c"1e\00"  @format = constant [3 x i8] c"%f\00""#,
            "unfinished number",
        ),
        (program(r#"call void asm "nop", ""()"#), "assembly"),
        (
            program("call void @llvm.x86.sse2.pause()") + "declare void @llvm.x86.sse2.pause()",
            "llvm.x86.sse2.pause",
        ),
    ] {
        let run = run(&text);
        assert!(matches!(&run.ending, Ending::Unsupported(what) if what.contains(name)), "{run}");
        assert_eq!(run.stack[0].line, Some(6));
    }
}

#[test]
fn a_symbol_is_missing_only_once_it_is_used() {
    let declarations = "declare void @absent()  @nowhere = external global i8";
    assert_eq!(result(run(&(program("") + declarations))), "0");
    for (body, name) in [("call void @absent()", "absent"), ("load i8, ptr @nowhere", "nowhere")] {
        let run = run(&(program(body) + declarations));
        assert!(matches!(&run.ending, Ending::Missing(symbol) if symbol == name), "{run}");
    }
}

#[test]
fn only_a_normal_exit_runs_the_handlers() {
    let ending = |call: &str| {
        let run = run(&program(&format!("call i32 @atexit(ptr @say_bye) | {call}")));
        (run.ending, String::from_utf8(run.output).unwrap())
    };
    assert!(matches!(ending(""), (Ending::Returned(_), printed) if printed == "b"));
    assert!(matches!(ending("call void @exit(i32 3)"), (Ending::Exited(3), printed) if printed == "b"));
    assert!(matches!(ending("call void @_exit(i32 4)"), (Ending::Exited(4), printed) if printed.is_empty()));
    assert!(matches!(ending("call void @abort()"), (Ending::Aborted, printed) if printed.is_empty()));
}

#[test]
fn fuel_bounds_loops_and_bulk_work() {
    for text in [
        program("br label %loop | loop: br label %loop"),
        printing("%2000000000d", ", i32 1"),
        printing("%.*f", ", i32 2000000000, double 1.0"),
        printing("%.2000000000d", ", i32 1")
            .replace("@printf(ptr @", "@snprintf(ptr null, i64 0, ptr @")
            .replace("i32 (ptr, ...)", "i32 (ptr, i64, ptr, ...)"),
    ] {
        let run = run_limited(&text, |limits| limits.fuel = 1000);
        assert!(matches!(run.ending, Ending::OutOfFuel), "{run}");
        assert!(run.output.len() < 1 << 20);
    }
}

#[test]
fn calls_nest_up_to_the_limit() {
    let with_depth = |body, depth| run_limited(&program(body), |limits| limits.call_depth = depth);
    assert_eq!(result(with_depth("", 2)), "0");
    assert!(matches!(with_depth("", 1).ending, Ending::TooDeep));
    assert!(matches!(with_depth("call void @f()", 50_000).ending, Ending::TooDeep));
}

#[test]
fn recursion_through_the_library_overflows_no_stack() {
    let text = program("call i32 @compare(ptr null, ptr null)")
        + "define i32 @compare(ptr %a, ptr %b) { call void @qsort(ptr @text, i64 2, i64 1, ptr @compare)  ret i32 0 }";
    let run = run(&text);
    assert!(matches!(&run.ending, Ending::Unsupported(what) if what.contains("nested")), "{run}");
}

#[test]
fn the_memory_limit_counts_what_is_live() {
    let with_body = |body: &str| run_limited(&program(body), |limits| limits.memory = 1 << 20);
    for body in [
        "%p = alloca [2000000 x i8] | call ptr @memset(ptr %p, i32 1, i64 2000000)",
        "alloca i64, i64 -1",
        "call ptr @malloc(i64 4611686018427387904)",
        "br label %loop | loop: call ptr @malloc(i64 4096) | br label %loop",
    ] {
        let run = with_body(body);
        assert!(matches!(run.ending, Ending::OutOfMemory), "{body}: {run}");
    }
    let reuse = (0..4)
        .map(|n| format!("%p{n} = call ptr @malloc(i64 600000) | call ptr @memset(ptr %p{n}, i32 1, i64 600000) | call void @free(ptr %p{n})"))
        .join("|");
    assert_eq!(result(with_body(&reuse)), "0");
}

#[test]
fn any_function_can_be_the_entry() {
    let module = parse(
        "define double @scale(i8 %n, double %x) { %f = sitofp i8 %n to double  %r = fmul double %f, %x  ret double %r }",
    );
    let call =
        |name: &str, args| Interpreter::default().run(&module, &Entry::Function { name: name.into(), args });
    assert_eq!(result(call("scale", vec![Datum::Int(255), Datum::Float(1.5)])), "-1.5");
    assert!(matches!(call("scale", vec![Datum::Int(1)]).ending, Ending::BadEntry(_)));
    assert!(matches!(call("absent", Vec::new()).ending, Ending::BadEntry(_)));
}

#[test]
fn main_gets_its_arguments_and_streams() {
    let module = parse(
        "@stderr = external global ptr
        declare i32 @getchar()  declare i32 @puts(ptr)  declare i32 @fputc(i32, ptr)
        define i32 @main(i32 %count, ptr %args) {
          %second = getelementptr ptr, ptr %args, i64 1
          %text = load ptr, ptr %second
          call i32 @puts(ptr %text)
          %c = call i32 @getchar()
          %stream = load ptr, ptr @stderr
          call i32 @fputc(i32 %c, ptr %stream)
          ret i32 %count
        }",
    );
    let entry = Entry::Main { args: vec![b"one".into(), b"two".into()] };
    let (mut output, mut error) = (Vec::new(), Vec::new());
    let mut input = &b"xy"[..];
    let streams = Streams::new(&mut input, &mut output, &mut error);
    assert_eq!(result(Interpreter::default().run_with(&module, &entry, streams)), "3");
    assert_eq!((&output[..], &error[..]), (&b"one\n"[..], &b"x"[..]));

    let (mut input, mut full, mut error) = (io::empty(), Cursor::new([0; 2]), io::sink());
    let streams = Streams::new(&mut input, &mut full, &mut error);
    let run = Interpreter::default().run_with(&module, &entry, streams);
    assert!(matches!(run.ending, Ending::Io(_)), "{run}");
}

#[test]
fn a_runtime_supplies_functions_and_variables() {
    let module = parse(
        "@count = external global i32  @step = global i32 5  declare void @bump()
        define internal i32 @own() { ret i32 100 }
        define i32 @main() { call void @bump()  call void @bump()  %n = load i32, ptr @count  ret i32 %n }",
    );
    let runtime = parse(
        "@count = global i32 1  @step = external global i32
        define internal i32 @own() { %s = load i32, ptr @step  ret i32 %s }
        define void @bump() { %n = load i32, ptr @count  %s = call i32 @own()  %m = add i32 %n, %s
          store i32 %m, ptr @count  ret void }",
    );
    assert_eq!(result(Interpreter::default().link(&runtime).run(&module, &Entry::main())), "11");
}

#[test]
fn a_runtime_comes_before_the_library() {
    let runtime = parse("define i32 @abs(i32 %x) { ret i32 7 }");
    let module = parse("declare i32 @abs(i32)  define i32 @main() { %r = call i32 @abs(i32 1)  ret i32 %r }");
    assert_eq!(result(Interpreter::default().link(&runtime).run(&module, &Entry::main())), "7");
}

#[test]
fn a_host_function_gets_arguments_and_memory() {
    let module = parse(
        r#"@name = constant [3 x i8] c"ab\00"  declare ptr @repeat(ptr, i8)  declare i32 @puts(ptr)
        define void @main() { %s = call ptr @repeat(ptr @name, i8 2)  call i32 @puts(ptr %s)  ret void }"#,
    );
    let seen = RefCell::new(Vec::new());
    let mut interpreter = Interpreter::default();
    interpreter.define("repeat", |call| {
        let &[Datum::Pointer(text), Datum::Int(count)] = call.args() else {
            return Err(HostError::new("misused"));
        };
        seen.borrow_mut().push(count);
        let text = call.read_string(text)?.repeat(count as usize);
        let copy = call.allocate(text.len() as u64 + 1)?;
        call.write(copy, &text)?;
        call.print(b"> ")?;
        Ok(Some(Datum::Pointer(copy)))
    });
    assert_eq!(output(interpreter.run(&module, &Entry::main())), "> abab\n");
    assert_eq!(*seen.borrow(), [2]);
}

#[test]
fn a_pointer_that_a_host_function_copies_still_reaches_its_object() {
    let module = parse(
        r#"@name = constant [3 x i8] c"ab\00"  @from = global ptr @name  @to = global ptr null
        declare void @assign(ptr, ptr)  declare i32 @puts(ptr)
        define void @main() { call void @assign(ptr @to, ptr @from)  %s = load ptr, ptr @to  call i32 @puts(ptr %s)  ret void }"#,
    );
    let mut interpreter = Interpreter::default();
    interpreter.define("assign", |call| {
        let &[Datum::Pointer(to), Datum::Pointer(from)] = call.args() else {
            return Err(HostError::new("misused"));
        };
        let pointer = call.read_pointer(from)?;
        call.write_pointer(to, pointer).map(|()| None)
    });
    assert_eq!(output(interpreter.run(&module, &Entry::main())), "ab\n");
}

#[test]
fn a_host_function_can_end_the_run() {
    // The name is one of the library's, which a host function replaces.
    let module = parse(&program("%r = call i32 @abs(i32 1)"));
    let ending = |host: fn(&mut fnspec::HostCall<'_, '_>) -> Result<Option<Datum>, HostError>| {
        let run = Interpreter::default().define("abs", host).run(&module, &Entry::main());
        assert_eq!(run.stack[0].line, Some(6));
        run.ending
    };
    assert_eq!(ending(|_| Err(HostError::new("no"))), Ending::HostFailed("no".into()));
    assert_eq!(ending(|_| Err(HostError::exit(5))), Ending::Exited(5));
    assert!(matches!(ending(|_| Ok(Some(Datum::Aggregate(Vec::new())))), Ending::HostFailed(_)));
    assert!(matches!(
        ending(|call| call.read(fnspec::Pointer::NULL, 1).map(|_| None)),
        Ending::UndefinedBehaviour(_)
    ));
}

#[test]
fn only_the_library_sets_errno() {
    let errno_after = |callee| {
        result(run(&format!(
            "declare double @{callee}(double)  declare ptr @__errno_location()
            define i32 @main() {{
              call double @{callee}(double -1.0)  %p = call ptr @__errno_location()  %e = load i32, ptr %p  ret i32 %e
            }}"
        )))
    };
    assert_eq!((errno_after("log"), errno_after("llvm.log.f64")), ("33".into(), "0".into()));
}

#[test]
fn bulk_work_is_paid_for_before_it_is_done() {
    let huge =
        "%p = call ptr @malloc(i64 1000000000000) | call ptr @memset(ptr %p, i32 1, i64 1000000000000)";
    assert_eq!(run_limited(&program(huge), |limits| limits.fuel = 100).ending, Ending::OutOfFuel);
    let wide = "%v = add <4096 x i8> zeroinitializer, zeroinitializer | add <4096 x i8> %v, %v | add <4096 x i8> %v, %v";
    assert_eq!(run_limited(&program(wide), |limits| limits.fuel = 6_000).ending, Ending::OutOfFuel);
}

#[test]
fn aggregates_and_exit_handlers_count_as_memory() {
    for body in [
        "%v = add <4096 x i8> zeroinitializer, zeroinitializer | call void @f()",
        "br label %again | again: | call i32 @atexit(ptr @say_bye) | br label %again",
    ] {
        let run = run_limited(&program(body), |limits| (limits.memory, limits.call_depth) = (1 << 16, 50));
        assert_eq!(run.ending, Ending::OutOfMemory, "{body}");
    }
}

#[test]
fn a_musttail_chain_takes_one_frame_even_with_stack_slots() {
    let text = "
        define i32 @count(i32 %n) {
          %slot = alloca i32  %done = icmp eq i32 %n, 0  br i1 %done, label %end, label %more
          more: %m = sub i32 %n, 1  %r = musttail call i32 @count(i32 %m)  ret i32 %r
          end: ret i32 7
        }
        define i32 @main() { %r = call i32 @count(i32 500)  ret i32 %r }";
    assert_eq!(result(run_limited(text, |limits| limits.call_depth = 5)), "7");
}

#[test]
fn relative_tables_and_pointer_masks_work() {
    let text = "
        @a = constant [2 x i8] [i8 4, i8 9], align 2
        @table = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @table to i64)) to i32)
        declare ptr @llvm.load.relative.i32(ptr, i32)  declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
        define i8 @main() {
          %a = call ptr @llvm.load.relative.i32(ptr @table, i32 0)  %odd = getelementptr i8, ptr %a, i32 1
          %even = call ptr @llvm.ptrmask.p0.i64(ptr %odd, i64 -2)  %r = load i8, ptr %even  ret i8 %r
        }";
    assert_eq!(result(run(text)), "4");
}
