//! Operations on single integers and floats. Nothing here is interned, so an interpreter can use it.

pub(crate) mod float;
pub(crate) mod int;
mod intrinsic;

pub(crate) use intrinsic::{FloatIntrinsic, IntIntrinsic, Intrinsic};

/// Why an operation has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Poison,
    /// A division by zero, or of the least integer by -1.
    UndefinedBehaviour,
}

/// How an operation reads the bits of an integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

fn poison_if(condition: bool) -> Result<(), Fault> {
    if condition { Err(Fault::Poison) } else { Ok(()) }
}
