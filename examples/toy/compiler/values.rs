//! How the language's values are held in LLVM's.
//!
//! A function is one word: the address of a record, with a tag in its low bits. The record holds the code, and then
//! whatever the function has captured. One that captures nothing has a constant record, and is a plain C function. Any
//! other has its record on the heap, and takes that as a last parameter.

use fnspec::build::{self, FunctionBuilder, ModuleBuilder, Type, Value};
use fnspec::{CastOp, IntOp, IntPredicate, Linkage};

use super::syntax::{Signature, Ty};

/// Without one, the specializer could not know that a record's alignment leaves room for a tag.
pub const DATA_LAYOUT: &str = "e-i64:64";

const PLAIN: i64 = 1;
const CAPTURING: i64 = 2;
const ALIGNMENT: i64 = 8;

/// A value of the language.
#[derive(Clone)]
pub struct Typed {
    pub ty: Ty,
    pub value: Value,
}

impl Ty {
    pub fn held_as(&self) -> Type {
        match self {
            Self::Int | Self::Fn(_) => Type::I64,
            Self::Bool => Type::I1,
            Self::List => Type::PTR,
        }
    }

    pub fn holding(self, value: Value) -> Typed {
        Typed { ty: self, value }
    }
}

impl Signature {
    pub fn code_type(&self, m: &ModuleBuilder, has_record: bool) -> Type {
        let params = self.params.iter().map(Ty::held_as).chain(has_record.then_some(Type::PTR));
        m.function_type(self.result.held_as(), &params.collect::<Vec<_>>())
    }

    /// The value of a function that captures nothing, which is a constant.
    pub fn plain(&self, m: &ModuleBuilder, name: &str, code: build::Function) -> Typed {
        let record = m.declare_constant(&format!("{name}.record"), Type::PTR, Linkage::Private);
        m.initialize(record, code.address());
        m.set_alignment(record, ALIGNMENT as u32);
        let word = m.const_cast(CastOp::PtrToInt, record.address(), Type::I64);
        Ty::Fn(Box::new(self.clone())).holding(m.const_offset(word, PLAIN))
    }

    /// The value of one whose record has just been filled.
    pub fn capturing(&self, m: &ModuleBuilder, f: &mut FunctionBuilder, record: Value) -> Typed {
        let word = f.cast(CastOp::PtrToInt, record, Type::I64);
        Ty::Fn(Box::new(self.clone())).holding(f.int_op(IntOp::Or, word, m.int(Type::I64, CAPTURING)))
    }
}

/// Whether a function captures nothing, and its record.
pub fn untag(m: &ModuleBuilder, f: &mut FunctionBuilder, word: Value) -> (Value, Value) {
    let [tag, address] =
        [ALIGNMENT - 1, -ALIGNMENT].map(|mask| f.int_op(IntOp::And, word, m.int(Type::I64, mask)));
    (f.icmp(IntPredicate::Eq, tag, m.int(Type::I64, PLAIN)), f.cast(CastOp::IntToPtr, address, Type::PTR))
}
