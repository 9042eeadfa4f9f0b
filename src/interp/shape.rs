//! Types as the machine sees them: sizes and offsets, with no tie to a module.

use std::rc::Rc;
use std::sync::LazyLock;

use ahash::AHashMap;
use num_traits::ToPrimitive;

use super::{Datum, Pointer, Step, Stop, Val};
use crate::fold::scalar::{Sign, float};
use crate::ir::{ByteOrder, Context, DataLayout, Float, FloatFormat, Int, Type, TypeKind};
use crate::text::type_text;

/// Named structs can nest without end, and values are walked by recursion.
const DEEPEST: u32 = 1_100;
/// The most scalars in a value that is held in a register.
const MOST_SCALARS: u64 = 1 << 16;
/// Wider arithmetic is too slow to count as one step.
const WIDEST_INT: u32 = 1 << 14;

#[derive(Debug, PartialEq)]
pub(super) struct Shape {
    pub(super) kind: Kind,
    /// The bytes that a load or store touches.
    pub(super) store_size: u64,
    /// The distance between the elements of an array.
    pub(super) size: u64,
    pub(super) align: u64,
    scalars: u64,
    depth: u32,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Int(u32),
    Float(FloatFormat),
    Pointer,
    Vector(u64, Rc<Shape>),
    Array(u64, Rc<Shape>),
    /// Each field with its offset.
    Struct(Box<[(u64, Rc<Shape>)]>),
}

/// The shapes of one module's types.
#[derive(Debug)]
pub(super) struct Shapes<'a> {
    context: &'a Context,
    /// For what the module's layout leaves open. It caches by type, so each module needs its own.
    x86_64: LazyLock<DataLayout>,
    known: AHashMap<Type, Rc<Shape>>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(context: &'a Context) -> Step<Self> {
        let layout = &context.layout;
        if layout.is_known()
            && (layout.byte_order(), layout.pointer_width(0)) != (Some(ByteOrder::Little), Some(64))
        {
            return Err(Stop::unsupported("a target that is not little-endian with 64-bit pointers"));
        }
        let x86_64 =
            || DataLayout::new(b"e-i64:64-i128:128-f80:128", b"").expect("the layout of x86-64 is valid");
        Ok(Self { context, x86_64: LazyLock::new(x86_64), known: AHashMap::new() })
    }

    #[inline]
    pub(super) fn get(&mut self, ty: Type) -> Step<Rc<Shape>> {
        self.within(ty, DEEPEST)
    }

    fn within(&mut self, ty: Type, room: u32) -> Step<Rc<Shape>> {
        let shape = match self.known.get(&ty) {
            Some(shape) => shape.clone(),
            None if room == 0 => return Err(too_deep()),
            None => {
                let kind = self.kind(ty, room - 1)?;
                let shape = Rc::new(self.measure(ty, kind)?);
                self.known.insert(ty, shape.clone());
                shape
            }
        };
        if shape.depth > room { Err(too_deep()) } else { Ok(shape) }
    }

    fn kind(&mut self, ty: Type, room: u32) -> Step<Kind> {
        let types = &self.context.types;
        Ok(match *types.kind(ty) {
            TypeKind::Int(width) if width <= WIDEST_INT => Kind::Int(width),
            TypeKind::Float(format) if format != FloatFormat::DoubleDouble => Kind::Float(format),
            TypeKind::Pointer { address_space, .. }
                if self.context.layout.pointer_width(address_space).is_none_or(|width| width == 64) =>
            {
                Kind::Pointer
            }
            TypeKind::Vector { len, scalable: false, element } => {
                Kind::Vector(len.into(), self.within(element, room)?)
            }
            TypeKind::Array { len, element } => Kind::Array(len, self.within(element, room)?),
            _ => {
                let mut fields = Vec::new();
                for (index, &field) in
                    (0..).zip(&types.struct_body(ty).ok_or_else(|| self.unsupported(ty))?.fields)
                {
                    let shape = self.within(field, room)?;
                    fields.push((self.ask(ty, |layout| layout.field_offset(types, ty, index))?, shape));
                }
                Kind::Struct(fields.into())
            }
        })
    }

    fn measure(&self, ty: Type, kind: Kind) -> Step<Shape> {
        let types = &self.context.types;
        let (scalars, depth) = match &kind {
            Kind::Vector(len, element) | Kind::Array(len, element) => {
                (element.scalars.saturating_mul(*len), element.depth)
            }
            Kind::Struct(fields) => fields.iter().fold((0, 0), |(scalars, depth): (u64, u32), (_, field)| {
                (scalars.saturating_add(field.scalars), depth.max(field.depth))
            }),
            _ => (1, 0),
        };
        Ok(Shape {
            kind,
            store_size: self.ask(ty, |layout| layout.store_size(types, ty))?,
            size: self.ask(ty, |layout| layout.size(types, ty))?,
            align: self.ask(ty, |layout| layout.align(types, ty))?,
            scalars: scalars.max(1),
            depth: depth + 1,
        })
    }

    fn ask(&self, ty: Type, question: impl Fn(&DataLayout) -> Option<u64>) -> Step<u64> {
        question(&self.context.layout).or_else(|| question(&self.x86_64)).ok_or_else(|| self.unsupported(ty))
    }

    fn unsupported(&self, ty: Type) -> Stop {
        Stop::unsupported(format!("the type `{}`", type_text(self.context, ty)))
    }
}

fn too_deep() -> Stop {
    Stop::unsupported(format!("types nested more than {DEEPEST} deep"))
}

impl Shape {
    /// The bits in a scalar or a vector.
    pub(super) fn width(&self) -> u32 {
        match &self.kind {
            Kind::Int(width) => *width,
            Kind::Float(format) => format.width(),
            Kind::Pointer => 64,
            Kind::Vector(len, element) => (*len as u32).saturating_mul(element.width()),
            Kind::Array(..) | Kind::Struct(_) => 0,
        }
    }

    /// The element of a vector, or else the shape itself.
    pub(super) fn lane(&self) -> &Self {
        if let Kind::Vector(_, element) = &self.kind { element } else { self }
    }

    /// `None` for a scalar.
    pub(super) fn member_count(&self) -> Option<u64> {
        match &self.kind {
            Kind::Vector(len, _) | Kind::Array(len, _) => Some(*len),
            Kind::Struct(fields) => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// A member's offset and shape. Only a struct's index is checked, and offsets wrap.
    pub(super) fn member(&self, index: u64) -> Option<(u64, &Self)> {
        match &self.kind {
            Kind::Vector(_, element) => Some((element.store_size.wrapping_mul(index), element)),
            Kind::Array(_, element) => Some((element.size.wrapping_mul(index), element)),
            Kind::Struct(fields) => {
                fields.get(usize::try_from(index).ok()?).map(|(offset, field)| (*offset, &**field))
            }
            _ => None,
        }
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (u64, &Self)> {
        (0..self.member_count().unwrap_or(0)).filter_map(|index| self.member(index))
    }

    pub(super) fn fits_register(&self) -> Step<()> {
        if self.scalars > MOST_SCALARS {
            return Err(Stop::unsupported(format!("a value of more than {MOST_SCALARS} scalars")));
        }
        Ok(())
    }

    /// The fuel for making or moving a value of this shape, beyond that of its instruction.
    pub(super) fn extra_work(&self) -> u64 {
        self.scalars - 1
    }

    /// The value in which each scalar is what `scalar` makes of its shape.
    pub(super) fn filled(&self, scalar: &impl Fn(&Self) -> Val) -> Step<Val> {
        self.fits_register()?;
        if self.member_count().is_none() {
            return Ok(scalar(self));
        }
        let mut members = Vec::new();
        for (_, member) in self.members() {
            members.push(member.filled(scalar)?);
        }
        Ok(Val::Aggregate(members.into()))
    }

    pub(super) fn undef(&self) -> Step<Val> {
        self.filled(&|scalar| Val::undef(scalar.width()))
    }

    pub(super) fn poison(&self) -> Step<Val> {
        self.filled(&|_| Val::Poison)
    }

    /// The scalar with these bits.
    pub(super) fn with_bits(&self, bits: Int) -> Val {
        let wide = || bits.to_u64().map(u128::from).or_else(|| bits.unsigned().to_u128()).unwrap_or(0);
        match self.kind {
            Kind::Float(format) => Val::Float(Float { format, bits: wide() }),
            Kind::Pointer => Val::Pointer(Pointer::from_address(wide() as u64)),
            _ => Val::Int(bits),
        }
    }

    /// The value that an embedder means by `datum`, if it suits this shape.
    pub(super) fn accept(&self, datum: &Datum) -> Option<Val> {
        Some(match (datum, &self.kind) {
            (Datum::Undefined, _) => self.undef().ok()?,
            (&Datum::Int(int), &Kind::Int(width)) => Val::Int(Int::from_big(width, &int.into())),
            (&Datum::Int(int), &Kind::Float(format)) => {
                Val::Float(float::from_int(&Int::from_big(128, &int.into()), Sign::Signed, format)?.value)
            }
            (&Datum::Float(value), &Kind::Float(format)) => {
                Val::Float(float::convert(Val::double(value).float().ok()?, format)?.value)
            }
            (&Datum::Pointer(pointer), Kind::Pointer) => Val::Pointer(pointer),
            (Datum::Int(0), Kind::Pointer) => Val::Pointer(Pointer::NULL),
            (Datum::Aggregate(members), _) if self.member_count() == Some(members.len() as u64) => {
                Val::Aggregate(
                    self.members()
                        .zip(members)
                        .map(|((_, shape), member)| shape.accept(member))
                        .collect::<Option<_>>()?,
                )
            }
            _ => return None,
        })
    }
}
