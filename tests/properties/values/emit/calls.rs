//! Writes both ends of a call.

use itertools::Itertools;

use super::{Emitter, effect, value};
use crate::values::model::*;

impl Emitter<'_> {
    /// Brings a parameter into scope, and gives its text in the header.
    pub(super) fn receive(&mut self, param: Param) -> String {
        let name = self.fresh("%p");
        if param.passing != Passing::Split {
            self.bind(param.var, name.clone());
            return self.passed(param, &name);
        }
        let raw = self.fresh("%p");
        let maybe = self.build(Ty::Maybe, [(BOOL, &name), (I32, &raw)]);
        self.bind(param.var, maybe);
        format!("i1 {name}, i32 {raw}")
    }

    fn passed(&mut self, param: Param, operand: &str) -> String {
        let ty = self.ty(param.var.ty);
        match param.passing {
            Passing::Plain => format!("{ty} {operand}"),
            Passing::NoUndef => format!("{ty} noundef {operand}"),
            Passing::ByVal => format!("{ty} byval(%record) align 8 {operand}"),
            Passing::Split => match operand.strip_prefix("{ ").and_then(|it| it.strip_suffix(" }")) {
                Some(literals) => literals.into(),
                None => {
                    let [flag, raw] = [0, 1].map(|index| self.member(Ty::Maybe, operand, index));
                    format!("i1 {flag}, i32 {raw}")
                }
            },
        }
    }

    pub(super) fn call(&mut self, ty: Ty, callee: FunctionId, route: Route, args: &[String]) -> String {
        let Some(function) = self.program.function(callee) else {
            return self.constant(ty, &Constant::Plain);
        };
        let (name, pointer) = (self.name(function), self.address_type(function));
        let (callee, args) = match route {
            Route::Direct => (name, args),
            Route::ThroughSlot => {
                let slot = self.slot(&pointer);
                self.store(&pointer, &name, &slot);
                (self.load(&pointer, &slot), args)
            }
            Route::Or(other) => {
                let other = self.name(self.program.function(other).unwrap_or(function));
                (value!(self, "select i1 {}, {pointer} {name}, {pointer} {other}", args[0]), &args[1..])
            }
        };
        let args =
            function.params.iter().zip_eq(args).map(|(&param, arg)| self.passed(param, arg)).join(", ");
        self.call_site(ty, &callee, &args)
    }

    pub(super) fn recurse(&mut self, ty: Ty, callee: FunctionId, args: &[String]) -> String {
        let depth = value!(self, "sub i32 {}, 1", self.frame.depth);
        let goes_on = value!(self, "icmp ult i32 {depth}, {MOST_TRIPS}");
        let args = [&[depth], args].concat();
        let call = |emitter: &mut Self| emitter.call(ty, callee, Route::Direct, &args);
        self.choose(ty, &goes_on, call, &Expr::constant(ty, Constant::Plain))
    }

    /// Each call has a number, by which its copies can be found in the output.
    pub(super) fn call_site(&mut self, ty: Ty, callee: &str, args: &str) -> String {
        self.sites += 1;
        let call = format!("call {} {callee}({args}) \"site\"=\"{}\"", self.ty(ty), self.sites);
        if ty == Ty::Void {
            effect!(self, "{call}");
            return String::new();
        }
        value!(self, "{call}")
    }

    fn address_type(&self, function: &Function) -> String {
        let ty =
            |param: &Param| if param.passing == Passing::Split { "i1, i32" } else { self.ty(param.var.ty) };
        self.pointer_to(&format!(
            "{} ({})",
            self.ty(function.result.ty),
            function.params.iter().map(ty).join(", ")
        ))
    }
}
