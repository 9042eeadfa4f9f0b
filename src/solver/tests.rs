//! The laws that make solving end, and end at the same facts in any order.
//!
//! Each is tried on every combination of a pool of facts, which is built from boundary values.

use itertools::{Itertools, iproduct};

use super::lattice::{Members, tracked_members};
use super::{Evaluator, Fact, Lattice};
use crate::analysis::References;
use crate::fold::FloatMode;
use crate::ir::{Const, Module, Op, Type, Value};

const PRELUDE: &str = r#"
target datalayout = "e-i64:64"
%pair = type { i8, i1 }
%nest = type { %pair, [1 x i1] }
%big = type [25 x i8]
@table = constant { i8, i1, ptr } { i8 7, i1 undef, ptr @text }
@text = constant [25 x i8] c"abcdefghijklmnopqrstuvwxy"
@written = global i8 1
@absent = extern_weak global i8
declare void @pool(...)
declare i8 @llvm.smax.i8(i8, i8)
declare i8 @llvm.abs.i8(i8, i1)
declare i8 @llvm.fshl.i8(i8, i8, i8)
declare i8 @llvm.expect.i8(i8, i8)
declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)
declare double @llvm.copysign.f64(double, double)
declare double @llvm.sqrt.f64(double)
define void @constants() {
  call void (...) @pool(
    i1 true, i1 false,
    i8 0, i8 1, i8 -1, i8 8, i8 127, i8 -128, i8 ptrtoint (ptr @written to i8),
    i64 0, i64 1, i64 -1, i64 ptrtoint (ptr @written to i64),
    double 0.0, double -0.0, double 1.0, double 0x7FF0000000000000, double 0x7FF8000000000000,
    ptr null, ptr @table, ptr @text, ptr @written, ptr @absent, ptr getelementptr (i8, ptr @table, i64 1),
    <2 x i1> <i1 true, i1 false>, <2 x i1> <i1 poison, i1 true>,
    <2 x i8> zeroinitializer, <2 x i8> <i8 -1, i8 0>, <2 x i8> <i8 0, i8 undef>, <2 x i8> <i8 poison, i8 1>,
    <2 x i8> <i8 9, i8 ptrtoint (ptr @written to i8)>,
    %big zeroinitializer, %big c"abcdefghijklmnopqrstuvwxy")
  ret void
}"#;

const PARAMS: &str =
    "i1 %c, i8 %a, i64 %n, double %x, ptr %p, <2 x i1> %cs, <2 x i8> %v, %pair %pair, %nest %nest, %big %big";

/// A module whose last function holds `instructions`, one a line.
fn with_evaluator(instructions: &str, test: impl FnOnce(Evaluator<'_>, &Module)) {
    let module =
        Module::parse(format!("{PRELUDE}\ndefine void @cases({PARAMS}) {{\n{instructions}\nret void\n}}"));
    let module = module.unwrap_or_else(|error| panic!("{error}"));
    let (references, lattice) = (References::new(&module), Lattice::default());
    test(Evaluator { context: &module.context, references: &references, lattice: &lattice }, &module);
}

/// Facts of every kind about a value of type `ty`, from at most `most` constants of each scalar type.
fn facts_about(evaluator: Evaluator<'_>, module: &Module, ty: Type, most: usize) -> Vec<Fact> {
    let Evaluator { context, lattice, .. } = evaluator;
    if let Some(count) = tracked_members(context, ty) {
        let types = (0..count).map(|index| context.types.member(ty, index).unwrap());
        let members = types.map(|member| facts_about(evaluator, module, member, 1 + usize::from(most > 2)));
        let all = members.multi_cartesian_product().map(|members| lattice.aggregate(&Members::from(members)));
        return all.collect();
    }
    let (_, pool) = module.functions().next().and_then(|(_, body)| body.insts().next()).unwrap();
    let constants = pool.args().iter().filter_map(|arg| arg.as_const());
    let exact =
        constants.filter(|&it| context.constants.ty(it) == ty).take(most).map(|it| evaluator.constant(it));
    let known = exact.flat_map(|exact| [exact, evaluator.weaken(exact)]);
    let facts = known.chain([Fact::Unreached, Fact::Undefined, Fact::Varying]).unique().collect_vec();
    assert!(facts.len() > 3, "the pool has a constant of each type");
    facts
}

fn is_at_most(evaluator: Evaluator<'_>, low: Fact, high: Fact) -> bool {
    evaluator.join(low, high) == high
}

#[test]
fn join_is_commutative_associative_and_idempotent() {
    with_evaluator("", |evaluator, module| {
        let join = |a, b| evaluator.join(a, b);
        for param in module.functions().last().unwrap().1.params() {
            let facts = facts_about(evaluator, module, param.ty, 3);
            let stride = facts.len().div_ceil(50);
            let facts = facts.into_iter().step_by(stride).collect_vec();
            for (&a, &b) in iproduct!(&facts, &facts) {
                assert_eq!(
                    (join(a, a), join(a, Fact::Unreached), join(a, Fact::Varying)),
                    (a, a, Fact::Varying)
                );
                let both = join(a, b);
                assert_eq!(both, join(b, a), "{a:?}, {b:?}");
                for &c in &facts {
                    assert_eq!(join(both, c), join(a, join(b, c)), "{a:?}, {b:?}, {c:?}");
                }
            }
        }
    });
}

/// Raises each operand that is a parameter in every way, with every fact for the others.
#[track_caller]
fn check_monotone(instructions: &str) {
    with_evaluator(instructions, |evaluator, module| {
        let (function, body) = module.functions().last().unwrap();
        let mode = FloatMode::of(evaluator.context, function);
        for ((_, inst), text) in body.insts().zip(instructions.lines()) {
            let transfer = |facts: &[Fact]| match inst.op {
                Op::Pure(_) => evaluator.operate(mode, inst, facts),
                Op::Load(_) => evaluator.load(inst, facts[0]),
                _ => {
                    let intrinsic = evaluator.intrinsic(inst.named_callee(evaluator.context).unwrap());
                    evaluator.call_intrinsic(mode, intrinsic.unwrap(), inst, facts)
                }
            };
            let operands = if inst.as_call().is_some() { inst.args() } else { &inst.operands };
            let varying = operands.iter().filter(|operand| operand.as_const().is_none()).count();
            let most = if varying > 2 { 2 } else { usize::MAX };
            let pools = operands.iter().map(|&operand| match operand {
                Value::Param(at) => facts_about(evaluator, module, body.params()[at as usize].ty, most),
                _ => vec![evaluator.constant(operand.as_const().unwrap())],
            });
            let pools = pools.collect_vec();
            let above = |pool: &[Fact], low| {
                pool.iter().copied().filter(|&it| is_at_most(evaluator, low, it)).collect_vec()
            };
            for low in pools.iter().map(|pool| pool.iter().copied()).multi_cartesian_product() {
                let before = transfer(&low);
                for (position, pool) in pools.iter().enumerate() {
                    for raised in above(pool, low[position]) {
                        let mut high = low.clone();
                        high[position] = raised;
                        let after = transfer(&high);
                        let show =
                            |facts: &[Fact]| facts.iter().map(|&it| describe(evaluator, it)).join(", ");
                        assert!(
                            is_at_most(evaluator, before, after),
                            "`{}` gives {} for {}, but {} for {}",
                            text.trim(),
                            show(&[before]),
                            show(&low),
                            show(&[after]),
                            show(&high),
                        );
                    }
                }
            }
        }
    });
}

fn describe(evaluator: Evaluator<'_>, fact: Fact) -> String {
    let text = |constant: Const| crate::text::constant_text(evaluator.context, constant);
    match fact {
        Fact::Exact(constant) => format!("Exact({})", text(constant)),
        Fact::Refinable(constant) => format!("Refinable({})", text(constant)),
        _ => format!("{fact:?}"),
    }
}

/// Each of the comma-separated `operations` on each of `operands`.
fn each(operations: &str, operands: &[&str]) -> String {
    iproduct!(operations.split(", "), operands)
        .map(|(operation, operands)| format!("{operation} {operands}"))
        .join("\n")
}

#[test]
fn integer_operations_are_monotone() {
    check_monotone(&each(
        "add, add nsw, sub nuw, mul, mul nsw, udiv, sdiv exact, urem, srem, shl, shl nuw, lshr, ashr exact, \
         and, or, or disjoint, xor",
        &["i8 %a, %a", "i1 %c, %c", "<2 x i8> %v, %v"],
    ));
}

#[test]
fn comparisons_are_monotone() {
    check_monotone(&each(
        "icmp eq, icmp ne, icmp ult, icmp uge, icmp sgt, icmp sle, icmp samesign ule",
        &["i8 %a, %a", "ptr %p, %p", "<2 x i8> %v, %v"],
    ));
}

#[test]
fn float_operations_are_monotone() {
    check_monotone(&each(
        "fadd, fsub nsz, fmul fast, fdiv, fdiv nnan ninf, frem, fcmp oeq, fcmp uno, fcmp nnan ult, fcmp true",
        &["double %x, %x"],
    ));
}

#[test]
fn casts_and_addresses_are_monotone() {
    check_monotone(
        "trunc nuw i64 %n to i8
        zext nneg i8 %a to i64
        sext <2 x i1> %cs to <2 x i8>
        fptosi double %x to i8
        sitofp i8 %a to double
        fneg double %x
        bitcast <2 x i8> %v to i16
        ptrtoint ptr %p to i64
        inttoptr i64 %n to ptr
        getelementptr i8, ptr %p, i64 %n
        getelementptr inbounds %pair, ptr %p, i64 %n, i32 1",
    );
}

#[test]
fn select_and_freeze_are_monotone() {
    check_monotone(
        "select i1 %c, i8 %a, i8 %a
        select nsz i1 %c, double %x, double %x
        select i1 %c, %pair %pair, %pair %pair
        select <2 x i1> %cs, <2 x i8> %v, <2 x i8> %v
        freeze i8 %a
        freeze <2 x i8> %v
        freeze %pair %pair
        freeze %big %big",
    );
}

#[test]
fn operations_on_members_and_lanes_are_monotone() {
    check_monotone(
        "extractvalue %pair %pair, 0
        extractvalue %nest %nest, 0
        extractvalue %nest %nest, 0, 1
        extractvalue %big %big, 3
        insertvalue %pair %pair, i8 %a, 0
        insertvalue %nest %nest, i1 true, 0, 1
        insertvalue %nest undef, %pair %pair, 0
        insertvalue %big %big, i8 %a, 3
        extractelement <2 x i8> %v, i8 %a
        insertelement <2 x i8> %v, i8 %a, i32 1
        shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 3>",
    );
}

#[test]
fn loads_and_intrinsics_are_monotone() {
    check_monotone(
        "load i8, ptr %p
        load i1, ptr %p
        load %pair, ptr %p
        load %big, ptr %p
        load volatile i8, ptr %p
        call i8 @llvm.smax.i8(i8 %a, i8 %a)
        call i8 @llvm.abs.i8(i8 %a, i1 true)
        call i8 @llvm.fshl.i8(i8 %a, i8 %a, i8 %a)
        call i8 @llvm.expect.i8(i8 %a, i8 1)
        call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %a, i8 %a)
        call nsz double @llvm.copysign.f64(double %x, double %x)
        call double @llvm.sqrt.f64(double %x)",
    );
}
