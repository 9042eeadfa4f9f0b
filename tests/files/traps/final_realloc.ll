; An object in a variable is moved by `realloc`, and its field is written through the new pointer.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare noalias ptr @realloc(ptr, i64)
@object = internal global ptr null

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

define internal void @grow() noinline {
  %old = load ptr, ptr @object
  %new = call ptr @realloc(ptr %old, i64 24)
  %n = load i64, ptr %new
  %more = add i64 %n, 1
  store i64 %more, ptr %new
  store ptr %new, ptr @object
  ret void
}

define internal void @show_object() noinline {
  %object = load ptr, ptr @object
  call void @show(ptr %object)
  ret void
}

define i32 @main() {
  %a = call ptr @make(i64 2)
  store ptr %a, ptr @object
  call void @show_object()
  call void @grow()
  call void @show_object()
  ret i32 0
}
