//! What compiled programs call. It is built into each module, so they need only the C library.

use fnspec::build::{BuildError, Function, FunctionBuilder, ModuleBuilder, Promise, Type, Value};
use fnspec::{IntOp, IntPredicate, Linkage};

pub struct Runtime {
    /// `ptr (i64 bytes)`. Nothing is ever freed.
    pub allocate: Function,
    /// `ptr (i64 head, ptr tail)`
    pub prepend: Function,
    /// `i64 (i64, i64)`
    pub divide: Function,
    /// `i64 (i64, i64)`
    pub remainder: Function,
    /// `void (i64)`
    pub print_int: Function,
    /// `void (i1)`
    pub print_bool: Function,
    /// `void (ptr)`
    pub print_list: Function,
}

/// A list is null, or points to its head and its tail.
const CELL: [Type; 2] = [Type::I64, Type::PTR];

/// The head and the tail of a list that is not empty.
pub fn split(m: &ModuleBuilder, f: &mut FunctionBuilder, list: Value) -> (Value, Value) {
    let tail = f.field_address(m.struct_type(&CELL), list, 1);
    (f.load(Type::I64, list), f.load(Type::PTR, tail))
}

impl Runtime {
    pub fn define(m: &ModuleBuilder) -> Result<Self, BuildError> {
        let c = Libc::declare(m);
        let allocate = c.allocate()?;
        Ok(Self {
            allocate,
            prepend: c.prepend(allocate)?,
            divide: c.division("divide", IntOp::SDiv, -1)?,
            remainder: c.division("remainder", IntOp::SRem, 0)?,
            print_int: c.print_int()?,
            print_bool: c.print_bool()?,
            print_list: c.print_list()?,
        })
    }
}

struct Libc<'m> {
    m: &'m ModuleBuilder,
    malloc: Function,
    printf: Function,
    write: Function,
    exit: Function,
}

impl<'m> Libc<'m> {
    fn declare(m: &'m ModuleBuilder) -> Self {
        let import = |name, ty| m.declare_function(name, ty, Linkage::External);
        Self {
            m,
            malloc: import("malloc", m.function_type(Type::PTR, &[Type::I64])),
            printf: import("printf", m.variadic_function_type(Type::I32, &[Type::PTR])),
            write: import("write", m.function_type(Type::I64, &[Type::I32, Type::PTR, Type::I64])),
            exit: import("exit", m.function_type(Type::VOID, &[Type::I32])),
        }
    }

    fn start(&self, name: &str, result: Type, params: &[Type]) -> (Function, FunctionBuilder<'m>) {
        let ty = self.m.function_type(result, params);
        let function = self.m.declare_function(&format!("runtime.{name}"), ty, Linkage::Internal);
        (function, self.m.define(function))
    }

    /// Ends the current block, by ending the program.
    fn fail(&self, f: &mut FunctionBuilder, message: &str) {
        let (m, line) = (self.m, format!("error: {message}\n"));
        f.call(self.write, &[m.int(Type::I32, 2), self.m.string(&line), m.int(Type::I64, line.len() as u64)]);
        f.call(self.exit, &[m.int(Type::I32, 1)]);
        f.unreachable();
    }

    fn allocate(&self) -> Result<Function, BuildError> {
        let (function, mut f) = self.start("allocate", Type::PTR, &[Type::I64]);
        self.m.promise(Promise::Allocates(function));
        let (failed, done) = (f.create_block("failed"), f.create_block("done"));
        let object = f.call(self.malloc, &[f.param(0)]);
        let is_null = f.icmp(IntPredicate::Eq, object, self.m.null());
        f.cond_br(is_null, failed, done);
        f.switch_to(failed);
        self.fail(&mut f, "out of memory");
        f.switch_to(done);
        f.ret(object);
        f.finish().map(|()| function)
    }

    fn prepend(&self, allocate: Function) -> Result<Function, BuildError> {
        let (function, mut f) = self.start("prepend", Type::PTR, &CELL);
        let cell = self.m.struct_type(&CELL);
        let list = f.call(allocate, &[self.m.size_of(cell)]);
        let tail = f.field_address(cell, list, 1);
        f.store(f.param(0), list);
        f.store(f.param(1), tail);
        f.ret(list);
        f.finish().map(|()| function)
    }

    /// LLVM leaves `x / 0` and `i64::MIN / -1` undefined. Here one fails, and the other is `x * factor`.
    fn division(&self, name: &str, op: IntOp, factor: i64) -> Result<Function, BuildError> {
        let (function, mut f) = self.start(name, Type::I64, &[Type::I64; 2]);
        let int = |value: i64| self.m.int(Type::I64, value);
        let [zero, minus_one, other] = ["zero", "minus_one", "other"].map(|name| f.create_block(name));
        f.switch(f.param(1), other, &[(int(0), zero), (int(-1), minus_one)]);
        f.switch_to(zero);
        self.fail(&mut f, "division by zero");
        for (block, op, right) in [(minus_one, IntOp::Mul, int(factor)), (other, op, f.param(1))] {
            f.switch_to(block);
            let result = f.int_op(op, f.param(0), right);
            f.ret(result);
        }
        f.finish().map(|()| function)
    }

    fn print_int(&self) -> Result<Function, BuildError> {
        let (function, mut f) = self.start("print_int", Type::VOID, &[Type::I64]);
        f.call(self.printf, &[self.m.string("%lld\n"), f.param(0)]);
        f.ret_void();
        f.finish().map(|()| function)
    }

    fn print_bool(&self) -> Result<Function, BuildError> {
        let (function, mut f) = self.start("print_bool", Type::VOID, &[Type::I1]);
        let word = f.select(f.param(0), self.m.string("true\n"), self.m.string("false\n"));
        f.call(self.printf, &[word]);
        f.ret_void();
        f.finish().map(|()| function)
    }

    /// A loop. The builder makes the phis for its two variables.
    fn print_list(&self) -> Result<Function, BuildError> {
        let (function, mut f) = self.start("print_list", Type::VOID, &[Type::PTR]);
        let [test, item, done] = ["test", "item", "done"].map(|name| f.create_block(name));
        let [rest, format] = ["rest", "format"].map(|name| f.declare_var(name, Type::PTR));
        f.def_var(rest, f.param(0));
        f.def_var(format, self.m.string("%lld"));
        f.call(self.printf, &[self.m.string("[")]);
        f.br(test);

        f.switch_to(test);
        let list = f.use_var(rest);
        let is_empty = f.icmp(IntPredicate::Eq, list, self.m.null());
        f.cond_br(is_empty, done, item);

        f.switch_to(item);
        let ((head, tail), text) = (split(self.m, &mut f, list), f.use_var(format));
        f.call(self.printf, &[text, head]);
        f.def_var(rest, tail);
        f.def_var(format, self.m.string(", %lld"));
        f.br(test);

        f.switch_to(done);
        f.call(self.printf, &[self.m.string("]\n")]);
        f.ret_void();
        f.finish().map(|()| function)
    }
}
