; An initializer runs twice on one object. A constructor publishes its object, and fails before its last write.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
@kept = internal global ptr null
@half_made = internal global ptr null
@fails = internal global i8 1

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal void @initialize(ptr %object, i64 %n) noinline {
  store i64 %n, ptr %object
  ret void
}

define internal ptr @make() noinline {
  %new = call ptr @malloc(i64 16)
  call void @initialize(ptr %new, i64 2)
  ret ptr %new
}

define internal void @reset() noinline {
  %object = load ptr, ptr @kept
  call void @initialize(ptr %object, i64 3)
  ret void
}

define internal ptr @try() noinline {
entry:
  %new = call ptr @malloc(i64 16)
  store i64 4, ptr %new
  store ptr %new, ptr @half_made
  %flag = load volatile i8, ptr @fails
  %fails = trunc i8 %flag to i1
  br i1 %fails, label %fail, label %finish
fail:
  ret ptr null
finish:
  store i64 5, ptr %new
  ret ptr %new
}

define internal void @show_half_made() noinline {
  %object = load ptr, ptr @half_made
  call void @show(ptr %object)
  ret void
}

define i32 @main() {
  %a = call ptr @make()
  store ptr %a, ptr @kept
  call void @show(ptr %a)
  call void @reset()
  call void @show(ptr %a)
  %b = call ptr @try()
  call void @show_half_made()
  store volatile i8 0, ptr @fails
  %c = call ptr @try()
  call void @show_half_made()
  ret i32 0
}
