; A caller that reaches @run through many wrappers must not hide from @user that it is an interpreter.
; check: define i32 @user(
; check: call i32 @run.spec.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
@0 = internal constant [2 x i8] c"\01\00", align 1
@1 = internal constant [10 x i8] c"\01\02\03\01\02\03\02\02\01\00", align 1
define i32 @run(ptr %arg, i32 %arg1) {
bb:
  br label %bb2
bb2:
  %i = phi ptr [ %arg, %bb ], [ %i9, %bb6 ]
  %i3 = phi i32 [ %arg1, %bb ], [ %i8, %bb6 ]
  %i4 = load i8, ptr %i, align 1
  %i5 = icmp ne i8 %i4, 0
  br i1 %i5, label %bb6, label %bb10
bb6:
  %i7 = load i8, ptr %i, align 1
  %i8 = call i32 @2(i8 %i7, i32 %i3)
  %i9 = getelementptr inbounds nuw i8, ptr %i, i32 1
  br label %bb2
bb10:
  ret i32 %i3
}

define internal i32 @2(i8 %arg, i32 %arg1) {
bb:
  %i = zext i8 %arg to i32
  switch i32 %i, label %bb8 [
    i32 1, label %bb2
    i32 2, label %bb4
    i32 3, label %bb6
  ]
bb2:
  %i3 = add i32 %arg1, 7
  br label %bb8
bb4:
  %i5 = mul i32 %arg1, 3
  br label %bb8
bb6:
  %i7 = xor i32 %arg1, 9
  br label %bb8
bb8:
  %i9 = phi i32 [ %i7, %bb6 ], [ %i3, %bb2 ], [ %i5, %bb4 ], [ %arg1, %bb ]
  ret i32 %i9
}

define i32 @w1(ptr %arg, i32 %arg1) {
bb:
  %i = call i32 @run(ptr %arg, i32 %arg1)
  ret i32 %i
}

define i32 @w2(ptr %arg, i32 %arg1) {
bb:
  %i = call i32 @w1(ptr %arg, i32 %arg1)
  ret i32 %i
}

define i32 @w3(ptr %arg, i32 %arg1) {
bb:
  %i = call i32 @w2(ptr %arg, i32 %arg1)
  ret i32 %i
}

define i32 @w4(ptr %arg, i32 %arg1) {
bb:
  %i = call i32 @w3(ptr %arg, i32 %arg1)
  ret i32 %i
}

define i32 @w5(ptr %arg, i32 %arg1) {
bb:
  %i = call i32 @w4(ptr %arg, i32 %arg1)
  ret i32 %i
}

define i32 @other(i32 %arg) {
bb:
  %i = call i32 @w5(ptr @0, i32 %arg)
  ret i32 %i
}

define i32 @user(i32 %arg) {
bb:
  br label %bb1
bb1:
  %i = phi i32 [ %arg, %bb ], [ %i5, %bb4 ]
  %i2 = phi i32 [ 0, %bb ], [ %i6, %bb4 ]
  %i3 = icmp slt i32 %i2, 1000
  br i1 %i3, label %bb4, label %bb7
bb4:
  %i5 = call i32 @run(ptr @1, i32 %i)
  %i6 = add nsw i32 %i2, 1
  br label %bb1
bb7:
  ret i32 %i
}

declare void @llvm.lifetime.start.p0(ptr captures(none))
declare void @llvm.lifetime.end.p0(ptr captures(none))
