; The first call in @main is direct only once memory is followed. It passes more than the unfolded clone needs.
; options: --passes=specialize --max-clones 2
; clones: 2
; check: define i32 @main(
; check: %v3 = call i8 @f4.spec.
%record = type { ptr, i32, i8, double }
define internal i8 @f4(i32 %p1, ptr %p2, i64 noundef %p3) {
entry:
  %v4 = load ptr, ptr %p2
  %v5 = call i32 %v4(ptr @spare, i32 0)
  %v6 = zext i32 %v5 to i64
  %v7 = sub i32 %p1, 1
  %v8 = icmp ult i32 %v7, 3
  br i1 %v8, label %yes9, label %join11
yes9:
  %v12 = call i8 @f4(i32 %v7, ptr %p2, i64 noundef %v6)
  br label %join11
join11:
  %v13 = phi i8 [ %v12, %yes9 ], [ 0, %entry ]
  %v14 = zext i8 %v13 to i32
  %v15 = call i32 @putchar(i32 %v14)
  ret i8 0
}
define i32 @main() {
entry:
  %s1 = alloca ptr
  store ptr @f4, ptr %s1
  %v2 = load ptr, ptr %s1
  %v3 = call i8 %v2(i32 0, ptr @spare, i64 noundef 0)
  %v4 = zext i8 %v3 to i32
  %v5 = call i32 @putchar(i32 %v4)
  %v6 = select i1 false, ptr @f4, ptr @f4
  %v7 = call i8 %v6(i32 2, ptr @spare, i64 noundef 0)
  %v8 = zext i8 %v7 to i32
  %v9 = call i32 @putchar(i32 %v8)
  ret i32 0
}
@spare = internal global %record { ptr @same, i32 0, i8 0, double 0x0000000000000000 }
declare i32 @putchar(i32)
define internal i32 @same(ptr %r, i32 %x) {
  ret i32 %x
}
