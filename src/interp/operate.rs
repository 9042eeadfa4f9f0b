//! The pure operations on values. What they mean on defined scalars is in `fold::scalar`.

use std::rc::Rc;

use smallvec::SmallVec;

use super::machine::UnitId;
use super::shape::{Kind, Shape};
use super::undef::Partial;
use super::{Machine, Placement, Pointer, Step, Stop, Val};
use crate::fold::scalar::float::{self, Rounded};
use crate::fold::scalar::{Fault, Sign, int};
use crate::ir::{CastOp, Flags, Float, Int, IntOp, IntPredicate, Operator, Type};

/// An instruction or a constant expression, less its operands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Operation {
    pub(super) unit: UnitId,
    pub(super) operator: Operator,
    pub(super) flags: Flags,
    /// The type of the first operand.
    pub(super) first: Type,
    pub(super) result: Type,
}

/// Applies `lane` to scalars, or to each lane of vectors, with any scalar operand used for all.
pub(super) fn lanewise(operands: &[Val], mut lane: impl FnMut(&[Val]) -> Step<Val>) -> Step<Val> {
    let Some(vector) = operands.iter().find(|operand| matches!(operand, Val::Aggregate(_))) else {
        return lane(operands);
    };
    let lanes = (0..vector.members().len()).map(|index| {
        let pick = |operand: &Val| match operand {
            Val::Aggregate(lanes) => lanes.get(index).cloned().unwrap_or(Val::Poison),
            scalar => scalar.clone(),
        };
        lane(&operands.iter().map(pick).collect::<SmallVec<[Val; 3]>>())
    });
    lanes.collect::<Step<_>>().map(Val::Aggregate)
}

pub(super) fn int_result(result: Result<Int, Fault>) -> Step<Val> {
    match result {
        Ok(int) => Ok(Val::Int(int)),
        Err(Fault::Poison) => Ok(Val::Poison),
        Err(Fault::UndefinedBehaviour) => {
            Err(Stop::undefined("a division by zero, or of the least integer by -1"))
        }
    }
}

#[inline]
pub(super) fn int_binary(op: IntOp, flags: Flags, a: &Val, b: &Val) -> Step<Val> {
    if let (Val::Int(a), Val::Int(b)) = (a, b) {
        return int_result(int::binary(op, flags, a, b));
    }
    match (Partial::of(a), Partial::of(b)) {
        (Some(a), Some(b)) => Partial::binary(op, &a, &b),
        (_, divisor) if op.is_division() && divisor.as_ref().is_none_or(|divisor| divisor.bits.is_zero()) => {
            Err(Stop::undefined("a division by zero or by poison"))
        }
        _ => Ok(Val::Poison),
    }
}

#[inline]
pub(super) fn int_compare(predicate: IntPredicate, flags: Flags, a: &Val, b: &Val) -> Val {
    let defined = |a, b| int::compare(predicate, flags, a, b).map_or(Val::Poison, Val::bool);
    if let (Val::Int(a), Val::Int(b)) = (a, b) {
        return defined(a, b);
    }
    match (&Partial::of(a), &Partial::of(b)) {
        (Some(a), Some(b)) if a.unknown.is_zero() && b.unknown.is_zero() => defined(&a.bits, &b.bits),
        (Some(a), Some(b)) => Partial::compare(predicate, a, b),
        _ => Val::Poison,
    }
}

/// Poison if an operand is, and else undefined if any bit of one is. `None` if all are defined.
pub(super) fn taint(operands: &[Val], width: u32) -> Option<Val> {
    if operands.contains(&Val::Poison) {
        return Some(Val::Poison);
    }
    operands.iter().any(|operand| !operand.is_defined()).then(|| Val::undef(width))
}

fn is_ruled_out(flags: Flags, value: &Val) -> bool {
    flags.intersects(Flags::NNAN | Flags::NINF)
        && matches!(*value, Val::Float(value) if float::classify(value).is_some_and(|class| float::is_ruled_out(flags, class)))
}

/// An operation on floats, whose result has `width` bits.
pub(super) fn on_floats(
    flags: Flags,
    operands: &[Val],
    width: u32,
    compute: impl FnOnce(&[Float]) -> Option<Val>,
) -> Step<Val> {
    if let Some(tainted) = taint(operands, width) {
        return Ok(tainted);
    }
    let floats = operands.iter().map(Val::float).collect::<Step<SmallVec<[Float; 3]>>>()?;
    let result = compute(&floats).ok_or_else(|| Stop::unsupported("this operation on this kind of float"))?;
    Ok(if operands.iter().chain([&result]).any(|value| is_ruled_out(flags, value)) {
        Val::Poison
    } else {
        result
    })
}

pub(super) fn rounded(result: Option<Rounded>) -> Option<Val> {
    result.map(|result| Val::Float(result.value))
}

/// Which NaN arithmetic gives is not specified. The other choice marks the payload too, as two flips cancel.
fn any_nan(value: Float, placement: Placement) -> Option<Val> {
    let is_flipped = placement == Placement::Downwards && float::classify(value)?.is_nan();
    if is_flipped { float::negate(Float { bits: value.bits | 1, ..value }) } else { Some(value) }
        .map(Val::Float)
}

impl Machine<'_> {
    pub(super) fn operate(&mut self, operation: Operation, operands: &[Val]) -> Step<Val> {
        let Operation { unit, operator, flags, .. } = operation;
        self.spend(operands.iter().map(|operand| operand.members().len() as u64 / 4).sum())?;
        // The commonest operations need no shape.
        match operator {
            Operator::Int(op) => return lanewise(operands, |lane| int_binary(op, flags, &lane[0], &lane[1])),
            Operator::ICmp(predicate) => {
                return lanewise(operands, |lane| Ok(int_compare(predicate, flags, &lane[0], &lane[1])));
            }
            Operator::GetElementPtr { source } => {
                let source = self.shape(unit, source)?;
                return lanewise(operands, |lane| self.element_pointer(flags, &source, &lane[0], &lane[1..]));
            }
            _ => {}
        }
        let result = self.shape(unit, operation.result)?;
        self.spend(result.extra_work())?;
        self.note_fast_math(flags);
        let placement = self.memory.placement();
        let floats = |compute: &dyn Fn(&[Float]) -> Option<Val>| {
            lanewise(operands, |lane| on_floats(flags, lane, result.lane().width(), compute))
        };
        match operator {
            Operator::FNeg => floats(&|x| float::negate(x[0]).map(Val::Float)),
            Operator::Float(op) => floats(&|x| any_nan(float::binary(op, x[0], x[1])?.value, placement)),
            Operator::FCmp(predicate) => floats(&|x| float::compare(predicate, x[0], x[1]).map(Val::bool)),
            Operator::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
                if result.lane().kind == Kind::Pointer =>
            {
                let pointer = &operands[0];
                Ok(if result.member_count().is_some() {
                    Val::Aggregate(pointer.members().into())
                } else {
                    pointer.members()[0].clone()
                })
            }
            Operator::Cast(CastOp::BitCast) => {
                let from = self.shape(unit, operation.first)?;
                // Such lanes are integers of one type. As bytes, a poison one would spoil its neighbours.
                if from.member_count() == result.member_count() && !result.lane().width().is_multiple_of(8) {
                    return Ok(operands[0].clone());
                }
                self.memory.reinterpret(&operands[0], &from, &result)
            }
            Operator::Cast(op) => lanewise(operands, |lane| self.cast(op, flags, &lane[0], result.lane())),
            Operator::Select if matches!(operands[0], Val::Aggregate(_)) => {
                lanewise(operands, |lane| select(flags, lane, result.lane()))
            }
            Operator::Select => select(flags, operands, &result),
            Operator::Freeze => Ok(self.freeze(&operands[0], &result)),
            Operator::ExtractElement => Ok(lane_index(&operands[1], &operands[0])
                .map_or(Val::Poison, |index| operands[0].members()[index].clone())),
            Operator::InsertElement => match lane_index(&operands[2], &operands[0]) {
                Some(index) => Ok(replace_member(&operands[0], index, operands[1].clone())),
                None => result.poison(),
            },
            Operator::ShuffleVector => Ok(shuffle(operands, result.lane())),
            Operator::ExtractValue => operands[1..].iter().try_fold(operands[0].clone(), |whole, index| {
                Ok(whole.members()[index.unsigned()? as usize].clone())
            }),
            Operator::InsertValue => insert(&operands[0], &operands[1], &operands[2..]),
            Operator::Int(_) | Operator::ICmp(_) | Operator::GetElementPtr { .. } => {
                unreachable!("these are done above")
            }
        }
    }

    pub(super) fn note_fast_math(&mut self, flags: Flags) {
        self.made_choice |= flags.intersects(Flags::FAST - Flags::NNAN - Flags::NINF);
    }

    fn cast(&mut self, op: CastOp, flags: Flags, operand: &Val, to: &Shape) -> Step<Val> {
        use CastOp::*;
        let sign = if matches!(op, SExt | FpToSi | SiToFp) { Sign::Signed } else { Sign::Unsigned };
        let width = to.width();
        let unsupported = || Stop::unsupported(format!("`{}` on this kind of float", op.keyword()));
        match (op, operand, &to.kind) {
            (_, Val::Poison, _) => Ok(Val::Poison),
            (Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr, Val::Undef(partial), _) => {
                Ok(match partial.resize(sign, width) {
                    Val::Int(bits) => to.with_bits(bits),
                    undefined => undefined,
                })
            }
            (_, Val::Undef(_), _) => Ok(Val::undef(width)),
            (Trunc | ZExt | SExt, Val::Int(int), _) => int_result(int::cast(int, sign, flags, width)),
            (IntToPtr, Val::Int(int), _) => Ok(to.with_bits(int::resize(int, sign, width))),
            (PtrToInt | PtrToAddr, Val::Pointer(pointer), _) => {
                if op == PtrToInt {
                    self.memory.expose(pointer.origin);
                }
                Ok(Val::int(width, pointer.address))
            }
            (UiToFp, Val::Int(int), _) if flags.contains(Flags::NNEG) && int.is_negative() => Ok(Val::Poison),
            (UiToFp | SiToFp, Val::Int(int), &Kind::Float(format)) => {
                let value = rounded(float::from_int(int, sign, format)).ok_or_else(unsupported)?;
                Ok(if is_ruled_out(flags, &value) { Val::Poison } else { value })
            }
            (FpToUi | FpToSi, &Val::Float(value), _) => {
                int_result(float::to_int(value, sign, width).ok_or_else(unsupported)?)
            }
            (FpTrunc | FpExt, _, &Kind::Float(format)) => {
                on_floats(flags, std::slice::from_ref(operand), width, |x| {
                    rounded(float::convert(x[0], format))
                })
            }
            _ => Err(unsupported()),
        }
    }

    fn element_pointer(&self, flags: Flags, source: &Shape, base: &Val, indices: &[Val]) -> Step<Val> {
        let &Val::Pointer(start) = base else {
            return Ok(if indices.contains(&Val::Poison) {
                Val::Poison
            } else {
                taint(std::slice::from_ref(base), 64).unwrap_or(Val::Poison)
            });
        };
        if let Some(tainted) = taint(indices, 64) {
            return Ok(tainted);
        }
        let (mut pointer, mut shape, mut is_poison) = (start, source, false);
        for (position, index) in indices.iter().enumerate() {
            let index = index.signed()?;
            let distance = match (position, &shape.kind) {
                (0, _) => i128::from(index) * i128::from(shape.size),
                (_, kind) => {
                    let is_field = matches!(kind, Kind::Struct(_));
                    let (offset, member) = shape
                        .member(if is_field { index as u64 } else { 1 })
                        .ok_or_else(|| Stop::undefined("a struct has no such field"))?;
                    shape = member;
                    i128::from(offset) * if is_field { 1 } else { i128::from(index) }
                }
            };
            let next: Pointer = pointer.offset(distance as i64);
            let wraps = i64::try_from(distance).is_err()
                || pointer.address.checked_add_signed(distance as i64).is_none();
            is_poison |= flags.intersects(Flags::INBOUNDS | Flags::NUSW) && wraps
                || flags.contains(Flags::NUW) && (wraps || distance < 0)
                || flags.contains(Flags::INBOUNDS)
                    && distance != 0
                    && (self.memory.is_out_of_bounds(pointer) || self.memory.is_out_of_bounds(next));
            pointer = next;
        }
        Ok(if is_poison { Val::Poison } else { Val::Pointer(pointer) })
    }

    fn freeze(&mut self, value: &Val, shape: &Shape) -> Val {
        match value {
            Val::Aggregate(members) if !value.is_defined() => Val::Aggregate(
                members
                    .iter()
                    .zip(shape.members())
                    .map(|(member, (_, shape))| self.freeze(member, shape))
                    .collect(),
            ),
            Val::Undef(_) | Val::Poison => {
                self.made_choice = true;
                let open = Partial::of(value)
                    .or_else(|| Partial::of(&Val::undef(shape.width())))
                    .expect("undef has bits");
                shape.with_bits(if self.memory.placement() == Placement::Upwards {
                    open.bits
                } else {
                    open.greatest()
                })
            }
            _ => value.clone(),
        }
    }
}

fn select(flags: Flags, operands: &[Val], shape: &Shape) -> Step<Val> {
    let chosen = match &operands[0] {
        Val::Int(condition) => operands[if condition.is_zero() { 2 } else { 1 }].clone(),
        Val::Undef(_) => either(&operands[1], &operands[2]),
        _ => return shape.poison(),
    };
    if flags.is_empty() {
        return Ok(chosen);
    }
    lanewise(&[chosen], |lane| Ok(if is_ruled_out(flags, &lane[0]) { Val::Poison } else { lane[0].clone() }))
}

/// A value that may be either of two.
fn either(a: &Val, b: &Val) -> Val {
    match (a, b, Partial::of(a), Partial::of(b)) {
        _ if a == b => a.clone(),
        (Val::Aggregate(a), Val::Aggregate(b), ..) => {
            Val::Aggregate(a.iter().zip(b.iter()).map(|(a, b)| either(a, b)).collect())
        }
        (_, _, Some(x), Some(y)) if x == y => a.clone(),
        (_, _, Some(a), Some(b)) => a.either(&b),
        _ => Val::Poison,
    }
}

/// `None` if the index is out of range, or may be.
fn lane_index(index: &Val, vector: &Val) -> Option<usize> {
    let Val::Int(index) = index else { return None };
    usize::try_from(index.to_u64()?).ok().filter(|&index| index < vector.members().len())
}

fn replace_member(whole: &Val, index: usize, member: Val) -> Val {
    let mut members: Rc<[Val]> = whole.members().into();
    Rc::get_mut(&mut members).expect("the copy is not shared")[index] = member;
    Val::Aggregate(members)
}

fn insert(whole: &Val, member: &Val, path: &[Val]) -> Step<Val> {
    let Some((index, rest)) = path.split_first() else { return Ok(member.clone()) };
    let index = index.unsigned()? as usize;
    Ok(replace_member(whole, index, insert(&whole.members()[index], member, rest)?))
}

fn shuffle(operands: &[Val], lane: &Shape) -> Val {
    let (first, second) = (operands[0].members(), operands[1].members());
    let pick = |index: &Val| match index {
        Val::Int(index) => {
            let index = index.to_u64().unwrap_or(u64::MAX) as usize;
            first.get(index).or_else(|| second.get(index - first.len())).cloned().unwrap_or(Val::Poison)
        }
        // LLVM 14 gives undef for an undef index, and later versions poison.
        Val::Undef(_) => Val::undef(lane.width()),
        _ => Val::Poison,
    };
    Val::Aggregate(operands[2].members().iter().map(pick).collect())
}
