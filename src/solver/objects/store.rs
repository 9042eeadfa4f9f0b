//! The known fields of all objects at one point of a function.

use std::iter;

use smallvec::SmallVec;

use super::{Losses, MemoryModel};
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Const, ConstKind, Int, Type, TypeKind};
use crate::memory::{Offset, Span};
use crate::solver::Fact;

/// Means something only within one solve, or one [`EntryState`](super::EntryState).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Object(pub(crate) u8);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Objects(u128);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    pub(crate) object: Object,
    pub(crate) offset: Offset,
    /// It may also be null, or derived from null, and then no access through it is defined.
    pub(crate) nullable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub(crate) object: Object,
    pub(crate) span: Span,
    /// [`Fact::Exact`] or [`Fact::Pointer`].
    pub(crate) fact: Fact,
}

/// Fields do not overlap, and an object that has escaped has none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Store {
    /// The objects that exist on some path to here. What is said of the others holds on no path.
    pub(crate) born: Objects,
    pub(crate) escaped: Objects,
    pub(crate) fields: Vec<Field>,
    pub(crate) losses: Losses,
}

impl Pointer {
    pub(crate) fn has_offset(self) -> bool {
        self.offset != Offset::UNKNOWN
    }
}

impl Objects {
    /// The objects whose numbers are below `count`.
    pub(crate) fn first(count: u8) -> Self {
        Self((1 << count) - 1)
    }

    pub(crate) fn contains(self, object: Object) -> bool {
        self.0 >> object.0 & 1 == 1
    }

    /// Returns whether the object is new to the set.
    pub(crate) fn insert(&mut self, object: Object) -> bool {
        let is_new = !self.contains(object);
        self.0 |= 1 << object.0;
        is_new
    }

    pub(crate) fn remove(&mut self, object: Object) {
        self.0 &= !(1 << object.0);
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Object> {
        let rests = iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| Object(rest.trailing_zeros() as u8))
    }
}

impl Store {
    /// Starts a new object, of which nothing is known yet.
    pub(crate) fn create(&mut self, object: Object) {
        self.born.insert(object);
        self.escaped.remove(object);
        self.erase(object);
        self.losses.forget(object);
    }

    /// Forgets contents that no one may read again.
    pub(crate) fn erase(&mut self, object: Object) {
        self.fields.retain(|field| field.object != object);
    }

    /// Takes in the end of an object's life. If the pointer is null, the object lives on and keeps its pointers.
    pub(crate) fn discard(&mut self, pointer: Pointer) {
        let may_be_read = |field: &Field| pointer.nullable && field.fact.pointer().is_some();
        self.fields.retain(|field| field.object != pointer.object || may_be_read(field));
    }

    /// The pointer, if its object has not escaped.
    #[inline]
    pub(crate) fn tracked(&self, fact: Fact) -> Option<Pointer> {
        fact.pointer().filter(|pointer| !self.escaped.contains(pointer.object))
    }

    /// Gives up on what a value points to, and on all that can be reached from there.
    #[inline]
    pub(crate) fn lose(&mut self, fact: Fact) {
        if let Some(pointer) = self.tracked(fact) {
            self.escape(pointer.object);
        }
    }

    pub(crate) fn escape(&mut self, object: Object) {
        let mut pending: SmallVec<[Object; 4]> = smallvec::smallvec![object];
        while let Some(object) = pending.pop() {
            if self.escaped.insert(object) {
                let fields = self.fields.extract_if(.., |field| field.object == object);
                pending.extend(fields.filter_map(|field| Some(field.fact.pointer()?.object)));
            }
        }
    }

    /// The fields that an access to `span`, or to anywhere in the object, may touch.
    pub(crate) fn touched(
        &self,
        model: MemoryModel<'_>,
        object: Object,
        span: Option<Span>,
    ) -> SmallVec<[Field; 4]> {
        let may_touch = |field: &&Field| {
            field.object == object && span.is_none_or(|span| model.offsets.may_overlap(span, field.span))
        };
        self.fields.iter().filter(may_touch).copied().collect()
    }

    /// Takes in a read whose result is not followed.
    pub(crate) fn leak(&mut self, model: MemoryModel<'_>, object: Object, span: Option<Span>) {
        self.touched(model, object, span).into_iter().for_each(|field| self.lose(field.fact));
    }

    /// What a load of a scalar gives.
    pub(crate) fn read(&self, model: MemoryModel<'_>, object: Object, span: Span, ty: Type) -> Fact {
        let (context, offsets) = (model.evaluator.context, model.offsets);
        let fields = self.touched(model, object, Some(span));
        let same = fields.iter().find(|field| offsets.is_same(field.span, span));
        let folded = match same.map(|field| field.fact) {
            _ if fields.is_empty() => return Fact::Varying,
            Some(fact @ Fact::Pointer(_)) if model.carries_pointers(ty) => return fact,
            Some(Fact::Exact(stored)) => fold::load_from(context, stored, 0, ty),
            _ => piece_together(model, &fields, span, ty).unwrap_or(Folded::Unknown),
        };
        if let Folded::Value(constant) = folded { Fact::Exact(constant) } else { Fact::Varying }
    }

    /// Takes in a write of something unknown to all of `span`, or else to any part of the object.
    pub(crate) fn clobber(&mut self, model: MemoryModel<'_>, object: Object, span: Option<Span>) {
        let old = self.touched(model, object, span);
        self.fields.retain(|field| !old.contains(field));
        for field in
            old.into_iter().filter(|field| span.is_none_or(|span| !model.offsets.covers(span, field.span)))
        {
            self.lose(field.fact);
            let outside = span.map(|span| {
                [
                    Span { start: field.span.start, end: span.start },
                    Span { start: span.end, end: field.span.end },
                ]
            });
            outside
                .into_iter()
                .flatten()
                .filter_map(|span| field.part(model, span))
                .for_each(|it| self.add(it));
        }
    }

    /// Records a field whose place has been clobbered.
    pub(crate) fn add(&mut self, field: Field) {
        let is_known = matches!(field.fact, Fact::Exact(_) | Fact::Pointer(_));
        if is_known
            && self.fields.len() < limits::KNOWN_FIELDS.count()
            && !self.escaped.contains(field.object)
        {
            self.fields.push(field);
        } else {
            self.lose(field.fact);
        }
    }

    /// Keeps what also holds in `other`. Returns whether anything changed.
    pub(crate) fn join(&mut self, model: MemoryModel<'_>, other: &Self) -> bool {
        self.losses.join(&other.losses);
        if self.fields == other.fields
            && self.escaped == other.escaped.union(self.escaped)
            && self.born == other.born
        {
            return false;
        }
        let mut joined = Self { born: self.born.union(other.born), ..Self::default() };
        joined.fields.reserve(self.fields.len());
        let mut lost: SmallVec<[Fact; 4]> = SmallVec::new();
        for field in &self.fields {
            let fact = if other.fields.contains(field) { field.fact } else { other.weakened(model, field) };
            lost.extend((fact == Fact::Varying).then_some(field.fact));
            joined.add(Field { fact, ..*field });
        }
        for field in other.fields.iter().filter(|field| !self.fields.contains(field)) {
            let kept = joined.touched(model, field.object, Some(field.span));
            let fact = if kept.is_empty() { self.weakened(model, field) } else { Fact::Varying };
            let is_followed = kept.iter().any(|it| it.span == field.span && it.fact.pointer().is_some());
            lost.extend((fact == Fact::Varying && !is_followed).then_some(field.fact));
            joined.add(Field { fact, ..*field });
        }
        self.escaped.union(other.escaped).iter().for_each(|object| joined.escape(object));
        lost.into_iter().for_each(|fact| joined.lose(fact));
        joined.losses = std::mem::take(&mut self.losses);
        std::mem::replace(self, joined) != *self
    }

    /// What is left of another state's field, if it must hold in this state too.
    fn weakened(&self, model: MemoryModel<'_>, field: &Field) -> Fact {
        let own = || match field.fact {
            Fact::Exact(it) => {
                self.read(model, field.object, field.span, model.evaluator.context.constants.ty(it))
            }
            _ => {
                let same =
                    self.fields.iter().find(|own| (own.object, own.span) == (field.object, field.span));
                same.map_or(Fact::Varying, |own| own.fact)
            }
        };
        if self.born.contains(field.object) {
            model.evaluator.lattice.join(field.fact, own())
        } else {
            field.fact
        }
    }
}

impl Field {
    /// The bytes of a constant that lie in `span`, as a field of their own.
    pub(crate) fn part(self, model: MemoryModel<'_>, span: Span) -> Option<Self> {
        let (context, offsets) = (model.evaluator.context, model.offsets);
        let length = offsets
            .bytes(offsets.length_of(span))
            .filter(|length| (1..=limits::PIECED_BYTES.get() as i64).contains(length))?;
        let inner = offsets.bytes(offsets.subtract(span.start, self.span.start))?.try_into().ok()?;
        offsets.covers(self.span, span).then_some(())?;
        match fold::load_from(context, self.fact.scalar()?, inner, context.types.int(8 * length as u32)) {
            Folded::Value(part) => Some(Self { span, fact: Fact::Exact(part), ..self }),
            _ => None,
        }
    }
}

/// A value that no one field holds as such.
fn piece_together(model: MemoryModel<'_>, fields: &[Field], span: Span, ty: Type) -> Option<Folded> {
    let (context, offsets) = (model.evaluator.context, model.offsets);
    let is_zero = |field: &Field| {
        field.fact.scalar().and_then(|it| context.constants.as_int(it)).is_some_and(Int::is_zero)
    };
    if !context.layout.is_known() {
        let is_covered = |lane: usize| {
            let range = |span: Span| offsets.lanes(span.start)[lane]..offsets.lanes(span.end)[lane];
            range(span).all(|at| fields.iter().any(|field| is_zero(field) && range(field.span).contains(&at)))
        };
        let is_scalar = matches!(
            context.types.kind(ty),
            TypeKind::Int(..=128) | TypeKind::Pointer { address_space: 0, .. }
        );
        return (is_scalar && (0..4).all(is_covered)).then(|| fold::canonical(context, context.zero(ty)));
    }
    let from = |field: &Field, at: i64, ty| {
        Some(fold::load_from(
            context,
            field.fact.scalar()?,
            (at - offsets.bytes(field.span.start)?).try_into().ok()?,
            ty,
        ))
    };
    let (start, end) = (offsets.bytes(span.start)?, offsets.bytes(span.end)?);
    if let [field] = fields {
        return from(field, start, ty);
    }
    let byte = |at: i64| {
        let field = fields
            .iter()
            .find(|it| offsets.bytes(it.span.start) <= Some(at) && Some(at) < offsets.bytes(it.span.end))?;
        let Folded::Value(byte) = from(field, at, Type::I8)? else { return None };
        Some(context.constants.as_int(byte)?.to_u64()? as u8)
    };
    let bytes: Box<[u8]> = (end - start <= limits::PIECED_BYTES.get() as i64)
        .then(|| (start..end).map(byte).collect::<Option<_>>())??;
    let array = context.types.intern(TypeKind::Array { len: bytes.len() as u64, element: Type::I8 });
    let whole: Const = context.constants.intern(array, ConstKind::Bytes(bytes));
    Some(fold::load_from(context, whole, 0, ty))
}

impl MemoryModel<'_> {
    /// Whether a value of this type can hold a known pointer: it is one, or an integer as wide.
    pub(crate) fn carries_pointers(self, ty: Type) -> bool {
        let context = self.evaluator.context;
        let width = context.types.int_width(ty);
        self.offsets.can_measure(ty) || (width.is_some() && width == fold::integer_width(context, Type::PTR))
    }
}
