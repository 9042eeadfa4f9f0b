; A thread that was given an object writes a field between two calls that are not passed the object.
; options:
; options: --whole-program
; run: needs `@pthread_create`

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%closure = type { ptr, i64 }
@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)

define internal i64 @twice(i64 %x) {
  %r = add i64 %x, %x
  ret i64 %r
}

define internal i64 @square(i64 %x) {
  %r = mul i64 %x, %x
  ret i64 %r
}

define internal i64 @negate(i64 %x) {
  %r = sub i64 0, %x
  ret i64 %r
}

define internal void @show(ptr %c) noinline {
  %code = load ptr, ptr %c
  %c.n = getelementptr %closure, ptr %c, i32 0, i32 1
  %n = load i64, ptr %c.n
  %r = call i64 %code(i64 %n)
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

@go = internal global i32 0
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define internal ptr @worker(ptr %holder) {
entry:
  br label %wait
wait:
  %go = load atomic i32, ptr @go acquire, align 4
  %waits = icmp eq i32 %go, 0
  br i1 %waits, label %wait, label %write
write:
  %c = load ptr, ptr %holder
  store ptr @negate, ptr %c
  ret ptr null
}

define internal void @trial(ptr %f, i64 %k, i1 %odd) noinline {
entry:
  %thread = alloca i64
  %holder = alloca ptr
  store atomic i32 0, ptr @go release, align 4
  %started = call i32 @pthread_create(ptr %thread, ptr null, ptr @worker, ptr %holder)
  %a = alloca %closure
  store ptr %f, ptr %a
  %a.n = getelementptr %closure, ptr %a, i32 0, i32 1
  store i64 %k, ptr %a.n
  store ptr %a, ptr %holder
  call void @show(ptr %a)
  store atomic i32 1, ptr @go release, align 4
  %id = load i64, ptr %thread
  %joined = call i32 @pthread_join(i64 %id, ptr null)
  call void @show(ptr %a)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %odd = phi i1 [ false, %entry ], [ true, %loop ]
  call void @trial(ptr @twice, i64 3, i1 %odd)
  call void @trial(ptr @square, i64 5, i1 %odd)
  br i1 %odd, label %done, label %loop
done:
  ret i32 0
}
