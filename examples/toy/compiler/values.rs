//! How the language's values are held in LLVM's.
//!
//! A closure is two values, its code and its environment, and is passed as two arguments. So a function
//! that captures nothing needs no object, and the code stays a constant even if the environment escapes.
//! One object that holds both would get clones too: the specializer follows the fields of objects made at
//! run time, as it does those of the environments here.
//!
//! A function that captures nothing has a null environment, and is a plain C function. Any other takes
//! its environment as a last parameter.

use fnspec::build::{FunctionBuilder, ModuleBuilder, Type, Value};

use super::syntax::{Signature, Ty};

/// A value of the language.
#[derive(Clone)]
pub struct Typed {
    pub ty: Ty,
    /// One for each of [`Ty::parts`].
    pub parts: Vec<Value>,
}

impl Ty {
    pub fn parts(&self) -> &'static [Type] {
        match self {
            Self::Int => &[Type::I64],
            Self::Bool => &[Type::I1],
            Self::List => &[Type::PTR],
            Self::Fn(_) => &[Type::PTR, Type::PTR],
        }
    }

    pub fn holding(self, value: Value) -> Typed {
        Typed { ty: self, parts: vec![value] }
    }

    /// A function has only one result, so it returns a closure as a struct.
    fn packed(&self, m: &ModuleBuilder) -> Type {
        match self.parts() {
            &[only] => only,
            parts => m.struct_type(parts),
        }
    }

    pub fn unpack(&self, f: &mut FunctionBuilder, packed: Value) -> Typed {
        let parts = match self.parts().len() as u32 {
            1 => vec![packed],
            count => (0..count).map(|index| f.extract_value(packed, &[index])).collect(),
        };
        Typed { ty: self.clone(), parts }
    }
}

impl Typed {
    pub fn closure(signature: &Signature, code: Value, environment: Value) -> Self {
        Self { ty: Ty::Fn(Box::new(signature.clone())), parts: vec![code, environment] }
    }

    pub fn pack(&self, m: &ModuleBuilder, f: &mut FunctionBuilder) -> Value {
        if let [only] = self.parts[..] {
            return only;
        }
        let empty = m.undef(self.ty.packed(m));
        (0..).zip(&self.parts).fold(empty, |packed, (index, &part)| f.insert_value(packed, part, &[index]))
    }
}

impl Signature {
    pub fn code_type(&self, m: &ModuleBuilder, has_environment: bool) -> Type {
        let mut params: Vec<Type> = self.params.iter().flat_map(Ty::parts).copied().collect();
        params.extend(has_environment.then_some(Type::PTR));
        m.function_type(self.result.packed(m), &params)
    }
}
