; Phis open their block.
; error: 8: a phi must come before all other instructions
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  br label %join
join:
  %a = add i32 %x, 1
  %v = phi i32 [ 0, %entry ]
  ret void
}
