; One copy stands for those under two levels of switches. Two cases share a block.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y
; check-next: switch i32 %x
; count: 1 mul i32 %x, %y
define void @f(i32 %x, i32 %y) {
entry:
  switch i32 %x, label %a [ i32 0, label %inner i32 1, label %b i32 2, label %b ]
inner:
  switch i32 %y, label %c [ i32 0, label %d ]
a:
  %a.v = mul i32 %x, %y
  ret void
b:
  %b.v = mul i32 %x, %y
  ret void
c:
  %c.v = mul i32 %x, %y
  ret void
d:
  %d.v = mul i32 %x, %y
  ret void
}
