; Two edges from one block take two entries.
; error: 7: one entry for each edge from `%entry`: 2, not 1
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %join, label %join
join:
  %v = phi i32 [ 0, %entry ]
  ret void
}
