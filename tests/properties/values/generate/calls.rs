//! Calls, whose arguments often repeat those of an earlier call, or nearly do.

use super::Generator;
use crate::dice::Dice;
use crate::values::model::*;

impl Generator<'_> {
    /// Takes on `work` each time that the current place runs, if the function has room for it.
    pub(super) fn afford(&mut self, work: u32) -> bool {
        let total = self.scope.work + work * self.scope.repeats;
        let has_room = total <= self.scope.most_work;
        if has_room {
            self.scope.work = total;
        }
        has_room
    }

    /// A call to a finished function that returns `ty`.
    pub(super) fn call(&mut self, ty: Option<Ty>, depth: u32) -> Option<Expr> {
        let functions = &self.program.functions;
        let first = if self.g.percent(70) { self.operators } else { 0 };
        let fits = |&index: &usize| ty.is_none_or(|ty| functions[index].result.ty == ty);
        let callee = self.g.try_pick((first..self.callees.len()).filter(fits))?;
        self.afford(self.callees[callee].work).then(|| self.call_to(callee, depth))
    }

    pub(super) fn call_to(&mut self, callee: usize, depth: u32) -> Expr {
        let mut args = self.arguments(callee, depth);
        self.callees[callee].history.push(args.clone());
        let route = match self.g.below(12) {
            0 => Route::ThroughSlot,
            1 | 2 => self.twin_of(callee).map_or(Route::Direct, Route::Or),
            _ => Route::Direct,
        };
        if let Route::Or(_) = route {
            args.insert(0, self.condition(0));
        }
        let function = &self.program.functions[callee];
        Expr::new(function.result.ty, Op::Call(function.id, route), args)
    }

    fn twin_of(&mut self, callee: usize) -> Option<FunctionId> {
        let prototype = |index: usize| {
            let function = &self.program.functions[index];
            (function.result.ty, Vec::from_iter(function.params.iter().map(|it| (it.var.ty, it.passing))))
        };
        let twin = (0..self.callees.len()).rfind(|&it| it != callee && prototype(it) == prototype(callee))?;
        self.afford(self.callees[twin].work).then_some(FunctionId(twin as u32))
    }

    fn argument_types(&self, callee: usize) -> Vec<Ty> {
        let params = self.program.functions[callee].params.iter();
        params.map(|param| if param.passing == Passing::ByVal { Ty::Record } else { param.var.ty }).collect()
    }

    fn arguments(&mut self, callee: usize, depth: u32) -> Vec<Expr> {
        let types = self.argument_types(callee);
        let earlier = self.g.try_pick(&self.callees[callee].history).filter(|_| self.g.percent(70)).cloned();
        let mut args = Vec::<Expr>::new();
        for (position, &ty) in types.iter().enumerate() {
            let repeated = earlier.as_ref().map(|args| &args[position]).filter(|arg| is_literal(arg));
            let alias = args.iter().find(|arg| arg.ty == Ty::Cell && matches!(ty, Ty::Cell | Ty::Record));
            args.push(match (repeated, alias) {
                (_, Some(alias)) if alias.args.iter().all(is_literal) && self.g.percent(50) => alias.clone(),
                (Some(repeated), _) => repeated.clone(),
                _ if self.g.percent(35) => self.literal(ty),
                _ if self.g.percent(60) => self.leaf(ty),
                _ => self.expr(ty, depth),
            });
        }
        if earlier.is_some() {
            self.disturb(&mut args, &types, depth);
        }
        args
    }

    fn disturb(&mut self, args: &mut [Expr], types: &[Ty], depth: u32) {
        let (first, second) = (self.g.below(args.len()), self.g.below(args.len()));
        let ty = types[first];
        match (self.g.below(5), &args[first].op) {
            (0 | 1, _) if first != second && ty == types[second] => args.swap(first, second),
            (1 | 2, Op::Constant(constant)) if !matches!(ty, Ty::Record | Ty::Cell) => {
                args[first] = Expr::constant(ty, self.near(ty, constant));
            }
            (3, _) => args[first] = self.expr(ty, depth),
            _ => {}
        }
    }

    /// A call within the recursive group, which keeps, swaps or changes each of its own arguments.
    pub(super) fn recursive_call(&mut self, ty: Option<Ty>) -> Option<Expr> {
        if self.scope.recursive_calls_left == 0 || self.scope.repeats > 1 {
            return None;
        }
        let functions = &self.program.functions;
        let fits = |&index: &usize| ty.is_none_or(|ty| functions[index].result.ty == ty);
        let callee = self.g.try_pick((self.callees.len()..functions.len()).filter(fits))?;
        let (own, result) = (functions[self.scope.function].params.clone(), functions[callee].result.ty);
        self.scope.recursive_calls_left -= 1;

        let types = self.argument_types(callee).split_off(1);
        let args = types.iter().enumerate().map(|(position, &ty)| match own.get(position + 1) {
            Some(param) if param.var.ty == ty && self.g.percent(70) => Expr::var(param.var),
            _ => {
                let depth = self.g.below(2) as u32;
                self.expr(ty, depth)
            }
        });
        let mut args = Vec::from_iter(args);
        if let Some(first) = types.windows(2).position(|pair| pair[0] == pair[1])
            && self.g.percent(50)
        {
            args.swap(first, first + 1);
        }
        Some(Expr::new(result, Op::Recurse(FunctionId(callee as u32)), args))
    }
}

/// Whether an expression means the same in any function, and calls nothing.
fn is_literal(expr: &Expr) -> bool {
    matches!(expr.op, Op::Constant(_) | Op::Element(_)) && expr.args.iter().all(is_literal)
}
