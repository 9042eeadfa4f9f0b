//! Writes a program as LLVM text: here its globals, and the frame of each function.
//!
//! The text is made with typed pointers, and `CODE` for the type of an operator's address. Both are
//! respelled at the end.

mod expressions;
mod objects;
mod rights;
mod statements;
mod support;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use self::rights::{CALLER, FRAME, LASTING, Level, Rights};
use super::model::*;
use crate::syntax::{DATA_LAYOUT, effect, value};

/// The most trips of a loop, and the bound that a recursion counts up to.
const BOUND: usize = 3;

static POINTER_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"CODE\**|(%[a-z]+|i[0-9]+|\[6 x i8\])\*+").expect("the pattern is valid"));

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dialect.data_layout {
            writeln!(f, "target datalayout = \"{DATA_LAYOUT}\"")?;
        }
        let text = Emitter::new(self).module();
        if self.dialect.typed_pointers {
            f.write_str(&text.replace("CODE", "i64 (%record*, i64)*"))
        } else {
            f.write_str(&POINTER_TYPE.replace_all(&text, "ptr").replace("p0i8", "p0"))
        }
    }
}

impl Program {
    /// The constructs that are in the text, and were not replaced by something harmless.
    pub fn features(&self) -> BTreeSet<String> {
        let mut emitter = Emitter::new(self);
        emitter.module();
        emitter.features
    }
}

#[derive(Debug, Clone)]
struct Value {
    text: String,
    /// They mean something only for a record.
    rights: Rights,
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self { text: text.into(), rights: Rights::ALL }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

struct Variable {
    id: Id,
    /// Its text is the address of the slot, if there is one.
    value: Value,
    in_slot: bool,
}

struct Emitter<'a> {
    program: &'a Program,
    function: &'a Function,
    /// For each function so far, about how many instructions a call executes at most.
    costs: Vec<(Id, usize)>,
    features: BTreeSet<String>,
    frame: Frame,
}

/// The function being written.
#[derive(Default)]
struct Frame {
    allocas: String,
    code: String,
    /// The label of the block being written.
    block: String,
    names: u32,
    variables: Vec<Variable>,
    /// The level of the stack slots, and that of the innermost block.
    stack_level: Level,
    level: Level,
    /// The instructions that end the scoped records.
    endings: Vec<String>,
    /// How often the loops around here may repeat an instruction.
    repeats: usize,
    cost: usize,
    recurses: bool,
}

fn spelled(ty: Ty) -> &'static str {
    match ty {
        Ty::Void => "void",
        Ty::Int => "i64",
        Ty::Code => "CODE",
        Ty::Record => "%record*",
    }
}

impl Passing {
    /// What the callee may do with the argument.
    fn rights(self) -> Rights {
        let borrowed = Rights { may_capture: false, ..Rights::up_to(CALLER) };
        match self {
            Self::Plain => Rights::up_to(CALLER),
            Self::Lasting => Rights::ALL,
            Self::NoCapture => borrowed,
            Self::ReadOnly | Self::ByValue => Rights { may_write: false, ..borrowed },
        }
    }

    fn attributes(self) -> &'static str {
        match self {
            Self::Plain | Self::Lasting => "",
            Self::NoCapture => " nocapture",
            Self::ReadOnly => " nocapture readonly",
            Self::ByValue => " byval(%record) align 8",
        }
    }
}

impl<'a> Emitter<'a> {
    fn new(program: &'a Program) -> Self {
        let (costs, features, frame) = Default::default();
        Self { program, function: &program.functions[0], costs, features, frame }
    }

    fn module(&mut self) -> String {
        let program = self.program;
        let mut text = String::from(support::TYPES);
        program.globals.iter().for_each(|global| text += &self.global(global));
        program.functions.iter().for_each(|function| text += &self.define(function));
        for (index, operators) in program.tables.iter().enumerate() {
            let kind = if program.constant_tables { "constant" } else { "global" };
            let [first, second] = operators.map(|id| self.operator(id));
            if text.contains(&format!("@table{index}")) {
                text +=
                    &format!("@table{index} = internal {kind} %table {{ CODE {first}, CODE {second} }}\n");
            }
        }
        for definition in support::DEFINITIONS {
            if text.contains(support::name_in(definition)) {
                text.extend([definition, "\n"]);
            }
        }
        text
    }

    fn global(&self, global: &Global) -> String {
        let &Global { id: Id(id), number, .. } = global;
        let next = global.next.map(|id| self.global_address(id)).filter(|next| next.rights.may_write);
        let (code, next) = (self.operator(global.code), next.unwrap_or("@spare".into()));
        format!(
            "@g{id} = internal {} %record {{ CODE {code}, i64 ptrtoint (CODE {code} to i64), %table* @table{}, \
             %record* {next}, %record* null, \
             %data {{ i64 {number}, i32 {id}, i16 11, i8 12, i8 13, [2 x i32] [i32 14, i32 15] }} }}\n",
            if global.is_constant { "constant" } else { "global" },
            id % TABLES,
        )
    }

    fn global_address(&self, id: Id) -> Value {
        let Some(global) = self.program.globals.iter().find(|it| it.id == id) else { return "@spare".into() };
        Value {
            text: format!("@g{}", id.0),
            rights: Rights { may_write: !global.is_constant, ..Rights::ALL },
        }
    }

    fn operator(&self, id: Id) -> String {
        let exists = self.program.functions.iter().any(|it| it.id == id);
        if exists { format!("@f{}", id.0) } else { "@same".into() }
    }

    fn is_main(&self) -> bool {
        self.program.functions.last().is_some_and(|main| main.id == self.function.id)
    }

    fn define(&mut self, function: &'a Function) -> String {
        self.function = function;
        let stack_level = if self.is_main() { LASTING } else { FRAME };
        self.frame =
            Frame { block: "%entry".into(), stack_level, level: FRAME + 1, repeats: 1, ..Frame::default() };
        let params = function.params.iter().map(|&Param { id, ty, passing }| {
            let rights = if passing == Passing::ByValue { Rights::at(FRAME) } else { passing.rights() };
            self.bind(id, Value { text: format!("%p{}", id.0), rights });
            format!("{}{} %p{}, ", spelled(ty), passing.attributes(), id.0)
        });
        let (params, ty) = (params.collect_vec().concat(), spelled(function.result.ty));
        function.body.args.iter().for_each(|statement| self.statement(statement));
        let result = self.fitted(&function.result, Rights::up_to(CALLER));
        self.end_records(0);
        let header = if self.is_main() {
            effect!(self, "ret i32 0");
            "i32 @main()".into()
        } else {
            effect!(self, "ret {ty} {result}");
            format!("{} {ty} @f{}({params}i64 %n) {}", function.linkage, function.id.0, function.attributes)
        };
        let Frame { allocas, code, cost, recurses, .. } = &self.frame;
        self.costs.push((function.id, cost * if *recurses { BOUND + 1 } else { 1 }));
        format!("define {header} {{\nentry:\n{allocas}{code}}}\n")
    }

    fn note(&mut self, feature: &str) {
        self.features.insert(feature.into());
    }

    /// Notes the name of a variant, without its fields.
    fn note_kind(&mut self, feature: &str, kind: impl fmt::Debug) {
        let name: String = format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect();
        self.note(&format!("{feature}: {name}"));
    }

    fn bind(&mut self, id: Id, value: Value) {
        self.frame.variables.push(Variable { id, value, in_slot: false });
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.frame.names += 1;
        format!("{prefix}{}", self.frame.names)
    }

    fn line(&mut self, line: &str) {
        self.frame.code.extend(["  ", line, "\n"]);
        self.frame.cost += self.frame.repeats;
    }

    fn start_block(&mut self, label: &str) {
        self.frame.code.extend([&label[1..], ":\n"]);
        self.frame.block = label.into();
    }

    fn slot(&mut self, ty: &str) -> String {
        let slot = self.fresh("%s");
        self.frame.allocas.extend(["  ", &slot, " = alloca ", ty, ", align 8\n"]);
        slot
    }

    fn load(&mut self, ty: &str, address: &str) -> String {
        value!(self, "load {ty}, {ty}* {address}")
    }

    fn store(&mut self, ty: &str, value: impl fmt::Display, address: &str) {
        effect!(self, "store {ty} {value}, {ty}* {address}");
    }

    /// Changes the type that a pointer points to.
    fn cast(&mut self, pointer: &str, from: &str, to: &str) -> String {
        if from == to || !self.program.dialect.typed_pointers {
            return pointer.into();
        }
        value!(self, "bitcast {from}* {pointer} to {to}*")
    }

    fn resize(&mut self, int: &str, from: usize, to: usize) -> String {
        match int.parse::<i64>() {
            _ if from == to => int.into(),
            Ok(number) if to < from => (number << (64 - to) >> (64 - to)).to_string(),
            _ => value!(self, "{} i{from} {int} to i{to}", if to < from { "trunc" } else { "sext" }),
        }
    }

    /// Writes both arms of a branch, and joins their values.
    fn branch(&mut self, condition: &str, ty: Ty, mut arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        let [yes, no, join] = ["%yes", "%no", "%join"].map(|prefix| self.fresh(prefix));
        effect!(self, "br i1 {condition}, label {yes}, label {no}");
        let [(a, from_a), (b, from_b)] = [(yes, true), (no, false)].map(|(label, holds)| {
            self.start_block(&label);
            let value = arm(self, holds);
            effect!(self, "br label {join}");
            (value, self.frame.block.clone())
        });
        self.start_block(&join);
        if ty == Ty::Void {
            return a;
        }
        let text = value!(self, "phi {} [ {a}, {from_a} ], [ {b}, {from_b} ]", spelled(ty));
        Value { text, rights: a.rights.either(b.rights) }
    }
}
