; Unfolding takes all calls of @f3, so it is deleted before the other clones are planned.
; options: --passes=specialize
; check-not: define private i32 @f3(
; check: @printf(ptr @d, i32 0)
%record = type { ptr, i32, i8, double }
define private i32 @f3(i32 %p1, ptr noundef %p2, ptr %p3, ptr noundef %p4) {
entry:
  %v5 = sub i32 %p1, 1
  %v6 = icmp ult i32 %v5, 3
  br i1 %v6, label %yes7, label %join9
yes7:
  %v10 = call i32 @f3(i32 %v5, ptr noundef %p2, ptr @spare, ptr noundef @same)
  br label %join9
join9:
  %v11 = phi i32 [ %v10, %yes7 ], [ 0, %entry ]
  %v12 = load ptr, ptr %p3
  %v13 = call i32 %v12(ptr %p3, i32 0)
  ret i32 %v13
}
define i32 @main() {
entry:
  %v1 = select i1 false, ptr @f3, ptr @f3
  %v2 = call i32 %v1(i32 2, ptr noundef @same, ptr @spare, ptr noundef @same)
  %v3 = call i32 (ptr, ...) @printf(ptr @d, i32 %v2)
  ret i32 0
}
@d = private constant [4 x i8] c"%d\0A\00"
@spare = internal global %record { ptr @same, i32 0, i8 0, double 0x0000000000000000 }
declare i32 @printf(ptr, ...)
define internal i32 @same(ptr %r, i32 %x) {
  ret i32 %x
}
