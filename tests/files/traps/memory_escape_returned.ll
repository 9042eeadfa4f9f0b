; A call may hand its argument back: as its result, in an aggregate, through another argument, or in a new
; object.
; options:
; options: --whole-program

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

define internal ptr @either(ptr %a, ptr %b, i1 %first) noinline {
  %r = select i1 %first, ptr %a, ptr %b
  ret ptr %r
}

define internal { i64, ptr } @wrap(ptr %c) noinline {
  %r = insertvalue { i64, ptr } zeroinitializer, ptr %c, 1
  ret { i64, ptr } %r
}

define internal void @deposit(ptr %place, ptr %c) noinline {
  store ptr %c, ptr %place
  ret void
}

define internal noalias ptr @box(ptr %c) noinline {
  %box = call ptr @malloc(i64 8)
  store ptr %c, ptr %box
  ret ptr %box
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  %b = alloca %closure
  store ptr %f, ptr %b
  %b.n = getelementptr %closure, ptr %b, i32 0, i32 1
  store i64 %k, ptr %b.n
  %c = alloca %closure
  store ptr %f, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  store i64 %k, ptr %c.n
  %d = alloca %closure
  store ptr %f, ptr %d
  %d.n = getelementptr %closure, ptr %d, i32 0, i32 1
  store i64 %k, ptr %d.n
  %e = alloca %closure
  store ptr %f, ptr %e
  %e.n = getelementptr %closure, ptr %e, i32 0, i32 1
  store i64 %k, ptr %e.n
  %place = alloca ptr
  %chosen = call ptr @either(ptr %a, ptr %b, i1 %odd)
  store ptr @negate, ptr %chosen
  call void @show(ptr %a)
  call void @show(ptr %b)
  %wrapped = call { i64, ptr } @wrap(ptr %c)
  %unwrapped = extractvalue { i64, ptr } %wrapped, 1
  store ptr @negate, ptr %unwrapped
  call void @show(ptr %c)
  call void @deposit(ptr %place, ptr %d)
  %deposited = load ptr, ptr %place
  store ptr @negate, ptr %deposited
  call void @show(ptr %d)
  %box = call ptr @box(ptr %e)
  %unboxed = load ptr, ptr %box
  call void @free(ptr %box)
  store ptr @negate, ptr %unboxed
  call void @show(ptr %e)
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
