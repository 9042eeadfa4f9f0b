//! The rules for constants.

use smallvec::SmallVec;

use super::operators::Operand;
use super::{Check, Checker, require};
use crate::ir::{Const, ConstKind, Constant, Type, TypeKind};

impl Checker<'_> {
    /// Checks a constant and all its parts, and returns its type.
    #[inline]
    pub(super) fn constant(&mut self, constant: Const) -> Check<Type> {
        let Constant { ty, kind } = self.context.constants.get(constant);
        match *kind {
            ConstKind::Int(_) | ConstKind::Null => {}
            ConstKind::Global(id) if self.context.contains_global(id) => {}
            _ => self.constant_tree(constant)?,
        }
        Ok(*ty)
    }

    fn constant_tree(&mut self, root: Const) -> Check {
        let constants = &self.context.constants;
        let mut pending: SmallVec<[Const; 16]> = smallvec::smallvec![root];
        while let Some(constant) = pending.pop() {
            let parts = constants.parts(constant);
            if parts.is_empty() || self.valid_constants.insert(constant) {
                pending.extend(parts.iter().rev().copied());
                self.constant_alone(constant).inspect_err(|_| self.valid_constants.clear())?;
            }
        }
        Ok(())
    }

    pub(super) fn constant_alone(&mut self, constant: Const) -> Check {
        let (types, constants) = (&self.context.types, &self.context.constants);
        let &Constant { ty, ref kind } = constants.get(constant);
        match *kind {
            ConstKind::Global(id)
            | ConstKind::DsoLocalEquivalent(id)
            | ConstKind::NoCfi(id)
            | ConstKind::BlockAddress { function: id, .. } => {
                require!(self.context.contains_global(id), "a constant names a global that was deleted");
            }
            ConstKind::Aggregate(ref members) => {
                let count = members.len() as u64;
                let fits = types.member_count(ty) == Some(count);
                require!(fits, "a constant with {count} members cannot have type {}", self.show(ty));
                for (index, &member) in (0..).zip(members) {
                    self.member_fits(ty, index, member)?;
                }
            }
            ConstKind::Splat(element) => {
                let is_vector = matches!(types.kind(ty), TypeKind::Vector { .. });
                require!(is_vector, "`splat` makes a vector, not {}", self.show(ty));
                self.member_fits(ty, 0, element)?;
            }
            ConstKind::Bytes(ref bytes) => {
                let len = bytes.len() as u64;
                let fits = matches!(*types.kind(ty), TypeKind::Array { len: n, element }
                    if n == len && matches!(types.kind(element), TypeKind::Int(8) | TypeKind::Byte(8)));
                require!(fits, "this string has type `[{len} x i8]`, not {}", self.show(ty));
            }
            ConstKind::Expr(ref expr) => {
                let operand = |&part| Operand { ty: constants.ty(part), constant: Some(part) };
                let operands: SmallVec<[Operand; 4]> = expr.operands.iter().map(operand).collect();
                self.operator(expr.operator, &operands, ty)
                    .map_err(|fault| format!("in a constant expression, {fault}"))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn member_fits(&self, parent: Type, index: u64, member: Const) -> Check {
        let actual = self.context.constants.ty(member);
        let expected = self.context.types.member(parent, index).unwrap_or(Type::VOID);
        require!(
            self.same(actual, expected),
            "member {index} of {} must be {}, not {}",
            self.show(parent),
            self.show(expected),
            self.show(actual)
        );
        Ok(())
    }
}
