; A path that spins for ever does not divide.
; options: --passes hoist
; unchanged
define void @f(i32 %x, i32 %y) {
entry:
  switch i32 %y, label %spin [ i32 1, label %a i32 2, label %b ]
a:
  %a.v = udiv i32 %x, %y
  ret void
b:
  %b.v = udiv i32 %x, %y
  ret void
spin:
  br label %spin
}
