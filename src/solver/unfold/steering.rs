//! The input of the unfolder: what a block is copied for.
//!
//! Any choice gives a correct body, so whoever supplies it may err either way. [`infer`](super::infer) is one supplier.

use ahash::AHashSet;

use crate::ir::{Const, GlobalId, Type, Value};
use crate::memory::Span;
use crate::solver::objects::Object;
use crate::solver::{Fact, MemoryModel};

/// A place in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Field(Object, Span),
    /// An address in a variable that may be written.
    Global(Const),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Value(GlobalId, Value),
    Cell(Cell),
}

pub(super) type Variables = AHashSet<Variable>;

#[derive(Debug, Default, Clone)]
pub(super) struct Steering {
    /// A block has a copy for each combination of the values of these.
    pub(super) variables: Variables,
    /// The cells among them, in a fixed order, each with the type that it is loaded as.
    pub(super) cells: Vec<(Cell, Type)>,
    /// Those among them that are told apart by the field that they point to.
    pub(super) selected: Variables,
    /// The variables, and what leads to an index such as a stack pointer. They are worth a test at run time.
    pub(super) guessed: Variables,
    /// The objects that lead to the program, be it only by a field that never changes.
    pub(super) holders: AHashSet<Object>,
    /// The objects that serve as constant data.
    pub(super) programs: AHashSet<Object>,
    /// What is read from the program and decides something. Each new address that one reads earns more steps.
    pub(super) fetches: Variables,
    /// Where one of the variables is loaded and unknown, it is tested for the values that have been put on a stack.
    pub(super) tests_returns: bool,
}

impl Cell {
    /// `None` unless the pointer has a name and a known offset.
    pub(super) fn at(model: MemoryModel<'_>, pointer: Fact, ty: Type) -> Option<Self> {
        match pointer {
            Fact::Pointer(it) => {
                Some(Self::Field(it.object, model.offsets.span(it.offset, model.offsets.size_of(ty))?))
            }
            Fact::Exact(address) if !model.evaluator.is_data(pointer) => Some(Self::Global(address)),
            _ => None,
        }
    }

    pub(super) fn object(self) -> Option<Object> {
        match self {
            Self::Field(object, _) => Some(object),
            Self::Global(_) => None,
        }
    }
}
