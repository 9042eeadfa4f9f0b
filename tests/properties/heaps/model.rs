//! A language of integers and of objects `{code, a, b, link}`, which are never freed.
//!
//! Any tree of the right types is a valid program. Writes are rare, so that most fields are final and one is not.

pub const LOCALS: usize = 3;
pub const GLOBALS: usize = 3;
/// The last operator writes its object.
pub const OPERATORS: usize = 5;

#[derive(Debug, Clone)]
pub struct Program {
    pub has_data_layout: bool,
    pub constructors: Vec<Constructor>,
    /// Each takes two objects and an integer, and calls only those before it. `main` runs the last in its own frame.
    pub functions: Vec<Function>,
}

#[derive(Debug, Clone)]
pub struct Function {
    /// An [`Op::Block`].
    pub body: Node,
    pub result: Node,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Constructor {
    pub allocator: Allocator,
    pub style: Style,
    /// It is written out at each use.
    pub is_inlined: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Allocator {
    Malloc,
    Calloc,
    Wrapper,
    ThroughPointer,
    Realloc,
    Bump,
    InlinedBump,
    /// A bump allocator with a `noalias` result, which is never wound back.
    PromisedBump,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// It goes into a variable and is read from there before it has its last values.
    PublishedEarly,
    /// The same, with no read between.
    FilledThroughVariable,
    Loop,
    /// It starts as a copy of its link.
    Copy,
    Helper,
    /// Only some paths write `b` again.
    Conditional,
    /// It may free the half-made object and give null.
    Fallible,
    /// It links to itself.
    Cyclic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Void,
    Int,
    /// Never null.
    Object,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub ty: Ty,
    pub op: Op,
    pub args: Vec<Node>,
}

/// The comments list the arguments. A condition is the lowest bit of an integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    /// The simplest node of its type.
    Plain,
    Local(usize),
    /// Where it is still null, the first local stands in.
    Global(usize),
    /// Condition, value, value.
    Select,
    /// The same, but only one of the two is computed.
    Phi,

    /// `a`, `b`, link.
    New {
        constructor: usize,
        operator: usize,
    },
    /// The object that the global gets on its first use.
    Lazy(usize),
    /// Index.
    Element,
    /// Object. Itself, if it has no link.
    Link,
    /// Object. It is tagged, passed to a check, and untagged.
    Tagged(Tagging),
    /// Object, statement. It waits in a frame of a shadow stack while the statement runs.
    Rooted,

    Number(i64),
    /// A number that no optimizer can know.
    Opaque(i64),
    /// Object.
    Read(Field),
    /// Object, integer.
    Invoke,
    /// Object, object, integer.
    Call(usize),
    /// Integer, integer.
    Arithmetic(&'static str),
    /// Integer. It is shifted, masked, or packed with this constant.
    Pack(Packing, i64),
    /// Integer. Calls the function that tests it in this way.
    Test(usize),
    /// Integer. The same, in an arm of a branch on it.
    Narrowed {
        test: usize,
        predicate: &'static str,
        bound: i64,
    },
    /// Integer, integer. They go through a box that is used in this way.
    Boxed(Boxing),

    Block,
    /// Condition, statement, statement.
    If,
    /// Statement.
    Repeat(u8),
    /// Value.
    SetLocal(usize),
    /// Value.
    SetGlobal(usize),
    /// Index, object.
    SetElement,
    /// Object, integer.
    Write(Field, Route),
    /// Integer.
    Print,
    /// Winds the bump allocator back by this many objects, so that new ones overwrite old ones.
    Rewind(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    A = 1,
    B = 2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    Integer,
    Setter,
    Callback,
    Copy,
    Indexed,
    OneByte,
    Atomic,
    /// The address goes through the C library.
    Library,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tagging {
    OrAnd,
    OrSub,
    XorXor,
    AddSub,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    HighTag,
    LowTag,
    UpperHalf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Boxing {
    Read,
    Zeroed,
    Kept,
    Recursion,
    Freed,
    WrittenLater,
    Compared,
}

impl Node {
    pub fn leaf(ty: Ty, op: Op) -> Self {
        Self { ty, op, args: Vec::new() }
    }
}
