//! Each case is a line: an instruction, `=>`, and its result, `undefined` or `unknown`.

use itertools::{Itertools, iproduct};

use super::*;
use crate::Module;
use crate::ir::{Flags, GlobalId, Inst, Int, IntOp, IntPredicate, Op, Operator};
use crate::text::constant_text;

const X86: &str = r#"target datalayout = "e-i64:64-i128:128-f80:128""#;

fn fold(context: &Context, function: GlobalId, inst: &Inst) -> Folded {
    let mode = FloatMode::of(context, function);
    let operands = if inst.as_call().is_some() { inst.args() } else { &inst.operands };
    let operands = operands.iter().map(|operand| canonical::evaluate(context, operand.as_const().unwrap()));
    let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return Folded::Unknown };
    match inst.op {
        Op::Pure(operator) => operate(context, mode, operator, inst.flags, inst.ty, &operands),
        Op::Load(_) => load(context, &address_of(context, operands[0]).unwrap(), inst.ty),
        _ => {
            let callee = context.constants.kind(inst.operands[0].as_const().unwrap());
            let &ConstKind::Global(callee) = callee else { panic!("a case calls directly") };
            let name = Intrinsic::from_name(context.name_of(callee)).unwrap();
            intrinsic(context, mode, name, inst.flags, inst.ty, &operands)
        }
    }
}

#[track_caller]
fn check_under(prelude: &str, attributes: &str, cases: &str) {
    let cases = cases.trim().lines().map(|line| line.trim().split_once(" => ").unwrap()).collect_vec();
    let insts = cases.iter().map(|(inst, _)| inst).join("\n");
    let module =
        Module::parse(format!("{prelude}\ndefine void @cases() {attributes} {{\n{insts}\nret void\n}}"));
    let module = module.unwrap_or_else(|error| panic!("{error}"));
    let (context, (function, body)) = (&module.context, module.functions().last().unwrap());
    let mut wrong = Vec::new();
    for ((_, inst), (text, expected)) in body.insts().zip(cases) {
        let found = match fold(context, function, inst) {
            Folded::Value(value) => {
                let written = materialize(context, value, inst.ty);
                assert_eq!(context.constants.ty(written), inst.ty, "{text}");
                assert_eq!(canonical(context, written), Folded::Value(value), "{text}");
                constant_text(context, written)
            }
            Folded::Undefined => "undefined".into(),
            Folded::Unknown => "unknown".into(),
        };
        if found != expected {
            wrong.push(format!("{text} gives {found}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn check(prelude: &str, cases: &str) {
    check_under(prelude, "", cases);
}

#[test]
fn flags_give_poison_and_bad_division_is_left_alone() {
    check(
        "",
        "add i8 127, 1 => -128
        add nsw i8 127, 1 => undefined
        add nuw i8 127, 1 => -128
        mul nuw i64 -1, -1 => undefined
        mul nsw i64 -1, -1 => 1
        shl nsw i8 64, 1 => undefined
        shl i8 1, 8 => undefined
        ashr exact i8 -3, 1 => undefined
        ashr i128 -36893488147419103233, 64 => -3
        sdiv exact i8 -6, 3 => -2
        or disjoint i8 3, 1 => undefined
        icmp samesign ult i8 1, -1 => undefined
        icmp slt i1 true, false => true
        trunc nsw i32 128 to i8 => undefined
        zext nneg i8 -1 to i32 => undefined
        udiv i8 1, 0 => unknown
        udiv i8 1, poison => unknown
        srem i8 -128, -1 => unknown",
    );
}

#[test]
fn undef_is_never_given_one_of_its_values() {
    check(
        "",
        "and <2 x i8> <i8 undef, i8 3>, <i8 0, i8 1> => <i8 0, i8 1>
        and <2 x i8> <i8 undef, i8 3>, <i8 1, i8 1> => unknown
        add <2 x i8> <i8 poison, i8 3>, splat (i8 1) => <i8 poison, i8 4>
        zext i8 undef to i32 => unknown
        freeze { i8, i8 } { i8 1, i8 undef } => unknown
        freeze { i8, i8 } zeroinitializer => zeroinitializer
        select i1 false, i8 poison, i8 2 => 2
        insertvalue { i8, i8 } poison, i8 1, 1 => { i8 poison, i8 1 }
        insertvalue [100000000 x i8] poison, i8 1, 1 => unknown
        extractelement <2 x i8> <i8 1, i8 2>, i32 2 => undefined
        shufflevector <1 x i8> <i8 1>, <1 x i8> <i8 2>, <3 x i32> <i32 1, i32 undef, i32 0> => <i8 2, i8 undef, i8 1>",
    );
}

#[test]
fn floats_fold_only_to_a_certain_result() {
    check(
        "declare double @llvm.fmuladd.f64(double, double, double)
        declare double @llvm.minnum.f64(double, double)",
        "fptosi double -2.5 to i8 => -2
        fptoui double 256.0 to i8 => undefined
        fptoui double 0x4C70000000000000 to i201 => -1606938044258990275541962092341162602522202993782792835301376
        fdiv double 0.0, 0.0 => unknown
        fdiv nnan double 0.0, 0.0 => undefined
        fdiv arcp double 1.0, 3.0 => unknown
        fsub nsz double 1.0, 1.0 => unknown
        fcmp ult double 0x7FF8000000000000, 1.0 => true
        bitcast double -0.0 to i64 => -9223372036854775808
        bitcast x86_fp80 0xK3FFF0000000000000001 to i80 => unknown
        fadd ppc_fp128 zeroinitializer, zeroinitializer => unknown
        call double @llvm.fmuladd.f64(double 0.1, double 10.0, double -1.0) => unknown
        call double @llvm.minnum.f64(double 0.0, double -0.0) => unknown",
    );
}

#[test]
fn the_function_decides_which_floats_are_certain() {
    let denormal = "fcmp oeq double 0x0000000000000001, 0.0";
    check_under("", "strictfp", "fcmp oeq double 1.0, 1.0 => unknown");
    for ieee in ["", r#""denormal-fp-math"="ieee,ieee""#, r#""denormal-fp-math-f32"="preserve-sign""#] {
        check_under("", ieee, &format!("{denormal} => false"));
    }
    for flush in [r#""denormal-fp-math"="ieee,dynamic""#, "denormal_fpenv(preservesign)"] {
        let cases = format!(
            "{denormal} => unknown
            fmul double 0x0010000000000000, 0.5 => unknown
            fcmp oeq double 1.0, 1.0 => true"
        );
        check_under("", flush, &cases);
    }
}

#[test]
fn intrinsics_fold_unless_ill_typed() {
    check(
        "declare i8 @llvm.fshl.i8(i8, i8, i8)
        declare i80 @llvm.bswap.i80(i80)
        declare i8 @llvm.ctlz.i8(i8, i1)
        declare i8 @llvm.ssub.sat.i8(i8, i8)
        declare { i8, i1 } @llvm.smul.with.overflow.i8(i8, i8)
        declare i8 @llvm.smax.i8(i8, i64)
        declare i64 @llvm.ctpop.i8(i8)",
        "call i8 @llvm.fshl.i8(i8 1, i8 -128, i8 9) => 3
        call i80 @llvm.bswap.i80(i80 1) => 4722366482869645213696
        call i8 @llvm.ctlz.i8(i8 0, i1 false) => 8
        call i8 @llvm.ctlz.i8(i8 0, i1 true) => undefined
        call i8 @llvm.ssub.sat.i8(i8 0, i8 -128) => 127
        call { i8, i1 } @llvm.smul.with.overflow.i8(i8 16, i8 8) => { i8 -128, i1 true }
        call i8 @llvm.smax.i8(i8 1, i64 2) => unknown
        call i64 @llvm.ctpop.i8(i8 1) => unknown",
    );
    assert_eq!(Intrinsic::from_name(b"llvm.smul.fix.i32"), None);
}

#[test]
fn pointers_compare_only_when_certain() {
    let globals = "@a = internal global [2 x i32] zeroinitializer
        @b = global i32 0
        @empty = global {} zeroinitializer
        @merged = unnamed_addr constant i32 0
        @weak = weak global i32 0
        @absent = extern_weak global i32
        @far = addrspace(1) global i32 0
        @alias = internal alias i32, getelementptr (i32, ptr @a, i32 1)
        @loose = weak alias i32, ptr @b";
    let cases = "icmp eq ptr @a, @b => false
        icmp ult ptr @a, @b => unknown
        icmp eq ptr getelementptr (i32, ptr @a, i32 2), @b => unknown
        icmp eq ptr @alias, getelementptr ([2 x i32], ptr @a, i64 0, i64 1) => true
        icmp ugt ptr @alias, @a => true
        icmp sgt ptr @alias, @a => unknown
        icmp eq ptr @loose, @b => unknown
        icmp eq ptr @empty, @b => unknown
        icmp eq ptr @merged, @b => unknown
        icmp eq ptr @weak, @b => unknown
        icmp eq ptr @weak, null => false
        icmp eq ptr @absent, null => unknown
        icmp eq ptr addrspace(1) @far, null => unknown
        icmp eq ptr @b, inttoptr (i64 4096 to ptr) => unknown
        icmp ne i64 ptrtoint (ptr @b to i64), 0 => true
        inttoptr i64 ptrtoint (ptr @b to i64) to ptr => @b
        ptrtoint ptr @b to i32 => unknown
        ptrtoint ptr inttoptr (i32 42 to ptr) to i64 => 42";
    check(globals, cases);
    check(&format!("{X86}\n{globals}"), cases);
}

#[test]
fn some_constants_stay_in_their_function() {
    check(
        "$group = comdat any
        @mine = thread_local global i32 0
        @nickname = alias i32, ptr @mine
        @grouped = internal global i32 0, comdat($group)
        @chosen = ifunc void (), ptr @resolve
        define ptr @resolve() { ret ptr null }",
        "freeze ptr @mine => unknown
        freeze ptr @nickname => unknown
        freeze { ptr } { ptr @grouped } => unknown
        freeze ptr @chosen => unknown
        freeze <vscale x 2 x i8> zeroinitializer => unknown",
    );
}

#[test]
fn sizes_and_byte_order_need_a_layout() {
    let size = |ty| format!("ptrtoint ptr getelementptr ({ty}, ptr null, i32 1) to i64");
    for (prelude, ty, expected) in [
        ("", "{ i32, i64 }", "unknown"),
        (r#"target triple = "x86_64-unknown-linux-gnux32""#, "ptr", "unknown"),
        (r#"target triple = "arm64-apple-macosx14""#, "{ i32, i64 }", "16"),
        (r#"target datalayout = "e""#, "{ i32, i64 }", "12"),
        (r#"target datalayout = "e-i64:64""#, "{ i8, i128 }", "unknown"),
        (r#"target datalayout = "e-p:32:32-a0:32:64-s0:64:64""#, "[3 x { i8 }]", "12"),
        (X86, "{ i8, i128 }", "32"),
        (X86, "<{ i8, x86_fp80, <3 x i32> }>", "33"),
        (X86, "[4294967296 x [4294967296 x i8]]", "unknown"),
    ] {
        check(prelude, &format!("{} => {expected}", size(ty)));
    }
    for (prelude, expected) in [("", "unknown"), (X86, "513"), (r#"target datalayout = "E""#, "258")] {
        check(prelude, &format!("bitcast <2 x i8> <i8 1, i8 2> to i16 => {expected}"));
    }
}

#[test]
fn deep_and_recursive_structs_do_not_overflow_the_stack() {
    let chain = (0..20_000).map(|level| format!("%s{level} = type {{ %s{}, i8 }}", level + 1)).join("\n");
    for (last, expected) in [("{ i8 }", "20001"), ("{ [1 x %s0] }", "unknown")] {
        let cases = format!(
            "ptrtoint ptr getelementptr (%s0, ptr null, i32 1) to i64 => {expected}
            freeze %s0 zeroinitializer => unknown"
        );
        check(&format!("{X86}\n{chain}\n%s20000 = type {last}"), &cases);
    }
}

#[test]
fn loads_read_bytes_but_not_padding() {
    let globals = r#"@s = constant { i8, i32, ptr, i1, i8 } { i8 1, i32 258, ptr @text, i1 true, i8 undef }
        @text = constant [4 x i8] c"\01\02\03\04"
        @huge = constant [1000000000000 x { i8, i64 }] zeroinitializer"#;
    check(
        &format!("{X86}\n{globals}"),
        "load i16, ptr @text => 513
        load <2 x i16>, ptr @text => <i16 513, i16 1027>
        load i32, ptr getelementptr (i8, ptr @text, i64 1) => unknown
        load i8, ptr getelementptr (i8, ptr @text, i64 -1) => unknown
        load i1, ptr @text => unknown
        load i16, ptr @s => unknown
        load { i8, i32 }, ptr @s => { i8 1, i32 258 }
        load i8, ptr getelementptr (i8, ptr @s, i64 5) => 1
        load i64, ptr getelementptr (i8, ptr @s, i64 8) => ptrtoint (ptr @text to i64)
        load i32, ptr getelementptr (i8, ptr @s, i64 8) => unknown
        load i1, ptr getelementptr (i8, ptr @s, i64 16) => true
        load i8, ptr getelementptr (i8, ptr @s, i64 16) => unknown
        load i8, ptr getelementptr (i8, ptr @s, i64 17) => undefined
        load ptr, ptr getelementptr (i8, ptr @huge, i64 1600000008) => null
        load i8, ptr getelementptr (i8, ptr @huge, i64 1600000001) => unknown",
    );
    check(&format!("target datalayout = \"E\"\n{globals}"), "load i16, ptr @text => 258");
}

#[test]
fn with_no_layout_an_offset_is_a_path() {
    check(
        "%row = type { i32, [2 x i64] }
        @t = constant [2 x %row] [%row zeroinitializer, %row { i32 5, [2 x i64] [i64 6, i64 7] }]",
        "load i32, %row* getelementptr (%row, %row* bitcast ([2 x %row]* @t to %row*), i32 1) => 5
        load i64, i64* getelementptr ([2 x %row], [2 x %row]* @t, i32 0, i32 1, i32 1, i32 1) => 7
        load i64, i64* bitcast ([2 x %row]* @t to i64*) => unknown
        getelementptr i8, i8* bitcast ([2 x %row]* @t to i8*), i32 4 => unknown
        getelementptr i32, i32* bitcast ([2 x %row]* @t to i32*), i32 1 => unknown
        getelementptr [2 x %row], [2 x %row]* @t, i32 0, i32 0, i32 1, i32 3 => unknown
        getelementptr [2 x %row], [2 x %row]* @t, i32 0, i32 0 => bitcast ([2 x %row]* @t to %row*)
        getelementptr [2 x %row], [2 x %row]* @t, i8 0, i8 1 => getelementptr ([2 x %row], [2 x %row]* @t, i64 0, i64 1)",
    );
}

#[test]
fn absorbing_agrees_with_operating() {
    use {IntOp::*, IntPredicate::*};
    let context = &Context::default();
    let arithmetic =
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor].map(Operator::Int);
    let comparisons = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].map(Operator::ICmp);
    let mut absorbed = 0;
    for (operator, width, position, a, b) in
        iproduct!(itertools::chain(arithmetic, comparisons), 1..4, 0..2, 0..8, 0..8)
    {
        let operands = [a, b].map(|bits| context.int(Int::from_u64(width, bits)));
        let Some(value) = absorb(context, operator, position, operands[position]) else { continue };
        let ty = context.constants.ty(value);
        let folded = operate(context, FloatMode::default(), operator, Flags::empty(), ty, &operands);
        assert!(
            [Folded::Value(value), Folded::Undefined].contains(&folded),
            "{operator:?} i{width} {a}, {b}"
        );
        absorbed += 1;
    }
    assert!(absorbed > 0);
}
