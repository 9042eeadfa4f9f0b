//! The known fields of all objects at one point of a function.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Carving, ContentsId, Losses, MemoryModel, Nullness, Object, Objects, Pointer};
use crate::cost::limits::{self, Limit};
use crate::fold::{self, Folded};
use crate::ir::{Const, ConstKind, Int, Type, TypeKind};
use crate::memory::{Offset, Span};
use crate::solver::Fact;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub(crate) object: Object,
    pub(crate) span: Span,
    /// [`Fact::Exact`], [`Fact::Pointer`] or [`Fact::Record`].
    pub(crate) fact: Fact,
    /// Nothing writes it again.
    pub(crate) is_final: bool,
}

/// Fields do not overlap. Those of an escaped object point only to escaped objects.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Store {
    /// The objects that exist on some path to here. What is said of the others holds on no path.
    pub(crate) born: Objects,
    /// The born objects whose allocation may have failed, going by the path to here.
    pub(crate) doubtful: Objects,
    pub(crate) escaped: Objects,
    pub(crate) fields: Vec<Field>,
    /// Escaped objects that nothing writes any more. They have no entry in `fields`.
    pub(crate) seals: Vec<(Object, ContentsId)>,
    pub(crate) carvings: Vec<Carving>,
    /// The objects that have been carved, whether or not that still keeps them apart.
    pub(crate) in_arena: Objects,
    /// It is that of one path, so it is seldom copied or joined, and may hold more.
    pub(crate) is_roomy: bool,
    pub(crate) losses: Losses,
}

impl Store {
    /// Starts a new object, of which nothing is known yet.
    pub(crate) fn create(&mut self, object: Object) {
        self.remove(object);
        self.born.insert(object);
        self.fields.retain(|field| field.fact.object() != Some(object));
        self.losses.forget(object);
    }

    /// Takes in that an object does not exist on this path, or no longer.
    pub(crate) fn remove(&mut self, object: Object) {
        self.born.remove(object);
        self.doubtful.remove(object);
        self.escaped.remove(object);
        self.in_arena.remove(object);
        self.erase(object);
        self.carvings.retain(|carving| carving.object != object);
    }

    /// Forgets contents that no one may read again.
    pub(crate) fn erase(&mut self, object: Object) {
        self.fields.retain(|field| field.object != object);
        self.seals.retain(|&(sealed, _)| sealed != object);
    }

    /// Takes in the end of an object's life. If the pointer is null, the object lives on and keeps its pointers.
    pub(crate) fn discard(&mut self, pointer: Pointer) {
        let may_be_read =
            |field: &Field| pointer.nullness == Nullness::Maybe && field.fact.pointer().is_some();
        self.fields.retain(|field| field.object != pointer.object || may_be_read(field));
    }

    /// The pointer, if its object has not escaped.
    #[inline]
    pub(crate) fn tracked(&self, fact: Fact) -> Option<Pointer> {
        fact.pointer().filter(|pointer| !self.escaped.contains(pointer.object))
    }

    /// With what the path to here has shown of whether it is null.
    #[inline]
    pub(crate) fn refined(&self, pointer: Pointer) -> Pointer {
        let exists = self.born.contains(pointer.object) && !self.doubtful.contains(pointer.object);
        if exists && pointer.nullness == Nullness::IfAbsent {
            Pointer { nullness: Nullness::Never, ..pointer }
        } else {
            pointer
        }
    }

    /// Takes in an access through a pointer, or a test that has found it not to be null.
    #[inline]
    pub(crate) fn confirm(&mut self, pointer: Pointer) {
        self.doubtful.remove(pointer.object);
    }

    /// Gives up on what a value points to, and on all that can be reached from there.
    #[inline]
    pub(crate) fn lose(&mut self, fact: Fact) {
        if let Some(object) = fact.object().filter(|&object| !self.escaped.contains(object)) {
            self.escape(object);
        }
    }

    pub(crate) fn escape(&mut self, object: Object) {
        let mut pending: SmallVec<[Object; 4]> = smallvec::smallvec![object];
        while let Some(object) = pending.pop() {
            if self.escaped.insert(object) {
                self.fields.retain(|field| {
                    pending.extend(field.fact.object().filter(|_| field.object == object));
                    field.object != object || field.is_final
                });
            }
        }
    }

    /// The fact about a value that is one of `facts`, given their `joined` fact. Objects that it does not name escape.
    ///
    /// One of the `given` objects that points into itself is spared: what it hands out is a buffer, and not the object.
    pub(crate) fn merge(
        &mut self,
        model: MemoryModel<'_>,
        joined: Fact,
        facts: impl Iterator<Item = Fact> + Clone,
        given: u8,
    ) -> Fact {
        let is_plain = |fact: Fact| fact.object().is_none() && !matches!(fact, Fact::Record(_));
        if joined != Fact::Varying || facts.clone().all(is_plain) {
            return joined;
        }
        let holds_itself = |&object: &Object| {
            let mut fields = self.fields.iter().filter(|field| field.object == object);
            object.0 < given
                && !self.escaped.contains(object)
                && fields.any(|field| field.fact.object() == Some(object))
        };
        let spared = facts.clone().filter_map(Fact::object).find(holds_itself);
        let offsets = facts.clone().filter_map(|fact| match fact {
            Fact::Pointer(Pointer { object, offset, .. }) | Fact::MayPoint(object, offset) => {
                (Some(object) == spared).then_some(offset)
            }
            _ => None,
        });
        let merged = match spared {
            Some(object) => {
                Fact::MayPoint(object, offsets.into_iter().all_equal_value().unwrap_or(Offset::UNKNOWN))
            }
            None => facts.clone().fold(Fact::Unreached, |all, fact| model.join(all, self.view(model, fact))),
        };
        facts.filter(|fact| fact.object() != spared).for_each(|fact| self.lose(fact));
        merged
    }

    /// Makes an object escape, and forgets all but its final fields.
    pub(crate) fn abandon(&mut self, object: Object) {
        self.escape(object);
        self.fields.retain(|field| field.object != object || field.is_final);
        self.carvings.retain(|carving| carving.object != object);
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
        read_among(model, &self.touched(model, object, Some(span)), span, ty)
    }

    /// Takes in a write of something unknown to all of `span`, or else to any part of the object.
    pub(crate) fn clobber(&mut self, model: MemoryModel<'_>, object: Object, span: Option<Span>) {
        let old = self.touched(model, object, span);
        self.fields.retain(|field| !old.contains(field) || (field.is_final && span.is_none()));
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

    pub(crate) fn capacity(&self) -> Limit {
        if self.is_roomy { limits::EVALUATED_FIELDS } else { limits::KNOWN_FIELDS }
    }

    /// Records a field that holds now, and whose place has been clobbered.
    pub(crate) fn add(&mut self, field: Field) {
        let is_known = matches!(field.fact, Fact::Exact(_) | Fact::Pointer(_) | Fact::Record(_));
        let is_kept = is_known && self.fields.len() < self.capacity().count();
        if is_kept {
            self.fields.push(field);
        }
        if !is_kept || self.escaped.contains(field.object) {
            self.lose(field.fact);
        }
    }

    /// Keeps what also holds in `other`. Returns whether anything changed.
    pub(crate) fn join(&mut self, model: MemoryModel<'_>, other: &Self) -> bool {
        self.losses.join(&other.losses);
        if self.fields == other.fields
            && self.escaped == other.escaped.union(self.escaped)
            && self.doubtful == other.doubtful.union(self.doubtful)
            && self.born == other.born
            && self.seals == other.seals
            && self.carvings == other.carvings
            && self.in_arena == other.in_arena
        {
            return false;
        }
        let born = self.born.union(other.born);
        // Where an object does not exist, a pointer to it may be the null that stands for that.
        let doubtful =
            self.doubtful.union(other.doubtful).union(born.difference(self.born.intersection(other.born)));
        let in_arena = self.in_arena.union(other.in_arena);
        let mut joined = Self { born, doubtful, in_arena, is_roomy: self.is_roomy, ..Self::default() };
        joined.fields.reserve(self.fields.len());
        let mut lost: SmallVec<[Fact; 4]> = SmallVec::new();
        for field in &self.fields {
            let kept = if other.fields.contains(field) { *field } else { other.weakened(model, self, field) };
            lost.extend(
                kept.fact.pointer().is_none().then_some(field.fact).filter(|fact| fact.pointer().is_some()),
            );
            joined.add(kept);
        }
        for field in other.fields.iter().filter(|field| !self.fields.contains(field)) {
            let mut kept = joined.touched(model, field.object, Some(field.span));
            if kept.is_empty() {
                kept.push(self.weakened(model, other, field));
                joined.add(kept[0]);
            }
            let is_followed = kept.iter().any(|it| it.span == field.span && it.fact.pointer().is_some());
            lost.extend((!is_followed).then_some(field.fact));
        }
        let private = self.born.difference(self.escaped).union(other.born.difference(other.escaped));
        let escaped = self.escaped.union(other.escaped);
        joined.escaped = joined.escaped.union(escaped.difference(private));
        escaped.iter().for_each(|object| joined.escape(object));
        lost.into_iter().for_each(|fact| joined.lose(fact));
        joined.join_seals(model, self, other);
        joined.join_carvings(model, self, other);
        joined.losses = std::mem::take(&mut self.losses);
        std::mem::replace(self, joined) != *self
    }

    fn join_seals(&mut self, model: MemoryModel<'_>, own: &Self, other: &Self) {
        for &(object, contents) in &own.seals {
            let start = Pointer::start_of(object, Nullness::Never);
            let [sealed, theirs] =
                [model.of_record(start.to(contents)), other.view(model, Fact::Pointer(start))];
            let joined = if other.born.contains(object) { model.join(sealed, theirs) } else { sealed };
            let is_shared = !other.born.contains(object) || other.sealed(object).is_some();
            self.seals
                .extend(model.record(joined).filter(|_| is_shared).map(|joined| (object, joined.object)));
        }
        self.seals.extend(other.seals.iter().filter(|&&(object, _)| !own.born.contains(object)));
    }

    /// What is left of a field of `owner`, if it must hold in this state too.
    fn weakened(&self, model: MemoryModel<'_>, owner: &Self, field: &Field) -> Field {
        if !self.born.contains(field.object) {
            return *field;
        }
        let touched = self.touched(model, field.object, Some(field.span));
        let own = match (field.fact, &touched[..]) {
            (_, [same]) if same.span == field.span && same.fact.exact().is_none() => same.fact,
            (Fact::Exact(it), _) => {
                read_among(model, &touched, field.span, model.evaluator.context.constants.ty(it))
            }
            (_, [same]) if same.span == field.span => same.fact,
            _ => Fact::Varying,
        };
        let fact = match model.join(field.fact, own) {
            Fact::Varying if own != Fact::Varying => {
                model.join(owner.view(model, field.fact), self.view(model, own))
            }
            joined => joined,
        };
        Field { fact, is_final: field.is_final && touched.iter().all(|own| own.is_final), ..*field }
    }
}

/// What a load of a scalar gives, which touches these fields.
pub(super) fn read_among(model: MemoryModel<'_>, fields: &[Field], span: Span, ty: Type) -> Fact {
    let same = fields.iter().find(|field| model.offsets.is_same(field.span, span));
    let folded = match same.map(|field| field.fact) {
        _ if fields.is_empty() => return Fact::Varying,
        Some(fact @ (Fact::Pointer(_) | Fact::Record(_))) if model.carries_pointers(ty) => return fact,
        Some(Fact::Exact(stored)) => fold::load_from(model.evaluator.context, stored, 0, ty),
        _ => piece_together(model, fields, span, ty).unwrap_or(Folded::Unknown),
    };
    if let Folded::Value(constant) = folded { Fact::Exact(constant) } else { Fact::Varying }
}

impl Field {
    pub(crate) fn new(object: Object, span: Span, fact: Fact) -> Self {
        Self { object, span, fact, is_final: false }
    }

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
    /// The join, except that an object or null is still that object.
    pub(crate) fn join_or_null(self, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            (Fact::Pointer(pointer), other) | (other, Fact::Pointer(pointer))
                if self.evaluator.is_null(other) =>
            {
                Fact::Pointer(pointer.or_null())
            }
            _ => self.join(a, b),
        }
    }

    /// Whether a value of this type can hold a known pointer: it is one, or an integer as wide.
    pub(crate) fn carries_pointers(self, ty: Type) -> bool {
        let context = self.evaluator.context;
        let width = context.types.int_width(ty);
        self.offsets.can_measure(ty) || (width.is_some() && width == fold::integer_width(context, Type::PTR))
    }
}
