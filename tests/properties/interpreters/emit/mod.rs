//! Writes an interpreter and its guests as LLVM IR.
//!
//! `main` calls `@guestN` with inputs that it loads as `volatile`. That calls `@start`, which sets up
//! the state and runs the loop, itself or in `@run`. A tree has `@walk` instead.

mod callers;
mod dispatch;
mod fetch;
mod formatter;
mod loader;
mod operations;
mod stacks;
mod support;
mod writer;

use std::fmt;

use itertools::Itertools;

pub use self::loader::Request;
use self::writer::Writer;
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
        writer.formatter(&self.formatter);
        writer.callers(&codes.iter().map(Vec::len).collect_vec(), !self.formatter.formats.is_empty());
        f.write_str(&writer.text)
    }
}

impl Writer {
    fn globals(&mut self) {
        let (style, ty) = (self.style, self.style.counter.ty());
        if style.has_layout {
            self.line(LAYOUT);
        }
        self.line(format!(
            "%state = type {{ {} }}",
            style.fields().iter().map(|it| it.ty(style)).format(", ")
        ));
        let label = if style.dispatch == Dispatch::Threaded { ", ptr" } else { "" };
        self.line(format!("%node = type {{ i32, {ty}, {ty}, {ty}{label} }}"));
        self.decoder_types();
        self.line(COMMON);
        if style.supply == Supply::Global {
            self.line("@program = internal global ptr null\n@length = internal global i32 0");
        }
        match style.home {
            Home::Escaped => self.line("@exposed = global ptr null"),
            Home::GlobalStruct => self.line("@machine = internal global %state zeroinitializer"),
            Home::Globals => style.fields().iter().for_each(|field| {
                self.line(format!("@{field:?} = internal global {} zeroinitializer", field.ty(style)));
            }),
            _ => {}
        }
    }

    /// An operation's code is its position in `ops`.
    fn data(&mut self, number: usize, code: &[Instruction], ops: &[Op]) {
        let style = self.style;
        let Style { counter, condition, rewrites_code, copies_code, .. } = style;
        let array = format!("[{} x {}]", code.len(), style.instruction());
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
            if !style.has_nodes() {
                return format!("i32 {word}");
            }
            let label = (style.dispatch == Dispatch::Threaded).then(|| format!("ptr {}", style.label(it.op)));
            format!(
                "%node {{ i32 {word}, {} }}",
                it.children.map(child).into_iter().chain(label).format(", ")
            )
        });
        let kind = if rewrites_code && !copies_code { "global" } else { "constant" };
        self.line(format!("@code{number} = internal {kind} {array} [{}]", elements.format(", ")));
    }
}
