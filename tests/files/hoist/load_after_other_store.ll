; A store to a slot cannot change what a parameter points to.
; options: --passes hoist
; check: entry:
; check-next: alloca
; check-next: load i32
; check-next: br i1 %c
; count: 1 load i32
define void @f(i1 %c, ptr %p, ptr %q) {
entry:
  %slot = alloca i32
  br i1 %c, label %left, label %right
left:
  %l = load i32, ptr %p
  ret void
right:
  store i32 0, ptr %slot
  %r = load i32, ptr %p
  ret void
}
