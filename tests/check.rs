//! The checker must see planted miscompiles, accept what is only more defined, and admit doubt.

#[path = "common/valid.rs"]
mod valid;

use fnspec::{CheckOptions, Interpreter, Limits, Module, Verdict};

use valid::parse;

/// Each `«BEFORE¦AFTER»` in the text stands for one or the other.
#[track_caller]
fn versions(text: &str) -> [Module; 2] {
    let choice = regex::Regex::new("«([^¦]*)¦([^»]*)»").unwrap();
    ["$1", "$2"].map(|side| parse(&choice.replace_all(text, side)))
}

fn interpreter<'a>() -> Interpreter<'a> {
    let mut limits = Limits::default();
    (limits.fuel, limits.call_depth, limits.memory) = (10_000, 100, 1 << 20);
    let mut interpreter = Interpreter::default();
    interpreter.limits(limits);
    for name in ["open", "close"] {
        interpreter.define(name, |_| Ok(None));
    }
    interpreter
}

#[track_caller]
fn check(text: &str) -> Verdict {
    check_with(text, &CheckOptions::default())
}

#[track_caller]
fn check_with(text: &str, options: &CheckOptions) -> Verdict {
    let [before, after] = versions(text);
    interpreter().check(&before, &after, options)
}

/// The difference must be the planted one, so the original has to agree with itself.
fn differs(function: &str, text: &str) {
    let verdict = check(text);
    assert!(matches!(&verdict, Verdict::Differ(difference) if difference.function == function), "{verdict}");
    let [before, _] = versions(text);
    let verdict = interpreter().check(&before, &before, &CheckOptions::default());
    assert!(matches!(verdict, Verdict::Agree(_)), "{verdict}");
}

fn agrees(text: &str) {
    let verdict = check(text);
    assert!(matches!(&verdict, Verdict::Agree(summary) if summary.runs > 0), "{verdict}");
}

fn doubts(reason: &str, text: &str) {
    let verdict = check(text);
    assert!(matches!(&verdict, Verdict::Inconclusive(doubt) if doubt.reason.contains(reason)), "{verdict}");
}

macro_rules! cases {
    ($judge:ident { $($name:ident: $($argument:literal),*;)* }) => {
        mod $judge {$(
            #[test]
            fn $name() {
                super::$judge($($argument),*);
            }
        )*}
    };
}

cases!(differs {
    behind_an_alias: "other", "
        @other = alias i32 (), ptr @own
        define internal i32 @own() { ret i32 «1¦2» }";
    only_at_a_float_literal_and_beside_fmuladd: "f", "
        declare double @llvm.fmuladd.f64(double, double, double)
        define double @f(double %x) {
          %loose = call double @llvm.fmuladd.f64(double 0.1, double 10.0, double -1.0)
          %is = fcmp oeq double %x, 37.5  %r = select i1 %is, double «1.0¦500.0», double %x  ret double %r
        }";
    byval_dropped_from_an_indirect_call: "main", "
        @cell = global i32 7  @target = global ptr @clobber
        define internal void @clobber(ptr byval(i32) %p) { store i32 1, ptr %p  ret void }
        define i32 @main() { %f = load ptr, ptr @target  call void %f(ptr «byval(i32)¦» @cell)  ret i32 0 }";
    swapped_actuals: "f", "
        define internal i32 @minus(i32 %a, i32 %b) { %r = sub i32 %a, %b  ret i32 %r }
        define i32 @f(i32 %x, i32 %y) { %r = call i32 @minus(«i32 %x, i32 %y¦i32 %y, i32 %x»)  ret i32 %r }";
    clone_shared_between_unequal_signatures: "triple", "
        define internal i32 @times(i32 %x, i32 %k) { %r = mul i32 %x, %k  ret i32 %r }
        define internal i32 @times.spec.1(i32 %x) { %r = mul i32 %x, 2  ret i32 %r }
        define i32 @double(i32 %x) { %r = call i32 «@times(i32 %x, i32 2)¦@times.spec.1(i32 %x)»  ret i32 %r }
        define i32 @triple(i32 %x) { %r = call i32 «@times(i32 %x, i32 3)¦@times.spec.1(i32 %x)»  ret i32 %r }";
    recursion_kept_in_the_wrong_clone: "main", "
        define internal i32 @sum(i32 %n, i32 %k) {
          %done = icmp eq i32 %n, 0  br i1 %done, label %end, label %more
          more: %m = sub i32 %n, 1  %r = call i32 @sum(i32 %m, i32 «%n¦%k»)  ret i32 %r
          end: ret i32 %k
        }
        define i32 @main() { %r = call i32 @sum(i32 3, i32 9)  ret i32 %r }";
    dropped_output: "main", "
        declare i32 @putchar(i32)
        define i32 @main() { «call i32 @putchar(i32 65)¦»  ret i32 0 }";
    dropped_error_output: "main", "
        @stderr = external global ptr  declare i32 @fputc(i32, ptr)
        define i32 @main() { %s = load ptr, ptr @stderr  «call i32 @fputc(i32 65, ptr %s)¦»  ret i32 0 }";
    dropped_store_to_a_visible_global: "set", "
        @g = global i32 0
        define void @set(i32 %x) { «store i32 %x, ptr @g¦»  ret void }";
    dropped_store_behind_a_visible_pointer: "main", "
        @hidden = internal global i32 0  @g = global ptr @hidden
        define i32 @main() { «store i32 1, ptr @hidden¦»  ret i32 0 }";
    dropped_store_to_a_returned_object: "make", "
        declare ptr @calloc(i64, i64)
        define ptr @make(i32 %x) { %p = call ptr @calloc(i64 1, i64 4)  «store i32 %x, ptr %p¦»  ret ptr %p }";
    dropped_host_call: "main", "
        declare void @close()
        define i32 @main() { «call void @close()¦»  ret i32 0 }";
    reordered_host_calls: "main", "
        declare void @open()  declare void @close()
        define i32 @main() { call void «@open¦@close»()  call void «@close¦@open»()  ret i32 0 }";
    output_moved_past_a_host_call: "main", "
        declare void @open()  declare i32 @putchar(i32)
        define i32 @main() { «call void @open()¦»  call i32 @putchar(i32 65)  «¦call void @open()»  ret i32 0 }";
    wrong_argument_to_the_host: "main", "
        declare void @open(i32)
        define i32 @main() { call void @open(i32 «1¦2»)  ret i32 0 }";
    poison_result: "f", "define i8 @f(i8 %x) { %r = add «¦nsw» i8 %x, 1  ret i8 %r }";
    undef_result: "f", "define i8 @f() { ret i8 «0¦undef» }";
    poison_for_undef: "f", "define i8 @f() { ret i8 «undef¦poison» }";
    division_hoisted_above_its_guard: "f", "
        define i32 @f(i32 %x) {
          «¦%q = udiv i32 100, %x»  %zero = icmp eq i32 %x, 0  br i1 %zero, label %skip, label %divide
          divide: «%q = udiv i32 100, %x¦»  ret i32 %q
          skip: ret i32 0
        }";
    negative_zero: "f", "define double @f(double %x) { %r = fadd double %x, «0.0¦-0.0»  ret double %r }";
    wrong_only_at_the_smallest_integer: "f", "
        define i1 @f(i64 %x) { %r = icmp eq i64 %x, -9223372036854775808  ret i1 «%r¦false» }";
    wrong_only_for_nan: "f", "define i1 @f(float %x) { %r = fcmp oeq float %x, %x  ret i1 «%r¦true» }";
    wrong_function_pointer: "f", "
        define void @a() { ret void }  define void @b() { unreachable }
        define ptr @f() { ret ptr «@a¦@b» }";
    wrong_field: "f", "define { i8, i8 } @f() { ret { i8, i8 } { i8 1, i8 «2¦3» } }";
    dropped_byval_copy: "main", "
        define internal void @clobber(ptr «byval(i32)¦» %p) { store i32 1, ptr %p  ret void }
        define i32 @main() {
          %p = alloca i32  store i32 0, ptr %p  call void @clobber(ptr «byval(i32)¦» %p)
          %r = load i32, ptr %p  ret i32 %r
        }";
    wrong_exit_status: "main", "
        declare void @exit(i32)
        define i32 @main() { call void @exit(i32 «1¦2»)  unreachable }";
    dropped_abort: "main", "
        declare void @abort()
        define i32 @main() { «call void @abort()¦»  ret i32 0 }";
});

cases!(agrees {
    an_undefined_initializer: "
        @g = internal global i32 undef
        define i32 @f() { %v = load i32, ptr @g  ret i32 «%v¦5» }";
    returning_from_main_for_exit: "
        declare void @exit(i32)  define i32 @main() { «call void @exit(i32 3)¦»  ret i32 3 }";
    a_value_for_poison: "define i8 @f(i8 %x) { %r = add «nsw¦» i8 %x, 1  ret i8 %r }";
    a_value_for_undef: "define i8 @f() { ret i8 «undef¦7» }";
    a_value_for_undefined_behaviour: "define i32 @f(i32 %x) { «%q = udiv i32 %x, %x¦»  ret i32 «%q¦1» }";
    a_value_for_undef_in_memory: "@g = global i8 0  define void @f() { store i8 «undef¦7», ptr @g  ret void }";
    a_dropped_store_that_nobody_sees: "
        @g = internal global i32 0
        define i32 @main() { «store i32 1, ptr @g¦»  ret i32 0 }";
    the_same_output_by_other_calls: r#"
        @text = private constant [3 x i8] c"ab\00"  declare i32 @printf(ptr, ...)  declare i32 @putchar(i32)
        define i32 @main() {
          «call i32 (ptr, ...) @printf(ptr @text)¦call i32 @putchar(i32 97)  call i32 @putchar(i32 98)»  ret i32 0
        }"#;
    an_object_at_another_address: "
        declare ptr @malloc(i64)
        define ptr @f(i8 %x) { «call ptr @malloc(i64 99)¦»  %p = call ptr @malloc(i64 1)  store i8 %x, ptr %p  ret ptr %p }";
});

cases!(doubts {
    an_excused_difference_though_other_inputs_agree: "freeze", "
        define i32 @f(i32 %x) { %unused = freeze i8 poison  %r = mul i32 %x, «2¦3»  ret i32 %r }";
    no_end_only_after_and_only_on_some_inputs: "fuel", "
        define i32 @f(i32 %x) {
          br label %loop
          loop: %done = icmp eq i32 %x, 0  br i1 %done, label %end, label «%end¦%loop»
          end: ret i32 0
        }";
    a_library_that_lost_an_export: "@lost", "
        @lost = «¦internal» global i32 0  define i32 @f() { ret i32 1 }";
    another_sign_of_nan: "unspecified", "
        @g = global double 0.0
        define void @f() { %nan = fdiv double 0.0, 0.0  %r = «fmul double %nan, -1.0¦fneg double %nan»  store double %r, ptr @g  ret void }";
    an_empty_module: "nothing was compared", "";
    only_internal_functions: "nothing was compared", "define internal i32 @f() { ret i32 «1¦2» }";
    only_pointer_parameters: "nothing was compared", "define i32 @f(ptr %p) { ret i32 «1¦2» }";
    a_lost_export: "AFTER does not", "define «¦internal» i32 @f() { ret i32 1 }  define void @g() { ret void }";
    undefined_on_every_input: "undefined behaviour", "define i32 @f(i32 %x) { %q = udiv i32 %x, 0  ret i32 %q }";
    main_undefined_though_another_agrees: "main", "define i32 @main() { unreachable }  define i32 @f() { ret i32 1 }";
    a_missing_function: "absent", "declare void @absent()  define i32 @main() { call void @absent()  ret i32 0 }";
    a_function_missing_only_after: "absent", "
        declare void @absent()  define i32 @main() { «¦call void @absent()»  ret i32 0 }";
    inline_assembly: "assembly", r#"define i32 @main() { call void asm "nop", ""()  ret i32 0 }"#;
    no_end: "fuel", "define i32 @main() { br label %loop  loop: br label %loop }";
    no_end_only_after: "fuel", "define i32 @main() { br label %loop  loop: «ret i32 0¦br label %loop» }";
    endless_recursion: "depth", "define i32 @main() { %r = call i32 @main()  ret i32 %r }";
    too_much_memory: "memory", "
        declare ptr @malloc(i64)
        define i32 @main() { br label %loop  loop: call ptr @malloc(i64 1000)  br label %loop }";
    a_result_that_is_an_address: "address", "
        define i64 @f() { «alloca [64 x i8]¦»  %p = alloca i8  %r = ptrtoint ptr %p to i64  ret i64 %r }";
    a_printed_address: "address", r#"
        @format = private constant [3 x i8] c"%p\00"  declare i32 @printf(ptr, ...)
        define i32 @main() { «alloca [64 x i8]¦»  %p = alloca i8  call i32 (ptr, ...) @printf(ptr @format, ptr %p)  ret i32 0 }"#;
    another_pick_for_freeze: "undefined bits", "define i8 @f() { %r = freeze i8 poison  ret i8 «%r¦77» }";
});

#[test]
fn a_difference_names_its_inputs() {
    let verdict = check("define i1 @f(i32 %x) { %r = icmp eq i32 %x, 2147483647  ret i1 «%r¦false» }");
    let Verdict::Differ(difference) = &verdict else { panic!("{verdict}") };
    assert_eq!(difference.inputs.iter().map(ToString::to_string).collect::<Vec<_>>(), ["2147483647"]);
    assert!(verdict.to_string().contains("2147483647"), "{verdict}");
}

#[test]
fn a_difference_outweighs_a_doubt() {
    let verdict = check(
        "declare void @absent()  define i32 @main() { call void @absent()  ret i32 0 }
        define i32 @f() { ret i32 «1¦2» }",
    );
    assert!(matches!(verdict, Verdict::Differ(_)), "{verdict}");
}

#[test]
fn main_gets_the_arguments_and_the_input() {
    let by_count = "define i32 @main(i32 %count, ptr %args) { ret i32 «%count¦1» }";
    let by_input = "declare i32 @getchar()  define i32 @main() { %c = call i32 @getchar()  ret i32 «%c¦-1» }";
    let mut options = CheckOptions::default();
    (options.args, options.input) = (vec![b"one".into()], b"x".into());
    for text in [by_count, by_input] {
        agrees(text);
        assert!(matches!(check_with(text, &options), Verdict::Differ(_)));
    }
}

#[test]
fn the_seed_picks_the_inputs() {
    // Wrong for a quarter of all values, and for none near a power of two.
    let text = "define i1 @f(i64 %x) { %bits = and i64 %x, 3145728  %r = icmp eq i64 %bits, 1048576  ret i1 «%r¦false» }";
    let with_seed = |seed| {
        let mut options = CheckOptions::default();
        (options.seed, options.inputs) = (seed, 500);
        let verdict = check_with(text, &options);
        assert!(matches!(verdict, Verdict::Differ(_)), "{verdict}");
        verdict.to_string()
    };
    assert_eq!(with_seed(1), with_seed(1));
    assert_ne!(with_seed(1), with_seed(2));
}

#[test]
fn a_runtime_serves_both_modules() {
    let runtime =
        parse("declare i32 @putchar(i32)  define void @show(i32 %c) { call i32 @putchar(i32 %c)  ret void }");
    let [before, after] =
        versions("declare void @show(i32)  define i32 @main() { call void @show(i32 «65¦66»)  ret i32 0 }");
    let verdict = |after| interpreter().link(&runtime).check(&before, after, &CheckOptions::default());
    assert!(matches!(verdict(&before), Verdict::Agree(_)));
    assert!(matches!(verdict(&after), Verdict::Differ(_)));
}
