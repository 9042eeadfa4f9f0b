//! The type rules of the pure operations, which instructions and constant expressions share.

use super::{Check, Checker, require};
use crate::ir::{CastOp, Const, ConstKind, Operator, Type, TypeKind};

#[derive(Debug, Clone, Copy)]
pub(super) struct Operand {
    pub(super) ty: Type,
    pub(super) constant: Option<Const>,
}

/// What the elements of an operand must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Class {
    Int,
    Float,
    Pointer,
}

impl Class {
    fn noun(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Float => "a floating-point value",
            Self::Pointer => "a pointer",
        }
    }
}

/// The length of a vector and whether it is scalable; `None` for any other type.
type Shape = Option<(u32, bool)>;

impl Checker<'_> {
    pub(super) fn operator(&mut self, operator: Operator, operands: &[Operand], result: Type) -> Check {
        let expected = match (operator, operands) {
            (Operator::FNeg, [a]) => self.of_class("fneg", Class::Float, a.ty)?,
            (Operator::Int(op), [a, b]) => self.of_class(op.keyword(), Class::Int, self.common(a, b)?)?,
            (Operator::Float(op), [a, b]) => self.of_class(op.keyword(), Class::Float, self.common(a, b)?)?,
            (Operator::Cast(op), [a]) => return self.cast(op, a.ty, result),
            (Operator::ICmp(_), [a, b]) => {
                let ty = self.common(a, b)?;
                let is_comparable = matches!(self.class(ty), Some(Class::Int | Class::Pointer));
                require!(is_comparable, "`icmp` compares integers or pointers, not {}", self.show(ty));
                self.context.types.shaped_like(ty, Type::I1)
            }
            (Operator::FCmp(_), [a, b]) => {
                let ty = self.of_class("fcmp", Class::Float, self.common(a, b)?)?;
                self.context.types.shaped_like(ty, Type::I1)
            }
            (Operator::Select, [condition, a, b]) => self.select(condition.ty, self.common(a, b)?)?,
            (Operator::Freeze, [a]) => a.ty,
            (Operator::GetElementPtr { source }, [base, indices @ ..]) => {
                return self.element_pointer(source, base.ty, indices, result);
            }
            (Operator::ExtractElement, [vector, index]) => {
                self.lane("extractelement", vector.ty, index.ty)?
            }
            (Operator::InsertElement, [vector, element, index]) => {
                self.fits(element.ty, self.lane("insertelement", vector.ty, index.ty)?)?;
                vector.ty
            }
            (Operator::ShuffleVector, [a, b, mask]) => self.shuffle(self.common(a, b)?, *mask)?,
            (Operator::ExtractValue, [aggregate, path @ ..]) => self.member_at(aggregate.ty, path)?,
            (Operator::InsertValue, [aggregate, member, path @ ..]) => {
                self.fits(member.ty, self.member_at(aggregate.ty, path)?)?;
                aggregate.ty
            }
            _ => return Err(format!("this operation cannot have {} operands", operands.len())),
        };
        self.gives(expected, result)
    }

    #[inline]
    pub(super) fn gives(&self, actual: Type, declared: Type) -> Check {
        require!(
            self.same(actual, declared),
            "the result is {}, not {}",
            self.show(actual),
            self.show(declared)
        );
        Ok(())
    }

    fn fits(&self, inserted: Type, place: Type) -> Check {
        require!(
            self.same(inserted, place),
            "cannot insert {} in place of {}",
            self.show(inserted),
            self.show(place)
        );
        Ok(())
    }

    #[inline]
    fn common(&self, a: &Operand, b: &Operand) -> Check<Type> {
        require!(
            self.same(a.ty, b.ty),
            "the operands must have one type, but are {} and {}",
            self.show(a.ty),
            self.show(b.ty)
        );
        Ok(a.ty)
    }

    fn class(&self, ty: Type) -> Option<Class> {
        match *self.context.types.kind(ty) {
            TypeKind::Int(_) => Some(Class::Int),
            TypeKind::Float(_) => Some(Class::Float),
            TypeKind::Pointer { .. } => Some(Class::Pointer),
            TypeKind::Vector { element, .. } => self.class(element),
            _ => None,
        }
    }

    #[inline]
    fn of_class(&self, keyword: &str, class: Class, ty: Type) -> Check<Type> {
        require!(self.class(ty) == Some(class), "`{keyword}` needs {}, not {}", class.noun(), self.show(ty));
        Ok(ty)
    }

    fn shape(&self, ty: Type) -> Shape {
        match *self.context.types.kind(ty) {
            TypeKind::Vector { len, scalable, .. } => Some((len, scalable)),
            _ => None,
        }
    }

    /// The width of a type that no data layout affects; 0 for any other.
    fn bits(&self, ty: Type) -> u64 {
        match *self.context.types.kind(ty) {
            TypeKind::Int(width) | TypeKind::Byte(width) => width.into(),
            TypeKind::Float(format) => format.width().into(),
            TypeKind::X86Mmx => 64,
            TypeKind::X86Amx => 8192,
            TypeKind::Vector { len, element, .. } => u64::from(len) * self.bits(element),
            _ => 0,
        }
    }

    fn cast(&self, op: CastOp, from: Type, to: Type) -> Check {
        let Some(reason) = self.cast_fault(op, from, to) else { return Ok(()) };
        Err(format!("cannot `{}` {} to {}: {reason}", op.keyword(), self.show(from), self.show(to)))
    }

    fn cast_fault(&self, op: CastOp, from: Type, to: Type) -> Option<String> {
        let (source, target) = match op {
            CastOp::BitCast => return self.bitcast_fault(from, to).map(String::from),
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt => (Class::Int, Class::Int),
            CastOp::FpTrunc | CastOp::FpExt => (Class::Float, Class::Float),
            CastOp::FpToUi | CastOp::FpToSi => (Class::Float, Class::Int),
            CastOp::UiToFp | CastOp::SiToFp => (Class::Int, Class::Float),
            CastOp::PtrToInt | CastOp::PtrToAddr => (Class::Pointer, Class::Int),
            CastOp::IntToPtr => (Class::Int, Class::Pointer),
            CastOp::AddrSpaceCast => (Class::Pointer, Class::Pointer),
        };
        if self.class(from) != Some(source) || self.class(to) != Some(target) {
            return Some(format!("it turns {} into {}", source.noun(), target.noun()));
        }
        let reason = match op {
            _ if self.shape(from) != self.shape(to) => "the numbers of elements differ",
            CastOp::Trunc | CastOp::FpTrunc if self.bits(from) <= self.bits(to) => {
                "the result must be narrower"
            }
            CastOp::ZExt | CastOp::SExt | CastOp::FpExt if self.bits(from) >= self.bits(to) => {
                "the result must be wider"
            }
            CastOp::AddrSpaceCast if self.space(from) == self.space(to) => "the address spaces must differ",
            _ => return None,
        };
        Some(reason.into())
    }

    /// The address space of a pointer or a vector of pointers.
    fn space(&self, ty: Type) -> Option<u32> {
        self.context.types.address_space(self.context.types.scalar(ty))
    }

    fn bitcast_fault(&self, from: Type, to: Type) -> Option<&'static str> {
        let types = &self.context.types;
        let is_bytes = |ty| matches!(types.kind(types.scalar(ty)), TypeKind::Byte(_));
        let lanes = |ty| self.shape(ty).unwrap_or((1, false));
        match (self.space(from), self.space(to)) {
            _ if self.is_aggregate(from) || self.is_aggregate(to) => {
                Some("structs and arrays cannot be cast")
            }
            (Some(a), Some(b)) if a != b => Some("use `addrspacecast` to change the address space"),
            (Some(_), Some(_)) => (lanes(from) != lanes(to)).then_some("the numbers of elements differ"),
            (Some(_), None) => (!is_bytes(to)).then_some("use `ptrtoint` to turn a pointer into a number"),
            (None, Some(_)) => (!is_bytes(from)).then_some("use `inttoptr` to turn a number into a pointer"),
            (None, None) => ((self.bits(from), lanes(from).1) != (self.bits(to), lanes(to).1))
                .then_some("the sizes differ"),
        }
    }

    fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.context.types.kind(ty),
            TypeKind::Array { .. } | TypeKind::Struct(_) | TypeKind::Named(_)
        )
    }

    fn select(&self, condition: Type, ty: Type) -> Check<Type> {
        require!(ty != Type::TOKEN, "`select` cannot choose between tokens");
        require!(
            condition == Type::I1 || condition == self.context.types.shaped_like(ty, Type::I1),
            "the condition of a `select` must be `i1`, or one `i1` for each element, not {}",
            self.show(condition)
        );
        Ok(ty)
    }

    /// The type of a vector's elements.
    fn lane(&self, keyword: &str, vector: Type, index: Type) -> Check<Type> {
        let types = &self.context.types;
        require!(self.shape(vector).is_some(), "`{keyword}` needs a vector, not {}", self.show(vector));
        require!(types.int_width(index).is_some(), "an index must be an integer, not {}", self.show(index));
        Ok(types.scalar(vector))
    }

    fn shuffle(&self, vector: Type, mask: Operand) -> Check<Type> {
        let (types, constants) = (&self.context.types, &self.context.constants);
        let Some((len, scalable)) = self.shape(vector) else {
            return Err(format!("`shufflevector` needs vectors, not {}", self.show(vector)));
        };
        let is_mask =
            types.scalar(mask.ty) == Type::I32 && self.shape(mask.ty).is_some_and(|m| m.1 == scalable);
        let Some(lanes) = mask.constant.filter(|_| is_mask) else {
            return Err("the mask of a `shufflevector` must be a constant vector of `i32`".into());
        };
        if !matches!(constants.kind(lanes), ConstKind::Expr(_)) {
            for lane in constants.parts(lanes).iter().filter_map(|&lane| constants.as_int(lane)?.to_u64()) {
                require!(lane < 2 * u64::from(len), "the mask picks element {lane} of two vectors of {len}");
            }
        }
        Ok(types.shaped_like(mask.ty, types.scalar(vector)))
    }

    fn member_at(&self, mut ty: Type, path: &[Operand]) -> Check<Type> {
        let (types, constants) = (&self.context.types, &self.context.constants);
        require!(!path.is_empty(), "an index is missing");
        for index in path {
            require!(
                self.is_aggregate(ty),
                "{} is not a struct or an array, so it has no members",
                self.show(ty)
            );
            let index = index.constant.and_then(|index| constants.as_int(index)?.to_u64());
            let index = index.ok_or("the index of a member must be a constant")?;
            let member = types.member(ty, index).filter(|_| Some(index) < types.member_count(ty));
            ty = member.ok_or_else(|| self.no_member(ty, index))?;
        }
        Ok(ty)
    }

    fn no_member(&self, ty: Type, index: u64) -> String {
        let count = self.context.types.member_count(ty).unwrap_or(0);
        format!("index {index} is out of range for {}, whose member count is {count}", self.show(ty))
    }

    fn element_pointer(&mut self, source: Type, base: Type, indices: &[Operand], result: Type) -> Check {
        if base != Type::PTR {
            self.of_class("getelementptr", Class::Pointer, base)?;
        }
        let mut expected = base;
        for index in indices.iter().filter(|index| !matches!(index.ty, Type::I32 | Type::I64)) {
            let is_int = self.class(index.ty) == Some(Class::Int);
            require!(is_int, "an index must be an integer, not {}", self.show(index.ty));
            match (self.shape(expected), self.shape(index.ty)) {
                (None, _) => expected = self.context.types.shaped_like(index.ty, expected),
                (Some(a), b) => require!(b.is_none_or(|b| a == b), "the vector operands differ in length"),
            }
        }
        self.gives(expected, result)?;
        let [_, path @ ..] = indices else { return Ok(()) };
        self.sized(source, "index into")?;
        let types = &self.context.types;
        let mut ty = source;
        for index in path {
            ty = match *types.kind(ty) {
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => element,
                TypeKind::Struct(_) | TypeKind::Named(_) => {
                    let Some(field) = self.field_number(ty, *index)? else { break };
                    types.member(ty, field).ok_or_else(|| self.no_member(ty, field))?
                }
                _ => return Err(format!("too many indices: {} has no members", self.show(ty))),
            };
        }
        Ok(())
    }

    /// `None` for a constant expression, which LLVM folds while it parses.
    fn field_number(&self, parent: Type, index: Operand) -> Check<Option<u64>> {
        let constants = &self.context.constants;
        let is_i32 = index.ty == Type::I32 || self.context.types.scalar(index.ty) == Type::I32;
        let number = |constant| match constants.kind(constant) {
            ConstKind::Int(int) => Ok(int.to_u64()),
            ConstKind::Zero => Ok(Some(0)),
            ConstKind::Expr(_) => Ok(None),
            _ => Err(()),
        };
        let field =
            index.constant.filter(|_| is_i32).ok_or(()).and_then(|index| match constants.kind(index) {
                &ConstKind::Splat(lane) => number(lane),
                ConstKind::Aggregate(lanes) => {
                    lanes.iter().try_fold(None, |known, &lane| match (known, number(lane)?) {
                        (Some(a), Some(b)) if a != b => Err(()),
                        (known, lane) => Ok(known.or(lane)),
                    })
                }
                _ => number(index),
            });
        field
            .map_err(|()| format!("an index into the struct {} must be an `i32` constant", self.show(parent)))
    }
}
