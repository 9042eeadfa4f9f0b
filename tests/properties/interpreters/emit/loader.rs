//! Puts a guest where no proof reaches it, and a `main` whose arguments say which guests run.

use super::writer::Writer;
use crate::interpreters::model::*;

/// One argument of `main`.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// Any number will do, as it wraps around.
    pub guest: u8,
    /// Code on the heap is freed first, and loaded anew.
    pub moves_code: bool,
    pub input: i32,
}

impl Request {
    pub fn to_argument(self) -> Vec<u8> {
        [&[self.guest, self.moves_code.into()][..], &self.input.to_le_bytes()].concat()
    }
}

impl Writer {
    /// Returns the address of the code.
    pub fn load_guest(&mut self, number: usize, length: usize) -> String {
        let image = self.value(format!("load volatile ptr, ptr @image{number}"));
        self.value(format!("call ptr @load(ptr @home{number}, ptr {image}, i64 {length})"))
    }

    pub fn loader(&mut self, lengths: &[usize]) {
        let style = self.style;
        self.line("@moves = internal global i8 0");
        for number in 0..lengths.len() {
            self.line(format!("@image{number} = internal global ptr @code{number}"));
            self.line(format!("@home{number} = internal global ptr null"));
        }
        if style.storage == Storage::Buffer {
            let longest = lengths.iter().max().expect("there is a guest");
            self.line(format!(
                "@buffer = internal global [{longest} x {}] zeroinitializer",
                style.instruction()
            ));
        }
        self.function("internal ptr @load(ptr %home, ptr %image, i64 %length)", |it| {
            it.effect(format!("%bytes = mul i64 %length, {}", style.instruction_size()));
            if style.storage == Storage::Heap {
                it.line("  %old = load ptr, ptr %home\n  %is_absent = icmp eq ptr %old, null");
                it.line("  %moves = load i8, ptr @moves\n  %is_moved = icmp ne i8 %moves, 0");
                it.effect("%is_due = or i1 %is_absent, %is_moved");
                it.guard("%is_due", "ret ptr %old");
                it.line("  call void @free(ptr %old)\n  %new = call ptr @malloc(i64 %bytes)");
                it.effect("store ptr %new, ptr %home");
            } else {
                it.effect("%new = bitcast ptr @buffer to ptr");
            }
            it.effect("call ptr @memcpy(ptr %new, ptr %image, i64 %bytes)");
            if style.has_nodes() && style.counter == Counter::Pointer {
                it.relocate();
            }
            it.effect("ret ptr %new");
        });
    }

    /// Makes the nodes of the copy point to each other.
    fn relocate(&mut self) {
        self.line("  br label %copied\ncopied:\n  %base = ptrtoint ptr %image to i64\n  br label %relocate");
        self.line("relocate:\n  %i = phi i64 [ 0, %copied ], [ %next, %relocate ]");
        for child in 1..=3 {
            let field = self.value(format!("getelementptr inbounds %node, ptr %new, i64 %i, i32 {child}"));
            let old = self.value(format!("load ptr, ptr {field}"));
            let bits = self.value(format!("ptrtoint ptr {old} to i64"));
            let offset = self.value(format!("sub i64 {bits}, %base"));
            let new = self.value(format!("getelementptr i8, ptr %new, i64 {offset}"));
            self.effect(format!("store ptr {new}, ptr {field}"));
        }
        self.line("  %next = add i64 %i, 1\n  %more = icmp ult i64 %next, %length");
        self.line("  br i1 %more, label %relocate, label %relocated\nrelocated:");
    }

    /// Each argument is a [`Request`].
    pub fn serve_requests(&mut self, guests: usize, has_formatter: bool) {
        self.function("i32 @main(i32 %argc, ptr %argv)", |it| {
            it.line("entry:\n  br label %loop\nloop:\n  %i = phi i32 [ 1, %entry ], [ %next, %served ]");
            it.effect("%more = icmp slt i32 %i, %argc");
            it.guard("%more", "ret i32 0");
            it.line("  %at = getelementptr ptr, ptr %argv, i32 %i\n  %request = load ptr, ptr %at");
            it.line(format!("  %wanted = load i8, ptr %request\n  %guest = urem i8 %wanted, {guests}"));
            it.line("  %second = getelementptr i8, ptr %request, i32 1\n  %moves = load i8, ptr %second");
            it.effect("store i8 %moves, ptr @moves");
            it.line("  %third = getelementptr i8, ptr %request, i32 2\n  %x = load i32, ptr %third, align 1");
            if has_formatter {
                it.effect("call void @report(i32 %x)");
            }
            for number in 0..guests {
                let is_wanted = it.value(format!("icmp eq i8 %guest, {number}"));
                it.when(&is_wanted, |it| {
                    let digest = it.value(format!("call i32 @guest{number}(i32 %x)"));
                    it.effect(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {digest})"));
                });
            }
            it.line("  br label %served\nserved:\n  %next = add i32 %i, 1\n  br label %loop");
        });
    }
}
