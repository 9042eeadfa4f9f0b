//! An interpreter's style, and its guests as trees. Every tree ends, and is defined in every style.

/// The variables that statements name. Those above them count the trips of loops.
pub const VARIABLES: usize = 4;

#[derive(Debug, Clone)]
pub struct Program {
    pub style: Style,
    pub guests: Vec<Guest>,
}

/// The first routine is the main one. A call is left out unless it goes to a later one.
pub type Guest = Vec<Vec<Statement>>;

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub engine: Engine,
    pub counter: Counter,
    pub home: Home,
    pub supply: Supply,
    pub dispatch: Dispatch,
    pub condition: Condition,
    pub stranger: Stranger,
    /// The function that sets up the state has the loop too.
    pub is_one_function: bool,
    pub fetches_by_helper: bool,
    /// A switch or a chain calls a function for each operation.
    pub has_handlers: bool,
    /// Otherwise it has one link register, and only the main routine calls.
    pub has_return_stack: bool,
    /// A tree's loops are cycles of nodes, not loops of the walker.
    pub has_cycles: bool,
    pub has_layout: bool,
    /// The interpreter gets a copy in a slot.
    pub copies_code: bool,
    /// Each guest starts by changing one of its own instructions.
    pub rewrites_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Stack,
    Registers,
    Tree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Index,
    Pointer,
}

/// Where the state is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// A slot for each field, which `promote` makes values of.
    Slots,
    Struct,
    Heap,
    /// A struct whose address is in a global.
    Escaped,
    Globals,
    GlobalStruct,
}

/// How the interpreter gets its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Supply {
    /// So only the first guest runs.
    Named,
    Passed,
    InState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Switch,
    Chain,
    Table,
}

/// How a conditional jump picks the next counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Branch,
    Select,
    Product,
    Mask,
}

/// How much the pass can see of the functions that change the state from outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stranger {
    Plain,
    NoInline,
    Weak,
    Volatile,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Statement {
    Set(usize, Expr),
    /// The first picks the variable.
    SetAt([Expr; 2]),
    Print(Expr),
    /// The first arm is for an odd value.
    If(Leap, Expr, [Vec<Statement>; 2]),
    /// Up to three times, and at least once.
    Repeat(Expr, Vec<Statement>),
    Call(usize),
    /// For an odd value, a stranger moves the empty operand stack by one place.
    Slide(Expr),
}

/// How a machine gets to the second arm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leap {
    Jump,
    /// It adds data to the counter.
    Computed,
    /// It stores at an unknown index, which may be that of the counter.
    Poke,
    /// A stranger sets the counter.
    Meddle,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expr {
    /// With the immediate operand.
    Leaf(Op, usize),
    Apply(Op, Vec<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Op {
    Halt,
    Number,
    Get,
    Set,
    GetAt,
    SetAt,
    Print,
    Add,
    Xor,
    And,
    Less,
    /// A pure function with a loop, of the immediate operand.
    Triangle,
    Strlen,
    Strcmp,
    Strchr,
    Memcmp,
    /// Puts its operand in a new cell on the heap, and gives what the last cell held.
    Exchange,
    /// A function with a slot of its own.
    Shuffle,
    /// Changes the immediate operand of an instruction.
    Patch,
    Jump,
    JumpIfEven,
    SkipIfOdd,
    Poke,
    Meddle,
    Slide,
    /// Counts a variable down, and goes back while it is positive.
    Again,
    Call,
    Return,
    Sequence,
    If,
    Loop,
}

impl Program {
    pub fn running_guests(&self) -> &[Guest] {
        if self.style.supply == Supply::Named { &self.guests[..1] } else { &self.guests }
    }
}

impl Style {
    /// With the choices that do not go together changed.
    pub fn settled(mut self) -> Self {
        self.has_handlers |= self.dispatch == Dispatch::Table;
        if self.home == Home::Slots
            && (self.engine == Engine::Tree || self.has_handlers || self.fetches_by_helper)
        {
            self.home = Home::Struct;
        }
        self.is_one_function |= self.home == Home::Slots;
        self.copies_code &= self.has_layout && self.supply != Supply::Named;
        self
    }
}

impl Home {
    /// Whether any function can find the state.
    pub fn is_exposed(self) -> bool {
        matches!(self, Self::Escaped | Self::Globals | Self::GlobalStruct)
    }
}
