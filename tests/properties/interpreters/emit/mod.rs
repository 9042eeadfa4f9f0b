//! Writes an interpreter and its guests as LLVM IR.
//!
//! `main` calls `@guestN` with inputs that it loads as `volatile`. That calls `@start`, which sets up
//! the state and runs the loop, itself or in `@run`. A tree has `@walk` instead.

mod operations;
mod support;
mod writer;

use std::fmt;

use itertools::Itertools;

use self::writer::{FIELDS, Field, Writer};
use super::assemble::{Instruction, assemble};
use super::model::*;

const LAYOUT: &str = r#"target datalayout = "e-m:e-i64:64-n8:16:32:64-S128""#;

/// Each of the low bits is both set and clear among the inputs.
const COMMON: &str = r#"@inputs = internal global [2 x i32] [i32 45, i32 -46]
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @memcpy(ptr, ptr, i64)"#;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = self.style.settled();
        let codes = self.running_guests().iter().map(|guest| assemble(style, guest)).collect_vec();
        // A dispatch on fewer is not taken for one.
        let basic = [Op::Number, Op::Get, Op::Set];
        let ops = codes.iter().flatten().map(|it| it.op).chain(basic).sorted().dedup().collect_vec();
        let mut writer = Writer::new(style);
        writer.globals();
        codes.iter().enumerate().for_each(|(number, code)| writer.data(number, code, &ops));
        writer.support(&ops);
        writer.helpers(&ops);
        writer.start(&ops);
        codes.iter().enumerate().for_each(|(number, code)| writer.guest(number, code.len()));
        writer.main(codes.len());
        f.write_str(&writer.text)
    }
}

impl Writer {
    fn globals(&mut self) {
        let (style, ty) = (self.style, self.style.counter.ty());
        if style.has_layout {
            self.line(LAYOUT);
        }
        self.line(format!("%state = type {{ {} }}", FIELDS.iter().map(|it| it.ty(style)).format(", ")));
        self.line(format!("%node = type {{ i32, {ty}, {ty}, {ty} }}\n{COMMON}"));
        match style.home {
            Home::Escaped => self.line("@exposed = global ptr null"),
            Home::GlobalStruct => self.line("@machine = internal global %state zeroinitializer"),
            Home::Globals => FIELDS.iter().for_each(|field| {
                self.line(format!("@{field:?} = internal global {} zeroinitializer", field.ty(style)));
            }),
            _ => {}
        }
    }

    /// An operation's code is its position in `ops`.
    fn data(&mut self, number: usize, code: &[Instruction], ops: &[Op]) {
        let Style { engine, counter, condition, rewrites_code, copies_code, .. } = self.style;
        let ty = if engine == Engine::Tree { "%node" } else { "i32" };
        let array = format!("[{} x {ty}]", code.len());
        let child = |index: usize| match counter {
            Counter::Index => format!("i32 {index}"),
            Counter::Pointer => format!("ptr getelementptr ({array}, ptr @code{number}, i32 0, i32 {index})"),
        };
        let elements = code.iter().enumerate().map(|(at, it)| {
            let is_distance = matches!(it.op, Op::JumpIfEven | Op::Again)
                && matches!(condition, Condition::Product | Condition::Mask);
            let immediate = it.immediate as i32 - if is_distance { at as i32 + 1 } else { 0 };
            let op = ops.binary_search(&it.op).expect("the interpreter has every operation that is used");
            let word = immediate << 16 | (it.variable << 12 | it.register << 8 | op) as i32;
            match engine {
                Engine::Tree => format!("%node {{ i32 {word}, {} }}", it.children.map(child).join(", ")),
                _ => format!("i32 {word}"),
            }
        });
        let kind = if rewrites_code && !copies_code { "global" } else { "constant" };
        self.line(format!("@code{number} = internal {kind} {array} [{}]", elements.format(", ")));
    }

    /// What a handler takes, and is given.
    fn handler_params(&self) -> &'static str {
        match self.style.engine {
            Engine::Tree => "ptr %m, ptr %code, i32 %word, ptr %at",
            _ => "ptr %m, ptr %code, i32 %word",
        }
    }

    fn helpers(&mut self, ops: &[Op]) {
        let style = self.style;
        if style.dispatch == Dispatch::Table {
            let handlers = ops.iter().map(|op| format!("ptr @do{op:?}")).join(", ");
            self.line(format!("@handlers = internal constant [{} x ptr] [{handlers}]", ops.len()));
        }
        for &op in ops.iter().filter(|_| style.has_handlers) {
            self.function(format!("internal i32 @do{op:?}({})", self.handler_params()), |it| {
                let result = it.execute(op);
                it.effect(format!("ret i32 {result}"));
            });
        }
        if style.engine == Engine::Tree {
            let header = format!("internal i32 @walk(ptr %m, ptr %code, {} %node)", style.counter.ty());
            return self.function(header, |it| {
                let node = it.pointee("%node");
                it.line(format!(
                    "  %at = getelementptr %node, ptr {node}, i32 0\n  %word = load i32, ptr %at"
                ));
                it.dispatch(ops, |result| format!("ret i32 {result}"));
            });
        }
        if style.fetches_by_helper {
            self.function("internal ptr @fetch(ptr %m, ptr %code)", |it| {
                let at = it.fetch();
                it.effect(format!("ret ptr {at}"));
            });
        }
        if !style.is_one_function {
            self.function("internal void @run(ptr %m, ptr %code)", |it| {
                it.run(ops);
                it.effect("ret void");
            });
        }
    }

    /// Returns the value of a node.
    fn execute(&mut self, op: Op) -> String {
        match self.perform(op) {
            Some(result) if self.style.engine == Engine::Tree => return result,
            Some(result) => self.give(&result),
            None => {}
        }
        "0".into()
    }

    /// Returns the address of the instruction.
    fn fetch(&mut self) -> String {
        let counter = self.load(Field::Counter);
        let next = self.moved(&counter, "1");
        self.store(Field::Counter, next);
        self.pointee(&counter)
    }

    fn run(&mut self, ops: &[Op]) {
        self.line("  br label %loop\nloop:");
        if self.style.has_handlers {
            let running = self.load(Field::Running);
            let is_running = self.value(format!("icmp ne i32 {running}, 0"));
            self.line(format!("  br i1 {is_running}, label %step, label %halted\nstep:"));
        }
        let at = match self.style.fetches_by_helper {
            true => self.value("call ptr @fetch(ptr %m, ptr %code)"),
            false => self.fetch(),
        };
        self.effect(format!("%word = load i32, ptr {at}"));
        self.dispatch(ops, |_| "br label %loop".into());
        self.line("halted:");
    }

    /// `end` gives the terminator that follows an operation with a result.
    fn dispatch(&mut self, ops: &[Op], end: impl Fn(&str) -> String) {
        self.effect("%op = and i32 %word, 255");
        let params = self.handler_params();
        let (last, others) = ops.split_last().expect("there are operations");
        match self.style.dispatch {
            Dispatch::Table => {
                let entry = self.value("getelementptr inbounds ptr, ptr @handlers, i32 %op");
                let handler = self.value(format!("load ptr, ptr {entry}"));
                let result = self.value(format!("call i32 {handler}({params})"));
                return self.effect(end(&result));
            }
            Dispatch::Switch => {
                let cases =
                    others.iter().enumerate().map(|(code, op)| format!("i32 {code}, label %on{op:?}"));
                self.effect(format!("switch i32 %op, label %on{last:?} [ {} ]", cases.format(" ")));
            }
            Dispatch::Chain => {
                for (code, op) in others.iter().enumerate() {
                    let is_it = self.value(format!("icmp eq i32 %op, {code}"));
                    self.line(format!("  br i1 {is_it}, label %on{op:?}, label %not{op:?}\nnot{op:?}:"));
                }
                self.effect(format!("br label %on{last:?}"));
            }
        }
        for &op in ops {
            self.line(format!("on{op:?}:"));
            let terminator = match op {
                _ if self.style.has_handlers => end(&self.value(format!("call i32 @do{op:?}({params})"))),
                Op::Halt => "br label %halted".into(),
                _ => end(&self.execute(op)),
            };
            self.effect(terminator);
        }
    }

    fn start(&mut self, ops: &[Op]) {
        let style = self.style;
        self.function("internal i32 @start(ptr %code, i32 %x)", |it| {
            it.make_state();
            it.initialize(ops);
            if style.engine == Engine::Tree {
                let root = it.counter_at("0");
                it.evaluate(&root);
            } else if style.is_one_function {
                it.run(ops);
            } else {
                it.effect("call void @run(ptr %m, ptr %code)");
            }
            let digest = (0..VARIABLES).fold("0".to_owned(), |digest, index| {
                let variable = it.element(Field::Variables, index);
                let value = it.value(format!("load i32, ptr {variable}"));
                let scaled = it.value(format!("mul i32 {digest}, 31"));
                it.value(format!("add i32 {scaled}, {value}"))
            });
            if style.home == Home::Heap {
                it.effect("call void @free(ptr %m)");
            }
            it.effect(format!("ret i32 {digest}"));
        });
    }

    fn make_state(&mut self) {
        let style = self.style;
        self.effect(match style.home {
            Home::Struct | Home::Escaped => "%m = alloca %state",
            Home::Heap => "%m = call ptr @malloc(i64 160)",
            Home::Slots | Home::Globals | Home::GlobalStruct => "%m = bitcast ptr null to ptr",
        });
        match style.home {
            Home::Slots => {
                FIELDS.iter().for_each(|it| self.effect(format!("%{it:?} = alloca {}", it.ty(style))))
            }
            Home::Escaped => self.effect("store ptr %m, ptr @exposed"),
            _ => {}
        }
    }

    fn initialize(&mut self, ops: &[Op]) {
        let style = self.style;
        if style.supply == Supply::InState {
            self.store(Field::Code, "%code");
        }
        if style.engine != Engine::Tree {
            let first = self.counter_at("0");
            self.store(Field::Counter, first);
            let fields = [
                (style.engine == Engine::Stack, Field::Depth, 0),
                (style.has_return_stack, Field::Calls, 0),
                (style.has_handlers, Field::Running, 1),
            ];
            fields.into_iter().filter(|it| it.0).for_each(|(_, field, value)| self.store(field, value));
        }
        if ops.contains(&Op::Exchange) {
            self.new_cell("7");
        }
        for index in 0..VARIABLES {
            let (value, variable) =
                (self.value(format!("lshr i32 %x, {index}")), self.element(Field::Variables, index));
            self.effect(format!("store i32 {value}, ptr {variable}"));
        }
    }

    fn guest(&mut self, number: usize, length: usize) {
        let Style { engine, counter, supply, copies_code, .. } = self.style;
        self.function(format!("i32 @guest{number}(i32 %x)"), |it| {
            let mut code = if supply == Supply::Named { "null".into() } else { format!("@code{number}") };
            if copies_code {
                let node = if counter == Counter::Index { 16 } else { 32 };
                let bytes = length * if engine == Engine::Tree { node } else { 4 };
                let copy = it.value(format!("alloca [{bytes} x i8], align 8"));
                it.effect(format!("call ptr @memcpy(ptr {copy}, ptr {code}, i64 {bytes})"));
                code = copy;
            }
            it.line(format!("  %digest = call i32 @start(ptr {code}, i32 %x)\n  ret i32 %digest"));
        });
    }

    fn main(&mut self, guests: usize) {
        self.function("i32 @main()", |it| {
            it.line("entry:\n  br label %loop\nloop:\n  %i = phi i32 [ 0, %entry ], [ %next, %loop ]");
            it.line("  %at = getelementptr i32, ptr @inputs, i32 %i\n  %x = load volatile i32, ptr %at");
            for number in 0..guests {
                let digest = it.value(format!("call i32 @guest{number}(i32 %x)"));
                it.effect(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {digest})"));
            }
            it.line("  %next = add i32 %i, 1\n  %more = icmp sgt i32 %x, 0");
            it.line("  br i1 %more, label %loop, label %done\ndone:\n  ret i32 0");
        });
    }
}
