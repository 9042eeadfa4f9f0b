//! What makes two instructions copies of each other.

use super::merge;
use super::places::Places;
use crate::analysis::{Effects, Touch};
use crate::fold::Intrinsic;
use crate::fold::scalar::IntIntrinsic;
use crate::ir::{
    Access, Align, AttrKind, Attrs, Call, CastOp, ConstKind, Context, FloatOp, FloatPredicate, Inst, IntOp,
    IntPredicate, Op, Operands, Operator, Type, TypeKind, Value,
};

/// An instruction without what [`merge`] can weaken: its flags, alignment, metadata and promises.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Expression {
    op: Op,
    ty: Type,
    /// The first of each operand's class.
    operands: Operands,
    /// The number of the state of memory that it depends on.
    memory: Option<u32>,
}

impl Expression {
    /// `None` for an instruction that must stay as it is.
    pub(super) fn of(
        places: &Places<'_>,
        inst: &Inst,
        effects: Effects,
        memory: Option<u32>,
        leader: impl Fn(Value) -> Value,
    ) -> Option<Self> {
        let context = places.context;
        // An alignment that is not written may be more or less than one that is.
        let aligned = |access: Access| Access { align: access.align.and(Align::from_bytes(1)), ..access };
        let op = match &inst.op {
            _ if effects.may_stop => return None,
            Op::Pure(operator) if !reveals_a_moving_address(places, inst) => Op::Pure(*operator),
            Op::Load(access) => Op::Load(aligned(*access)),
            Op::Store(access) => Op::Store(aligned(*access)),
            Op::Call(call) if effects.memory < Touch::Write && can_merge_call(context, inst, call) => {
                Op::Call(Box::new(merge::without_promises(context, call)))
            }
            _ => return None,
        };
        Some(Self { op, ty: inst.ty, operands: inst.operands.iter().map(|&it| leader(it)).collect(), memory })
    }

    /// The same value with its two operands in the other order, if it can be written so.
    pub(super) fn mirrored(&self, context: &Context, inst: &Inst) -> Option<Self> {
        let Op::Pure(operator) = self.op else {
            let [callee, a, b] = self.operands[..] else { return None };
            let operands = Operands::from_slice(&[callee, b, a]);
            return is_commutative_call(context, inst).then(|| Self {
                op: self.op.clone(),
                operands,
                ..*self
            });
        };
        let operator = match operator {
            Operator::Int(IntOp::Add | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor) => operator,
            Operator::Float(FloatOp::Add | FloatOp::Mul) => operator,
            Operator::ICmp(predicate) => Operator::ICmp(mirror_int(predicate)),
            Operator::FCmp(predicate) => Operator::FCmp(mirror_float(predicate)),
            _ => return None,
        };
        let operands = self.operands.iter().rev().copied().collect();
        Some(Self { op: Op::Pure(operator), operands, ..*self })
    }
}

/// Whether running an instruction where the program would not have can be undefined behaviour.
pub(super) fn may_trap(context: &Context, inst: &Inst) -> bool {
    let constants = &context.constants;
    // Up to LLVM 14, a constant expression could divide by zero.
    let is_nested =
        |constant| constants.parts(constant).iter().any(|&part| !constants.parts(part).is_empty());
    match inst.op {
        _ if inst.operands.iter().filter_map(|it| it.as_const()).any(is_nested) => true,
        Op::Pure(Operator::Int(op)) if op.is_division() => {
            let divisor = inst.operands[1].as_const().and_then(|it| constants.as_int(it));
            divisor.is_none_or(|divisor| divisor.is_zero() || divisor.is_negative())
        }
        Op::Pure(_) => false,
        _ => true,
    }
}

/// A collector may move what such a pointer points to, so the number depends on when it is taken.
fn reveals_a_moving_address(places: &Places<'_>, inst: &Inst) -> bool {
    let Places { context, body, .. } = places;
    let pointer = match inst.op {
        Op::Pure(Operator::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)) => {
            body.type_of(context, inst.operands[0])
        }
        Op::Pure(Operator::Cast(CastOp::IntToPtr)) => inst.ty,
        _ => return false,
    };
    let space = context.types.address_space(context.types.scalar(pointer));
    space.is_some_and(|space| space != 0 && context.layout.is_integral(space) != Some(true))
}

/// Attributes are merged by position, so a call that has any keeps its order.
fn is_commutative_call(context: &Context, inst: &Inst) -> bool {
    let intrinsic =
        inst.named_callee(context).and_then(|callee| Intrinsic::from_name(context.name_of(callee)));
    inst.as_call().is_some_and(|call| call.arg_attrs.iter().all(|&attrs| attrs == Attrs::NONE))
        && matches!(
            intrinsic,
            Some(
                Intrinsic::Overflowing(IntOp::Add | IntOp::Mul, _)
                    | Intrinsic::Int(
                        IntIntrinsic::Min(_) | IntIntrinsic::Max(_) | IntIntrinsic::Saturating(IntOp::Add, _)
                    )
            )
        )
}

fn can_merge_call(context: &Context, inst: &Inst, call: &Call) -> bool {
    const PINNED: [AttrKind; 3] = [AttrKind::Convergent, AttrKind::NoDuplicate, AttrKind::NoMerge];
    const TIED: [AttrKind; 3] = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];
    let attributes = &context.attributes;
    let declared = inst.named_callee(context).map(|callee| context[callee].attrs);
    let is_value =
        |ty| !matches!(context.types.kind(ty), TypeKind::Void | TypeKind::Token | TypeKind::Metadata);
    let is_assembly = |callee| matches!(context.constants.kind(callee), ConstKind::InlineAsm(_));
    !call.is_guaranteed_tail(context)
        && is_value(inst.ty)
        && context
            .types
            .function(call.function_type)
            .is_some_and(|it| it.params.iter().all(|&ty| is_value(ty)))
        && !inst.operands[0].as_const().is_some_and(is_assembly)
        && !declared.into_iter().chain([call.attrs]).any(|attrs| attributes.has_any(attrs, &PINNED))
        && !call.arg_attrs.iter().any(|&attrs| attributes.has_any(attrs, &TIED))
}

fn mirror_int(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    mirror(predicate, [(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle)])
}

fn mirror_float(predicate: FloatPredicate) -> FloatPredicate {
    use FloatPredicate::*;
    mirror(predicate, [(Ogt, Olt), (Oge, Ole), (Ugt, Ult), (Uge, Ule)])
}

/// A predicate that is in no pair is symmetric.
fn mirror<P: Copy + PartialEq>(predicate: P, pairs: [(P, P); 4]) -> P {
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|&(from, _)| from == predicate).map_or(predicate, |(_, to)| to)
}
