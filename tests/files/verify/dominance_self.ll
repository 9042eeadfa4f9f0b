; Only a phi may use its own result.
; error: 5: `%v` uses itself
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %v = add i32 %v, 1
  ret void
}
