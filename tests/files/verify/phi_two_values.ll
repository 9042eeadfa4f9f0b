; Two edges from one block bring one value.
; error: 7: two values for `%entry`: `0` and `%x`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %join, label %join
join:
  %v = phi i32 [ 0, %entry ], [ %x, %entry ]
  ret void
}
