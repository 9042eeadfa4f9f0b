//! Names for memory, from the shape of an address.
//!
//! A name is a guess: two accesses with one name need not touch the same object, nor the other way round.

use crate::ir::{Body, CastOp, Context, GlobalId, Operator, Type, TypeKind, Value};
use crate::memory::address::Step;
use crate::memory::{Offset, Offsets};

/// From the most precise to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// At this offset in a global.
    InGlobal(GlobalId, i64),
    /// This field of any struct of this type.
    Field(Type, u64),
    /// Anywhere in a global.
    Global(GlobalId),
    /// This far from any pointer.
    Offset(i64),
    /// The same, where no named struct says which field that is. No load goes by it.
    Unnamed(i64),
}

/// What an address shows about where it points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct AccessPath {
    pub(super) global: Option<GlobalId>,
    pub(super) field: Option<(Type, u64)>,
    /// From the base, or from the element that the last varying index selects.
    pub(super) offset: i64,
    is_indexed: bool,
}

impl AccessPath {
    pub(super) fn of(offsets: &Offsets<'_>, body: &Body, mut pointer: Value) -> Self {
        let mut outermost: Option<Self> = None;
        for step in Step::chain(offsets.context, body, pointer) {
            match step.operator {
                Operator::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
                Operator::GetElementPtr { source } => {
                    let inner = Self::of_step(offsets, source, step);
                    outermost = Some(outermost.map_or(inner, |outer| outer.after(inner)));
                }
                _ => break,
            }
            pointer = step.from;
        }
        let global = pointer.as_const().and_then(|base| offsets.context.constants.as_global(base));
        Self { global, ..outermost.unwrap_or_default() }
    }

    pub(super) fn start_of(global: GlobalId) -> Self {
        Self { global: Some(global), ..Self::default() }
    }

    /// The path on to a member of the struct or array that this one leads to.
    pub(super) fn member(self, offsets: &Offsets<'_>, aggregate: Type, index: u64) -> Self {
        let types = &offsets.context.types;
        let field = types.struct_body(aggregate).map(|_| (types.erased(aggregate), index));
        Self { field, offset: self.offset + nominal(offsets, offsets.member(aggregate, index)), ..self }
    }

    fn of_step(offsets: &Offsets<'_>, source: Type, step: Step<'_>) -> Self {
        let (context, mut path, mut outer) = (offsets.context, Self::default(), None);
        for index in step.indices() {
            let index = index.and_then(|index| context.constants.as_int(index));
            let position = index.and_then(|index| index.to_u64()).unwrap_or(0);
            let inner = outer.map_or(Some(source), |outer| context.types.member(outer, position));
            let Some(inner) = inner else { break };
            path = match (outer, index) {
                (_, None) => Self { is_indexed: true, ..Self::default() },
                (None, Some(index)) => {
                    Self { offset: nominal(offsets, offsets.distance(source, &[index])), ..path }
                }
                (Some(outer), Some(_)) => path.member(offsets, outer, position),
            };
            outer = Some(inner);
        }
        path
    }

    /// This path, taken from where `earlier` ends.
    fn after(self, earlier: Self) -> Self {
        match self.is_indexed {
            true => self,
            false => Self { offset: self.offset + earlier.offset, is_indexed: earlier.is_indexed, ..self },
        }
    }

    pub(super) fn has_named_field(self, context: &Context) -> bool {
        self.field.is_some_and(|(record, _)| matches!(context.types.kind(record), TypeKind::Named(_)))
    }

    /// The most precise first.
    pub(super) fn keys(self) -> impl Iterator<Item = Key> {
        let Self { global, field, offset, is_indexed } = self;
        let keys = [
            global.filter(|_| !is_indexed).map(|global| Key::InGlobal(global, offset)),
            field.map(|(ty, index)| Key::Field(ty, index)),
            global.map(Key::Global),
            (!is_indexed || field.is_some() || offset != 0).then_some(Key::Offset(offset)),
        ];
        keys.into_iter().flatten()
    }
}

/// Offsets only match loads with stores here, so any one layout will do.
fn nominal(offsets: &Offsets<'_>, offset: Offset) -> i64 {
    offsets.lanes(offset)[0].into()
}
