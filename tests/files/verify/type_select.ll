; Both arms of a select have one type.
; error: 5: the operands must have one type, but are `i32` and `i64`
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = select i1 %c, i32 %x, i64 0
  ret void
}
