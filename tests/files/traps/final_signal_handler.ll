; A handler writes an object that it finds in a variable, and reads a variable before its only assignment.
; options:
; options: --whole-program
; run: needs `@signal`

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare ptr @signal(i32, ptr)
declare i32 @raise(i32)
@object = internal global ptr null
@mode = internal global i64 9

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

define internal void @handle(i32 %signal) {
  %object = load ptr, ptr @object
  %mode = load i64, ptr @mode
  store i64 %mode, ptr %object
  ret void
}

define i32 @main() {
  %a = call ptr @make(i64 2)
  store ptr %a, ptr @object
  %old = call ptr @signal(i32 10, ptr @handle)
  call void @show(ptr %a)
  %first = call i32 @raise(i32 10)
  call void @show(ptr %a)
  store i64 3, ptr @mode
  %again = call ptr @signal(i32 10, ptr @handle)
  %second = call i32 @raise(i32 10)
  call void @show(ptr %a)
  ret i32 0
}
