; A carved object is overwritten: after the cursor is wound back, by a neighbour that runs over its end, and by
; the next object where it has run over its own.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
@arena = internal global [64 x i64] zeroinitializer
@cursor = internal global ptr @arena

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal ptr @make(i64 %n) noinline {
  %new = load ptr, ptr @cursor
  %end = getelementptr i8, ptr %new, i64 16
  store ptr %end, ptr @cursor
  store i64 %n, ptr %new
  ret ptr %new
}

define internal void @rewind(ptr %to) noinline {
  store ptr %to, ptr @cursor
  ret void
}

define i32 @main() {
  %a = call ptr @make(i64 2)
  call void @rewind(ptr @arena)
  %b = call ptr @make(i64 3)
  call void @show(ptr %a)

  %c = call ptr @make(i64 4)
  %d = call ptr @make(i64 5)
  %past.c = getelementptr i8, ptr %c, i64 16
  store i64 6, ptr %past.c
  call void @show(ptr %d)

  %e = call ptr @make(i64 7)
  %past.e = getelementptr i8, ptr %e, i64 16
  store i64 8, ptr %past.e
  %f = call ptr @make(i64 9)
  call void @show(ptr %past.e)
  ret i32 0
}
