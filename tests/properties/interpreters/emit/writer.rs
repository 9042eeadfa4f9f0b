//! Writes the instructions of one function, and finds the fields of the state from there.

use std::fmt::{Display, Write};

use crate::interpreters::model::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Code,
    Counter,
    /// It lies right after the counter, and is never read.
    Spare,
    Depth,
    Calls,
    Running,
    Cell,
    Variables,
    Operands,
    Returns,
}

pub const FIELDS: [Field; 10] = {
    use Field::*;
    [Code, Counter, Spare, Depth, Calls, Running, Cell, Variables, Operands, Returns]
};

impl Field {
    pub fn ty(self, style: Style) -> String {
        match self {
            Self::Code | Self::Cell => "ptr".into(),
            Self::Counter | Self::Spare => style.counter.ty().into(),
            Self::Depth | Self::Calls | Self::Running => "i32".into(),
            Self::Variables | Self::Operands => "[8 x i32]".into(),
            Self::Returns => format!("[2 x {}]", style.counter.ty()),
        }
    }
}

impl Counter {
    pub fn ty(self) -> &'static str {
        if self == Self::Index { "i32" } else { "ptr" }
    }
}

/// Its function has the state in `%m` and the code in `%code`, unless the style puts them elsewhere.
pub struct Writer {
    pub style: Style,
    pub text: String,
    names: usize,
}

impl Writer {
    pub fn new(style: Style) -> Self {
        Self { style, text: String::new(), names: 0 }
    }

    pub fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{line}").expect("writing to memory succeeds");
    }

    pub fn effect(&mut self, inst: impl Display) {
        self.line(format_args!("  {inst}"));
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn value(&mut self, inst: impl Display) -> String {
        let name = self.name("%t");
        self.effect(format_args!("{name} = {inst}"));
        name
    }

    pub fn function(&mut self, header: impl Display, body: impl FnOnce(&mut Self)) {
        self.names = 0;
        self.line(format_args!("define {header} {{"));
        body(self);
        self.line("}");
    }

    pub fn when(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        let (then, after) = (self.name("then"), self.name("after"));
        self.line(format_args!("  br i1 {condition}, label %{then}, label %{after}\n{then}:"));
        body(self);
        self.line(format_args!("  br label %{after}\n{after}:"));
    }

    pub fn address(&mut self, field: Field) -> String {
        let base = match self.style.home {
            Home::Slots => return format!("%{field:?}"),
            Home::Globals => return format!("@{field:?}"),
            Home::GlobalStruct => "@machine",
            _ => "%m",
        };
        self.value(format!("getelementptr inbounds %state, ptr {base}, i32 0, i32 {}", field as usize))
    }

    pub fn element(&mut self, field: Field, index: impl Display) -> String {
        let (array, ty) = (self.address(field), field.ty(self.style));
        self.value(format!("getelementptr inbounds {ty}, ptr {array}, i32 0, i32 {index}"))
    }

    pub fn load(&mut self, field: Field) -> String {
        let address = self.address(field);
        self.value(format!("load {}, ptr {address}", field.ty(self.style)))
    }

    pub fn store(&mut self, field: Field, value: impl Display) {
        let address = self.address(field);
        self.effect(format!("store {} {value}, ptr {address}", field.ty(self.style)));
    }

    /// Returns the old value and the new one.
    pub fn add_to(&mut self, field: Field, amount: i32) -> [String; 2] {
        let old = self.load(field);
        let new = self.value(format!("add i32 {old}, {amount}"));
        self.store(field, &new);
        [old, new]
    }

    pub fn code(&mut self) -> String {
        match self.style.supply {
            Supply::Named => "@code0".into(),
            Supply::Passed => "%code".into(),
            Supply::InState => self.load(Field::Code),
        }
    }

    /// The address of an instruction or a node.
    pub fn in_code(&mut self, index: &str) -> String {
        let (code, ty) = (self.code(), if self.style.engine == Engine::Tree { "%node" } else { "i32" });
        let index = self.value(format!("sext i32 {index} to i64"));
        self.value(format!("getelementptr inbounds {ty}, ptr {code}, i64 {index}"))
    }

    /// The value that the counter has at an index.
    pub fn counter_at(&mut self, index: &str) -> String {
        if self.style.counter == Counter::Index { index.into() } else { self.in_code(index) }
    }

    /// What a counter points to.
    pub fn pointee(&mut self, counter: &str) -> String {
        if self.style.counter == Counter::Index { self.in_code(counter) } else { counter.into() }
    }

    pub fn moved(&mut self, counter: &str, distance: &str) -> String {
        self.value(match self.style.counter {
            Counter::Index => format!("add i32 {counter}, {distance}"),
            Counter::Pointer => format!("getelementptr i32, ptr {counter}, i32 {distance}"),
        })
    }
}
