; A pure function may still divide by its argument.
; options: --passes hoist
; unchanged
declare i32 @pure(i32) nounwind willreturn memory(none)
declare void @may_exit() nounwind memory(none)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @pure(i32 %x)
  ret void
right:
  call void @may_exit()
  %r = call i32 @pure(i32 %x)
  ret void
}
