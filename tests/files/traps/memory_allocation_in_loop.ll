; One call or `alloca` in a loop makes many objects. Filling the latest says nothing of the one before, and
; two calls of a constructor give two objects.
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

define internal ptr @make(ptr %f, i64 %k) noinline {
  %c = call ptr @malloc(i64 16)
  store ptr %f, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  store i64 %k, ptr %c.n
  ret ptr %c
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %holder = alloca ptr
  %first = call ptr @make(ptr %f, i64 %k)
  %second = call ptr @make(ptr %f, i64 %k)
  store ptr %second, ptr %holder
  store ptr @negate, ptr %second
  call void @show(ptr %first)
  br label %loop
loop:
  %last = phi i1 [ false, %entry ], [ true, %loop ]
  %older = phi ptr [ %first, %entry ], [ %heap, %loop ]
  %heap = call ptr @make(ptr %f, i64 %k)
  call void @show(ptr %older)
  call void @free(ptr %older)
  store ptr @negate, ptr %heap
  %stack = alloca %closure
  store ptr %f, ptr %stack
  %stack.n = getelementptr %closure, ptr %stack, i32 0, i32 1
  store i64 %k, ptr %stack.n
  %held = load ptr, ptr %holder
  call void @show(ptr %held)
  store i64 70, ptr %stack.n
  store ptr %stack, ptr %holder
  br i1 %last, label %done, label %loop
done:
  call void @free(ptr %heap)
  call void @free(ptr %second)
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
