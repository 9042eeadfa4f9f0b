//! Translates the operations that have no effect. Where LLVM's gives poison, any result will do, but no trap.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use smallvec::smallvec;

use super::function::{Parts, Translator};
use super::layout::Scalar;
use super::{Lowered, unsupported};
use crate::ir::{CastOp, FloatOp, FloatPredicate, IntOp, IntPredicate, Operator, Type, TypeKind, Value};

impl Translator<'_, '_, '_> {
    pub(super) fn operate(&mut self, operator: Operator, ty: Type, operands: &[Value]) -> Lowered<Parts> {
        let result = match operator {
            Operator::Freeze => return self.parts(operands[0]),
            Operator::Select => {
                let (condition, a, b) =
                    (self.scalar(operands[0])?, self.parts(operands[1])?, self.parts(operands[2])?);
                return Ok(a
                    .into_iter()
                    .zip(b)
                    .map(|(a, b)| self.builder.ins().select(condition, a, b))
                    .collect());
            }
            Operator::ExtractValue => {
                let range = self.range_of(self.type_of(operands[0]), &operands[1..])?;
                return Ok(self.parts(operands[0])?[range].into());
            }
            Operator::InsertValue => {
                let (mut all, range) = (self.parts(operands[0])?, self.range_of(ty, &operands[2..])?);
                all[range].copy_from_slice(&self.parts(operands[1])?);
                return Ok(all);
            }
            Operator::GetElementPtr { source } => self.address(source, operands)?,
            Operator::Cast(op) => {
                let (from, value) =
                    (self.program.layout.scalar(self.type_of(operands[0]))?, self.scalar(operands[0])?);
                self.cast(op, from, self.program.layout.scalar(ty)?, value)?
            }
            Operator::FNeg => {
                let value = self.scalar(operands[0])?;
                self.builder.ins().fneg(value)
            }
            Operator::Int(_) | Operator::Float(_) | Operator::ICmp(_) | Operator::FCmp(_) => {
                let (scalar, a, b) = (
                    self.program.layout.scalar(self.type_of(operands[0]))?,
                    self.scalar(operands[0])?,
                    self.scalar(operands[1])?,
                );
                match operator {
                    Operator::Int(op) => self.integer(op, scalar, a, b),
                    Operator::Float(op) => self.float(op, scalar, a, b)?,
                    Operator::ICmp(predicate) => self.compare(predicate, scalar, a, b),
                    Operator::FCmp(predicate) => self.compare_floats(predicate, a, b),
                    _ => unreachable!("the outer match has chosen these"),
                }
            }
            Operator::ExtractElement | Operator::InsertElement | Operator::ShuffleVector => {
                return unsupported("a vector");
            }
        };
        Ok(smallvec![result])
    }

    /// Clears the bits of a register above an integer.
    pub(super) fn trim(&mut self, scalar: Scalar, value: clif::Value) -> clif::Value {
        match scalar {
            Scalar::Int(width) if width < scalar.register().bits() => {
                self.builder.ins().band_imm_u(value, (1i64 << width).wrapping_sub(1))
            }
            _ => value,
        }
    }

    /// Fills them with its sign.
    pub(super) fn signed(&mut self, scalar: Scalar, value: clif::Value) -> clif::Value {
        match scalar {
            Scalar::Int(width) if width < scalar.register().bits() => {
                let spare = i64::from(scalar.register().bits() - width);
                let high = self.builder.ins().ishl_imm_u(value, spare);
                self.builder.ins().sshr_imm_u(high, spare)
            }
            _ => value,
        }
    }

    /// Truncates, or extends with zeros or the sign.
    pub(super) fn resize(
        &mut self,
        from: Scalar,
        to: Scalar,
        value: clif::Value,
        is_signed: bool,
    ) -> clif::Value {
        let (value, register) = (if is_signed { self.signed(from, value) } else { value }, to.register());
        let value = match from.register().bits().cmp(&register.bits()) {
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(register, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less if is_signed => self.builder.ins().sextend(register, value),
            std::cmp::Ordering::Less => self.builder.ins().uextend(register, value),
        };
        self.trim(to, value)
    }

    pub(super) fn integer(
        &mut self,
        op: IntOp,
        scalar: Scalar,
        a: clif::Value,
        b: clif::Value,
    ) -> clif::Value {
        let a =
            if matches!(op, IntOp::SDiv | IntOp::SRem | IntOp::AShr) { self.signed(scalar, a) } else { a };
        let b = if matches!(op, IntOp::SDiv | IntOp::SRem) { self.signed(scalar, b) } else { b };
        let next = self.builder.ins();
        let result = match op {
            IntOp::Add => next.iadd(a, b),
            IntOp::Sub => next.isub(a, b),
            IntOp::Mul => next.imul(a, b),
            IntOp::UDiv => next.udiv(a, b),
            IntOp::SDiv => next.sdiv(a, b),
            IntOp::URem => next.urem(a, b),
            IntOp::SRem => next.srem(a, b),
            IntOp::Shl => next.ishl(a, b),
            IntOp::LShr => next.ushr(a, b),
            IntOp::AShr => next.sshr(a, b),
            IntOp::And => next.band(a, b),
            IntOp::Or => next.bor(a, b),
            IntOp::Xor => next.bxor(a, b),
        };
        self.trim(scalar, result)
    }

    fn float(&mut self, op: FloatOp, scalar: Scalar, a: clif::Value, b: clif::Value) -> Lowered<clif::Value> {
        Ok(match op {
            FloatOp::Add => self.builder.ins().fadd(a, b),
            FloatOp::Sub => self.builder.ins().fsub(a, b),
            FloatOp::Mul => self.builder.ins().fmul(a, b),
            FloatOp::Div => self.builder.ins().fdiv(a, b),
            FloatOp::Rem => self.call_math("fmod", scalar, &[a, b])?,
        })
    }

    pub(super) fn compare(
        &mut self,
        predicate: IntPredicate,
        scalar: Scalar,
        a: clif::Value,
        b: clif::Value,
    ) -> clif::Value {
        let condition = match predicate {
            IntPredicate::Eq => IntCC::Equal,
            IntPredicate::Ne => IntCC::NotEqual,
            IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
            IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
            IntPredicate::Ult => IntCC::UnsignedLessThan,
            IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
            IntPredicate::Sgt => IntCC::SignedGreaterThan,
            IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
            IntPredicate::Slt => IntCC::SignedLessThan,
            IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
        };
        let [a, b] =
            [a, b].map(|it| if condition == condition.unsigned() { it } else { self.signed(scalar, it) });
        self.builder.ins().icmp(condition, a, b)
    }

    /// Not every machine has the unordered tests, which are the opposites of ordered ones.
    fn compare_floats(&mut self, predicate: FloatPredicate, a: clif::Value, b: clif::Value) -> clif::Value {
        use FloatPredicate::{
            False, Oeq, Oge, Ogt, Ole, Olt, One, Ord, True, Ueq, Uge, Ugt, Ule, Ult, Une, Uno,
        };
        let conditions: &[FloatCC] = match predicate {
            False | True => &[],
            Oeq | Une => &[FloatCC::Equal],
            Ogt | Ule => &[FloatCC::GreaterThan],
            Oge | Ult => &[FloatCC::GreaterThanOrEqual],
            Olt | Uge => &[FloatCC::LessThan],
            Ole | Ugt => &[FloatCC::LessThanOrEqual],
            One | Ueq => &[FloatCC::LessThan, FloatCC::GreaterThan],
            Ord | Uno => &[FloatCC::Ordered],
        };
        let mut holds = self.literal(Scalar::Int(1), 0);
        for &condition in conditions {
            let test = self.builder.ins().fcmp(condition, a, b);
            holds = self.builder.ins().bor(holds, test);
        }
        let is_opposite = matches!(predicate, True | Une | Ule | Ult | Uge | Ugt | Ueq | Uno);
        if is_opposite { self.builder.ins().bxor_imm_u(holds, 1) } else { holds }
    }

    fn cast(&mut self, op: CastOp, from: Scalar, to: Scalar, value: clif::Value) -> Lowered<clif::Value> {
        const WORD: Scalar = Scalar::Int(64);
        Ok(match op {
            CastOp::Trunc
            | CastOp::ZExt
            | CastOp::SExt
            | CastOp::PtrToInt
            | CastOp::PtrToAddr
            | CastOp::IntToPtr => self.resize(from, to, value, op == CastOp::SExt),
            CastOp::FpTrunc => self.builder.ins().fdemote(to.register(), value),
            CastOp::FpExt => self.builder.ins().fpromote(to.register(), value),
            CastOp::FpToUi | CastOp::FpToSi => {
                let next = self.builder.ins();
                let word = if op == CastOp::FpToSi {
                    next.fcvt_to_sint_sat(types::I64, value)
                } else {
                    next.fcvt_to_uint_sat(types::I64, value)
                };
                self.resize(WORD, to, word, false)
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let word = self.resize(from, WORD, value, op == CastOp::SiToFp);
                let next = self.builder.ins();
                if op == CastOp::UiToFp && from == WORD {
                    next.fcvt_from_uint(to.register(), word)
                } else {
                    next.fcvt_from_sint(to.register(), word)
                }
            }
            CastOp::BitCast if from == to => value,
            CastOp::BitCast => self.builder.ins().bitcast(to.register(), MemFlagsData::new(), value),
            CastOp::AddrSpaceCast => return unsupported("an address space"),
        })
    }

    fn address(&mut self, mut ty: Type, operands: &[Value]) -> Lowered<clif::Value> {
        let mut address = self.scalar(operands[0])?;
        for (position, &index) in operands[1..].iter().enumerate() {
            let step = match self.context.types.kind(ty) {
                _ if position == 0 => Some(ty),
                &TypeKind::Array { element, .. } => Some(element),
                _ => None,
            };
            let offset = if let Some(element) = step {
                let (from, value) = (self.program.layout.scalar(self.type_of(index))?, self.scalar(index)?);
                let (index, size) =
                    (self.resize(from, Scalar::Int(64), value, true), self.program.layout.size(element)?);
                ty = element;
                self.builder.ins().imul_imm_u(index, size as i64)
            } else {
                let offset;
                (ty, offset) = self.program.layout.member(ty, self.index(index)?)?;
                self.literal(Scalar::Int(64), offset)
            };
            address = self.builder.ins().iadd(address, offset);
        }
        Ok(address)
    }

    fn index(&self, index: Value) -> Lowered<u64> {
        index
            .as_const()
            .and_then(|it| self.context.constants.as_int(it)?.to_u64())
            .map_or_else(|| unsupported("a vector"), Ok)
    }

    /// Which scalars of an aggregate are those of a member.
    fn range_of(&self, mut ty: Type, path: &[Value]) -> Lowered<std::ops::Range<usize>> {
        let (layout, mut start) = (&self.program.layout, 0);
        layout.scalars(ty)?;
        for &index in path {
            for earlier in 0..self.index(index)? {
                start += layout.scalars(layout.member(ty, earlier)?.0)?.len();
            }
            ty = layout.member(ty, self.index(index)?)?.0;
        }
        Ok(start..start + layout.scalars(ty)?.len())
    }
}
