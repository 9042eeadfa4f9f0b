//! Writes expressions, with the guards that keep them defined.

use itertools::Itertools;

use super::{Emitter, effect, value};
use crate::values::model::*;

impl Emitter<'_> {
    /// Gives the operand that holds the result.
    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        match expr.op {
            Op::Constant(ref constant) => self.constant(expr.ty, constant),
            Op::Var(id) => self.read(id, expr.ty),
            Op::Choose => {
                let condition = self.expr(&expr.args[0]);
                self.choose(expr.ty, &condition, |emitter| emitter.expr(&expr.args[1]), &expr.args[2])
            }
            Op::Element(global) => match self.element_address(global, &expr.args[0]) {
                Some(address) if matches!(expr.ty, Ty::Record | Ty::Cell) => address,
                Some(address) => self.load(self.ty(expr.ty), &address),
                None => self.constant(expr.ty, &Constant::Plain),
            },
            _ => {
                let args = self.exprs(&expr.args);
                self.operation(expr, &args)
            }
        }
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Vec<String> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn operation(&mut self, expr: &Expr, args: &[String]) -> String {
        let (ty, from) = (self.ty(expr.ty), expr.args.first().map_or(Ty::Void, |arg| arg.ty));
        match (&expr.op, args) {
            (Op::Binary(operation), [a, b]) => {
                let b = self.make_safe(operation, expr.ty, b);
                value!(self, "{operation} {ty} {a}, {b}")
            }
            (Op::Intrinsic(name), _) => {
                let suffix = match expr.ty {
                    Ty::Float => "f32",
                    Ty::Double => "f64",
                    _ => ty,
                };
                let callee = format!("{ty} @llvm.{name}.{suffix}");
                self.support.insert(format!("declare {callee}({})", args.iter().map(|_| ty).join(", ")));
                value!(self, "call {callee}({})", args.iter().map(|arg| format!("{ty} {arg}")).join(", "))
            }
            (Op::Compare(predicate), [a, b]) => {
                let compare = if matches!(from, Ty::Float | Ty::Double) { "fcmp" } else { "icmp" };
                value!(self, "{compare} {predicate} {} {a}, {b}", self.ty(from))
            }
            (&Op::Convert { signed }, [number]) => self.convert(number, from, expr.ty, signed),
            (Op::Select, [condition, a, b]) => value!(self, "select i1 {condition}, {ty} {a}, {ty} {b}"),
            (Op::Build, [a, b]) => self.build(expr.ty, [(from, a), (expr.args[1].ty, b)]),
            (Op::Build, fields) => {
                let slot = self.slot("%record");
                fields.iter().enumerate().for_each(|(index, field)| self.set_field(&slot, index, field));
                slot
            }
            (&Op::Member(index), [whole]) => self.member(from, whole, index),
            (&Op::Checked(risk), _) => self.checked(risk, args),
            (&Op::Unwrap { operation, freeze }, [maybe, operand, fallback]) => {
                let [flag, raw] = [0, 1].map(|index| self.member(Ty::Maybe, maybe, index));
                let (mut result, mut fallback) =
                    (value!(self, "{operation} i32 {raw}, {operand}"), fallback.clone());
                if freeze {
                    // Whatever `freeze` picks, it picks once.
                    result = value!(self, "freeze i32 {result}");
                    let mixed = value!(self, "xor i32 {fallback}, {result}");
                    fallback = value!(self, "xor i32 {mixed}, {result}");
                }
                value!(self, "select i1 {flag}, i32 {result}, i32 {fallback}")
            }
            (&Op::Call(callee, route), _) => self.call(expr.ty, callee, route, args),
            (&Op::Recurse(callee), _) => self.recurse(expr.ty, callee, args),
            (Op::Apply, [code, record, x]) => {
                self.call_site(I32, code, &format!("{} {record}, i32 {x}", self.ty(Ty::Record)))
            }
            _ => unreachable!("{expr:?} has the wrong number of arguments"),
        }
    }

    /// Evaluates only the side that the condition picks.
    pub(super) fn choose(
        &mut self,
        ty: Ty,
        condition: &str,
        if_true: impl FnOnce(&mut Self) -> String,
        if_false: &Expr,
    ) -> String {
        let [yes, no, join] = ["%yes", "%no", "%join"].map(|prefix| self.fresh(prefix));
        let is_triangle = matches!(if_false.op, Op::Constant(_));
        let mut second =
            if is_triangle { Some((self.expr(if_false), self.frame.block.clone())) } else { None };
        effect!(self, "br i1 {condition}, label {yes}, label {}", if is_triangle { &join } else { &no });
        self.start_block(&yes);
        let (a, from_a) = (if_true(self), self.frame.block.clone());
        effect!(self, "br label {join}");
        let (b, from_b) = second.take().unwrap_or_else(|| {
            self.start_block(&no);
            let value = self.expr(if_false);
            effect!(self, "br label {join}");
            (value, self.frame.block.clone())
        });
        self.start_block(&join);
        if ty == Ty::Void {
            a
        } else {
            value!(self, "phi {} [ {a}, {from_a} ], [ {b}, {from_b} ]", self.ty(ty))
        }
    }

    /// A second operand for which `operation` is defined, whatever the first is.
    fn make_safe(&mut self, operation: &str, ty: Ty, operand: &str) -> String {
        let Ty::Int(width) = ty else { return operand.into() };
        let (ty, literal) = (self.ty(ty), operand.parse::<i128>().ok());
        match operation {
            "shl" | "lshr" | "ashr" if !literal.is_some_and(|amount| (0..width.into()).contains(&amount)) => {
                value!(self, "urem {ty} {operand}, {width}")
            }
            "udiv" | "urem" | "sdiv" | "srem" if literal.is_none_or(|divisor| matches!(divisor, 0 | -1)) => {
                let next = value!(self, "add {ty} {operand}, 1");
                let is_risky = value!(self, "icmp ult {ty} {next}, 2");
                value!(self, "select i1 {is_risky}, {ty} 1, {ty} {operand}")
            }
            _ => operand.into(),
        }
    }

    pub(super) fn convert(&mut self, number: &str, from: Ty, to: Ty, signed: bool) -> String {
        let cast = match (from, to) {
            _ if from == to => return number.into(),
            (Ty::Int(from), Ty::Int(to)) if from > to => "trunc",
            (Ty::Int(_), Ty::Int(_)) => ["zext", "sext"][usize::from(signed)],
            (Ty::Int(_), _) => ["uitofp", "sitofp"][usize::from(signed)],
            (Ty::Float, _) => "fpext",
            _ => "fptrunc",
        };
        value!(self, "{cast} {} {number} to {}", self.ty(from), self.ty(to))
    }

    fn checked(&mut self, risk: Risk, args: &[String]) -> String {
        let (result, flag) = match (risk, args) {
            (Risk::SignedWrap(operation) | Risk::UnsignedWrap(operation), [a, b]) => {
                let signed = matches!(risk, Risk::SignedWrap(_));
                let (promise, bias) = if signed { ("nsw", 1u64 << 31) } else { ("nuw", 0) };
                let [wide_a, wide_b] = [a, b].map(|it| self.convert(it, I32, Ty::Int(64), signed));
                let exact = value!(self, "{operation} i64 {wide_a}, {wide_b}");
                let biased = value!(self, "add i64 {exact}, {bias}");
                (
                    value!(self, "{operation} {promise} i32 {a}, {b}"),
                    value!(self, "icmp ult i64 {biased}, 4294967296"),
                )
            }
            (Risk::LongShift, [a, b]) => {
                (value!(self, "shl i32 {a}, {b}"), value!(self, "icmp ult i32 {b}, 32"))
            }
            (Risk::FloatToInt, [x]) => {
                let square = value!(self, "fmul double {x}, {x}");
                (value!(self, "fptosi double {x} to i32"), value!(self, "fcmp olt double {square}, 1.0e18"))
            }
            _ => unreachable!("{risk:?} has the wrong number of arguments"),
        };
        self.build(Ty::Maybe, [(BOOL, &flag), (I32, &result)])
    }

    pub(super) fn build(&mut self, ty: Ty, members: [(Ty, &String); 2]) -> String {
        members.into_iter().enumerate().fold("undef".into(), |whole, (index, (member_ty, member))| {
            value!(self, "insertvalue {} {whole}, {} {member}, {index}", self.ty(ty), self.ty(member_ty))
        })
    }

    pub(super) fn member(&mut self, ty: Ty, whole: &str, index: usize) -> String {
        if matches!(ty, Ty::Pair | Ty::Maybe) {
            return value!(self, "extractvalue {} {whole}, {index}", self.ty(ty));
        }
        let address = self.field_address(whole, index);
        self.load(self.ty(RECORD_FIELDS[index]), &address)
    }

    pub(super) fn set_field(&mut self, cell: &str, index: usize, value: &str) {
        let address = self.field_address(cell, index);
        self.store(self.ty(RECORD_FIELDS[index]), value, &address);
    }

    fn field_address(&mut self, record: &str, index: usize) -> String {
        if index == 0 && !self.program.dialect.typed_pointers {
            return record.into();
        }
        value!(self, "getelementptr inbounds %record, {} {record}, i32 0, i32 {index}", self.ty(Ty::Record))
    }

    /// The index wraps around. `None` if the table is missing.
    pub(super) fn element_address(&mut self, id: GlobalId, index: &Expr) -> Option<String> {
        let global = self.program.global(id)?;
        let (count, table) = (global.elements.len(), self.table_type(global));
        if count == 1 {
            return Some(format!("@g{}", id.0));
        }
        let (start, index) =
            (format!("{table}, {} @g{}, i32 0", self.pointer_to(&table), id.0), self.expr(index));
        Some(match index.parse::<i32>() {
            Ok(index) => format!("getelementptr inbounds ({start}, i32 {})", index as u32 as usize % count),
            Err(_) => {
                let index = value!(self, "urem i32 {index}, {count}");
                value!(self, "getelementptr inbounds {start}, i32 {index}")
            }
        })
    }
}
