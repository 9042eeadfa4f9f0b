//! What pure operations give, and what arithmetic does with pointers to objects and records.

use smallvec::SmallVec;

use super::Walk;
use crate::cost::limits;
use crate::fold;
use crate::ir::{BlockId, CastOp, Const, Flags, Inst, Int, IntOp, IntPredicate, Op, Operator, Type, Value};
use crate::memory::Offset;
use crate::solver::evaluate::follows_first_operand;
use crate::solver::objects::{Object, Pointer, Read, Store, Target};
use crate::solver::{Evaluator, Fact};

impl Walk<'_, '_> {
    #[inline]
    pub(super) fn pure(&mut self, inst: &Inst, store: Option<&mut Store>) -> Fact {
        // Most operations are on values of which nothing is known.
        let is_unknown = |&value: &Value| value.as_const().is_none() && self.of(value) == Fact::Varying;
        if let (Op::Pure(operator), [first, rest @ ..]) = (&inst.op, &inst.operands[..])
            && follows_first_operand(*operator)
            && is_unknown(first)
            && rest.iter().all(|it| it.as_const().is_some() || is_unknown(it))
            && !self.may_set_tag(*operator)
        {
            return Fact::Varying;
        }
        self.operate(inst, store)
    }

    fn may_set_tag(&self, operator: Operator) -> bool {
        self.has_tags && matches!(operator, Operator::Int(IntOp::Or | IntOp::Shl))
    }

    fn operate(&mut self, inst: &Inst, mut store: Option<&mut Store>) -> Fact {
        let (Op::Pure(operator), evaluator) = (&inst.op, self.model.evaluator) else {
            unreachable!("only pure operations come here")
        };
        let mut operands: SmallVec<[Fact; 4]> = inst.operands.iter().map(|&value| self.of(value)).collect();
        let is_address =
            |fact: &Fact| matches!(fact, Fact::Pointer(_) | Fact::MayPoint(..) | Fact::Record(_));
        if operands.iter().any(is_address) {
            if let Some(fact) = self.on_pointers(*operator, inst, &operands, store.as_deref_mut()) {
                return fact;
            }
            if let Some(store) = store {
                operands.iter().for_each(|&fact| store.lose(fact));
            }
            // A record stays what it is as a member, since nothing has to escape for it.
            let is_lost = |fact: &&mut Fact| {
                is_address(fact) && (fact.object().is_some() || *operator != Operator::InsertValue)
            };
            operands.iter_mut().filter(is_lost).for_each(|fact| *fact = Fact::Varying);
        }
        if let Some(vector) = self.on_lanes(*operator, inst, &operands) {
            return vector;
        }
        match (settled(evaluator.operate(self.float_mode, inst, &operands), &operands), &operands[..]) {
            (Fact::Varying, &[_, a, b]) if self.has_tags && *operator == Operator::Select => {
                evaluator.weaken(evaluator.join_tags(a, b))
            }
            (Fact::Varying, _)
                if self.may_set_tag(*operator) || operands.iter().any(|it| matches!(it, Fact::Number(_))) =>
            {
                evaluator.on_numbers(self.written(), inst, &operands)
            }
            (result, _) => result,
        }
    }

    /// What LLVM makes of neighbouring values: a vector that is built from nothing, or chosen lane by lane.
    fn on_lanes(&self, operator: Operator, inst: &Inst, operands: &[Fact]) -> Option<Fact> {
        let Evaluator { context, lattice, .. } = self.model.evaluator;
        let constants = match (operator, operands) {
            (Operator::InsertElement, &[Fact::Undefined, Fact::Exact(lane), Fact::Exact(index)]) => {
                [inst.operands[0].as_const()?, lane, index]
            }
            (Operator::Select, &[Fact::Exact(lanes), Fact::Exact(a), Fact::Exact(b)])
                if context.constants.ty(lanes) != Type::I1 =>
            {
                [lanes, a, b]
            }
            _ => return None,
        };
        inst.flags.is_empty().then(|| {
            lattice.of_folded(
                context,
                fold::operate(context, self.float_mode, operator, inst.flags, inst.ty, &constants),
            )
        })
    }

    /// `None` if the result may hold or reveal the address in a way that is not followed.
    fn on_pointers(
        &mut self,
        operator: Operator,
        inst: &Inst,
        operands: &[Fact],
        store: Option<&mut Store>,
    ) -> Option<Fact> {
        let (model, context) = (self.model, self.model.evaluator.context);
        let is_plain =
            |ty| context.types.address_space(ty).is_none_or(|space| space == 0) && model.carries_pointers(ty);
        let first_type = self.body.type_of(context, inst.operands[0]);
        Some(match (operator, operands) {
            _ if operands.contains(&Fact::Unreached) => Fact::Unreached,
            (Operator::GetElementPtr { source }, &[base, ref indices @ ..])
                if context.types.is_pointer(inst.ty) && indices.iter().all(|it| it.object().is_none()) =>
            {
                let indices: Option<SmallVec<[&Int; 4]>> =
                    indices.iter().map(|&index| self.int(index)).collect();
                self.moved(
                    base,
                    indices.map_or(Offset::UNKNOWN, |indices| model.offsets.distance(source, &indices)),
                )?
            }
            (Operator::Cast(CastOp::BitCast), &[fact]) if context.types.is_pointer(inst.ty) => fact,
            // Until the integer is used in some other way, no other code can learn the address.
            (Operator::Cast(CastOp::PtrToInt | CastOp::IntToPtr), &[fact])
                if is_plain(inst.ty) && is_plain(first_type) =>
            {
                fact
            }
            (Operator::Int(op), &[a, b]) => match (self.int(a), self.int(b)) {
                (None, Some(number)) => self.with_number(op, inst.flags, a, number.to_i64()?)?,
                (Some(number), None) if op != IntOp::Sub => {
                    self.with_number(op, inst.flags, b, number.to_i64()?)?
                }
                _ => return None,
            },
            (
                Operator::Select,
                &[Fact::Exact(Const::TRUE), chosen, _] | &[Fact::Exact(Const::FALSE), _, chosen],
            ) => chosen,
            (Operator::Select, &[_, a, b]) => {
                store?.merge(model, model.join(a, b), [a, b].into_iter(), self.given)
            }
            (Operator::ICmp(predicate), &[a, b]) => {
                let (pointer, other) = if model.address(a).is_some() { (a, b) } else { (b, a) };
                let differs = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
                    && is_plain(first_type)
                    && self.differs(pointer, other, store.as_deref());
                // Equal addresses give no right to each other's object.
                let is_harmless =
                    || context.types.is_pointer(first_type) || self.int(other).is_some_and(Int::is_zero);
                match differs {
                    true => Fact::Exact((predicate == IntPredicate::Ne).into()),
                    false => is_harmless().then_some(Fact::Varying)?,
                }
            }
            _ => return None,
        })
    }

    fn int(&self, fact: Fact) -> Option<&Int> {
        self.model.evaluator.context.constants.as_int(fact.exact()?)
    }

    fn moved(&self, pointer: Fact, by: Offset) -> Option<Fact> {
        let model = self.model;
        match pointer {
            Fact::MayPoint(object, offset) => Some(Fact::MayPoint(object, model.offsets.add(offset, by))),
            _ => Some(model.of_address(model.address(pointer)?.moved(model, by))),
        }
    }

    /// A step within an object, or a tag that is set, tested or removed.
    fn with_number(&mut self, op: IntOp, flags: Flags, pointer: Fact, number: i64) -> Option<Fact> {
        let (model, mask) = (self.model, limits::TAG_MASK.get() as i64);
        let is_tag = (0..=mask).contains(&number);
        let step = match op {
            IntOp::Add => number,
            IntOp::Sub => number.checked_neg()?,
            IntOp::Or if is_tag && flags.contains(Flags::DISJOINT) => number,
            IntOp::Or if is_tag => !self.tag_of(pointer)? & number,
            IntOp::Xor if is_tag => self.tag_of(pointer).map(|tag| (tag ^ number) - tag)?,
            IntOp::And if is_tag => {
                let low = |tag| Fact::Exact(model.evaluator.context.int(Int::from_i64(64, tag & number)));
                return Some(self.tag_of(pointer).map_or(Fact::Varying, low));
            }
            IntOp::And if number | mask == -1 => -(self.tag_of(pointer)? & !number),
            _ => return None,
        };
        Some(model.offsets.of_bytes(step))
            .filter(|&by| by != Offset::UNKNOWN)
            .and_then(|by| self.moved(pointer, by))
    }

    fn tag_of(&mut self, pointer: Fact) -> Option<i64> {
        let Pointer { object, tag, .. } = self.model.address(pointer)?;
        tag.inspect(|_| self.note_about(object, Read::Tag)).map(i64::from)
    }

    /// Whether a pointer cannot equal a constant.
    fn differs(&mut self, pointer: Fact, constant: Fact, store: Option<&Store>) -> bool {
        let pointer = pointer
            .pointer()
            .zip(store)
            .map_or(pointer, |(pointer, store)| Fact::Pointer(store.refined(pointer)));
        let Some(address) = self.model.address(pointer) else { return false };
        let number = if self.model.evaluator.is_null(constant) {
            Some(0)
        } else {
            self.int(constant).and_then(Int::to_i64)
        };
        let Some(number) = number else { return false };
        if number == 0 && !address.is_nullable() && address.offset == Offset::ZERO {
            self.note_about(address.object, Read::Nullness);
            return true;
        }
        let low = number & limits::TAG_MASK.get() as i64;
        address.tag.is_some_and(|tag| i64::from(tag) != low) && self.tag_of(pointer).is_some()
    }

    fn note_about(&mut self, target: Target, read: fn(Option<Object>) -> Read) {
        match target {
            Target::Object(object) => self.note(object, read(Some(object))),
            Target::Record(_) => self.summary.note(read(None)),
        }
    }

    /// The value that a branch compares with null in its own block, and its target if the value is null.
    pub(super) fn null_test(&self, block: BlockId) -> Option<(Value, BlockId)> {
        let branch = &self.body[self.body.terminator(block)];
        let (Op::CondBr, &[Value::Inst(test), if_true, if_false]) = (&branch.op, &branch.operands[..]) else {
            return None;
        };
        let (&Op::Pure(Operator::ICmp(predicate)), &[tested, Value::Const(null)]) =
            (&self.body[test].op, &self.body[test].operands[..])
        else {
            return None;
        };
        let if_null = match predicate {
            IntPredicate::Eq => if_true,
            IntPredicate::Ne => if_false,
            _ => return None,
        };
        let is_test =
            self.model.address(self.of(tested)).is_some_and(|pointer| pointer.offset == Offset::ZERO)
                && self.model.evaluator.constant(null)
                    == Fact::Exact(self.model.evaluator.context.zero(Type::PTR))
                && if_true != if_false
                && self.structure.uses.block_of(test) == block;
        is_test.then_some((tested, if_null.as_block()?))
    }
}

/// The sparse solver waits to see what becomes of an undefined operand. This one assumes the worst.
#[inline]
pub(super) fn settled(result: Fact, operands: &[Fact]) -> Fact {
    if result == Fact::Unreached && operands.contains(&Fact::Undefined) { Fact::Varying } else { result }
}
