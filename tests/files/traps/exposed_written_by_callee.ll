; A field of an escaped slot is stored just before a call, which writes it by another way before it reads it.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
@escaped = internal global ptr null

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @meddle() noinline {
  %object = load ptr, ptr @escaped
  store i64 3, ptr %object
  ret void
}

define internal void @use(ptr %object) noinline {
  call void @meddle()
  call void @show(ptr %object)
  ret void
}

define internal void @both(ptr %object, ptr %other) noinline {
  store i64 5, ptr %other
  call void @show(ptr %object)
  ret void
}

define i32 @main() {
  %slot = alloca i64
  store ptr %slot, ptr @escaped
  store i64 2, ptr %slot
  call void @use(ptr %slot)
  %other = load volatile ptr, ptr @escaped
  store i64 4, ptr %slot
  call void @both(ptr %slot, ptr %other)
  ret i32 0
}
