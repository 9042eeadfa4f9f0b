//! How values lie in registers and in memory.

use cranelift_codegen::ir::{self, types};

use super::{JitError, Lowered, unsupported};
use crate::cost::limits;
use crate::ir::{ByteOrder, Context, DataLayout, FloatFormat, Type, TypeKind};
use crate::text::type_text;

/// An integer sits in the smallest register that holds it, with zeros above. A pointer is one of 64 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Int(u32),
    F32,
    F64,
}

impl Scalar {
    pub(super) fn register(self) -> ir::Type {
        match self {
            Self::Int(width) => {
                ir::Type::int(width.next_power_of_two().max(8) as u16).expect("it has at most 64 bits")
            }
            Self::F32 => types::F32,
            Self::F64 => types::F64,
        }
    }

    /// What a store writes.
    pub(super) fn bytes(self) -> u32 {
        if let Self::Int(width) = self { width.div_ceil(8) } else { self.register().bytes() }
    }
}

pub(super) struct Layout<'a> {
    context: &'a Context,
    /// For a module that has none. All the machines that Cranelift knows agree on these types.
    usual: DataLayout,
}

impl<'a> Layout<'a> {
    pub(super) fn new(context: &'a Context) -> Result<Self, JitError> {
        let usual = DataLayout::new(b"e-i64:64", b"").expect("the layout is valid");
        let own = (context.layout.byte_order(), context.layout.pointer_width(0));
        let is_fit = !context.layout.is_known() || own == (Some(ByteOrder::Little), Some(64));
        match is_fit && cfg!(all(target_endian = "little", target_pointer_width = "64")) {
            true => Ok(Self { context, usual }),
            false => {
                Err(JitError::Machine("it and the module must be little-endian, with 64-bit pointers".into()))
            }
        }
    }

    fn ask(&self, ty: Type, question: impl Fn(&DataLayout) -> Option<u64>) -> Lowered<u64> {
        let layout = if self.context.layout.is_known() { &self.context.layout } else { &self.usual };
        question(layout).map_or_else(|| self.refuse(ty), Ok)
    }

    fn refuse<T>(&self, ty: Type) -> Lowered<T> {
        unsupported(format!("the type `{}`", type_text(self.context, ty)))
    }

    pub(super) fn size(&self, ty: Type) -> Lowered<u64> {
        self.ask(ty, |layout| layout.size(&self.context.types, ty))
    }

    pub(super) fn align(&self, ty: Type) -> Lowered<u64> {
        self.ask(ty, |layout| layout.align(&self.context.types, ty))
    }

    /// The type and the offset of a member of a struct or an array.
    pub(super) fn member(&self, ty: Type, index: u64) -> Lowered<(Type, u64)> {
        let types = &self.context.types;
        match (types.kind(ty), types.struct_body(ty)) {
            (&TypeKind::Array { element, .. }, _) => Ok((element, self.size(element)?.wrapping_mul(index))),
            (_, Some(body)) => {
                Ok((body.fields[index as usize], self.ask(ty, |it| it.field_offset(types, ty, index))?))
            }
            _ => self.refuse(ty),
        }
    }

    pub(super) fn scalar(&self, ty: Type) -> Lowered<Scalar> {
        match *self.context.types.kind(ty) {
            TypeKind::Int(width @ ..=64) => Ok(Scalar::Int(width)),
            TypeKind::Pointer { address_space: 0, .. } => Ok(Scalar::Int(64)),
            TypeKind::Float(FloatFormat::Single) => Ok(Scalar::F32),
            TypeKind::Float(FloatFormat::Double) => Ok(Scalar::F64),
            _ => self.refuse(ty),
        }
    }

    /// The parts of a value, each with its offset in memory.
    pub(super) fn scalars(&self, ty: Type) -> Lowered<Vec<(Scalar, u64)>> {
        let (mut scalars, mut pending, mut seen) = (Vec::new(), vec![(ty, 0)], 0);
        while let Some((part, start)) = pending.pop() {
            match self.context.types.member_count(part) {
                _ if part == Type::VOID => {}
                Some(count) if count > limits::JIT_SCALARS.get() - seen => {
                    return unsupported(format!(
                        "a value of over {}: `{}`",
                        limits::JIT_SCALARS,
                        type_text(self.context, ty)
                    ));
                }
                Some(count) => {
                    seen += count;
                    for index in (0..count).rev() {
                        let (member, offset) = self.member(part, index)?;
                        pending.push((member, start + offset));
                    }
                }
                None => scalars.push((self.scalar(part)?, start)),
            }
        }
        Ok(scalars)
    }
}
