; The order of the operands does not matter to these.
; options: --passes hoist
; check: entry:
; check-next: mul i32
; check-next: icmp
; check-next: br i1 %c
; count: 1 mul i32
; count: 1 icmp
define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %y
  %l.less = icmp slt i32 %x, %y
  ret void
right:
  %r = mul i32 %y, %x
  %r.less = icmp sgt i32 %y, %x
  ret void
}
