//! Control flow, variables, and writes.

use super::objects::{NEXT, OTHER, TABLE};
use super::rights::{LASTING, Level, Rights};
use super::{BOUND, Emitter, Value, Variable, effect, spelled, value};
use crate::records::model::*;

impl Emitter<'_> {
    pub(super) fn statement(&mut self, node: &Node) {
        let args = &node.args[..];
        match node.op {
            Op::Plain => {}
            Op::Block => self.scoped(args),
            Op::Print => {
                let int = self.expr(&args[0]);
                self.print(&int);
            }
            Op::Discard => _ = self.expr(&args[0]),
            Op::If => {
                let condition = self.condition(&args[0]);
                self.branch(&condition, Ty::Void, |it, holds| {
                    it.scoped(if holds { &args[1..2] } else { &args[2..] });
                    "".into()
                });
            }
            Op::Loop(id) => self.repeat(id, &args[0], &args[1..]),
            Op::Let(id) | Op::LetSlot(id) => {
                let (mut value, ty) = (self.expr(&args[0]), spelled(args[0].ty));
                let in_slot = node.op == Op::LetSlot(id) && value.rights.may_capture;
                if in_slot {
                    let slot = self.slot(ty);
                    self.store(ty, &value, &slot);
                    value = Value { text: slot, rights: Rights { lowest: LASTING, ..value.rights } };
                }
                self.frame.variables.push(Variable { id, value, in_slot });
            }
            Op::Assign(id) => {
                let slot = self.frame.variables.iter().find(|it| it.id == id && it.in_slot);
                if let Some(slot) = slot.map(|it| it.value.clone()) {
                    self.note("record kept from the last trip");
                    let value = self.fitted(&args[0], slot.rights);
                    self.store(spelled(args[0].ty), value, &slot.text);
                }
            }
            Op::Create(object) => self.create(object, args),
            Op::Escape(route) => self.escape(route, &args[0], &args[1..]),
            op => self.write(op, args),
        }
    }

    fn scoped(&mut self, statements: &[Node]) {
        let (variables, endings) = (self.frame.variables.len(), self.frame.endings.len());
        self.frame.level += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        self.frame.level -= 1;
        self.frame.variables.truncate(variables);
        self.end_records(endings);
    }

    pub(super) fn end_records(&mut self, kept: usize) {
        self.frame.endings.split_off(kept).iter().for_each(|ending| self.line(ending));
    }

    fn repeat(&mut self, id: Id, count: &Node, body: &[Node]) {
        let count = self.expr(count);
        let count = value!(self, "urem i64 {count}, {}", BOUND + 1);
        let [head, start, latch, done, next] =
            ["%head", "%body", "%latch", "%done", "%v"].map(|it| self.fresh(it));
        let before = self.frame.block.clone();
        effect!(self, "br label {head}");
        self.start_block(&head);
        let trip = value!(self, "phi i64 [ 0, {before} ], [ {next}, {latch} ]");
        let goes_on = value!(self, "icmp ult i64 {trip}, {count}");
        effect!(self, "br i1 {goes_on}, label {start}, label {done}");
        self.start_block(&start);
        self.bind(id, trip.as_str().into());
        self.frame.repeats *= BOUND;
        self.scoped(body);
        self.frame.repeats /= BOUND;
        self.frame.variables.pop();
        effect!(self, "br label {latch}");
        self.start_block(&latch);
        effect!(self, "{next} = add i64 {trip}, 1");
        effect!(self, "br label {head}");
        self.start_block(&done);
    }

    fn escape(&mut self, route: Route, record: &Node, body: &[Node]) {
        self.note_kind("escape", route);
        let record = self.fitted(record, Rights::up_to(Level::MAX));
        let (ty, global, stored) = match route {
            Route::Pointer => ("%record*", "@kept", record.text),
            Route::Integer => ("i64", "@word", value!(self, "ptrtoint %record* {record} to i64")),
        };
        let old = (record.rights.highest != LASTING).then(|| self.load(ty, global));
        self.store(ty, stored, global);
        self.scoped(body);
        old.into_iter().for_each(|old| self.store(ty, old, global));
    }

    fn write(&mut self, op: Op, args: &[Node]) {
        let target = self.fitted(&args[0], Rights { may_capture: false, ..Rights::up_to(Level::MAX) });
        self.note_kind("write through", args[0].op);
        self.note(match () {
            () if self.is_main() => "write in main",
            () if self.function.is_operator => "write in a callback",
            () => "write in a callee",
        });
        if self.frame.repeats > 1 {
            self.note("write in a loop");
        }
        match op {
            Op::Write(place) => {
                self.note_kind("write", place);
                let (int, (address, bits)) = (self.expr(&args[2]), self.place(&target, place, &args[1]));
                let int = self.resize(&int.text, 64, bits);
                match place {
                    Place::Interior => effect!(self, "call void @poke(i32* {address}, i32 {int})"),
                    _ => effect!(self, "store i{bits} {int}, i{bits}* {address}, align 1"),
                }
            }
            Op::SetCode(slot) => {
                let slot =
                    if self.program.constant_tables && slot != Slot::Boxed { Slot::Code } else { slot };
                self.note_kind("set code", slot);
                let (code, address) = (self.expr(&args[1]), self.code_slot(&target, slot));
                if slot == Slot::Boxed {
                    let boxed = value!(self, "ptrtoint CODE {code} to i64");
                    self.store("i64", boxed, &address);
                } else {
                    self.store("CODE", code, &address);
                }
            }
            Op::SetTable(table) => {
                self.note("set table");
                let address = self.field(&target, TABLE);
                self.store("%table*", format!("@table{table}"), &address);
            }
            Op::Link(link) => {
                self.note_kind("link", link);
                let next = self.fitted(&args[1], Rights::up_to(target.rights.lowest));
                if next.text == target.text {
                    self.note("link to itself");
                }
                let address = self.field(&target, if link == Link::Other { OTHER } else { NEXT });
                if link == Link::NextAsInteger {
                    let (word, address) = (
                        value!(self, "ptrtoint %record* {next} to i64"),
                        self.cast(&address, "%record*", "i64"),
                    );
                    self.store("i64", word, &address);
                } else {
                    self.store("%record*", next, &address);
                }
            }
            Op::Unlink => {
                let address = self.field(&target, OTHER);
                self.store("%record*", "null", &address);
            }
            Op::Copy(part, means) => {
                let source = self.expr(&args[1]);
                self.copy(&target, &source, part, means);
            }
            Op::Fill { start, length } => {
                self.note("partial memset");
                let (byte, address) = (self.expr(&args[1]), self.data_bytes(&target, start));
                let byte = self.resize(&byte.text, 64, 8);
                effect!(
                    self,
                    "call void @llvm.memset.p0i8.i64(i8* {address}, i8 {byte}, i64 {length}, i1 false)"
                );
            }
            op => unreachable!("{op:?} is an expression"),
        }
    }
}
