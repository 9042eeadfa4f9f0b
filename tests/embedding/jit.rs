//! `fnspec::jit`. The property tests compare its arithmetic with the reference interpreter's.

#![allow(unsafe_code, reason = "it calls native code")]

use std::mem::transmute;

use fnspec::Argument;
use fnspec::jit::{Jit, JitError};

use crate::{assembler, interpreter, parse};

#[track_caller]
fn result(jit: &Jit, text: &str) -> i64 {
    let code = jit.compile(&parse(text)).unwrap_or_else(|error| panic!("{error}"));
    // SAFETY: each test's `@test` has this type.
    unsafe { transmute::<*const u8, extern "C" fn() -> i64>(code.address("test").unwrap())() }
}

#[test]
fn a_requested_clone_compiles_alone_and_agrees_with_its_interpreter() {
    let (mut module, program) = (
        interpreter::build().unwrap(),
        assembler::assemble(include_str!("../../examples/tutorial/collatz.asm")).unwrap(),
    );
    let clone = module.specialize("run", &[Argument::Bytes(program.clone()), Argument::Unknown]).unwrap();
    for name in ["run", &clone.name] {
        let code = Jit::new().compile_function(&module, name).unwrap();
        assert_eq!(code.address("run").is_some(), name == "run");
        // SAFETY: both have this type, and get the bytes that the clone was made for.
        let run: extern "C" fn(*const u8, i64) -> i64 = unsafe { transmute(code.address(name).unwrap()) };
        assert_eq!([0, 10, 100].map(|input| run(program.as_ptr(), input)), [0, 67, 3142]);
    }
}

#[test]
fn saturating_arithmetic_stops_at_the_bounds() {
    for (op, a, b, expected) in [
        ("uadd", 200, 100, -1),
        ("usub", 3, 4, 0),
        ("sadd", 100, 100, 127),
        ("sadd", -100, -100, -128),
        ("ssub", 0, -128, 127),
        ("ssub", -2, 127, -128),
        ("ssub", 5, 7, -2),
    ] {
        let text = format!(
            "declare i8 @llvm.{op}.sat.i8(i8, i8)
             define i64 @test() {{
               %r = call i8 @llvm.{op}.sat.i8(i8 {a}, i8 {b})
               %wide = sext i8 %r to i64
               ret i64 %wide
             }}"
        );
        assert_eq!(result(&Jit::new(), &text), expected, "{op} {a} {b}");
    }
}

#[test]
fn tail_calls_take_no_stack_by_name_or_through_a_table() {
    let text = "@handlers = internal constant [2 x ptr] [ptr @even, ptr @odd]
        define internal i64 @even(i64 %n, i64 %sum) {
          %is.done = icmp eq i64 %n, 0
          br i1 %is.done, label %done, label %again
        done:
          ret i64 %sum
        again:
          %less = sub i64 %n, 1
          %r = musttail call i64 @odd(i64 %less, i64 %sum)
          ret i64 %r
        }
        define internal i64 @odd(i64 %n, i64 %sum) {
          %less = sub i64 %n, 1
          %more = add i64 %sum, 3
          %kind = and i64 %less, 1
          %at = getelementptr ptr, ptr @handlers, i64 %kind
          %next = load ptr, ptr %at
          %r = musttail call i64 %next(i64 %less, i64 %more)
          ret i64 %r
        }
        define i64 @test() {
          %first = load ptr, ptr @handlers
          %r = call i64 %first(i64 20000000, i64 0)
          ret i64 %r
        }";
    assert_eq!(result(&Jit::new(), text), 30_000_000);
}

#[test]
#[cfg(target_os = "linux")]
fn the_host_is_called_by_name_with_variadic_floats_and_calls_back() {
    extern "C" fn triple(x: i64) -> i64 {
        3 * x
    }
    let text = "@format = private constant [8 x i8] c\"%.0f%ld\\00\"
        @numbers = internal global [3 x i32] [i32 9, i32 4, i32 7]
        declare i32 @snprintf(ptr, i64, ptr, ...)
        declare i64 @atol(ptr)
        declare void @qsort(ptr, i64, i64, ptr)
        declare double @pow(double, double)
        declare i64 @triple(i64)
        define internal i32 @compare(ptr %a, ptr %b) {
          %x = load i32, ptr %a
          %y = load i32, ptr %b
          %r = sub i32 %x, %y
          ret i32 %r
        }
        define i64 @test() {
          %text = alloca [32 x i8]
          call void @qsort(ptr @numbers, i64 3, i64 4, ptr @compare)
          %least = load i32, ptr @numbers
          %wide = sext i32 %least to i64
          %tripled = call i64 @triple(i64 %wide)
          %power = call double @pow(double 2.0, double 10.0)
          call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 32, ptr @format, double %power, i64 %tripled)
          %r = call i64 @atol(ptr %text)
          ret i64 %r
        }";
    assert_eq!(result(&Jit::new().symbol("triple", triple as *const u8), text), 102_412);
    assert_eq!(Jit::new().compile(&parse(text)).unwrap_err(), JitError::Undefined("triple".into()));
}

#[test]
fn aggregates_odd_widths_and_tagged_initializers_keep_their_values() {
    let text = "@object = internal global { i8, i24, [2 x double] } { i8 1, i24 -2, [2 x double] [double 0.5, double 8.0] }, align 64
        @tagged = internal global i64 add (i64 ptrtoint (ptr @object to i64), i64 1)
        define internal { i8, i24, [2 x double] } @read(i64 %word) {
          %bare = and i64 %word, -64
          %at = inttoptr i64 %bare to ptr
          %all = load { i8, i24, [2 x double] }, ptr %at
          %changed = insertvalue { i8, i24, [2 x double] } %all, double 100.0, 2, 0
          ret { i8, i24, [2 x double] } %changed
        }
        define i64 @test() {
          %word = load i64, ptr @tagged
          %all = call { i8, i24, [2 x double] } @read(i64 %word)
          store { i8, i24, [2 x double] } %all, ptr @object
          %again = load { i8, i24, [2 x double] }, ptr @object
          %narrow = extractvalue { i8, i24, [2 x double] } %again, 1
          %first = extractvalue { i8, i24, [2 x double] } %again, 2, 0
          %second = extractvalue { i8, i24, [2 x double] } %again, 2, 1
          %sum = fadd double %first, %second
          %whole = fptosi double %sum to i24
          %quotient = sdiv i24 %whole, %narrow
          %r = sext i24 %quotient to i64
          ret i64 %r
        }";
    assert_eq!(result(&Jit::new(), text), -54);
}

#[test]
fn what_is_not_covered_is_refused_by_name() {
    for (header, body, named) in [
        ("", "%r = add i128 1, 2", "the type `i128`"),
        ("", "%r = add <2 x i8> zeroinitializer, zeroinitializer", "the type `<2 x i8>`"),
        ("", "%r = atomicrmw add ptr %p, i8 1 seq_cst", "atomicrmw"),
        ("", "%r = load atomic i8, ptr %p seq_cst, align 1", "atomic"),
        ("", "%n = load i8, ptr %p\n%r = alloca i8, i8 %n", "no fixed part of its frame"),
        ("", "call void asm \"nop\", \"\"()", "inline assembly"),
        ("", "call void %p(ptr byval(i64) %p)", "`byval`"),
        ("", "%r = load [100000 x i8], ptr %p", "a value of over"),
        ("declare ptr @llvm.stacksave()", "%r = call ptr @llvm.stacksave()", "`llvm.stacksave`"),
        ("@local = thread_local global i8 0", "", "`thread_local`"),
        ("@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] []", "", "`llvm.global_ctors`"),
        ("define void @g(...) {\nret void\n}", "", "variadic"),
        ("target datalayout = \"E\"", "", "little-endian"),
    ] {
        let module = parse(&format!("{header}\ndefine void @f(ptr %p) {{\n{body}\nret void\n}}"));
        let error = Jit::new().compile(&module).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn only_the_lists_of_used_globals_are_left_out() {
    let text = "@heap.used = global i64 0\n@llvm.used = appending global [0 x ptr] zeroinitializer\n";
    assert!(Jit::new().compile(&parse(text)).unwrap().address("heap.used").is_some());
}
