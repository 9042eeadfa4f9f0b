; Each variable has one store, but a load comes first: in a constructor, in an earlier call, and on a path that skips it.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @early, ptr null }]
@a = internal global i64 1
@b = internal global i64 2
@c = internal global i64 3
@skips = internal global i8 1
@default = internal constant i64 10
@object = internal global ptr @default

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

define internal void @early() noinline {
  %n = load i64, ptr @a
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret void
}

define internal void @print_b() noinline {
  %n = load i64, ptr @b
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret void
}

define internal void @print_c() noinline {
  %n = load i64, ptr @c
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret void
}

define internal void @set_c() noinline {
entry:
  %flag = load volatile i8, ptr @skips
  %skips = trunc i8 %flag to i1
  br i1 %skips, label %done, label %set
set:
  store i64 30, ptr @c
  br label %done
done:
  ret void
}

define internal void @show_object() noinline {
  %object = load ptr, ptr @object
  call void @show(ptr %object)
  ret void
}

define i32 @main() {
  store i64 10, ptr @a
  call void @early()
  call void @print_b()
  store i64 20, ptr @b
  call void @print_b()
  call void @set_c()
  call void @print_c()
  call void @show_object()
  %new = call ptr @make(i64 2)
  store ptr %new, ptr @object
  call void @show_object()
  ret i32 0
}
