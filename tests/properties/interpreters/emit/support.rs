//! The functions and data that single operations and idioms need.

use super::writer::{Field, Writer};
use crate::interpreters::model::*;

const TRIANGLE: &str = "define internal i32 @triangle(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %sum = add i32 %old, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}";

/// `%m` only makes it worth inlining.
const SHUFFLE: &str = "declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define internal i32 @shuffle(ptr %m, i32 %x) {
  %pair = alloca [2 x i32]
  call void @llvm.lifetime.start.p0(ptr %pair)
  store [2 x i32] [i32 5, i32 6], ptr %pair
  %bit = and i32 %x, 1
  %at = getelementptr i32, ptr %pair, i32 %bit
  store i32 %x, ptr %at
  %first = load i32, ptr %pair
  call void @llvm.lifetime.end.p0(ptr %pair)
  ret i32 %first
}";

/// Its tails are less than it, equal and greater, one of them by a byte that is negative as an `i8`.
const TEXT: &str = r#"@text = private constant [12 x i8] c"ab\E9\00ab\E9\00\00bc\00"
declare i64 @strlen(ptr)
declare ptr @strchr(ptr, i32)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)"#;

/// It is `weak`, so it may throw for all that a pass can tell.
const PRINT: &str = "declare i32 @__gxx_personality_v0(...)
define weak void @print(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}";

const JUMPS: &str = "@recovery = internal global [64 x ptr] zeroinitializer, align 16
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn";

impl Writer {
    pub fn support(&mut self, ops: &[Op]) {
        if self.style.idioms.invokes {
            self.line(PRINT);
        }
        if self.style.idioms.grows_stack {
            self.line("declare ptr @realloc(ptr, i64)");
        }
        if self.style.is_checked() {
            self.error_path();
        }
        if ops.iter().any(|op| matches!(op, Op::Strlen | Op::Strcmp | Op::Strchr | Op::Memcmp)) {
            self.line(TEXT);
        }
        let ty = self.style.counter.ty();
        for op in ops {
            match op {
                Op::Triangle => self.line(TRIANGLE),
                Op::Shuffle => self.line(SHUFFLE),
                Op::Meddle => {
                    self.stranger("meddle", Field::Counter, &format!("i1 %acts, {ty} %to"), |it, at| {
                        it.when("%acts", |it| it.effect(format!("store {ty} %to, ptr {at}")));
                    })
                }
                Op::Slide => self.stranger("slide", Field::Depth, "i32 %bit", |it, at| {
                    let old = it.value(format!("load i32, ptr {at}"));
                    let new = it.value(format!("xor i32 {old}, %bit"));
                    it.effect(format!("store i32 {new}, ptr {at}"));
                }),
                _ => {}
            }
        }
    }

    fn error_path(&mut self) {
        let is_jump = self.style.idioms.bounds == Bounds::LongJump;
        if is_jump {
            self.line(JUMPS);
        }
        self.line("declare void @exit(i32) noreturn");
        self.function("internal void @fail(i32 %index) cold noreturn", |it| {
            it.effect("call i32 (ptr, ...) @printf(ptr @format, i32 %index)");
            it.effect(if is_jump {
                "call void @longjmp(ptr @recovery, i32 3)"
            } else {
                "call void @exit(i32 3)"
            });
            it.effect("unreachable");
        });
    }

    /// It finds the field by itself if it can, and else is given its address.
    fn stranger(&mut self, name: &str, field: Field, params: &str, body: impl FnOnce(&mut Self, &str)) {
        let Style { stranger, home, .. } = self.style;
        if stranger == Stranger::Volatile {
            self.line(format!("@{name}.address = internal global ptr @{name}"));
        }
        let linkage = if stranger == Stranger::Weak { "weak" } else { "internal" };
        let attribute = if stranger == Stranger::NoInline { " noinline" } else { "" };
        self.function(format!("{linkage} void @{name}(ptr %given, {params}){attribute}"), |it| {
            if home == Home::Escaped {
                it.effect("%m = load ptr, ptr @exposed");
            }
            let place = if home.is_exposed() { it.address(field) } else { "%given".into() };
            body(it, &place);
            it.effect("ret void");
        });
    }
}
