//! Values and calls.

use itertools::Itertools;

use super::objects::{NEXT, OTHER};
use super::rights::{Level, Rights};
use super::{BOUND, Emitter, Value, spelled, value};
use crate::records::model::*;

/// A call is left out if it could bring its caller above this many instructions.
const MOST_COST: usize = 20_000;
const OPERATOR_COST: usize = 200;

fn plain(ty: Ty) -> Value {
    match ty {
        Ty::Void | Ty::Int => "0".into(),
        Ty::Code => "@same".into(),
        Ty::Record => "@spare".into(),
    }
}

impl Emitter<'_> {
    pub(super) fn expr(&mut self, node: &Node) -> Value {
        let (ty, args) = (spelled(node.ty), &node.args[..]);
        match node.op {
            Op::Plain => plain(node.ty),
            Op::Variable(id) => {
                let Some(variable) = self.frame.variables.iter().find(|it| it.id == id) else {
                    return plain(node.ty);
                };
                let value = variable.value.clone();
                if variable.in_slot { Value { text: self.load(ty, &value.text), ..value } } else { value }
            }
            Op::Select => {
                self.note_kind("select", node.ty);
                let (condition, a, b) = (self.condition(&args[0]), self.expr(&args[1]), self.expr(&args[2]));
                let text = value!(self, "select i1 {condition}, {ty} {a}, {ty} {b}");
                Value { text, rights: a.rights.either(b.rights) }
            }
            Op::Phi => {
                self.note_kind("phi", node.ty);
                let condition = self.condition(&args[0]);
                self.branch(&condition, node.ty, |it, holds| it.expr(&args[if holds { 1 } else { 2 }]))
            }
            Op::Call(id) => self.call(id, node),
            Op::Invoke => self.invoke(args),
            Op::Number(number) => number.to_string().into(),
            Op::Opaque(number) => {
                let zero = value!(self, "load volatile i64, i64* @zero");
                value!(self, "add i64 {zero}, {number}").into()
            }
            Op::Counter => if self.is_main() { "2" } else { "%n" }.into(),
            Op::Arithmetic(operator) => {
                let (a, b) = (self.expr(&args[0]), self.expr(&args[1]));
                value!(self, "{operator} i64 {a}, {b}").into()
            }
            Op::Read(place) => {
                self.note_kind("read", place);
                let record = self.expr(&args[0]);
                let (address, bits) = self.place(&record, place, &args[1]);
                let mut read = match place {
                    Place::Interior => value!(self, "call i32 @peek(i32* {address})"),
                    _ => value!(self, "load i{bits}, i{bits}* {address}, align 1"),
                };
                if bits > 64 {
                    let high = value!(self, "lshr i{bits} {read}, 61");
                    read = value!(self, "add i{bits} {read}, {high}");
                }
                self.resize(&read, bits, 64).into()
            }
            Op::Digest => {
                let record = self.expr(&args[0]);
                value!(self, "call i64 @digest(%record* {record})").into()
            }
            Op::Same => {
                self.note_kind("compare", args[0].ty);
                let wanted = Rights { may_write: false, ..Rights::up_to(Level::MAX) };
                let (a, b) = (self.fitted(&args[0], wanted), self.fitted(&args[1], wanted));
                let is_same = value!(self, "icmp eq {} {a}, {b}", spelled(args[0].ty));
                value!(self, "zext i1 {is_same} to i64").into()
            }
            Op::Operator(id) => self.operator(id).into(),
            Op::Fetch(slot) => {
                self.note_kind("fetch code", slot);
                let record = self.expr(&args[0]);
                let address = self.code_slot(&record, slot);
                if slot != Slot::Boxed {
                    return self.load("CODE", &address).into();
                }
                let boxed = self.load("i64", &address);
                value!(self, "inttoptr i64 {boxed} to CODE").into()
            }
            Op::Global(id) => {
                self.note("global record");
                self.global_address(id)
            }
            Op::Follow(link) => {
                self.note_kind("follow", link);
                let record = self.expr(&args[0]);
                self.follow(&record, link)
            }
            Op::Escaped(route) => {
                let text = match route {
                    Route::Pointer => self.load(ty, "@kept"),
                    Route::Integer => {
                        let word = self.load("i64", "@word");
                        value!(self, "inttoptr i64 {word} to %record*")
                    }
                };
                Value { text, rights: Rights::up_to(self.frame.level) }
            }
            Op::Detour(detour) => {
                let record = self.fitted(&args[0], Rights { may_write: false, ..Rights::up_to(Level::MAX) });
                Value { text: self.detour(&record, detour), ..record }
            }
            op => unreachable!("{op:?} is a statement"),
        }
    }

    pub(super) fn condition(&mut self, node: &Node) -> String {
        let int = self.expr(node);
        value!(self, "trunc i64 {int} to i1")
    }

    /// The value of a node, or else another record that has the wanted rights.
    pub(super) fn fitted(&mut self, node: &Node, wanted: Rights) -> Value {
        let value = self.expr(node);
        self.fit(value, wanted)
    }

    pub(super) fn fit(&mut self, value: Value, wanted: Rights) -> Value {
        if value.rights.serves_as(wanted) {
            value
        } else if value.rights.highest <= wanted.highest {
            // No promise about a pointer covers the pointers that are loaded through it.
            self.follow(&value, Link::Next)
        } else {
            plain(Ty::Record)
        }
    }

    fn follow(&mut self, record: &Value, link: Link) -> Value {
        let rights = Rights::up_to(record.rights.highest);
        let address = self.field(record, if link == Link::Other { OTHER } else { NEXT });
        if link == Link::NextAsInteger {
            let address = self.cast(&address, "%record*", "i64");
            let word = self.load("i64", &address);
            return Value { text: value!(self, "inttoptr i64 {word} to %record*"), rights };
        }
        let target = Value { text: self.load("%record*", &address), rights };
        if link == Link::Next {
            return target;
        }
        let is_null = value!(self, "icmp eq %record* {target}, null");
        self.branch(&is_null, Ty::Record, |_, is_null| if is_null { record } else { &target }.clone())
    }

    fn detour(&mut self, record: &Value, detour: Detour) -> String {
        self.note_kind("detour", detour);
        let steps: &[_] = match detour {
            Detour::Integer => &[],
            Detour::Tagged => &[("add", 1), ("sub", 1)],
            Detour::Scrambled => &[("xor", 85), ("xor", 85)],
            Detour::Returned => return value!(self, "call %record* @pass(%record* {record})"),
            Detour::Frozen => return value!(self, "freeze %record* {record}"),
            Detour::Aggregate => {
                let pair =
                    value!(self, "insertvalue {{ i32, %record* }} zeroinitializer, %record* {record}, 1");
                return value!(self, "extractvalue {{ i32, %record* }} {pair}, 1");
            }
            Detour::Container => {
                let data = self.data_bytes(record, 0);
                let start =
                    value!(self, "getelementptr inbounds i8, i8* {data}, i64 -{}", RECORD_BYTES - DATA_BYTES);
                return self.cast(&start, "i8", "%record");
            }
        };
        let mut word = value!(self, "ptrtoint %record* {record} to i64");
        for (operator, operand) in steps {
            word = value!(self, "{operator} i64 {word}, {operand}");
        }
        value!(self, "inttoptr i64 {word} to %record*")
    }

    fn call(&mut self, id: Id, node: &Node) -> Value {
        let Some(callee) = self.program.functions.iter().find(|it| it.id == id) else {
            return plain(node.ty);
        };
        let cost = self.costs.iter().find(|it| it.0 == id).map(|it| it.1);
        if !self.may_call(cost) {
            return plain(node.ty);
        }
        let mut passed = Vec::new();
        for (param, arg) in callee.params.iter().zip(&node.args) {
            let highest = if param.passing == Passing::Lasting { Rights::ALL.highest } else { Level::MAX };
            passed.push((param, self.fitted(arg, Rights { highest, ..param.passing.rights() })));
        }
        let records = passed.iter().filter(|(param, _)| param.ty == Ty::Record).collect_vec();
        records.iter().for_each(|(param, _)| self.note_kind("pass", param.passing));
        if !records.iter().map(|(_, record)| &record.text).all_unique() {
            self.note("pass one record twice");
        }
        self.note_kind("result", node.ty);
        let highest =
            records.iter().map(|(_, record)| record.rights.highest).max().filter(|_| node.ty == Ty::Record);
        let args = passed
            .iter()
            .map(|(param, arg)| format!("{}{} {arg}, ", spelled(param.ty), param.passing.attributes()));
        let start = format!("call {} @f{}({}", spelled(node.ty), id.0, args.format(""));
        let text = self.finish_call(&start, node.ty, cost, &node.args[callee.params.len()]);
        Value { text, rights: highest.map_or(Rights::ALL, Rights::up_to) }
    }

    fn invoke(&mut self, args: &[Node]) -> Value {
        let cost = (!self.function.is_operator).then_some(OPERATOR_COST);
        if !self.may_call(cost) {
            return plain(Ty::Int);
        }
        self.note("indirect call");
        let (code, record) = (self.expr(&args[0]), self.fitted(&args[1], Rights::up_to(Level::MAX)));
        self.finish_call(&format!("call i64 {code}(%record* {record}, "), Ty::Int, cost, &args[2]).into()
    }

    /// Books a call. One that may recurse has no cost, and a function makes at most one of those.
    fn may_call(&mut self, cost: Option<usize>) -> bool {
        let frame = &mut self.frame;
        let Some(cost) = cost else {
            return frame.repeats == 1 && !std::mem::replace(&mut frame.recurses, true);
        };
        let total = frame.cost + frame.repeats * cost;
        (total <= MOST_COST).then(|| frame.cost = total).is_some()
    }

    /// Adds the counter. A call that may recurse counts up, and is not made at the bound.
    fn finish_call(&mut self, start: &str, ty: Ty, cost: Option<usize>, counter: &Node) -> String {
        if cost.is_some() {
            let counter = self.expr(counter);
            return value!(self, "{start}i64 {counter})");
        }
        self.note("recursion");
        let goes_on = value!(self, "icmp ult i64 %n, {BOUND}");
        let arm = |it: &mut Self, goes_on: bool| {
            if !goes_on {
                return plain(ty);
            }
            let next = value!(it, "add i64 %n, 1");
            value!(it, "{start}i64 {next})").into()
        };
        self.branch(&goes_on, ty, arm).text
    }

    pub(super) fn print(&mut self, int: &Value) {
        let format = "getelementptr ([6 x i8], [6 x i8]* @format, i32 0, i32 0)";
        let format = if self.program.dialect.typed_pointers { format } else { "@format" };
        value!(self, "call i32 (i8*, ...) @printf(i8* {format}, i64 {int})");
    }
}
