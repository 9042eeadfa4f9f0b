//! When a function is the C library's: it has the name and the prototype, and nothing forbids builtins.

use super::{Builtin, Initially};
use crate::ir::{AttrKind, Attrs, Context, Convention, FloatFormat, GlobalId, Type, TypeKind};

#[derive(Debug, Clone, Copy)]
enum CType {
    Void,
    Int,
    Size,
    Pointer,
    Float(FloatFormat),
}

#[derive(Debug)]
pub(super) struct LibraryFunction {
    name: &'static str,
    result: CType,
    params: &'static [CType],
    pub(super) builtin: Builtin,
}

const FUNCTIONS: &[LibraryFunction] = {
    use CType::*;
    const fn row(
        name: &'static str,
        result: CType,
        params: &'static [CType],
        builtin: Builtin,
    ) -> LibraryFunction {
        LibraryFunction { name, result, params, builtin }
    }
    &[
        row("memcpy", Pointer, &[Pointer, Pointer, Size], Builtin::Copy),
        row("memmove", Pointer, &[Pointer, Pointer, Size], Builtin::Copy),
        row("memset", Pointer, &[Pointer, Int, Size], Builtin::Fill),
        row("malloc", Pointer, &[Size], Builtin::Allocate(Initially::Undefined)),
        row("aligned_alloc", Pointer, &[Size, Size], Builtin::Allocate(Initially::Undefined)),
        row("calloc", Pointer, &[Size, Size], Builtin::Allocate(Initially::Zero)),
        row("free", Void, &[Pointer], Builtin::Free),
        row("_Znwm", Pointer, &[Size], Builtin::Allocate(Initially::Undefined)),
        row("_Znam", Pointer, &[Size], Builtin::Allocate(Initially::Undefined)),
        row("_ZdlPv", Void, &[Pointer], Builtin::Free),
        row("_ZdlPvm", Void, &[Pointer, Size], Builtin::Free),
        row("_ZdaPv", Void, &[Pointer], Builtin::Free),
        row("sqrt", Float(FloatFormat::Double), &[Float(FloatFormat::Double)], Builtin::ExactMath),
        row("sqrtf", Float(FloatFormat::Single), &[Float(FloatFormat::Single)], Builtin::ExactMath),
        row("strlen", Size, &[Pointer], Builtin::Inspect),
        row("strcmp", Int, &[Pointer, Pointer], Builtin::Inspect),
        row("strncmp", Int, &[Pointer, Pointer, Size], Builtin::Inspect),
        row("memcmp", Int, &[Pointer, Pointer, Size], Builtin::Inspect),
        row("bcmp", Int, &[Pointer, Pointer, Size], Builtin::Inspect),
        row("strchr", Pointer, &[Pointer, Int], Builtin::Search),
    ]
};

/// They pass integers and pointers as C does.
const C_CONVENTIONS: [&[u8]; 3] = [b"arm_apcscc", b"arm_aapcscc", b"arm_aapcs_vfpcc"];

impl LibraryFunction {
    /// The function that a global is, going by its declaration.
    pub(super) fn declared_as(context: &Context, id: GlobalId) -> Option<&'static Self> {
        let global = &context[id];
        let header = global.as_function().filter(|header| !header.defined)?;
        let function = FUNCTIONS.iter().find(|it| it.name.as_bytes() == context.name_of(id))?;
        let is_it = function.has_prototype(context, global.value_type, header.convention)
            && (function.is_replaceable() || !context.has_attr(id, AttrKind::NoBuiltin));
        is_it.then_some(function)
    }

    /// A program may define its own `operator new` and `operator delete`. Only a call that is marked `builtin` may
    /// be taken for the library's.
    pub(super) fn is_replaceable(&self) -> bool {
        self.name.starts_with("_Z")
    }

    pub(super) fn has_prototype(&self, context: &Context, ty: Type, convention: Convention) -> bool {
        let Some(actual) = context.types.function(ty) else { return false };
        convention.is_none_or(|it| C_CONVENTIONS.contains(&context.symbols.get(it)))
            && !actual.variadic
            && self.result.is(context, actual.result)
            && self.params.len() == actual.params.len()
            && self.params.iter().zip(&actual.params).all(|(wanted, &ty)| wanted.is(context, ty))
    }

    /// Whether the attributes of a caller, or of a call, say that the name may mean something else.
    pub(super) fn is_forbidden_by(&self, context: &Context, attrs: Attrs) -> bool {
        let forbids = |text| {
            let name = context.symbols.get(text).strip_prefix(b"\"no-builtin-");
            name.and_then(|it| it.strip_prefix(self.name.as_bytes())).is_some_and(|it| it.starts_with(b"\""))
        };
        context.attributes.has(attrs, AttrKind::NoBuiltins) || context.attributes.texts(attrs).any(forbids)
    }
}

impl CType {
    fn is(self, context: &Context, ty: Type) -> bool {
        let (width, size_width) = (context.types.int_width(ty), context.layout.index_width(0));
        match self {
            Self::Void => ty == Type::VOID,
            Self::Int => width == Some(if size_width == Some(16) { 16 } else { 32 }),
            Self::Size if size_width.is_none() => matches!(width, Some(32 | 64)),
            Self::Size => width == size_width,
            Self::Float(format) => *context.types.kind(ty) == TypeKind::Float(format),
            Self::Pointer => context.types.is_pointer(ty),
        }
    }
}
