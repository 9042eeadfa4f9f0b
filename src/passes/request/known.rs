//! Turns the arguments of a request into constants, and into what pointers are promised to lead to.

use itertools::Itertools;

use super::arguments::{Argument, Field, FieldType};
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Const, Context, Float, FloatFormat, Int, MAX_INT_WIDTH, Type};
use crate::memory::Offsets;
use crate::solver::Promised;
use crate::text::type_text;

/// `None` for an unknown argument. An error is the rest of a sentence about it.
pub(super) fn of(context: &Context, argument: &Argument, ty: Type) -> Result<Option<Promised>, String> {
    nested(context, argument, ty, limits::PROMISED_DEPTH.get())
}

fn nested(context: &Context, argument: &Argument, ty: Type, room: u64) -> Result<Option<Promised>, String> {
    let misfit = |what: &str| format!("is {what}, where `{}` is needed", type_text(context, ty));
    let is_pointer = context.types.address_space(ty) == Some(0);
    Ok(Some(match argument {
        Argument::Unknown => return Ok(None),
        &Argument::Int(value) if context.types.int_width(ty).is_none() => {
            Promised::Constant(float(context, ty, value as f64).ok_or_else(|| misfit("a number"))?)
        }
        &Argument::Int(value) => {
            let needed = if value < 0 { 129 - value.leading_ones() } else { 128 - value.leading_zeros() };
            let width = context.types.int_width(ty).filter(|&width| needed <= width);
            Promised::Constant(
                context.int(Int::from_big(width.ok_or_else(|| misfit(&value.to_string()))?, &value.into())),
            )
        }
        &Argument::Float(value) => {
            Promised::Constant(float(context, ty, value).ok_or_else(|| misfit("a float"))?)
        }
        _ if !is_pointer => return Err(misfit("a pointer")),
        Argument::Function(name) => {
            let function = context
                .global_named(name.as_bytes())
                .filter(|&it| context[it].as_function().is_some() && !name.starts_with("llvm."));
            let address = function.map(|it| fold::canonical(context, context[it].address));
            let Some(Folded::Value(address)) = address else {
                return Err(format!("names `{}`, which is no function of the module", name.escape_debug()));
            };
            Promised::Constant(fold::materialize(context, address, ty))
        }
        Argument::Bytes(bytes) => {
            let byte = |&byte: &u8| Promised::Constant(context.int(Int::from_u64(8, byte.into())));
            Promised::Pointer((0..).zip(bytes.iter().map(byte)).collect())
        }
        Argument::Record(_) if room == 0 => return Err(format!("has over {}", limits::PROMISED_DEPTH)),
        Argument::Record(fields) => Promised::Pointer(record(context, fields, room - 1)?),
    }))
}

fn record(context: &Context, fields: &[Field], room: u64) -> Result<Vec<(i64, Promised)>, String> {
    let (offsets, mut members, mut end) = (Offsets::new(context), Vec::new(), 0);
    for Field { offset, ty, value } in fields.iter().sorted_by_key(|field| field.offset) {
        let ty = match *ty {
            FieldType::Int(bits) if (1..=MAX_INT_WIDTH).contains(&bits.into()) => context.types.int(bits),
            FieldType::Int(bits) => return Err(format!("has a field of {bits} bits")),
            FieldType::F32 => Type::FLOAT,
            FieldType::F64 => Type::DOUBLE,
            FieldType::Pointer => context.pointer_to(Type::I8, 0),
        };
        let start = i64::from(*offset);
        if start < end {
            return Err(format!("has fields that overlap at byte {offset}"));
        }
        end = start + offsets.lanes(offsets.size_of(ty)).into_iter().max().map_or(0, i64::from);
        let value = nested(context, value, ty, room)
            .map_err(|cause| format!("has a field at byte {offset} that {cause}"))?;
        members.extend(value.map(|value| (start, value)));
    }
    Ok(members)
}

fn float(context: &Context, ty: Type, value: f64) -> Option<Const> {
    let (format, bits) = match ty {
        Type::FLOAT => (FloatFormat::Single, (value as f32).to_bits().into()),
        Type::DOUBLE => (FloatFormat::Double, value.to_bits().into()),
        _ => return None,
    };
    Some(context.float(Float { format, bits }))
}
