; Sites are grouped before the limit applies, so five equal ones leave room for the sixth.
; options: --max-clones 2
; options: --max-clones 2 --force
; clones: 2
; count: 0 @apply(
declare void @often()
declare void @once()

define internal void @apply(ptr %f) {
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @often)
  call void @apply(ptr @often)
  call void @apply(ptr @often)
  call void @apply(ptr @often)
  call void @apply(ptr @often)
  call void @apply(ptr @once)
  ret void
}
