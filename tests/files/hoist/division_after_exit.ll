; The call may be what keeps the divisor from being zero.
; options: --passes hoist
; unchanged
declare void @may_exit() nounwind memory(none)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = udiv i32 %x, %y
  ret void
right:
  call void @may_exit()
  %r = udiv i32 %x, %y
  ret void
}
