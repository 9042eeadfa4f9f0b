//! What instructions and constant expressions share: operators, flags, and the types of results.

use smallvec::SmallVec;

use super::cursor::Parser;
use super::{Parsed, fault};
use crate::ir::{
    CastOp, Const, ConstKind, Flags, FloatOp, FloatPredicate, IntOp, IntPredicate, Operator, PointerStyle,
    Type, TypeKind,
};
use crate::text::lexer::TokenKind;

/// What the type of a result may depend on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Operand {
    pub(super) ty: Type,
    pub(super) constant: Option<Const>,
    pub(super) offset: u32,
}

pub(super) type OperandList = SmallVec<[Operand; 4]>;

/// The operator of an opcode. Its predicate or source type is a placeholder.
#[inline]
pub(super) fn operator_named(word: &[u8]) -> Option<Operator> {
    Some(match word {
        b"getelementptr" => Operator::GetElementPtr { source: Type::VOID },
        b"icmp" => Operator::ICmp(IntPredicate::Eq),
        b"fcmp" => Operator::FCmp(FloatPredicate::False),
        b"select" => Operator::Select,
        b"fneg" => Operator::FNeg,
        b"freeze" => Operator::Freeze,
        b"extractelement" => Operator::ExtractElement,
        b"insertelement" => Operator::InsertElement,
        b"shufflevector" => Operator::ShuffleVector,
        b"extractvalue" => Operator::ExtractValue,
        b"insertvalue" => Operator::InsertValue,
        _ => (IntOp::from_keyword(word).map(Operator::Int))
            .or_else(|| CastOp::from_keyword(word).map(Operator::Cast))
            .or_else(|| FloatOp::from_keyword(word).map(Operator::Float))?,
    })
}

/// How many operands with a type come first. Only indices may follow them.
pub(super) fn leading_operands(operator: Operator) -> usize {
    use Operator::*;
    match operator {
        FNeg | Freeze | Cast(_) | GetElementPtr { .. } | ExtractValue => 1,
        Int(_) | Float(_) | ICmp(_) | FCmp(_) | ExtractElement | InsertValue => 2,
        Select | InsertElement | ShuffleVector => 3,
    }
}

fn allowed_flags(operator: Operator) -> Flags {
    use {CastOp::*, IntOp::*, Operator::*};
    match operator {
        Int(Add | Sub | Mul | Shl) | Cast(Trunc) => Flags::NUW | Flags::NSW,
        Int(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
        Int(Or) => Flags::DISJOINT,
        Cast(ZExt) => Flags::NNEG,
        Cast(UiToFp) => Flags::NNEG | Flags::FAST,
        FNeg | Float(_) | FCmp(_) | Select | Cast(FpTrunc | FpExt | SiToFp) => Flags::FAST,
        ICmp(_) => Flags::SAMESIGN,
        GetElementPtr { .. } => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        _ => Flags::empty(),
    }
}

fn flag_named(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nuw" => Flags::NUW,
        b"nsw" => Flags::NSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"samesign" => Flags::SAMESIGN,
        b"inbounds" => Flags::INBOUNDS,
        b"nusw" => Flags::NUSW,
        b"fast" => Flags::FAST,
        b"reassoc" => Flags::REASSOC,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"volatile" => Flags::VOLATILE,
        b"weak" => Flags::WEAK,
        b"elementwise" => Flags::ELEMENTWISE,
        b"inalloca" => Flags::INALLOCA,
        b"swifterror" => Flags::SWIFTERROR,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn flags(&mut self, allowed: Flags) -> Parsed<Flags> {
        let mut flags = Flags::empty();
        while let Some(flag) = flag_named(self.word()) {
            if !allowed.contains(flag) {
                return Err(self.about(self.token, "is not a flag of this operation"));
            }
            flags |= flag;
            self.advance();
        }
        Ok(flags)
    }

    /// The flags and the predicate that follow an opcode.
    pub(super) fn qualifiers(&mut self, operator: Operator) -> Parsed<(Operator, Flags)> {
        let flags = self.flags(allowed_flags(operator))?;
        let operator = match operator {
            Operator::ICmp(_) => (self.eat_keyword(IntPredicate::from_keyword).map(Operator::ICmp))
                .ok_or_else(|| self.expected("an integer predicate such as `eq` or `slt`"))?,
            Operator::FCmp(_) => (self.eat_keyword(FloatPredicate::from_keyword).map(Operator::FCmp))
                .ok_or_else(|| self.expected("a floating-point predicate such as `oeq` or `olt`"))?,
            _ => operator,
        };
        Ok((operator, flags))
    }

    /// The type and the comma that start the operands of `getelementptr`.
    pub(super) fn element_source(&mut self) -> Parsed<Operator> {
        let source = self.value_type()?;
        if !self.eat(TokenKind::Comma) {
            return Err(self.expected("`,` after the type that `getelementptr` indexes"));
        }
        Ok(Operator::GetElementPtr { source })
    }

    /// An index of `extractvalue` or `insertvalue`.
    pub(super) fn member_index(&mut self) -> Parsed<Const> {
        let index: u32 = self.unsigned()?;
        Ok(self.small_int(Type::I32, 32, index.into()))
    }

    /// For any operator but a cast. `operands` has at least the leading ones.
    pub(super) fn result_type(&mut self, operator: Operator, operands: &[Operand]) -> Parsed<Type> {
        let (types, first) = (&self.context.types, operands[0]);
        match operator {
            Operator::ICmp(_) | Operator::FCmp(_) => Ok(types.shaped_like(first.ty, Type::I1)),
            Operator::Select => Ok(operands[1].ty),
            Operator::GetElementPtr { source } => self.element_pointer_type(source, first, &operands[1..]),
            Operator::ExtractElement => self.element_type(first),
            Operator::ShuffleVector => {
                self.element_type(operands[2])?;
                Ok(types.shaped_like(operands[2].ty, self.element_type(first)?))
            }
            Operator::ExtractValue => self.member_type(first.ty, &operands[1..]),
            Operator::InsertValue => self.member_type(first.ty, &operands[2..]).map(|_| first.ty),
            _ => Ok(first.ty),
        }
    }

    fn element_type(&self, vector: Operand) -> Parsed<Type> {
        match *self.context.types.kind(vector.ty) {
            TypeKind::Vector { element, .. } => Ok(element),
            _ => {
                Err(self.about_type(vector.offset, "expected a vector, found a value of type {}", vector.ty))
            }
        }
    }

    fn member_type(&self, mut ty: Type, indices: &[Operand]) -> Parsed<Type> {
        let types = &self.context.types;
        if indices.is_empty() {
            return Err(fault(self.taken_end, "expected `,` and the index of a member"));
        }
        for &operand in indices {
            let index = self.known_index(operand).expect("the index of a member is a number");
            let exists = types.scalar(ty) == ty && types.member_count(ty).is_some_and(|count| index < count);
            let missing = || self.about_type(operand.offset, &format!("{{}} has no member {index}"), ty);
            ty = types.member(ty, index).filter(|_| exists).ok_or_else(missing)?;
        }
        Ok(ty)
    }

    fn element_pointer_type(&mut self, source: Type, base: Operand, indices: &[Operand]) -> Parsed<Type> {
        let types = &self.context.types;
        let mut pointer = types.scalar(base.ty);
        let TypeKind::Pointer { pointee, address_space } = *types.kind(pointer) else {
            return Err(self.about_type(base.offset, "`getelementptr` needs a pointer, not {}", base.ty));
        };
        if pointee.is_some() && self.context.pointer_style == PointerStyle::Typed {
            let indexed =
                indices.iter().skip(1).try_fold(source, |ty, &index| self.indexed_type(ty, index))?;
            pointer = self.pointer_to(indexed, address_space);
        } else {
            pointer = types.opaque_pointer(address_space);
        }
        let vector =
            std::iter::once(&base).chain(indices).find(|operand| types.scalar(operand.ty) != operand.ty);
        Ok(vector.map_or(pointer, |vector| types.shaped_like(vector.ty, pointer)))
    }

    fn indexed_type(&self, ty: Type, operand: Operand) -> Parsed<Type> {
        let types = &self.context.types;
        let refusal = |message: &str| self.about_type(operand.offset, message, ty);
        if types.struct_body(ty).is_none() {
            return types.member(ty, 0).ok_or_else(|| refusal("`getelementptr` cannot index into {}"));
        }
        let index =
            self.known_index(operand).ok_or_else(|| refusal("an index into {} must be a constant"))?;
        types.member(ty, index).ok_or_else(|| refusal(&format!("{{}} has no field {index}")))
    }

    /// The value of an integer, or of the first lane of a vector.
    fn known_index(&self, operand: Operand) -> Option<u64> {
        let constants = &self.context.constants;
        match constants.kind(operand.constant?) {
            ConstKind::Zero => Some(0),
            ConstKind::Int(index) => index.to_u64(),
            ConstKind::Aggregate(lanes) => constants.as_int(*lanes.first()?)?.to_u64(),
            &ConstKind::Splat(lane) => constants.as_int(lane)?.to_u64(),
            _ => None,
        }
    }
}
