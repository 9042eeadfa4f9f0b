; A field is chosen by a constant.
; error: 5: must be an `i32` constant
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = getelementptr { i32, i32 }, ptr %p, i32 0, i32 %x
  ret void
}
