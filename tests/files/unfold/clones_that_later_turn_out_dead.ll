; Unfolding clones @f4 for a call in @f3 that the later clones show to be dead. `tests/decisions.rs` checks the report.
; options: --passes specialize --force
; check: define i32 @main(
%record = type { ptr, i32, i8, double }
@g0 = constant %record { ptr @same, i32 32, i8 127, double 0x7FF0000000000000 }
define weak_odr i32 @f2(ptr %p1, i32 %p2) {
entry:
  ret i32 %p2
}
define i32 @f3(i32 %p1, ptr %p2, ptr %p3, i32 %p4) {
entry:
  %v5 = call i32 @f2(ptr @spare, i32 0)
  %v6 = icmp sge i32 %v5, 0
  br i1 %v6, label %arm8, label %arm9
arm8:
  %v10 = sub i32 %p1, 1
  %v11 = icmp ult i32 %v10, 3
  br i1 %v11, label %yes12, label %join14
yes12:
  %v15 = call i32 @f3(i32 %v10, ptr %p3, ptr %p2, i32 0)
  br label %join14
join14:
  %v16 = phi i32 [ %v15, %yes12 ], [ 0, %arm8 ]
  br label %join7
arm9:
  %v17 = sub i32 %p1, 1
  %v18 = icmp ult i32 %v17, 3
  br i1 %v18, label %yes19, label %join21
yes19:
  %v22 = call i32 @f4(i32 %v17, ptr %p2, ptr %p3, i32 0)
  br label %join21
join21:
  %v23 = phi i32 [ %v22, %yes19 ], [ 0, %arm9 ]
  br label %join7
join7:
  ret i32 0
}
define i32 @f4(i32 %p1, ptr %p2, ptr %p3, i32 %p4) {
entry:
  %v5 = sub i32 %p1, 1
  %v6 = icmp ult i32 %v5, 3
  br i1 %v6, label %yes7, label %join9
yes7:
  %v10 = call i32 @f4(i32 %v5, ptr %p3, ptr @spare, i32 0)
  br label %join9
join9:
  %v11 = phi i32 [ %v10, %yes7 ], [ 0, %entry ]
  %v12 = load ptr, ptr %p2
  %v13 = call i32 %v12(ptr @spare, i32 0)
  ret i32 %v13
}
define i32 @main() {
entry:
  %v1 = call i32 @f3(i32 1, ptr @g0, ptr @spare, i32 0)
  %v2 = call i32 (ptr, ...) @printf(ptr @d, i32 %v1)
  ret i32 0
}
@d = private constant [4 x i8] c"%d\0A\00"
@spare = internal global %record { ptr @same, i32 0, i8 0, double 0x0000000000000000 }
declare i32 @printf(ptr, ...)
define internal i32 @same(ptr %r, i32 %x) {
  ret i32 %x
}
