; Sanitizer coverage puts a function in a comdat with its counters, which must stay a group. `@main` names
; a local member, so the linker cannot discard it, and a clone may name the counters too.
; check: @counter = private global i8 0, section "counters", comdat($apply)
; check: define internal void @apply(ptr %f) comdat {
; clones: 2
$apply = comdat nodeduplicate
@counter = private global i8 0, section "counters", comdat($apply)
declare void @a()
declare void @b()

define internal void @apply(ptr %f) comdat {
  store i8 1, ptr @counter
  call void %f()
  ret void
}

define void @main() {
  call void @apply(ptr @a)
  call void @apply(ptr @b)
  ret void
}
