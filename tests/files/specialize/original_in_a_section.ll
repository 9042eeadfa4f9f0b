; The clones stay in the section, and the original goes like any other.
; count: 2 section ".text.hot"
; count: 0 @apply(
declare void @a()
declare void @b()

define internal void @apply(ptr %f) section ".text.hot" {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @a)
  call void @apply(ptr @b)
  ret void
}
