//! Writes a program as LLVM text: here its globals, and the frame of each function.

mod calls;
mod expressions;
mod spelling;
mod statements;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use itertools::Itertools;

use crate::syntax::{DATA_LAYOUT, effect, value};
use crate::values::model::*;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut emitter =
            Emitter { program: self, support: BTreeSet::new(), sites: 0, frame: Frame::default() };
        if self.dialect.data_layout {
            writeln!(f, "target datalayout = \"{DATA_LAYOUT}\"")?;
        }
        writeln!(f, "%record = type {{ {} }}", RECORD_FIELDS.map(|ty| emitter.ty(ty)).join(", "))?;
        self.globals.iter().try_for_each(|global| writeln!(f, "{}", emitter.global(global)))?;
        self.functions.iter().try_for_each(|function| emitter.function(function, f))?;
        emitter.support.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

struct Emitter<'a> {
    program: &'a Program,
    /// The declarations and fixed definitions that the text so far needs.
    support: BTreeSet<String>,
    sites: u32,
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
    /// Each variable in scope, with its slot or its current value.
    variables: Vec<(Variable, String)>,
    /// The depth that a recursive function was called with.
    depth: String,
}

impl Emitter<'_> {
    fn global(&mut self, global: &Global) -> String {
        let element = self.element_type(global);
        let mut values = global.elements.iter().map(|constant| match global.ty {
            Ty::Record => self.members(&RECORD_FIELDS, constant),
            ty => self.constant(ty, constant),
        });
        let value = match global.elements.len() {
            1 => values.join(""),
            _ => format!("[{}]", values.map(|value| format!("{element} {value}")).join(", ")),
        };
        let kind = if global.access == Access::Constant { "constant" } else { "global" };
        format!("@g{} = {} {kind} {} {value}", global.id.0, global.linkage, self.table_type(global))
    }

    fn function(&mut self, function: &Function, out: &mut impl Write) -> fmt::Result {
        self.frame = Frame { block: "%entry".into(), ..Frame::default() };
        let params = function.params.iter().map(|&param| self.receive(param)).join(", ");
        if function.is_recursive {
            self.frame.depth = self.read(function.params[0].var.id, I32);
        }
        function.body.iter().for_each(|stmt| self.statement(stmt));
        self.finish(&function.result);

        let Function { linkage, attributes, .. } = function;
        let (result, name) = (self.ty(function.result.ty), self.name(function));
        let Frame { allocas, code, .. } = &self.frame;
        writeln!(out, "define {linkage} {result} {name}({params}) {attributes} {{\nentry:\n{allocas}{code}}}")
    }

    fn finish(&mut self, result: &Expr) {
        let value = self.expr(result);
        effect!(self, "ret {} {value}", self.ty(result.ty));
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.frame.names += 1;
        format!("{prefix}{}", self.frame.names)
    }

    fn line(&mut self, line: &str) {
        self.frame.code.extend(["  ", line, "\n"]);
    }

    fn start_block(&mut self, label: &str) {
        self.frame.code.extend([&label[1..], ":\n"]);
        self.frame.block = label.into();
    }

    fn slot(&mut self, ty: &str) -> String {
        let slot = self.fresh("%s");
        self.frame.allocas.extend(["  ", &slot, " = alloca ", ty, "\n"]);
        slot
    }

    fn load(&mut self, ty: &str, address: &str) -> String {
        value!(self, "load {ty}, {} {address}", self.pointer_to(ty))
    }

    fn store(&mut self, ty: &str, value: &str, address: &str) {
        effect!(self, "store {ty} {value}, {} {address}", self.pointer_to(ty));
    }

    fn bind(&mut self, variable: Variable, value: String) {
        let place = if variable.in_slot { self.slot(self.ty(variable.ty)) } else { String::new() };
        self.frame.variables.push((variable, place));
        self.assign(variable.id, value);
    }

    fn assign(&mut self, id: VarId, value: String) {
        match self.frame.variables.iter_mut().find(|(variable, _)| variable.id == id) {
            Some((variable, slot)) if variable.in_slot => {
                let (ty, slot) = (variable.ty, slot.clone());
                self.store(self.ty(ty), &value, &slot);
            }
            Some((_, current)) => *current = value,
            None => {}
        }
    }

    fn read(&mut self, id: VarId, ty: Ty) -> String {
        match self.frame.variables.iter().find(|(variable, _)| variable.id == id).cloned() {
            Some((variable, slot)) if variable.in_slot => self.load(self.ty(ty), &slot),
            Some((_, current)) => current,
            None => self.constant(ty, &Constant::Plain),
        }
    }
}
