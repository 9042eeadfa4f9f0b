; A collector of the program's own moves an object that a shadow stack holds, and changes the copy and the original.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
@frames = internal global ptr null

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal ptr @make(i64 %n) noinline {
  %new = call ptr @malloc(i64 16)
  store i64 %n, ptr %new
  ret ptr %new
}

define internal void @collect() noinline {
  %frame = load ptr, ptr @frames
  %old = load ptr, ptr %frame
  %n = load i64, ptr %old
  %aged = add i64 %n, 1
  %new = call ptr @make(i64 %aged)
  store i64 100, ptr %old
  store ptr %new, ptr %frame
  ret void
}

define i32 @main() {
  %frame = alloca ptr
  %a = call ptr @make(i64 2)
  store ptr %frame, ptr @frames
  store ptr %a, ptr %frame
  %before = load ptr, ptr %frame
  call void @show(ptr %before)
  call void @collect()
  %after = load ptr, ptr %frame
  call void @show(ptr %after)
  call void @show(ptr %a)
  ret i32 0
}
