; Both arms divide at once, so the branch may.
; options: --passes hoist
; check: entry:
; check-next: udiv
; check-next: br i1 %c
; count: 1 udiv
define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = udiv i32 %x, %y
  ret void
right:
  %r = udiv i32 %x, %y
  ret void
}
