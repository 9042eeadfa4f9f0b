; What cannot trap may pass a call that may not return.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y
; check-next: udiv i32 %x, 3
; check-next: br i1 %c
; count: 1 mul i32 %x, %y
; count: 1 udiv
declare void @may_exit() nounwind memory(none)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @may_exit()
  %l = mul i32 %x, %y
  %l.third = udiv i32 %x, 3
  ret void
right:
  call void @may_exit()
  %r = mul i32 %x, %y
  %r.third = udiv i32 %x, 3
  ret void
}
