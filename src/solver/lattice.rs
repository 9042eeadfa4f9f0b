//! What the solver can know about a value.
//!
//! ```text
//!            Varying
//!               |
//!          Refinable(c)
//!           /        \
//!      Exact(c)    Undefined
//!           \        /
//!           Unreached
//! ```
//!
//! A small struct or array has one such fact for each member. Facts only rise, and the height is
//! bounded by [`limits::TRACKED_MEMBERS`], so solving ends. Each fact is true of the program as it stands,
//! whether or not anything is rewritten: that is why `Exact` and `Refinable` are apart.

use smallvec::SmallVec;

use super::objects::Pointer;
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
    Varying,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MembersId(u32);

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
}

/// The operations on facts. It holds the facts about members, so a fact means nothing without it.
#[derive(Debug, Default)]
pub(crate) struct Lattice {
    members: Interner<Box<[Fact]>>,
}

impl Lattice {
    /// The least fact that holds whenever `a` or `b` does. Both are about one type.
    #[inline]
    pub(crate) fn join(&self, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            _ if a == b => a,
            (Fact::Unreached, other) | (other, Fact::Unreached) => other,
            (Fact::Pointer(a), Fact::Pointer(b)) if a.object == b.object => {
                let offset = if a.offset == b.offset { a.offset } else { Offset::UNKNOWN };
                Fact::Pointer(Pointer { object: a.object, offset, nullable: a.nullable || b.nullable })
            }
            (Fact::Varying | Fact::Pointer(_), _) | (_, Fact::Varying | Fact::Pointer(_)) => Fact::Varying,
            (Fact::Members(id), other) | (other, Fact::Members(id)) => self.join_members(id, other),
            (Fact::Undefined, other) | (other, Fact::Undefined) => {
                other.scalar().map_or(other, Fact::Refinable)
            }
            _ => a.scalar().filter(|&a| b.scalar() == Some(a)).map_or(Fact::Varying, Fact::Refinable),
        }
    }

    fn join_members(&self, id: MembersId, other: Fact) -> Fact {
        let members = self.members.get(id.0).iter().enumerate();
        self.aggregate(
            &members.map(|(index, &member)| self.join(member, self.member(other, index))).collect(),
        )
    }

    /// Whether `fact` says all that `other` does, and more.
    pub(crate) fn improves_on(&self, fact: Fact, other: Fact) -> bool {
        matches!(other, Fact::Varying | Fact::Members(_)) && fact != other && self.join(fact, other) == other
    }

    /// `fact`, for a value that may also be poison.
    pub(super) fn weaken(&self, fact: Fact) -> Fact {
        if fact == Fact::Unreached { fact } else { self.join(fact, Fact::Undefined) }
    }

    /// Without whatever may be undefined, since a clone must be right for every call that it gets.
    pub(super) fn bindable(&self, fact: Fact) -> Fact {
        match fact {
            Fact::Exact(_) | Fact::Pointer(_) => fact,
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
