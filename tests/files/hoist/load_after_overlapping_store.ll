; The store changes the last byte of the load.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  %at = getelementptr i8, ptr %p, i32 3
  store i8 0, ptr %at
  %r = load i32, ptr %p
  ret void
}
