; A function is the C library's only if it has the library's prototype. ISO C does not reserve bcmp.
; This one writes its result through a pointer.
; run: a pointer is used as an integer

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt = private unnamed_addr constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare void @bcmp(ptr, ptr, ptr)

define i32 @main() {
  %a = alloca i32
  %b = alloca i32
  %order = alloca i32
  store i32 5, ptr %a
  store i32 3, ptr %b
  store i32 0, ptr %order
  call void @bcmp(ptr %a, ptr %b, ptr %order)
  %v = load i32, ptr %order
  %out = call i32 (ptr, ...) @printf(ptr @fmt, i32 %v)
  ret i32 0
}
