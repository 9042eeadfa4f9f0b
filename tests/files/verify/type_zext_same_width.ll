; An extension must widen.
; error: 5: the result must be wider
define void @f(i1 %c, i32 %x, ptr %p) {
entry:
  %a = zext i32 %x to i32
  ret void
}
