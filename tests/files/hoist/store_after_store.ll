; The order of two stores decides what stays.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  ret void
right:
  store i32 2, ptr %q
  store i32 1, ptr %p
  ret void
}
