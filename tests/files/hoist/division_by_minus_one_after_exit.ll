; The least integer divided by -1 traps too.
; options: --passes hoist
; unchanged
declare void @may_exit() nounwind memory(none)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = sdiv i32 %x, -1
  ret void
right:
  call void @may_exit()
  %r = sdiv i32 %x, -1
  ret void
}
