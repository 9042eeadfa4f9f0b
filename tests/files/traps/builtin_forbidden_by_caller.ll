; "no-builtins" or "no-builtin-NAME" on a function forbids treating its calls as the C library's,
; although the calls themselves are not nobuiltin. clang writes this for __attribute__((no_builtin)).
; run: prints 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt = private unnamed_addr constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@text = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)

define i32 @measure() noinline "no-builtin-strlen" {
  %n = call i64 @strlen(ptr @text)
  %m = trunc i64 %n to i32
  ret i32 %m
}

define i32 @main() {
  %v = call i32 @measure()
  %out = call i32 (ptr, ...) @printf(ptr @fmt, i32 %v)
  ret i32 0
}
