//! What the builder has for small languages: tags, tail calls, locations, promises, and modules that came as text.

use std::process::Command;

use fnspec::build::{BuildErrorKind, ModuleBuilder, Promise, Type};
use fnspec::{CastOp, IntOp, IntPredicate, Linkage, Module, Options};

use crate::{definition, parse, result_of};

#[test]
fn it_extends_a_parsed_module_and_calls_as_that_declares() {
    let runtime = "define fastcc zeroext i8 @next(i8 signext %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n@seed = global i8 41\ndeclare i8 @program()\n";
    let m = ModuleBuilder::extend(parse(runtime));
    assert!(m.function("seed").is_none() && m.global("next").is_none());
    let program = m.function("program").unwrap();
    assert_eq!(m.type_of_function(program), m.function_type(Type::I8, &[]));
    let mut f = m.define(program);
    let seed = f.load(Type::I8, m.global("seed").unwrap().address());
    let result = f.call(m.function("next").unwrap(), &[seed]);
    f.ret(result);
    f.finish().unwrap();
    assert_ne!(m.string("a"), m.string("a"));
    let module = m.finish().unwrap();
    assert!(module.to_string().contains("call fastcc zeroext i8 @next(i8 signext"));
    assert_eq!(result_of(&module, "program"), 42);

    let typed = ModuleBuilder::extend(parse("declare void @f(i8*)")).finish();
    assert_eq!(typed.unwrap_err().kind(), BuildErrorKind::InvalidModule);
    let m = ModuleBuilder::extend(parse(runtime));
    drop(m.define(m.function("program").unwrap()));
    assert_eq!(m.finish().unwrap_err().kind(), BuildErrorKind::NeverDefined);
}

#[test]
fn a_tagged_address_can_be_an_initializer() {
    let m = ModuleBuilder::new();
    let pair = m.array_type(Type::I64, 2);
    let object = m.declare_constant("object", pair, Linkage::Internal);
    m.initialize(object, m.aggregate(pair, &[1, 7].map(|it| m.int(Type::I64, it))));
    m.set_alignment(object, 8);
    let root = m.declare_global("root", Type::I64, Linkage::Internal);
    m.initialize(
        root,
        m.const_offset(m.const_cast(CastOp::PtrToInt, m.const_offset(object.address(), 8), Type::I64), 3),
    );
    let mut f = m.define(m.declare_function("second", m.function_type(Type::I64, &[]), Linkage::External));
    let word = f.load(Type::I64, root.address());
    let bare = f.int_op(IntOp::Sub, word, m.int(Type::I64, 3));
    let address = f.cast(CastOp::IntToPtr, bare, Type::PTR);
    let value = f.load(Type::I64, address);
    f.ret(value);
    f.finish().unwrap();
    assert_eq!(result_of(&m.finish().unwrap(), "second"), 7);

    let m = ModuleBuilder::new();
    m.const_cast(CastOp::ZExt, m.int(Type::I8, 1), Type::I64);
    assert_eq!(m.finish().unwrap_err().kind(), BuildErrorKind::InvalidConstant);
}

/// `count_down(f, n)` calls `f`, and then itself as a tail call. `main` passes it `abs`.
fn located() -> Module {
    let m = ModuleBuilder::new();
    let unary = m.function_type(Type::I32, &[Type::I32]);
    let count_down = m.declare_function(
        "count_down",
        m.function_type(Type::I32, &[Type::PTR, Type::I32]),
        Linkage::External,
    );
    let mut f = m.define(count_down);
    f.name_param(1, "left");
    f.name_param(0, "visit");
    let visited = f.call_indirect(unary, f.param(0), &[f.param(1)]);
    f.set_location("a \"b\".ml", 3, 1);
    let [again, done] = ["again", "done"].map(|it| f.create_block(it));
    let is_done = f.icmp(IntPredicate::Eq, visited, m.int(Type::I32, 0));
    f.cond_br(is_done, done, again);
    f.switch_to(done);
    f.ret(visited);
    f.switch_to(again);
    f.set_location("included.ml", 9, 2);
    let less = f.int_op(IntOp::Sub, f.param(1), m.int(Type::I32, 1));
    let call = f.call(count_down, &[f.param(0), less]);
    f.ret_tail(call);
    f.finish().unwrap();

    let mut f = m.define(m.declare_function("main", unary, Linkage::External));
    f.set_location("main.ml", 20, 5);
    let result =
        f.call(count_down, &[m.declare_function("abs", unary, Linkage::External).address(), f.param(0)]);
    f.ret(result);
    f.finish().unwrap();
    m.finish().unwrap()
}

#[test]
fn explain_shows_locations_and_the_names_of_parameters() {
    let (mut module, mut options) = (located(), Options::default());
    assert!(module.to_string().contains("musttail call"));
    options.explain = true;
    let explained = module.optimize(&options).unwrap().explain(Some("count_down")).unwrap();
    for part in ["count_down at a \"b\".ml:3", "%visit = @abs", "main at main.ml:20:5", "included.ml:9:2"] {
        assert!(explained.contains(part), "{part}:\n{explained}");
    }
}

#[test]
#[ignore = "needs llvm-as-22"]
fn llvm_accepts_the_debug_information() {
    let (mut module, file) = (located(), tempfile::NamedTempFile::new().unwrap());
    for _ in 0..2 {
        std::fs::write(&file, module.to_string()).unwrap();
        let output = Command::new("llvm-as-22").arg("--disable-output").arg(file.path()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}\n{module}");
        module.optimize(&Options::default()).unwrap();
    }
}

#[test]
fn a_tail_call_of_another_type_is_refused() {
    let m = ModuleBuilder::new();
    let other = m.declare_function("other", m.function_type(Type::VOID, &[Type::I32]), Linkage::External);
    let mut f = m.define(m.declare_function("f", m.function_type(Type::VOID, &[]), Linkage::External));
    let call = f.call(other, &[m.int(Type::I32, 1)]);
    f.ret_tail(call);
    assert_eq!(f.finish().unwrap_err().kind(), BuildErrorKind::InvalidOperand);
}

/// A closure that the runtime has seen is called. Gives whether the call has become direct.
fn becomes_direct(is_final: bool, is_lent: bool) -> bool {
    let m = ModuleBuilder::new();
    let declare = |name, result, params: &[Type]| {
        m.declare_function(name, m.function_type(result, params), Linkage::External)
    };
    let (allocate, show, code) = (
        declare("allocate", Type::PTR, &[Type::I64]),
        declare("show", Type::VOID, &[Type::PTR]),
        declare("code", Type::VOID, &[]),
    );
    m.promise(Promise::Allocates(allocate));
    if is_lent {
        [Promise::NotKept(show, 0), Promise::NotWritten(show, 0)].into_iter().for_each(|it| m.promise(it));
    }
    let mut f = m.define(declare("main", Type::VOID, &[]));
    let closure = f.call(allocate, &[m.int(Type::I64, 16)]);
    if is_final {
        f.store_once(code.address(), closure)
    } else {
        f.store(code.address(), closure)
    }
    f.call(show, &[closure]);
    let target = f.load(Type::PTR, closure);
    f.call_indirect(m.type_of_function(code), target, &[]);
    f.ret_void();
    f.finish().unwrap();
    let mut module = parse(&m.finish().unwrap().to_string());
    module.optimize(&Options::default()).unwrap();
    let main = definition(&module, "main");
    main.contains("call void @code()") && !main.contains("call void %")
}

#[test]
fn each_promise_keeps_a_field_known_that_is_lost_without_it() {
    assert_eq!(
        [becomes_direct(false, false), becomes_direct(true, false), becomes_direct(false, true)],
        [false, true, true]
    );
}

/// LLVM rejects a module that has a flag twice.
#[test]
fn locations_in_an_extended_module_share_its_version_of_debug_information() {
    let extend = |version: u32| {
        let module = ModuleBuilder::extend(parse(&format!(
            "declare void @f()\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 {version}}}\n"
        )));
        let mut body = module.define(module.function("f").unwrap());
        body.set_location("f.ml", 1, 1);
        body.ret_void();
        body.finish()?;
        module.finish()
    };
    assert_eq!(extend(3).unwrap().to_string().matches("Debug Info Version").count(), 1);
    assert!(extend(2).unwrap_err().to_string().contains("another version"));
}
