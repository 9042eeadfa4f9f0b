; The twin now serves a user that never promised that the sum does not wrap.
; options: --passes hoist
; check: %first = add nuw i32 %x, %y
; check-next: ret i32 %first
define i32 @f(i32 %x, i32 %y) {
entry:
  %first = add nuw nsw i32 %x, %y
  %second = add nuw i32 %x, %y
  ret i32 %second
}
