; In `c && d`, two branches share their other side.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y
; check-next: br i1 %c
; count: 1 mul i32 %x, %y
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %and, label %no
and:
  br i1 %d, label %yes, label %no
yes:
  %yes.v = mul i32 %x, %y
  ret void
no:
  %no.v = mul i32 %x, %y
  ret void
}
