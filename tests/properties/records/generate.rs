//! Chooses programs whose fields mostly stay constant, with a hazard now and then.

use quickcheck::Gen;

use super::model::*;
use crate::dice::Dice;

/// Few, so that calls often agree.
const NUMBERS: [i64; 9] = [0, 0, 1, 1, 2, 3, 7, -1, 0x0102_0304_0506_0708];

pub fn program(g: &mut Gen) -> Program {
    let dialect = Dialect { data_layout: g.percent(65), typed_pointers: g.percent(20) };
    let (operators, workers) = (g.between(2, 3), g.between(1, g.size() + 1));
    // Each program has only some kinds of hazard, so that one kind does not hide the others.
    let hazards = (0..g.between(1, 5)).map(|_| g.pick(&HAZARDS)).collect();
    let (danger, variety) = (g.pick(&[10, 25, 45]), g.pick(&[5, 15, 35]));
    let (globals, functions, scope) = Default::default();
    let mut it =
        Generator { g, operators, hazards, danger, variety, ids: 100, globals, functions, scope, own: None };
    for _ in 0..it.g.below(4) {
        let (id, code, number) = (it.id(), it.operator(), it.g.pick(&NUMBERS));
        let next = it.g.try_pick(it.globals.iter().map(|global| global.id));
        it.globals.push(Global { id, is_constant: it.g.percent(25), code, next, number });
    }
    (0..operators + workers).for_each(|index| it.function(Id(index)));
    it.main(Id(operators + workers));
    let tables = [(); TABLES].map(|()| [it.operator(), it.operator()]);
    let Generator { g, globals, functions, .. } = it;
    let (symbolic_sizes, constant_tables) =
        (g.percent(if dialect.data_layout { 10 } else { 70 }), g.percent(40));
    Program { dialect, symbolic_sizes, constant_tables, tables, globals, functions }
}

#[derive(Clone, Copy)]
enum Hazard {
    Write,
    SetCode,
    Link,
    Copy,
    Fill,
    Escape,
    Alias,
    Chain,
}

const HAZARDS: [Hazard; 12] = {
    use Hazard::*;
    [Write, Write, Write, SetCode, SetCode, Link, Copy, Copy, Fill, Escape, Alias, Chain]
};

struct Generator<'a> {
    g: &'a mut Gen,
    /// The operators are the first functions.
    operators: usize,
    hazards: Vec<Hazard>,
    /// The percentage of statements that are hazards.
    danger: usize,
    /// The percentage of operands that are more than a constant or a variable.
    variety: usize,
    ids: usize,
    globals: Vec<Global>,
    functions: Vec<Function>,
    scope: Vec<(Id, Ty)>,
    /// The function being made, if it may call itself: its name, parameters and result.
    own: Option<(Id, Vec<Param>, Ty)>,
}

fn statement(op: Op, args: impl Into<Vec<Node>>) -> Node {
    Node::new(Ty::Void, op, args)
}

fn variable(id: Id, ty: Ty) -> Node {
    Node::leaf(ty, Op::Variable(id))
}

impl Generator<'_> {
    fn id(&mut self) -> Id {
        self.ids += 1;
        Id(self.ids)
    }

    fn declare(&mut self, ty: Ty) -> Id {
        let id = self.id();
        self.scope.push((id, ty));
        id
    }

    fn operator(&mut self) -> Id {
        Id(self.g.below(self.operators))
    }

    fn function(&mut self, id: Id) {
        use Passing::*;
        self.scope.clear();
        let is_operator = id.0 < self.operators;
        let mut params = Vec::new();
        for position in 0..if is_operator { 1 } else { self.g.between(1, 3) } {
            let ty = if position == 0 {
                Ty::Record
            } else {
                self.g.pick(&[Ty::Record, Ty::Record, Ty::Code, Ty::Int])
            };
            let passing = self.g.pick(&[Plain, Plain, Plain, Lasting, Lasting, NoCapture, ReadOnly, ByValue]);
            let passing = if is_operator || ty != Ty::Record { Plain } else { passing };
            params.push(Param { id: self.declare(ty), ty, passing });
        }
        let ty = if is_operator {
            Ty::Int
        } else {
            self.g.pick(&[Ty::Int, Ty::Int, Ty::Int, Ty::Record, Ty::Record, Ty::Code])
        };
        self.own = self.g.percent(30).then(|| (id, params.clone(), ty));
        let count = if is_operator { self.g.below(2) } else { self.g.between(1, 4) };
        let mut body = self.statements(count, 2);
        if ty == Ty::Record && self.g.percent(60) {
            self.create(&mut body, &[Storage::Malloc, Storage::Calloc, Storage::Constructor], 0);
        }
        let result = match ty {
            Ty::Int => {
                let salt = Node::leaf(ty, Op::Number(id.0 as i64 * 1000 + 17));
                let mixed = Node::new(ty, Op::Arithmetic("xor"), [self.observation(), salt]);
                Node::new(ty, Op::Arithmetic(self.g.pick(&["add", "sub"])), [mixed, self.value(ty)])
            }
            _ => self.value(ty),
        };
        let linkage =
            if self.g.percent(80) { "internal" } else { self.g.pick(&["", "", "linkonce_odr", "weak"]) };
        let attributes = self.g.pick(&["", "", "noinline", "noinline nounwind"]);
        let body = statement(Op::Block, body);
        self.functions.push(Function { id, is_operator, linkage, attributes, params, body, result });
    }

    fn main(&mut self, id: Id) {
        (self.scope, self.own) = (Vec::new(), None);
        let mut body = Vec::new();
        (0..self.g.between(1, 3)).for_each(|_| self.create_any(&mut body));
        for _ in 0..self.g.between(2, 4) {
            let count = self.g.below(3);
            body.extend(self.statements(count, 2));
            self.call_statement(&mut body);
        }
        for (id, ty) in self.scope.clone().into_iter().filter(|&(_, ty)| ty == Ty::Record) {
            let seen = self.observation_of(variable(id, ty));
            body.push(statement(Op::Print, [seen]));
        }
        let (body, result) = (statement(Op::Block, body), Node::leaf(Ty::Int, Op::Plain));
        let params = Vec::new();
        self.functions.push(Function {
            id,
            is_operator: false,
            linkage: "",
            attributes: "",
            params,
            body,
            result,
        });
    }

    fn statements(&mut self, count: usize, depth: usize) -> Vec<Node> {
        let mut block = Vec::new();
        (0..count).for_each(|_| self.step(&mut block, depth));
        block
    }

    fn block(&mut self, depth: usize) -> Node {
        let (outer, count) = (self.scope.len(), self.g.between(1, 2));
        let block = self.statements(count, depth);
        self.scope.truncate(outer);
        statement(Op::Block, block)
    }

    fn step(&mut self, block: &mut Vec<Node>, depth: usize) {
        if self.g.percent(self.danger) {
            return self.hazard(block);
        }
        match self.g.below(if depth == 0 { 6 } else { 10 }) {
            0 | 1 => block.push(statement(Op::Print, [self.observation()])),
            2..=4 => self.call_statement(block),
            5 | 6 => self.create_any(block),
            7 => {
                let other = if self.g.percent(50) { self.block(depth - 1) } else { statement(Op::Block, []) };
                block.push(statement(Op::If, [self.condition(), self.block(depth - 1), other]));
            }
            _ => {
                let (count, id) = (self.trips(), self.declare(Ty::Int));
                block.push(statement(Op::Loop(id), [count, self.block(depth - 1)]));
                self.scope.pop();
            }
        }
    }

    fn hazard(&mut self, block: &mut Vec<Node>) {
        let target = self.value(Ty::Record);
        let hazard = match self.g.pick(&self.hazards) {
            Hazard::Write => self.write(target.clone()),
            Hazard::SetCode if self.g.percent(20) => {
                statement(Op::SetTable(self.g.below(TABLES)), [target.clone()])
            }
            Hazard::SetCode => statement(Op::SetCode(self.slot()), [target.clone(), self.value(Ty::Code)]),
            Hazard::Link if self.g.percent(15) => statement(Op::Unlink, [target.clone()]),
            Hazard::Link => statement(Op::Link(self.link()), [target.clone(), self.value(Ty::Record)]),
            Hazard::Copy => {
                let (from, length) = self.bytes(&[1, 2, 3, 4, 8, 12]);
                let bytes = Part::Bytes { to: self.g.below(DATA_BYTES - length + 1), from, length };
                let halves = Part::Halves(self.g.between(1, RECORD_BYTES - 1));
                let part =
                    self.g.pick(&[Part::Whole, Part::Whole, halves, Part::Head, Part::Data, bytes, bytes]);
                let means = self.g.pick(&[Means::Memcpy, Means::Memmove, Means::LoadAndStore]);
                statement(Op::Copy(part, means), [target.clone(), self.value(Ty::Record)])
            }
            Hazard::Fill => {
                let (start, length) = self.bytes(&[0, 1, 3, 8, 13, DATA_BYTES]);
                statement(Op::Fill { start, length }, [target.clone(), self.value(Ty::Int)])
            }
            Hazard::Escape => {
                let (route, outer) = (self.route(), self.scope.len());
                // A write after the escape gives the optimizer something to believe again.
                let mut inner = Vec::from_iter(self.g.percent(50).then(|| self.write(target.clone())));
                if self.g.percent(60) {
                    inner.push(self.write(Node::leaf(Ty::Record, Op::Escaped(route))));
                }
                self.call_statement(&mut inner);
                self.scope.truncate(outer);
                statement(Op::Escape(route), [target.clone(), statement(Op::Block, inner)])
            }
            Hazard::Alias => {
                let alias = self.compound(Ty::Record);
                let id = self.declare(Ty::Record);
                block.push(statement(self.g.pick(&[Op::Let(id), Op::LetSlot(id)]), [alias]));
                self.write(variable(id, Ty::Record))
            }
            Hazard::Chain => return self.chain(block, target),
        };
        block.push(match self.g.below(8) {
            0 | 1 => statement(Op::If, [self.condition(), hazard, statement(Op::Block, [])]),
            3 => self.arms_that_share(hazard, &target),
            2 => {
                let seen = statement(Op::Print, [self.observation_of(target.clone())]);
                statement(Op::Loop(self.id()), [self.trips(), statement(Op::Block, [seen, hazard])])
            }
            _ => hazard,
        });
        if self.g.percent(40) {
            block.push(statement(Op::Print, [self.observation_of(target)]));
        }
    }

    /// Two or three arms that read or write a record alike. One has the hazard first.
    fn arms_that_share(&mut self, hazard: Node, target: &Node) -> Node {
        let shared = match self.g.percent(30) {
            true => self.write(target.clone()),
            false => statement(Op::Print, [self.observation_of(target.clone())]),
        };
        let arm = || statement(Op::Block, [shared.clone()]);
        let other =
            if self.g.percent(40) { statement(Op::If, [self.condition(), arm(), arm()]) } else { arm() };
        statement(Op::If, [self.condition(), statement(Op::Block, [hazard, shared]), other])
    }

    /// A loop that makes a record on each trip, while it still holds the one from the trip before.
    fn chain(&mut self, block: &mut Vec<Node>, first: Node) {
        let last = self.declare(Ty::Record);
        let (outer, trip, mut body) = (self.scope.len(), self.declare(Ty::Int), Vec::new());
        self.create(
            &mut body,
            &[Storage::Malloc, Storage::Calloc, Storage::Constructor, Storage::LateStack],
            0,
        );
        let made = variable(self.scope[self.scope.len() - 1].0, Ty::Record);
        let [written, seen] = self
            .g
            .pick(&[[&made, &variable(last, Ty::Record)], [&variable(last, Ty::Record), &made]])
            .map(Node::clone);
        body.extend([self.write(written), statement(Op::Print, [Node::new(Ty::Int, Op::Digest, [seen])])]);
        body.push(statement(Op::Assign(last), [made]));
        self.scope.truncate(outer);
        block.push(statement(Op::LetSlot(last), [first]));
        block.push(statement(Op::Loop(trip), [self.trips(), statement(Op::Block, body)]));
    }

    fn write(&mut self, target: Node) -> Node {
        let value = if self.g.percent(60) {
            Node::leaf(Ty::Int, Op::Number(self.g.between(40, 99) as i64))
        } else {
            self.value(Ty::Int)
        };
        statement(Op::Write(self.place()), [target, self.condition(), value])
    }

    fn create_any(&mut self, block: &mut Vec<Node>) {
        use Storage::*;
        self.create(
            block,
            &[
                Stack,
                Stack,
                Stack,
                Stack,
                Stack,
                LateStack,
                Malloc,
                Malloc,
                Calloc,
                Realloc,
                Constructor,
                Constructor,
            ],
            30,
        );
    }

    fn create(&mut self, block: &mut Vec<Node>, storages: &[Storage], percent_scoped: usize) {
        use Setup::*;
        let args = [Ty::Code, Ty::Code, Ty::Record, Ty::Int, Ty::Int].map(|ty| self.value(ty));
        let shape = match self.g.below(10) {
            0 => Shape::Wrapped,
            1 => Shape::Twins(self.declare(Ty::Record)),
            _ => Shape::Alone,
        };
        let (storage, setup) = (
            self.g.pick(storages),
            self.g.pick(&[Stores, Stores, Stores, Zeroed, Aggregate, Callee, Copied]),
        );
        let (id, is_scoped, table) =
            (self.declare(Ty::Record), self.g.percent(percent_scoped), self.g.below(TABLES));
        block.push(statement(Op::Create(Object { id, storage, shape, setup, is_scoped, table }), args));
        if self.g.percent(20) {
            block.push(statement(Op::Link(self.link()), [self.simple(Ty::Record), self.simple(Ty::Record)]));
        }
    }

    fn call_statement(&mut self, block: &mut Vec<Node>) {
        let workers = self.functions.iter().filter(|it| !it.is_operator);
        let others = workers.map(|it| (it.id, it.params.clone(), it.result.ty));
        let callees = Vec::from_iter(others.chain(self.own.clone()));
        let Some((id, params, ty)) = self.g.try_pick(callees) else {
            return block.push(statement(Op::Print, [self.observation()]));
        };
        let mut args = Vec::from_iter(params.iter().map(|param| self.value(param.ty)));
        args.push(self.value(Ty::Int));
        let call = Node::new(ty, Op::Call(id), args);
        block.push(match ty {
            _ if self.g.percent(10) => statement(Op::Discard, [call]),
            Ty::Int => statement(Op::Print, [call]),
            _ => statement(Op::Let(self.declare(ty)), [call]),
        });
    }

    fn observation(&mut self) -> Node {
        let record = self.value(Ty::Record);
        self.observation_of(record)
    }

    /// An integer that depends on what a record holds.
    fn observation_of(&mut self, record: Node) -> Node {
        let record = if self.g.percent(20) {
            Node::new(Ty::Record, Op::Follow(self.link()), [record])
        } else {
            record
        };
        let fetched = Node::new(Ty::Code, Op::Fetch(self.slot()), [record.clone()]);
        // Operators mostly read, or else every call would go round to the bound.
        let kinds = if self.functions.len() < self.operators { 12 } else { 18 };
        match self.g.below(kinds) {
            0..=5 => Node::new(Ty::Int, Op::Read(self.place()), [record, self.condition()]),
            6..=8 => Node::new(Ty::Int, Op::Digest, [record]),
            9 => Node::new(Ty::Int, Op::Same, [record, self.simple(Ty::Record)]),
            10 => Node::new(Ty::Int, Op::Same, [fetched, self.simple(Ty::Code)]),
            12 | 13 => Node::new(Ty::Int, Op::Invoke, [self.value(Ty::Code), record, self.simple(Ty::Int)]),
            _ => Node::new(Ty::Int, Op::Invoke, [fetched, record, self.simple(Ty::Int)]),
        }
    }

    fn value(&mut self, ty: Ty) -> Node {
        if self.g.percent(self.variety) { self.compound(ty) } else { self.simple(ty) }
    }

    fn simple(&mut self, ty: Ty) -> Node {
        let variables = Vec::from_iter(self.scope.iter().filter(|it| it.1 == ty).map(|it| it.0));
        if !variables.is_empty() && self.g.percent(if ty == Ty::Record { 88 } else { 50 }) {
            let index = self.g.below(variables.len()).max(self.g.below(variables.len()));
            return variable(variables[index], ty);
        }
        let op = match ty {
            Ty::Int if self.g.percent(20) => Op::Counter,
            Ty::Int => Op::Number(self.g.pick(&NUMBERS)),
            Ty::Code => Op::Operator(self.operator()),
            _ => self.g.try_pick(self.globals.iter().map(|it| it.id)).map_or(Op::Plain, Op::Global),
        };
        Node::leaf(ty, op)
    }

    fn compound(&mut self, ty: Ty) -> Node {
        use Detour::*;
        match (ty, self.g.below(10)) {
            (_, 0..=2) => Node::new(
                ty,
                self.g.pick(&[Op::Select, Op::Phi]),
                [self.condition(), self.simple(ty), self.value(ty)],
            ),
            (Ty::Int, 3..=5) => Node::leaf(ty, Op::Opaque(self.g.pick(&NUMBERS))),
            (Ty::Int, _) => Node::new(ty, Op::Read(self.place()), [self.value(Ty::Record), self.condition()]),
            (Ty::Code, _) => Node::new(ty, Op::Fetch(self.slot()), [self.value(Ty::Record)]),
            (_, 3..=6) => Node::new(ty, Op::Follow(self.link()), [self.value(ty)]),
            (_, 7) => Node::leaf(ty, Op::Escaped(self.route())),
            _ => {
                let detour =
                    self.g.pick(&[Integer, Tagged, Scrambled, Container, Returned, Aggregate, Frozen]);
                Node::new(ty, Op::Detour(detour), [self.value(ty)])
            }
        }
    }

    fn condition(&mut self) -> Node {
        match self.g.below(6) {
            0..=2 => Node::leaf(Ty::Int, Op::Opaque(self.g.below(16) as i64)),
            3 => Node::new(
                Ty::Int,
                Op::Read(Place::Member(self.g.below(2))),
                [self.simple(Ty::Record), self.simple(Ty::Int)],
            ),
            _ => self.simple(Ty::Int),
        }
    }

    fn trips(&mut self) -> Node {
        Node::leaf(
            Ty::Int,
            self.g.pick(&[
                Op::Number(2),
                Op::Number(3),
                Op::Opaque(2),
                Op::Opaque(3),
                Op::Opaque(0),
                Op::Counter,
            ]),
        )
    }

    /// Mostly the same few, so that reads meet writes.
    fn place(&mut self) -> Place {
        match self.g.below(12) {
            0..=4 => Place::Member(self.g.below(2)),
            5 => Place::Member(self.g.below(MEMBER_BITS.len())),
            6 => Place::Interior,
            7 => Place::Indexed,
            8 => Place::IndexedByte,
            _ => {
                let (start, length) = self.bytes(&[1, 2, 3, 4, 8, 16]);
                Place::Bytes { start, length }
            }
        }
    }

    fn bytes(&mut self, lengths: &[usize]) -> (usize, usize) {
        let length = self.g.pick(lengths);
        let starts = DATA_BYTES - length + 1;
        (self.g.below(starts).min(self.g.below(starts)), length)
    }

    fn slot(&mut self) -> Slot {
        let (table, index) = (self.g.below(TABLES), self.g.below(2));
        self.g.pick(&[
            Slot::Code,
            Slot::Code,
            Slot::Code,
            Slot::Boxed,
            Slot::Boxed,
            Slot::Virtual(index),
            Slot::Virtual(index),
            Slot::Table(table, index),
        ])
    }

    fn link(&mut self) -> Link {
        self.g.pick(&[Link::Next, Link::Next, Link::Next, Link::NextAsInteger, Link::Other])
    }

    fn route(&mut self) -> Route {
        self.g.pick(&[Route::Pointer, Route::Integer])
    }
}
