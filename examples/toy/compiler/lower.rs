//! Checks types and builds the module, in one walk over the tree.
//!
//! A fault in the program is an `Error` with its place. A `BuildError` would be a bug in this compiler.

use std::collections::HashMap;

use fnspec::build::{self, FunctionBuilder, ModuleBuilder, Type, Value};
use fnspec::{IntOp, IntPredicate, Linkage, Module};

use super::runtime::{self, Runtime};
use super::syntax::{Expr, Function, Kind, Operator, Place, Program, Result, Signature, Statement, Ty};
use super::values::Typed;

const VALID: &str = "a well-typed program is lowered to valid IR";

pub fn lower(program: &Program) -> Result<Module> {
    let m = ModuleBuilder::new();
    let mut unit = Unit { m: &m, runtime: Runtime::define(&m).expect(VALID), globals: HashMap::new() };

    // All functions are declared before any is defined, so that they can call each other.
    let mut declared = Vec::new();
    for (name, function) in &program.functions {
        if unit.globals.contains_key(name) {
            return Err(function.place.error(format!("`{name}` is already defined")));
        }
        let ty = function.signature.code_type(&m, false);
        // The prefix keeps a program's `main` or `exit` apart from those of C.
        let code = m.declare_function(&format!("toy.{name}"), ty, Linkage::Internal);
        let closure = Typed::closure(&function.signature, code.address(), m.null());
        unit.globals.insert(name, closure);
        declared.push((code, function));
    }
    for (code, function) in declared {
        unit.define(code, function, &[])?;
    }

    let main = m.declare_function("main", m.function_type(Type::I32, &[]), Linkage::External);
    let mut body = unit.start(main);
    body.statements(&program.statements)?;
    body.f.ret(m.int(Type::I32, 0));
    body.f.finish().expect(VALID);
    Ok(m.finish().expect(VALID))
}

/// What all functions share.
struct Unit<'a> {
    m: &'a ModuleBuilder,
    runtime: Runtime,
    globals: HashMap<&'a str, Typed>,
}

/// The function that is being built.
struct Body<'a> {
    unit: &'a Unit<'a>,
    m: &'a ModuleBuilder,
    f: FunctionBuilder<'a>,
    /// The innermost last.
    locals: Vec<(&'a str, Typed)>,
}

impl<'a> Unit<'a> {
    fn start(&'a self, code: build::Function) -> Body<'a> {
        Body { unit: self, m: self.m, f: self.m.define(code), locals: Vec::new() }
    }

    fn define(
        &'a self,
        code: build::Function,
        function: &'a Function,
        captures: &[(&'a str, Typed)],
    ) -> Result<()> {
        let mut body = self.start(code);
        let mut position = 0;
        for (&name, ty) in function.params.iter().zip(&function.signature.params) {
            let parts = (position..position + ty.parts().len()).map(|part| body.f.param(part)).collect();
            position += ty.parts().len();
            body.locals.push((name, Typed { ty: ty.clone(), parts }));
        }
        let (layout, mut field) = (environment_type(self.m, captures), 0);
        for (name, Typed { ty, .. }) in captures {
            let mut parts = Vec::new();
            for &part in ty.parts() {
                let address = body.f.field_address(layout, body.f.param(position), field);
                parts.push(body.f.load(part, address));
                field += 1;
            }
            body.locals.push((name, Typed { ty: ty.clone(), parts }));
        }
        let result = body.expect(&function.body, &function.signature.result)?.pack(self.m, &mut body.f);
        body.f.ret(result);
        body.f.finish().expect(VALID);
        Ok(())
    }
}

fn environment_type(m: &ModuleBuilder, captures: &[(&str, Typed)]) -> Type {
    m.struct_type(&captures.iter().flat_map(|(_, value)| value.ty.parts()).copied().collect::<Vec<_>>())
}

impl<'a> Body<'a> {
    fn statements(&mut self, statements: &'a [Statement]) -> Result<()> {
        for statement in statements {
            match statement {
                Statement::Let(name, expr) => {
                    let value = self.expr(expr)?;
                    self.locals.push((name, value));
                }
                Statement::Print(expr) => {
                    let value = self.expr(expr)?;
                    let print = match value.ty {
                        Ty::Int => self.unit.runtime.print_int,
                        Ty::Bool => self.unit.runtime.print_bool,
                        Ty::List => self.unit.runtime.print_list,
                        Ty::Fn(_) => return Err(expr.place.error("a function cannot be printed")),
                    };
                    self.f.call(print, &value.parts);
                }
            }
        }
        Ok(())
    }

    fn expect(&mut self, expr: &'a Expr, ty: &Ty) -> Result<Typed> {
        let value = self.expr(expr)?;
        if value.ty != *ty {
            return Err(expr.place.error(format!("expected `{ty}`, found `{}`", value.ty)));
        }
        Ok(value)
    }

    fn scalar(&mut self, expr: &'a Expr, ty: Ty) -> Result<Value> {
        Ok(self.expect(expr, &ty)?.parts[0])
    }

    fn local(&self, name: &str) -> Option<&Typed> {
        self.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, value)| value)
    }

    fn expr(&mut self, expr: &'a Expr) -> Result<Typed> {
        let (m, scope) = (self.m, self.locals.len());
        let value = match &*expr.kind {
            &Kind::Int(value) => Ty::Int.holding(m.int(Type::I64, value)),
            &Kind::Bool(value) => Ty::Bool.holding(m.int(Type::I1, value)),
            Kind::Name(name) => {
                let value = self.local(name).or_else(|| self.unit.globals.get(name)).cloned();
                value.ok_or_else(|| expr.place.error(format!("`{name}` is not defined")))?
            }
            Kind::List(items) => {
                let items =
                    items.iter().map(|item| self.scalar(item, Ty::Int)).collect::<Result<Vec<_>>>()?;
                let prepend = |tail, head| self.f.call(self.unit.runtime.prepend, &[head, tail]);
                Ty::List.holding(items.into_iter().rfold(m.null(), prepend))
            }
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right)?,
            Kind::Call(callee, args) => self.call(expr.place, callee, args)?,
            Kind::Lambda(function) => self.lambda(function)?,
            Kind::Block(statements, result) => {
                self.statements(statements)?;
                self.expr(result)?
            }
            Kind::If { condition, then, otherwise } => {
                let condition = self.scalar(condition, Ty::Bool)?;
                self.choose(condition, |body| body.expr(then), |body, ty| body.expect(otherwise, ty))?
            }
            Kind::Match { list, empty, head, tail, otherwise } => {
                let list = self.scalar(list, Ty::List)?;
                let is_empty = self.f.icmp(IntPredicate::Eq, list, m.null());
                let take_apart = |body: &mut Self, ty: &Ty| {
                    let (first, rest) = runtime::split(m, &mut body.f, list);
                    body.locals.extend([(*head, Ty::Int.holding(first)), (*tail, Ty::List.holding(rest))]);
                    body.expect(otherwise, ty)
                };
                self.choose(is_empty, |body| body.expr(empty), take_apart)?
            }
        };
        self.locals.truncate(scope);
        Ok(value)
    }

    fn binary(&mut self, operator: Operator, left: &'a Expr, right: &'a Expr) -> Result<Typed> {
        let left = self.scalar(left, Ty::Int)?;
        let right = self.scalar(right, if operator == Operator::Prepend { Ty::List } else { Ty::Int })?;
        let (f, runtime) = (&mut self.f, &self.unit.runtime);
        Ok(match operator {
            Operator::Add => Ty::Int.holding(f.int_op(IntOp::Add, left, right)),
            Operator::Subtract => Ty::Int.holding(f.int_op(IntOp::Sub, left, right)),
            Operator::Multiply => Ty::Int.holding(f.int_op(IntOp::Mul, left, right)),
            Operator::Divide => Ty::Int.holding(f.call(runtime.divide, &[left, right])),
            Operator::Remainder => Ty::Int.holding(f.call(runtime.remainder, &[left, right])),
            Operator::Equal => Ty::Bool.holding(f.icmp(IntPredicate::Eq, left, right)),
            Operator::NotEqual => Ty::Bool.holding(f.icmp(IntPredicate::Ne, left, right)),
            Operator::Less => Ty::Bool.holding(f.icmp(IntPredicate::Slt, left, right)),
            Operator::LessOrEqual => Ty::Bool.holding(f.icmp(IntPredicate::Sle, left, right)),
            Operator::Greater => Ty::Bool.holding(f.icmp(IntPredicate::Sgt, left, right)),
            Operator::GreaterOrEqual => Ty::Bool.holding(f.icmp(IntPredicate::Sge, left, right)),
            Operator::Prepend => Ty::List.holding(f.call(runtime.prepend, &[left, right])),
        })
    }

    /// Branches, and joins the two results. Both arms assign the same variables, which become phis.
    fn choose(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Result<Typed>,
        if_false: impl FnOnce(&mut Self, &Ty) -> Result<Typed>,
    ) -> Result<Typed> {
        let [then, otherwise, join] = ["then", "else", "join"].map(|name| self.f.create_block(name));
        self.f.cond_br(condition, then, otherwise);

        self.f.switch_to(then);
        let Typed { ty, parts } = if_true(self)?;
        let results: Vec<_> = ty.parts().iter().map(|&part| self.f.declare_var("result", part)).collect();
        let leave = |f: &mut FunctionBuilder, parts: Vec<Value>| {
            results.iter().zip(parts).for_each(|(&result, part)| f.def_var(result, part));
            f.br(join);
        };
        leave(&mut self.f, parts);

        self.f.switch_to(otherwise);
        let parts = if_false(self, &ty)?.parts;
        leave(&mut self.f, parts);

        self.f.switch_to(join);
        Ok(Typed { ty, parts: results.iter().map(|&result| self.f.use_var(result)).collect() })
    }

    fn call(&mut self, place: Place, callee: &'a Expr, args: &'a [Expr]) -> Result<Typed> {
        let callee = self.expr(callee)?;
        let (Ty::Fn(signature), &[code, environment]) = (&callee.ty, &callee.parts[..]) else {
            return Err(place.error(format!("expected a function, found `{}`", callee.ty)));
        };
        let Signature { params, result } = &**signature;
        if args.len() != params.len() {
            let (wanted, plural) = (params.len(), if params.len() == 1 { "" } else { "s" });
            return Err(place.error(format!("expected {wanted} argument{plural}, found {}", args.len())));
        }
        let mut values = Vec::new();
        for (arg, ty) in args.iter().zip(params) {
            values.extend(self.expect(arg, ty)?.parts);
        }
        let call_with = |body: &mut Self, environment: Option<Value>| {
            let ty = signature.code_type(body.m, environment.is_some());
            let packed = body.f.call_indirect(ty, code, &[&values, environment.as_slice()].concat());
            Ok(result.unpack(&mut body.f, packed))
        };
        if environment == self.m.null() {
            return call_with(self, None);
        }
        // In a clone for a plain function, this test folds and the call becomes direct.
        let is_plain = self.f.icmp(IntPredicate::Eq, environment, self.m.null());
        self.choose(is_plain, |body| call_with(body, None), |body, _| call_with(body, Some(environment)))
    }

    fn lambda(&mut self, function: &'a Function) -> Result<Typed> {
        let (m, Function { place, signature, mentions, .. }) = (self.m, function);
        let captures: Vec<_> =
            mentions.iter().filter_map(|&name| Some((name, self.local(name)?.clone()))).collect();
        let ty = signature.code_type(m, !captures.is_empty());
        let code =
            m.declare_function(&format!("lambda.{}.{}", place.line, place.column), ty, Linkage::Internal);
        // The builder of the enclosing function just waits meanwhile.
        self.unit.define(code, function, &captures)?;
        if captures.is_empty() {
            return Ok(Typed::closure(signature, code.address(), m.null()));
        }
        let layout = environment_type(m, &captures);
        let environment = self.f.call(self.unit.runtime.allocate, &[m.size_of(layout)]);
        for (field, &part) in (0..).zip(captures.iter().flat_map(|(_, value)| &value.parts)) {
            let address = self.f.field_address(layout, environment, field);
            self.f.store(part, address);
        }
        Ok(Typed::closure(signature, code.address(), environment))
    }
}
