//! Checks types and builds the module, in one walk over the tree.
//!
//! A fault in the program is an `Error` with its place. A `BuildError` would be a bug in this compiler.

use std::collections::HashMap;

use fnspec::build::{self, FunctionBuilder, Global, ModuleBuilder, Promise, Type, Value};
use fnspec::{IntOp, IntPredicate, Linkage, Module};

use super::runtime::{self, Runtime};
use super::syntax::{Expr, Function, Kind, Operator, Place, Program, Result, Signature, Statement, Ty};
use super::values::{self, Typed};

const VALID: &str = "a well-typed program is lowered to valid IR";

pub fn lower(program: &Program) -> Result<Module> {
    let m = ModuleBuilder::for_target(None, Some(values::DATA_LAYOUT));
    let mut unit = Unit { m: &m, runtime: Runtime::define(&m).expect(VALID), globals: HashMap::new() };

    // All functions are declared before any is defined, so that they can call each other.
    let mut declared = Vec::new();
    for (name, function) in &program.functions {
        if unit.globals.contains_key(name) {
            return Err(function.place.error(format!("`{name}` is already defined")));
        }
        let ty = function.signature.code_type(&m, false);
        // The prefix keeps a program's `main` or `exit` apart from those of C.
        let symbol = format!("toy.{name}");
        let code = m.declare_function(&symbol, ty, Linkage::Internal);
        unit.globals.insert(name, (code, function.signature.plain(&m, &symbol, code)));
        declared.push((code, function));
    }
    for (code, function) in declared {
        unit.define(code, function, &[])?;
    }

    let main = m.declare_function("main", m.function_type(Type::I32, &[]), Linkage::External);
    let mut body = unit.start(main);
    body.statements(&program.statements, Level::Top)?;
    body.f.ret(m.int(Type::I32, 0));
    body.f.finish().expect(VALID);
    Ok(m.finish().expect(VALID))
}

/// What all functions share.
struct Unit<'a> {
    m: &'a ModuleBuilder,
    runtime: Runtime,
    globals: HashMap<&'a str, (build::Function, Typed)>,
}

/// What a `let` or a parameter has named.
#[derive(Clone)]
enum Binding {
    Local(Typed),
    /// A lambda need not capture it.
    TopLevel(Ty, Global),
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Block,
}

/// The function that is being built.
struct Body<'a> {
    unit: &'a Unit<'a>,
    m: &'a ModuleBuilder,
    f: FunctionBuilder<'a>,
    /// The innermost last.
    locals: Vec<(&'a str, Binding)>,
}

impl<'a> Unit<'a> {
    fn start(&'a self, code: build::Function) -> Body<'a> {
        Body { unit: self, m: self.m, f: self.m.define(code), locals: Vec::new() }
    }

    fn define(
        &'a self,
        code: build::Function,
        function: &'a Function,
        outer: &[(&'a str, Binding)],
    ) -> Result<()> {
        let mut body = self.start(code);
        for (position, (&name, ty)) in function.params.iter().zip(&function.signature.params).enumerate() {
            body.f.name_param(position, name);
            body.locals.push((name, Binding::Local(ty.clone().holding(body.f.param(position)))));
        }
        let (layout, mut field) = (record_type(self.m, outer), 0);
        for (name, binding) in outer {
            let mut binding = binding.clone();
            if let Binding::Local(Typed { ty, value }) = &mut binding {
                field += 1;
                let address = body.f.field_address(layout, body.f.param(function.params.len()), field);
                *value = body.f.load(ty.held_as(), address);
            }
            body.locals.push((name, binding));
        }
        let result = body.expect(&function.body, &function.signature.result)?.value;
        body.f.ret(result);
        body.f.finish().expect(VALID);
        Ok(())
    }
}

fn captured<'b>(outer: &'b [(&str, Binding)]) -> impl Iterator<Item = &'b Typed> {
    outer
        .iter()
        .filter_map(|(_, binding)| if let Binding::Local(value) = binding { Some(value) } else { None })
}

fn record_type(m: &ModuleBuilder, outer: &[(&str, Binding)]) -> Type {
    m.struct_type(
        &[Type::PTR].into_iter().chain(captured(outer).map(|it| it.ty.held_as())).collect::<Vec<_>>(),
    )
}

impl<'a> Body<'a> {
    fn statements(&mut self, statements: &'a [Statement], level: Level) -> Result<()> {
        for (number, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Let(name, expr) if level == Level::Top => {
                    let (m, Typed { ty, value }) = (self.m, self.expr(expr)?);
                    let global =
                        m.declare_global(&format!("let.{number}.{name}"), ty.held_as(), Linkage::Internal);
                    m.initialize(global, m.zero(ty.held_as()));
                    m.promise(Promise::WrittenOnce(global));
                    self.f.store(value, global.address());
                    self.locals.push((name, Binding::TopLevel(ty, global)));
                }
                Statement::Let(name, expr) => {
                    let value = self.expr(expr)?;
                    self.locals.push((name, Binding::Local(value)));
                }
                Statement::Print(expr) => {
                    let value = self.expr(expr)?;
                    let print = match value.ty {
                        Ty::Int => self.unit.runtime.print_int,
                        Ty::Bool => self.unit.runtime.print_bool,
                        Ty::List => self.unit.runtime.print_list,
                        Ty::Fn(_) => return Err(expr.place.error("a function cannot be printed")),
                    };
                    self.f.call(print, &[value.value]);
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
        Ok(self.expect(expr, &ty)?.value)
    }

    fn local(&self, name: &str) -> Option<&Binding> {
        self.locals.iter().rev().find(|(local, _)| *local == name).map(|(_, value)| value)
    }

    fn expr(&mut self, expr: &'a Expr) -> Result<Typed> {
        let (m, scope) = (self.m, self.locals.len());
        let value = match &*expr.kind {
            &Kind::Int(value) => Ty::Int.holding(m.int(Type::I64, value)),
            &Kind::Bool(value) => Ty::Bool.holding(m.int(Type::I1, value)),
            Kind::Name(name) => match (self.local(name).cloned(), self.unit.globals.get(name)) {
                (Some(Binding::Local(value)), _) => value,
                (Some(Binding::TopLevel(ty, global)), _) => {
                    let value = self.f.load(ty.held_as(), global.address());
                    ty.holding(value)
                }
                (None, Some((_, value))) => value.clone(),
                (None, None) => return Err(expr.place.error(format!("`{name}` is not defined"))),
            },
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
                self.statements(statements, Level::Block)?;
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
                    let parts = [(*head, Ty::Int.holding(first)), (*tail, Ty::List.holding(rest))];
                    body.locals.extend(parts.map(|(name, value)| (name, Binding::Local(value))));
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

    /// Branches, and joins the two results. Both arms assign the same variable, which becomes a phi.
    fn choose(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Result<Typed>,
        if_false: impl FnOnce(&mut Self, &Ty) -> Result<Typed>,
    ) -> Result<Typed> {
        let [then, otherwise, join] = ["then", "else", "join"].map(|name| self.f.create_block(name));
        self.f.cond_br(condition, then, otherwise);

        self.f.switch_to(then);
        let Typed { ty, value } = if_true(self)?;
        let result = self.f.declare_var("result", ty.held_as());
        self.f.def_var(result, value);
        self.f.br(join);

        self.f.switch_to(otherwise);
        let value = if_false(self, &ty)?.value;
        self.f.def_var(result, value);
        self.f.br(join);

        self.f.switch_to(join);
        Ok(ty.holding(self.f.use_var(result)))
    }

    fn call(&mut self, place: Place, callee: &'a Expr, args: &'a [Expr]) -> Result<Typed> {
        let callee = self.expr(callee)?;
        let Ty::Fn(signature) = &callee.ty else {
            return Err(place.error(format!("expected a function, found `{}`", callee.ty)));
        };
        let Signature { params, result } = &**signature;
        if args.len() != params.len() {
            let (wanted, plural) = (params.len(), if params.len() == 1 { "" } else { "s" });
            return Err(place.error(format!("expected {wanted} argument{plural}, found {}", args.len())));
        }
        let mut values = Vec::new();
        for (arg, ty) in args.iter().zip(params) {
            values.push(self.expect(arg, ty)?.value);
        }
        if let Some(&(code, _)) = self.unit.globals.values().find(|(_, it)| it.value == callee.value) {
            return Ok(result.clone().holding(self.f.call(code, &values)));
        }
        // In a clone for one function, all this folds and the call becomes direct.
        let (is_plain, record) = values::untag(self.m, &mut self.f, callee.value);
        let code = self.f.load(Type::PTR, record);
        let call_with = |body: &mut Self, record: Option<Value>| {
            let ty = signature.code_type(body.m, record.is_some());
            Ok(result.clone().holding(body.f.call_indirect(ty, code, &[&values, record.as_slice()].concat())))
        };
        self.choose(is_plain, |body| call_with(body, None), |body, _| call_with(body, Some(record)))
    }

    fn lambda(&mut self, function: &'a Function) -> Result<Typed> {
        let (m, Function { place, signature, mentions, .. }) = (self.m, function);
        let outer: Vec<_> =
            mentions.iter().filter_map(|&name| Some((name, self.local(name)?.clone()))).collect();
        let (symbol, captures) =
            (format!("lambda.{}.{}", place.line, place.column), captured(&outer).count() > 0);
        let code = m.declare_function(&symbol, signature.code_type(m, captures), Linkage::Internal);
        // The builder of the enclosing function just waits meanwhile.
        self.unit.define(code, function, &outer)?;
        if !captures {
            return Ok(signature.plain(m, &symbol, code));
        }
        let layout = record_type(m, &outer);
        let record = self.f.call(self.unit.runtime.allocate, &[m.size_of(layout)]);
        for (field, value) in
            (0..).zip([code.address()].into_iter().chain(captured(&outer).map(|it| it.value)))
        {
            let address = self.f.field_address(layout, record, field);
            self.f.store_once(value, address);
        }
        Ok(signature.capturing(m, &mut self.f, record))
    }
}
