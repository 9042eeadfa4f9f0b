//! Types, and how their values lie in memory.

use std::fmt;

use super::{FloatFormat, View};
use crate::ir;
use crate::text::type_text;

/// A type. Two of one module are equal when LLVM takes them for the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m> {
    view: View<'m>,
    id: ir::Type,
}

/// What a [`Type`] is made of.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind<'m> {
    /// No value.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// `bN`: this many bits of raw memory, which may hold parts of pointers.
    Byte(u32),
    /// A floating-point number.
    Float(FloatFormat),
    /// A pointer.
    Pointer {
        /// 0 unless one is written.
        address_space: u32,
    },
    /// `[len x element]`.
    Array {
        /// How many elements there are.
        len: u64,
        /// Their type.
        element: Type<'m>,
    },
    /// `<len x element>`.
    Vector {
        /// How many lanes there are.
        len: u32,
        /// Whether `len` is multiplied by the machine's `vscale`.
        scalable: bool,
        /// Their type.
        element: Type<'m>,
    },
    /// A struct, with or without a [name](Type::name).
    Struct {
        /// In order.
        fields: Vec<Type<'m>>,
        /// Whether there is no padding.
        packed: bool,
    },
    /// A named struct whose fields are not given.
    Opaque,
    /// The type of a function or a call.
    Function {
        /// What it returns.
        result: Type<'m>,
        /// The fixed parameters.
        parameters: Vec<Type<'m>>,
        /// Whether more arguments may follow.
        variadic: bool,
    },
    /// The type of a block.
    Label,
    /// `token`, `metadata`, `x86_mmx`, `x86_amx` or `target`. The type displays with any parameters.
    #[non_exhaustive]
    Other {
        /// One of those words.
        keyword: &'static str,
    },
}

impl<'m> Type<'m> {
    pub(super) fn new(view: View<'m>, id: ir::Type) -> Self {
        // Pointees are never verified, so a reader could not trust them.
        Self { view, id: view.context().types.erased(id) }
    }

    /// What the type is made of.
    pub fn kind(self) -> TypeKind<'m> {
        let types = &self.view.context().types;
        let one = |id| Self::new(self.view, id);
        let all = |ids: &[ir::Type]| ids.iter().copied().map(one).collect();
        match *types.kind(self.id) {
            ir::TypeKind::Void => TypeKind::Void,
            ir::TypeKind::Label => TypeKind::Label,
            ir::TypeKind::Int(width) => TypeKind::Int(width),
            ir::TypeKind::Byte(width) => TypeKind::Byte(width),
            ir::TypeKind::Float(format) => TypeKind::Float(format),
            ir::TypeKind::Pointer { address_space, .. } => TypeKind::Pointer { address_space },
            ir::TypeKind::Array { len, element } => TypeKind::Array { len, element: one(element) },
            ir::TypeKind::Vector { len, scalable, element } => {
                TypeKind::Vector { len, scalable, element: one(element) }
            }
            ir::TypeKind::Struct(_) | ir::TypeKind::Named(_) => match types.struct_body(self.id) {
                Some(body) => TypeKind::Struct { fields: all(&body.fields), packed: body.packed },
                None => TypeKind::Opaque,
            },
            ir::TypeKind::Function(ir::FunctionType { result, ref params, variadic }) => {
                TypeKind::Function { result: one(result), parameters: all(params), variadic }
            }
            ir::TypeKind::Token => TypeKind::Other { keyword: "token" },
            ir::TypeKind::Metadata => TypeKind::Other { keyword: "metadata" },
            ir::TypeKind::X86Mmx => TypeKind::Other { keyword: "x86_mmx" },
            ir::TypeKind::X86Amx => TypeKind::Other { keyword: "x86_amx" },
            ir::TypeKind::Target(_) => TypeKind::Other { keyword: "target" },
        }
    }

    /// The name of a named struct.
    pub fn name(self) -> Option<&'m [u8]> {
        match *self.view.context().types.kind(self.id) {
            ir::TypeKind::Named(ir::Name::Text(name)) => Some(self.view.bytes(name)),
            _ => None,
        }
    }

    /// The distance in bytes between the elements of an array of this type.
    ///
    /// `None` if the type has no fixed size, or if the layout is not known: the module has no
    /// `target datalayout`, and no `target triple` that implies one.
    pub fn size(self) -> Option<u64> {
        let context = self.view.context();
        context.layout.size(&context.types, self.id)
    }

    /// How many bytes a load or store may touch. `None` as for [`Self::size`].
    pub fn store_size(self) -> Option<u64> {
        let context = self.view.context();
        context.layout.store_size(&context.types, self.id)
    }

    /// The alignment in bytes that the ABI requires. `None` as for [`Self::size`].
    pub fn align(self) -> Option<u64> {
        let context = self.view.context();
        context.layout.align(&context.types, self.id)
    }

    /// Where a field of a struct starts, in bytes. `None` as for [`Self::size`], or if there is no such field.
    pub fn field_offset(self, field: usize) -> Option<u64> {
        let context = self.view.context();
        context.layout.field_offset(&context.types, self.id, field as u64)
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&type_text(self.view.context(), self.id))
    }
}

debug_as_display!(Type);
