//! Interned types.

use std::sync::OnceLock;

use super::{FloatFormat, Name, Symbol};
use crate::support::Interner;

/// The most bits that LLVM allows an integer type.
pub(crate) const MAX_INT_WIDTH: u64 = 1 << 23;

/// An interned type. `i8*` and `ptr` differ: analyses compare with [`Types::same`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Type(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    X86Mmx,
    X86Amx,
    Int(u32),
    /// LLVM 23's `bN`: raw memory, which may hold parts of pointers. Never folded.
    Byte(u32),
    Float(FloatFormat),
    /// A pointee is carried for printing and never checked.
    Pointer {
        pointee: Option<Type>,
        address_space: u32,
    },
    Array {
        len: u64,
        element: Type,
    },
    Vector {
        len: u32,
        scalable: bool,
        element: Type,
    },
    Struct(StructBody),
    /// An identified struct; [`Types::struct_body`] has its fields.
    Named(Name),
    Function(FunctionType),
    Target(Box<TargetType>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct StructBody {
    pub(crate) fields: Box<[Type]>,
    pub(crate) packed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FunctionType {
    pub(crate) result: Type,
    pub(crate) params: Box<[Type]>,
    pub(crate) variadic: bool,
}

/// `target("name", types..., integers...)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct TargetType {
    pub(crate) name: Symbol,
    pub(crate) types: Box<[Type]>,
    pub(crate) integers: Box<[u32]>,
}

#[derive(Debug)]
struct Entry {
    kind: TypeKind,
    /// `None` if the type has no pointee to erase.
    erased: Option<Type>,
    /// Set when a named struct is defined, which may be after its first use, with the offset of that.
    body: OnceLock<(StructBody, u32)>,
}

#[derive(Debug)]
pub(crate) struct Types(Interner<Entry>);

impl Type {
    pub(crate) const VOID: Self = Self(0);
    pub(crate) const LABEL: Self = Self(1);
    pub(crate) const METADATA: Self = Self(2);
    pub(crate) const TOKEN: Self = Self(3);
    pub(crate) const I1: Self = Self(4);
    pub(crate) const I8: Self = Self(5);
    pub(crate) const I16: Self = Self(6);
    pub(crate) const I32: Self = Self(7);
    pub(crate) const I64: Self = Self(8);
    pub(crate) const FLOAT: Self = Self(9);
    pub(crate) const DOUBLE: Self = Self(10);
    pub(crate) const PTR: Self = Self(11);

    /// Whether it is one of `i1`, `i8`, `i16`, `i32` and `i64`.
    #[inline]
    pub(crate) fn is_common_int(self) -> bool {
        (Self::I1.0..=Self::I64.0).contains(&self.0)
    }

    /// For a table whose order never shows.
    pub(crate) fn id(self) -> u32 {
        self.0
    }
}

impl Default for Types {
    fn default() -> Self {
        let types = Self(Interner::default());
        for (ty, kind) in [
            (Type::VOID, TypeKind::Void),
            (Type::LABEL, TypeKind::Label),
            (Type::METADATA, TypeKind::Metadata),
            (Type::TOKEN, TypeKind::Token),
            (Type::I1, TypeKind::Int(1)),
            (Type::I8, TypeKind::Int(8)),
            (Type::I16, TypeKind::Int(16)),
            (Type::I32, TypeKind::Int(32)),
            (Type::I64, TypeKind::Int(64)),
            (Type::FLOAT, TypeKind::Float(FloatFormat::Single)),
            (Type::DOUBLE, TypeKind::Float(FloatFormat::Double)),
            (Type::PTR, TypeKind::Pointer { pointee: None, address_space: 0 }),
        ] {
            assert_eq!(types.intern(kind), ty, "the fixed types are interned in order");
        }
        types
    }
}

impl Types {
    pub(crate) fn intern(&self, kind: TypeKind) -> Type {
        let erased = self.erase_parts(&kind).map(|erased| self.intern(erased));
        let entry = |kind| Entry { kind, erased, body: OnceLock::new() };
        Type(self.0.intern_by(kind, |known, kind| known.kind == *kind, entry))
    }

    pub(super) fn settle(&mut self) {
        self.0.settle();
    }

    /// `kind` without pointees, or `None` if it has none.
    fn erase_parts(&self, kind: &TypeKind) -> Option<TypeKind> {
        let erase = |ty: &Type| self.0.get(ty.0).erased;
        let any_typed = |types: &[Type]| types.iter().any(|ty| erase(ty).is_some());
        let erase_all = |types: &[Type]| types.iter().map(|&ty| self.erased(ty)).collect();
        match kind {
            &TypeKind::Pointer { pointee: Some(_), address_space } => {
                Some(TypeKind::Pointer { pointee: None, address_space })
            }
            TypeKind::Array { len, element } => Some(TypeKind::Array { len: *len, element: erase(element)? }),
            TypeKind::Vector { len, scalable, element } => {
                Some(TypeKind::Vector { len: *len, scalable: *scalable, element: erase(element)? })
            }
            TypeKind::Struct(body) if any_typed(&body.fields) => {
                Some(TypeKind::Struct(StructBody { fields: erase_all(&body.fields), packed: body.packed }))
            }
            TypeKind::Function(f) if erase(&f.result).is_some() || any_typed(&f.params) => {
                let (result, params) = (self.erased(f.result), erase_all(&f.params));
                Some(TypeKind::Function(FunctionType { result, params, variadic: f.variadic }))
            }
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn kind(&self, ty: Type) -> &TypeKind {
        &self.0.get(ty.0).kind
    }

    /// The type as LLVM reads it since opaque pointers.
    #[inline]
    pub(crate) fn erased(&self, ty: Type) -> Type {
        self.0.get(ty.0).erased.unwrap_or(ty)
    }

    /// Whether two types are equal but for pointees.
    #[inline]
    pub(crate) fn same(&self, a: Type, b: Type) -> bool {
        a == b || self.erased(a) == self.erased(b)
    }

    pub(crate) fn int(&self, width: u32) -> Type {
        match width {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern(TypeKind::Int(width)),
        }
    }

    pub(crate) fn opaque_pointer(&self, address_space: u32) -> Type {
        match address_space {
            0 => Type::PTR,
            _ => self.intern(TypeKind::Pointer { pointee: None, address_space }),
        }
    }

    /// Gives a named struct its fields. Returns false if it has some already.
    pub(crate) fn define_struct(&self, named: Type, body: StructBody, offset: u32) -> bool {
        self.0.get(named.0).body.set((body, offset)).is_ok()
    }

    /// Where in the source a named struct gets its fields.
    pub(crate) fn defined_at(&self, named: Type) -> Option<u32> {
        self.0.get(named.0).body.get().map(|&(_, offset)| offset)
    }

    /// The latest of those places.
    pub(crate) fn last_defined_at(&self) -> u32 {
        self.0.iter().filter_map(|entry| Some(entry.body.get()?.1)).max().unwrap_or(0)
    }

    /// The fields of a literal or named struct; `None` for an opaque struct or any other type.
    #[inline]
    pub(crate) fn struct_body(&self, ty: Type) -> Option<&StructBody> {
        let entry = self.0.get(ty.0);
        match &entry.kind {
            TypeKind::Struct(body) => Some(body),
            _ => entry.body.get().map(|(body, _)| body),
        }
    }

    #[inline]
    pub(crate) fn function(&self, ty: Type) -> Option<&FunctionType> {
        match self.kind(ty) {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn int_width(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::Int(width) => Some(width),
            _ => None,
        }
    }

    /// `None` unless the type is a pointer.
    #[inline]
    pub(crate) fn address_space(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::Pointer { address_space, .. } => Some(address_space),
            _ => None,
        }
    }

    pub(crate) fn is_target(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Target(_))
    }

    pub(crate) fn is_pointer(&self, ty: Type) -> bool {
        self.address_space(ty).is_some()
    }

    /// The element of a vector, or else the type itself.
    #[inline]
    pub(crate) fn scalar(&self, ty: Type) -> Type {
        match *self.kind(ty) {
            TypeKind::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// `scalar`, as a vector of the same length if `shape` is a vector.
    pub(crate) fn shaped_like(&self, shape: Type, scalar: Type) -> Type {
        match *self.kind(shape) {
            TypeKind::Vector { len, scalable, .. } => {
                self.intern(TypeKind::Vector { len, scalable, element: scalar })
            }
            _ => scalar,
        }
    }

    /// How many members a struct, array or fixed-length vector has.
    pub(crate) fn member_count(&self, ty: Type) -> Option<u64> {
        match *self.kind(ty) {
            TypeKind::Array { len, .. } => Some(len),
            TypeKind::Vector { len, scalable: false, .. } => Some(len.into()),
            _ => Some(self.struct_body(ty)?.fields.len() as u64),
        }
    }

    /// The type of a member. Only a struct's `index` is checked, as in `getelementptr`.
    #[inline]
    pub(crate) fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match *self.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => self.struct_body(ty)?.fields.get(usize::try_from(index).ok()?).copied(),
        }
    }
}
