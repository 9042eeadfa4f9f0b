//! Writes the instructions of one function, and finds the fields of the state from there.

use std::fmt::{Display, Write};

use crate::interpreters::assemble::DEEPEST_CALLS;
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
    Length,
    /// The callback that reads an instruction.
    Reader,
    /// The operands, if they are on the heap.
    Buffer,
    Capacity,
}

const FIELDS: [Field; 14] = {
    use Field::*;
    [
        Code, Counter, Spare, Depth, Calls, Running, Cell, Variables, Operands, Returns, Length, Reader,
        Buffer, Capacity,
    ]
};

impl Style {
    /// The plain styles do without the last few.
    pub fn fields(self) -> &'static [Field] {
        let is_plain = self.idioms == Idioms::default() && !self.has_length();
        if is_plain { &FIELDS[..Field::Length as usize] } else { &FIELDS }
    }

    /// The type of an element of the code.
    pub fn instruction(self) -> &'static str {
        if self.has_nodes() { "%node" } else { "i32" }
    }

    /// In bytes. A node is a word, three counters and perhaps a label.
    pub fn instruction_size(self) -> usize {
        let label = if self.dispatch == Dispatch::Threaded { 8 } else { 0 };
        if self.has_nodes() { 4 * self.counter.size() + label } else { 4 }
    }

    /// The type of a place on the stack of operands, which is a union if it may hold a return address.
    pub fn operand(self) -> &'static str {
        if self.idioms.shares_stack { "ptr" } else { "i32" }
    }

    /// How many elements an array of the state has.
    pub fn room(self, field: Field) -> usize {
        match field {
            Field::Operands if self.idioms.shares_stack => 8 + DEEPEST_CALLS,
            Field::Returns if self.idioms.recurses => DEEPEST_CALLS,
            Field::Returns => 2,
            _ => 8,
        }
    }
}

impl Field {
    pub fn ty(self, style: Style) -> String {
        match self {
            Self::Code | Self::Cell | Self::Reader | Self::Buffer => "ptr".into(),
            Self::Counter | Self::Spare => style.counter.ty().into(),
            Self::Depth | Self::Calls | Self::Running | Self::Length | Self::Capacity => "i32".into(),
            Self::Variables => "[8 x i32]".into(),
            Self::Operands => format!("[{} x {}]", style.room(self), style.operand()),
            Self::Returns => format!("[{} x {}]", style.room(self), style.counter.ty()),
        }
    }
}

impl Counter {
    pub fn ty(self) -> &'static str {
        if self == Self::Index { "i32" } else { "ptr" }
    }

    pub fn size(self) -> usize {
        if self == Self::Index { 4 } else { 8 }
    }
}

/// Its function has the state in `%m` and the code in `%code`, unless the style puts them elsewhere.
pub struct Writer {
    pub style: Style,
    pub text: String,
    /// The instruction that is running.
    pub word: String,
    /// The function has the counter in a slot of its own.
    pub has_local_counter: bool,
    needs_landing_pad: bool,
    names: usize,
}

impl Writer {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            text: String::new(),
            word: String::new(),
            has_local_counter: false,
            needs_landing_pad: false,
            names: 0,
        }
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
        (self.names, self.word) = (0, "%word".into());
        (self.has_local_counter, self.needs_landing_pad) = (false, false);
        let personality =
            if self.style.idioms.invokes { " personality ptr @__gxx_personality_v0" } else { "" };
        self.line(format_args!("define {header}{personality} {{"));
        body(self);
        if self.needs_landing_pad {
            self.line("cleanup:\n  %thrown = landingpad { ptr, i32 } cleanup");
            self.line("  call void @print(i32 -1)\n  resume { ptr, i32 } %thrown");
        }
        self.line("}");
    }

    /// Calls a helper, by `invoke` if the style has that. Returns the result, which is empty for `void`.
    pub fn call(&mut self, ty: &str, callee_and_args: impl Display) -> String {
        let result = if ty == "void" { String::new() } else { self.name("%t") };
        let equals = if result.is_empty() { "" } else { " = " };
        if self.style.idioms.invokes {
            let next = self.name("returned");
            self.effect(format_args!("{result}{equals}invoke {ty} {callee_and_args}"));
            self.line(format_args!("      to label %{next} unwind label %cleanup\n{next}:"));
            self.needs_landing_pad = true;
        } else {
            self.effect(format_args!("{result}{equals}call {ty} {callee_and_args}"));
        }
        result
    }

    /// Goes on only if the condition holds. `otherwise` ends with a terminator.
    pub fn guard(&mut self, condition: &str, otherwise: impl Display) {
        let (on, off) = (self.name("on"), self.name("off"));
        self.line(format_args!(
            "  br i1 {condition}, label %{on}, label %{off}\n{off}:\n  {otherwise}\n{on}:"
        ));
    }

    /// Takes the error path unless `index` is below `bound`, in a style that checks.
    pub fn check(&mut self, index: &str, bound: impl Display) {
        if self.style.is_checked() {
            let is_inside = self.value(format!("icmp ult i32 {index}, {bound}"));
            self.guard(&is_inside, format!("call void @fail(i32 {index})\n  unreachable"));
        }
    }

    pub fn when(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        let (then, after) = (self.name("then"), self.name("after"));
        self.line(format_args!("  br i1 {condition}, label %{then}, label %{after}\n{then}:"));
        body(self);
        self.line(format_args!("  br label %{after}\n{after}:"));
    }

    pub fn address(&mut self, field: Field) -> String {
        let base = match self.style.home {
            _ if field == Field::Counter && self.has_local_counter => return "%Counter".into(),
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
            Supply::Named if self.style.storage == Storage::Buffer => "@buffer".into(),
            Supply::Named => "@code0".into(),
            Supply::Passed | Supply::Selected => "%code".into(),
            Supply::InState | Supply::Reused => self.load(Field::Code),
            Supply::Global => self.value("load ptr, ptr @program"),
        }
    }

    /// The address of an instruction or a node.
    pub fn in_code(&mut self, index: &str) -> String {
        let (code, ty) = (self.code(), self.style.instruction());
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
            Counter::Pointer => {
                format!("getelementptr {}, ptr {counter}, i32 {distance}", self.style.instruction())
            }
        })
    }
}
