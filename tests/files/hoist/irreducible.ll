; A cycle has two entries, and a diamond inside.
; options: --passes hoist
; check: second:
; check-next: mul i32 %x, %y
; check-next: br i1 %d
; count: 1 mul i32 %x, %y
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %first, label %second
first:
  br i1 %d, label %second, label %out
second:
  br i1 %d, label %a, label %b
a:
  %a.v = mul i32 %x, %y
  br label %first
b:
  %b.v = mul i32 %x, %y
  br label %first
out:
  ret void
}
