//! A language whose values are integers, addresses of operators, and addresses of records.
//!
//! Any tree of the right types is a valid program. The emitter knows what each pointer may be used for
//! and what each call costs, and writes something harmless in place of a step that could dangle, break
//! a promise or run for long. So any part of a program can be deleted while it shrinks.

pub use crate::syntax::Dialect;

/// The size of a record: `code`, `boxed`, `table`, `next` and `other`, and then its data.
pub const RECORD_BYTES: usize = 64;
/// The data are integers of [`MEMBER_BITS`], and then an array of two `i32`.
pub const DATA_BYTES: usize = 24;
pub const MEMBER_BITS: [usize; 5] = [64, 32, 16, 8, 8];
pub const TABLES: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Id(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Void,
    Int,
    /// The address of an operator.
    Code,
    /// The address of a live record whose fields are all set. Never null.
    Record,
}

#[derive(Debug, Clone)]
pub struct Program {
    pub dialect: Dialect,
    /// Whether sizes are spelled as `getelementptr` from null.
    pub symbolic_sizes: bool,
    pub constant_tables: bool,
    pub tables: [[Id; 2]; TABLES],
    pub globals: Vec<Global>,
    /// A function calls itself and those before it. The last is `main`.
    pub functions: Vec<Function>,
}

#[derive(Debug, Clone)]
pub struct Global {
    pub id: Id,
    pub is_constant: bool,
    pub code: Id,
    pub next: Option<Id>,
    pub number: i64,
}

/// After its `params`, each function but `main` takes an integer: its counter.
#[derive(Debug, Clone)]
pub struct Function {
    pub id: Id,
    /// An operator takes one record, returns an integer, and travels as a value.
    pub is_operator: bool,
    pub linkage: &'static str,
    pub attributes: &'static str,
    pub params: Vec<Param>,
    /// A [`Op::Block`], whose variables the result sees.
    pub body: Node,
    pub result: Node,
}

#[derive(Debug, Clone, Copy)]
pub struct Param {
    pub id: Id,
    pub ty: Ty,
    pub passing: Passing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Plain,
    /// The record lives as long as the program, so its address may be stored anywhere.
    Lasting,
    NoCapture,
    ReadOnly,
    ByValue,
}

/// An expression, or a statement if its type is `Void`.
#[derive(Debug, Clone)]
pub struct Node {
    pub ty: Ty,
    pub op: Op,
    pub args: Vec<Node>,
}

/// The comments list the arguments. A condition is the lowest bit of an integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    /// The simplest node of its type. It also stands for whatever is missing.
    Plain,
    Variable(Id),
    /// Condition, value, value.
    Select,
    /// Condition, value, value. Only one of the two is computed.
    Phi,
    /// The arguments, and the counter.
    Call(Id),

    Number(i64),
    /// A number that no optimizer can know.
    Opaque(i64),
    Counter,
    /// Integer, integer.
    Arithmetic(&'static str),
    /// Record, index.
    Read(Place),
    /// Record. Mixes all its data.
    Digest,
    /// Two records, or two operators.
    Same,
    /// Operator, record, counter.
    Invoke,

    Operator(Id),
    /// Record.
    Fetch(Slot),

    Global(Id),
    /// Record.
    Follow(Link),
    /// The record that escaped last.
    Escaped(Route),
    /// Record. Gives the same address.
    Detour(Detour),

    /// Statements.
    Block,
    /// Integer.
    Print,
    /// Any value.
    Discard,
    /// Condition, block, block.
    If,
    /// Count, block. The variable counts the trips.
    Loop(Id),
    /// Value.
    Let(Id),
    /// Value. The variable is kept in a stack slot, and can be assigned.
    LetSlot(Id),
    /// Value.
    Assign(Id),
    /// Operator, operator to box, next record, integer, integer.
    Create(Object),
    /// Record, index, integer.
    Write(Place),
    /// Record, operator.
    SetCode(Slot),
    /// Record.
    SetTable(usize),
    /// Record, the record to point to.
    Link(Link),
    /// Record. Makes `other` null.
    Unlink,
    /// Target, source.
    Copy(Part, Means),
    /// Record, byte.
    Fill {
        start: usize,
        length: usize,
    },
    /// Record, block. The escape is undone after the block, unless the record is lasting.
    Escape(Route),
}

/// An integer among the data of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Member(usize),
    Bytes {
        start: usize,
        length: usize,
    },
    /// An element of the array.
    Indexed,
    /// Any byte of the first sixteen.
    IndexedByte,
    /// The `i32` member, in a function that gets only its address.
    Interior,
}

/// Where the address of an operator is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Code,
    /// As an `i64`.
    Boxed,
    /// In the table that the record points to.
    Virtual(usize),
    /// In a table, by its name.
    Table(usize, usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Next,
    NextAsInteger,
    /// It may be null, and then following it stays at the record.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Pointer,
    Integer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detour {
    Integer,
    Tagged,
    Scrambled,
    /// To the data, and back by a negative offset.
    Container,
    Returned,
    Aggregate,
    Frozen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// The whole, by two copies that meet at this byte, perhaps within a pointer.
    Halves(usize),
    /// The operators and the table.
    Head,
    Data,
    Bytes {
        to: usize,
        from: usize,
        length: usize,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Means {
    Memcpy,
    Memmove,
    LoadAndStore,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Object {
    pub id: Id,
    pub storage: Storage,
    pub shape: Shape,
    pub setup: Setup,
    /// Whether it ends with its block, by `free` or a lifetime marker.
    pub is_scoped: bool,
    pub table: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Stack,
    /// An `alloca` that is not in the entry block.
    LateStack,
    Malloc,
    Calloc,
    /// Moved by `realloc` once it is set up.
    Realloc,
    /// From a function that allocates and fills it.
    Constructor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Alone,
    /// After a header.
    Wrapped,
    /// One of an array of two, chosen by the first integer. The variable names the second.
    Twins(Id),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    Stores,
    /// Zeroes, and then stores of only some fields.
    Zeroed,
    Aggregate,
    Callee,
    /// A copy of the record that would have been its next.
    Copied,
}

impl Node {
    pub fn new(ty: Ty, op: Op, args: impl Into<Vec<Self>>) -> Self {
        Self { ty, op, args: args.into() }
    }

    pub fn leaf(ty: Ty, op: Op) -> Self {
        Self::new(ty, op, [])
    }
}
