//! The transfer functions: the fact about a result, from the facts about the operands.
//!
//! They are monotone. An `Undefined` operand may yet rise to any constant, so most of them answer
//! `Unreached` for it, and the body's solver gives up on those results once nothing else moves.

use smallvec::SmallVec;

use super::lattice::{Members, tracked_members};
use super::{Exits, Fact, Lattice};
use crate::analysis::{Builtin, References, fits_callee};
use crate::fold::{self, FloatMode, Folded, Intrinsic};
use crate::ir::{
    AttrKind, Attrs, Const, ConstKind, Context, Definition, Flags, FloatFormat, GlobalId, Inst, IntOp,
    IntPredicate, Op, Operator, Type, TypeKind, Value,
};

/// What solving needs to know of the module.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Evaluator<'a> {
    pub(crate) context: &'a Context,
    pub(crate) references: &'a References,
    pub(crate) lattice: &'a Lattice,
}

/// Whether a parameter is not simply the value that was passed: it is a copy, or tied to a stack slot.
pub(crate) fn is_copied_or_pinned(context: &Context, attrs: Attrs) -> bool {
    let kinds = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];
    context.attributes.has_any(attrs, &kinds)
}

/// Whether an operation's result is unknown once its first operand is, whatever the others are.
#[inline]
pub(super) fn follows_first_operand(operator: Operator) -> bool {
    use {IntOp::*, IntPredicate::*};
    matches!(
        operator,
        Operator::GetElementPtr { .. }
            | Operator::Cast(_)
            | Operator::Int(Add | Sub | Xor | Shl | LShr | AShr)
            | Operator::ICmp(Eq | Ne)
    )
}

/// Whether a call only hands its arguments to its callee, and takes the result.
pub(super) fn is_detachable(context: &Context, inst: &Inst) -> bool {
    inst.as_call().is_some_and(|call| {
        call.bundles.is_empty()
            && !call.is_guaranteed_tail(context)
            && !call.arg_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs))
    })
}

impl Evaluator<'_> {
    #[inline]
    pub(crate) fn join(self, a: Fact, b: Fact) -> Fact {
        self.lattice.join(self.context, a, b)
    }

    /// The join, except that two different integers keep the bits that they share.
    pub(super) fn join_tags(self, a: Fact, b: Fact) -> Fact {
        let number = |fact: Fact| self.lattice.as_number(self.context, fact);
        match self.join(a, b) {
            Fact::Varying
                if let Some(shared) = number(a).zip(number(b)).map(|(a, b)| a.widen(&b))
                    && shared.has_tag() =>
            {
                self.lattice.of_number(self.context, shared)
            }
            joined => joined,
        }
    }

    /// Whether `fact` says all that `other` does, and more.
    pub(crate) fn improves_on(self, fact: Fact, other: Fact) -> bool {
        matches!(other, Fact::Varying | Fact::Members(_) | Fact::Number(_))
            && fact != other
            && self.join(fact, other) == other
    }

    /// `fact`, for a value that may also be poison.
    pub(super) fn weaken(self, fact: Fact) -> Fact {
        if fact == Fact::Unreached { fact } else { self.join(fact, Fact::Undefined) }
    }

    pub(super) fn is_null(self, fact: Fact) -> bool {
        fact.exact().is_some_and(|constant| {
            *self.context.constants.kind(constant) == ConstKind::Null
                && self.context.constants.ty(constant) == Type::PTR
        })
    }

    #[inline]
    pub(crate) fn constant(self, written: Const) -> Fact {
        let constant = self.context.constants.get(written);
        match constant.kind {
            ConstKind::Int(_) if constant.ty.is_common_int() => Fact::Exact(written),
            ConstKind::Null if constant.ty == Type::PTR => Fact::Exact(written),
            _ => self.uncommon_constant(written),
        }
    }

    fn uncommon_constant(self, written: Const) -> Fact {
        match self.context.constants.kind(written) {
            ConstKind::Null | ConstKind::Float(_) | ConstKind::Int(_) | ConstKind::Global(_) => {
                match fold::canonical(self.context, written) {
                    Folded::Value(constant) => Fact::Exact(constant),
                    _ => Fact::Varying,
                }
            }
            _ => self.lattice.of_folded(self.context, fold::canonical(self.context, written)),
        }
    }

    /// The function that a call runs, given the fact about its callee, if the two fit each other.
    pub(crate) fn target(self, inst: &Inst, callee: impl FnOnce() -> Fact) -> Option<GlobalId> {
        // Intrinsics, and local members of comdats, can be called by name but are not values that travel.
        let target = inst
            .named_callee(self.context)
            .or_else(|| self.context.constants.as_global(callee().scalar()?))?;
        (fits_callee(self.context, inst, target) && !inst.has_bundle(self.context, b"ptrauth"))
            .then_some(target)
    }

    /// Whether callers may rely on what a function's body returns.
    pub(crate) fn shares_result(self, function: GlobalId) -> bool {
        self.context.definition(function) == Definition::Exact
            && !self.context.is_frozen(function)
            && !self.context.has_attr(function, AttrKind::NoIpa)
            && !self.references.is_coroutine(function)
    }

    pub(crate) fn intrinsic(self, callee: GlobalId) -> Option<Intrinsic> {
        self.context[callee]
            .is_declaration()
            .then(|| Intrinsic::from_name(self.context.name_of(callee)))
            .flatten()
    }

    /// The edges that a conditional branch or a switch can take.
    pub(crate) fn exits(self, inst: &Inst, condition: Fact) -> Exits {
        let int = |fact: Fact| self.context.constants.as_int(fact.scalar()?);
        let chosen = || {
            let condition = int(condition)?;
            if matches!(inst.op, Op::CondBr) {
                return inst.operands[if condition.is_zero() { 2 } else { 1 }].as_block();
            }
            for (case, target) in inst.pairs().skip(1) {
                if int(self.constant(case.as_const()?))? == condition {
                    return Some(target);
                }
            }
            inst.operands[1].as_block()
        };
        let narrowed =
            || self.only_case(inst, self.lattice.number(condition).filter(|_| inst.op == Op::Switch)?);
        chosen().or_else(narrowed).map_or(Exits::All, Exits::Only)
    }

    pub(super) fn call_intrinsic(
        self,
        mode: FloatMode,
        intrinsic: Intrinsic,
        inst: &Inst,
        args: &[Fact],
    ) -> Fact {
        let fold = |args: &[Const]| fold::intrinsic(self.context, mode, intrinsic, inst.flags, inst.ty, args);
        match *args {
            [number @ Fact::Number(_)] => {
                self.for_each_value(number, |value| fold(&[value])).unwrap_or(Fact::Varying)
            }
            _ => self.fold_all(args, fold),
        }
    }

    /// What a function of the C library returns for constant data. `builtin` is what the call means.
    pub(super) fn call_library(
        self,
        mode: FloatMode,
        builtin: Builtin,
        callee: GlobalId,
        inst: &Inst,
        args: &[Fact],
    ) -> Option<Fact> {
        if builtin == Builtin::ExactMath {
            return self.square_root(mode, inst, args);
        }
        matches!(builtin, Builtin::Inspect | Builtin::Search).then_some(())?;
        let args: SmallVec<[Const; 4]> = args.iter().map(|arg| arg.exact()).collect::<Option<_>>()?;
        let is_constant = |global| self.references.is_read_only(self.context, global);
        (self.context[callee].is_declaration() && is_detachable(self.context, inst)).then_some(())?;
        fold::string_function(self.context, self.context.name_of(callee), inst.ty, &args, is_constant)
            .map(Fact::Exact)
    }

    /// Only of a number that sets no `errno`, in the default environment.
    fn square_root(self, mode: FloatMode, call: &Inst, args: &[Fact]) -> Option<Fact> {
        let ConstKind::Float(square) = self.context.constants.kind(args[0].exact()?) else { return None };
        let sign = if square.format == FloatFormat::Single { 31 } else { 63 };
        (square.bits >> sign == 0
            && is_detachable(self.context, call)
            && !call.call_has_attr(self.context, AttrKind::StrictFp))
        .then(|| self.call_intrinsic(mode, Intrinsic::SQUARE_ROOT, call, args))
        .filter(|root| root.exact().is_some())
    }

    /// Whether a value is an address in a record, or in a variable that is never written.
    pub(crate) fn is_data(self, fact: Fact) -> bool {
        let address = fact.exact().and_then(|it| fold::address_of(self.context, it));
        matches!(fact, Fact::Record(_))
            || address.is_some_and(|at| self.references.is_read_only(self.context, at.base))
    }

    #[inline]
    pub(crate) fn load(self, inst: &Inst, pointer: Fact) -> Fact {
        if pointer == Fact::Varying { Fact::Varying } else { self.load_from_constant(inst, pointer) }
    }

    fn load_from_constant(self, inst: &Inst, pointer: Fact) -> Fact {
        if !inst.is_plain_access() {
            return Fact::Varying;
        }
        // `!invariant.load` does not count: a runtime may replace the initializer before the first load.
        self.fold_all(&[pointer], |pointer| {
            fold::address_of(self.context, pointer[0])
                .filter(|address| self.references.is_read_only(self.context, address.base))
                .map_or(Folded::Unknown, |address| fold::load(self.context, &address, inst.ty))
        })
    }

    pub(crate) fn operate(self, mode: FloatMode, inst: &Inst, operands: &[Fact]) -> Fact {
        let Op::Pure(operator) = inst.op else { unreachable!("only pure operations are operated") };
        match (operator, operands) {
            _ if operands.contains(&Fact::Unreached) && operator != Operator::Select => Fact::Unreached,
            (Operator::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false),
            (Operator::ExtractValue, &[aggregate, ..]) => self.extract(aggregate, &inst.operands[1..]),
            (Operator::InsertValue, &[aggregate, member, ..]) => {
                self.insert(inst.ty, aggregate, member, &inst.operands[2..])
            }
            (Operator::Freeze, &[Fact::Undefined | Fact::Refinable(_) | Fact::Members(_)]) => Fact::Varying,
            (_, &[Fact::Varying, other]) if other != Fact::Undefined => self.absorb(operator, 1, other),
            (_, &[other, Fact::Varying]) if other != Fact::Undefined => self.absorb(operator, 0, other),
            _ => {
                let fold = |operands: &[Const]| {
                    fold::operate(self.context, mode, operator, inst.flags, inst.ty, operands)
                };
                let mut result = self.fold_all(operands, fold);
                if operands.len() == 2 && matches!(self.context.types.kind(inst.ty), TypeKind::Vector { .. })
                {
                    result = self.below_absorbed(operator, operands, result);
                }
                // Fast-math flags allow other results as well.
                if inst.flags.intersects(Flags::FAST) { self.weaken(result) } else { result }
            }
        }
    }

    /// Folds if every operand is a constant.
    #[inline]
    fn fold_all(self, operands: &[Fact], fold: impl FnOnce(&[Const]) -> Folded) -> Fact {
        if operands.iter().any(|fact| matches!(fact, Fact::Unreached | Fact::Undefined)) {
            return Fact::Unreached;
        }
        let Some(constants) = operands.iter().map(|fact| fact.scalar()).collect::<Option<SmallVec<[_; 4]>>>()
        else {
            return Fact::Varying;
        };
        let result = self.lattice.of_folded(self.context, fold(&constants));
        if operands.iter().all(|fact| matches!(fact, Fact::Exact(_))) { result } else { self.weaken(result) }
    }

    /// The result when one operand settles it. The other may be poison, so it is only refinable.
    fn absorb(self, operator: Operator, position: usize, known: Fact) -> Fact {
        let result = known.scalar().and_then(|known| fold::absorb(self.context, operator, position, known));
        result.map_or(Fact::Varying, Fact::Refinable)
    }

    /// A folded vector can keep a poison lane where absorbing gives a value. Absorbing then wins, since
    /// it is the answer once the other operand rises.
    fn below_absorbed(self, operator: Operator, operands: &[Fact], folded: Fact) -> Fact {
        let mut absorbed = operands.iter().enumerate().map(|(at, &known)| self.absorb(operator, at, known));
        absorbed.find(|&bound| self.join(folded, bound) != bound).unwrap_or(folded)
    }

    fn select(self, condition: Fact, if_true: Fact, if_false: Fact) -> Fact {
        let chosen = match condition {
            Fact::Unreached | Fact::Undefined => return Fact::Unreached,
            Fact::Exact(Const::TRUE) => return if_true,
            Fact::Exact(Const::FALSE) => return if_false,
            Fact::Refinable(Const::TRUE) => if_true,
            Fact::Refinable(Const::FALSE) => if_false,
            _ => self.join(if_true, if_false),
        };
        // The condition may be poison.
        self.weaken(chosen)
    }

    fn index(self, operand: Value) -> u64 {
        let index = operand.as_const().and_then(|index| self.context.constants.as_int(index)?.to_u64());
        index.expect("an index into an aggregate is an integer constant")
    }

    fn extract(self, aggregate: Fact, path: &[Value]) -> Fact {
        path.iter().map(|&index| self.index(index)).fold(aggregate, |aggregate, index| match aggregate {
            Fact::Exact(_) | Fact::Refinable(_) => {
                self.fold_all(&[aggregate], |whole| fold::member(self.context, whole[0], index))
            }
            _ => self.lattice.member(aggregate, index as usize),
        })
    }

    /// Recursion is bounded, as it goes only into aggregates that are small enough to track.
    fn insert(self, ty: Type, aggregate: Fact, member: Fact, path: &[Value]) -> Fact {
        let Some((&first, rest)) = path.split_first() else { return member };
        let first = self.index(first);
        let (Some(count), Some(inner)) =
            (tracked_members(self.context, ty), self.context.types.member(ty, first))
        else {
            return Fact::Varying;
        };
        let members: Members = (0..count)
            .map(|index| {
                let old = self.lattice.member(aggregate, index as usize);
                if index == first { self.insert(inner, old, member, rest) } else { old }
            })
            .collect();
        self.lattice.aggregate(&members)
    }
}
