; Clang reads an Objective-C ivar offset with !invariant.load, from a variable that the runtime
; slides before any method runs. The initializer is only a guess, and LLVM never folds it.
; The companion plays the runtime.
; run: prints 111

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt = private unnamed_addr constant [4 x i8] c"%d\0A\00"
@ivar_offset = global i64 0, section "objc_ivar"
@object = internal constant [2 x i32] [i32 111, i32 222]

declare i32 @printf(ptr, ...)

define i32 @main() {
  %offset = load i64, ptr @ivar_offset, !invariant.load !0
  %field = getelementptr i8, ptr @object, i64 %offset
  %x = load i32, ptr %field
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %x)
  ret i32 0
}

!0 = !{}
