; Control-flow integrity knows the original by its !type. Nothing calls the clone through a pointer.
; clones: 1
; count: 1 !type
declare void @g()

define void @apply(ptr %f) !type !0 {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @g)
  ret void
}

!0 = !{i64 0, !"apply"}
