//! Offsets within an object, with or without a data layout.
//!
//! Without one, an offset is measured under four assumed layouts at once, and two spans are the same, or
//! apart, only if they are so under all four. A proof that can be repeated is made under each in turn.

use std::array;
use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::cost::limits;
use crate::fold;
use crate::ir::{CastOp, Const, ConstKind, Context, DataLayout, Int, Operator, Type};
use crate::support::Interner;

/// What targets do with pointers and padding. The first four are the lanes of an offset: pointers of 64 and
/// 32 bits, each with both usual alignments of 64-bit numbers.
const ASSUMED: [&str; 6] = [
    "e-p:64:64-i64:64-f64:64-i128:128-f80:128",
    "e-p:64:64-i64:32-f64:64-i128:32",
    "e-p:32:32-i64:64-f64:64-i128:64",
    "e-p:32:32-i64:32-f64:32-i128:32-f80:32",
    "e-p:16:16-i32:16-i64:16-f32:16-f64:16",
    "e-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8",
];

fn assumed_layout(index: usize) -> DataLayout {
    DataLayout::new(ASSUMED[index].as_bytes(), b"").expect("the assumed layouts are valid")
}

/// Means something only to the [`Offsets`] that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Offset(i32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) start: Offset,
    pub(crate) end: Offset,
}

impl Offset {
    pub(crate) const ZERO: Self = Self(0);
    /// Somewhere in the object. Arithmetic on it gives it again.
    pub(crate) const UNKNOWN: Self = Self(i32::MIN);
}

/// The assumed layouts, and the bytes of each offset under them.
type Assumed = ([DataLayout; 4], Interner<[i32; 4]>);

#[derive(Debug)]
pub(crate) struct Offsets<'a> {
    pub(super) context: &'a Context,
    layout: &'a DataLayout,
    /// `None` if `layout` is known, and then an offset is its number of bytes.
    assumed: Option<Box<Assumed>>,
    /// What most accesses need: the size of a plain pointer, and whether it can be measured.
    pointer: (Offset, bool),
}

impl<'a> Offsets<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self::under(context, &context.layout)
    }

    /// Visits the module's own layout, or else each assumed one. Under it, every offset has its [`Self::bytes`].
    pub(super) fn for_each_layout(context: &Context, mut visit: impl FnMut(&Offsets<'_>)) {
        if context.layout.is_known() {
            return visit(&Offsets::new(context));
        }
        for index in 0..ASSUMED.len() {
            visit(&Offsets::under(context, &assumed_layout(index)));
        }
    }

    fn under(context: &'a Context, layout: &'a DataLayout) -> Self {
        let assumed = (!layout.is_known()).then(|| {
            let interned = Interner::default();
            assert_eq!(interned.intern([0; 4]), 0, "zero is interned first");
            Box::new((array::from_fn(assumed_layout), interned))
        });
        let offsets = Self { context, layout, assumed, pointer: (Offset::UNKNOWN, false) };
        Self { pointer: (offsets.measure_type(Type::PTR), offsets.is_wide(Type::PTR)), ..offsets }
    }

    /// Whether pointers of this type are wide enough for offsets not to wrap round.
    pub(crate) fn can_measure(&self, pointer: Type) -> bool {
        if pointer == Type::PTR { self.pointer.1 } else { self.is_wide(pointer) }
    }

    fn is_wide(&self, pointer: Type) -> bool {
        let space = self.context.types.address_space(pointer);
        space.is_some_and(|space| self.assumed.is_some() || self.layout.index_width(space) >= Some(32))
    }

    /// The bytes under each layout, the first of which is the module's or else that of x86-64.
    #[inline]
    pub(crate) fn lanes(&self, offset: Offset) -> [i32; 4] {
        match &self.assumed {
            Some(assumed) if offset != Offset::UNKNOWN => *assumed.1.get(offset.0 as u32),
            _ => [offset.0; 4],
        }
    }

    /// Some total order, which does not depend on how offsets were interned.
    #[inline]
    pub(crate) fn order(&self, a: Offset, b: Offset) -> Ordering {
        if self.assumed.is_none() { a.0.cmp(&b.0) } else { self.lanes(a).cmp(&self.lanes(b)) }
    }

    /// `None` without a layout, unless the offset does not depend on one.
    pub(crate) fn bytes(&self, offset: Offset) -> Option<i64> {
        let [first, rest @ ..] = self.lanes(offset);
        (offset != Offset::UNKNOWN && rest == [first; 3]).then_some(first.into())
    }

    #[inline]
    fn measure(&self, bytes: impl Fn(usize, &DataLayout) -> Option<i64>) -> Offset {
        let Some(assumed) = &self.assumed else {
            return bytes(0, self.layout).and_then(near).map_or(Offset::UNKNOWN, Offset);
        };
        match array::from_fn(|lane| bytes(lane, &assumed.0[lane]).and_then(near)) {
            [Some(a), Some(b), Some(c), Some(d)] => Offset(assumed.1.intern([a, b, c, d]) as i32),
            _ => Offset::UNKNOWN,
        }
    }

    pub(crate) fn of_bytes(&self, bytes: i64) -> Offset {
        self.measure(|_, _| Some(bytes))
    }

    pub(crate) fn size_of(&self, ty: Type) -> Offset {
        if ty == Type::PTR { self.pointer.0 } else { self.measure_type(ty) }
    }

    fn measure_type(&self, ty: Type) -> Offset {
        self.measure(|_, layout| layout.store_size(&self.context.types, ty)?.try_into().ok())
    }

    /// How far a `getelementptr` moves.
    pub(crate) fn distance(&self, source: Type, indices: &[&Int]) -> Offset {
        self.measure(|_, layout| fold::distance(&self.context.types, layout, source, indices))
    }

    /// The same for indices as they are written, where `None` is not a constant.
    pub(crate) fn step(&self, source: Type, indices: impl Iterator<Item = Option<Const>>) -> Offset {
        let indices = indices.map(|index| self.context.constants.as_int(index?));
        let indices: Option<SmallVec<[_; 4]>> = indices.collect();
        indices.map_or(Offset::UNKNOWN, |indices| self.distance(source, &indices))
    }

    pub(crate) fn member(&self, aggregate: Type, index: u64) -> Offset {
        self.distance(aggregate, &[&Int::from_u64(32, 0), &Int::from_u64(32, index)])
    }

    /// A length as it is written: a number, or the `getelementptr` from null that stands for `sizeof`.
    pub(crate) fn length(&self, written: Const) -> Offset {
        let constants = &self.context.constants;
        let size_of = || {
            let ConstKind::Expr(cast) = constants.kind(written) else { return None };
            let ConstKind::Expr(step) = constants.kind(cast.operands[0]) else { return None };
            let (Operator::Cast(CastOp::PtrToInt), Operator::GetElementPtr { source }, &[base, count]) =
                (cast.operator, step.operator, &*step.operands)
            else {
                return None;
            };
            let is_wide = self.context.types.int_width(constants.ty(written)) >= Some(32);
            let count = constants.as_int(count).filter(|count| is_wide && !count.is_negative())?;
            (*constants.kind(base) == ConstKind::Null).then(|| self.distance(source, &[count]))
        };
        let number = || Some(self.of_bytes(constants.as_int(written)?.to_u64()?.try_into().ok()?));
        number().or_else(size_of).unwrap_or(Offset::UNKNOWN)
    }

    #[inline]
    fn combine(&self, a: Offset, b: Offset, sign: i64) -> Offset {
        match b {
            _ if a == Offset::UNKNOWN => a,
            Offset::UNKNOWN => b,
            Offset::ZERO => a,
            _ if self.assumed.is_none() => {
                near(i64::from(a.0) + sign * i64::from(b.0)).map_or(Offset::UNKNOWN, Offset)
            }
            _ => self.measure(|lane, _| {
                Some(i64::from(self.lanes(a)[lane]) + sign * i64::from(self.lanes(b)[lane]))
            }),
        }
    }

    #[inline]
    pub(crate) fn add(&self, a: Offset, b: Offset) -> Offset {
        self.combine(a, b, 1)
    }

    #[inline]
    pub(crate) fn subtract(&self, a: Offset, b: Offset) -> Offset {
        self.combine(a, b, -1)
    }

    /// `None` if either end is not known.
    #[inline]
    pub(crate) fn span(&self, start: Offset, length: Offset) -> Option<Span> {
        Some(Span { start, end: self.add(start, length) }).filter(|span| span.end != Offset::UNKNOWN)
    }

    #[inline]
    pub(crate) fn length_of(&self, span: Span) -> Offset {
        self.subtract(span.end, span.start)
    }

    #[inline]
    pub(crate) fn moved(&self, span: Span, by: Offset) -> Option<Span> {
        self.span(self.add(span.start, by), self.length_of(span))
    }

    #[inline]
    fn is_at_most(&self, a: Offset, b: Offset) -> bool {
        match self.assumed {
            None => a.0 <= b.0,
            Some(_) => self.lanes(a).into_iter().zip(self.lanes(b)).all(|(a, b)| a <= b),
        }
    }

    #[inline]
    pub(crate) fn may_overlap(&self, a: Span, b: Span) -> bool {
        !self.is_at_most(a.end, b.start) && !self.is_at_most(b.end, a.start)
    }

    pub(crate) fn covers(&self, outer: Span, inner: Span) -> bool {
        self.is_at_most(outer.start, inner.start) && self.is_at_most(inner.end, outer.end)
    }

    /// Without a layout, a pointer fills the same place as an `i64`.
    pub(crate) fn is_same(&self, a: Span, b: Span) -> bool {
        a.start == b.start && self.lanes(a.end)[0] == self.lanes(b.end)[0]
    }
}

#[inline]
fn near(bytes: i64) -> Option<i32> {
    let farthest = limits::FARTHEST_OFFSET.get() as i64;
    (-farthest..farthest).contains(&bytes).then_some(bytes as i32)
}
