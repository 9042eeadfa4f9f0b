; The element type scales the index.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p, ptr %q, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = getelementptr i32, ptr %p, i32 %x
  ret void
right:
  %r = getelementptr i8, ptr %p, i32 %x
  ret void
}
