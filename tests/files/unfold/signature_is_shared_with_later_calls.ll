; Unfolding clones @f2 for `%p2 = @g1`. The call in @f2 itself has that signature too, and must take that clone.
; options: --passes=specialize
; clones: 2
; check: define i32 @f2(
; check: call i32 [[SHARED:@f2.spec.\d+]](
; check: define internal i32 [[SHARED]](
%record = type { ptr, i32, i8, double }
@g1 = constant %record { ptr @same, i32 3, i8 3, double 0x8000000000000000 }
define i32 @f2(i32 noundef %p1, ptr %p2, { i32, double } %p3) {
entry:
  %v4 = sub i32 %p1, 1
  %v5 = icmp ult i32 %v4, 3
  br i1 %v5, label %yes6, label %join8
yes6:
  %v9 = call i32 @f2(i32 noundef %v4, ptr @g1, { i32, double } zeroinitializer)
  br label %join8
join8:
  %v10 = phi i32 [ %v9, %yes6 ], [ 0, %entry ]
  %v11 = load ptr, ptr %p2
  %v12 = call i32 %v11(ptr %p2, i32 0)
  ret i32 %v12
}
define i32 @f3(i32 noundef %p1, ptr %p2, { i32, double } %p3) {
entry:
  ret i32 0
}
define i32 @main() {
entry:
  %v1 = select i1 false, ptr @f3, ptr @f2
  %v2 = call i32 %v1(i32 noundef 1, ptr @g1, { i32, double } zeroinitializer)
  %v3 = call i32 (ptr, ...) @printf(ptr @d, i32 %v2)
  ret i32 0
}
@d = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define internal i32 @same(ptr %r, i32 %x) {
  ret i32 %x
}
