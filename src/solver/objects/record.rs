//! Pointers of which only the final fields behind them are known.
//!
//! Nothing writes a final field, so such a fact holds wherever the pointer goes, and for as long as it may be used.
//! It says nothing of which object that is. Equal contents are interned once, so a tree of any size is one word.

use std::hash::Hasher;

use smallvec::SmallVec;

use super::store::read_among;
use super::{Field, MemoryModel, Nullness, Object, Objects, Pointer, Store};
use crate::cost::limits;
use crate::fold;
use crate::ir::{Const, ConstKind, Context, Operator, Type};
use crate::memory::{Offset, Span};
use crate::solver::{Fact, is_callback};
use crate::support::Interner;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RecordId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ContentsId(u32);

/// [`Fact::Exact`] or [`Fact::Record`], and where it is.
pub(crate) type FinalField = (Span, Fact);

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Contents {
    /// Follows from the content alone, so it orders and names signatures alike on every run.
    pub(crate) digest: u64,
    pub(crate) has_callback: bool,
    /// Its fields are at the same places on any target, so they can be searched for.
    is_plain: bool,
    /// In order, and never none.
    pub(crate) fields: Box<[FinalField]>,
}

/// What a user promises of a value.
#[derive(Debug, Clone)]
pub(crate) enum Promised {
    Constant(Const),
    /// It leads to these fields, each at so many bytes, which do not change while it is in use.
    Pointer(Vec<(i64, Promised)>),
}

impl Promised {
    pub(crate) fn for_each_constant(&self, visit: &mut dyn FnMut(Const)) {
        match self {
            Self::Constant(constant) => visit(*constant),
            Self::Pointer(fields) => fields.iter().for_each(|(_, field)| field.for_each_constant(visit)),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Records {
    pointers: Interner<Pointer<ContentsId>>,
    contents: Interner<Contents>,
}

impl<'a> MemoryModel<'a> {
    fn records(self) -> &'a Records {
        &self.evaluator.lattice.records
    }

    #[inline]
    pub(crate) fn record(self, fact: Fact) -> Option<Pointer<ContentsId>> {
        if let Fact::Record(id) = fact { Some(*self.records().pointers.get(id.0)) } else { None }
    }

    pub(crate) fn contents(self, id: ContentsId) -> &'a Contents {
        self.records().contents.get(id.0)
    }

    pub(crate) fn of_record(self, pointer: Pointer<ContentsId>) -> Fact {
        let nullness = if pointer.is_nullable() { Nullness::Maybe } else { Nullness::Never };
        match pointer.has_offset() {
            true => Fact::Record(RecordId(self.records().pointers.intern(Pointer { nullness, ..pointer }))),
            false => Fact::Varying,
        }
    }

    pub(crate) fn of_promise(self, promised: &Promised) -> Fact {
        let (context, offsets) = (self.evaluator.context, self.offsets);
        let field = |(start, field): &(i64, Promised)| {
            let ty = if let &Promised::Constant(constant) = field {
                context.constants.ty(constant)
            } else {
                context.pointer_to(Type::I8, 0)
            };
            Some((offsets.span(offsets.of_bytes(*start), offsets.size_of(ty))?, self.of_promise(field)))
        };
        match promised {
            &Promised::Constant(constant) => self.evaluator.constant(constant),
            Promised::Pointer(fields) => {
                let start =
                    |object| Pointer { object, offset: Offset::ZERO, nullness: Nullness::Never, tag: None };
                self.intern_contents(fields.iter().filter_map(field))
                    .map_or(Fact::Varying, |it| self.of_record(start(it)))
            }
        }
    }

    /// Leaves out what a record cannot hold. `None` if that is everything.
    pub(super) fn intern_contents(self, fields: impl IntoIterator<Item = FinalField>) -> Option<ContentsId> {
        let mut digested =
            Vec::from_iter(fields.into_iter().filter_map(|field| Some((field, self.digest(field.1)?))));
        digested.sort_unstable_by(|((a, _), _), ((b, _), _)| self.offsets.order(a.start, b.start));
        let mut hasher = fnv::FnvHasher::default();
        for ((span, _), digest) in &digested {
            hasher.write(&digest.to_le_bytes());
            for lane in [span.start, span.end].into_iter().flat_map(|offset| self.offsets.lanes(offset)) {
                hasher.write(&lane.to_le_bytes());
            }
        }
        let fields: Box<[_]> = digested.into_iter().map(|(field, _)| field).collect();
        let has_callback = fields.iter().any(|&(_, fact)| is_callback(self, fact));
        (!fields.is_empty()).then(|| {
            ContentsId(self.records().contents.intern(Contents {
                digest: hasher.finish(),
                has_callback,
                is_plain: fields.iter().all(|(span, _)| {
                    self.offsets.bytes(span.start).and(self.offsets.bytes(span.end)).is_some()
                }),
                fields,
            }))
        })
    }

    /// `None` for a fact that a record cannot hold.
    pub(crate) fn digest(self, fact: Fact) -> Option<u64> {
        let mut hasher = fnv::FnvHasher::default();
        match self.record(fact) {
            Some(pointer) => {
                hasher.write(&self.contents(pointer.object).digest.to_le_bytes());
                hasher.write(&[pointer.is_nullable().into(), pointer.tag.unwrap_or(u8::MAX)]);
                for lane in self.offsets.lanes(pointer.offset) {
                    hasher.write(&lane.to_le_bytes());
                }
            }
            None => digest_constant(self.evaluator.context, fact.exact()?, &mut hasher)?,
        }
        Some(hasher.finish())
    }

    /// What a load of a scalar gives.
    pub(crate) fn read_record(self, contents: ContentsId, span: Span, ty: Type) -> Fact {
        read_among(self, &self.touched_in(contents, Some(span)), span, ty)
    }

    /// The fields that an access may touch. Their object means nothing.
    pub(crate) fn touched_in(self, contents: ContentsId, span: Option<Span>) -> SmallVec<[Field; 4]> {
        let (Contents { fields, is_plain, .. }, bytes) =
            (self.contents(contents), |offset| self.offsets.bytes(offset));
        let fields = match span.map(|span| (bytes(span.start), bytes(span.end))).filter(|_| *is_plain) {
            Some((start @ Some(_), end @ Some(_))) => {
                let rest = &fields[fields.partition_point(|(own, _)| bytes(own.end) <= start)..];
                rest[..rest.partition_point(|(own, _)| bytes(own.start) < end)].iter()
            }
            _ => fields.iter(),
        };
        let touched = fields.filter(|(own, _)| span.is_none_or(|span| self.offsets.may_overlap(span, *own)));
        touched.map(|&(span, fact)| Field::new(Object(0), span, fact)).collect()
    }

    /// The join, which also knows of records.
    #[inline]
    pub(crate) fn join(self, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            _ if a == b => a,
            (record @ Fact::Record(_), other) | (other, record @ Fact::Record(_)) => {
                match self.record(record) {
                    Some(pointer) if self.evaluator.is_null(other) => self.of_record(pointer.or_null()),
                    _ => self.join_nested(a, b, &mut limits::JOINED_RECORDS.get()),
                }
            }
            _ => self.evaluator.join(a, b),
        }
    }

    /// A null field does not join with a record, or a list would grow longer with each trip of the loop that builds it.
    fn join_nested(self, a: Fact, b: Fact, left: &mut u64) -> Fact {
        let (Some(x), Some(y), true) = (self.record(a), self.record(b), a != b && *left > 0) else {
            return self.evaluator.join(a, b);
        };
        *left -= 1;
        let contents = if x.object == y.object {
            Some(x.object)
        } else {
            let order = |a: &&FinalField, b: &&FinalField| self.offsets.order(a.0.start, b.0.start);
            let pairs = itertools::merge_join_by(
                &self.contents(x.object).fields,
                &self.contents(y.object).fields,
                order,
            );
            let shared = pairs.filter_map(|pair| pair.both()).filter(|(own, other)| own.0 == other.0);
            self.intern_contents(shared.map(|(own, other)| (own.0, self.join_nested(own.1, other.1, left))))
        };
        contents.map_or(Fact::Varying, |contents| self.of_record(x.join(y).to(contents)))
    }
}

impl Store {
    /// What stays known of a value if its object is given up: the final fields that it leads to.
    pub(crate) fn view(&self, model: MemoryModel<'_>, fact: Fact) -> Fact {
        match fact {
            Fact::Pointer(_) => Viewer::new(model, self).view(fact),
            Fact::MayPoint(..) => Fact::Varying,
            other => other,
        }
    }

    /// The contents of an object that nothing writes any more.
    #[inline]
    pub(crate) fn sealed(&self, object: Object) -> Option<ContentsId> {
        self.seals.iter().find(|(sealed, _)| *sealed == object).map(|&(_, contents)| contents)
    }

    /// Needs every field of the object final. It then takes no room, unless it leads to an object that may change.
    pub(crate) fn seal(&mut self, model: MemoryModel<'_>, object: Object) {
        let mut fields = self.fields.iter().filter(|field| field.object == object);
        let is_followed =
            |fact: Fact| fact.pointer().is_some_and(|to| self.is_followed(to.object) && to.object != object);
        if self.sealed(object).is_none()
            && fields.all(|field| field.is_final && !is_followed(field.fact))
            && let Some(contents) = Viewer::new(model, self).contents(object)
        {
            self.escape(object);
            self.erase(object);
            self.seals.push((object, contents));
        }
    }
}

struct Viewer<'a> {
    model: MemoryModel<'a>,
    store: &'a Store,
    entered: Objects,
    finished: Vec<(Object, ContentsId)>,
}

impl<'a> Viewer<'a> {
    fn new(model: MemoryModel<'a>, store: &'a Store) -> Self {
        Self { model, store, entered: Objects::default(), finished: Vec::new() }
    }

    fn view(&mut self, fact: Fact) -> Fact {
        let Fact::Pointer(pointer) = fact else { return fact };
        let contents = self.contents(pointer.object);
        contents
            .map_or(Fact::Varying, |contents| self.model.of_record(self.store.refined(pointer).to(contents)))
    }

    /// A pointer that closes a cycle is left out.
    fn contents(&mut self, object: Object) -> Option<ContentsId> {
        if let Some(sealed) = self.store.sealed(object) {
            return Some(sealed);
        } else if !self.entered.insert(object) {
            return self.finished.iter().find(|(known, _)| *known == object).map(|&(_, contents)| contents);
        }
        let (model, store) = (self.model, self.store);
        let fields = store.fields.iter().filter(|field| field.object == object && field.is_final);
        let contents = model.intern_contents(fields.map(|field| (field.span, self.view(field.fact))))?;
        self.finished.push((object, contents));
        Some(contents)
    }
}

/// Recursion is bounded, as canonical constants are small.
fn digest_constant(context: &Context, constant: Const, hasher: &mut fnv::FnvHasher) -> Option<()> {
    if let Some(address) = fold::address_of(context, constant) {
        hasher.write(context.symbols.get(context[address.base].spelling));
        match address.offset {
            fold::Offset::Bytes(bytes) => hasher.write(&bytes.to_le_bytes()),
            fold::Offset::Path(path) => path.iter().for_each(|index| hasher.write(&index.to_le_bytes())),
        }
        return Some(());
    }
    match context.constants.kind(constant) {
        ConstKind::Int(int) => hasher.write(&int.to_u64()?.to_le_bytes()),
        ConstKind::Float(float) => hasher.write(&float.bits.to_le_bytes()),
        ConstKind::Null => hasher.write(b"null"),
        ConstKind::BlockAddress { .. } => {
            hasher.write(text::shared_constant_text(context, constant).as_bytes())
        }
        ConstKind::Expr(expr) if let Operator::Cast(cast) = expr.operator => {
            hasher.write(cast.keyword().as_bytes());
            digest_constant(context, expr.operands[0], hasher)?;
        }
        _ => return None,
    }
    Some(())
}
