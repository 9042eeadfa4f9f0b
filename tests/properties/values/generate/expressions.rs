//! Expressions of a wanted type. They lean on the variables in scope, so that parameters matter.

use super::{Generator, MOST_OPERATOR_WORK};
use crate::dice::Dice;
use crate::values::model::*;

const WRAPPING: &[&str] = &["add", "sub", "mul"];
const TOTAL: &[&str] = &["add", "sub", "mul", "and", "or", "xor"];
const GUARDED: &[&str] = &["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"];
const INT_INTRINSICS: &[(&str, usize)] =
    &[("smax", 2), ("umin", 2), ("ctpop", 1), ("uadd.sat", 2), ("fshl", 3)];
const INT_PREDICATES: &[&str] =
    &["eq", "eq", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_PREDICATES: &[&str] = &["oeq", "one", "olt", "oge", "ueq", "une", "ugt", "ule", "ord", "uno"];

impl Generator<'_> {
    pub(super) fn expr(&mut self, ty: Ty, depth: u32) -> Expr {
        self.scope.work += self.scope.repeats;
        if depth == 0 || ty == Ty::Void || self.g.percent(10) {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        let compound = match self.g.below(20) {
            0..3 => {
                let args = [self.condition(depth), self.expr(ty, depth), self.expr(ty, depth)];
                Some(Expr::new(ty, self.g.pick(&[Op::Select, Op::Choose]), args))
            }
            3..6 => self.call(Some(ty), depth),
            6 => self.recursive_call(Some(ty)),
            7 | 8 => self.element(ty, |generator| generator.expr(I32, depth)),
            9..15 => self.use_of_variable(ty, depth),
            _ => None,
        };
        compound.unwrap_or_else(|| self.operation(ty, depth))
    }

    pub(super) fn leaf(&mut self, ty: Ty) -> Expr {
        let fits = |variable: &&Variable| variable.ty == ty || (variable.ty, ty) == (Ty::Cell, Ty::Record);
        match self.g.try_pick(self.scope.variables.iter().filter(fits)) {
            Some(&variable) if self.g.percent(75) => Expr::var(variable),
            _ => self.literal(ty),
        }
    }

    /// An expression that needs no variable.
    pub(super) fn literal(&mut self, ty: Ty) -> Expr {
        if !matches!(ty, Ty::Record | Ty::Cell) {
            return Expr::constant(ty, self.constant(ty));
        }
        let address = self.element(ty, |generator| generator.literal(I32));
        address.unwrap_or(Expr::constant(ty, Constant::Plain))
    }

    /// Mostly a test of a variable.
    pub(super) fn condition(&mut self, depth: u32) -> Expr {
        let variable = self.g.try_pick(&self.scope.variables).copied();
        let left = match variable {
            Some(variable) if variable.ty == BOOL => return Expr::var(variable),
            Some(variable) if !matches!(variable.ty, Ty::Pair | Ty::Maybe) && self.g.percent(70) => {
                Expr::var(variable)
            }
            _ => {
                let ty = self.number_type();
                self.expr(ty, depth.max(1))
            }
        };
        let predicate = match left.ty {
            Ty::Int(_) => self.g.pick(INT_PREDICATES),
            Ty::Float | Ty::Double => self.g.pick(FLOAT_PREDICATES),
            _ => self.g.pick(&["eq", "ne"]),
        };
        let right = if self.g.percent(70) { self.literal(left.ty) } else { self.leaf(left.ty) };
        Expr::new(BOOL, Op::Compare(predicate), [left, right])
    }

    fn element(&mut self, ty: Ty, index: impl FnOnce(&mut Self) -> Expr) -> Option<Expr> {
        let fits = |global: &&Global| match ty {
            Ty::Cell => global.ty == Ty::Record && global.access == Access::Written,
            _ => global.ty == ty,
        };
        let global = self.g.try_pick(self.program.globals.iter().filter(fits))?.id;
        Some(Expr::new(ty, Op::Element(global), [index(self)]))
    }

    /// Makes a `ty` from a variable of any type.
    fn use_of_variable(&mut self, ty: Ty, depth: u32) -> Option<Expr> {
        let variable = Expr::var(*self.g.try_pick(&self.scope.variables)?);
        let value = match variable.ty {
            Ty::Record | Ty::Cell if ty == Ty::Code => Expr::new(ty, Op::Member(0), [variable]),
            Ty::Record | Ty::Cell if self.g.percent(40) => {
                self.apply(Expr::new(Ty::Code, Op::Member(0), [variable.clone()]), variable, depth)?
            }
            Ty::Record | Ty::Cell => self.member(variable, &RECORD_FIELDS),
            Ty::Pair => self.member(variable, &PAIR_MEMBERS),
            Ty::Maybe => self.unwrap(variable),
            Ty::Code => {
                let record = self.leaf(Ty::Record);
                self.apply(variable, record, depth)?
            }
            _ if variable.ty == ty => return None,
            _ => variable,
        };
        self.convert(value, ty)
    }

    fn member(&mut self, whole: Expr, members: &[Ty]) -> Expr {
        let index = self.g.below(members.len());
        Expr::new(members[index], Op::Member(index), [whole])
    }

    fn convert(&mut self, value: Expr, ty: Ty) -> Option<Expr> {
        match (value.ty, ty) {
            _ if value.ty == ty => Some(value),
            (Ty::Int(_), Ty::Int(_)) | (Ty::Int(..=64) | Ty::Float | Ty::Double, Ty::Float | Ty::Double) => {
                Some(Expr::new(ty, Op::Convert { signed: self.g.percent(50) }, [value]))
            }
            (Ty::Double, Ty::Int(_) | Ty::Maybe) => {
                self.convert(Expr::new(Ty::Maybe, Op::Checked(Risk::FloatToInt), [value]), ty)
            }
            (Ty::Maybe, Ty::Int(_)) => {
                let value = self.unwrap(value);
                self.convert(value, ty)
            }
            _ => None,
        }
    }

    fn unwrap(&mut self, maybe: Expr) -> Expr {
        let op = Op::Unwrap { operation: self.g.pick(TOTAL), freeze: self.g.percent(40) };
        Expr::new(I32, op, [maybe, self.leaf(I32), self.leaf(I32)])
    }

    fn apply(&mut self, code: Expr, record: Expr, depth: u32) -> Option<Expr> {
        let allowed = self.scope.function >= self.operators && self.afford(MOST_OPERATOR_WORK);
        allowed.then(|| Expr::new(I32, Op::Apply, [code, record, self.expr(I32, depth)]))
    }

    fn operation(&mut self, ty: Ty, depth: u32) -> Expr {
        let (op, operands) = match (ty, self.g.below(10)) {
            (BOOL, 0..7) => return self.condition(depth),
            (I32, 0 | 1) => {
                let (code, record) = (self.expr(Ty::Code, depth + 1), self.expr(Ty::Record, depth));
                return self.apply(code, record, depth).unwrap_or_else(|| self.leaf(ty));
            }
            (I32, 2) => {
                let maybe = self.expr(Ty::Maybe, depth + 1);
                return self.unwrap(maybe);
            }
            (Ty::Int(2..), 3 | 4) => (Op::Binary(self.g.pick(GUARDED)), vec![ty; 2]),
            (Ty::Int(2..), 5) => {
                let (name, arity) = self.g.pick(INT_INTRINSICS);
                (Op::Intrinsic(name), vec![ty; arity])
            }
            (Ty::Int(_), _) => (Op::Binary(self.g.pick(TOTAL)), vec![ty; 2]),
            (Ty::Float | Ty::Double, 0) => (Op::Intrinsic("fabs"), vec![ty]),
            (Ty::Float | Ty::Double, _) => {
                (Op::Binary(self.g.pick(&["fadd", "fsub", "fmul", "fdiv"])), vec![ty; 2])
            }
            (Ty::Pair, _) => (Op::Build, PAIR_MEMBERS.into()),
            (Ty::Maybe, 0..3) => (Op::Build, vec![BOOL, I32]),
            (Ty::Maybe, 3..6) => (Op::Checked(Risk::SignedWrap(self.g.pick(WRAPPING))), vec![I32; 2]),
            (Ty::Maybe, 6..9) => (Op::Checked(Risk::UnsignedWrap(self.g.pick(WRAPPING))), vec![I32; 2]),
            (Ty::Maybe, _) => (Op::Checked(Risk::LongShift), vec![I32; 2]),
            (Ty::Record | Ty::Cell, 0..5) => {
                return Expr::new(ty, Op::Build, RECORD_FIELDS.map(|ty| self.leaf(ty)));
            }
            (Ty::Void | Ty::Code | Ty::Record | Ty::Cell, _) => return self.leaf(ty),
        };
        Expr::new(ty, op, Vec::from_iter(operands.into_iter().map(|ty| self.expr(ty, depth))))
    }
}
