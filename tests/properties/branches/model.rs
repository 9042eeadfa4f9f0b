//! One function of any shape, which `main` calls several times. It ends and has no undefined behaviour.
//!
//! Variables live in stack slots, so any edge is valid, and `promote` makes the phis.

pub const VARIABLES: usize = 2;
/// How many `i32`s each array has.
pub const WORDS: usize = 4;

#[derive(Debug, Clone)]
pub struct Program {
    /// The last is the first to run. Every edge leads to a lower position, but for [`Exit::Again`].
    pub blocks: Vec<Block>,
    pub calls: Vec<Arguments>,
}

#[derive(Debug, Clone, Copy)]
pub struct Arguments {
    pub a: i32,
    /// From 1 to [`WORDS`], or 0, which a [`Guard`] refuses.
    pub count: usize,
    /// Its bits steer the branches.
    pub path: u32,
    /// The global that the pointer parameter points to.
    pub global: usize,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Exit {
    /// Prints the variables and the arrays first.
    Return,
    Jump(usize),
    /// On one bit of the path.
    Branch {
        bit: usize,
        targets: [usize; 2],
    },
    /// On the path from this bit up. The first target is the default, unless that is `unreachable`.
    Switch {
        bit: usize,
        targets: Vec<usize>,
        is_exhaustive: bool,
    },
    /// Goes to any block and changes the path, as long as the call has trips left.
    Again {
        target: usize,
        otherwise: usize,
    },
}

#[derive(Debug, Clone)]
pub enum Step {
    /// Mixes a value into a variable.
    Keep(usize, Expr),
    Store(Address, Expr),
    Print(Expr),
    /// Calls a function that returns, and writes to the first word.
    Increment(Array),
    /// Ends the lifetime of the local array, starts it again and clears it.
    Renew,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Array {
    Global(usize),
    Parameter,
    Local,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    pub array: Array,
    pub index: Index,
    pub width: u32,
    pub is_inbounds: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Index {
    Word(usize),
    /// May straddle two words.
    Byte(usize),
    Masked(Box<Expr>),
    /// One less than the count.
    Last(Guard),
}

/// How the program leaves if the count is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Guard {
    CallThatExits,
    EarlyReturn,
}

/// An `i32` that is never poison.
#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    Constant(i32),
    Parameter(&'static str),
    Variable(usize),
    Binary(&'static str, Box<[Expr; 2]>),
    Compare(&'static str, Box<[Expr; 2]>),
    /// A sum that wraps. With a flag, the poison of an overflow is computed and then dropped.
    Sum(Option<Wrap>, Box<[Expr; 2]>),
    /// By the count.
    Divide(&'static str, Guard, Box<Expr>),
    Load(Address),
    /// A call that touches no memory.
    Scramble(Box<Expr>),
    /// A call that touches no memory, and divides by the count.
    Share(Guard, Box<Expr>),
    /// A call that reads a whole array.
    Digest(Array),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wrap {
    Signed,
    Unsigned,
}

impl Exit {
    pub fn targets(&self) -> Vec<usize> {
        match self {
            Self::Return => Vec::new(),
            Self::Jump(target) => vec![*target],
            Self::Branch { targets, .. } => targets.to_vec(),
            Self::Switch { targets, .. } => targets.clone(),
            Self::Again { target, otherwise } => vec![*otherwise, *target],
        }
    }
}
