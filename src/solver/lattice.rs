//! What the solver can know about a value.
//!
//! ```text
//!                     Varying
//!              /         |         \
//!         Number       Record     MayPoint
//!            |           |           |
//!      Refinable(c)    (null)     Pointer
//!        /      \
//!   Exact(c)  Undefined                        and `Unreached` below all
//! ```
//!
//! A small struct or array has one such fact for each member. Each fact is true of the program as it stands,
//! whether or not anything is rewritten: that is why `Exact` and `Refinable` are apart.
//!
//! Facts only rise, and none can rise for ever, so solving ends:
//!
//! - An aggregate has at most [`limits::TRACKED_MEMBERS`] members.
//! - A number is a set of at most [`limits::POSSIBLE_VALUES`] values, and after that some bits and a range. No operation
//!   widens a range: each comes from a comparison in the text, or from the bits. Where neither of two numbers holds the
//!   other, their join keeps only whole groups of bits, of which there are ten.
//! - The join of two records has no field that either lacks, and each is finite.
//! - A pointer loses its offset, its tag and its object at most once each.

use smallvec::SmallVec;

use super::numbers::Number;
use super::objects::{Object, Pointer, RecordId, Records};
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Const, Context, Type, TypeKind};
use crate::memory::Offset;
use crate::support::Interner;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    /// No execution computes the value.
    Unreached,
    /// Always `undef` or `poison`.
    Undefined,
    /// Always this canonical constant.
    Exact(Const),
    /// This constant, or undefined in a way that allows it. It may replace the value, but `freeze` of
    /// the value may be something else.
    Refinable(Const),
    /// A small aggregate. Its members are not all `Unreached`, all `Undefined` or all `Varying`.
    Members(MembersId),
    /// The address of an object whose contents are followed, as a pointer or an integer. It is below
    /// `Varying`, and above the same with a known offset. Only a walk has these, and never as members.
    Pointer(Pointer),
    /// This place in a followed object, or else a pointer that is `Varying`. Only a walk has these.
    MayPoint(Object, Offset),
    /// A pointer, also as an integer, to an object of which the final fields are known.
    Record(RecordId),
    /// An integer in a set of more than one, or undefined in a way that allows that.
    Number(NumberId),
    Varying,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MembersId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NumberId(u32);

pub(super) type Members = SmallVec<[Fact; 4]>;

impl Fact {
    /// The constant that may replace a value that is not tracked by members.
    pub(crate) fn scalar(self) -> Option<Const> {
        match self {
            Self::Exact(constant) | Self::Refinable(constant) => Some(constant),
            _ => None,
        }
    }

    pub(crate) fn exact(self) -> Option<Const> {
        if let Self::Exact(constant) = self { Some(constant) } else { None }
    }

    pub(crate) fn pointer(self) -> Option<Pointer> {
        if let Self::Pointer(pointer) = self { Some(pointer) } else { None }
    }

    /// The followed object that the value may point to.
    #[inline]
    pub(crate) fn object(self) -> Option<Object> {
        match self {
            Self::Pointer(Pointer { object, .. }) | Self::MayPoint(object, _) => Some(object),
            _ => None,
        }
    }
}

/// The operations on facts. It holds members, numbers and records, so a fact means nothing without it.
#[derive(Debug, Default)]
pub(crate) struct Lattice {
    members: Interner<Box<[Fact]>>,
    numbers: Interner<Number>,
    pub(super) records: Records,
}

impl Lattice {
    /// A fact that holds whenever `a` or `b` does. Both are about one type. [`MemoryModel::join`] knows more of records.
    ///
    /// [`MemoryModel::join`]: super::MemoryModel::join
    #[inline]
    pub(crate) fn join(&self, context: &Context, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            _ if a == b => a,
            (Fact::Unreached, other) | (other, Fact::Unreached) => other,
            (Fact::Pointer(a), Fact::Pointer(b)) if a.object == b.object => Fact::Pointer(a.join(b)),
            (Fact::Varying | Fact::Pointer(_) | Fact::MayPoint(..) | Fact::Record(_), _)
            | (_, Fact::Varying | Fact::Pointer(_) | Fact::MayPoint(..) | Fact::Record(_)) => Fact::Varying,
            (Fact::Members(id), other) | (other, Fact::Members(id)) => self.join_members(context, id, other),
            (Fact::Undefined, other) | (other, Fact::Undefined) => {
                other.scalar().map_or(other, Fact::Refinable)
            }
            (Fact::Number(_), _) | (_, Fact::Number(_)) => {
                let both = self.as_number(context, a).zip(self.as_number(context, b));
                both.map_or(Fact::Varying, |(a, b)| self.of_number(context, a.join(&b)))
            }
            _ => a.scalar().filter(|&a| b.scalar() == Some(a)).map_or(Fact::Varying, Fact::Refinable),
        }
    }

    fn join_members(&self, context: &Context, id: MembersId, other: Fact) -> Fact {
        let members = self.members.get(id.0).iter().enumerate();
        self.aggregate(
            &members.map(|(index, &member)| self.join(context, member, self.member(other, index))).collect(),
        )
    }

    #[inline]
    pub(crate) fn number(&self, fact: Fact) -> Option<&Number> {
        if let Fact::Number(id) = fact { Some(self.numbers.get(id.0)) } else { None }
    }

    /// The same, for an integer constant too.
    pub(super) fn as_number(&self, context: &Context, fact: Fact) -> Option<Number> {
        self.number(fact).cloned().or_else(|| Number::of_int(context.constants.as_int(fact.scalar()?)?))
    }

    pub(super) fn of_number(&self, context: &Context, number: Number) -> Fact {
        match number.only_value() {
            Some(value) => Fact::Refinable(context.int(value)),
            None if number.is_any() => Fact::Varying,
            None => Fact::Number(NumberId(self.numbers.intern(number))),
        }
    }

    /// Without the constants that may be undefined, since a clone must be right for every call that it gets.
    pub(super) fn bindable(&self, fact: Fact) -> Fact {
        match fact {
            Fact::Exact(_) | Fact::Pointer(_) | Fact::Record(_) | Fact::Number(_) => fact,
            Fact::Members(_) => {
                self.aggregate(&self.members(fact).iter().map(|&it| self.bindable(it)).collect())
            }
            _ => Fact::Varying,
        }
    }

    /// Empty unless the fact is [`Fact::Members`].
    pub(crate) fn members(&self, fact: Fact) -> &[Fact] {
        if let Fact::Members(id) = fact { self.members.get(id.0) } else { &[] }
    }

    /// The fact about a member of an aggregate that is tracked by members.
    pub(super) fn member(&self, aggregate: Fact, index: usize) -> Fact {
        match aggregate {
            Fact::Members(id) => self.members.get(id.0).get(index).copied().unwrap_or(Fact::Varying),
            Fact::Exact(_) | Fact::Refinable(_) => Fact::Varying,
            uniform => uniform,
        }
    }

    pub(super) fn aggregate(&self, members: &Members) -> Fact {
        let uniform = [Fact::Varying, Fact::Undefined, Fact::Unreached];
        uniform
            .into_iter()
            .find(|fact| members.iter().all(|member| member == fact))
            .unwrap_or_else(|| Fact::Members(MembersId(self.members.intern_slice(members))))
    }

    #[inline]
    pub(super) fn of_folded(&self, context: &Context, folded: Folded) -> Fact {
        match folded {
            Folded::Value(constant) => self.of_canonical(context, constant),
            Folded::Undefined => Fact::Undefined,
            Folded::Unknown => Fact::Varying,
        }
    }

    /// The fact about a value that is exactly this canonical constant.
    #[inline]
    pub(crate) fn of_canonical(&self, context: &Context, constant: Const) -> Fact {
        let Some(count) = tracked_members(context, context.constants.ty(constant)) else {
            return Fact::Exact(constant);
        };
        self.aggregate(
            &(0..count)
                .map(|index| self.of_folded(context, fold::member(context, constant, index)))
                .collect(),
        )
    }

    /// The canonical constant that may replace a value of type `ty`.
    #[inline]
    pub(crate) fn replacement(&self, context: &Context, fact: Fact, ty: Type) -> Option<Const> {
        let Fact::Members(id) = fact else { return fact.scalar() };
        let members = (0..).zip(self.members.get(id.0)).map(|(index, &member)| {
            let ty = context.types.erased(context.types.member(ty, index)?);
            if member == Fact::Undefined {
                Some(context.undef(ty))
            } else {
                self.replacement(context, member, ty)
            }
        });
        Some(fold::aggregate(context, ty, &members.collect::<Option<Vec<_>>>()?))
    }

    /// The canonical constant that a value of type `ty` always is.
    pub(crate) fn exactly(&self, context: &Context, fact: Fact, ty: Type) -> Option<Const> {
        self.is_exact(fact).then(|| self.replacement(context, fact, ty)).flatten()
    }

    pub(super) fn is_exact(&self, fact: Fact) -> bool {
        match fact {
            Fact::Members(id) => self.members.get(id.0).iter().all(|&member| self.is_exact(member)),
            _ => matches!(fact, Fact::Exact(_)),
        }
    }
}

/// How many members values of `ty` have, if they are tracked one by one.
#[inline]
pub(super) fn tracked_members(context: &Context, ty: Type) -> Option<u64> {
    let count = aggregate_len(context, ty)?;
    let mut room = limits::TRACKED_MEMBERS.get();
    fits(context, ty, &mut room).then_some(count)
}

#[inline]
fn aggregate_len(context: &Context, ty: Type) -> Option<u64> {
    match context.types.kind(ty) {
        TypeKind::Struct(_) | TypeKind::Named(_) | TypeKind::Array { .. } => context.types.member_count(ty),
        _ => None,
    }
}

fn fits(context: &Context, ty: Type, room: &mut u64) -> bool {
    let count = aggregate_len(context, ty).unwrap_or(0);
    let Some(left) = room.checked_sub(count) else { return false };
    *room = left;
    (0..count).all(|index| context.types.member(ty, index).is_some_and(|member| fits(context, member, room)))
}
