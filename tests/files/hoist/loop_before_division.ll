; The loop may never end, so the division after it is not certain.
; options: --passes hoist
; unchanged
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %wait, label %b
wait:
  br i1 %d, label %wait, label %a
a:
  %a.v = udiv i32 %x, %y
  ret void
b:
  %b.v = udiv i32 %x, %y
  ret void
}
