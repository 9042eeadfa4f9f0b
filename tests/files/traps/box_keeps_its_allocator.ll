; An allocator with a `noalias` result counts its calls, and writes a header that the program reads.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
@calls = internal global i64 0

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal noalias ptr @allocate() noinline {
  %new = call ptr @malloc(i64 16)
  %before = load i64, ptr @calls
  %calls = add i64 %before, 1
  store i64 %calls, ptr @calls
  store i64 %calls, ptr %new
  ret ptr %new
}

define internal i64 @open(ptr %box) noinline {
  %at = getelementptr i64, ptr %box, i64 1
  %n = load i64, ptr %at
  ret i64 %n
}

define i32 @main(i32 %argc) {
  %x = zext i32 %argc to i64
  %a = call ptr @allocate()
  %a.n = getelementptr i64, ptr %a, i64 1
  store i64 %x, ptr %a.n
  %n = call i64 @open(ptr %a)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  %b = call ptr @allocate()
  %b.n = getelementptr i64, ptr %b, i64 1
  store i64 %x, ptr %b.n
  call void @show(ptr %b)
  ret i32 0
}
