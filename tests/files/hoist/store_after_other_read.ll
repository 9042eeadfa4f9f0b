; The load reads another variable.
; options: --passes hoist
; check: entry:
; check-next: store i32 1, ptr @a
; check-next: br i1 %c
; count: 1 store
@a = global i32 0
@b = global i32 0

define void @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr @a
  ret void
right:
  %old = load i32, ptr @b
  store i32 1, ptr @a
  ret void
}
