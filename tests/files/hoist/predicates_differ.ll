; The predicate is part of a comparison.
; options: --passes hoist
; unchanged
define void @ints(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = icmp slt i32 %x, %y
  ret void
right:
  %r = icmp ult i32 %x, %y
  ret void
}

define void @floats(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = fcmp olt float %x, %y
  ret void
right:
  %r = fcmp ult float %x, %y
  ret void
}
