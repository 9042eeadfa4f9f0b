; The same operands give other values at other types.
; options: --passes hoist
; unchanged
define void @casts(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = zext i32 %x to i64
  ret void
right:
  %r = zext i32 %x to i128
  ret void
}

define void @loads(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  %r = load float, ptr %p
  ret void
}
