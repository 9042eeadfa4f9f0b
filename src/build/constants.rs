//! Making constants.

use itertools::Itertools;

use super::error::{Built, require};
use super::module::State;
use super::{BuildErrorKind, ModuleBuilder, Type, Value};
use crate::ir::{self, CastOp, Const, ConstKind, Float, FloatFormat, Int, Operator};
use crate::verify::piecemeal;

/// Constants. The address of a [`Function`](super::Function) or a [`Global`](super::Global) is one too.
impl ModuleBuilder {
    /// An integer, which must fit `ty` as either signed or unsigned.
    #[track_caller]
    pub fn int(&self, ty: Type, value: impl Into<i128>) -> Value {
        let value: i128 = value.into();
        self.make_constant(|state| {
            let ty = state.ty(ty)?;
            let cause = || format!("an integer constant cannot have type {}", state.show(ty));
            let width = state.context().types.int_width(ty);
            let width = width.ok_or_else(|| BuildErrorKind::InvalidType.because(cause()))?;
            let needed = if value < 0 { 129 - value.leading_ones() } else { 128 - value.leading_zeros() };
            require!(needed <= width, InvalidConstant, "{value} does not fit in {}", state.show(ty));
            Ok(state.context().int(Int::from_big(width, &value.into())))
        })
    }

    /// The [`Type::F32`] or [`Type::F64`] nearest to `value`.
    #[track_caller]
    pub fn float(&self, ty: Type, value: f64) -> Value {
        self.make_constant(|state| {
            let (format, bits) = match state.ty(ty)? {
                ir::Type::FLOAT => (FloatFormat::Single, (value as f32).to_bits().into()),
                ir::Type::DOUBLE => (FloatFormat::Double, value.to_bits().into()),
                other => {
                    let cause = format!("a floating-point constant cannot have type {}", state.show(other));
                    return Err(BuildErrorKind::InvalidType.because(cause));
                }
            };
            Ok(state.context().float(Float { format, bits }))
        })
    }

    /// The null pointer.
    pub fn null(&self) -> Value {
        self.zero(Type::PTR)
    }

    /// The value of `ty` whose bits are all zero.
    #[track_caller]
    pub fn zero(&self, ty: Type) -> Value {
        self.make_constant(|state| Ok(state.context().zero(state.sized(ty, "a constant")?)))
    }

    /// `undef`: any value of `ty`. It is the usual start of a chain of `insertvalue`.
    #[track_caller]
    pub fn undef(&self, ty: Type) -> Value {
        self.make_constant(|state| Ok(state.context().undef(state.sized(ty, "a constant")?)))
    }

    /// A struct or an array of type `ty`, with a constant for each member.
    #[track_caller]
    pub fn aggregate(&self, ty: Type, members: &[Value]) -> Value {
        self.make_constant(|state| {
            let members = members.iter().map(|&member| state.constant(member)).try_collect()?;
            let constant = state.context().constants.intern(state.ty(ty)?, ConstKind::Aggregate(members));
            piecemeal::constant(state.context(), constant)
                .map_err(|message| BuildErrorKind::InvalidConstant.because(message))?;
            Ok(constant)
        })
    }

    /// An array of `i8`. No NUL is added; for a pointer that C can use, see [`Self::c_string`].
    pub fn bytes(&self, bytes: &[u8]) -> Value {
        self.make_constant(|state| state.bytes(bytes))
    }

    /// The bytes that `ty` takes in an array, as an `i64`. It is right for whichever target is compiled for.
    #[track_caller]
    pub fn size_of(&self, ty: Type) -> Value {
        self.make_constant(|state| {
            let (context, source) = (state.context(), state.sized(ty, "what is measured")?);
            let operands = [context.zero(ir::Type::PTR), context.int(Int::from_u64(32, 1))];
            let end = context.constants.expr(ir::Type::PTR, Operator::GetElementPtr { source }, &operands);
            Ok(context.constants.expr(ir::Type::I64, Operator::Cast(CastOp::PtrToInt), &[end]))
        })
    }

    /// A constant as another type, by `ptrtoint`, `inttoptr`, `trunc` or `bitcast`. LLVM has no others for constants.
    #[track_caller]
    pub fn const_cast(&self, op: CastOp, value: Value, to: Type) -> Value {
        self.make_constant(|state| {
            let is_constant =
                matches!(op, CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc | CastOp::BitCast);
            require!(is_constant, InvalidConstant, "`{op}` cannot be a constant");
            state.expression(state.sized(to, "a constant")?, Operator::Cast(op), &[state.constant(value)?])
        })
    }

    /// A constant pointer or integer plus some bytes, which reaches a field of a global or puts a tag on it.
    #[track_caller]
    pub fn const_offset(&self, value: Value, bytes: i64) -> Value {
        self.make_constant(|state| {
            let (context, value) = (state.context(), state.constant(value)?);
            let ty = context.constants.ty(value);
            let (operator, width) = match context.types.int_width(ty) {
                Some(width) => (Operator::Int(ir::IntOp::Add), width),
                None => (Operator::GetElementPtr { source: ir::Type::I8 }, 64),
            };
            state.expression(ty, operator, &[value, context.int(Int::from_big(width, &bytes.into()))])
        })
    }

    #[track_caller]
    fn make_constant(&self, make: impl FnOnce(&mut State) -> Built<Const>) -> Value {
        self.attempt(|state| Ok(Value::constant(state.owner, make(state)?)))
    }
}

impl State {
    fn expression(&self, ty: ir::Type, operator: Operator, operands: &[Const]) -> Built<Const> {
        let constant = self.context().constants.expr(ty, operator, operands);
        piecemeal::constant(self.context(), constant)
            .map_err(|message| BuildErrorKind::InvalidConstant.because(message))?;
        Ok(constant)
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Built<Const> {
        let ty = self.array_of(ir::Type::I8, bytes.len() as u64)?;
        Ok(self.context().constants.intern(ty, ConstKind::Bytes(bytes.into())))
    }
}
