; @carry is cloned to get the constant to @apply. The inliner does as much for @leaf.
; count: 1 define internal void @carry.spec.
; count: 1 define internal void @apply.spec.
; count: 0 @leaf.spec.
declare void @g()

define void @apply(ptr %f) noinline {
  call void %f()
  ret void
}

define void @carry(ptr %f) alwaysinline {
  call void @apply(ptr %f)
  ret void
}

define void @leaf(ptr %f) alwaysinline {
  call void %f()
  ret void
}

define void @main() {
  call void @carry(ptr @g)
  call void @leaf(ptr @g)
  ret void
}
