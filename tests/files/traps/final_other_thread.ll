; One thread writes an object that it finds in a variable. Another writes an escaped slot between a store and a call.
; options:
; options: --whole-program
; run: needs `@pthread_create`

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
@object = internal global ptr null
@turn = internal global i32 0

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

define internal ptr @work(ptr %slot) {
entry:
  br label %wait
wait:
  %turn = load atomic i32, ptr @turn acquire, align 4
  %goes = icmp eq i32 %turn, 1
  br i1 %goes, label %write, label %wait
write:
  %object = load ptr, ptr @object
  store i64 3, ptr %object
  store i64 5, ptr %slot
  store atomic i32 2, ptr @turn release, align 4
  ret ptr null
}

define i32 @main() {
entry:
  %thread = alloca i64
  %slot = alloca i64
  %a = call ptr @make(i64 2)
  store ptr %a, ptr @object
  call void @show(ptr %a)
  %started = call i32 @pthread_create(ptr %thread, ptr null, ptr @work, ptr %slot)
  store i64 4, ptr %slot
  store atomic i32 1, ptr @turn release, align 4
  br label %wait
wait:
  %turn = load atomic i32, ptr @turn acquire, align 4
  %is.done = icmp eq i32 %turn, 2
  br i1 %is.done, label %done, label %wait
done:
  call void @show(ptr %slot)
  call void @show(ptr %a)
  %id = load i64, ptr %thread
  %joined = call i32 @pthread_join(i64 %id, ptr null)
  ret i32 0
}
