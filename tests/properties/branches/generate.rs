//! Nested shapes whose arms hold near copies of a few steps, and then some edges that respect no shape.

use itertools::Itertools;
use quickcheck::Gen;

use super::model::*;
use crate::dice::Dice;

const PATH_BITS: usize = 16;
const PREDICATES: [&str; 6] = ["eq", "ne", "slt", "sgt", "ult", "ugt"];

/// The size of `g` is how deep the shapes nest.
pub fn program(g: &mut Gen) -> Program {
    let (depth, hazards) = (g.size(), g.pick(&[0, 10, 25, 50]));
    let mut generator = Generator { g, hazards, blocks: Vec::new() };
    let mut next = generator.push(Vec::new(), Exit::Return);
    for _ in 0..generator.g.between(1, 2) {
        let shared = (0..generator.g.between(1, 3)).map(|_| generator.step()).collect_vec();
        if generator.g.percent(20) {
            next = generator.arm(&shared, next);
        }
        next = generator.fork(depth, &shared, next);
        if generator.g.percent(10) {
            next = generator.arm(&shared, next);
        }
    }
    for _ in 0..generator.g.pick(&[0, 0, 0, 1, 2, 3]) {
        generator.add_stray_edge();
    }
    // A count of 0 may end the program, so it comes last.
    let calls = [1, 2, 3, WORDS, 0, 0].map(|count| generator.arguments(count)).into();
    Program { blocks: generator.blocks, calls }
}

struct Generator<'a> {
    g: &'a mut Gen,
    /// The chance that a step of an arm's own comes before a shared one.
    hazards: usize,
    blocks: Vec<Block>,
}

impl Generator<'_> {
    fn arguments(&mut self, count: usize) -> Arguments {
        let path = (self.g.below(1024) << 10 | self.g.below(1024)) as u32;
        Arguments { a: self.integer(), count, path, global: self.g.below(2) }
    }

    fn push(&mut self, steps: Vec<Step>, exit: Exit) -> usize {
        self.blocks.push(Block { steps, exit });
        self.blocks.len() - 1
    }

    fn region(&mut self, depth: usize, shared: &[Step], next: usize) -> usize {
        match self.g.below(20) {
            0 => next,
            1..6 if depth > 0 => self.fork(depth, shared, next),
            _ => self.arm(shared, next),
        }
    }

    fn fork(&mut self, depth: usize, shared: &[Step], next: usize) -> usize {
        let mut targets = (0..2).map(|_| self.region(depth - 1, shared, next)).collect_vec();
        match self.g.below(6) {
            0 | 1 => {}
            // `a && b`
            2 => targets[0] = self.branch([targets[0], targets[1]]),
            // A chain of else-ifs.
            3 => {
                for _ in 0..self.g.between(1, 2) {
                    let then = self.arm(shared, next);
                    targets = vec![then, self.branch([targets[0], targets[1]])];
                }
            }
            _ => {
                for _ in 0..self.g.between(1, 2) {
                    let is_repeated = self.g.percent(30);
                    targets.push(if is_repeated { self.g.pick(&targets) } else { self.arm(shared, next) });
                }
                let (bit, is_exhaustive) = (self.g.below(PATH_BITS), self.g.percent(30));
                let steps = self.hazard().into_iter().collect();
                return self.push(steps, Exit::Switch { bit, targets, is_exhaustive });
            }
        }
        self.branch([targets[0], targets[1]])
    }

    fn branch(&mut self, mut targets: [usize; 2]) -> usize {
        targets.rotate_left(self.g.below(2));
        let (steps, bit) = (self.hazard().into_iter().collect(), self.g.below(PATH_BITS));
        self.push(steps, Exit::Branch { bit, targets })
    }

    fn arm(&mut self, shared: &[Step], next: usize) -> usize {
        let mut steps = Vec::new();
        for step in shared {
            steps.extend(self.hazard());
            if self.g.percent(97) {
                steps.push(self.near_copy(step));
            }
        }
        if steps.len() > 1 && self.g.percent(10) {
            steps.swap(0, 1);
        }
        steps.extend(self.hazard());
        let exit = if self.g.percent(10) { Exit::Return } else { Exit::Jump(next) };
        self.push(steps, exit)
    }

    /// An edge back into the middle of a shape makes an irreducible cycle.
    fn add_stray_edge(&mut self) {
        let from = self.g.between(1, self.blocks.len() - 1);
        let exit = self.blocks[from].exit.clone();
        self.blocks[from].exit = match exit {
            Exit::Jump(otherwise) if self.g.percent(70) => {
                Exit::Again { target: self.g.between(from, self.blocks.len() - 1), otherwise }
            }
            Exit::Jump(target) | Exit::Branch { targets: [target, _], .. } => {
                Exit::Branch { bit: self.g.below(PATH_BITS), targets: [target, self.g.below(from)] }
            }
            _ => exit,
        };
    }

    fn hazard(&mut self) -> Option<Step> {
        self.g.percent(self.hazards).then(|| match self.g.below(10) {
            0..3 => Step::Store(self.address(), self.leaf()),
            3..6 => Step::Keep(self.g.below(VARIABLES), Expr::Load(self.address())),
            6 => Step::Keep(self.g.below(VARIABLES), Expr::Digest(self.array())),
            7 => Step::Increment(self.array()),
            _ => self.step(),
        })
    }

    fn step(&mut self) -> Step {
        match self.g.below(20) {
            0..11 => Step::Keep(self.g.below(VARIABLES), self.expr(2)),
            11..17 => Step::Store(self.address(), self.expr(1)),
            17 | 18 => Step::Print(self.expr(1)),
            _ => Step::Renew,
        }
    }

    fn expr(&mut self, depth: usize) -> Expr {
        let operand = |this: &mut Self| {
            if depth > 1 && this.g.percent(50) { this.expr(depth - 1) } else { this.leaf() }
        };
        let pair = |this: &mut Self| Box::new([operand(this), operand(this)]);
        match self.g.below(16) {
            0..3 => Expr::Binary(self.g.pick(&["sub", "mul", "and", "or", "xor"]), pair(self)),
            3 => Expr::Compare(self.g.pick(&PREDICATES), pair(self)),
            4..6 => Expr::Sum(self.wrap(), pair(self)),
            6..8 => {
                let operation = self.g.pick(&["udiv", "sdiv", "urem", "srem"]);
                Expr::Divide(operation, self.guard(), operand(self).into())
            }
            8..12 => Expr::Load(self.address()),
            12 => Expr::Scramble(operand(self).into()),
            13 => Expr::Share(self.guard(), operand(self).into()),
            14 => Expr::Digest(self.array()),
            _ => self.leaf(),
        }
    }

    fn leaf(&mut self) -> Expr {
        match self.g.below(8) {
            0 | 1 => Expr::Constant(self.integer()),
            2 | 3 => Expr::Variable(self.g.below(VARIABLES)),
            _ => Expr::Parameter(self.g.pick(&["%a", "%a", "%count", "%path"])),
        }
    }

    fn integer(&mut self) -> i32 {
        self.g.pick(&[1, 2, 7, 1_000_003, -1, -90, i32::MAX, i32::MIN])
    }

    fn wrap(&mut self) -> Option<Wrap> {
        self.g.pick(&[None, Some(Wrap::Signed), Some(Wrap::Unsigned)])
    }

    fn guard(&mut self) -> Guard {
        if self.g.percent(70) { Guard::CallThatExits } else { Guard::EarlyReturn }
    }

    fn array(&mut self) -> Array {
        self.g.pick(&[Array::Global(0), Array::Global(0), Array::Global(1), Array::Parameter, Array::Local])
    }

    fn address(&mut self) -> Address {
        let index = match self.g.below(10) {
            0..5 => Index::Word(self.g.below(2)),
            5 | 6 => Index::Byte(self.g.below(8)),
            7 | 8 => Index::Masked(self.leaf().into()),
            _ => Index::Last(self.guard()),
        };
        let width = self.g.pick(&[32, 32, 32, 16, 8]);
        Address { array: self.array(), index, width, is_inbounds: self.g.percent(50) }
    }

    /// Mostly the same values, written in another way. Sometimes other values that look alike.
    fn near_copy(&mut self, step: &Step) -> Step {
        let mut copy = step.clone();
        match &mut copy {
            Step::Keep(_, value) | Step::Print(value) => self.vary(value),
            Step::Store(address, value) => {
                self.vary_address(address);
                self.vary(value);
            }
            Step::Increment(_) | Step::Renew => {}
        }
        copy
    }

    fn vary(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Compare(predicate, _) if self.g.percent(30) => *predicate = self.g.pick(&PREDICATES),
            Expr::Sum(wrap, _) => *wrap = self.wrap(),
            _ => {}
        }
        match expr {
            Expr::Binary(_, pair) | Expr::Compare(_, pair) | Expr::Sum(_, pair) => {
                pair.rotate_left(usize::from(self.g.percent(25)));
                pair.iter_mut().for_each(|operand| self.vary(operand));
            }
            Expr::Divide(_, guard, operand) | Expr::Share(guard, operand) => {
                *guard = self.guard();
                self.vary(operand);
            }
            Expr::Scramble(operand) => self.vary(operand),
            Expr::Load(address) => self.vary_address(address),
            Expr::Constant(_) | Expr::Parameter(_) | Expr::Variable(_) | Expr::Digest(_) => {}
        }
    }

    fn vary_address(&mut self, address: &mut Address) {
        address.is_inbounds = self.g.percent(50);
        match (self.g.below(40), &address.index) {
            (0, _) => address.width = 8,
            (1, &Index::Word(index)) => address.index = Index::Byte(index),
            _ => {}
        }
    }
}
