; Objects in an arena may overlap once the cursor has been wound back, a call may have moved it, or paths that
; move it differently have met.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
@arena = internal global [64 x i64] zeroinitializer
@cursor = internal global ptr @arena

define internal ptr @allocate() noinline {
  %object = load ptr, ptr @cursor
  %next = getelementptr i64, ptr %object, i64 2
  store ptr %next, ptr @cursor
  ret ptr %object
}

define internal void @wound_back() {
  store ptr @arena, ptr @cursor
  %first = call ptr @allocate()
  store ptr @arena, ptr @cursor
  %second = call ptr @allocate()
  store i64 1, ptr %second
  store i64 2, ptr %first
  %n = load i64, ptr %second
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret void
}

define internal i64 @overwrite(ptr %caller, ptr %callee) noinline {
  %argument = getelementptr i64, ptr %caller, i64 2
  store i64 4, ptr %argument
  %n = load i64, ptr %callee
  ret i64 %n
}

define internal void @after_a_call() {
  %caller = call ptr @allocate()
  %callee = call ptr @allocate()
  %first = call i32 (ptr, ...) @printf(ptr @format, i64 3)
  store i64 0, ptr %callee
  %n = call i64 @overwrite(ptr %caller, ptr %callee)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret void
}

define internal void @grow(i1 %large) noinline {
  %object = load ptr, ptr @cursor
  br i1 %large, label %four, label %two
four:
  %far = getelementptr i64, ptr %object, i64 4
  store ptr %far, ptr @cursor
  br label %write
two:
  %near = getelementptr i64, ptr %object, i64 2
  store ptr %near, ptr @cursor
  br label %write
write:
  %earlier = getelementptr i64, ptr %object, i64 -2
  store i64 9, ptr %earlier
  ret void
}

define i32 @main(i32 %count) {
  call void @wound_back()
  call void @after_a_call()
  %object = call ptr @allocate()
  store i64 1, ptr %object
  %large = icmp sgt i32 %count, 1
  call void @grow(i1 %large)
  %n = load i64, ptr %object
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %n)
  ret i32 0
}
