//! A small `printf`, which is `@render`, and its caller `@report`.

use itertools::Itertools;

use super::writer::Writer;
use crate::interpreters::model::*;

const DECLARATIONS: &str = r#"@as.int = private constant [4 x i8] c"%*d\00"
@as.long = private constant [5 x i8] c"%lld\00"
@as.text = private constant [5 x i8] c"<%s>\00"
@name = private constant [5 x i8] c"name\00"
declare i32 @putchar(i32)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_end.p0(ptr)"#;

/// Leads to a block for each kind of argument, which goes on at `%scan`, or to `%done`.
const SCAN: &str = "  %cursor = alloca ptr
  %width = alloca i32
  %count = alloca i32
  store ptr %format, ptr %cursor
  store i32 0, ptr %count
  br label %scan
scan:
  %at = load ptr, ptr %cursor
  %byte = load i8, ptr %at
  %after = getelementptr inbounds i8, ptr %at, i64 1
  store ptr %after, ptr %cursor
  store i32 0, ptr %width
  switch i8 %byte, label %plain [ i8 0, label %done i8 37, label %directive ]
plain:
  %letter = zext i8 %byte to i32
  call i32 @putchar(i32 %letter)
  %letters = load i32, ptr %count
  %more = add i32 %letters, 1
  store i32 %more, ptr %count
  br label %scan
directive:
  %here = load ptr, ptr %cursor
  %kind = load i8, ptr %here
  %beyond = getelementptr inbounds i8, ptr %here, i64 1
  store ptr %beyond, ptr %cursor
  %so_far = load i32, ptr %width
  switch i8 %kind, label %digit [
    i8 37, label %plain i8 42, label %star i8 100, label %int i8 108, label %long i8 115, label %text ]
digit:
  %wide = zext i8 %kind to i32
  %units = sub i32 %wide, 48
  %tens = mul i32 %so_far, 10
  %sum = add i32 %tens, %units
  store i32 %sum, ptr %width
  br label %directive";

const START_LIST: &str = "%list = alloca [24 x i8], align 16\n  call void @llvm.va_start.p0(ptr %list)";
const END_LIST: &str = "call void @llvm.va_end.p0(ptr %list)";

impl Writer {
    pub fn formatter(&mut self, formatter: &Formatter) {
        if formatter.formats.is_empty() {
            return;
        }
        self.line(DECLARATIONS);
        if formatter.forwards_list {
            self.function("internal i32 @render_list(ptr %format, ptr %list)", |it| {
                it.scan(formatter);
                it.effect("ret i32 %result");
            });
        }
        self.function("internal i32 @render(ptr %format, ...)", |it| {
            it.effect(START_LIST);
            if formatter.forwards_list {
                it.effect("%result = call i32 @render_list(ptr %format, ptr %list)");
            } else {
                it.scan(formatter);
            }
            it.effect(END_LIST);
            it.effect("ret i32 %result");
        });
        for (number, format) in formatter.formats.iter().enumerate() {
            let text = format.iter().map(|it| it.spelling()).join("");
            self.line(format!(
                r#"@format{number} = private constant [{} x i8] c"{text}\00""#,
                text.len() + 1
            ));
        }
        self.function("void @report(i32 %x)", |it| {
            it.line("  %low = and i32 %x, 7\n  %wide = sext i32 %x to i64\n  %long = shl i64 %wide, 29");
            for (number, format) in formatter.formats.iter().enumerate() {
                let args = format.iter().enumerate().map(|(at, directive)| directive.arguments(at)).join("");
                let count = it.value(format!("call i32 (ptr, ...) @render(ptr @format{number}{args})"));
                it.effect(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {count})"));
            }
            it.effect("ret void");
        });
    }

    /// Leaves the number of plain bytes in `%result`.
    fn scan(&mut self, formatter: &Formatter) {
        self.line(SCAN);
        self.line("star:");
        let width = self.argument(formatter, "i32");
        self.line(format!("  store i32 {width}, ptr %width\n  br label %directive"));
        for (kind, ty, width) in [("int", "i32", ", i32 %so_far"), ("long", "i64", ""), ("text", "ptr", "")] {
            self.line(format!("{kind}:"));
            let value = self.argument(formatter, ty);
            self.effect(format!("call i32 (ptr, ...) @printf(ptr @as.{kind}{width}, {ty} {value})"));
            self.effect("br label %scan");
        }
        self.line("done:\n  %result = load i32, ptr %count");
    }

    /// Takes the next argument from `%list`.
    fn argument(&mut self, formatter: &Formatter, ty: &str) -> String {
        if !formatter.expands_va_arg {
            return self.value(format!("va_arg ptr %list, {ty}"));
        }
        let [saved, spilled, taken] = ["saved", "spilled", "taken"].map(|stem| self.name(stem));
        let offset = self.value("load i32, ptr %list");
        let fits = self.value(format!("icmp ule i32 {offset}, 40"));
        self.line(format!("  br i1 {fits}, label %{saved}, label %{spilled}\n{saved}:"));

        let field = self.value("getelementptr inbounds i8, ptr %list, i64 16");
        let area = self.value(format!("load ptr, ptr {field}"));
        let register = self.value(format!("getelementptr i8, ptr {area}, i32 {offset}"));
        let next = self.value(format!("add i32 {offset}, 8"));
        self.line(format!("  store i32 {next}, ptr %list\n  br label %{taken}\n{spilled}:"));

        let field = self.value("getelementptr inbounds i8, ptr %list, i64 8");
        let stack = self.value(format!("load ptr, ptr {field}"));
        let next = self.value(format!("getelementptr i8, ptr {stack}, i32 8"));
        self.line(format!("  store ptr {next}, ptr {field}\n  br label %{taken}\n{taken}:"));

        let place = self.value(format!("phi ptr [ {register}, %{saved} ], [ {stack}, %{spilled} ]"));
        self.value(format!("load {ty}, ptr {place}"))
    }
}

impl Directive {
    fn spelling(self) -> String {
        match self {
            Self::Letter => "a".into(),
            Self::Percent => "%%".into(),
            Self::Int => "%d".into(),
            Self::Long => "%l".into(),
            Self::Text => "%s".into(),
            Self::Padded(width) => format!("%{width}d"),
            Self::Starred => "%*d".into(),
        }
    }

    /// Each follows a comma. Some are constants, which differ by the directive's position.
    fn arguments(self, position: usize) -> String {
        let int = if position.is_multiple_of(2) { "%x".into() } else { position.to_string() };
        match self {
            Self::Letter | Self::Percent => String::new(),
            Self::Int | Self::Padded(_) => format!(", i32 {int}"),
            Self::Long => ", i64 %long".into(),
            Self::Text => ", ptr @name".into(),
            Self::Starred => format!(", i32 %low, i32 {int}"),
        }
    }
}
