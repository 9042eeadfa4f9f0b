//! From constants as they are written to their canonical form, and back.

use super::address::{Address, address_of};
use super::aggregate::{MAX_WIDTH, Members, build, is_foldable, written_member};
use super::{FloatMode, Folded, operate};
use crate::ir::{
    CastOp, Const, ConstKind, Context, Definition, GlobalId, GlobalKind, Operator, PointerStyle, Preemption,
    Type, TypeKind, Visibility,
};

/// How deep aggregates, expressions and aliases are followed.
const MAX_DEPTH: u32 = 48;
/// How many constants are visited for one. Aliases let a short text share parts without limit.
const MAX_STEPS: u32 = 2048;

/// The one form of a constant. Unknown if it cannot be compared, or is a symbol that must stay in its function.
#[inline]
pub(crate) fn canonical(context: &Context, written: Const) -> Folded {
    Folded::of(context, evaluate(context, written))
}

#[inline]
pub(super) fn evaluate(context: &Context, written: Const) -> Option<Const> {
    Evaluator { context, steps: 0 }.constant(written, 0)
}

struct Evaluator<'a> {
    context: &'a Context,
    steps: u32,
}

impl Evaluator<'_> {
    #[inline]
    fn constant(&mut self, written: Const, depth: u32) -> Option<Const> {
        let constant = self.context.constants.get(written);
        match constant.kind {
            ConstKind::Int(_) => {
                self.context.types.int_width(constant.ty).filter(|&width| width <= MAX_WIDTH).map(|_| written)
            }
            ConstKind::Float(_) => Some(written),
            _ => self.compound(written, depth),
        }
    }

    fn compound(&mut self, written: Const, depth: u32) -> Option<Const> {
        let context = self.context;
        let constant = context.constants.get(written);
        let ty = context.types.erased(constant.ty);
        self.steps += 1;
        if depth > MAX_DEPTH || self.steps > MAX_STEPS || !is_foldable(context, ty) {
            return None;
        }
        let erased =
            || if ty == constant.ty { written } else { context.constants.intern(ty, constant.kind.clone()) };
        match &constant.kind {
            ConstKind::Null | ConstKind::Undef | ConstKind::Poison | ConstKind::BlockAddress { .. } => {
                Some(erased())
            }
            &ConstKind::Global(global) if can_travel(context, global) => match context[global].kind {
                GlobalKind::Alias { target } => {
                    let target = self.constant(target, depth + 1)?;
                    let base = address_of(context, target)?.base;
                    let is_fixed = is_bound_here(context, global) && is_bound_here(context, base);
                    Some(if is_fixed { target } else { erased() })
                }
                _ => Some(erased()),
            },
            ConstKind::Zero | ConstKind::Aggregate(_) | ConstKind::Bytes(_) | ConstKind::Splat(_) => {
                build(context, ty, |index| self.constant(written_member(context, written, index)?, depth + 1))
            }
            ConstKind::Expr(expr) => {
                let operands = expr.operands.iter().map(|&operand| self.constant(operand, depth + 1));
                let operands: Members = operands.collect::<Option<_>>()?;
                operate::evaluate(context, FloatMode::default(), expr.operator, expr.flags, ty, &operands)
            }
            _ => None,
        }
    }
}

/// Whether the address means the same, and may be written, in every function.
fn can_travel(context: &Context, id: GlobalId) -> bool {
    let global = &context[id];
    // If the linker drops a comdat, nothing outside it may still name its local symbols.
    let may_be_dropped = global.linkage.is_local() && context[context.aliasee(id)].comdat.is_some();
    global.thread_local.is_none()
        && !may_be_dropped
        && !matches!(global.kind, GlobalKind::IFunc { .. })
        && !context.name_of(id).starts_with(b"llvm.")
}

/// Whether the symbol's address is that of its definition here. The dynamic linker may give a visible
/// symbol another address, and not give its alias the same.
fn is_bound_here(context: &Context, id: GlobalId) -> bool {
    let global = &context[id];
    context.definition(id) == Definition::Exact
        && (global.linkage.is_local()
            || global.preemption == Some(Preemption::Local)
            || matches!(global.visibility, Some(Visibility::Hidden | Visibility::Protected)))
}

/// The same value with exactly the type `ty`, in syntax that every version of LLVM reads.
///
/// `ty` must be the type of `canonical` but for pointees.
pub(crate) fn materialize(context: &Context, canonical: Const, ty: Type) -> Const {
    let constants = &context.constants;
    match constants.kind(canonical) {
        ConstKind::Int(_) | ConstKind::Float(_) => canonical,
        ConstKind::Aggregate(_) if is_zero(context, canonical) => context.zero(ty),
        ConstKind::Aggregate(members) => {
            let typed = members.iter().zip(0..).map(|(&member, index)| {
                let member_type = context.types.member(ty, index).expect("the types differ only in pointees");
                materialize(context, member, member_type)
            });
            constants.intern(ty, ConstKind::Aggregate(typed.collect()))
        }
        ConstKind::Expr(expr) if matches!(expr.operator, Operator::Cast(_)) => {
            let operand = expr.operands[0];
            let operand = address_of(context, operand).map_or(operand, |address| spell(context, &address));
            constants.expr(ty, expr.operator, &[operand])
        }
        kind => match address_of(context, canonical) {
            Some(address) => retype(context, spell(context, &address), ty),
            None => constants.intern(ty, kind.clone()),
        },
    }
}

fn is_zero(context: &Context, canonical: Const) -> bool {
    match context.constants.kind(canonical) {
        ConstKind::Int(int) => int.is_zero(),
        ConstKind::Float(float) => float.bits == 0,
        ConstKind::Null => true,
        ConstKind::Aggregate(members) => members.iter().all(|&member| is_zero(context, member)),
        _ => false,
    }
}

/// An address in the module's style, with whatever pointee comes naturally.
fn spell(context: &Context, address: &Address) -> Const {
    let start = context[address.base].address;
    if address.offset.is_zero() {
        return start;
    }
    let TypeKind::Pointer { address_space, .. } = *context.types.kind(context.constants.ty(start)) else {
        unreachable!("the address of a global is a pointer")
    };
    let (source, indices, target) = address.indices(context);
    let start = retype(context, start, context.pointer_to(source, address_space));
    let ty = context.pointer_to(target, address_space);
    context.constants.expr(ty, Operator::GetElementPtr { source }, &[&[start], &*indices].concat())
}

fn retype(context: &Context, pointer: Const, ty: Type) -> Const {
    let constant = context.constants.get(pointer);
    match context.pointer_style {
        _ if constant.ty == ty => pointer,
        PointerStyle::Opaque => context.constants.intern(ty, constant.kind.clone()),
        PointerStyle::Typed => context.constants.expr(ty, Operator::Cast(CastOp::BitCast), &[pointer]),
    }
}
