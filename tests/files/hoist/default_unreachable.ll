; No run takes an edge straight to `unreachable`, so it needs no copy.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y
; check-next: switch
; count: 1 mul i32 %x, %y
define void @f(i32 %x, i32 %y) {
entry:
  switch i32 %x, label %never [ i32 0, label %a i32 1, label %b ]
a:
  %a.v = mul i32 %x, %y
  ret void
b:
  %b.v = mul i32 %x, %y
  ret void
never:
  unreachable
}
