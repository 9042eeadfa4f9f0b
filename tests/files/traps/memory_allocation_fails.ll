; An allocation may give null, so its test stays, in the constructor and in a clone that binds its fields.
; The size is hidden so that the back end keeps the call.
; options:
; options: --whole-program
; run: reached the limit on memory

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

define internal void @show(ptr %c) noinline {
  %code = load ptr, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  %n = load i64, ptr %c.n
  %r = call i64 %code(i64 %n)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

@too_much = internal global i64 4611686018427387904

define internal ptr @make(ptr %f, i64 %k, i64 %size) noinline {
entry:
  %c = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %c, null
  br i1 %failed, label %done, label %fill
fill:
  store ptr %f, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  store i64 %k, ptr %c.n
  br label %done
done:
  ret ptr %c
}

define internal void @show_or(ptr %c, i64 %otherwise) noinline {
entry:
  %failed = icmp eq ptr %c, null
  br i1 %failed, label %none, label %some
none:
  %otherwise.out = call i32 (ptr, ...) @printf(ptr @format, i64 %otherwise)
  ret void
some:
  call void @show(ptr %c)
  ret void
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  call void @show_or(ptr %a, i64 70)
  %huge = load volatile i64, ptr @too_much
  %size = select i1 %odd, i64 %huge, i64 16
  %b = call ptr @make(ptr %f, i64 %k, i64 %size)
  call void @show_or(ptr %b, i64 70)
  call void @free(ptr %b)
  %maybe = select i1 %odd, ptr null, ptr %a
  call void @show_or(ptr %maybe, i64 80)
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
