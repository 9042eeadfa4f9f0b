; The call may read what one arm stores.
; options: --passes hoist
; unchanged
declare i32 @peek() nounwind willreturn memory(read)

define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i32 @peek()
  ret void
right:
  store i32 1, ptr %p
  %r = call i32 @peek()
  ret void
}
