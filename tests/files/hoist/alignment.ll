; The kept copy has the least alignment, whichever arm had it.
; options: --passes hoist
; check: entry:
; check-next: load i32, ptr %p, align 2
; check-next: store i32 1, ptr %q, align 1
; check-next: br i1 %c
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p, align 8
  store i32 1, ptr %q, align 1
  ret void
right:
  %r = load i32, ptr %p, align 2
  store i32 1, ptr %q, align 4
  ret void
}
