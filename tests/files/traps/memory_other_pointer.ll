; A write through a select, a phi, a field that differs by path, or a variable index changes one of two
; objects.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%closure = type { ptr, i64 }
@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)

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
  %g = alloca %closure
  store ptr %f, ptr %g
  %g.n = getelementptr %closure, ptr %g, i32 0, i32 1
  store i64 %k, ptr %g.n
  %holder = alloca ptr
  %pair = alloca [2 x %closure]
  %selected = select i1 %odd, ptr %a, ptr %b
  store ptr @negate, ptr %selected
  call void @show(ptr %a)
  call void @show(ptr %b)
  store ptr %e, ptr %holder
  br i1 %odd, label %other, label %join
other:
  store ptr %g, ptr %holder
  br label %join
join:
  %joined = phi ptr [ %c, %entry ], [ %d, %other ]
  store ptr @negate, ptr %joined
  call void @show(ptr %c)
  call void @show(ptr %d)
  %held = load ptr, ptr %holder
  store ptr @negate, ptr %held
  call void @show(ptr %e)
  call void @show(ptr %g)
  store ptr %f, ptr %pair
  %pair.n = getelementptr %closure, ptr %pair, i32 0, i32 1
  store i64 %k, ptr %pair.n
  %index = zext i1 %odd to i64
  %element = getelementptr %closure, ptr %pair, i64 %index
  store ptr @negate, ptr %element
  call void @show(ptr %pair)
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
