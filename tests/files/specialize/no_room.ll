; Either limit at zero means no clone, even when forced.
; options: --force --max-growth 0
; options: --force --max-clones 0
; unchanged
declare void @g() convergent ; So that no guard may name it.

define void @apply(ptr %f) {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @g)
  ret void
}
