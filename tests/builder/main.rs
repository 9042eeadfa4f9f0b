//! The builder: what it makes, each misuse of it, and how variables become SSA values.

mod misuse;
mod variables;

use std::process::Command;

use fnspec::build::{Attribute, Function, FunctionBuilder, ModuleBuilder, Type};
use fnspec::{
    CastOp, CheckOptions, Datum, Ending, Entry, FloatOp, FloatPredicate, IntOp, IntPredicate, Interpreter,
    Linkage, Module, Options, Verdict,
};

#[track_caller]
fn declare(m: &ModuleBuilder, name: &str, result: Type, params: &[Type]) -> Function {
    m.declare_function(name, m.function_type(result, params), Linkage::External)
}

/// Starts `i64 @f(i64)`.
#[track_caller]
fn start(m: &ModuleBuilder) -> FunctionBuilder<'_> {
    m.define(declare(m, "f", Type::I64, &[Type::I64]))
}

/// Also checks that the module is valid, and that its text reads back as the same module.
fn finish(m: ModuleBuilder) -> Module {
    let module = m.finish().unwrap_or_else(|error| panic!("{error}"));
    module.verify().unwrap();
    let text = module.to_string();
    let read = Module::parse(text.as_str()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    read.verify().unwrap();
    let mut again = Vec::new();
    read.write_formatted(&mut again).unwrap();
    assert_eq!(String::from_utf8(again).unwrap(), text);
    module
}

fn run_f(module: &Module, argument: i128) -> i128 {
    let entry = Entry::Function { name: "f".into(), args: vec![Datum::Int(argument)] };
    let run = Interpreter::default().run(module, &entry);
    let Ending::Returned(Some(Datum::Int(result))) = run.ending else { panic!("{run}\n{module}") };
    result
}

/// Calls a tool of LLVM on the module's text, and returns what it prints.
fn llvm(tool: &str, args: &[&str], module: &Module) -> String {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!(
        "builder-{}-{:?}.ll",
        std::process::id(),
        std::thread::current().id()
    ));
    std::fs::write(&path, module.to_string()).unwrap();
    let output = Command::new(tool).arg(&path).args(args).output().expect("the tool is installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{errors}\n{module}");
    std::fs::remove_file(path).unwrap();
    String::from_utf8(output.stdout).unwrap()
}

const EVERYTHING_PRINTS: &str = "1 0 -2.50 7 24 255 104 9\n";

/// Uses every method of the builders.
fn everything(m: ModuleBuilder) -> Module {
    use Type as T;
    let (int, index) = (|value: i64| m.int(T::I64, value), |value: i32| m.int(T::I32, value));
    let printf = m.declare_function("printf", m.variadic_function_type(T::I32, &[T::PTR]), Linkage::External);
    let malloc = declare(&m, "malloc", T::PTR, &[T::I64]);
    m.add_attribute(malloc, Attribute::NoAliasResult);
    let abs = declare(&m, "llvm.abs.i64", T::I64, &[T::I64, T::I1]);

    let test = m.function_type(T::I64, &[T::I64]);
    let table_type = m.array_type(T::PTR, 2);
    let table = m.declare_constant("table", table_type, Linkage::Internal);
    let [even, odd] = ["is even", "1\"odd\\é"].map(|name| m.declare_function(name, test, Linkage::Internal));
    m.initialize(table, m.aggregate(table_type, &[even.address(), odd.address()]));
    for attribute in [Attribute::NoInline, Attribute::NoInline, Attribute::NeverSpecialize, Attribute::Cold] {
        m.add_attribute(even, attribute);
    }
    for (this, other, at_zero) in [(even, odd, 1), (odd, even, 0)] {
        let mut f = m.define(this);
        let (zero, more) = (f.create_block("7"), f.create_block("7"));
        f.switch(f.param(0), more, &[(int(0), zero), (int(-1), zero)]);
        f.switch_to(zero);
        f.ret(int(at_zero));
        f.switch_to(more);
        let less = f.int_op(IntOp::Sub, f.param(0), int(1));
        let result = f.call(other, &[less]);
        f.mark_tail(result);
        f.ret(result);
        f.finish().unwrap();
    }

    let record = m.struct_type(&[T::I8, m.array_type(T::I64, 2)]);
    let counter = m.declare_global("counter", T::I64, Linkage::Weak);
    m.initialize(counter, int(-9));
    m.initialize(m.declare_global("shared", record, Linkage::Common), m.zero(record));
    m.declare_global("elsewhere", T::I32, Linkage::External);
    m.declare_global("perhaps", T::I32, Linkage::ExternWeak);
    let wide = m.int_type(200);
    m.initialize(m.declare_constant("wide", wide, Linkage::AvailableExternally), m.int(wide, i128::MIN));
    m.initialize(m.declare_constant("nan", T::F32, Linkage::External), m.float(T::F32, f64::NAN));
    let word = m.declare_constant("word", m.array_type(T::I8, 2), Linkage::Private);
    m.initialize(word, m.bytes(b"hi"));

    let nothing = declare(&m, "nothing", T::VOID, &[]);
    let mut f = m.define(declare(&m, "main", T::I32, &[]));
    let mut inner = m.define(nothing);
    inner.ret_void();
    assert!(inner.is_terminated() && !f.is_terminated());
    inner.finish().unwrap();
    f.call(nothing, &[]);
    let first = f.call(even, &[int(10)]);
    let entry = f.gep(table_type, table.address(), &[int(0), index(1)]);
    let callee = f.load(T::PTR, entry);
    let second = f.call_indirect(test, callee, &[int(10)]);

    let half = f.float_op(FloatOp::Div, m.float(T::F32, 5.0), m.float(T::F32, 2.0));
    let negated = f.fneg(half);
    let is_less = f.fcmp(FloatPredicate::Olt, negated, half);
    let least = f.select(is_less, negated, half);
    let least = f.cast(CastOp::FpExt, least, T::F64);

    let value = f.insert_value(m.zero(record), int(7), &[1, 1]);
    let value = f.insert_value(value, m.int(T::I8, 255), &[0]);
    let (slot, heap) = (f.alloca(record), f.call(malloc, &[m.size_of(record)]));
    f.store(value, slot);
    let value = f.load(record, slot);
    f.store(value, heap);
    let seven = f.extract_value(value, &[1, 1]);
    assert_eq!([f.type_of(seven), f.type_of(value)], [m.int_type(64), record]);
    let field = f.field_address(record, heap, 0);
    let [byte, letter] = [field, word.address()].map(|address| {
        let byte = f.load(T::I8, address);
        f.cast(CastOp::ZExt, byte, T::I32)
    });
    let (room, frozen) = (f.alloca_array(T::I8, seven), f.freeze(m.undef(T::I8)));
    f.store(frozen, room);
    let count = f.load(T::I64, counter.address());
    let count = f.call(abs, &[count, m.int(T::I1, false)]);

    let (never, done) = (f.create_block("never"), f.create_block(&"long".repeat(500)));
    f.create_block("unused");
    let is_null = f.icmp(IntPredicate::Eq, room, m.null());
    f.cond_br(is_null, never, done);
    f.switch_to(never);
    f.unreachable();
    f.switch_to(done);
    let format = m.c_string("format", "%lld %lld %.2f %lld %lld %d %d %lld\n").address();
    f.call(printf, &[format, first, second, least, seven, m.size_of(record), byte, letter, count]);
    f.ret(index(0));
    f.finish().unwrap();
    finish(m)
}

fn optimized(mut module: Module) -> Module {
    let mut options = Options::default();
    (options.whole_program, options.force, options.verify_each) = (true, true, true);
    module.optimize(&options).unwrap();
    module
}

fn for_linux() -> ModuleBuilder {
    let layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    ModuleBuilder::for_target(Some("x86_64-pc-linux-gnu"), Some(layout))
}

#[test]
fn a_built_module_runs_optimizes_and_checks() {
    for builder in [ModuleBuilder::new, for_linux] {
        let (before, after) = (everything(builder()), optimized(everything(builder())));
        let read = Module::parse(after.to_string()).unwrap();
        for module in [&before, &after, &read] {
            let run = Interpreter::default().run(module, &Entry::main());
            assert_eq!(String::from_utf8_lossy(&run.output), EVERYTHING_PRINTS, "{run}");
        }
        let verdict = Interpreter::default().check(&before, &after, &CheckOptions::default());
        assert!(matches!(verdict, Verdict::Agree(_)), "{verdict:?}");
    }
}

#[test]
fn a_built_module_is_optimized_as_its_text_is() {
    for builder in [ModuleBuilder::new, for_linux] {
        let built = everything(builder());
        let read = Module::parse(built.to_string()).unwrap();
        let lines = |module| {
            let text = optimized(module).to_string();
            text.lines().filter(|line| !line.is_empty()).map(String::from).collect::<Vec<_>>()
        };
        assert_eq!(lines(built), lines(read));
    }
}

#[test]
fn the_explanation_of_a_built_module_names_no_line() {
    for builder in [ModuleBuilder::new, for_linux] {
        let mut options = Options::default();
        (options.force, options.explain) = (true, true);
        let report = everything(builder()).optimize(&options).unwrap();
        let text = report.explain(Some("is even")).unwrap();
        assert!(text.contains("is even") && !text.contains("line 1"), "{text}");
    }
}

#[test]
fn the_target_is_printed_and_decides_what_folds() {
    let size_after_folding = |m: ModuleBuilder| {
        let mut f = start(&m);
        let size = f.int_op(IntOp::Add, m.size_of(Type::PTR), m.int(Type::I64, 1));
        f.ret(size);
        f.finish().unwrap();
        let mut module = finish(m);
        module.optimize(&Options::default()).unwrap();
        module.to_string()
    };
    assert_eq!(
        size_after_folding(ModuleBuilder::for_target(Some("i686-pc-linux-gnu"), Some("e-p:32:32"))),
        "target datalayout = \"e-p:32:32\"\ntarget triple = \"i686-pc-linux-gnu\"\n\n\
         define i64 @f(i64 %0) {\nentry:\n  ret i64 5\n}\n"
    );
    assert!(
        size_after_folding(ModuleBuilder::for_target(Some("x86_64-pc-linux-gnu"), None))
            .contains("ret i64 9")
    );
    assert!(size_after_folding(ModuleBuilder::new()).contains("getelementptr"));
}

#[test]
fn attributes_are_printed_once_and_reach_the_specializer() {
    let text = everything(ModuleBuilder::new()).to_string();
    assert!(text.contains("(i64 %0) noinline \"fnspec\"=\"never\" cold {"), "{text}");
    assert!(text.contains("declare noalias ptr @malloc(i64)") && text.contains("tail call"), "{text}");

    let clones = |attributes: &[Attribute]| {
        let m = ModuleBuilder::new();
        let unary = m.function_type(Type::I64, &[Type::I64]);
        let apply = declare(&m, "apply", Type::I64, &[Type::PTR, Type::I64]);
        attributes.iter().for_each(|&attribute| m.add_attribute(apply, attribute));
        let mut f = m.define(apply);
        let result = f.call_indirect(unary, f.param(0), &[f.param(1)]);
        f.ret(result);
        f.finish().unwrap();
        let mut f = start(&m);
        let result = f.call(apply, &[declare(&m, "labs", Type::I64, &[Type::I64]).address(), f.param(0)]);
        f.ret(result);
        f.finish().unwrap();
        let mut module = finish(m);
        module.optimize(&Options::default()).unwrap();
        module.to_string().matches("define internal").count()
    };
    assert_eq!([clones(&[Attribute::NoInline]), clones(&[Attribute::NeverSpecialize])], [1, 0]);
    assert_eq!(
        [clones(&[Attribute::MinSize]), clones(&[Attribute::MinSize, Attribute::AlwaysSpecialize])],
        [0, 1]
    );
}

#[test]
#[ignore = "needs llvm-as-22 and lli-22"]
fn llvm_reads_and_runs_what_is_built() {
    for builder in [ModuleBuilder::new, for_linux] {
        for module in [everything(builder()), optimized(everything(builder()))] {
            llvm("llvm-as-22", &["--disable-output"], &module);
            assert_eq!(llvm("lli-22", &[], &module), EVERYTHING_PRINTS);
        }
    }
}
