//! An interpreter's guests as trees. Every tree ends, and is defined in every style.

pub use super::style::*;

/// The variables that statements name. Those above them count the trips of loops.
pub const VARIABLES: usize = 4;

#[derive(Debug, Clone)]
pub struct Program {
    pub style: Style,
    pub guests: Vec<Guest>,
    pub formatter: Formatter,
}

/// The first routine is the main one. A call is left out unless it goes to a later one.
pub type Guest = Vec<Vec<Statement>>;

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
    /// The routine calls itself, while a budget that all routines share lasts.
    Recurse,
    /// As the last statement of a routine, changes the return address for an odd value.
    Leave(Detour, Expr),
    /// Takes the error path if the value is out of bounds.
    Check(Expr),
}

/// How a routine changes its return address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detour {
    /// It adds one, which leads to a print.
    Computed,
    /// It stores the address of code that prints and halts.
    Overwritten,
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
    Check,
    /// Adds the operand's low bit to the return address.
    AddToLink,
    /// For an odd operand, makes the immediate operand the return address.
    SetLink,
}

/// Calls of a variadic function that prints by a constant format.
#[derive(Debug, Clone, Default)]
pub struct Formatter {
    /// Without any, the program has no formatter.
    pub formats: Vec<Vec<Directive>>,
    /// The loop is in a second function, which takes the `va_list`.
    pub forwards_list: bool,
    /// It reads the list's fields as clang's output does, and has no `va_arg`.
    pub expands_va_arg: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Letter,
    Percent,
    Int,
    Long,
    Text,
    /// An integer, with its width in the format.
    Padded(usize),
    /// An integer, with its width in an argument.
    Starred,
}

impl Program {
    pub fn running_guests(&self) -> &[Guest] {
        let most = match self.style.supply {
            Supply::Named if self.style.storage == Storage::Static => 1,
            Supply::Selected => 2,
            _ => usize::MAX,
        };
        &self.guests[..most.min(self.guests.len())]
    }
}
