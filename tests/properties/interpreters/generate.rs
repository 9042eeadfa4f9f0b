//! Chooses a style and some guests.

use quickcheck::Gen;

use super::idioms::with_idioms;
use super::model::*;
use crate::dice::Dice;

pub fn program(g: &mut Gen) -> Program {
    let style = style(g);
    Program { style, guests: guests(g, &[1, 1, 1, 2], &[1, 1, 1, 2, 2, 3]), formatter: Formatter::default() }
}

/// An interpreter whose guests are chosen and loaded at run time. It has at least two.
pub fn with_loader(g: &mut Gen) -> Program {
    use Dispatch::*;
    let mut program = if g.percent(40) { with_idioms(g) } else { program(g) };
    if program.guests.len() == 1 {
        program.guests.extend(guests(g, &[1], &[1, 1, 2]));
    }
    let style = &mut program.style;
    style.storage = g.pick(&[Storage::Heap, Storage::Buffer]);
    style.rewrites_code = g.percent(25);
    if style.idioms == Idioms::default() {
        style.dispatch = g.pick(&[Switch, Switch, Table, Labels, Distances, Threaded, Tail, MustTail]);
        style.idioms.repeats_dispatch = g.percent(50);
        style.idioms.passes_counter = g.percent(70);
        style.idioms.has_step = g.percent(15);
    }
    program
}

/// Picks the number of guests from `counts`, and that of each one's routines from `sizes`.
pub fn guests(g: &mut Gen, counts: &[usize], sizes: &[usize]) -> Vec<Guest> {
    // Most of them lose the counter, so a program has at most one kind.
    let leap = g.pick(&[Leap::Jump, Leap::Jump, Leap::Computed, Leap::Poke, Leap::Meddle]);
    // Few kinds of operation keep the interpreter small.
    let binary = [Op::Add, g.pick(&[Op::Xor, Op::And, Op::Less])];
    let texts = [Op::Strlen, Op::Strcmp, Op::Strchr, Op::Memcmp];
    let special = [g.pick(&texts), Op::Triangle, Op::GetAt, Op::SetAt, Op::Exchange, Op::Shuffle, Op::Slide];
    let special = [g.pick(&special), g.pick(&special)];
    let count = g.pick(counts);
    let mut chooser = Chooser { g, leap, binary, special, routines: 0 };
    (0..count).map(|_| chooser.guest(sizes)).collect()
}

pub fn style(g: &mut Gen) -> Style {
    use Home::*;
    let home = g.pick(&[Slots, Slots, Struct, Struct, Heap, Escaped, Globals, GlobalStruct]);
    let is_split = home != Slots;
    let dispatches = [Dispatch::Switch, Dispatch::Switch, Dispatch::Chain, Dispatch::Table];
    Style {
        engine: g.pick(&[Engine::Stack, Engine::Stack, Engine::Registers, Engine::Registers, Engine::Tree]),
        counter: g.pick(&[Counter::Index, Counter::Pointer]),
        home,
        supply: g.pick(&[Supply::Named, Supply::Passed, Supply::Passed, Supply::InState]),
        storage: Storage::Static,
        dispatch: g.pick(&dispatches[..3 + usize::from(is_split)]),
        condition: g.pick(&[Condition::Branch, Condition::Select, Condition::Product, Condition::Mask]),
        stranger: g.pick(&[Stranger::Plain, Stranger::NoInline, Stranger::Weak, Stranger::Volatile]),
        is_one_function: g.percent(if home.is_exposed() { 70 } else { 40 }),
        fetches_by_helper: is_split && g.percent(40),
        has_handlers: is_split && g.percent(20),
        has_return_stack: g.percent(50),
        has_cycles: g.percent(50),
        has_layout: g.percent(80),
        copies_code: g.percent(12),
        rewrites_code: g.percent(8),
        idioms: Idioms::default(),
    }
}

struct Chooser<'g> {
    g: &'g mut Gen,
    leap: Leap,
    binary: [Op; 2],
    special: [Op; 2],
    routines: usize,
}

impl Chooser<'_> {
    fn guest(&mut self, sizes: &[usize]) -> Guest {
        self.routines = self.g.pick(sizes);
        let depth = self.g.size();
        (0..self.routines)
            .map(|at| if at == 0 { self.block(2, 3, depth) } else { self.block(1, 2, 1) })
            .collect()
    }

    fn block(&mut self, least: usize, most: usize, depth: usize) -> Vec<Statement> {
        (0..self.g.between(least, most)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> Statement {
        match (self.g.below(100), self.g.pick(&self.special)) {
            (..22, _) if depth > 0 => {
                let leap = self.g.pick(&[Leap::Jump, self.leap, self.leap]);
                let condition = Expr::Leaf(Op::Get, self.g.below(VARIABLES));
                let condition = if self.g.percent(70) { condition } else { self.expr(1) };
                Statement::If(leap, condition, [self.block(1, 1, depth - 1), self.block(0, 1, depth - 1)])
            }
            (22..36, _) if depth > 0 => Statement::Repeat(self.expr(0), self.block(1, 2, depth - 1)),
            (36..58, _) if self.routines > 1 => Statement::Call(self.g.between(1, self.routines - 1)),
            (58..80, Op::SetAt) => Statement::SetAt([self.expr(0), self.expr(0)]),
            (58..80, Op::Slide) => Statement::Slide(self.expr(0)),
            (80..88, _) => Statement::Print(self.expr(0)),
            _ => Statement::Set(self.g.below(VARIABLES), self.expr(1)),
        }
    }

    fn expr(&mut self, depth: usize) -> Expr {
        match (self.g.below(100), self.g.pick(&self.special)) {
            (..50, _) if depth > 0 => {
                Expr::Apply(self.g.pick(&self.binary), vec![self.expr(depth - 1), self.expr(depth - 1)])
            }
            (50..70, op @ (Op::GetAt | Op::Exchange | Op::Shuffle)) => Expr::Apply(op, vec![self.expr(0)]),
            (50..70, op) if op != Op::SetAt && op != Op::Slide => Expr::Leaf(op, self.g.below(8)),
            (70..82, _) => Expr::Leaf(Op::Number, self.g.below(8)),
            _ => Expr::Leaf(Op::Get, self.g.below(VARIABLES)),
        }
    }
}
