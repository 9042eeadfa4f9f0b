; A copy under one that has already run is deleted, even in one arm only.
; options: --passes hoist
; check: entry:
; check-next: %first = mul i32 %x, %y
; check-next: br i1 %c
; check: call void @use(i32 %first)
; count: 1 mul i32 %x, %y
declare void @use(i32)

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  %first = mul i32 %x, %y
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %y
  call void @use(i32 %l)
  ret void
right:
  ret void
}
