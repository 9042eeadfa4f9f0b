; The tree has more unfolded clones than a function may have ordinary ones. The call with @double still gets its own.
; options: --whole-program
; count: 1 call i32 @double(
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
%Node = type { i32, ptr, ptr, i32 }
@dyn = global ptr @1
@0 = private unnamed_addr constant [4 x i8] c"%d\0A\00"
@1 = internal constant %Node { i32 2, ptr @2, ptr @7, i32 0 }
@2 = internal constant %Node { i32 4, ptr @3, ptr @6, i32 0 }
@3 = internal constant %Node { i32 3, ptr @4, ptr @5, i32 0 }
@4 = internal constant %Node { i32 1, ptr null, ptr null, i32 0 }
@5 = internal constant %Node { i32 0, ptr null, ptr null, i32 1 }
@6 = internal constant %Node { i32 0, ptr null, ptr null, i32 2 }
@7 = internal constant %Node { i32 0, ptr null, ptr null, i32 3 }
@8 = internal constant %Node { i32 4, ptr @9, ptr @23, i32 0 }
@9 = internal constant %Node { i32 3, ptr @10, ptr @22, i32 0 }
@10 = internal constant %Node { i32 2, ptr @11, ptr @21, i32 0 }
@11 = internal constant %Node { i32 4, ptr @12, ptr @20, i32 0 }
@12 = internal constant %Node { i32 3, ptr @13, ptr @19, i32 0 }
@13 = internal constant %Node { i32 2, ptr @14, ptr @18, i32 0 }
@14 = internal constant %Node { i32 4, ptr @15, ptr @17, i32 0 }
@15 = internal constant %Node { i32 3, ptr @1, ptr @16, i32 0 }
@16 = internal constant %Node { i32 0, ptr null, ptr null, i32 4 }
@17 = internal constant %Node { i32 0, ptr null, ptr null, i32 5 }
@18 = internal constant %Node { i32 0, ptr null, ptr null, i32 6 }
@19 = internal constant %Node { i32 0, ptr null, ptr null, i32 7 }
@20 = internal constant %Node { i32 0, ptr null, ptr null, i32 8 }
@21 = internal constant %Node { i32 0, ptr null, ptr null, i32 9 }
@22 = internal constant %Node { i32 0, ptr null, ptr null, i32 10 }
@23 = internal constant %Node { i32 0, ptr null, ptr null, i32 11 }
define i32 @main(i32 %arg, ptr %arg1) {
bb:
  br label %bb2
bb2:
  %i = phi i32 [ 0, %bb ], [ %i12, %bb5 ]
  %i3 = phi i32 [ 0, %bb ], [ %i13, %bb5 ]
  %i4 = icmp slt i32 %i3, 1000
  br i1 %i4, label %bb5, label %bb14
bb5:
  %i6 = add nsw i32 %arg, %i3
  %i7 = call i32 @evaluate(ptr @8, i32 %i6, ptr @increment)
  %i8 = add nsw i32 %i, %i7
  %i9 = load volatile ptr, ptr @dyn
  %i10 = add nsw i32 %arg, %i3
  %i11 = call i32 @evaluate(ptr %i9, i32 %i10, ptr @double)
  %i12 = add nsw i32 %i8, %i11
  %i13 = add nsw i32 %i3, 1
  br label %bb2
bb14:
  %i15 = call i32 (ptr, ...) @printf(ptr @0, i32 %i)
  ret i32 0
}

define internal i32 @evaluate(ptr %arg, i32 %arg1, ptr %arg2) {
bb:
  %i = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 0
  %i3 = load i32, ptr %i
  switch i32 %i3, label %bb40 [
    i32 0, label %bb4
    i32 1, label %bb7
    i32 2, label %bb15
    i32 3, label %bb23
    i32 4, label %bb31
  ]
bb4:
  %i5 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 3
  %i6 = load i32, ptr %i5
  br label %bb40
bb7:
  %i8 = phi i32 [ %i13, %bb11 ], [ 0, %bb ]
  %i9 = phi i32 [ %i14, %bb11 ], [ 0, %bb ]
  %i10 = icmp slt i32 %i9, %arg1
  br i1 %i10, label %bb11, label %bb40
bb11:
  %i12 = call i32 %arg2(i32 %i9)
  %i13 = add nsw i32 %i8, %i12
  %i14 = add nsw i32 %i9, 1
  br label %bb7
bb15:
  %i16 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 1
  %i17 = load ptr, ptr %i16
  %i18 = call i32 @evaluate(ptr %i17, i32 %arg1, ptr %arg2)
  %i19 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 2
  %i20 = load ptr, ptr %i19
  %i21 = call i32 @evaluate(ptr %i20, i32 %arg1, ptr %arg2)
  %i22 = xor i32 %i18, %i21
  br label %bb40
bb23:
  %i24 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 1
  %i25 = load ptr, ptr %i24
  %i26 = call i32 @evaluate(ptr %i25, i32 %arg1, ptr %arg2)
  %i27 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 2
  %i28 = load ptr, ptr %i27
  %i29 = call i32 @evaluate(ptr %i28, i32 %arg1, ptr %arg2)
  %i30 = sub nsw i32 %i26, %i29
  br label %bb40
bb31:
  %i32 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 1
  %i33 = load ptr, ptr %i32
  %i34 = call i32 @evaluate(ptr %i33, i32 %arg1, ptr %arg2)
  %i35 = getelementptr inbounds nuw %Node, ptr %arg, i32 0, i32 2
  %i36 = load ptr, ptr %i35
  %i37 = call i32 @evaluate(ptr %i36, i32 %arg1, ptr %arg2)
  %i38 = or i32 1, %i37
  %i39 = sdiv i32 %i34, %i38
  br label %bb40
bb40:
  %i41 = phi i32 [ %i8, %bb7 ], [ %i6, %bb4 ], [ %i39, %bb31 ], [ %i22, %bb15 ], [ %i30, %bb23 ], [ -1, %bb ]
  ret i32 %i41
}

define internal i32 @increment(i32 %arg) {
bb:
  %i = add nsw i32 %arg, 1
  ret i32 %i
}

define internal i32 @double(i32 %arg) {
bb:
  %i = mul nsw i32 %arg, 2
  ret i32 %i
}

declare i32 @printf(ptr noundef, ...)
