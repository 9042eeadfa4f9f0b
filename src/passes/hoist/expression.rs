//! What makes two instructions copies of each other.

use std::hash::{Hash, Hasher};

use super::merge;
use super::scope::Scope;
use crate::analysis::{Effects, Touch};
use crate::fold::Intrinsic;
use crate::fold::scalar::IntIntrinsic;
use crate::ir::{
    Attachments, AttrKind, Attrs, Call, CastOp, ConstKind, Context, FloatOp, FloatPredicate, Inst, IntOp,
    IntPredicate, Op, Operands, Operator, Type, TypeKind, Value,
};
use crate::support::Slot;

/// An instruction without what [`merge`] can weaken: its flags, alignment, promises and most metadata.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Expression {
    op: Op,
    ty: Type,
    /// The first of each operand's class.
    operands: Operands,
    /// The number of the state of memory that it depends on.
    memory: Option<u32>,
    required: Attachments,
}

/// The same for most instructions, in a form that is cheap to hash and to compare. It stands for its mirror image too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Brief {
    kind: BriefKind,
    ty: Type,
    memory: Option<u32>,
    /// 0 where there is no operand.
    operands: [u64; 3],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum BriefKind {
    Pure(Operator),
    /// An alignment that is not written may be more or less than one that is.
    Load {
        is_aligned: bool,
    },
    Store {
        is_aligned: bool,
    },
}

impl Hash for Brief {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.operands;
        self.kind.hash(state);
        state.write_u64(a ^ b.rotate_left(32));
        state.write_u64(c ^ u64::from(self.memory.unwrap_or(self.ty.id())) << 32);
    }
}

impl Brief {
    /// `None` if the instruction needs an [`Expression`], or has none.
    #[inline]
    pub(super) fn of(
        scope: &Scope<'_>,
        inst: &Inst,
        memory: Option<u32>,
        leader: impl Fn(Value) -> Value,
    ) -> Option<Self> {
        let mut kind = match inst.op {
            Op::Pure(operator) if inst.operands.len() <= 3 && !reveals_a_moving_address(scope, inst) => {
                BriefKind::Pure(operator)
            }
            Op::Load(it) if inst.is_plain_access() => BriefKind::Load { is_aligned: it.align.is_some() },
            Op::Store(it) if inst.is_plain_access() => BriefKind::Store { is_aligned: it.align.is_some() },
            _ => return None,
        };
        if merge::required_metadata(scope.context, inst.attachments) != Attachments::NONE {
            return None;
        }
        let mut operands = [0; 3];
        for (code, &operand) in operands.iter_mut().zip(inst.operands.as_slice()) {
            *code = match leader(operand) {
                Value::Inst(inst) => (inst.slot() as u64) << 2 | 1,
                Value::Param(position) => u64::from(position) << 2 | 2,
                Value::Const(constant) => u64::from(constant.id()) << 2 | 3,
                Value::Block(_) => return None,
            };
        }
        // Of the two ways to write it, this picks one.
        if let BriefKind::Pure(operator) = kind
            && let Some(mirrored) = mirror_operator(operator)
            && (operands[1], predicate(mirrored)) < (operands[0], predicate(operator))
        {
            kind = BriefKind::Pure(mirrored);
            operands.swap(0, 1);
        }
        Some(Self { kind, ty: inst.ty, memory, operands })
    }
}

impl Expression {
    /// For an instruction that has no [`Brief`]. `None` for an instruction that must stay as it is.
    pub(super) fn of(
        scope: &Scope<'_>,
        inst: &Inst,
        effects: Effects,
        memory: Option<u32>,
        leader: impl Fn(Value) -> Value,
    ) -> Option<Self> {
        let context = scope.context;
        let op = match &inst.op {
            _ if effects.may_stop => return None,
            Op::Pure(operator) if !reveals_a_moving_address(scope, inst) => Op::Pure(*operator),
            // Merged, it might leave its tail position, and LLVM would make no loop of the recursion.
            Op::Call(_) if inst.named_callee(context).is_some_and(scope.leads_back) => return None,
            Op::Call(call) if effects.memory < Touch::Write && can_merge_call(context, inst, call) => {
                Op::Call(Box::new(merge::without_promises(context, call)))
            }
            _ => return None,
        };
        let operands = inst.operands.iter().map(|&it| leader(it)).collect();
        Some(Self {
            op,
            ty: inst.ty,
            operands,
            memory,
            required: merge::required_metadata(context, inst.attachments),
        })
    }

    /// The same call with its two arguments in the other order, if it can be written so.
    pub(super) fn mirrored(&self, context: &Context, inst: &Inst) -> Option<Self> {
        let [callee, a, b] = self.operands[..] else { return None };
        let operands = Operands::from_slice(&[callee, b, a]);
        is_commutative_call(context, inst).then(|| Self { op: self.op.clone(), operands, ..*self })
    }
}

/// What gives the same value from two operands in the other order.
#[inline]
fn mirror_operator(operator: Operator) -> Option<Operator> {
    Some(match operator {
        Operator::Int(IntOp::Add | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor) => operator,
        Operator::Float(FloatOp::Add | FloatOp::Mul) => operator,
        Operator::ICmp(predicate) => Operator::ICmp(mirror_int(predicate)),
        Operator::FCmp(predicate) => Operator::FCmp(mirror_float(predicate)),
        _ => return None,
    })
}

/// A number that tells a comparison from its mirror image.
fn predicate(operator: Operator) -> u8 {
    match operator {
        Operator::ICmp(predicate) => predicate as u8,
        Operator::FCmp(predicate) => predicate as u8,
        _ => 0,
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
#[inline]
fn reveals_a_moving_address(scope: &Scope<'_>, inst: &Inst) -> bool {
    let Scope { context, body, .. } = scope;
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
        && !PINNED.iter().any(|&kind| inst.call_has_attr(context, kind))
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
