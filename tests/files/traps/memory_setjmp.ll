; When `setjmp` returns again, a heap object and a volatile local hold what was written since, on a path
; that never joins this one.
; options:
; options: --whole-program
; run: needs `@_setjmp`

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%closure = type { ptr, i64 }
@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare void @free(ptr)

define internal i64 @twice(i64 %x) {
  %r = add i64 %x, %x
  ret i64 %r
}

define internal i64 @square(i64 %x) {
  %r = mul i64 %x, %x
  ret i64 %r
}

define internal i64 @negate(i64 %x) {
  %r = sub i64 0, %x
  ret i64 %r
}

define internal void @show(ptr %c) noinline {
  %code = load ptr, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  %n = load i64, ptr %c.n
  %r = call i64 %code(i64 %n)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

@buffer = internal global [32 x i64] zeroinitializer, align 16
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

define internal void @spoil_and_leave(ptr %c) noinline {
  store ptr @negate, ptr %c
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %local = alloca i64
  store volatile i64 %k, ptr %local
  %a = call ptr @malloc(i64 16)
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  %jumped = call i32 @_setjmp(ptr @buffer) returns_twice
  call void @show(ptr %a)
  %seen = load volatile i64, ptr %local
  %seen.out = call i32 (ptr, ...) @printf(ptr @format, i64 %seen)
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %leave, label %done
leave:
  store volatile i64 70, ptr %local
  call void @spoil_and_leave(ptr %a)
  unreachable
done:
  call void @free(ptr %a)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %odd = phi i1 [ false, %entry ], [ true, %loop ]
  call void @trial(ptr @twice, i64 3, i1 %odd)
  call void @trial(ptr @square, i64 5, i1 %odd)
  br i1 %odd, label %done, label %loop
done:
  ret i32 0
}
