; With the allocator named, each lambda is called directly. Only the general @twice, which no call runs, is left indirect.
; options: --whole-program --allocator rt_alloc
; count: 2 call i64 %
; check: define internal i64 @twice(
; check: call i64 %code
; check: call i64 %again
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt = private unnamed_addr constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @rt_alloc(i64)

%closure = type { ptr, i64, ptr }

define ptr @make(ptr %code, i64 %number, ptr %inner) {
entry:
  %c = call ptr @rt_alloc(i64 24)
  store ptr %code, ptr %c
  %n = getelementptr %closure, ptr %c, i32 0, i32 1
  store i64 %number, ptr %n
  %i = getelementptr %closure, ptr %c, i32 0, i32 2
  store ptr %inner, ptr %i
  ret ptr %c
}

define i64 @add(ptr %self, i64 %x) {
entry:
  %n = getelementptr %closure, ptr %self, i32 0, i32 1
  %k = load i64, ptr %n
  %r = add i64 %x, %k
  ret i64 %r
}

define i64 @scale(ptr %self, i64 %x) {
entry:
  %n = getelementptr %closure, ptr %self, i32 0, i32 1
  %k = load i64, ptr %n
  %r = mul i64 %x, %k
  ret i64 %r
}

define i64 @square(ptr %self, i64 %x) {
entry:
  %r = mul i64 %x, %x
  ret i64 %r
}

define i64 @twice(ptr %self, i64 %x) {
entry:
  %i = getelementptr %closure, ptr %self, i32 0, i32 2
  %f = load ptr, ptr %i
  %code = load ptr, ptr %f
  %y = call i64 %code(ptr %f, i64 %x)
  %again = load ptr, ptr %f
  %r = call i64 %again(ptr %f, i64 %y)
  ret i64 %r
}

define void @print_sum(ptr %f, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %code = load ptr, ptr %f
  %y = call i64 %code(ptr %f, i64 %i)
  %t = add i64 %s, %y
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  %ignored = call i32 (ptr, ...) @printf(ptr @fmt, i64 %t)
  ret void
}

define i32 @main() {
entry:
  %a = call ptr @make(ptr @add, i64 5, ptr null)
  %b = call ptr @make(ptr @scale, i64 3, ptr null)
  %c = call ptr @make(ptr @square, i64 0, ptr null)
  %d = call ptr @make(ptr @twice, i64 0, ptr %b)
  call void @print_sum(ptr %a, i64 1000)
  call void @print_sum(ptr %b, i64 1000)
  call void @print_sum(ptr %c, i64 1000)
  call void @print_sum(ptr %d, i64 1000)
  ret i32 0
}
