; A local array that is copied from a constant is a program too.
; check: define i32 @user(
; check-not: call i32 @run(
; check-not: switch
; check: ret i32
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
@code = internal constant [33 x i8] c"\01\02\01\02\01\02\02\02\02\02\02\02\01\01\01\01\01\02\02\01\01\01\02\02\02\01\02\01\02\01\01\02\00"
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @run(ptr %code, i32 %x) {
entry:
  br label %loop
loop:
  %pc = phi i64 [ 0, %entry ], [ %next, %first ], [ %next, %second ]
  %acc = phi i32 [ %x, %entry ], [ %a, %first ], [ %b, %second ]
  %next = add i64 %pc, 1
  %at = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %at
  switch i8 %op, label %done [ i8 1, label %first i8 2, label %second ]
first:
  %a = add i32 %acc, 7
  br label %loop
second:
  %b = mul i32 %acc, 3
  br label %loop
done:
  ret i32 %acc
}

define i32 @user(i32 %x) {
  %local = alloca [33 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr @code, i64 33, i1 false)
  %r = call i32 @run(ptr %local, i32 %x)
  ret i32 %r
}
