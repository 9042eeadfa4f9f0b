//! Each misuse is an error that names the rule, the function and the call.

use fnspec::build::BuildErrorKind::{self, *};
use fnspec::build::{Attribute, BuildError, FunctionBuilder, ModuleBuilder, Type};
use fnspec::{CastOp, FloatOp, IntOp, IntPredicate, Linkage};

use crate::{declare, start};

#[track_caller]
fn expect(error: &BuildError, kind: BuildErrorKind, text: &str) {
    assert!(error.kind() == kind && error.message().contains(text), "{error:?}");
    assert_eq!(error.location().file(), file!(), "{error}");
}

#[track_caller]
fn in_module<T>(kind: BuildErrorKind, text: &str, misuse: impl FnOnce(&ModuleBuilder) -> T) -> BuildError {
    let m = ModuleBuilder::new();
    misuse(&m);
    let error = m.finish().expect_err("the misuse is found");
    expect(&error, kind, text);
    error
}

#[track_caller]
fn in_function<T>(
    kind: BuildErrorKind,
    text: &str,
    misuse: impl FnOnce(&ModuleBuilder, &mut FunctionBuilder) -> T,
) -> BuildError {
    let m = ModuleBuilder::new();
    let mut f = start(&m);
    misuse(&m, &mut f);
    let error = f.finish().expect_err("the misuse is found");
    expect(&error, kind, text);
    assert_eq!(error.function(), Some("f"));
    assert_eq!(m.finish().unwrap_err(), error);
    error
}

#[test]
fn handles_of_another_function() {
    let other = ModuleBuilder::new();
    let mut g = start(&other);
    let (param, block, variable) = (g.param(0), g.create_block("b"), g.declare_var("v", Type::I64));
    let result = g.alloca(Type::I64);
    in_function(OtherFunction, "this value", |_, f| f.ret(param));
    in_function(OtherFunction, "this value", |_, f| f.load(Type::I64, result));
    in_function(OtherFunction, "this value", |_, f| f.mark_tail(result));
    in_function(OtherFunction, "this value", |_, f| f.type_of(result));
    in_function(OtherFunction, "this block", |_, f| f.br(block));
    in_function(OtherFunction, "this block", |_, f| f.switch_to(block));
    in_function(OtherFunction, "this variable", |_, f| f.use_var(variable));
    in_function(OtherFunction, "this variable", |_, f| f.def_var(variable, f.param(0)));
    in_function(OtherFunction, "this value", |m, f| {
        f.ret(m.define(declare(m, "g", Type::I64, &[Type::I64])).param(0))
    });
}

#[test]
fn handles_of_another_module() {
    let other = ModuleBuilder::new();
    let (ty, constant) = (other.int_type(7), other.int(Type::I64, 5));
    let (function, global) = (declare(&other, "g", Type::VOID, &[]), other.c_string("s", ""));
    in_module(OtherModule, "this type", |m| m.zero(ty));
    in_module(OtherModule, "this type", |m| m.struct_type(&[ty]));
    in_module(OtherModule, "this function", |m| m.define(function).finish());
    in_module(OtherModule, "this function", |m| m.add_attribute(function, Attribute::Cold));
    in_module(OtherModule, "this global", |m| m.initialize(global, m.null()));
    in_module(OtherModule, "this constant", |m| m.aggregate(m.array_type(Type::I64, 1), &[constant]));
    in_function(OtherModule, "this constant", |_, f| f.ret(constant));
    in_function(OtherModule, "this constant", |_, f| f.load(Type::I8, global.address()));
    in_function(OtherModule, "this function", |_, f| f.call(function, &[]));
    in_function(OtherModule, "this type", |_, f| f.alloca(ty));
}

#[test]
fn names() {
    in_module(InvalidName, "empty", |m| declare(m, "", Type::VOID, &[]));
    in_module(InvalidName, "NUL", |m| m.declare_global("a\0b", Type::I8, Linkage::External));
    in_module(InvalidName, "intrinsics", |m| m.define(declare(m, "llvm.trap", Type::VOID, &[])).finish());
    in_module(DuplicateName, "`@x`", |m| (m.c_string("x", ""), declare(m, "x", Type::VOID, &[])));
    in_function(InvalidName, "a block", |_, f| f.create_block(""));
    in_function(InvalidName, "a variable", |_, f| f.declare_var("\0", Type::I8));
}

#[test]
fn targets() {
    for (triple, layout, text) in [
        (Some("x\"\ndefine"), None, "character"),
        (None, Some("e-zzz"), "`zzz`"),
        (None, Some("e-A5"), "address space"),
    ] {
        expect(&ModuleBuilder::for_target(triple, layout).finish().unwrap_err(), InvalidTarget, text);
    }
}

#[test]
fn types() {
    in_module(InvalidType, "not 0", |m| m.int_type(0));
    in_module(InvalidType, "not 8388609", |m| m.int_type((1 << 23) + 1));
    in_module(InvalidType, "an element", |m| m.array_type(Type::VOID, 1));
    in_module(InvalidType, "a field", |m| m.struct_type(&[m.function_type(Type::VOID, &[])]));
    in_module(InvalidType, "a parameter", |m| m.function_type(Type::VOID, &[Type::VOID]));
    in_module(InvalidType, "a result", |m| m.function_type(m.function_type(Type::VOID, &[]), &[]));
    in_module(InvalidType, "a function type", |m| m.declare_function("f", Type::I8, Linkage::External));
    in_module(InvalidType, "a global", |m| m.declare_global("g", Type::VOID, Linkage::External));
    in_module(InvalidType, "deep", |m| (0..100_000).fold(Type::I8, |ty, _| m.array_type(ty, 1)));
    in_module(InvalidType, "parts", |m| (0..100).fold(Type::I8, |ty, _| m.struct_type(&[ty, ty])));
    in_function(InvalidType, "a variable", |_, f| f.declare_var("v", Type::VOID));
    in_function(InvalidType, "a function type", |m, f| f.call_indirect(Type::I8, m.null(), &[]));
    in_function(InvalidType, "not a struct", |m, f| f.field_address(Type::I8, m.null(), 0));
}

#[test]
fn constants() {
    in_module(InvalidConstant, "256 does not fit in `i8`", |m| m.int(Type::I8, 256));
    in_module(InvalidConstant, "-129 does not fit", |m| (m.int(Type::I8, -128), m.int(Type::I8, -129)));
    in_module(InvalidType, "`double`", |m| m.int(Type::F64, 1));
    in_module(InvalidType, "`i64`", |m| m.float(Type::I64, 1.0));
    in_module(InvalidType, "`void`", |m| m.undef(Type::VOID));
    in_module(InvalidConstant, "0 members", |m| m.aggregate(m.array_type(Type::PTR, 1), &[]));
    in_module(InvalidConstant, "member 0", |m| m.aggregate(m.struct_type(&[Type::I8]), &[m.null()]));
    in_module(InvalidConstant, "not a parameter", |m| {
        m.aggregate(m.struct_type(&[Type::I64]), &[start(m).param(0)])
    });
    in_module(InvalidConstant, "its initializer is `ptr`", |m| {
        m.initialize(m.declare_global("g", Type::I8, Linkage::External), m.null())
    });
}

#[test]
fn definitions_and_linkage() {
    let twice = in_module(DefinedTwice, "already defined", |m| {
        let g = declare(m, "g", Type::VOID, &[]);
        let _both = (m.define(g), m.define(g));
    });
    assert_eq!(twice.function(), Some("g"));
    in_module(DefinedTwice, "`@s`", |m| m.initialize(m.c_string("s", ""), m.bytes(b"x")));
    let absent = in_module(NeverDefined, "`internal`", |m| {
        m.declare_function("g", m.function_type(Type::VOID, &[]), Linkage::Internal)
    });
    assert_eq!(absent.function(), Some("g"));
    in_module(NeverDefined, "`private`", |m| m.declare_constant("g", Type::I8, Linkage::Private));
    in_module(NeverDefined, "without `finish`", |m| drop(m.define(declare(m, "g", Type::VOID, &[]))));
    for (linkage, value, text) in [
        (Linkage::ExternWeak, 0, "cannot have `extern_weak`"),
        (Linkage::Appending, 0, "must be an array"),
        (Linkage::Common, 1, "must be `zero`"),
    ] {
        let m = ModuleBuilder::new();
        m.initialize(m.declare_global("g", Type::I8, linkage), m.int(Type::I8, value));
        expect(&m.finish().unwrap_err(), InvalidLinkage, text);
    }
}

#[test]
fn attributes() {
    use Attribute::*;
    for (attributes, text) in [
        (&[NoAliasResult][..], "needs a pointer"),
        (&[NoInline, AlwaysInline], "contradicts `noinline`"),
        (&[AlwaysSpecialize, NeverSpecialize], "contradicts"),
    ] {
        in_module(InvalidAttribute, text, |m| {
            let g = declare(m, "g", Type::I8, &[]);
            attributes.iter().for_each(|&attribute| m.add_attribute(g, attribute));
        });
    }
}

#[test]
fn operands() {
    let wrong =
        |text, misuse: fn(&ModuleBuilder, &mut FunctionBuilder)| in_function(InvalidOperand, text, misuse);
    wrong("`i64` and `i8`", |m, f| _ = f.int_op(IntOp::Add, f.param(0), m.int(Type::I8, 1)));
    wrong("`fadd` needs", |_, f| _ = f.float_op(FloatOp::Add, f.param(0), f.param(0)));
    wrong("`icmp` compares", |m, f| _ = f.icmp(IntPredicate::Eq, m.zero(Type::F32), m.zero(Type::F32)));
    wrong("must be wider", |_, f| _ = f.cast(CastOp::ZExt, f.param(0), Type::I8));
    wrong("gives `i64`", |m, f| _ = f.cast(CastOp::PtrToAddr, m.null(), Type::I8));
    wrong("the condition", |_, f| _ = f.select(f.param(0), f.param(0), f.param(0)));
    wrong("must be a pointer", |_, f| _ = f.load(Type::I8, f.param(0)));
    wrong("no size", |m, f| _ = f.load(Type::VOID, m.null()));
    wrong("no size", |_, f| _ = f.alloca(Type::VOID));
    wrong("the count", |m, f| _ = f.alloca_array(Type::I8, m.null()));
    wrong("the address of a `store`", |m, f| f.store(m.null(), f.param(0)));
    wrong("too many indices", |m, f| _ = f.gep(Type::I8, m.null(), &[f.param(0), f.param(0)]));
    wrong("out of range", |m, f| _ = f.field_address(m.struct_type(&[Type::I8]), m.null(), u32::MAX));
    wrong("out of range", |m, f| _ = f.extract_value(m.bytes(b"ab"), &[2]));
    wrong("no members", |_, f| _ = f.extract_value(f.param(0), &[0]));
    wrong("an index is missing", |m, f| _ = f.extract_value(m.bytes(b"ab"), &[]));
    wrong("cannot insert", |m, f| _ = f.insert_value(m.bytes(b"ab"), f.param(0), &[0]));
    wrong("no parameter 1", |_, f| _ = f.param(1));
    wrong("only a call", |_, f| f.mark_tail(f.param(0)));
    wrong("this returns `void`", |_, f| f.ret_void());
    wrong("argument 1", |m, f| _ = f.call(declare(m, "g", Type::VOID, &[Type::PTR]), &[f.param(0)]));
    wrong("has no address", |m, f| f.store(declare(m, "llvm.trap", Type::VOID, &[]).address(), m.null()));
    wrong("returns `void` cannot", |m, f| {
        let nothing = f.call(declare(m, "g", Type::VOID, &[]), &[]);
        f.ret(nothing);
    });
    wrong("the variable `v` has type `i8`", |_, f| {
        let v = f.declare_var("v", Type::I8);
        f.def_var(v, f.param(0));
    });
    wrong("must be `i1`", |_, f| {
        let next = f.create_block("next");
        f.cond_br(f.param(0), next, next);
    });
    wrong("two cases", |m, f| {
        let next = f.create_block("next");
        f.switch(f.param(0), next, &[(m.zero(Type::I64), next); 2]);
    });
}

#[test]
fn argument_counts() {
    in_function(ArgumentCount, "takes 0 arguments, not 1", |m, f| {
        f.call(declare(m, "g", Type::VOID, &[]), &[f.param(0)])
    });
    in_function(ArgumentCount, "at least 1 argument, not 0", |m, f| {
        f.call_indirect(m.variadic_function_type(Type::VOID, &[Type::PTR]), m.null(), &[])
    });
}

#[test]
fn blocks() {
    in_function(Unterminated, "`%entry`", |_, _| ());
    in_function(Unterminated, "`%next`", |_, f| {
        let next = f.create_block("next");
        f.br(next);
    });
    in_function(AfterTerminator, "`%entry`", |_, f| (f.unreachable(), f.alloca(Type::I8)));
    in_function(AfterTerminator, "`%entry`", |_, f| (f.unreachable(), f.unreachable()));
    in_function(BranchToEntry, "entry", |_, f| f.br(f.current_block()));
}

#[test]
fn a_value_that_does_not_dominate_its_use() {
    // An assignment that nothing reads is a use too, and so is the result of a read.
    for way in 0..3 {
        in_function(NotDominated, "defined in `%then`", |m, f| {
            let (then, join, v) =
                (f.create_block("then"), f.create_block("join"), f.declare_var("v", Type::I64));
            f.def_var(v, f.param(0));
            f.cond_br(m.int(Type::I1, true), then, join);
            f.switch_to(then);
            let value = if way == 0 { f.use_var(v) } else { f.freeze(f.param(0)) };
            f.br(join);
            f.switch_to(join);
            if way == 1 {
                f.def_var(v, value);
            }
            f.ret(if way == 1 { f.param(0) } else { value });
        });
    }
}

#[test]
fn a_variable_that_some_path_leaves_undefined() {
    let mut line = 0;
    let error = in_function(UndefinedVariable, "`total`", |m, f| {
        let (then, join) = (f.create_block("then"), f.create_block("join"));
        let total = f.declare_var("total", Type::I64);
        f.cond_br(m.int(Type::I1, true), then, join);
        f.switch_to(then);
        f.def_var(total, f.param(0));
        f.br(join);
        f.switch_to(join);
        line = line!() + 1;
        let value = f.use_var(total);
        f.ret(value);
    });
    let column = error.location().column();
    assert_eq!(
        error.to_string(),
        format!(
            "{}:{line}:{column}: in `@f`: the variable `total` is not defined on every path to this use",
            file!()
        )
    );
}

#[test]
fn the_first_misuse_is_kept_and_later_calls_are_harmless() {
    in_function(InvalidOperand, "no parameter 9", |m, f| {
        let bad = f.param(9);
        let (block, variable) = (f.create_block("b"), f.declare_var("v", m.int_type(0)));
        f.switch_to(block);
        f.def_var(variable, bad);
        let g = declare(m, "g", Type::VOID, &[]);
        f.call(g, &[bad]);
        assert!(!f.is_terminated() && m.define(g).finish().is_err());
    });
}
