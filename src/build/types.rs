//! Making types.

use itertools::Itertools;

use super::error::{Built, require};
use super::module::State;
use super::{BuildErrorKind, ModuleBuilder, Type};
use crate::ir::{self, FunctionType, MAX_INT_WIDTH, StructBody, TypeKind};

/// The printer recurses on types and constants, and the parser must be able to read them back.
const MAX_DEPTH: u32 = 256;

/// A type is spelled out at each use, and a few calls can make one that doubles at each level.
const MAX_PARTS: u64 = 1 << 20;

/// How large the text of a type is.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Extent {
    depth: u32,
    parts: u64,
}

/// Types. They nest at most 256 deep, and spell out to at most 2<sup>20</sup> parts.
impl ModuleBuilder {
    /// `iN`, for 1 to 2<sup>23</sup> bits.
    #[track_caller]
    pub fn int_type(&self, bits: u32) -> Type {
        self.attempt(|state| {
            let is_in_range = (1..=MAX_INT_WIDTH).contains(&bits.into());
            require!(is_in_range, InvalidType, "an integer has from 1 to {MAX_INT_WIDTH} bits, not {bits}");
            Ok(Type::new(state.owner, state.context().types.int(bits)))
        })
    }

    /// `[len x element]`
    #[track_caller]
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.attempt(|state| {
            let element = state.sized(element, "an element")?;
            Ok(Type::new(state.owner, state.array_of(element, len)?))
        })
    }

    /// `{ fields }`. Two structs with the same fields are one type.
    #[track_caller]
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.attempt(|state| {
            let fields: Vec<_> = fields.iter().map(|&field| state.sized(field, "a field")).try_collect()?;
            Ok(Type::new(state.owner, state.struct_of(&fields)?))
        })
    }

    /// `result (params)`
    #[track_caller]
    pub fn function_type(&self, result: Type, params: &[Type]) -> Type {
        self.attempt(|state| state.function_type(result, params, false))
    }

    /// `result (params, ...)`
    #[track_caller]
    pub fn variadic_function_type(&self, result: Type, params: &[Type]) -> Type {
        self.attempt(|state| state.function_type(result, params, true))
    }
}

impl State {
    /// A type that values can have. `role` completes "... cannot have type".
    pub(super) fn sized(&self, ty: Type, role: &str) -> Built<ir::Type> {
        let ty = self.ty(ty)?;
        let is_sized = !matches!(self.context().types.kind(ty), TypeKind::Void | TypeKind::Function(_));
        require!(is_sized, InvalidType, "{role} cannot have type {}", self.show(ty));
        Ok(ty)
    }

    pub(super) fn signature(&self, ty: ir::Type) -> Built<&FunctionType> {
        let cause = || format!("a function type is needed here, not {}", self.show(ty));
        self.context().types.function(ty).ok_or_else(|| BuildErrorKind::InvalidType.because(cause()))
    }

    pub(super) fn array_of(&mut self, element: ir::Type, len: u64) -> Built<ir::Type> {
        self.compound(TypeKind::Array { len, element }, &[element])
    }

    pub(super) fn struct_of(&mut self, fields: &[ir::Type]) -> Built<ir::Type> {
        self.compound(TypeKind::Struct(StructBody { fields: fields.into(), packed: false }), fields)
    }

    fn function_type(&mut self, result: Type, params: &[Type], variadic: bool) -> Built<Type> {
        let result = if result == Type::VOID { result.id } else { self.sized(result, "a result")? };
        let params: Vec<_> = params.iter().map(|&param| self.sized(param, "a parameter")).try_collect()?;
        let parts = [&params[..], &[result]].concat();
        let kind = TypeKind::Function(FunctionType { result, params: params.into(), variadic });
        Ok(Type::new(self.owner, self.compound(kind, &parts)?))
    }

    fn compound(&mut self, kind: TypeKind, parts: &[ir::Type]) -> Built<ir::Type> {
        let mut extent = Extent::default();
        for inner in parts.iter().map(|part| self.extents.get(part).copied().unwrap_or_default()) {
            extent =
                Extent { depth: extent.depth.max(inner.depth + 1), parts: extent.parts + inner.parts + 1 };
        }
        require!(extent.depth <= MAX_DEPTH, InvalidType, "a type may nest at most {MAX_DEPTH} levels deep");
        require!(extent.parts <= MAX_PARTS, InvalidType, "a type may spell out to at most {MAX_PARTS} parts");
        let ty = self.context().types.intern(kind);
        self.extents.insert(ty, extent);
        Ok(ty)
    }
}
