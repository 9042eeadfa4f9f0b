; A path that did not compute the value must not start to.
; options: --passes hoist
; unchanged
define void @f(i32 %x, i32 %y) {
entry:
  switch i32 %x, label %other [ i32 0, label %a i32 1, label %b ]
a:
  %a.v = mul i32 %x, %y
  ret void
b:
  %b.v = mul i32 %x, %y
  ret void
other:
  ret void
}
