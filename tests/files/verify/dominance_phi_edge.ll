; A phi's value must exist at the end of its block.
; error: 10: `%v` does not dominate the edge from `%entry`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %v = add i32 %x, 1
  br label %join
join:
  %w = phi i32 [ %v, %a ], [ %v, %entry ]
  ret void
}
