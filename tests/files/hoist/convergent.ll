; The result depends on which threads make the call together.
; options: --passes hoist
; unchanged
declare i32 @pure(i32) nounwind willreturn memory(none) convergent

define void @f(i1 %c, i32 %x, i32 %y) convergent {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @pure(i32 %x)
  ret void
right:
  %r = call i32 @pure(i32 %x)
  ret void
}
