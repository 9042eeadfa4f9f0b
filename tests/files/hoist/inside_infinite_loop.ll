; A function with no exit still has branches to hoist to.
; options: --passes hoist
; check: loop:
; check-next: mul i32 %x, %y
; check-next: br i1 %c
; count: 1 mul i32 %x, %y
define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  br i1 %c, label %a, label %b
a:
  %a.v = mul i32 %x, %y
  br label %loop
b:
  %b.v = mul i32 %x, %y
  br label %loop
}
