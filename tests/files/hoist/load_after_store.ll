; The pointers may be equal.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  store i32 0, ptr %q
  %r = load i32, ptr %p
  ret void
}
