; A `noalias` constructor's result is written again and returned.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)

define internal noalias ptr @fresh() noinline {
  %box = call ptr @malloc(i64 8)
  store i64 -1, ptr %box
  ret ptr %box
}

define internal ptr @make(i64 %n) noinline {
  %box = call ptr @fresh()
  store i64 %n, ptr %box
  ret ptr %box
}

define i32 @main(i32 %count) {
  %n = zext i32 %count to i64
  %box = call ptr @make(i64 %n)
  %held = load i64, ptr %box
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %held)
  ret i32 0
}
