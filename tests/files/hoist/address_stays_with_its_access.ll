; Each store takes the address as an operand for free. Above the branch it would hold a register.
; options: --passes hoist
; unchanged
define void @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %l
  ret void
right:
  %r = getelementptr i8, ptr %p, i64 8
  store i32 2, ptr %r
  ret void
}
