; A value at every end of a chain rises to its start.
; options: --passes hoist
; check: entry:
; check-next: mul i32 %x, %y
; check-next: br i1 %c
; count: 1 mul i32 %x, %y
define void @f(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %first, label %else
else:
  br i1 %d, label %second, label %third
first:
  %first.v = mul i32 %x, %y
  ret void
second:
  %second.v = mul i32 %x, %y
  ret void
third:
  %third.v = mul i32 %x, %y
  ret void
}
