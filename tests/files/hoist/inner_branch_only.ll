; The value rises only as far as every path computes it.
; options: --passes hoist
; check: inner:
; check-next: mul i32 %x, %y
; check-next: br i1 %d
; count: 1 mul i32 %x, %y
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %inner, label %out
inner:
  br i1 %d, label %a, label %b
a:
  %a.v = mul i32 %x, %y
  ret void
b:
  %b.v = mul i32 %x, %y
  ret void
out:
  ret void
}
