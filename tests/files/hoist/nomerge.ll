; The calls ask to stay apart.
; options: --passes hoist
; unchanged
declare i32 @pure(i32) nounwind willreturn memory(none)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @pure(i32 %x) nomerge
  ret void
right:
  %r = call i32 @pure(i32 %x) nomerge
  ret void
}
