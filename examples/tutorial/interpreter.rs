//! A stack machine, written once as an ordinary interpreter. Nothing in it knows of specialization.

use fnspec::build::{BuildError, FunctionBuilder, ModuleBuilder, Type, Value, Variable};
use fnspec::{CastOp, IntOp, IntPredicate, Linkage, Module};

/// An instruction is its position in this list, and then a byte of operand.
pub const MNEMONICS: [&str; 13] =
    ["halt", "push", "get", "set", "add", "sub", "mul", "and", "xor", "shr", "less", "jump", "unless"];

const ARITHMETIC: [(&str, IntOp); 6] = [
    ("add", IntOp::Add),
    ("sub", IntOp::Sub),
    ("mul", IntOp::Mul),
    ("and", IntOp::And),
    ("xor", IntOp::Xor),
    ("shr", IntOp::LShr),
];

/// An index is one byte, so no program can reach past the stack or the variables.
const SLOTS: u64 = 256;

/// Builds `i64 run(ptr code, i64 input)`. The input starts in variable 0, and `halt` returns the top of the stack.
pub fn build() -> Result<Module, BuildError> {
    let m = ModuleBuilder::new();
    let run =
        m.declare_function("run", m.function_type(Type::I64, &[Type::PTR, Type::I64]), Linkage::External);
    let mut f = m.define(run);
    let [stack, variables] = [(); 2].map(|()| f.alloca(m.array_type(Type::I64, SLOTS)));
    let (pc, top) = (f.declare_var("pc", Type::I64), f.declare_var("top", Type::I8));
    f.store(f.param(1), variables);
    f.def_var(pc, m.int(Type::I64, 0));
    f.def_var(top, m.int(Type::I8, 0));
    let (fetch, handlers) = (f.create_block("fetch"), MNEMONICS.map(|name| f.create_block(name)));
    f.br(fetch);

    f.switch_to(fetch);
    let mut machine = Machine { m: &m, f, stack, pc, top };
    let [opcode, operand] = [(); 2].map(|()| machine.next_byte());
    let cases: Vec<_> = (0..).zip(handlers).map(|(number, block)| (m.int(Type::I8, number), block)).collect();
    machine.f.switch(opcode, handlers[0], &cases[1..]);

    for (name, block) in MNEMONICS.into_iter().zip(handlers) {
        machine.f.switch_to(block);
        machine.execute(name, operand, variables);
        if !machine.f.is_terminated() {
            machine.f.br(fetch);
        }
    }
    machine.f.finish()?;
    m.finish()
}

struct Machine<'m> {
    m: &'m ModuleBuilder,
    f: FunctionBuilder<'m>,
    stack: Value,
    pc: Variable,
    top: Variable,
}

impl Machine<'_> {
    fn execute(&mut self, name: &str, operand: Value, variables: Value) {
        match name {
            "halt" => {
                let result = self.pop();
                self.f.ret(result);
            }
            "push" => {
                let number = self.f.cast(CastOp::ZExt, operand, Type::I64);
                self.push(number);
            }
            "get" => {
                let address = self.slot(variables, operand);
                let value = self.f.load(Type::I64, address);
                self.push(value);
            }
            "set" => {
                let (value, address) = (self.pop(), self.slot(variables, operand));
                self.f.store(value, address);
            }
            "less" => {
                let (right, left) = (self.pop(), self.pop());
                let is_less = self.f.icmp(IntPredicate::Slt, left, right);
                let result = self.f.cast(CastOp::ZExt, is_less, Type::I64);
                self.push(result);
            }
            "jump" => self.jump(operand),
            "unless" => {
                let (condition, [taken, done]) =
                    (self.pop(), ["taken", "done"].map(|it| self.f.create_block(it)));
                let is_false = self.f.icmp(IntPredicate::Eq, condition, self.m.int(Type::I64, 0));
                self.f.cond_br(is_false, taken, done);
                self.f.switch_to(taken);
                self.jump(operand);
                self.f.br(done);
                self.f.switch_to(done);
            }
            _ => {
                let (_, op) =
                    ARITHMETIC.into_iter().find(|&(it, _)| it == name).expect("the rest is arithmetic");
                let (mut right, left) = (self.pop(), self.pop());
                if op == IntOp::LShr {
                    right = self.f.int_op(IntOp::And, right, self.m.int(Type::I64, 63));
                }
                let result = self.f.int_op(op, left, right);
                self.push(result);
            }
        }
    }

    fn next_byte(&mut self) -> Value {
        let pc = self.step(self.pc, 1);
        let address = self.f.gep(Type::I8, self.f.param(0), &[pc]);
        self.f.load(Type::I8, address)
    }

    /// The operand counts instructions from the next, and has a sign.
    fn jump(&mut self, operand: Value) {
        let (pc, distance) = (self.f.use_var(self.pc), self.f.cast(CastOp::SExt, operand, Type::I64));
        let bytes = self.f.int_op(IntOp::Add, distance, distance);
        let target = self.f.int_op(IntOp::Add, pc, bytes);
        self.f.def_var(self.pc, target);
    }

    fn push(&mut self, value: Value) {
        let top = self.step(self.top, 1);
        let address = self.slot(self.stack, top);
        self.f.store(value, address);
    }

    fn pop(&mut self) -> Value {
        self.step(self.top, -1);
        let top = self.f.use_var(self.top);
        let address = self.slot(self.stack, top);
        self.f.load(Type::I64, address)
    }

    fn slot(&mut self, array: Value, byte: Value) -> Value {
        let index = self.f.cast(CastOp::ZExt, byte, Type::I64);
        self.f.gep(Type::I64, array, &[index])
    }

    /// Adds to a variable, and gives its old value.
    fn step(&mut self, variable: Variable, by: i64) -> Value {
        let old = self.f.use_var(variable);
        let new = self.f.int_op(IntOp::Add, old, self.m.int(self.f.type_of(old), by));
        self.f.def_var(variable, new);
        old
    }
}
