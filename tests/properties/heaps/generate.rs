//! Random programs. Each draws a few kinds of constructor, write and box, so that one doubt does not spoil all proofs.

use quickcheck::Gen;

use super::model::*;
use super::runtime::TESTS;
use crate::dice::Dice;

const NUMBERS: [i64; 10] = [0, 1, 2, 3, 4, 7, 8, 16, -1, 0xfff9];

struct Generator<'a> {
    g: &'a mut Gen,
    constructors: usize,
    operators: usize,
    writes: Vec<(Field, Route)>,
    boxings: Vec<Boxing>,
    may_rewind: bool,
    /// How many functions may be called, and how many more calls this one may have.
    callees: usize,
    calls: usize,
}

pub fn program(g: &mut Gen) -> Program {
    let constructors = Vec::from_iter((0..g.between(1, 3)).map(|_| constructor(g)));
    let routes = {
        use Route::*;
        [Direct, Integer, Setter, Callback, Copy, Indexed, OneByte, Atomic, Library]
    };
    let writes =
        (0..g.pick(&[0, 0, 1, 1, 2])).map(|_| (g.pick(&[Field::A, Field::B]), g.pick(&routes))).collect();
    let boxings = {
        use Boxing::*;
        (0..g.between(0, 2))
            .map(|_| g.pick(&[Read, Zeroed, Kept, Recursion, Freed, WrittenLater, Compared]))
            .collect()
    };
    let (operators, may_rewind, count) = (OPERATORS - usize::from(g.percent(80)), g.percent(40), g.size());
    let (has_data_layout, count) = (g.percent(75), g.between(2, count));
    let mut generator = Generator {
        g,
        constructors: constructors.len(),
        operators,
        writes,
        boxings,
        may_rewind,
        callees: 0,
        calls: 0,
    };
    let functions = (0..count).map(|callees| {
        let is_main = callees + 1 == count;
        (generator.callees, generator.calls) = (callees, if is_main { 6 } else { 2 });
        let mut body = generator.block(if is_main { 3 } else { 2 });
        // Start-up code.
        let definitions = (0..GLOBALS).filter(|_| is_main).filter_map(|global| {
            let value = generator.g.percent(60).then(|| generator.new_object(1))?;
            Some(Node { ty: Ty::Void, op: Op::SetGlobal(global), args: vec![value] })
        });
        body.args.splice(0..0, Vec::from_iter(definitions));
        Function { body, result: generator.int(3) }
    });
    Program { has_data_layout, constructors, functions: functions.collect() }
}

fn constructor(g: &mut Gen) -> Constructor {
    use {Allocator::*, Style::*};
    Constructor {
        allocator: g.pick(&[
            Malloc,
            Malloc,
            Calloc,
            Wrapper,
            ThroughPointer,
            Realloc,
            Bump,
            Bump,
            InlinedBump,
            PromisedBump,
        ]),
        style: g.pick(&[
            Plain,
            Plain,
            PublishedEarly,
            FilledThroughVariable,
            Loop,
            Copy,
            Helper,
            Conditional,
            Fallible,
            Cyclic,
        ]),
        is_inlined: g.percent(30),
    }
}

impl Generator<'_> {
    fn block(&mut self, depth: usize) -> Node {
        let args = (0..self.g.between(1, 2 * depth)).map(|_| self.statement(depth - 1)).collect();
        Node { ty: Ty::Void, op: Op::Block, args }
    }

    fn statement(&mut self, depth: usize) -> Node {
        let (op, args) = match self.g.below(20) {
            0..=1 if depth > 0 => (Op::If, vec![self.int(1), self.block(depth), self.block(depth)]),
            2..=3 if depth > 0 => (Op::Repeat(self.g.between(1, 3) as u8), vec![self.block(depth)]),
            4..=7 => (Op::SetLocal(self.g.below(LOCALS)), vec![self.object(2)]),
            8 => (Op::SetLocal(self.g.below(LOCALS)), vec![self.int(2)]),
            9 if self.g.percent(50) => (Op::SetGlobal(self.g.below(GLOBALS)), vec![self.value(1)]),
            10 if self.g.percent(50) => (Op::SetElement, vec![self.int(0), self.object(1)]),
            11..=12 if let Some((field, route)) = self.g.try_pick(self.writes.clone()) => {
                (Op::Write(field, route), vec![self.object(1), self.int(1)])
            }
            13 if self.may_rewind => (Op::Rewind(self.g.between(1, 3) as u8), Vec::new()),
            _ => (Op::Print, vec![self.int(3)]),
        };
        Node { ty: Ty::Void, op, args }
    }

    fn value(&mut self, depth: usize) -> Node {
        if self.g.percent(50) { self.object(depth) } else { self.int(0) }
    }

    fn new_object(&mut self, depth: usize) -> Node {
        let op =
            Op::New { constructor: self.g.below(self.constructors), operator: self.g.below(self.operators) };
        Node {
            ty: Ty::Object,
            op,
            args: vec![self.int(0), self.int(depth.min(1)), self.object(depth.saturating_sub(1))],
        }
    }

    fn object(&mut self, depth: usize) -> Node {
        use Tagging::*;
        let inner = depth.saturating_sub(1);
        let (op, args) = match self.g.below(if depth == 0 { 8 } else { 20 }) {
            0..=5 => (Op::Local(self.g.below(LOCALS)), Vec::new()),
            6..=7 => (Op::Global(self.g.below(GLOBALS)), Vec::new()),
            8..=12 => return self.new_object(depth),
            13 => (
                self.g.pick(&[Op::Select, Op::Phi]),
                vec![self.int(inner), self.object(inner), self.object(inner)],
            ),
            14 => (Op::Lazy(self.g.below(GLOBALS)), vec![self.new_object(0)]),
            15 => (Op::Element, vec![self.int(0)]),
            16 => (Op::Tagged(self.g.pick(&[OrAnd, OrSub, XorXor, AddSub])), vec![self.object(inner)]),
            17 => (Op::Rooted, vec![self.object(inner), self.statement(0)]),
            _ => (Op::Link, vec![self.object(inner)]),
        };
        Node { ty: Ty::Object, op, args }
    }

    fn int(&mut self, depth: usize) -> Node {
        let (inner, number) = (depth.saturating_sub(1), self.g.pick(&NUMBERS));
        let (op, args) = match self.g.below(if depth == 0 { 8 } else { 30 }) {
            0..=3 => (Op::Number(number), Vec::new()),
            4..=5 => (Op::Opaque(number), Vec::new()),
            6 => (Op::Local(self.g.below(LOCALS)), Vec::new()),
            7 => (Op::Global(self.g.below(GLOBALS)), Vec::new()),
            8..=11 if self.callees > 0 && self.calls > 0 => {
                self.calls -= 1;
                (
                    Op::Call(self.g.below(self.callees)),
                    vec![self.object(inner), self.object(inner), self.int(inner)],
                )
            }
            12..=15 => (Op::Invoke, vec![self.object(inner), self.int(inner)]),
            16 => {
                (self.g.pick(&[Op::Select, Op::Phi]), vec![self.int(inner), self.int(inner), self.int(inner)])
            }
            17..=18 => (
                Op::Arithmetic(self.g.pick(&["add", "sub", "mul", "and", "or", "xor"])),
                vec![self.int(inner), self.int(inner)],
            ),
            19..=20 => return self.packed(inner),
            21..=22 => (
                Op::Test(self.g.below(TESTS.len())),
                vec![if self.g.percent(70) { self.packed(inner) } else { self.int(inner) }],
            ),
            23 => {
                let predicate = self.g.pick(&["eq", "ne", "ult", "ugt", "sgt", "slt", "sge", "switch"]);
                (
                    Op::Narrowed { test: self.g.below(TESTS.len()), predicate, bound: number },
                    vec![self.int(inner)],
                )
            }
            24..=25 if let Some(boxing) = self.g.try_pick(self.boxings.clone()) => {
                (Op::Boxed(boxing), vec![self.int(inner), self.int(inner)])
            }
            _ => (Op::Read(self.g.pick(&[Field::A, Field::B])), vec![self.object(inner)]),
        };
        Node { ty: Ty::Int, op, args }
    }

    fn packed(&mut self, depth: usize) -> Node {
        let packing = self.g.pick(&[Packing::HighTag, Packing::LowTag, Packing::UpperHalf]);
        Node {
            ty: Ty::Int,
            op: Op::Pack(packing, self.g.pick(&[0, 1, 3, 0xfff9])),
            args: vec![self.int(depth)],
        }
    }
}
