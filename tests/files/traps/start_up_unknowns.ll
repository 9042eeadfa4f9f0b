; Start-up code stores a result of the math library, and branches on an address. Its square root of -1 sets `errno`.
; options:
; options: --whole-program

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@format = private unnamed_addr constant [6 x i8] c"%lld\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare double @exp(double)
declare double @sqrt(double)
declare ptr @__errno_location()

define internal void @show(ptr %object) noinline {
  %n = load i64, ptr %object
  %square = mul i64 %n, %n
  %r = udiv i64 1000000, %square
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret void
}

define internal ptr @plan(i64 %count) noinline {
entry:
  %new = call ptr @malloc(i64 32)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %next, %fill ]
  %next = add i64 %i, 1
  %x = uitofp i64 %next to double
  %y = call double @exp(double %x)
  %n = fptoui double %y to i64
  %at = getelementptr i64, ptr %new, i64 %i
  store i64 %n, ptr %at
  %more = icmp ult i64 %next, %count
  br i1 %more, label %fill, label %filled
filled:
  %root = call double @sqrt(double -1.0)
  %address = ptrtoint ptr %new to i64
  %is.low = icmp ult i64 %address, 4096
  %last = getelementptr i64, ptr %new, i64 3
  br i1 %is.low, label %low, label %high
low:
  store i64 4, ptr %last
  ret ptr %new
high:
  store i64 5, ptr %last
  ret ptr %new
}

define i32 @main() {
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %plan = call ptr @plan(i64 3)
  %code = load i32, ptr %errno
  %wide = zext i32 %code to i64
  %out = call i32 (ptr, ...) @printf(ptr @format, i64 %wide)
  %second = getelementptr i64, ptr %plan, i64 1
  call void @show(ptr %second)
  %last = getelementptr i64, ptr %plan, i64 3
  call void @show(ptr %last)
  ret i32 0
}
