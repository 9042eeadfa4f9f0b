; The order of the operands matters to these.
; options: --passes hoist
; unchanged
define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = sub i32 %x, %y
  %l.less = icmp slt i32 %x, %y
  ret void
right:
  %r = sub i32 %y, %x
  %r.less = icmp slt i32 %y, %x
  ret void
}
