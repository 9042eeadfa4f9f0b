; The result of @f1's clone ends the recursion, so the record no longer counts. The call in main keeps
; the clone that it has, and the report must list it there.
; options: --passes=specialize --force
; check: define i32 @main
; check: call i64 @f3.spec.
%record = type { ptr, i32, i8, double }
define linkonce_odr i32 @f1(ptr %p1, i32 %p2) {
entry:
  %s3 = alloca i32
  store i32 %p2, ptr %s3
  ret i32 0
}
define i64 @f2(i32 %p1, ptr byval(%record) align 8 %p2, i128 %p3) {
entry:
  %v4 = add i128 %p3, %p3
  %v5 = sub i32 %p1, 1
  %v6 = icmp ult i32 %v5, 3
  br i1 %v6, label %yes7, label %join9
yes7:
  %v10 = call i64 @f3(i32 %v5, ptr byval(%record) align 8 @spare, i128 %v4)
  br label %join9
join9:
  %v11 = phi i64 [ %v10, %yes7 ], [ 0, %entry ]
  %v12 = call i32 (ptr, ...) @printf(ptr @llx, i64 %v11)
  ret i64 0
}
define i64 @f3(i32 %p1, ptr byval(%record) align 8 %p2, i128 %p3) {
entry:
  %v4 = sub i32 %p1, 1
  %v5 = icmp ult i32 %v4, 3
  br i1 %v5, label %yes6, label %join8
yes6:
  %v9 = call i64 @f3(i32 %v4, ptr byval(%record) align 8 %p2, i128 0)
  br label %join8
join8:
  %v10 = phi i64 [ %v9, %yes6 ], [ 0, %entry ]
  %v11 = sub i32 %p1, 1
  %v12 = icmp ult i32 %v11, 3
  br i1 %v12, label %yes13, label %join15
yes13:
  %v16 = call i64 @f2(i32 %v11, ptr byval(%record) align 8 @spare, i128 %p3)
  br label %join15
join15:
  %v17 = phi i64 [ %v16, %yes13 ], [ 0, %join8 ]
  ret i64 %v17
}
define i32 @main() {
entry:
  %s2 = alloca %record
  %v1 = call i32 @f1(ptr @spare, i32 0)
  store ptr @same, ptr %s2
  %v3 = getelementptr inbounds %record, ptr %s2, i32 0, i32 1
  store i32 0, ptr %v3
  %v4 = getelementptr inbounds %record, ptr %s2, i32 0, i32 2
  store i8 0, ptr %v4
  %v5 = getelementptr inbounds %record, ptr %s2, i32 0, i32 3
  store double 0x0000000000000000, ptr %v5
  %v6 = select i1 false, ptr @f2, ptr @f3
  %v7 = call i64 %v6(i32 %v1, ptr byval(%record) align 8 %s2, i128 1)
  %v8 = call i32 (ptr, ...) @printf(ptr @llx, i64 %v7)
  ret i32 0
}
@llx = private constant [6 x i8] c"%llx\0A\00"
@spare = internal global %record { ptr @same, i32 0, i8 0, double 0x0000000000000000 }
declare i32 @printf(ptr, ...)
define internal i32 @same(ptr %r, i32 %x) {
  ret i32 %x
}
