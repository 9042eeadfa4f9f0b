//! Makes random programs: here their globals and functions.

mod calls;
mod constants;
mod expressions;
mod statements;

use quickcheck::Gen;

use crate::dice::Dice;
use crate::values::model::*;

/// Repeats are weights.
const LINKAGES: &[&str] = &[
    "internal",
    "internal",
    "internal",
    "internal",
    "internal",
    "internal",
    "private",
    "",
    "",
    "dso_local",
    "hidden",
    "weak",
    "weak_odr",
    "linkonce",
    "linkonce_odr",
    "available_externally",
];
const ATTRIBUTES: &[&str] =
    &["noinline optnone", "minsize", "optsize", "alwaysinline", "noinline", "nounwind"];

/// The most expressions that the calls in one function may evaluate.
const MOST_WORK: u32 = 4_000;
const MOST_OPERATOR_WORK: u32 = 60;
const MOST_RECURSIVE_WORK: u32 = 150;
const MOST_RECURSIVE_CALLS: u32 = 2;

/// A program with about `g.size()` functions besides its operators and `main`.
pub fn program(g: &mut Gen) -> Program {
    let dialect = Dialect { data_layout: g.percent(60), typed_pointers: g.percent(20) };
    let (operators, size) = (g.between(1, 3), g.size());
    let mut generator = Generator {
        g,
        program: Program { dialect, globals: Vec::new(), functions: Vec::new() },
        operators,
        callees: Vec::new(),
        scope: Scope::default(),
        variables: 0,
    };
    for _ in 0..generator.g.between(1, 3) {
        generator.add_global();
    }
    for _ in 0..operators {
        generator.add_operator();
    }
    let total = operators + generator.g.between(size.div_ceil(2), size);
    while generator.callees.len() < total {
        match generator.g.below(10) {
            0 | 1 => generator.add_recursive_group(1),
            2 => generator.add_recursive_group(2),
            _ => generator.add_plain_function(),
        }
    }
    generator.add_main();
    generator.program
}

struct Generator<'a> {
    g: &'a mut Gen,
    /// A function's id is its position in here.
    program: Program,
    /// How many of the first functions are operators.
    operators: usize,
    /// One for each function that is finished.
    callees: Vec<Callee>,
    scope: Scope,
    variables: u32,
}

struct Callee {
    /// About the most expressions that a call evaluates.
    work: u32,
    /// The arguments of the calls so far.
    history: Vec<Vec<Expr>>,
}

/// What the place being generated may use.
#[derive(Default)]
struct Scope {
    function: usize,
    variables: Vec<Variable>,
    /// How often the place may run in one call.
    repeats: u32,
    work: u32,
    most_work: u32,
    recursive_calls_left: u32,
}

impl Generator<'_> {
    fn add_global(&mut self) {
        let ty = match self.g.below(10) {
            0..4 => Ty::Record,
            4..7 => Ty::Code,
            _ => self.value_type(),
        };
        let global = Global {
            id: GlobalId(self.program.globals.len() as u32),
            linkage: self.g.pick(LINKAGES),
            access: self.g.pick(&[Access::Constant, Access::NeverWritten, Access::Written]),
            ty,
            elements: (0..self.g.between(1, 3)).map(|_| self.constant(ty)).collect(),
        };
        self.program.globals.push(global);
    }

    fn add_operator(&mut self) {
        let params = OPERATOR_PARAMS.map(|ty| Param { var: self.variable(ty), passing: Passing::Plain });
        let index = self.declare(params.into(), I32, false);
        let statements = self.g.below(4) / 3;
        let work = self.define(index, statements, MOST_OPERATOR_WORK);
        self.callees.push(Callee { work, history: Vec::new() });
    }

    fn add_plain_function(&mut self) {
        let index = self.declare_any(false);
        let statements = self.g.between(0, 2);
        let work = self.define(index, statements, MOST_WORK / 4);
        self.callees.push(Callee { work, history: Vec::new() });
    }

    fn add_recursive_group(&mut self, members: usize) {
        let group = Vec::from_iter((0..members).map(|_| self.declare_any(true)));
        let works = group.iter().map(|&index| {
            let statements = self.g.below(2);
            self.define(index, statements, MOST_RECURSIVE_WORK)
        });
        let work = works.max().unwrap_or(0) * MOST_RECURSIVE_CALLS.pow(MOST_TRIPS + 1);
        self.callees.extend(group.iter().map(|_| Callee { work, history: Vec::new() }));
    }

    fn add_main(&mut self) {
        let index = self.declare(Vec::new(), I32, false);
        self.enter(index, MOST_WORK * self.g.size() as u32);
        let mut body = Vec::new();
        for callee in (self.operators..index).rev() {
            let least = usize::from(self.callees[callee].history.is_empty());
            for _ in 0..self.g.between(least, least + 2) {
                body.push(Stmt::new(Action::Print, [self.call_to(callee, 1)]));
            }
            if self.g.percent(30) {
                body.push(self.statement(1));
            }
        }
        let main = &mut self.program.functions[index];
        (main.linkage, main.body) = ("", body);
    }

    /// Often with the prototype of the function before, so that calls can choose between the two.
    fn declare_any(&mut self, is_recursive: bool) -> usize {
        let last = self.program.functions.last().expect("operators come first");
        if last.is_recursive == is_recursive && self.g.percent(if is_recursive { 60 } else { 15 }) {
            return self.declare(last.params.clone(), last.result.ty, is_recursive);
        }
        let mut types = Vec::from_iter(is_recursive.then_some(I32));
        for _ in 0..self.g.between(1, 3) {
            let twin = types.last().copied().filter(|_| self.g.percent(25));
            types.push(twin.unwrap_or_else(|| self.any_type()));
        }
        let params = types.into_iter().map(|ty| self.param(ty)).collect();
        let result = if self.g.percent(10) { Ty::Void } else { self.value_type() };
        self.declare(params, result, is_recursive)
    }

    fn param(&mut self, ty: Ty) -> Param {
        let passing = match ty {
            Ty::Maybe => self.g.pick(&[Passing::Plain, Passing::Split]),
            Ty::Cell => self.g.pick(&[Passing::Plain, Passing::ByVal]),
            Ty::Pair => Passing::Plain,
            _ => self.g.pick(&[Passing::Plain, Passing::Plain, Passing::NoUndef]),
        };
        Param { var: self.variable(ty), passing }
    }

    fn declare(&mut self, params: Vec<Param>, result: Ty, is_recursive: bool) -> usize {
        let index = self.program.functions.len();
        self.program.functions.push(Function {
            id: FunctionId(index as u32),
            linkage: self.g.pick(LINKAGES),
            attributes: if self.g.percent(20) { self.g.pick(ATTRIBUTES) } else { "" },
            is_recursive,
            params,
            body: Vec::new(),
            result: Expr::constant(result, Constant::Plain),
        });
        index
    }

    fn enter(&mut self, index: usize, most_work: u32) {
        let function = &self.program.functions[index];
        self.scope = Scope {
            function: index,
            variables: function.params.iter().map(|param| param.var).collect(),
            repeats: 1,
            work: 0,
            most_work,
            recursive_calls_left: if function.is_recursive { MOST_RECURSIVE_CALLS } else { 0 },
        };
    }

    /// Gives a function its body, and returns the work of one call.
    fn define(&mut self, index: usize, statements: usize, most_work: u32) -> u32 {
        self.enter(index, most_work);
        let mut body = Vec::from_iter((0..statements).map(|_| self.statement(2)));
        if self.scope.recursive_calls_left == MOST_RECURSIVE_CALLS {
            let call = self.recursive_call(None).expect("a recursive function can call itself");
            body.push(self.keep(call));
        }
        let depth = if index < self.operators { 1 } else { 2 };
        let result = self.expr(self.program.functions[index].result.ty, depth);
        let function = &mut self.program.functions[index];
        (function.body, function.result) = (body, result);
        self.scope.work
    }

    fn variable(&mut self, ty: Ty) -> Variable {
        self.variables += 1;
        Variable { id: VarId(self.variables), ty, in_slot: self.g.percent(20) }
    }

    fn integer_type(&mut self) -> Ty {
        Ty::Int(self.g.pick(&[32, 32, 32, 32, 32, 32, 32, 32, 64, 64, 8, 8, 1, 7, 33, 128]))
    }

    fn number_type(&mut self) -> Ty {
        if self.g.percent(20) {
            self.g.pick(&[Ty::Double, Ty::Double, Ty::Float])
        } else {
            self.integer_type()
        }
    }

    /// A type whose values may outlive a call.
    fn value_type(&mut self) -> Ty {
        if self.g.percent(30) { self.g.pick(&[Ty::Code, Ty::Pair, Ty::Maybe]) } else { self.number_type() }
    }

    fn any_type(&mut self) -> Ty {
        if self.g.percent(30) { self.g.pick(&[Ty::Code, Ty::Record, Ty::Cell]) } else { self.value_type() }
    }
}
