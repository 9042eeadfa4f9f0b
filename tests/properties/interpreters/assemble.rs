//! Turns a guest into the instructions of a machine, or the nodes of a tree. Either starts at 0.

use super::model::*;

/// How many variables there are with the counters of loops. Further loops run once.
pub const ALL_VARIABLES: usize = 8;

/// In a style that recurses, this variable counts down the calls that routines may make of themselves.
const BUDGET: usize = VARIABLES;

/// The calls in progress at once: one of each routine but the first, and six from the budget.
pub const DEEPEST_CALLS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    /// Where a register machine has the first operand and the result. The second operand is in the next.
    pub register: usize,
    /// The variable that a loop counts down.
    pub variable: usize,
    pub immediate: usize,
    pub children: [usize; 3],
    pub role: Option<Role>,
}

/// What an ordinary operation does in an idiom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A call of the routine that it is in.
    Recursion,
    /// A sum that is returned to.
    ReturnAddress,
}

struct Assembler<'a> {
    style: Style,
    guest: &'a Guest,
    code: Vec<Instruction>,
    routine: usize,
    variables: usize,
}

pub fn assemble(style: Style, guest: &Guest) -> Vec<Instruction> {
    let mut assembler = Assembler { style, guest, code: Vec::new(), routine: 0, variables: VARIABLES };
    if style.engine == Engine::Tree {
        assembler.tree();
    } else {
        assembler.machine();
    }
    assembler.code
}

impl Assembler<'_> {
    fn add(&mut self, op: Op, register: usize, immediate: usize) -> usize {
        self.code.push(Instruction { op, register, variable: 0, immediate, children: [0; 3], role: None });
        self.code.len() - 1
    }

    fn node(&mut self, op: Op, immediate: usize, children: &[usize]) -> usize {
        let at = self.add(op, 0, immediate);
        self.code[at].children[..children.len()].copy_from_slice(children);
        at
    }

    /// Operands come first, so this serves a machine and a tree alike.
    fn apply(&mut self, op: Op, immediate: usize, operands: &[Expr], register: usize) -> usize {
        let children: Vec<_> = (register..).zip(operands).map(|(at, it)| self.expr(it, at)).collect();
        let at = self.node(op, immediate, &children);
        self.code[at].register = register;
        at
    }

    fn unary(&mut self, op: Op, immediate: usize, operand: &Expr) -> usize {
        self.apply(op, immediate, std::slice::from_ref(operand), 0)
    }

    fn expr(&mut self, expr: &Expr, register: usize) -> usize {
        match expr {
            Expr::Leaf(op, immediate) => self.add(*op, register, *immediate),
            Expr::Apply(op, operands) => self.apply(*op, 0, operands, register),
        }
    }

    /// `None` for a statement that is left out, or that has control flow.
    fn simple(&mut self, statement: &Statement) -> Option<usize> {
        Some(match statement {
            Statement::Set(variable, value) => self.unary(Op::Set, *variable, value),
            Statement::SetAt(pair) => self.apply(Op::SetAt, 0, pair, 0),
            Statement::Print(value) => self.unary(Op::Print, 0, value),
            Statement::Slide(value)
                if self.style.engine == Engine::Stack && !self.style.idioms.shares_stack =>
            {
                self.unary(Op::Slide, 0, value)
            }
            Statement::Check(value) if self.style.is_checked() => self.unary(Op::Check, 0, value),
            _ => return None,
        })
    }

    /// Sets a variable of its own to the number of trips. Returns it, and the instruction that does so.
    fn count(&mut self, trips: &Expr) -> (usize, usize) {
        self.variables += 1;
        let masked = Expr::Apply(Op::And, vec![trips.clone(), Expr::Leaf(Op::Number, 3)]);
        (self.variables - 1, self.unary(Op::Set, self.variables - 1, &masked))
    }

    /// Writes the input over a number, and then prints that.
    fn rewrite(&mut self) -> [usize; 2] {
        let patch = self.unary(Op::Patch, 0, &Expr::Leaf(Op::Get, 0));
        self.code[patch].immediate = self.code.len();
        [patch, self.unary(Op::Print, 0, &Expr::Leaf(Op::Number, 0))]
    }

    fn may_call(&self, callee: usize) -> bool {
        callee > self.routine && (self.routine == 0 || self.style.has_return_stack)
    }

    fn machine(&mut self) {
        if self.style.rewrites_code {
            self.rewrite();
        }
        if self.may_recurse() {
            self.variables += 1;
            let budget = Expr::Apply(Op::And, vec![Expr::Leaf(Op::Get, 3), Expr::Leaf(Op::Number, 7)]);
            self.unary(Op::Set, BUDGET, &budget);
        }
        let mut starts = Vec::new();
        for (routine, statements) in self.guest.iter().enumerate() {
            let is_called = self.code.iter().any(|it| it.op == Op::Call && it.immediate == routine);
            starts.push(self.code.len());
            if routine == 0 || is_called {
                self.routine = routine;
                self.statements(statements);
                match statements.last() {
                    Some(Statement::Leave(detour, value)) if is_called => self.leave(*detour, value),
                    _ => _ = self.add(if is_called { Op::Return } else { Op::Halt }, 0, 0),
                }
            }
        }
        self.code
            .iter_mut()
            .filter(|it| it.op == Op::Call)
            .for_each(|it| it.immediate = starts[it.immediate]);
        let end = self.code.len();
        if self.code.iter().any(|it| it.op == Op::SetLink) {
            self.unary(Op::Print, 0, &Expr::Leaf(Op::Number, 99));
            self.add(Op::Halt, 0, 0);
        }
        for (at, instruction) in self.code.iter_mut().enumerate() {
            match instruction.op {
                Op::SetLink => instruction.immediate = end,
                Op::JumpIfEven | Op::Again => instruction.children = [instruction.immediate, at + 1, 0],
                _ => {}
            }
        }
    }

    fn may_recurse(&self) -> bool {
        self.style.idioms.recurses && self.style.has_return_stack
    }

    /// If the callee may add one to its return address, what follows the call makes that show.
    fn call(&mut self, callee: usize) -> usize {
        let call = self.add(Op::Call, 0, callee);
        if matches!(self.guest[callee].last(), Some(Statement::Leave(Detour::Computed, _))) {
            let jump = self.add(Op::Jump, 0, 0);
            self.unary(Op::Print, 0, &Expr::Leaf(Op::Number, 77));
            self.code[jump].immediate = self.code.len();
        }
        call
    }

    fn recurse(&mut self) {
        let again = self.add(Op::Again, 0, self.code.len() + 2);
        self.code[again].variable = BUDGET;
        let (jump, call) = (self.add(Op::Jump, 0, 0), self.call(self.routine));
        self.code[call].role = Some(Role::Recursion);
        self.code[jump].immediate = self.code.len();
    }

    fn leave(&mut self, detour: Detour, value: &Expr) {
        match detour {
            // The address is a number on top of the stack, so the guest needs no special operation.
            Detour::Computed if self.style.idioms.shares_stack && self.style.counter == Counter::Index => {
                let bit = Expr::Apply(Op::And, vec![value.clone(), Expr::Leaf(Op::Number, 1)]);
                let sum = self.unary(Op::Add, 0, &bit);
                self.code[sum].role = Some(Role::ReturnAddress);
            }
            Detour::Computed => _ = self.unary(Op::AddToLink, 0, value),
            Detour::Overwritten => _ = self.unary(Op::SetLink, 0, value),
        }
        self.add(Op::Return, 0, 0);
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::If(leap, condition, [odd, even]) => {
                    let mut over_odd = self.unary(leap.op(), 0, condition);
                    if *leap == Leap::Computed {
                        over_odd = self.add(Op::Jump, 0, 0);
                    }
                    self.statements(odd);
                    let over_even = (!even.is_empty()).then(|| self.add(Op::Jump, 0, 0));
                    self.code[over_odd].immediate = self.code.len();
                    self.statements(even);
                    over_even.into_iter().for_each(|at| self.code[at].immediate = self.code.len());
                }
                Statement::Repeat(trips, body) if self.variables < ALL_VARIABLES => {
                    let (variable, set) = self.count(trips);
                    self.statements(body);
                    let again = self.add(Op::Again, 0, set + 1);
                    self.code[again].variable = variable;
                }
                Statement::Repeat(_, body) => self.statements(body),
                &Statement::Call(callee) if self.may_call(callee) => _ = self.call(callee),
                Statement::Recurse if self.routine > 0 && self.may_recurse() => self.recurse(),
                _ => _ = self.simple(statement),
            }
        }
    }

    fn tree(&mut self) {
        let root = self.add(Op::Sequence, 0, 0);
        let mut roots = vec![0; self.guest.len()];
        for (routine, statements) in self.guest.iter().enumerate().rev() {
            self.routine = routine;
            roots[routine] = self.subtree(statements, &roots);
        }
        let first = Vec::from_iter(self.style.rewrites_code.then(|| self.rewrite()).into_iter().flatten());
        self.code[root].children = [self.sequence(&first), roots[0], 0];
    }

    fn sequence(&mut self, nodes: &[usize]) -> usize {
        let joined = nodes.iter().copied().reduce(|first, next| self.node(Op::Sequence, 0, &[first, next]));
        joined.unwrap_or_else(|| self.add(Op::Number, 0, 0))
    }

    /// A routine's nodes are shared by its calls.
    fn subtree(&mut self, statements: &[Statement], roots: &[usize]) -> usize {
        let mut nodes = Vec::new();
        for statement in statements {
            match statement {
                Statement::If(_, condition, [odd, even]) => {
                    let children =
                        [self.expr(condition, 0), self.subtree(odd, roots), self.subtree(even, roots)];
                    nodes.push(self.node(Op::If, 0, &children));
                }
                Statement::Repeat(trips, body) if self.variables < ALL_VARIABLES => {
                    let ((variable, set), body) = (self.count(trips), self.subtree(body, roots));
                    let next = self.code.len();
                    let repeated = if self.style.has_cycles {
                        self.node(Op::Again, 0, &[next + 1]);
                        self.node(Op::Sequence, 0, &[body, next])
                    } else {
                        self.node(Op::Loop, 0, &[body])
                    };
                    self.code[next].variable = variable;
                    nodes.extend([set, repeated]);
                }
                Statement::Repeat(_, body) => nodes.push(self.subtree(body, roots)),
                &Statement::Call(callee) if self.may_call(callee) => nodes.push(roots[callee]),
                _ => nodes.extend(self.simple(statement)),
            }
        }
        self.sequence(&nodes)
    }
}

impl Leap {
    fn op(self) -> Op {
        match self {
            Self::Jump => Op::JumpIfEven,
            Self::Computed => Op::SkipIfOdd,
            Self::Poke => Op::Poke,
            Self::Meddle => Op::Meddle,
        }
    }
}
