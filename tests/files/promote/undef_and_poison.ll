; An unwritten slot is undef. `%x` may be poison, so it cannot stand for that undef.
; options: --passes promote
; check: %slot = phi i32 [ undef, %entry ], [ %x, %set ]
; check-next: ret i32 %slot
define i32 @f(i1 %c, i32 %x) {
entry:
  %slot = alloca i32
  br i1 %c, label %set, label %join
set:
  store i32 %x, ptr %slot
  br label %join
join:
  %v = load i32, ptr %slot
  ret i32 %v
}
